// The Clang that comes with gpu-reduce. It runs in child processes, so that a crash costs one
// request.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "languages/cxx/unit.h"
#include "support/channel.h"
#include "support/hash.h"
#include "support/temporary_folder.h"
#include "support/wire.h"

namespace gpu_reduce::cxx {

/// May be used from many threads at once: it keeps as many workers as were ever busy together.
class Clang {
 public:
  /// The one that all current users share, along with its preambles.
  static std::shared_ptr<Clang> shared();

  /// Throws an Error if the worker throws one, crashes or hangs, and Cancelled if stopped.
  template <typename Request>
  typename Request::Reply ask(const Request& request, const std::stop_token& stop = {}) {
    return wire::decoded<typename Request::Reply>(
        exchange(wire::encoded(Request::kName, request), stop));
  }

  /// Precompiles the toolkit's headers, forced includes and the unit's leading includes, unless
  /// that was done before for the same headers and flags.
  Unit withPreamble(Unit unit);

 private:
  struct Preamble {
    std::mutex building;
    bool tried = false;
    std::string path;  ///< Empty if the headers do not compile.
  };

  std::string exchange(std::string_view message, const std::stop_token& stop);
  std::unique_ptr<Coprocess> takeWorker();

  TemporaryFolder folder_;
  std::mutex mutex_;  ///< For what follows.
  std::map<Hash, Preamble> preambles_;
  std::vector<std::unique_ptr<Coprocess>> idle_;
};

}  // namespace gpu_reduce::cxx
