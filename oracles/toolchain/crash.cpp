#include "oracles/toolchain/crash.h"

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include <cstring>

namespace gpu_reduce {
namespace {

/// From the most telling to the least: Clang prints its plea before the assertion's stack.
constexpr const char* kCrashLines[] = {
    R"(Assertion\b.*failed|UNREACHABLE executed|LLVM ERROR|error in backend)",
    "(?i:internal (?:compiler )?error|terminate called)",
    "died due to signal|TERMINATED by signal|failed due to signal|Segmentation fault|core dumped",
    "PLEASE submit a bug report",
};

std::string withoutAccidents(std::string line) {
  // The compiler's own file says which crash it is, but the input's name and line do not.
  static const RE2 position(
      R"(^[^\s:]+(?::\d+)+|[^\s:(]+\.(?:ptx|cu|ll|c|[fF](?:90)?)\b(?::\d+|\(\d+\)|, line \d+)*)");
  static const RE2 accident(R"(\S*gpu-reduce-\S+|0x[0-9a-fA-F]+|%\w+|\b\d+\b)");
  RE2::GlobalReplace(&line, position, "FILE");
  RE2::GlobalReplace(&line, accident, "#");
  return llvm::StringRef(line).trim().str();
}

}  // namespace

std::string patternOfComplaint(const std::string& complaint) {
  static const RE2 first(R"((?m)^(?:[^$\n].*?)??((?i:error|fatal)\b.*|-[SF]-\d+-.*)$)",
                         RE2::Latin1);
  static const RE2 words(R"([A-Za-z][A-Za-z ]{10,58}[a-z])");
  std::string line;
  RE2::PartialMatch(complaint, first, &line);
  // The first run of plain words has no names, lines or paths in it.
  re2::StringPiece found;
  return words.Match(line, 0, line.size(), RE2::UNANCHORED, &found, 1) ? std::string(found)
                                                                       : "error";
}

std::string patternOfCrashes() { return fmt::format("{}", fmt::join(kCrashLines, "|")); }

std::optional<std::string> crashSignature(const Finished& compiler) {
  if (compiler.timedOut)
    return std::string(kCompilerHangs);
  if (compiler.succeeded())
    return std::nullopt;

  // A shell reports the signal that ended its command as 128 more.
  const int code = compiler.exit.code;
  const int signal = code > 128 && code < 128 + 32 ? code - 128 : compiler.exit.signal;
  const std::string text = compiler.errors + compiler.output;
  std::string line;
  for (const char* pattern : kCrashLines)
    if (line.empty())
      RE2::PartialMatch(text, RE2(fmt::format("(?m)^(.*(?:{}).*)$", pattern), RE2::Latin1), &line);
  if (signal == 0)
    return line.empty() ? std::nullopt : std::optional(withoutAccidents(line));

  if (line.empty()) {
    const llvm::StringRef trimmed = llvm::StringRef(compiler.errors).rtrim();
    line = trimmed.substr(trimmed.rfind('\n') + 1);
    // A warning, or the source that it quotes, says nothing of the crash behind it.
    if (RE2::PartialMatch(line, R"(^\s|(?i)\b(warnings?|note|remark)\b)"))
      line.clear();
  }
  return fmt::format("{}{}{}", strsignal(signal), line.empty() ? "" : ": ", withoutAccidents(line));
}

}  // namespace gpu_reduce
