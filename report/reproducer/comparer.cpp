#include "report/reproducer/comparer.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include "support/command_line.h"

namespace gpu_reduce::report {
namespace {

constexpr std::string_view kHead = R"sh(#!/bin/sh
# usage: compare.sh EXPECTED ACTUAL
# Exits with 1 unless two runs have left the same in their folders.
export LC_ALL=C
)sh";

/// See Line, OutputComparison::linesOf and sameNumber.
constexpr std::string_view kBody = R"sh(
# Cuts a line into its shape and its numbers.
cut='function cut(line, numbers,    count, shape, token) {
  split("", numbers)
  while (match(line, ENVIRON["number"] "|[A-Za-z]+")) {
    shape = shape substr(line, 1, RSTART - 1)
    token = substr(line, RSTART, RLENGTH)
    line = substr(line, RSTART + RLENGTH)
    if (token ~ "^(" ENVIRON["number"] ")$") { sub(/ +$/, "", shape); numbers[++count] = token; token = "#" }
    shape = shape token
  }
  sub(/[ \t\r]+$/, "", line)
  numbers[0] = count + 0
  return shape line
}'
blank='BEGIN { count = split(ENVIRON["noise"], places, "\n"); for (i = 1; i <= count; ++i) noise[places[i]] }
{
  shape = cut($0, numbers); ++seen[shape]; list = ""; blanked = 0
  for (i = 1; i <= numbers[0]; ++i) {
    rest = " " i " " ENVIRON["stream"] " " shape
    if (("0" rest) in noise || (seen[shape] rest) in noise) { numbers[i] = "#"; blanked = 1 }
    list = list (i > 1 ? " " : "") numbers[i]
  }
  print blanked ? shape "\t" list : $0
}'
by_value='function abs(x) { return x < 0 ? -x : x }
function plain(number) {
  number = tolower(number)
  if (number ~ /nan/) return "nan"
  if (number ~ /inf|\*/) return number ~ /^-/ ? "-inf" : "inf"
  if (number !~ /^[-+]?[0-9.]+([ed]?[-+][0-9]+|[ed][0-9]+)?$/) return ""
  if (match(number, /[0-9.][-+]/)) number = substr(number, 1, RSTART) "e" substr(number, RSTART + 1)
  sub(/d/, "e", number)
  return number
}
function long(number) { return sub(/^[-+]?/, "", number) && number ~ /^[0-9]+$/ && length(number) > 15 }
function same(x, y,    a, b) {
  if (x "" == y "") return 1
  a = plain(x); b = plain(y)
  if (a == "" || b == "" || (rtol + atol + ulps == 0 && long(x) && long(y))) return 0
  if (a ~ /n/ || b ~ /n/) return a "" == b ""
  return abs(a - b) <= atol + rtol * abs(a) || abs(a - b) <= ulps * 2 ^ -52 * abs(a)
}
FILENAME == ARGV[1] { expected[++lines] = $0; next }
++seen > lines || cut(expected[seen], a) != cut($0, b) || a[0] != b[0] { differs = 1; exit }
{ for (i = 1; i <= a[0]; ++i) if (!same(a[i], b[i])) differs = 1 }
END { exit differs || seen != lines }'
bytes='BEGIN { count = split(ENVIRON["noise"], places, "\n"); for (i = 1; i <= count; ++i) noise[places[i]] }
!(("byte " $1 " " ENVIRON["stream"]) in noise) { exit 1 }'

is_text() { tr -d '\000' <"$1" | cmp -s - "$1"; }

# The lines that count, with # for each number that changes from run to run.
lines_of() {
  { cat "$1"; echo; } | grep -aPv "$ignored_lines" | awk "$cut $blank" | $order
}

same() {
  cmp -s "$1" "$2" && return
  [ -f "$1" ] && [ -f "$2" ] || return
  if is_text "$1" && is_text "$2"; then
    lines_of "$1" >"$scratch/expected"
    lines_of "$2" >"$scratch/actual"
    $compares_values && awk -v rtol="$rtol" -v atol="$atol" -v ulps="$ulps" "$cut $by_value" \
      "$scratch/expected" "$scratch/actual" && return
    diff -u --label "expected $stream" --label "actual $stream" "$scratch/expected" "$scratch/actual"
  else
    [ "$(wc -c <"$1")" = "$(wc -c <"$2")" ] && cmp -l "$1" "$2" | awk "$bytes"
  fi
}

diff -u --label 'expected status' --label 'actual status' "$1/run.status" "$2/run.status" || exit 1
scratch=$(mktemp -d) || exit 2
trap 'rm -rf "$scratch"' EXIT
export number noise stream
{ (cd "$1" && find . -type f); (cd "$2" && find . -type f); } | sort -u >"$scratch/names"
status=0
while IFS= read -r name; do
  case $name in
    ./run.stdout | ./run.stderr) stream=${name#./run.} ;;
    *) stream=$name && is_ignored "${name#./}" && continue ;;
  esac
  same "$1/$name" "$2/$name" || { echo "the runs differ in $stream"; status=1; }
done <"$scratch/names"
exit $status
)sh";

std::string inQuotes(std::string_view text) {
  return "'" + substitute(std::string(text), "'", "'\\''") + "'";
}

/// One line for each number and for each byte, as the scripts for awk look them up.
std::string listOf(const Noise& noise) {
  std::string text;
  for (const auto& [stream, shape, occurrence, position] : noise.numbers)
    text += fmt::format("{} {} {} {}\n", occurrence, position, stream, shape);
  for (const auto& [stream, offsets] : noise.bytes)
    for (const size_t offset : offsets)
      text += fmt::format("byte {} {}\n", offset + 1, stream);
  return text;
}

}  // namespace

std::string comparerFor(const OutputComparison& comparison) {
  const OutputComparison::Rules& rules = comparison.rules();
  if (!rules.comparesValues() && !rules.anyOrder && !comparison.hasNoise() &&
      rules.ignoredFiles.empty() && rules.ignoredLines.empty())
    return "";
  Words files = rules.ignoredFiles;
  llvm::append_range(files, comparison.noise().files);
  const std::string lines = patternOfIgnoredLines(rules);
  return fmt::format(
      "{}\ncompares_values={} rtol={} atol={} ulps={} "
      "order={}\nignored_lines={}\nnumber={}\nnoise={}\n"
      "is_ignored() {{\n"
      "  for pattern in {}; do case $1 in $pattern) return 0 ;; esac; done\n"
      "  return 1\n"
      "}}\n{}",
      kHead, rules.comparesValues(), rules.tolerance.relative, rules.tolerance.absolute,
      rules.tolerance.ulps, rules.anyOrder ? "sort" : "cat",
      inQuotes(lines.empty() ? "(?!)" : lines), inQuotes(kNumberPattern),
      inQuotes(listOf(comparison.noise())),
      fmt::join(
          llvm::map_range(files, [](const std::string& pattern) { return inQuotes(pattern); }),
          " "),
      kBody);
}

}  // namespace gpu_reduce::report
