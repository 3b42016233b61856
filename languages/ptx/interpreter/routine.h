// A function as the interpreter runs it: instructions decoded into steps, and the layout of a
// frame.
#pragma once

#include <forward_list>
#include <functional>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <vector>

#include "languages/ptx/interpreter/memory.h"
#include "languages/ptx/interpreter/order.h"

namespace gpu_reduce::ptx::interpreter {

struct Context;
struct Exchange;

/// Where the value of an input comes from.
struct Source {
  enum class Kind : uint8_t {
    Register,  ///< Frame::registers[index], plus `bits`.
    Constant,  ///< `bits`
    Special,   ///< The special register `index`.
    Stack,     ///< The address of the frame, plus `bits`.
  };

  Kind kind = Kind::Constant;
  bool negated = false;
  /// For `tab[%r]`: the bytes of an element, and whether the array lies in the frame.
  uint8_t scale = 1;
  bool isInFrame = false;
  uint8_t width = 64;  ///< How many of its bits an Operation looks at.
  uint32_t index = 0;
  uint64_t bits = 0;
};

/// Where an output goes.
struct Target {
  static constexpr uint32_t kSink = ~uint32_t{0};

  uint32_t index = kSink;  ///< Into Frame::registers.
  uint32_t bits = 64;      ///< The width of the register.
};

using Behaviour = std::function<void(const Context&)>;

/// A decoded instruction.
struct Step {
  Step(const Instruction& original, std::pmr::memory_resource& arena)
      : instruction(&original), inputs(&arena), outputs(&arena) {}

  const Instruction* instruction;
  std::optional<Source> guard;
  std::pmr::vector<Source> inputs;
  std::pmr::vector<Target> outputs;
  /// Empty until a thread executes the instruction: one that is never reached may be anything.
  Behaviour run;

  /// Set if it only computes registers from registers. Its slots have become the lists above.
  std::optional<Operation> operation;
  /// Set if it is warp-synchronous: what it does once all of its members have arrived.
  std::function<void(Exchange&)> exchange;

  bool steers = false;     ///< Its inputs decide where threads go, or when.
  bool varies = false;     ///< The same inputs may give other results each time.
  bool contended = false;  ///< What it reads from memory depends on the schedule.
  uint32_t lastEvent = 0;  ///< For the race detector, which uses it again if it can.
};

/// How many of a frame's registers it takes.
inline uint32_t piecesOf(const Register& reg) { return reg.type.bits > 64 ? 2 : reg.vectorWidth; }

class Routine {
 public:
  Routine(const Module& module, const Function& function);

  const Function& function() const { return function_; }

  /// Past the last instruction stands a `ret`.
  Step& step(uint32_t index) { return steps_[index] ? *steps_[index] : makeStep(index); }

  const FlowOrder& order() {
    if (!order_)
      order_.emplace(function_);
    return *order_;
  }

  /// Whether any instruction reads the register, or the function returns it.
  bool isRead(uint32_t reg);

  /// A frame's registers are the function's, then further elements of vectors, then the carry flag.
  uint32_t registerCount() const { return registerCount_; }
  uint32_t carryFlag() const { return registerCount_ - 1; }
  uint32_t elementOf(uint32_t reg, uint32_t element) const {
    return element == 0 ? reg : secondElements_.at(reg) + element - 1;
  }

  /// The `.local` and `.param` variables, with addresses counted from that of the frame.
  std::span<const Allocation> variables() const { return variables_; }
  const Allocation* variable(uint32_t index) const;
  /// The addresses that a frame takes up, and the bytes of storage for each of its threads.
  uint64_t extent() const { return extent_; }
  uint64_t frameBytes() const { return frameBytes_; }

 private:
  Step& makeStep(uint32_t index);
  void place(const Variable& variable, uint32_t index);

  const Function& function_;
  /// Most steps run only a few times, so making and freeing them is much of a run.
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::forward_list<Step> decoded_{&arena_};
  std::vector<Step*> steps_;
  std::optional<FlowOrder> order_;
  std::vector<uint32_t> resultRegisters_;
  std::vector<bool> isRead_;  ///< Empty until it is asked for.
  std::unordered_map<uint32_t, uint32_t> secondElements_;
  uint32_t registerCount_;
  std::vector<Allocation> variables_;
  uint64_t extent_ = 0, frameBytes_ = 0;
};

}  // namespace gpu_reduce::ptx::interpreter
