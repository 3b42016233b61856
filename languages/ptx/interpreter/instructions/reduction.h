// The reductions that asynchronous instructions apply where they would otherwise store.
#pragma once

#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/decoder.h"

namespace gpu_reduce::ptx::interpreter {

/// The name of the instruction's operation, such as "add". Empty if it has none.
std::string_view takeReduction(Decoder& decoder);

class AsyncReduction {
 public:
  /// Stops as unsupported unless the operation goes with the type.
  AsyncReduction(const Context& context, std::string_view operation, std::string_view type,
                 Space space);

  /// Of an element.
  unsigned size() const { return size_; }
  void apply(Access& access, const Place& place, const Datum& operand) const;

 private:
  std::string_view operation_;
  AtomicUpdate update_;
  unsigned size_ = 0;
};

}  // namespace gpu_reduce::ptx::interpreter
