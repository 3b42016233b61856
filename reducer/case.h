// A case: a tree of sources and other files, their launch and data, and two sides that should
// agree. It is a value, and cheap to copy.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "support/files.h"
#include "support/launch.h"
#include "support/source.h"

namespace gpu_reduce {

using Environment = std::map<std::string, std::string>;

/// Results that a side states instead of computing them.
struct Expected {
  std::map<size_t, Blob> buffers;  ///< By position among the arguments.
  std::optional<std::string> output, errors;
  std::optional<Files> files;  ///< That a program writes.
};

enum class Device : uint8_t { Gpu, Interpreter, Host };

std::string_view nameOf(Device device);

/// In a side's commands and variables, the real folder of the case.
constexpr std::string_view kCaseFolder = "{case}";

struct WatchedBuild;

struct Side {
  std::string name;                  ///< "good" or "bad"
  std::string origin;                ///< Where the user defined it, for messages: "case.toml:9".
  std::vector<std::string> compile;  ///< Command lines, each fed the output of the one before.
  std::string executable;  ///< What the last of them writes, if it takes no {out}, as with make.
  std::optional<Device> run;
  Environment environment;
  std::optional<Expected> expected;

  fs::path typedIn;  ///< The folder from which the user's relative paths start.
  /// The lines of known compilers that the first command comes to, behind any wrapper or build.
  std::vector<Words> drivers;
  /// Only if the commands are the user's own build, and its steps were seen.
  std::shared_ptr<const WatchedBuild> watched;
};

struct Tolerance {
  double relative = 0, absolute = 0;
  uint64_t ulps = 0;

  bool operator==(const Tolerance&) const = default;
};

/// What a whole program is given, on either side.
struct Invocation {
  Words arguments;
  std::string input;  ///< The one among the files that is its standard input, if any.
  Files files;        ///< For its build, and for its run.
  Words launcher;     ///< What starts it, such as `mpirun -n 2`.

  static auto fields(auto& self) {
    return std::tie(self.arguments, self.input, self.files, self.launcher);
  }
};

/// The part of a case that no edit changes. Commands and programs run in one folder of the tree,
/// the working folder, and the paths of sources and files are relative to that.
struct Setup {
  Side good{.name = "good"}, bad{.name = "bad"};
  Invocation invocation;
  Tolerance tolerance;
  Words ignoredFiles, ignoredLines;  ///< Patterns for what is not compared of a program's output.
  std::string emits;                 ///< If set, the symptom is this pattern in the bad side's PTX.
  std::string message;               ///< Or this one in what the bad side's compiler prints.
  double compileTimeLimit = 0;       ///< In seconds. If 0, the good side's time sets it.

  Files included;       ///< What compilers read beside the sources: headers and modules.
  Files tools;          ///< Scripts and the like, which run where they are. By their real paths.
  int capability = 90;  ///< Of the GPU. It chooses among the targets of a line.
  Words libraries;      ///< What the link needs, in GCC's spelling.
  Words unknownFlags;   ///< Those that the sources' flags lack, since their meaning is not known.
  Words unknownFlagsOfOther;  ///< Likewise, of the side whose flags the sources do not follow.

  fs::path folder = fs::current_path();  ///< What {case} stands for.
  fs::path root = folder;                ///< The real top of the tree.
  fs::path directory;                    ///< The working folder, from there.
  /// A working folder on disk, for the built-in parsers. After a build it has what that generated.
  fs::path base = folder;
  std::shared_ptr<const void> baseOwner;  ///< If that is a temporary folder.

  std::string launchOrigin, patternOrigin;  ///< Where the user gave these, for messages.
  std::vector<fs::path> inputs;             ///< The files that the case was read from.

  /// Whether a case has only a bad side, as a compiler's failure needs no other.
  bool lacksGoodSide() const {
    return good.origin.empty() && good.compile.empty() && !good.run && !good.expected;
  }
  fs::path workingFolder() const { return normal(root / directory); }
  /// Moves the top of the tree up, if the path leads above it.
  void makeRoomFor(const fs::path& path);
  /// The real files and folders that the sides name through {case}.
  std::set<fs::path> namedPaths() const;
  /// With {case} replaced.
  Environment variablesOf(const Side& side) const;
};

struct Case {
  std::vector<Source> sources;
  std::optional<Launch> launch;  ///< Without one, the case is a whole program.
  std::shared_ptr<const Setup> setup = std::make_shared<Setup>();

  /// Whether any source is in that language.
  bool has(Lang language) const;
  Case with(Setup other) const {
    return {sources, launch, std::make_shared<Setup>(std::move(other))};
  }

  /// Whether it is a kernel without a buffer of floats, which alone a tolerance applies to.
  bool hasNoFloats() const;

  /// With their flags.
  Hash sourcesHash() const;
  /// Of all that an edit can change.
  Hash hash() const;
};

}  // namespace gpu_reduce
