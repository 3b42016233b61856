#include "oracles/toolchain/descent.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/compiler.h"
#include "oracles/toolchain/nvcc.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using Lines = std::vector<std::string>;

/// A side's commands before and after a level.
struct Split {
  Lines above, below;
};

Build buildWith(const Case& from, Side side, Lines commands, const std::stop_token& stop) {
  side.compile = std::move(commands);
  return Compiler().build(from, side, {}, stop);
}

Split splitSideAtPtx(const Case& from, const Side& side, const std::stop_token& stop) {
  if (side.expected)
    return {};
  const Lines lines = withAllStages(side, stop).compile;
  for (auto end = lines.begin(); end != lines.end();) {
    const Lines above(lines.begin(), ++end);
    if (buildWith(from, side, above, stop).format == Format::Ptx)
      return {above, {end, lines.end()}};
  }
  throw Error("the {} side makes no PTX on its way", side.name);
}

/// The llc or opt that belongs to a Clang, with what concerns it of Clang's flags.
std::string companion(const Words& clang, std::string_view tool) {
  static const RE2 name(R"(clang(\+\+)?([^/]*)$)"), level(R"(-O[0-3sz])");
  static const RE2 architecture(R"(--(?:cuda-gpu|offload)-arch[= ](sm_\w+))");
  Words command{clang[0], "-O0"};
  RE2::Replace(&command[0], name, std::string(tool) + "\\2");
  for (const std::string& word : clang)
    if (RE2::FullMatch(word, level))
      command[1] = tool == "llc" && !llvm::isDigit(word[2]) ? "-O2" : word;
  if (std::string processor; RE2::PartialMatch(llvm::join(clang, " "), architecture, &processor))
    command.push_back("-mcpu=" + processor);
  return joinCommandLine(command);
}

Split splitSideAtIr(const Side& side, bool optimised) {
  if (side.expected)
    return {};
  const Words clang = splitCommandLine(side.compile.empty() ? "none" : side.compile[0]);
  if (familyOf(clang[0]) != familyOf("clang"))
    throw Error("only Clang makes LLVM IR, and the {} side does not start with it", side.name);
  Split split{
      {side.compile[0] + (optimised ? " -emit-llvm" : " -emit-llvm -Xclang -disable-llvm-passes")}};
  if (!optimised)
    split.below.push_back(companion(clang, "opt"));
  split.below.push_back(companion(clang, "llc"));
  split.below.insert(split.below.end(), side.compile.begin() + 1, side.compile.end());
  return split;
}

/// One case from each side's text: an older compiler may not read what a newer one writes.
void addCases(const Case& from, const Split& good, const Split& bad, std::vector<Case>& cases,
              const std::stop_token& stop) {
  const auto setup = std::make_shared<Setup>(*from.setup);
  setup->good.compile = good.below;
  setup->bad.compile = bad.below;
  setup->good.drivers = setup->bad.drivers = {};
  setup->unknownFlags.clear();
  for (const auto& [side, split] : {std::pair(&setup->bad, &bad), {&setup->good, &good}}) {
    const Side& given = side == &setup->good ? from.setup->good : from.setup->bad;
    const Build build = buildWith(from, given, split->above, stop);
    if (split->above.empty() || build.failure)
      continue;
    const fs::path name =
        fs::path(from.sources[0].path).replace_extension(extensionOf(build.format));
    const std::vector<Source> sources{{name, build.image}};
    if (cases.empty() || cases.back().sources != sources)
      cases.push_back({sources, from.launch, setup});
  }
}

}  // namespace

std::vector<Case> descents(const Case& from, Format level, const std::stop_token& stop) {
  if (!from.launch)
    throw Error("a whole program cannot be taken to a lower level; give a kernel and its launch");
  const Setup& setup = *from.setup;
  std::vector<Case> cases;
  if (level == Format::Ir) {
    for (const bool optimised : {true, false})
      addCases(from, splitSideAtIr(setup.good, optimised), splitSideAtIr(setup.bad, optimised),
               cases, stop);
    return cases;
  }
  const Split good = splitSideAtPtx(from, setup.good, stop),
              bad = splitSideAtPtx(from, setup.bad, stop);
  if (good.below.empty() && bad.below.empty() && setup.good.run == setup.bad.run &&
      setup.good.environment == setup.bad.environment && !setup.good.expected &&
      !setup.bad.expected)
    throw Error("the sides differ only in how they make PTX");
  addCases(from, good, bad, cases, stop);
  return cases;
}

}  // namespace gpu_reduce
