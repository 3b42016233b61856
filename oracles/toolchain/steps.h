// A build as the compilers' lines that it comes to, of which only those run again whose files have
// changed.
#pragma once

#include "oracles/toolchain/compiler_line.h"
#include "oracles/toolchain/private_tree.h"
#include "support/cache.h"

namespace gpu_reduce {

/// In the words of a step, the top of the tree in which it runs.
constexpr std::string_view kTree = "{tree}";

/// Paths are relative to the working folder.
struct Step {
  std::string folder;
  Words words;
  Words units;  ///< Those that its words name, in their order.
  std::string output;
};

/// A name that no other unit's object has.
std::string objectFor(const std::string& unit);

/// A line that compiles and links, as a step for each unit and the link. Any other stays one step.
std::vector<Step> separately(const Step& whole);

/// Thread-safe.
class StepRunner {
 public:
  struct Result {
    Words words;  ///< Of the step that failed, or else of the last.
    Finished finished;
    Reads reads;
  };

  /// The tree holds the sources, and the files of which `context` is a hash.
  Result run(const std::vector<Step>& steps, PrivateTree& tree, const std::vector<Source>& sources,
             Hash context, const Environment& variables, Seconds timeLimit,
             const std::stop_token& stop);

 private:
  /// An object, and the Fortran modules that came with it.
  struct Products {
    Files files;
    Reads reads;
  };

  Cache<Products> products_{size_t{512} << 20};
};

}  // namespace gpu_reduce
