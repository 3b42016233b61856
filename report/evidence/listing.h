// Two pieces of code side by side, cut to what differs.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gpu_reduce::report {

struct Line {
  std::string text;
  /// Lines with the same key are taken for the same: it leaves out the names of registers.
  std::string key;
  /// Whether a reader would blame it, or miss it, if the other side lacks it.
  bool matters = true;
  std::string note;  ///< Shown beside a line that is marked.
};

using Listing = std::vector<Line>;

/// Either may be null.
struct Pair {
  const Line *right, *wrong;

  bool same() const { return right && wrong && right->key == wrong->key; }
  /// Whether the wrong side has something that matters here and the right has not, or lacks it.
  bool marked() const { return !same() && (wrong ? wrong : right)->matters; }
};

/// Pairs up as many equal lines as can be, then those of one opcode, then the rest in order.
std::vector<Pair> align(const Listing& right, const Listing& wrong);

struct Columns {
  std::string_view right, wrong;
};

/// At most so many rows, from around the marks. Empty if nothing differs.
std::string sideBySide(const Listing& right, const Listing& wrong, Columns titles, size_t rows);

/// As a unified diff, for lines too long to stand side by side.
std::string unifiedDiff(const Listing& before, const Listing& after, size_t rows);

/// The bodies of the functions, without comments and metadata.
Listing irListing(std::string_view text);

/// With runs of white space made one space.
std::string squeezed(std::string_view text);

}  // namespace gpu_reduce::report
