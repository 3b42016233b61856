#include "oracles/validity/offload/rounding.h"

#include <algorithm>
#include <cmath>

#include "oracles/output.h"

namespace gpu_reduce::openacc {
namespace {

constexpr double kFactor = 4;
/// A few units in the last place of a float. Libraries of functions differ by so much, and take no
/// notice of the rounding mode.
constexpr double kLastPlaces = 4e-7;

std::string printed(const Outcome& outcome) { return outcome.output + outcome.errors; }

bool differInNumbersOnly(const Outcome& a, const Outcome& b) {
  return a.status == b.status && withoutNumbers(printed(a)) == withoutNumbers(printed(b));
}

}  // namespace

bool roundingExplains(const Outcome& good, const Outcome& bad,
                      const std::vector<Outcome>& extremes) {
  if (!good.finished() || !bad.finished())
    return false;
  if (!differInNumbersOnly(good, bad))
    return std::ranges::any_of(extremes, [&](const Outcome& extreme) {
      return extreme.finished() && differInNumbersOnly(extreme, bad);
    });

  const std::vector<double> right = numbersIn(printed(good)), wrong = numbersIn(printed(bad));
  std::vector<double> leeway(right.size());
  for (size_t i = 0; i < right.size(); ++i)
    leeway[i] = right[i] == std::round(right[i]) && wrong.at(i) == std::round(wrong[i])
                    ? 0
                    : kLastPlaces * std::abs(right[i]);
  for (const Outcome& extreme : extremes) {
    const std::vector<double> strayed = numbersIn(printed(extreme));
    for (size_t i = 0; i < right.size() && strayed.size() == right.size(); ++i)
      leeway[i] = std::max(leeway[i], kFactor * std::abs(strayed[i] - right[i]));
  }
  for (size_t i = 0; i < right.size(); ++i)
    if (!(std::abs(wrong.at(i) - right[i]) <= leeway[i]))
      return false;
  return true;
}

}  // namespace gpu_reduce::openacc
