#include "cli/pass_list.h"

#include <llvm/ADT/StringExtras.h>
#include <spdlog/spdlog.h>

#include "capture/region/narrowing.h"
#include "oracles/trim/slice.h"
#include "oracles/trim/trimmer.h"

namespace gpu_reduce::cli {

PassList passesFor(const Case& subject, const Language& language) {
  PassList passes = {
      {kCleanUp, "Remove what an edit has left without a use"},
      {capture::kNarrow, "Go on with the first launch of a CUDA program whose results differ"},
      {capture::kNarrowToRegion, "Go on with the first compute region whose results differ"},
      {kSlice, "Replace a CUDA kernel, with its libraries, by the same in plain C"},
      {kTidy, "Format the result"},
      {kTrim, "Remove the build, and the flags, variables and files that are not needed"}};
  for (const Pass& pass : language.passes(subject, {}))
    passes.emplace(pass.info.name, pass.info.description);
  return passes;
}

PassNames removedPasses(const Options& options, const std::function<PassList()>& known) {
  PassNames names;
  for (const std::string& list : options.texts(kRemovePassOption.longName()))
    for (const llvm::StringRef name : llvm::split(list, ','))
      names.emplace(name);
  const PassList passes = names.empty() ? PassList() : known();
  for (const std::string& name : names)
    if (!passes.contains(name))
      spdlog::info("note: there is no pass '{}' to remove; see gpu-reduce --list-passes", name);
  return names;
}

}  // namespace gpu_reduce::cli
