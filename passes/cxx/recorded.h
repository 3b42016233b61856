// The values that expressions had for the thread that showed the symptom.
#pragma once

#include <map>
#include <optional>

#include "languages/cxx/places.h"
#include "passes/cxx/subject.h"

namespace gpu_reduce::cxx {

/// The trace has what statements stored. Other values are worked out from those and the launch.
class Recorded {
 public:
  explicit Recorded(const Subject& subject);

  /// What the statement stored the last time that it ran.
  std::optional<uint64_t> of(const Definition& definition) const;
  /// What the expression came to the last time that its statement ran.
  std::optional<uint64_t> of(const Node& expression) const;

 private:
  /// A byte of the buffer at that position of the launch.
  struct Address {
    size_t position;
    uint64_t offset = 0;
  };

  std::optional<Address> addressOf(const Node& object, uint64_t time) const;
  std::optional<uint64_t> lookUp(const Node& expression, uint64_t time) const;
  std::optional<uint64_t> load(const Node& element, uint64_t time) const;

  const Subject& subject_;
  std::map<Place, std::map<uint64_t, uint64_t>> history_;  ///< Values by time.
};

/// Of `threadIdx.x` or the like, for one thread of a launch.
std::optional<uint64_t> coordinate(const Tree& tree, const Node& node, const Launch& launch,
                                   uint64_t block, uint32_t thread);

}  // namespace gpu_reduce::cxx
