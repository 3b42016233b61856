#include "oracles/judge/block_search.h"

#include <fmt/core.h>

#include "languages/ptx/snippets.h"
#include "reducer/edit.h"

namespace gpu_reduce {
namespace {

Case withRangeOfBlocks(const Case& current, const Subject& subject, uint32_t first,
                       uint32_t count) {
  const ptx::Module& module = *subject.module;
  const ptx::Function& kernel = *module.kernel(subject.launch.kernel);
  const size_t parameters = ptx::endOfParameters(module, kernel);
  const size_t start = ptx::startOfCode(module, kernel);
  const std::string prologue = ptx::linearIndex("%range_block", "%ctaid", subject.launch.grid) + R"(
    .reg .b32 %range_bound;
    .reg .pred %range_outside;
    ld.param.u32 %range_bound, [range_first];
    sub.u32 %range_block, %range_block, %range_bound;
    ld.param.u32 %range_bound, [range_count];
    setp.ge.u32 %range_outside, %range_block, %range_bound;
    @%range_outside ret;
  )";
  const auto parameter = [&](std::string declaration, uint32_t value) {
    return Patch{parameters, parameters, std::move(declaration), 0,
                 std::make_shared<Argument>(Argument::scalar(value, Element::U32))};
  };
  const std::string comma = kernel.parameters.empty() ? "" : ", ";
  return apply(current, {{parameter(comma + ".param .u32 range_first", first),
                          parameter(", .param .u32 range_count", count),
                          {start, start, prologue}}});
}

}  // namespace

std::optional<GuiltyBlock> findGuiltyBlock(const Case& current, const Subject& subject,
                                           const Reproduce& reproduce) {
  const auto tryBlocks = [&](uint64_t begin, uint64_t end) {
    return reproduce(withRangeOfBlocks(current, subject, begin, end - begin));
  };
  uint64_t begin = 0, end = subject.launch.grid.volume();
  // Most bugs show in most blocks, so look near the start first: 1, 16, 256 ... blocks.
  for (uint64_t count = 1; begin + count < end; count *= 16) {
    if (tryBlocks(begin, begin + count))
      end = begin + count;
    else
      begin += count;
  }
  while (end - begin > 1) {
    const uint64_t middle = begin + (end - begin) / 2;
    (tryBlocks(begin, middle) ? end : begin) = middle;
  }
  std::optional<Difference> difference = tryBlocks(begin, end);
  if (!difference)
    return std::nullopt;
  return GuiltyBlock{begin, std::move(*difference)};
}

}  // namespace gpu_reduce
