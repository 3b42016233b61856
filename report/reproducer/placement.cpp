#include "report/reproducer/placement.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include "oracles/execution/gpu/fixed_memory.h"
#include "report/reproducer/literals.h"

namespace gpu_reduce::report {
namespace {

std::string mapRecordedAddresses(const Launch& launch) {
  std::string text;
  for (const auto& [begin, end] : gpu::reservationsFor(launch))
    text += fmt::format(R"(  {{  // The data holds addresses from here on.
    size_t address = {:#x}, size = {:#x}, given, memory;
    int properties[8] = {{1, 0, 1}}, access[] = {{1, 0, 3}};
    cu("cuMemAddressReserve", &given, size, 0ul, address, 0ul);
    if (given != address) return puts("an address is taken; run it again"), 2;
    cu("cuMemCreate", &memory, size, properties, 0ul);
    cu("cuMemMap", address, size, 0ul, memory, 0ul);
    cu("cuMemSetAccess", address, size, access, 1ul);
  }}
)",
                        begin, end - begin);
  return text;
}

std::string place(size_t position, const Argument& buffer) {
  if (buffer.address != 0)
    return fmt::format("  char* device{} = (char*){:#x};\n", position, buffer.address);
  if (buffer.role == Argument::Role::Variable)
    return fmt::format(
        "  char* device{0};\n  cu(\"cuModuleGetGlobal_v2\", &device{0}, nullptr, module, {1});\n",
        position, stringLiteral(buffer.variable));
  return fmt::format("  char* device{0};\n  cu(\"cuMemAlloc_v2\", &device{0}, sizeof arg{0});\n",
                     position);
}

/// Its first bytes hold the address of the tensor by now.
std::string encodeTensorMap(size_t position, const TensorMap& map) {
  const auto listOf = [&](const auto& values) {
    return fmt::format("{{{}}}", fmt::join(values.begin(), values.begin() + map.rank, ", "));
  };
  return fmt::format(R"(  {{
    struct alignas(128) {{ char bytes[128]; }} map;
    size_t dimensions[] = {}, strides[] = {};
    unsigned box[] = {}, elementStrides[] = {};
    char* at = (char*)&arg{} + {};
    cu("cuTensorMapEncodeTiled", &map, /*{}*/ {}ul, /*rank*/ {}ul, *(void**)at,
       dimensions, strides, box, elementStrides,
       /*interleave*/ {}ul, /*swizzle*/ {}ul, /*L2 promotion*/ {}ul, /*fill*/ {}ul);
    __builtin_memcpy(at, &map, sizeof map);
  }}
)",
                     listOf(map.dimensions), listOf(map.strides), listOf(map.box),
                     listOf(map.elementStrides), position, map.offset,
                     kTensorElements[map.type].name, map.type, map.rank, map.interleave,
                     map.swizzle, map.promotion, map.fillsWithNan);
}

}  // namespace

std::string launchInClusters(const Launch& launch) {
  const Dim3 grid = launch.grid, block = launch.block, cluster = launch.cluster;
  return fmt::format(
      R"({}  struct {{ size_t id; unsigned value[16]; }} attributes[] = {{
      {{/*cluster*/ 4, {{{}, {}, {}}}}}{}}};
  struct {{ unsigned grid[3], block[3], shared; void *stream, *attributes; unsigned count; }}
      launch = {{{{{}, {}, {}}}, {{{}, {}, {}}}, {}, nullptr, attributes, {}}};
  cu("cuLaunchKernelEx", &launch, kernel, args, nullptr);
)",
      cluster.volume() > kLargestCluster / 2
          ? "  cu(\"cuFuncSetAttribute\", kernel, /*large clusters*/ 14, 1);\n"
          : "",
      cluster.x, cluster.y, cluster.z, launch.isCooperative ? ", {/*cooperative*/ 2, {1}}" : "",
      grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.sharedBytes,
      launch.isCooperative ? 2 : 1);
}

std::string placeBuffers(const Launch& launch) {
  std::string places = mapRecordedAddresses(launch), pointers, copies;
  for (const auto& [limit, bytes] : {std::pair("/*stack*/ 0", launch.limits.stack),
                                     {"/*printf*/ 1", launch.limits.prints},
                                     {"/*heap*/ 2", launch.limits.heap}})
    if (bytes != 0)
      places += fmt::format("  cu(\"cuCtxSetLimit\", {}, {}ul);\n", limit, bytes);
  for (const auto& [position, argument] : llvm::enumerate(launch.arguments)) {
    for (const auto& [offset, target, addend] : argument.pointers)
      pointers += fmt::format("  ((char**)&arg{})[{}] = device{} + {};\n", position,
                              offset / kPointerSize, target, addend);
    for (const TensorMap& map : argument.tensorMaps)
      pointers += encodeTensorMap(position, map);
    if (!argument.isBuffer)
      continue;
    places += place(position, argument);
    copies += fmt::format("  cu(\"cuMemcpyHtoD_v2\", device{0}, arg{0}, {1}ul);\n", position,
                          argument.bytes.size());
  }
  return places + pointers + copies;
}

}  // namespace gpu_reduce::report
