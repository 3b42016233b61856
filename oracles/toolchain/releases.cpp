#include "oracles/toolchain/releases.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <re2/re2.h>

#include <set>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

constexpr std::string_view kNvccScript = R"sh(#!/bin/sh
exec "$(dirname "$0")/../{}/bin/nvcc" "$@"
)sh";

constexpr std::string_view kPtxasScript = R"sh(#!/bin/sh
# It refuses a newer .version than its own, even where the PTX has nothing new.
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
for word; do
  shift
  case $word in *.ptx)
    [ -f "$word" ] && awk '$1 == ".version" && $2 > {1} {{ $2 = "{1}" }} 1' "$word" >"$work/${{word##*/}}" &&
      ! cmp -s "$word" "$work/${{word##*/}}" && word=$work/${{word##*/}} ;;
  esac
  set -- "$@" "$word"
done
"$(dirname "$0")/../{0}/bin/ptxas" "$@"
)sh";

/// Empty if the user has no home.
fs::path folderOfReleases() {
  llvm::SmallString<128> cache;
  return llvm::sys::path::cache_directory(cache) ? fs::path(cache.c_str()) / "gpu-reduce/cuda"
                                                 : fs::path();
}

/// Among the packages that micromamba has unpacked.
std::string licenceIn(const fs::path& packages) {
  std::set<std::string> texts;
  for (const fs::path& path : fs::recursive_directory_iterator(packages))
    if (RE2::PartialMatch(path.native(), "/cuda-nvcc-tools-[^/]*/info/licenses/") &&
        fs::is_regular_file(path))
      texts.insert(readFile(path));
  if (texts.empty())
    throw Error("the package cuda-nvcc-tools came without its licence");
  return llvm::join(texts, "\n");
}

std::string newestPtxOf(const fs::path& ptxas, const std::stop_token& stop) {
  const TemporaryFolder folder;
  writeFile(folder / "k.ptx", ".version 99.9\n.target sm_80\n");
  const Finished refusal = runToEnd({{ptxas, "k.ptx"}, folder.path()}, Seconds(60), stop);
  std::string version;
  if (!RE2::PartialMatch(refusal.errors, R"(current version is '(\d+\.\d+)')", &version))
    throw Error("its ptxas does not run here: {}", refusal.errors);
  return version;
}

}  // namespace

void addReleasesToPath() {
  const char* path = std::getenv("PATH");
  if (std::error_code absent; path && fs::exists(folderOfReleases() / "bin", absent))
    setenv("PATH", fmt::format("{}:{}", path, (folderOfReleases() / "bin").native()).c_str(), 1);
}

Words installedReleases() {
  Words releases;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(folderOfReleases() / "bin", absent))
    if (std::string release; RE2::FullMatch(path.filename().native(), "ptxas@(.*)", &release))
      releases.push_back(release);
  llvm::sort(releases,
             [](llvm::StringRef a, llvm::StringRef b) { return a.compare_numeric(b) < 0; });
  return releases;
}

bool installRelease(const std::string& release,
                    const std::function<bool(const std::string&)>& accepts,
                    const std::stop_token& stop) {
  if (!RE2::FullMatch(release, R"(\d+\.\d+)"))
    throw Error("'{}' is no release of CUDA; write it as in 12.8", release);
  if (findProgram("micromamba").empty())
    throw Error("this needs micromamba on the PATH; see https://mamba.readthedocs.io");
  const fs::path home = folderOfReleases(), prefix = home / release,
                 packages = home / ("packages-" + release);
  if (home.empty())
    throw Error("there is no folder for a cache; set XDG_CACHE_HOME");
  bool isKept = false;
  const llvm::scope_exit cleaning([&] {
    std::error_code ignored;
    fs::remove_all(packages, ignored);
    if (!isKept)
      fs::remove_all(prefix, ignored);
  });
  fs::create_directories(packages);
  const Finished finished = runToEnd(
      {{"micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels",
        "--channel", "conda-forge", "cuda-version=" + release, "cuda-nvcc-impl"},
       {},
       {{"CONDA_PKGS_DIRS", packages}}},
      std::chrono::hours(1), stop);
  if (!finished.succeeded())
    throw Error("micromamba could not get CUDA {}:\n{}", release, finished.errors);
  if (!accepts(licenceIn(packages)))
    return false;
  const std::string newest = newestPtxOf(prefix / "bin/ptxas", stop);
  writeFile(home / "bin" / ("nvcc@" + release), fmt::format(kNvccScript, release),
            /*executable=*/true);
  writeFile(home / "bin" / ("ptxas@" + release), fmt::format(kPtxasScript, release, newest),
            /*executable=*/true);
  return isKept = true;
}

}  // namespace gpu_reduce
