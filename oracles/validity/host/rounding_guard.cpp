#include "oracles/validity/host/rounding_guard.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace gpu_reduce {
namespace {

constexpr double kFactor = 4;
/// A few units in the last place of a float. Libraries of functions differ by so much, and take no
/// notice of the rounding mode.
constexpr double kLastPlaces = 4e-7;

/// A run's output, taken apart.
struct Figures {
  Figures(const Outcome& run, const OutputComparison& comparison, bool withFiles)
      : words(std::to_string(run.status)) {
    for (const auto& [name, file] : comparison.streamsOf(run)) {
      if (name.starts_with("./") && !withFiles)
        continue;
      words += name;
      if (!file.isText()) {
        binaries[name] = file;
        continue;
      }
      std::vector<Line> lines = comparison.linesOf(name, file.content.view());
      if (comparison.rules().anyOrder)
        std::ranges::sort(lines, {}, &Line::text);
      for (const Line& line : lines) {
        words += line.shape + "\n";
        llvm::append_range(numbers, line.numbers);
      }
    }
  }

  std::string words;
  std::vector<std::string> numbers;
  Files binaries;

  bool isLike(const Figures& other) const {
    return words == other.words && numbers.size() == other.numbers.size();
  }
};

bool explainsNumber(size_t index, const Figures& good, const Figures& bad, const Figures& nearest,
                    const std::vector<Figures>& extremes, const Tolerance& tolerance) {
  if (sameNumber(good.numbers[index], bad.numbers[index], tolerance))
    return true;
  const double right = valueOfNumber(good.numbers[index]),
               wrong = valueOfNumber(bad.numbers[index]);
  const bool areWhole = right == std::round(right) && wrong == std::round(wrong);
  double bound = areWhole ? 0 : kLastPlaces * std::abs(right);
  for (const Figures& extreme : extremes) {
    if (!extreme.isLike(good) || !nearest.isLike(good))
      continue;
    // A hash of floats changes at random.
    if (extreme.numbers[index] != nearest.numbers[index] && std::isnan(right) && std::isnan(wrong))
      return true;
    bound = std::max(bound, kFactor * std::abs(valueOfNumber(extreme.numbers[index]) -
                                               valueOfNumber(nearest.numbers[index])));
  }
  return std::abs(wrong - right) <= bound;
}

bool explains(const Figures& good, const Figures& bad, const Figures& nearest,
              const std::vector<Figures>& extremes, const Tolerance& tolerance) {
  // As when a self-check fails.
  if (!good.isLike(bad))
    return llvm::any_of(extremes, [&](const Figures& extreme) {
      return !extreme.isLike(nearest) && (extreme.isLike(bad) || extreme.isLike(good));
    });
  for (size_t index = 0; index < good.numbers.size(); ++index)
    if (!explainsNumber(index, good, bad, nearest, extremes, tolerance))
      return false;
  return good.binaries == bad.binaries || llvm::any_of(extremes, [&](const Figures& extreme) {
           return extreme.binaries != nearest.binaries;
         });
}

}  // namespace

bool RoundingGuard::mayBeRounding(Examination& examination, const Sides& sides,
                                  const std::stop_token& stop) {
  const OutputComparison& comparison = sides.comparison.ofPrints();
  if (!examination.expected || !sides.good.finished() || !sides.bad.finished() ||
      comparison.same(sides.good, sides.bad))
    return false;
  const auto figuresOf = [&](const Outcome& run) {
    return Figures(run, comparison, sides.good.statesFiles && sides.bad.statesFiles);
  };
  std::vector<Figures> extremes;
  for (const Rounding rounding : {Rounding::Down, Rounding::Up})
    if (const CheckedRun run = reference_.run(examination.subject, {.rounding = rounding}, stop);
        run.known())
      extremes.push_back(figuresOf(run.outcome));
  if (!explains(figuresOf(sides.good), figuresOf(sides.bad), figuresOf(*examination.expected),
                extremes, comparison.rules().tolerance))
    return false;
  examination.doubt(Note::Kind::Doubt,
                    "rounding may explain the difference: a reduction may add in any order, and "
                    "operations may be fused; set rtol in [symptom] to look past that",
                    "rounding");
  return true;
}

void RoundingGuard::calibrateOnMismatch(Examination& original, const Sides& sides,
                                        const std::stop_token& stop) {
  isAllowed_ = mayBeRounding(original, sides, stop);
}

bool RoundingGuard::confirms(Examination& candidate, const Sides& sides,
                             const std::stop_token& stop) {
  return !mayBeRounding(candidate, sides, stop) || isAllowed_;
}

}  // namespace gpu_reduce
