#include "oracles/validity/flag_guard.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gpu_reduce {
namespace {

bool lacksFlags(const Examination& examination) {
  return !examination.subject.setup->unknownFlags.empty();
}

}  // namespace

void FlagGuard::calibrate(Examination& original, const std::stop_token& stop) {
  if (lacksFlags(original) && original.finding)
    doubtedRule_ = original.finding->rule;
  admits(original, stop);
}

void FlagGuard::calibrateOnGoodSide(Examination& original, const Sides& sides,
                                    const std::stop_token& /*stop*/) {
  if (!lacksFlags(original))
    return;
  original.validity = Validity::Unchecked;
  isOtherProgram_ =
      original.expected &&
      sides.comparison.between(*original.expected, sides.good, original.subject, original.leniency);
  if (isOtherProgram_)
    original.expected.reset();
}

bool FlagGuard::admits(Examination& candidate, const std::stop_token& /*stop*/) {
  if (!lacksFlags(candidate))
    return true;
  candidate.doubt(Note::Kind::Unchecked,
                  fmt::format("the reference is built without {}, whose meaning is not known, so "
                              "it may be another program",
                              fmt::join(candidate.subject.setup->unknownFlags, ", ")));
  if (candidate.finding && candidate.finding->rule == doubtedRule_)
    candidate.doubt(Note::Kind::Doubt,
                    "in that reference: " + std::exchange(candidate.finding, {})->message);
  if (isOtherProgram_)
    candidate.expected.reset();
  return true;
}

bool FlagGuard::confirms(Examination& candidate, const Sides& /*sides*/,
                         const std::stop_token& /*stop*/) {
  if (lacksFlags(candidate))
    candidate.validity = Validity::Unchecked;
  return true;
}

}  // namespace gpu_reduce
