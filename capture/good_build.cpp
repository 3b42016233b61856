#include "capture/good_build.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/execution/symbols.h"
#include "support/error.h"
#include "support/process.h"

namespace gpu_reduce::capture {
namespace {

std::set<std::string> portableKernelsOf(std::string_view image) {
  std::set<std::string> names;
  for (const std::string& kernel : kernelsIn(image))
    names.insert(portableName(kernel));
  return names;
}

/// NVIDIA's are large, and the same in both builds.
std::vector<fs::path> withLibraries(const fs::path& executable) {
  static const RE2 library(R"((?m)=> (/.*) \(0x)"),
      ofToolkit(R"(/lib(cu(da|blas|dnn|fft|rand|solver|sparse)|nv|nccl)[^/]*$)");
  std::vector<fs::path> paths{executable};
  const std::string listing = runToEnd({{"ldd", fs::absolute(executable)}}, Seconds(30)).output;
  re2::StringPiece rest(listing);
  for (std::string path; RE2::FindAndConsume(&rest, library, &path);)
    if (!RE2::PartialMatch(path, ofToolkit))
      paths.emplace_back(path);
  return paths;
}

}  // namespace

GoodBuild GoodBuild::at(const fs::path& path) {
  std::vector<fs::path> paths;
  if (!fs::is_directory(path))
    paths = withLibraries(path);
  else
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path))
      if (entry.is_regular_file() && !entry.is_symlink() && entry.path().extension() != ".o")
        paths.push_back(entry);
  std::vector<Blob> files;
  for (const fs::path& each : paths)
    if (std::string content = readFile(each); !sectionOf(content, kFatbinSection).empty())
      files.emplace_back(std::move(content));
  if (files.empty())
    throw Error(
        "{} holds no CUDA kernels; name the good build's executable, its library, or their folder",
        path.native());
  return GoodBuild(std::move(files));
}

std::optional<Blob> GoodBuild::codeFor(const std::string& kernel, const Blob& image,
                                       unsigned architecture) {
  for (const Blob& file : std::exchange(files_, {}))
    for (const std::string_view fatbin : fatbinsIn(file.view()))
      if (const Blob code = codeIn(fatbin, architecture); code.size() > 0)
        modules_.push_back({code, portableKernelsOf(code.view())});

  std::vector<const Module*> found;
  const std::string name = portableName(kernel);
  for (const Module& module : modules_)
    if (module.kernels.contains(name))
      found.push_back(&module);
  if (found.size() < 2)
    return found.empty() ? std::nullopt : std::optional(found[0]->image);

  // Several units may have a kernel of one name, and only their other kernels tell them apart.
  const std::set<std::string> others = portableKernelsOf(image.view());
  std::erase_if(found, [&](const Module* module) { return module->kernels != others; });
  if (found.empty() ||
      llvm::any_of(found, [&](const Module* module) { return module->image != found[0]->image; }))
    throw Error("the good build has several kernels of that name");
  return found[0]->image;
}

}  // namespace gpu_reduce::capture
