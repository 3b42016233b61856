#include "languages/ptx/syntax.h"

#include <cstring>

namespace gpu_reduce::ptx {

std::vector<Type> Instruction::types() const {
  std::vector<Type> found;
  for (const std::string_view modifier : modifiers)
    if (const std::optional<Type> type = typeNamed(modifier))
      found.push_back(*type);
  return found;
}

Space Instruction::space() const {
  for (const std::string_view modifier : modifiers)
    if (const std::optional<Space> found = spaceNamed(modifier))
      return *found;
  return Space::Generic;
}

const Function* Module::kernel(std::string_view name) const {
  const Function* found = nullptr;
  for (const Function& function : functions) {
    if (!function.isKernel || !function.isDefined || (!name.empty() && function.name != name))
      continue;
    if (found)
      return nullptr;
    found = &function;
  }
  return found;
}

bool Module::mentions(std::string_view word) const {
  return memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

}  // namespace gpu_reduce::ptx
