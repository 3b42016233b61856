// The quickest way from CUDA to nvcc's PTX: its own preprocessor and cicc, on a source that has
// only what it needs of the toolkit's headers. Those take most of nvcc's time.
#pragma once

#include <mutex>

#include "languages/cxx/prelude.h"
#include "reducer/case.h"
#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {

/// Thread-safe.
class DeviceStages {
 public:
  /// For an nvcc that ends in PTX. Nothing if the source cannot go this way, or does not compile.
  std::optional<Blob> compile(const Words& nvcc, const Environment& variables,
                              std::string_view source, Seconds timeLimit,
                              const std::stop_token& stop);

 private:
  /// For one command, and one list of system headers.
  struct Recipe {
    std::once_flag once;
    TemporaryFolder folder;
    Command preprocess, translate;  ///< From k.cu to standard output, and from k.ii to k.ptx.
    std::optional<cxx::Prelude> prelude;

    void prepare(const Words& nvcc, const Environment& variables, const std::string& includes,
                 const std::stop_token& stop);
  };

  std::mutex mutex_;
  std::map<Hash, Recipe> recipes_;
};

}  // namespace gpu_reduce
