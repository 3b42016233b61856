// Runs the user's program with the injected library, and holds it before each launch.
#pragma once

#include <functional>
#include <future>
#include <optional>
#include <stop_token>

#include "capture/protocol.h"
#include "support/descriptor.h"
#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::capture {

/// A launch that goes ahead when this is destroyed.
struct PausedLaunch : Announcement {
  std::string kernel;
  /// Takes the name for a Question::Kind::Variable. Throws an Error if the process is gone.
  std::function<std::string(const Question&, std::string_view name)> ask;

  /// Of its process's environment. Empty if it is not set.
  std::string variable(std::string_view name) const {
    return ask({Question::Kind::Environment}, name);
  }
};

/// Has NVRTC, nvJitLink and ptxas leave their PTX in the folder, and XLA its dumps.
void exposeRunTimeCompilers(Command& command, const fs::path& folder);

/// The program is killed when this goes.
class Application {
 public:
  /// Runs the program to its end with these variables added, on a thread of its own.
  using Runner = std::function<void(std::map<std::string, std::string>, const std::stop_token&)>;

  /// Whether this build has the library.
  static bool isSupported();

  /// Throws an Error if it has not.
  explicit Application(Runner runner);
  ~Application() { stop_.request_stop(); }

  /// The next launch of any of its threads and child processes; nothing once it has ended. Throws
  /// what the runner throws.
  std::optional<PausedLaunch> nextLaunch(const std::stop_token& stop);

 private:
  TemporaryFolder folder_;
  Descriptor listener_;
  std::stop_source stop_;
  std::shared_future<void> run_;
};

}  // namespace gpu_reduce::capture
