#include "oracles/execution/build_harness.h"

#include "support/error.h"

namespace gpu_reduce {

bool isAccepted(const Build& build) {
  static const RE2 lacksMain(R"(undefined (reference to|symbol:) \W*(main|MAIN_+|_QQmain)\b)",
                             RE2::Latin1);
  return !build.failure || build.failure->cause == kWritesNothing ||
         (build.failure->ending == Outcome::Ending::Rejected &&
          RE2::PartialMatch(build.failure->details, lacksMain));
}

BuildHarness::BuildHarness(const Case& original, const Harness* earlier)
    : pattern_(original.setup->emits + original.setup->message, RE2::Quiet) {
  const Setup& setup = *original.setup;
  if (earlier)
    shareBuildsWith(*earlier);
  if (!setup.emits.empty() && !original.launch)
    throw Error("{}: 'emits' looks at the PTX of a kernel; add a [launch] table",
                setup.patternOrigin);
  if (!pattern_.ok())
    throw Error("{}: '{}' is no regular expression: {}; write it in RE2's syntax",
                setup.patternOrigin, setup.emits.empty() ? "message" : "emits", pattern_.error());
}

Build BuildHarness::build(const Case& candidate, const Side& side, const Attempt& attempt,
                          const std::stop_token& stop) {
  Build built = Harness::build(candidate, side, attempt, stop);
  const Setup& setup = *candidate.setup;
  if (setup.emits.empty() &&
      (isAccepted(built) || (!setup.message.empty() && side.name == setup.bad.name)))
    built.failure.reset();
  return built;
}

Outcome BuildHarness::run(const Case& candidate, const Side& side, const Attempt& attempt,
                          const std::stop_token& stop) {
  const Setup& setup = *candidate.setup;
  const Build built = build(candidate, side, attempt, stop);
  if (built.failure)
    return setup.emits.empty()
               ? *built.failure
               : Outcome{Outcome::Ending::Rejected, built.failure->cause, built.failure->details};
  if (!setup.emits.empty() && !built.ptx)
    throw Error("{}: 'emits' looks at PTX, but the {} side makes none; add -ptx to its command",
                setup.patternOrigin, side.name);
  Outcome outcome{.repeatable = true};
  if (pattern_.pattern().empty())
    return outcome;
  const std::string_view text = (setup.emits.empty() ? built.log : *built.ptx).view();
  re2::StringPiece found;
  outcome.emits =
      pattern_.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &found, 1);
  if (*outcome.emits && setup.emits.empty()) {
    const size_t at = found.data() - text.data(), begin = text.substr(0, at).rfind('\n') + 1;
    outcome.details = text.substr(begin, text.find('\n', at + found.size()) - begin);
  }
  return outcome;
}

}  // namespace gpu_reduce
