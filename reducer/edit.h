// A change to a case, as data: patches to its sources and changes to its launch.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reducer/case.h"

namespace gpu_reduce {

/// Replaces bytes [begin, end) of a source. If they are equal it inserts, before any text that
/// another patch puts in place of the bytes from there on.
struct Patch {
  size_t begin = 0, end = 0;
  std::string text;
  size_t source = 0;
  /// If the text adds a last parameter to the kernel: what to pass for it.
  std::shared_ptr<const Argument> argument;

  bool operator==(const Patch& other) const;
};

struct Edit {
  std::vector<Patch> patches;

  std::optional<Dim3> grid, block;
  std::optional<uint32_t> sharedBytes;
  /// By position: an argument's new value, or nothing to drop it.
  std::map<size_t, std::optional<Argument>> arguments;
  /// Sources to drop whole.
  std::set<size_t> droppedSources;

  /// Adds the patches of another edit.
  Edit& operator+=(const Edit& other);

  /// About how much the edit removes, in bytes of text, and at least 1.
  size_t weight() const;
};

/// Edits that apply together. Equal patches count once, and a removal swallows the removals that
/// lie inside it; any other overlap is a conflict. Insertions at one place keep their order.
class Combination {
 public:
  Combination() = default;
  explicit Combination(const Edit& edit) { add(edit); }

  bool conflictsWith(const Edit& edit) const;

  /// Adds the edit unless it conflicts, and says whether it did.
  bool add(const Edit& edit);

  /// All of it as one edit, with its patches in the order of the text.
  Edit merged() const;

 private:
  using Position = std::pair<size_t, size_t>;  ///< A source, and an offset in it.

  bool conflictsWith(const Patch& patch) const;
  void add(const Patch& patch);

  std::map<Position, Patch> replacements_;  ///< Disjoint.
  std::multimap<Position, Patch> insertions_;
  std::set<std::pair<Position, std::string>> inserted_;
  Edit launch_;  ///< All but the patches.
};

/// Where the edit's own patches conflict, the earlier one wins.
Case apply(const Case& original, const Edit& edit);

}  // namespace gpu_reduce
