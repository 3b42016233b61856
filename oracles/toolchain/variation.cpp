#include "oracles/toolchain/variation.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/compiler.h"

namespace gpu_reduce {

Side withFlagsFor(Side side, const std::function<Words(const Family&)>& flagsFor) {
  const auto flagsOf = [&](const std::string& program) {
    const Family* family = familyOf(program);
    return family ? flagsFor(*family) : Words();
  };
  if (side.watched) {
    auto changed = std::make_shared<WatchedBuild>(*side.watched);
    for (WatchedBuild::Line& line : changed->lines)
      llvm::append_range(line.step.words, flagsOf(line.driver.value_or(line.moved).program()));
    side.watched = std::move(changed);
  }
  for (size_t stage = 0; stage < side.compile.size() && !isBuild(side); ++stage) {
    std::string& line = side.compile[stage];
    const bool isWrapped = stage == 0 && !side.drivers.empty();
    if (const Words flags = flagsOf(isWrapped ? side.drivers[0][0] : splitCommandLine(line)[0]);
        !flags.empty())
      line += " " + joinCommandLine(flags);
  }
  return side;
}

std::string withLevel(const std::string& line, const std::string& level) {
  static const RE2 anyLevel(R"(-O([0-9sgz]|fast)?|--opt-level=\d)");
  Words words = splitCommandLine(line);
  if (level.starts_with("-O"))
    std::erase_if(words, [](const std::string& word) { return RE2::FullMatch(word, anyLevel); });
  words.push_back(level);
  return joinCommandLine(words);
}

std::optional<Side> unoptimised(Side side) {
  for (std::string& line : side.compile) {
    const Family* family = isBuild(side) ? nullptr : familyOf(splitCommandLine(line)[0]);
    if (!family || family->levels.empty() || family->levels[0] != "-O0")
      return std::nullopt;
    line = withLevel(line, family->levels[0]);
  }
  return side.compile.empty() ? std::nullopt : std::optional(side);
}

}  // namespace gpu_reduce
