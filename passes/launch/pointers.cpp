// Passes that bring a recorded launch nearer to one of plain buffers.

#include <llvm/ADT/STLExtras.h>

#include "passes/launch/passes.h"

namespace gpu_reduce::launch {

std::vector<Edit> removeMemory(const Context& context) {
  std::vector<Edit> edits;
  for (size_t position = context.launch.parameterCount();
       position < context.launch.arguments.size(); ++position)
    edits.push_back({.arguments = {{position, std::nullopt}}});
  return edits;
}

std::vector<Edit> removePointers(const Context& context) {
  std::vector<Edit> edits;
  for (const auto& [position, argument] : llvm::enumerate(context.launch.arguments)) {
    Argument plain = argument;
    plain.pointers.clear();
    plain.tensorMaps.clear();
    plain.address = 0;
    if (plain != argument)
      edits.push_back({.arguments = {{position, plain}}});
  }
  return edits;
}

/// The old buffer goes, unless it is a parameter.
std::vector<Edit> ownBuffers(const Context& context) {
  const std::vector<Argument>& arguments = context.launch.arguments;
  std::vector<Edit> edits;
  for (const auto& [position, argument] : llvm::enumerate(arguments)) {
    if (!argument.isPointer())
      continue;
    const auto [offset, target, addend] = argument.pointers[0];
    const Argument& whole = arguments[target];
    if (addend < 0 || std::cmp_greater(addend, whole.bytes.size()))
      continue;
    Argument own =
        Argument::buffer(whole.bytes.slice(addend, whole.bytes.size() - addend), whole.type);
    if (const auto touched = context.trace.touched.find(target);
        touched != context.trace.touched.end() && std::cmp_greater(touched->second.end, addend))
      own.bytes = own.bytes.slice(0, touched->second.end - addend);
    Edit& edit = edits.emplace_back(Edit{.arguments = {{position, own}}});
    if (whole.role != Argument::Role::Parameter)
      edit.arguments[target] = std::nullopt;
  }
  return edits;
}

}  // namespace gpu_reduce::launch
