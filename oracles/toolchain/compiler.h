// Builds a side in private folders, and remembers the results.
#pragma once

#include "oracles/toolchain/artifact.h"
#include "oracles/toolchain/device_stages.h"
#include "oracles/toolchain/families.h"
#include "oracles/toolchain/steps.h"

namespace gpu_reduce {

/// The cause of the failure of a command that has succeeded.
constexpr std::string_view kWritesNothing = "it builds nothing";

struct Build {
  std::optional<Outcome> failure;  ///< Crashed or Rejected.
  Blob image;
  Format format = Format::Other;
  std::optional<Blob> ptx;  ///< The last PTX on the way to the image.
  Files libraries;  ///< The shared ones that a user's build has made for the image, by name.
  Blob log;         ///< What the commands have printed.
  Reads reads;
  Seconds time{};
};

/// What the user's own build was seen to do. Paths are relative to the working folder.
struct WatchedBuild {
  /// One line that leads to the executable.
  struct Line {
    Step step;
    /// The step, and the known compiler behind it if there is one, as if run in the working folder.
    CompilerLine moved;
    std::optional<CompilerLine> driver;
  };

  std::vector<Line> lines;  ///< The link comes last.
  Files generated;          ///< What those read and no line writes, though it is not the user's.
  std::set<std::string> opened;  ///< All that they read.

  Hash input;  ///< See inputOfBuild(). From that it came to this:
  Build build;
  std::shared_ptr<const PrivateTree> tree;
};

struct BuildOptions {
  Seconds timeLimit{600};  ///< For each stage.
  /// Runs the stages that may not be deterministic again, even if their result is known.
  bool fresh = false;
  /// In place of the user's exact commands, allows what nvcc.h and device_stages.h have, the lines
  /// of a watched build, any compiler's units one by one, and crashes of LLVM without a backtrace.
  bool shortCuts = false;
};

/// Thread-safe. Sides that use one Compiler share the stages that they have in common.
class Compiler {
 public:
  /// Throws an Error if a command cannot be started.
  Build build(const Case& candidate, const Side& side, const BuildOptions& options,
              const std::stop_token& stop);
  /// With steps of our own in place of the good side's commands.
  Build build(const Case& candidate, const std::vector<Step>& steps, const std::stop_token& stop);

 private:
  /// What runs in one private folder.
  struct Stage {
    std::vector<Step> steps;
    std::vector<Source> sources;
    Files files;
    Environment variables;
    Site site;
    bool isRepeatable = true;
    std::string executable;  ///< What it may write in place of the last step's output.

    Hash contextHash() const;
    Hash hash() const;
  };

  static Stage stageFor(const Case& candidate, const Side& side);
  Build buildChain(const Case& candidate, const Side& side, const BuildOptions& options,
                   const std::stop_token& stop);
  Build buildProject(const Case& candidate, const Side& side, const BuildOptions& options,
                     const std::stop_token& stop);
  std::vector<Words> commandsOf(const Case& candidate, const Side& side, bool splitsNvcc,
                                const std::stop_token& stop);
  Build runCommand(Stage stage, const Words& words, Goal goal, const BuildOptions& options,
                   const std::stop_token& stop);
  Build runNvcc(const Stage& stage, const Words& nvcc, Goal goal, const BuildOptions& options,
                const std::stop_token& stop);
  Build runLean(const Stage& stage, const Words& nvcc, Goal goal, const BuildOptions& options,
                const std::stop_token& stop);
  std::optional<Build> runDeviceStages(const Stage& stage, const Words& nvcc,
                                       const BuildOptions& options, const std::stop_token& stop);
  Build run(const Stage& stage, const BuildOptions& options, const std::stop_token& stop);

  StepRunner steps_;
  DeviceStages deviceStages_;
  Cache<Build> stages_{size_t{256} << 20};
  Cache<std::vector<Words>> splits_{size_t{1} << 20};
  Cache<bool> needsAllHeaders_{size_t{1} << 10};  ///< By the #include lines of a source.
};

/// The lines of a user's build as the words of one step. They may have `&&`, `cd` and NAME=VALUE.
Words commandOfBuild(const Case& candidate, const Side& side);

/// What has come of a command that should have written `output`.
Build buildFrom(const PrivateTree& tree, const StepRunner::Result& result,
                const std::string& output);

/// Of what a reduction may change of a build: the texts of its sources, and its variables.
Hash inputOfBuild(const Case& candidate, const Side& side);

/// Whether every stage is a known compiler, which is taken to be deterministic.
bool buildsRepeatably(const Side& side);

/// Whether BuildOptions::shortCuts can make a difference to either side.
bool hasShortCuts(const Case& candidate, bool onlyCompiles);

}  // namespace gpu_reduce
