#include "oracles/validity/host/guard.h"

#include <future>

#include "oracles/toolchain/families.h"

namespace gpu_reduce {

namespace {

bool haveOneCompiler(const Setup& setup) {
  return !setup.good.drivers.empty() && !setup.bad.drivers.empty() &&
         familyOf(setup.good.drivers[0][0]) == familyOf(setup.bad.drivers[0][0]);
}

}  // namespace

void HostGuard::describe(const CheckedRun& checked, Examination& examination) const {
  examination.validity =
      examination.subject.has(Lang::Cuda) ? Validity::Interpreted : Validity::Sanitized;
  if (checked.finding)
    return examination.accuse(*checked.finding);
  if (!checked.known())
    examination.doubt(Note::Kind::Unchecked, "not checked: " + checked.obstacle);
  else if (examination.expected = checked.outcome; !reference_.sanitizes())
    examination.doubt(Note::Kind::Unchecked,
                      "the host's sanitizers are not installed, or do not run here");
  for (const cxx::Doubt& doubt : reference_.doubts())
    examination.note({doubt.isRisk ? Note::Kind::Risk : Note::Kind::Doubt, doubt.message});
  for (const Note& note : checked.notes)
    examination.note(note);
  examination.steps = checked.steps;
}

void HostGuard::calibrate(Examination& original, const std::stop_token& stop) {
  const CheckedRun checked = reference_.calibrate(original.subject, comparison_, stop);
  reach_ = checked.reach;
  isUninitialised_ = checked.finding && checked.finding->rule == "uninitialised";
  describe(checked, original);
}

void HostGuard::calibrateOnGoodSide(Examination& original, const Sides& sides,
                                    const std::stop_token& /*stop*/) {
  if (original.finding)
    reference_.allowTime(100 * sides.good.time);
}

void HostGuard::calibrateOnMismatch(Examination& original, const Sides& sides,
                                    const std::stop_token& stop) {
  const Case& program = original.subject;
  if (!original.expected || program.has(Lang::Cuda))
    return;
  // Fortran leaves nothing open that a conforming program could tell.
  std::future<std::optional<Outcome>> opinion = std::async(std::launch::async, [&] {
    return program.has(Lang::Fortran) || haveOneCompiler(*program.setup)
               ? std::nullopt
               : reference_.secondOpinion(program, stop);
  });
  const CheckedRun tracked = reference_.track(program, stop);
  const std::optional<Outcome> other = opinion.get();
  if (tracked.finding)
    return original.accuse(*tracked.finding);
  for (const Note& note : tracked.notes)
    original.note(note);
  if (other && !comparison_.same(*original.expected, *other) &&
      (comparison_.same(sides.good, *other) || comparison_.same(sides.bad, *other)))
    original.doubt(
        Note::Kind::Doubt,
        "doubt (unspecified): unoptimised builds by GCC and by Clang differ as the sides do, so "
        "the program counts on what the language leaves open, such as the order in which "
        "arguments are evaluated",
        "unspecified");
}

bool HostGuard::admits(Examination& candidate, const std::stop_token& stop) {
  CheckedRun checked{.obstacle = "the original does not build with the checks"};
  if (reach_ != CheckedRun::Reach::Nowhere)
    checked = reference_.run(candidate.subject, {}, stop);
  // It takes a second fill to show that this rule still fires. Otherwise that can wait.
  if (isUninitialised_)
    reference_.varyFill(candidate.subject, checked, comparison_, stop);
  describe(checked, candidate);
  return checked.reach >= reach_;
}

bool HostGuard::admitsWinner(Examination& candidate, const std::stop_token& stop) {
  if (!candidate.expected)
    return true;
  CheckedRun checked{.reach = CheckedRun::Reach::Ran, .outcome = *candidate.expected};
  reference_.varyFill(candidate.subject, checked, comparison_, stop);
  return checked.known();
}

}  // namespace gpu_reduce
