// Runs a program that has a stand-in for the CUDA runtime or driver, and serves its launches.
#pragma once

#include <stop_token>

#include "languages/ptx/syntax.h"
#include "oracles/execution/host/execute.h"

namespace gpu_reduce {

/// The device's code of a program, by its units. Each function throws an Error that says why the
/// program cannot go on. They are called on another thread, one at a time.
class DeviceCode {
 public:
  virtual ~DeviceCode() = default;

  virtual const ptx::Module& moduleOf(const std::string& unit) = 0;
  /// For a kernel that the unit lacks.
  virtual std::string whyMissing(const std::string& /*unit*/) { return "is not there"; }
  virtual void link(const std::string& /*unit*/, const std::vector<std::string>& /*texts*/) {}
  /// Its buffers have their addresses. If the kernel does not finish, the program ends as it does.
  virtual Outcome launch(const std::string& unit, Launch launch) = 0;
};

struct StandInRun {
  Outcome outcome;
  std::string obstacle;  ///< Why the program was cut short, if it was.
  bool overlapsStreams = false;
};

StandInRun serveKernels(Execution execution, DeviceCode& code, const std::stop_token& stop);

}  // namespace gpu_reduce
