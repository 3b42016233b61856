#include "oracles/comparison.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>
#include <set>

namespace gpu_reduce {
namespace {

constexpr size_t kElementsListed = 4096;

/// Numbers the floats of a type in the order of their values.
int64_t rankOf(Element type, uint64_t bits) {
  const uint64_t sign = uint64_t{1} << (8 * bytesOf(type) - 1);
  const auto magnitude = static_cast<int64_t>(bits & (sign - 1));
  return (bits & sign) != 0 ? -magnitude : magnitude;
}

bool samePrints(std::string a, std::string b, Prints prints) {
  if (prints == Prints::Unspecified)
    return true;
  if (prints == Prints::Fragments) {
    llvm::sort(a);
    llvm::sort(b);
    return a == b;
  }
  const auto sortedLines = [](const std::string& text) {
    auto lines = llvm::to_vector(llvm::split(text, '\n'));
    llvm::sort(lines);
    return lines;
  };
  return sortedLines(a) == sortedLines(b);
}

std::set<size_t> pagesThatMayDiffer(const Overlay& a, const Overlay& b) {
  std::set<size_t> pages;
  for (const Overlay* overlay : {&a, &b})
    for (const auto& [number, content] : overlay->changedPages())
      pages.insert(number);
  for (size_t page = 0; a.base() != b.base() && page * Overlay::kPageSize < a.size(); ++page)
    pages.insert(page);
  return pages;
}

void compareBuffer(const Overlay& expected, const Overlay& actual, size_t argument, Element type,
                   const Tolerance& tolerance, const Leniency& leniency, Difference& difference) {
  const unsigned step = bytesOf(type);
  for (const size_t page : pagesThatMayDiffer(expected, actual)) {
    const std::string_view left = expected.page(page), right = actual.page(page);
    if (left == right)
      continue;
    for (size_t at = 0; at < left.size(); at += step) {
      const DifferingElement element{argument, page * Overlay::kPageSize + at, type,
                                     toBits(left.substr(at, step)), toBits(right.substr(at, step))};
      if (withinTolerance(type, element.expected, element.actual, tolerance))
        continue;
      if (leniency.excuse && leniency.excuse(element))
        ++difference.excused;
      else if (++difference.count <= kElementsListed)
        difference.elements.push_back(element);
    }
  }
}

OutputComparison::Rules rulesFor(const Case& original) {
  const Setup& setup = *original.setup;
  OutputComparison::Rules rules{
      setup.tolerance, original.has(Lang::Cuda) || !setup.invocation.launcher.empty(),
      original.has(Lang::Fortran), setup.ignoredFiles, setup.ignoredLines};
  // What gfortran's runtime says at a stop is about the build, and not of the program.
  if (rules.anyFormat)
    rules.ignoredLines.emplace_back(
        R"(^Note: The following floating-point exceptions|^#\d+ +0x[0-9a-f]+ in |^\tat \S+:\d+$)");
  return rules;
}

}  // namespace

bool withinTolerance(Element type, uint64_t expected, uint64_t actual, const Tolerance& tolerance) {
  if (expected == actual || !isFloat(type))
    return expected == actual;
  const double a = valueOf(type, expected), b = valueOf(type, actual);
  if (!std::isfinite(a) || !std::isfinite(b))
    return std::isnan(a) && std::isnan(b);
  if (tolerance == Tolerance())
    return false;
  const auto [low, high] = std::minmax({rankOf(type, expected), rankOf(type, actual)});
  return static_cast<uint64_t>(high) - static_cast<uint64_t>(low) <= tolerance.ulps ||
         std::abs(a - b) <= tolerance.absolute + tolerance.relative * std::abs(a);
}

Difference compare(const Outcome& expected, const Outcome& actual, const Launch& launch,
                   const Tolerance& tolerance, const Leniency& leniency) {
  if (!expected.finished() || !actual.finished())
    return {.endings = expected.ending != actual.ending || expected.cause != actual.cause};

  Difference difference{
      .output = expected.output != actual.output &&
                !samePrints(expected.output, actual.output,
                            leniency.prints ? leniency.prints(expected) : Prints::WholeLines)};
  for (size_t i = 0; i < std::min(expected.buffers.size(), actual.buffers.size()); ++i)
    if (expected.buffers[i].size() == actual.buffers[i].size())
      compareBuffer(expected.buffers[i], actual.buffers[i], i, launch.arguments[i].type, tolerance,
                    leniency, difference);
  return difference;
}

Comparison::Comparison(const Case& original)
    : isKernel_(original.launch.has_value()), prints_(rulesFor(original)) {}

Difference Comparison::between(const Outcome& expected, const Outcome& actual, const Case& subject,
                               const Leniency& leniency) const {
  if (expected.emits && actual.emits)
    return {.pattern = *actual.emits && !*expected.emits};
  if (isKernel_)
    return compare(expected, actual, *subject.launch, subject.setup->tolerance, leniency);
  if (!expected.finished() && expected.ending == actual.ending && expected.cause == actual.cause)
    return {};
  Difference difference{.endings = expected.ending != actual.ending ||
                                   expected.cause != actual.cause ||
                                   expected.status != actual.status};
  for (const std::string& stream : prints_.differingStreams(expected, actual)) {
    difference.output = true;
    if (stream.starts_with("./"))
      difference.files.push_back(stream.substr(2));
  }
  return difference;
}

bool Comparison::learnNoise(const Outcome& a, const Outcome& b) {
  const Noise known = prints_.noise();
  if (!isKernel_)
    prints_.learnNoise(a, b);
  return prints_.noise() != known;
}

}  // namespace gpu_reduce
