#include "oracles/validity/ptx/subject.h"

#include <fmt/ranges.h>

#include "languages/ptx/parser.h"
#include "support/error.h"

namespace gpu_reduce {

namespace {

Note noteOn(const Subject& subject, ptx::Idiom idiom, const ptx::Instruction& instruction) {
  const std::string place = subject.build
                                ? subject.build->nameOf(instruction.source)
                                : fmt::format("{}:{}", subject.fileName, instruction.line);
  const auto note = [&](Note::Kind kind, std::string_view rule, std::string_view text) {
    return Note{kind, fmt::format("{}: doubt ({}): {}", place, rule, text), std::string(rule)};
  };
  const cxx::Mark* mark = subject.build ? subject.build->markAt(instruction.line) : nullptr;
  if (idiom != ptx::Idiom::Marked || !mark) {
    const ptx::IdiomFacts facts = factsOf(idiom);
    return note(facts.mayMislead ? Note::Kind::Risk : Note::Kind::Idiom, facts.rule,
                facts.description);
  }
  if (mark->kind == cxx::Mark::Kind::Risk)
    return note(Note::Kind::Risk, mark->rule, mark->deed);
  return note(
      Note::Kind::Doubt, "type-punning",
      fmt::format("this accesses as `{}` what the thread has just accessed as another type, "
                  "and a compiler may swap the two; copy it with memcpy",
                  mark->type));
}

bool hasKernel(const Case& candidate, const ptx::Module& module) try {
  fitLaunch(candidate, module, "");
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

ptx::Execution Subject::run(const ptx::Options& options) const {
  return build ? build->run(launch, options) : ptx::interpret(*module, launch, options);
}

ptx::Options Subject::optionsFor(uint64_t stepLimit, const std::stop_token& stop) const {
  return {.stepLimit = stepLimit,
          .fileName = fileName,
          .stop = stop,
          .author = module && !build ? authorOf(module->text) : ptx::Author::Person,
          .padding = build ? build->paddingOf(launch) : std::vector<ptx::Padding>()};
}

std::vector<Note> Subject::notesOn(const ptx::Execution& execution) const {
  std::vector<Note> notes;
  for (const cxx::Doubt& doubt : build ? build->doubts() : std::vector<cxx::Doubt>())
    notes.push_back({doubt.isRisk ? Note::Kind::Risk : Note::Kind::Doubt, doubt.message});
  for (const auto& [idiom, instruction] : execution.idioms)
    notes.push_back(noteOn(*this, idiom, *instruction));
  if (const auto widths = build ? build->factsOf(launch).collectives.widths : std::set<uint64_t>();
      !widths.empty() && !widths.contains(launch.block.x))
    notes.push_back(
        {Note::Kind::Doubt,
         fmt::format("{}: doubt (block-size): its collective is made for blocks that are {} "
                     "threads wide, and the launch has {}",
                     fileName, fmt::join(widths, " or "), launch.block.x),
         "block-size"});
  return notes;
}

Subject subjectOf(const Case& candidate, CheckedBuilder& builder, const std::stop_token& stop,
                  bool withSites) {
  const Source& source = candidate.sources[0];
  if (!source.is(Lang::Ptx)) {
    Subject subject{.launch = *candidate.launch, .fileName = source.path};
    try {
      subject.build = builder.build(candidate, withSites, stop);
      // The kernel may be among the functions that the build lacks.
      if (!subject.build->error().empty() && !hasKernel(candidate, subject.build->module()))
        throw Error("{}", std::exchange(subject.build, nullptr)->error());
    } catch (const Error& error) {
      subject.obstacle = error.what();
      return subject;
    }
    subject.module = {subject.build, &subject.build->module()};
    subject.launch = fitLaunch(candidate, *subject.module, source.path);
    return subject;
  }
  if (candidate.sources.size() > 1)
    throw Error("a PTX case has one source; merge {} into {}", candidate.sources[1].path,
                source.path);
  const auto module = std::make_shared<const ptx::Module>(ptx::parse(source.text, source.path));
  return {module, fitLaunch(candidate, *module, source.path), source.path};
}

}  // namespace gpu_reduce
