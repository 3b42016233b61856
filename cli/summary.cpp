#include "cli/summary.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

namespace gpu_reduce::cli {
namespace {

constexpr size_t kRowsShown = 8;
constexpr ptrdiff_t kLinesShown = 150;

std::string_view blame(Wrong wrong) {
  constexpr std::string_view kSentences[] = {
      "", "", "The good side is the wrong one: it differs from the reference.\n",
      "The bad side is wrong: it differs from the reference.\n",
      "Both sides differ from the reference.\n"};
  return kSentences[static_cast<size_t>(wrong)];
}

std::string tableOf(const Judgement& judgement) {
  const Difference& difference = judgement.difference;
  if (difference.elements.empty())
    return "";
  const auto row = [](std::string_view place, std::string_view good, std::string_view bad) {
    return fmt::format("  {:16}{:22}{}\n", place, good, bad);
  };
  std::string table = judgement.wrong == Wrong::Good ? row("", "actual (good)", "expected (bad)")
                                                     : row("", "expected (good)", "actual (bad)");
  for (size_t i = 0; i < std::min(difference.elements.size(), kRowsShown); ++i) {
    const auto& [argument, offset, type, expected, actual] = difference.elements[i];
    table += row(fmt::format("arg{}[{}]", argument, offset / bytesOf(type)),
                 formatElement(type, expected), formatElement(type, actual));
  }
  if (difference.count > kRowsShown)
    table += fmt::format("  and {} more\n", difference.count - kRowsShown);
  return table;
}

/// The first few lines that one side prints more often than the other.
std::string linesOnlyIn(std::string_view side, llvm::StringRef own, llvm::StringRef other) {
  const auto otherLines = llvm::split(other, '\n');
  std::multiset<llvm::StringRef> unmatched(otherLines.begin(), otherLines.end());
  std::string text;
  size_t shown = 0;
  for (const llvm::StringRef line : llvm::split(own, '\n'))
    if (!unmatched.extract(line) && ++shown <= kRowsShown)
      text += fmt::format("  only {:5}| {}\n", side, line.str());
  return text;
}

std::string describeRole(const Argument& argument) {
  std::string text = argument.role == Argument::Role::Variable
                         ? ", in the variable " + argument.variable
                     : argument.role == Argument::Role::Memory ? ", which is no parameter"
                                                               : "";
  const size_t maps = argument.tensorMaps.size();
  if (argument.pointers.size() > maps && !argument.isPointer())
    text += fmt::format(", with {} pointers", argument.pointers.size() - maps);
  if (maps != 0)
    text += maps == 1 ? ", with a tensor map" : fmt::format(", with {} tensor maps", maps);
  return text;
}

std::string describe(const Argument& argument) {
  const std::string_view type = nameOf(argument.type), bytes = argument.bytes.view();
  const size_t step = bytesOf(argument.type), count = (bytes.size() + step - 1) / step;
  if (argument.isPointer())
    return fmt::format("the address of arg{} + {}", argument.pointers[0].target,
                       argument.pointers[0].addend);
  if (argument.isBuffer && argument.bytes.allZeros())
    return fmt::format("{}[{}] of zeros", type, count);
  std::vector<std::string> values;
  values.reserve(kRowsShown);
  for (size_t i = 0; i < std::min(count, kRowsShown); ++i)
    values.push_back(formatElement(argument.type, toBits(bytes.substr(i * step, step))));
  if (!argument.isBuffer && count == 1)
    return fmt::format("{} {}", type, values[0]);
  return fmt::format("{}[{}] {{{}{}}}", type, count, fmt::join(values, ", "),
                     count > kRowsShown ? ", ..." : "");
}

std::string describe(Dim3 extent) {
  return extent.volume() == extent.x ? fmt::to_string(extent.x)
                                     : fmt::format("({}, {}, {})", extent.x, extent.y, extent.z);
}

}  // namespace

std::string summarise(const Judgement& judgement) {
  std::string text = fmt::format("{}: {}\n", nameOf(judgement.verdict), judgement.message);
  text += tableOf(judgement);
  if (judgement.difference.output) {
    const std::string lines = linesOnlyIn("good", judgement.goodOutput, judgement.badOutput) +
                              linesOnlyIn("bad", judgement.badOutput, judgement.goodOutput);
    const bool isReordered = lines.empty() && judgement.goodOutput != judgement.badOutput;
    text += isReordered ? "  the same lines, in another order\n" : lines;
  }
  if (judgement.rate.flaky())
    text += fmt::format("It is flaky: it showed in {} of {} runs.\n", judgement.rate.shown,
                        judgement.rate.runs);
  text += judgement.isOfCompiling ? "" : blame(judgement.wrong);
  if (judgement.verdict != Verdict::Undefined && !judgement.isOfCompiling)
    text += fmt::format("Validity: {}.\n", nameOf(judgement.validity));
  for (const Note& note : judgement.notes)
    text += fmt::format("note: {}\n", note.text);
  return text;
}

std::string summarise(const Case& reproducer) {
  std::string text;
  for (const Source& source : reproducer.sources) {
    const std::string_view code = source.text.view();
    const ptrdiff_t lines = std::ranges::count(code, '\n');
    text += lines > kLinesShown
                ? fmt::format("--- {} has {} lines\n", source.path, lines)
                : fmt::format("--- {}\n{}\n", source.path, llvm::StringRef(code).rtrim().str());
  }
  if (const std::optional<Launch>& launch = reproducer.launch) {
    text += fmt::format("--- launch: grid {}, block {}", describe(launch->grid),
                        describe(launch->block));
    text +=
        launch->sharedBytes > 0 ? fmt::format(", {} shared bytes\n", launch->sharedBytes) : "\n";
    for (size_t i = 0; i < launch->arguments.size(); ++i)
      text += fmt::format("  arg{}: {}{}\n", i, describe(launch->arguments[i]),
                          describeRole(launch->arguments[i]));
  }
  return text;
}

}  // namespace gpu_reduce::cli
