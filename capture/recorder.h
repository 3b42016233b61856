// Replays paused launches under both sides, and turns them into cases of PTX.
#pragma once

#include <map>
#include <memory>
#include <stop_token>

#include "capture/application.h"
#include "capture/good_build.h"
#include "capture/kernel.h"
#include "capture/layout.h"
#include "capture/provenance.h"
#include "capture/repeats.h"
#include "oracles/execution/kernel_harness.h"

namespace gpu_reduce::capture {

/// What is known of one kernel of one image.
struct Code {
  Blob image;  ///< The cubin, or the PTX that the driver compiles.
  std::optional<Provenance> provenance;
  std::optional<Blob> ofGoodBuild;
  std::shared_ptr<const Kernel> kernel;  ///< Made on first use.
  bool isVerified = false;
};

struct Recording {
  /// With the application's addresses. See layOut().
  Launch whole;
  std::shared_ptr<const Kernel> kernel;  ///< Null if it ships without PTX.
  Replay good, bad;
  Outcome expected;           ///< What the good side makes of the whole.
  bool hasGoodBuild = false;  ///< Whether that side is the machine code of one.
  unsigned architecture = 0;
  Code* code = nullptr;  ///< Its recorder owns that.
  Hash hash;             ///< Of the code and all that it was given.
};

class Recorder {
 public:
  /// A side with neither `compile` nor `run` is machine code: the bad side is what the application
  /// runs, and the good side is that of the good build, or else comes from ptxas -O0.
  Recorder(Setup setup, std::optional<GoodBuild> goodBuild, std::shared_ptr<gpu::Pool> gpus,
           std::stop_token stop);

  bool hasPtx(const PausedLaunch& launch) { return codeOf(launch).provenance.has_value(); }
  const Provenances& provenances() const { return provenances_; }

  /// Whether the good build has the very same machine code for it.
  bool isSameInGoodBuild(const PausedLaunch& launch);

  /// Throws an Error that says why the launch cannot be recorded. Nothing for one of the repeats.
  std::optional<Recording> record(const PausedLaunch& launch, Repeats* repeats = nullptr);

  static bool differs(const Recording& recording);

  /// In place of machine code its sides have the application's ptxas, at -O0 and as it was used.
  /// Throws an Error if there is no PTX.
  Case caseOf(const Recording& recording);

  /// For that case, if its sides agree where the machine code does not: with what that code
  /// computes as the expected values of a side. Nothing if the user has chosen the sides, or if the
  /// code may have come from other PTX.
  std::optional<Case> withRecordedResults(const Case& ofPtx, const Recording& recording) const;

 private:
  Code& codeOf(const PausedLaunch& launch);
  /// Looks for the ptxas that has made the code, and says if there is none.
  void verify(Code& code, const std::string& kernel);
  Case withPtxas(const Recording& recording) const;
  KernelHarness& harness();

  Setup setup_;
  std::optional<GoodBuild> goodBuild_;
  std::shared_ptr<gpu::Pool> gpus_;
  std::stop_token stop_;
  Provenances provenances_;
  std::set<std::string> notes_;
  std::optional<KernelHarness> harness_;  ///< Made on first use, as it starts a process on the GPU.
  /// By process and image; and by name too.
  std::map<std::pair<uint32_t, uint64_t>, Blob> images_;
  std::map<std::tuple<uint32_t, uint64_t, std::string>, Code> codes_;
};

}  // namespace gpu_reduce::capture
