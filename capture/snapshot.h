// What a paused launch is given: its parameters, its module's variables, and as much of the
// device's memory as it has turned out to need.
#pragma once

#include <set>

#include "capture/application.h"
#include "capture/kernel.h"
#include "support/launch.h"

namespace gpu_reduce::capture {

class Snapshot {
 public:
  /// Of the parameters alone. `kernel` is null if there is no PTX. The launch must outlive this.
  Snapshot(const PausedLaunch& paused, const Kernel* kernel);

  /// Adds the variables, which without PTX are those of the cubin, and what they and the parameters
  /// point to.
  void readMemory(const Kernel* kernel, std::string_view cubin);

  /// With the application's addresses: as numbers in its parameters, and as the places of its
  /// memory.
  Launch launch() const;

  /// For a launch that has faulted in a replay: copies the memory that pointers in memory lead to,
  /// or else more of each allocation. False if there is no more.
  bool widen();

 private:
  void readParameters(const Kernel* kernel);
  void readVariable(const std::string& name);
  /// Notes each word that points into an allocation.
  void scan(std::string_view bytes, bool isSuspicious);
  Range allocationAt(uint64_t address);
  /// Copies the windows around the pointers. Says whether that is more than before.
  bool fetch();
  Blob download(Range range) const;

  const PausedLaunch& paused_;
  Launch launch_;                          ///< But for its memory.
  std::map<uint64_t, size_t> variables_;   ///< Their positions, by their addresses.
  std::map<uint64_t, Range> allocations_;  ///< Those that are known, by their ends.
  std::set<uint64_t> emptyPages_;
  std::set<uint64_t> pointers_;
  uint64_t reach_;  ///< Of a window.
  std::map<Range, Blob> memory_;
  std::vector<EncodedTensorMap> tensorMaps_;
};

}  // namespace gpu_reduce::capture
