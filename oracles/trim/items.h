// The parts of a case's setup that can be removed one by one.
#pragma once

#include "reducer/case.h"

namespace gpu_reduce {

struct Item {
  enum class Kind : uint8_t { Option, Variable, Launcher, Argument, File, Source };

  Kind kind;
  Words words;       ///< Those of an option, or a name.
  std::string side;  ///< Empty unless only that side has it.

  bool isOfBoth() const { return side.empty(); }
  bool operator==(const Item&) const = default;
};

/// The level of optimisation and the target are none: a report needs them, and their defaults
/// change from one release to the next.
std::vector<Item> itemsOf(const Case& subject);

Case without(Case subject, const std::vector<Item>& items);

}  // namespace gpu_reduce
