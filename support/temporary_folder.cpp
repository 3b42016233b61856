#include "support/temporary_folder.h"

#include <cstdlib>
#include <fstream>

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
  std::error_code ignored;
  if (kept_)
    std::ofstream(path_ / kKeptMark).close();
  else
    fs::remove_all(path_, ignored);
}

}  // namespace gpu_reduce
