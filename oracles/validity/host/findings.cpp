#include "oracles/validity/host/findings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "support/files.h"

namespace gpu_reduce {
namespace {

/// The first that matches a report names its rule.
constexpr std::pair<const char*, const char*> kRules[] = {
    {"signed integer overflow|negation of", "signed-overflow"},
    {"shift|SHIFT|(POS|LEN|SIZE).* argument", "shift"},
    {"outside the range of representable", "float-to-integer"},
    {"division", "division"},
    {"out of bounds|buffer-(over|under)flow|insufficient space|Index|[Bb]ound", "out-of-bounds"},
    {"use-after|double-free|attempting", "use-after-free"},
    {"end of a value-returning", "missing-return"},
    {"misaligned", "misaligned"},
    {"null pointer|SEGV|not (allocated|associated)", "bad-pointer"},
    {"", "undefined"},
};

/// The first line of one of the user's files that the text names.
std::pair<std::string, uint32_t> placeIn(std::string_view report, const Case& program) {
  static const RE2 place(R"(([^\s:]+):(\d+)|At line (\d+) of file (\S+))", RE2::Latin1);
  re2::StringPiece rest(report.data(), report.size());
  std::string file, line, fortranLine, fortranFile;
  while (RE2::FindAndConsume(&rest, place, &file, &line, &fortranLine, &fortranFile))
    if (const std::string name = usersFileAt(file + fortranFile, program); !name.empty())
      return {fmt::format("{}:{}{}", name, line, fortranLine), std::stoul(line + fortranLine)};
  return {program.sources[0].path, 0};
}

}  // namespace

const Source* sourceAt(const fs::path& path, const Case& program) {
  const fs::path whole = path.lexically_normal();
  const Source* best = nullptr;
  ptrdiff_t longest = 0;
  for (const Source& source : program.sources) {
    const fs::path own = source.path;
    const auto ours = std::views::reverse(own), theirs = std::views::reverse(whole);
    const auto end = std::ranges::mismatch(ours, theirs).in1;
    // Of two that match as far, the one that has no more to its path.
    const ptrdiff_t length = 2 * std::distance(ours.begin(), end) + (end == ours.end());
    if (length > std::max<ptrdiff_t>(longest, 1)) {
      longest = length;
      best = &source;
    }
  }
  return best;
}

std::string usersFileAt(const fs::path& path, const Case& program) {
  if (const Source* source = sourceAt(path, program))
    return source->path;
  for (const auto& [name, file] : program.setup->included)
    if (fs::path(name).filename() == path.filename())
      return name;
  return "";
}

std::optional<Finding> findingIn(const std::string& errors, const Case& program) {
  // A stack overflow proves nothing, since the sanitizer makes frames larger. Nor does a Fortran
  // error that is about input and output.
  static const RE2 report(
      R"((?m)(^\S+:\d+(?::\d+)?: runtime error: (.*))"
      R"(|ERROR: AddressSanitizer: ((?:\S*buffer-\S+|\S*use-after\S+|SEGV|attempting \S+|\S+-overlap)))"
      R"(|^At line .*\nFortran runtime error: (.*(?:Index|[Bb]ound|not allocated|not associated|in intrinsic).*)))",
      RE2::Latin1);
  re2::StringPiece whole;
  std::string undefined, address, fortran;
  if (!RE2::PartialMatch(errors, report, &whole, &undefined, &address, &fortran))
    return std::nullopt;
  const std::string what = undefined + address + fortran;
  const auto* rule = std::ranges::find_if(
      kRules, [&](const auto& row) { return RE2::PartialMatch(what, row.first); });
  const auto [place, line] = placeIn({whole.data(), errors.data() + errors.size()}, program);
  // A fault with no frame in the user's code may be one of the runtime that it was linked with.
  if (address == "SEGV" && line == 0)
    return std::nullopt;
  return Finding{rule->second, fmt::format("{}: {}: {}", place, rule->second, what), line};
}

std::optional<Finding> unsetUseIn(const std::string& log, const Case& program) {
  static const RE2 use(
      R"((?:Conditional jump or move depends on|Use of) uninitialised value.*\n==\d+== +at (.*)\n((?:==\d+== +by .*\n)*))",
      RE2::Latin1);
  static const RE2 output("printf|_gfortran_transfer|operator<<|_M_insert", RE2::Latin1);
  re2::StringPiece rest(log);
  for (std::string top, callers; RE2::FindAndConsume(&rest, use, &top, &callers);) {
    // Libraries read unset bytes on purpose.
    const auto [place, line] = placeIn(
        substitute(RE2::PartialMatch(top + callers, output) ? top + callers : top, "(", " "),
        program);
    if (line != 0)
      return Finding{"uninitialised",
                     place +
                         ": uninitialised: this branches on, indexes with or prints a value that "
                         "nothing has set",
                     line};
  }
  return std::nullopt;
}

}  // namespace gpu_reduce
