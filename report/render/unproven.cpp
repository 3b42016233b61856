#include "report/render/unproven.h"

#include <fmt/core.h>

namespace gpu_reduce::report {

std::string titleOfUnproven(const Bench& bench, const Findings& findings) {
  const Blame& blame = findings.blame;
  return fmt::format("{} gives other results {}", bench.subject().launch ? "A kernel" : "A program",
                     blame.program.empty() ? "on the side called " + bench.suspect().name
                                           : "with " + code(blame.compiler()));
}

void writeUnprovenSummary(const Facts& facts, Document& document) {
  const Judgement& judgement = facts.bench.judgement();
  document.paragraph(
      {"Two builds of this source give different results.",
       judgement.verdict == Verdict::Undefined
           ? "**The source is undefined, so this may be no bug of the compiler.**"
           : "**It is not proven that a compiler is at fault:** see what is not ruled out, below.",
       judgement.rate.flaky()
           ? fmt::format("It shows in {} of {} runs.", judgement.rate.shown, judgement.rate.runs)
           : ""});
}

void writeOpenQuestions(const Facts& facts, Document& document) {
  const Judgement& judgement = facts.bench.judgement();
  document.paragraph({judgement.verdict == Verdict::Undefined
                          ? fmt::format("The source is not valid: {}.", code(judgement.message))
                          : "The source was not shown to be free of undefined behaviour, and the "
                            "difference may be one that a compiler is allowed to make."});
  for (const Note& note : judgement.notes)
    if (note.kind != Note::Kind::Machine)
      document.paragraph({fmt::format("Note: {}.", code(note.text))});
}

}  // namespace gpu_reduce::report
