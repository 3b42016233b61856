// Tells proof from doubt in what the simulated device reports, and puts both into words.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracles/validity/host/findings.h"
#include "oracles/validity/offload/markers.h"
#include "oracles/validity/offload/simulator.h"

namespace gpu_reduce::offload {

struct Doubt {
  std::string key;      ///< The same from one candidate to the next.
  std::string message;  ///< Empty if it is only to be kept out of candidates.
};

/// A scalar that the iterations of an independent loop each set before they use it, and that no
/// clause makes private.
struct Temporary {
  std::string name;
  Position at;
  int loopLine = 0;
};

/// With a clause `private` for each.
Case withPrivate(Case program, const std::vector<Temporary>& temporaries);

struct Diagnosis {
  std::optional<Finding> finding;  ///< The first.
  std::vector<Doubt> doubts;
  std::vector<Temporary> temporaries;

  void accuse(std::string_view rule, const Position& at, std::string_view explanation);
  /// `subject` tells it from other doubts under the same rule.
  void suspect(std::string_view rule, const Position& at, std::string_view explanation,
               std::string_view subject = "");
  /// For what is harmless as the user wrote it, but what no edit may bring about.
  void watch(std::string_view rule, std::string_view subject);
};

/// Adds what one run shows by itself. A read of stale or unset data is only a doubt.
void diagnose(const Simulation& simulation, const MarkedProgram& marked,
              const std::vector<Outline>& outlines, Diagnosis& diagnosis);

/// For a run whose results are known to change because the device has its own memory.
void blameData(const Simulation& simulation, const Case& program,
               const std::vector<Outline>& outlines, Diagnosis& diagnosis);

/// The first read of unset memory. With `inDirectives`, also that of a firstprivate variable, which
/// is harmless as a rule.
std::optional<Position> firstUnsetRead(const Simulation& simulation, const Case& program,
                                       const std::vector<Outline>& outlines, bool inDirectives);

}  // namespace gpu_reduce::offload
