#include "report/diagnose/bisection.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "report/diagnose/tools.h"

namespace gpu_reduce::report {
namespace {

/// The names of the passes that a compiler logs, in order.
std::vector<std::string> passesIn(const std::string& log) {
  static const RE2 entry(R"(BISECT: running pass \(\d+\) (.+?) on )");
  std::vector<std::string> names;
  re2::StringPiece rest(log);
  for (std::string name; RE2::FindAndConsume(&rest, entry, &name);)
    names.push_back(name);
  return names;
}

/// What a stage writes to stderr when it is given more flags.
std::string logOf(Bench& bench, size_t stage, std::string_view flags) {
  return std::string(
      bench.build(withFlags(firstStages(bench.suspect(), stage + 1), stage, flags)).log.view());
}

}  // namespace

Bisection bisect(Bench& bench, size_t stage, bool backEndOnly) {
  using enum Family::Kind;
  const Family::Kind tool = toolOf(bench.suspect(), stage).kind;
  const bool isDriver = tool == Clang || tool == Flang;
  const auto limit = [&](int64_t count) {
    return fmt::format("{}-opt-bisect-limit={}", isDriver ? "-mllvm " : "", count);
  };
  const auto isWrong = [&](size_t count) {
    return bench.test(withFlags(bench.suspect(), stage, limit(count))).wrong();
  };

  const std::vector<std::string> passes = passesIn(logOf(bench, stage, limit(-1)));
  const std::string toIr = isDriver ? " -S -emit-llvm" : "";
  const size_t optimiserPasses = tool == Llc ? 0
                                 : tool == Opt
                                     ? passes.size()
                                     : passesIn(logOf(bench, stage, limit(-1) + toIr)).size();
  size_t right = backEndOnly ? std::min(optimiserPasses, passes.size()) : 0, wrong = passes.size();
  if (isWrong(right))
    return {.needsNoPass = true};
  if (right == wrong || !isWrong(wrong))
    return {};
  while (wrong - right > 1) {
    const size_t middle = (right + wrong) / 2;
    (isWrong(middle) ? wrong : right) = middle;
  }

  BadPass pass{static_cast<unsigned>(wrong), passes[wrong - 1], wrong > optimiserPasses};
  const auto textAt = [&](size_t count) -> std::optional<Blob> {
    const Build build = bench.build(withFlags(firstStages(bench.suspect(), stage + 1), stage,
                                              limit(count) + (pass.inBackEnd ? "" : toIr)));
    return build.format == Format::Ir ? build.image : build.ptx;
  };
  pass.before = textAt(right);
  pass.after = textAt(wrong);
  return {pass};
}

}  // namespace gpu_reduce::report
