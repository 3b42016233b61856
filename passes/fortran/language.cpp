#include "passes/fortran/language.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "passes/directives/passes.h"
#include "passes/fortran/clean_up.h"
#include "passes/fortran/layout.h"
#include "passes/fortran/passes.h"
#include "passes/row.h"
#include "passes/text/language.h"
#include "passes/text/tokens.h"
#include "support/error.h"

namespace gpu_reduce::fortran {
namespace {

constexpr Row<Subject> kPasses[] = {
#define PASS GPU_REDUCE_ROW
#include "passes/fortran/passes.def"
#undef PASS
};

constexpr int kMostCleanUpRounds = 8;

/// Files that a layout would lose nothing of are kept laid out.
Case laidOut(const Subject& subject) {
  Case result = subject.current;
  const std::vector<size_t> clutter = clutterOf(subject);
  for (Index source = 0; source < clutter.size(); ++source)
    if (clutter[source] == 0)
      result.sources[source].text =
          Blob(layOut(subject.program, source, subject.isFixedForm(source)));
  return result;
}

/// In a file that Flang has read, the text passes may remove only comments and preprocessor lines.
bool isLeftToText(const Subject& subject, const Patch& patch) {
  if (std::ranges::count(subject.program.unread, patch.source, &Program::Unread::source) > 0)
    return true;
  const std::string_view text = subject.current.sources[patch.source].text.view();
  const std::string_view rest = text.substr(patch.begin, patch.end - patch.begin);
  const size_t first = rest.find_first_not_of(" \t\n");
  return first != std::string_view::npos && !rest.substr(first).starts_with("!$") &&
         (rest[first] == '!' || rest[first] == '#');
}

uint64_t detailOf(const Token& token) {
  constexpr uint64_t kPerName = 40, kPerReal = 2;
  if (token.kind == Token::Kind::Number && token.text.find_first_of(".edq") == std::string::npos)
    return std::bit_width(std::strtoull(token.text.c_str(), nullptr, 10));
  if (token.kind == Token::Kind::Number || token.kind == Token::Kind::String)
    return kPerReal * token.text.size();
  return token.kind == Token::Kind::Name ? kPerName : 0;
}

}  // namespace

Fortran::Fortran(const Case& original) : parser_(original.setup->base) {
  for (const Program::Unread& unread : parse(original).program.unread) {
    const std::string& name = original.sources[unread.source].path;
    unreadable_.insert(name);
    if (!unread.problem.empty())
      spdlog::warn("reducing {} as plain text, which is slower: {}", name, unread.problem);
  }
}

Subject Fortran::parse(const Case& candidate) const {
  return {candidate, parser_.parse(candidate.sources)};
}

Subject Fortran::read(const Case& candidate) const {
  Subject subject = parse(candidate);
  for (const Program::Unread& unread : subject.program.unread)
    if (const std::string& name = candidate.sources[unread.source].path;
        !unreadable_.contains(name))
      throw Error("{}: {}", name, unread.problem);
  return subject;
}

CodeSize Fortran::measure(const Case& candidate) const {
  constexpr uint64_t kPerFile = 1000;
  const Subject subject = read(candidate);
  CodeSize size{subject.program.tokens.size(), kPerFile * candidate.sources.size()};
  for (const Program::Unread& unread : subject.program.unread)
    size.units += text::tokenize(candidate.sources[unread.source]).code.size();
  for (const Token& token : subject.program.tokens)
    size.detail += detailOf(token);
  for (const size_t clutter : clutterOf(subject))
    size.detail += clutter;
  return size;
}

std::vector<Pass> Fortran::passes(const Case& current, const Trace& /*trace*/) const {
  const auto subject = std::make_shared<const Subject>(read(current));
  std::vector<Pass> bound = text::passes(current);
  for (Pass& pass : bound)
    pass.edits = [subject, all = std::move(pass.edits)] {
      std::vector<Edit> edits = all();
      std::erase_if(edits, [&](const Edit& edit) {
        return edit.patches.empty() || !isLeftToText(*subject, edit.patches.front());
      });
      return edits;
    };
  bindPasses(kPasses, subject, bound);
  offload::addPasses(current, bound);
  return bound;
}

Case Fortran::cleanUp(const Case& candidate) const {
  Subject subject = read(candidate);
  for (int round = 0; round < kMostCleanUpRounds; ++round) {
    const std::vector<Edit> edits = removeDeadCode(subject);
    if (edits.empty())
      break;
    try {
      subject = read(apply(subject.current, edits.front()));
    } catch (const Error&) {
      break;  // Macros or continuation lines did not survive the patches.
    }
  }
  return laidOut(subject);
}

Case Fortran::tidy(const Case& result) const { return laidOut(read(result)); }

}  // namespace gpu_reduce::fortran
