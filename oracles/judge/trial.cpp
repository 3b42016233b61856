#include "oracles/judge/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

namespace gpu_reduce {
namespace {

using Kind = Symptom::Kind;

Kind kindOf(const Trial& trial) {
  const Difference& difference = trial.difference;
  if (!difference)
    return Kind::None;
  if (difference.pattern)
    return Kind::Pattern;
  if (difference.endings)
    return trial.good.finished() && trial.bad.finished() ? Kind::Status : Kind::Endings;
  return difference.count > 0 ? Kind::Buffers : Kind::Prints;
}

}  // namespace

std::string Trial::describe() const {
  switch (kindOf(*this)) {
    case Kind::None:
      return !bad.emits   ? "the sides agree"
             : *bad.emits ? "the pattern matches on the good side too"
                          : "the pattern matches nothing on the bad side";
    case Kind::Prints:
      return difference.files.empty() ? "the sides print different text"
                                      : fmt::format("the sides differ in what they write to {}",
                                                    fmt::join(difference.files, ", "));
    case Kind::Pattern:
      return bad.details.empty() ? "the bad side's PTX has the pattern, and the good side's has not"
                                 : "the bad side's compiler prints the message\n" + bad.details;
    case Kind::Status:
      return fmt::format("the good side exits with {}, and the bad side with {}", good.status,
                         bad.status);
    case Kind::Buffers:
      return fmt::format("the sides differ in {} element{}", difference.count,
                         difference.count == 1 ? "" : "s");
    case Kind::Endings: break;
  }
  if (good.finished())
    return "the bad side " + describeEnding(bad);
  return fmt::format("the good side {}\nthe bad side {}", describeEnding(good),
                     describeEnding(bad));
}

/// The runtimes of OpenACC and Fortran end a program with an exit status, not a signal. What counts
/// is the start of what they say, before any number or name.
Symptom::End::End(const Outcome& outcome)
    : ending(outcome.ending), cause(outcome.cause), status(outcome.status) {
  static const RE2 fatal(
      R"((?m)^((?:libgomp|Fortran runtime error|FATAL ERROR|Accelerator Fatal Error): [A-Za-z_:! ]*))",
      RE2::Latin1);
  if (status != 0)
    RE2::PartialMatch(outcome.errors, fatal, &runtimeError);
}

Symptom::Symptom(const Trial& original)
    : kind_(kindOf(original)), good_(original.good), bad_(original.bad) {
  if (kind_ != Kind::None && kind_ != Kind::Buffers)
    std::ranges::set_difference(shapesOf(original.bad), shapesOf(original.good),
                                std::inserter(complaints_, complaints_.end()));
}

bool Symptom::passesSelfCheck(const Outcome& good) const {
  const auto isComplaint = [&](const std::string& shape) { return complaints_.contains(shape); };
  return good.ending == good_.ending && good.cause == good_.cause && good.status == good_.status &&
         (complaints_.empty() || std::ranges::none_of(shapesOf(good), isComplaint));
}

bool Symptom::endsAlike(const Outcome& bad) const {
  const End end(bad);
  return end.ending == bad_.ending && end.cause == bad_.cause &&
         end.runtimeError == bad_.runtimeError &&
         (bad_.status != good_.status || end.status == bad_.status);
}

bool Symptom::showsIn(const Trial& trial) const {
  const Difference& difference = trial.difference;
  // A self-check that exits may give way to one that only prints.
  const bool isSameKind = kind_ == Kind::Prints   ? difference.output
                          : kind_ == Kind::Status ? static_cast<bool>(difference)
                                                  : kindOf(trial) == kind_;
  return isSameKind && passesSelfCheck(trial.good) && endsAlike(trial.bad);
}

bool keepsBlame(Wrong before, Wrong after) {
  return after == before || (before == Wrong::Unknown && after != Wrong::Both) ||
         (before == Wrong::Both && after == Wrong::Bad);
}

}  // namespace gpu_reduce
