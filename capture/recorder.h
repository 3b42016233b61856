// Turns paused launches into cases.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "capture/application.h"
#include "capture/kernel.h"
#include "oracles/execution/kernel_harness.h"

namespace gpu_reduce::capture {

struct Recording {
  Case recorded;
  /// What the user should know about it.
  std::vector<std::string> notes;
};

class Recorder {
 public:
  /// A side with neither `compile` nor `run` gets ptxas: -O0 if it is the good one, or else -O3.
  Recorder(Setup setup, std::stop_token stop);

  bool hasPtx(const PausedLaunch& launch) { return codeOf(launch).ptx.has_value(); }

  /// Throws an Error that says why the launch cannot become a case.
  Recording record(const PausedLaunch& launch);

  /// Whether both sides of a recorded case run to the same results, so that it needs no judge.
  bool plainlyAgree(const Case& recorded);

 private:
  struct Code {
    std::optional<Blob> ptx;
    std::unique_ptr<Kernel> kernel;  ///< Made on first use.
  };

  Code& codeOf(const PausedLaunch& launch);
  const Kernel& kernelOf(const PausedLaunch& launch);
  const std::string& choosePtxas(const PausedLaunch& launch);

  Setup setup_;
  std::string ptxas_;
  std::stop_token stop_;
  std::optional<KernelHarness> harness_;  ///< Made on first use, as it starts a process on the GPU.
  /// By process, image and name.
  std::map<std::tuple<uint32_t, uint64_t, std::string>, Code> codes_;
};

}  // namespace gpu_reduce::capture
