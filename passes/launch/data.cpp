#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "passes/launch/passes.h"
#include "reducer/size.h"

namespace gpu_reduce::launch {
namespace {

Edit withBytes(const Launch& launch, size_t position, Blob bytes) {
  Argument argument = launch.arguments[position];
  argument.bytes = std::move(bytes);
  return {.arguments = {{position, std::move(argument)}}};
}

}  // namespace

std::vector<Edit> trimBuffers(const Context& context) {
  const auto& [launch, trace] = context;
  std::vector<Edit> edits;
  for (const auto& [position, extent] : trace.touched) {
    const Argument& buffer = launch.arguments[position];
    const uint64_t size = llvm::alignTo(extent.end, bytesOf(buffer.type));
    if (size < buffer.bytes.size() && !trace.oneBlock && buffer.role != Argument::Role::Variable)
      edits.push_back(withBytes(launch, position, buffer.bytes.slice(0, size)));
  }
  return edits;
}

std::vector<Edit> zeroBuffers(const Context& context) {
  std::vector<Edit> edits;
  for (const auto& [position, argument] : llvm::enumerate(context.launch.arguments))
    if (argument.isBuffer && !argument.bytes.allZeros())
      edits.push_back(withBytes(context.launch, position, Blob::zeros(argument.bytes.size())));
  return edits;
}

std::vector<uint64_t> simplerNumbers(uint64_t bits, unsigned width) {
  const uint64_t all = llvm::maxUIntN(width);
  bits &= all;
  std::vector<uint64_t> found;
  for (const uint64_t simpler :
       {uint64_t{0}, uint64_t{1}, all, uint64_t{2}, bits & 0xFF, bits & 0xFFFF})
    if (significantBits(simpler, width) < significantBits(bits, width) &&
        !llvm::is_contained(found, simpler))
      found.push_back(simpler);
  return found;
}

std::vector<Edit> simplifyScalars(const Context& context) {
  std::vector<Edit> edits;
  for (const auto& [position, argument] : llvm::enumerate(context.launch.arguments)) {
    const unsigned size = bytesOf(argument.type);
    if (argument.isBuffer || argument.isPointer() || argument.bytes.size() != size)
      continue;
    // The small patterns of a float are subnormal numbers, which are not simple to a reader.
    for (const uint64_t bits : simplerNumbers(toBits(argument.bytes.view()), 8 * size))
      if (bits == 0 || !isFloat(argument.type))
        edits.push_back(withBytes(context.launch, position, Blob(toBytes(bits, size))));
  }
  return edits;
}

}  // namespace gpu_reduce::launch
