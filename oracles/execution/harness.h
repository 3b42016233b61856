// Builds a side of a case, and runs it.
#pragma once

#include "oracles/toolchain/compiler.h"
#include "oracles/toolchain/long_wait.h"

namespace gpu_reduce {

/// After how long a side counts as hung.
struct Limits {
  Seconds compile = kOriginalsLimit;
  Seconds run{60};
  uint64_t steps = uint64_t{1} << 32;
};

/// What tests may use in place of the user's exact commands. Each includes the one before.
enum class ShortCuts : uint8_t {
  None,
  Builds,   ///< See BuildOptions::shortCuts.
  StandIn,  ///< A stand-in for the CUDA runtime or driver hands a program's launches to our worker.
};

struct Attempt {
  Limits limits;
  ShortCuts shortCuts = ShortCuts::None;
  /// Does again all that could come out differently, in place of using what is cached.
  bool fresh = false;
  bool warpsClock = false;  ///< Of a program. See Conditions.
  uint8_t fill = 0;         ///< See gpu::Request.
};

/// Thread-safe.
class Harness {
 public:
  /// How long a run may take to start: that of the original, and a candidate's.
  struct Patience {
    Seconds original{1}, candidate{0.25};
  };

  virtual ~Harness() = default;

  virtual Patience patience() const { return {}; }
  /// Whether ShortCuts::StandIn can make a difference.
  virtual bool hasStandIn() const { return false; }

  virtual Build build(const Case& candidate, const Side& side, const Attempt& attempt,
                      const std::stop_token& stop) {
    return compiler_->build(
        candidate, side,
        {attempt.limits.compile, attempt.fresh, attempt.shortCuts != ShortCuts::None}, stop);
  }

  /// Throws an Error if there is nothing to run the side on.
  virtual Outcome run(const Case& candidate, const Side& side, const Attempt& attempt,
                      const std::stop_token& stop) = 0;

 protected:
  void shareBuildsWith(const Harness& other) { compiler_ = other.compiler_; }

 private:
  std::shared_ptr<Compiler> compiler_ = std::make_shared<Compiler>();
};

}  // namespace gpu_reduce
