// What to try next: which pass, and which chunk of its edits.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "reducer/edit.h"
#include "reducer/language.h"

namespace gpu_reduce {

struct Proposal {
  std::string_view pass;
  Edit edit;
  bool isChoice = false;  ///< It excludes the other proposals of its pass.
  bool isUrgent = false;
};

/// Walks through the edits of one pass: all at once, then in ever smaller chunks of about equal
/// weight, and at last one by one. Not thread-safe.
class Chunker {
 public:
  /// Takes the edits for a new case. It goes on at the same chunk size and about the same place,
  /// unless it had finished.
  void reset(std::vector<Edit> edits, PassInfo::Kind kind);

  /// Goes back to the largest chunks.
  void restart();

  /// Nothing once every edit has been given out on its own since the last reset.
  std::optional<Edit> next();

 private:
  std::optional<Edit> nextChoice();
  Edit chunk(size_t begin, size_t end) const;
  size_t boundary(size_t part) const;

  std::vector<Edit> edits_;
  std::vector<size_t> weightBefore_;
  bool choices_ = false;

  size_t parts_ = 1;  ///< Into how many chunks the edits are cut at present.
  size_t part_ = 0;
  size_t single_ = 0;  ///< The next edit to give out alone.
  size_t singlesGiven_ = 0;
};

/// Interleaves the passes by their recent yield. Not thread-safe.
class Schedule {
 public:
  /// Moves on to a new case of the given number of units.
  void reset(std::vector<Pass> passes, uint64_t units);

  /// Nothing once every single edit for this case has been proposed, or while urgent proposals
  /// are out.
  std::optional<Proposal> next();

  /// All proposals so far have been tried, and none won.
  void settle() { urgentPending_ = false; }
  bool isWaiting() const { return urgentPending_; }

  bool exhausted() const;

  /// A proposal of the pass was worth a test, of a candidate with so many units.
  void charge(std::string_view pass, uint64_t units);
  /// A proposal of the pass was interesting, and removed this share of the case.
  void reward(std::string_view pass, double share);

 private:
  struct Record {
    Chunker chunker;
    uint64_t unitsAtRestart = UINT64_MAX;
    double gain = 0, cost = 0;  ///< Both fade from one case to the next.
  };

  struct Entry {
    Pass pass;
    Record* record;
    bool loaded = false, finished = false;

    double yield() const;
    std::optional<Edit> next();
  };

  std::map<std::string_view, Record> records_;
  std::vector<Entry> entries_;
  uint64_t units_ = 0;
  bool urgentPending_ = false;
};

}  // namespace gpu_reduce
