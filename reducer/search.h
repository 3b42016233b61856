// The parallel search for a smallest interesting case.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>

#include "reducer/case.h"
#include "reducer/language.h"
#include "reducer/oracle.h"
#include "reducer/size.h"

namespace gpu_reduce {

using PassNames = std::set<std::string, std::less<>>;

/// Steps of the search itself, which are counted and removed as passes are.
constexpr std::string_view kCleanUp = "clean-up", kTidy = "tidy";

struct SearchOptions {
  /// How many candidates are tested at once. With 1, the search is reproducible.
  unsigned jobs = 1;
  std::stop_token stop;

  /// Before each test, from any thread, with the pass that proposed it.
  std::function<void(std::string_view pass)> onTest = [](std::string_view) {};
  /// Likewise, after each test that a candidate passes.
  std::function<void(std::string_view pass)> onWin = [](std::string_view) {};
  /// With each better case once it is confirmed; never two calls at once.
  std::function<void(const Case&, const Size&, std::string_view pass)> onBest =
      [](const Case&, const Size&, std::string_view) {};

  PassNames removedPasses;
  /// Whether a candidate that comes up again is spared its test.
  bool remember = true;
  /// If set, a stopped search still tidies its result, until this stops it too.
  std::optional<std::stop_token> stopTidying;
};

/// Reduces a case that is known to be interesting. Returns the best confirmed case: one that no
/// single edit shrinks, unless the search was stopped.
Case search(const Case& original, const Language& language, Oracle& oracle,
            const SearchOptions& options);

}  // namespace gpu_reduce
