// Bisects the kernels of a file that is only compiled: a back end mostly fails on one of them.
#include "passes/cxx/passes.h"

namespace gpu_reduce::cxx {

std::vector<Edit> isolateKernels(const Subject& subject) {
  if (subject.current.launch)
    return {};
  std::vector<const Node*> kernels = subject.tree.all(Kind::Function);
  std::erase_if(kernels, [](const Node* function) {
    return !function->isKernel || function->isGeneric || !function->uses.empty();
  });
  if (kernels.size() < 2)
    return {};
  std::vector<Edit> halves(2);
  for (size_t i = 0; i < kernels.size(); ++i)
    halves[2 * i / kernels.size()].patches.push_back(subject.removeStatement(*kernels[i]));
  return halves;
}

}  // namespace gpu_reduce::cxx
