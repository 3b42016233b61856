// An interestingness test as the users of creduce and cvise write it.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reducer/oracle.h"
#include "support/cache.h"
#include "support/process.h"

namespace gpu_reduce {

/// It runs in a fresh folder with nothing but the sources, and exits with 0 if they are
/// interesting.
class Interestingness final : public Oracle {
 public:
  struct Settings {
    std::vector<std::string> command;
    Seconds timeLimit{300};
    std::map<std::string, fs::perms> permissions;  ///< By the name of the source.
    Files companions;  ///< That lie beside each candidate, and are not reduced.
    bool remember = true;
    bool keepFolders = false;
    /// The exit status that asks for a copy of the candidate in the current folder.
    std::optional<int> alsoInteresting;
  };

  explicit Interestingness(Settings settings) : settings_(std::move(settings)) {}

  Finished run(const Case& candidate, const std::stop_token& stop) const;
  bool test(const Case& candidate, const std::stop_token& stop) override;

  /// How often the test was started.
  uint64_t runs() const { return runs_; }

 private:
  void write(const Case& candidate, const fs::path& folder) const;
  void saveExtra(const Case& candidate);

  const Settings settings_;
  Cache<bool> verdicts_{size_t{1} << 20};
  mutable std::atomic<uint64_t> runs_ = 0;
  std::atomic<unsigned> extras_ = 0;
};

}  // namespace gpu_reduce
