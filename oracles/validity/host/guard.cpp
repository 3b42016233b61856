#include "oracles/validity/host/guard.h"

namespace gpu_reduce {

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
    examination.doubt(Note::Kind::Doubt, doubt.message);
  examination.steps = checked.steps;
}

void HostGuard::calibrate(Examination& original, const std::stop_token& stop) {
  const CheckedRun checked = reference_.calibrate(original.subject, comparison_, stop);
  reach_ = checked.reach;
  isUninitialised_ = checked.finding && checked.finding->rule == "uninitialised";
  describe(checked, original);
}

bool HostGuard::admits(Examination& candidate, const std::stop_token& stop) {
  CheckedRun checked{.obstacle = "the original does not build with the checks"};
  if (reach_ != CheckedRun::Reach::Nowhere)
    checked = reference_.run(candidate.subject, stop);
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
