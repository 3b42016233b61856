#include "report/reproducer/comparer.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <limits>

namespace gpu_reduce::report {
namespace {

constexpr std::string_view kByValue =
    R"awk(# Exits with 1 unless the lines of two files say the same, however their numbers are spelt.
function shape(line, numbers,    count, text) {
  while (match(line, / *([-+]?([0-9]*\.[0-9]+[-+][0-9][0-9][0-9]|([0-9]+\.?[0-9]*|\.[0-9]+)([eEdD][-+]?[0-9]+)?|[Nn][Aa][Nn]|[Ii][Nn][Ff](inity|INITY)?)|\*\*+)/)) {
    numbers[++count] = tolower(substr(line, RSTART, RLENGTH))
    text = text substr(line, 1, RSTART - 1) "#"
    line = substr(line, RSTART + RLENGTH)
  }
  sub(/[ \t\r]+$/, "", line)
  return text line
}
function plain(number) {
  sub(/^ *\+?/, "", number)
  if (number ~ /nan/) return "nan"
  if (number ~ /inf|\*/) return number ~ /^-/ ? "-inf" : "inf"
  if (match(number, /[0-9][-+]/)) number = substr(number, 1, RSTART) "e" substr(number, RSTART + 1)
  sub(/d/, "e", number)
  return number
}
function abs(x) { return x < 0 ? -x : x }
function close_to(a, b) {
  if (a ~ /n/ || b ~ /n/ || (rtol + atol == 0 && length(a) > 15 && a b !~ /[.e]/)) return a "" == b ""
  return abs(a - b) <= atol + rtol * abs(a)
}
FILENAME == ARGV[1] { expected[++lines] = $0; next }
{
  split("", a); split("", b)
  if (++seen > lines || shape(expected[seen], a) != shape($0, b)) differs = 1
  for (i in a) if (!close_to(plain(a[i]), plain(b[i]))) differs = 1
}
END { exit differs || seen != lines }
)awk";

/// A command of sed that puts its shape in place of a line.
std::string blanking(llvm::StringRef shape) {
  const auto parts = llvm::map_range(llvm::split(shape, '#'), [](llvm::StringRef part) {
    return substitute(llvm::Regex::escape(part), "/", "\\/");
  });
  return fmt::format("s/^{}$/(a line whose numbers change from run to run)/",
                     llvm::join(parts, " *[-+.*#[:alnum:]]+"));
}

}  // namespace

Comparer comparerFor(const OutputComparison& comparison, const std::string& expected,
                     const std::string& actual, const std::string& programName) {
  Comparer comparer;
  Words sed{"sed", "-E", "-i"};
  for (const std::string& shape : comparison.noise())
    sed.insert(sed.end(), {"-e", blanking(shape)});
  if (!comparison.noise().empty())
    comparer.lines += fmt::format("{} {} {}\n", joinCommandLine(sed), expected, actual);
  if (comparison.takesAnyOrder())
    comparer.lines +=
        fmt::format("LC_ALL=C sort -o {0} {0}; LC_ALL=C sort -o {1} {1}\n", expected, actual);
  if (comparison.comparesValues()) {
    const Tolerance& tolerance = comparison.tolerance();
    const double relative =
        std::max(tolerance.relative, tolerance.ulps * std::numeric_limits<double>::epsilon());
    comparer.program = kByValue;
    comparer.lines += fmt::format("LC_ALL=C awk -v rtol={} -v atol={} -f {} {} {} && exit 0\n",
                                  relative, tolerance.absolute, programName, expected, actual);
  }
  comparer.lines +=
      fmt::format("diff -u --label expected --label actual {} {}\n", expected, actual);
  return comparer;
}

}  // namespace gpu_reduce::report
