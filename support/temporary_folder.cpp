#include "support/temporary_folder.h"

#include <cstdlib>
#include <fstream>
#include <thread>

#include "support/error.h"
#include "support/janitor.h"
#include "support/out_of_space.h"

namespace gpu_reduce {

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error)
    throw Error("cannot use the temporary folder: {}; check TMPDIR", error.message());
  const char* run = std::getenv(kRunVariable);
  std::string name = fs::canonical(parent) / fmt::format("gpu-reduce-{}-XXXXXX", run ? run : "0");
  if (!mkdtemp(name.data()))
    error = {errno, std::generic_category()};
  if (isOutOfSpace(error))
    throw OutOfSpace(parent);
  if (error)
    throw Error("cannot make a folder in {}: {}; check TMPDIR", parent.native(), error.message());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code failure;
  if (kept_) {
    std::ofstream(path_ / kKeptMark).close();
    return;
  }
  // A process that was just killed, or a daemon that cleans up, may still change the folder.
  constexpr int kAttempts = 20;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (fs::remove_all(path_, failure); !failure)
      return;
    std::this_thread::sleep_for(std::chrono::milliseconds(attempt));
  }
}

}  // namespace gpu_reduce
