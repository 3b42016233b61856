// The objects of `check --json`, `doctor --json` and result.json.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "oracles/judge/judge.h"
#include "reducer/size.h"

namespace gpu_reduce::cli {

/// What a reduction has achieved so far.
struct Achievement {
  struct Score {
    uint64_t tests = 0, wins = 0;
  };

  uint64_t tests = 0;
  std::map<std::string_view, Score> passes;
  Seconds time{};
  std::string_view unit;
  Size original, best;
  std::string input;      ///< The original's fingerprint.
  bool complete = false;  ///< Whether the search ran to its end.
};

std::string toJson(const Judgement& judgement, const std::optional<Achievement>& achievement = {});

/// One thing that `doctor` has looked for.
struct Checkup {
  std::string_view group;
  std::string name;
  bool found = false;
  bool required = false;  ///< Whether the installation is broken without it.
  std::string detail;     ///< What was found, or why nothing was.
  std::string_view cost;  ///< Empty if it was found.
};

std::string toJson(const std::vector<Checkup>& checkups);

}  // namespace gpu_reduce::cli
