// Builds a program for the host alone, with sanitizers, with a known fill in its locals, and with
// the warnings that point to undefined behaviour as errors.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "languages/cxx/clang.h"
#include "languages/fortran/parser.h"
#include "oracles/execution/host/execute.h"
#include "oracles/toolchain/compiler.h"
#include "oracles/validity/host/host_steps.h"

namespace gpu_reduce {

struct HostBuild {
  enum class Stage : uint8_t { None, Compiled, Linked };

  Stage stage = Stage::None;  ///< How far it came.
  Blob image;
  std::string problem;
};

/// C, C++ and Fortran go to the user's GCC or Clang, or else to the system's GCC. CUDA goes to our
/// own Clang, and gets the stand-in for its runtime. Thread-safe after calibrate.
class CheckedHost {
 public:
  /// Finds the strictest build that the original gets through.
  void calibrate(const Case& original, const std::stop_token& stop);

  HostBuild build(const Case& candidate, Fill fill, const std::stop_token& stop);

  /// Without checks or fills, for tools that watch from outside.
  HostBuild buildPlainly(const Case& program, const std::stop_token& stop);
  /// With Clang where `build` uses GCC, and the other way round. Not for Fortran.
  HostBuild buildWithOtherCompiler(const Case& program, const std::stop_token& stop);

  /// For a machine on which sanitized programs build, but do not start.
  void dropSanitizers() { recipe_.sanitizes = false; }
  /// For a program whose output may show where its memory lies. False if it was done already.
  bool sanitizeSecondFill() { return std::exchange(recipe_.hasBareSecondFill, false); }
  /// For a program that counts on what its intent(out) dummies hold. False if none was filled.
  bool stopFillingOutputs(const Case& original);
  bool sanitizes() const { return recipe_.sanitizes; }

 private:
  struct Recipe {
    bool needsGcc = false;
    bool linksWithGold = false;
    bool sanitizes = true;
    /// Sanitizers make a build of Fortran five times slower, and the first fill has met them.
    bool hasBareSecondFill = false;
    std::vector<std::string> warnings;  ///< Each without its -W.

    bool sanitizesWith(Fill fill) const {
      return sanitizes && !(fill == Fill::Zero && hasBareSecondFill);
    }
  };

  HostBuild buildLeniently(const Case& original, const std::stop_token& stop);
  HostBuild buildWithCommand(const Case& candidate, Fill fill, const std::stop_token& stop);
  HostBuild buildWithSteps(const Case& candidate, const HostOptions& options,
                           const std::stop_token& stop);
  HostBuild buildWithOwnClang(const Case& candidate, Fill fill, bool sanitizes,
                              const std::stop_token& stop);

  Recipe recipe_;
  std::optional<fortran::Parser> flang_;  ///< If intent(out) dummies are filled.
  Compiler compiler_;
  std::shared_ptr<cxx::Clang> clang_ = cxx::Clang::shared();
  Cache<HostBuild> builds_{size_t{64} << 20};
};

}  // namespace gpu_reduce
