// Calls and returns. Each argument and each result is a register or a `.param` variable.
#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/families.h"
#include "languages/ptx/interpreter/instructions/library.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

using Kind = Operand::Kind;

/// Far deeper than the stack of a GPU thread allows by default.
constexpr uint32_t kDeepestCall = 1024;

/// The operands of `call (results), callee, (arguments)`.
struct CallSite {
  std::span<const Operand> results, arguments;
  const Operand* callee = nullptr;
};

CallSite callSiteOf(const Instruction& call) {
  CallSite site;
  for (const Operand& operand : call.operands) {
    if (operand.is(Kind::List))
      (site.callee ? site.arguments : site.results) = operand.parts;
    else if (!site.callee)
      site.callee = &operand;
  }
  return site;
}

/// One end of the copy of an argument or a result, in pieces of up to eight bytes.
class Parcel {
 public:
  Parcel(Frame& frame, const Allocation& variable) : frame_(&frame), variable_(&variable) {}
  explicit Parcel(Value& value) : value_(&value) {}

  bool fits(const Parcel& other) const {
    return size() == other.size() || std::max(size(), other.size()) <= sizeof(uint64_t);
  }
  uint64_t size() const { return variable_ ? variable_->size : sizeof(uint64_t); }

  Datum read(const Context& context, unsigned lane, uint64_t at, unsigned size) const {
    if (value_)
      return shifted(value_->get(lane), at, size);
    const Place place = placeOf(lane, at);
    if (context.machine.loops.isWatching())
      context.machine.loops.loaded(context, place, size, Scope::Weak);
    return place.storage->load(place.offset, size);
  }

  void write(const Context& context, unsigned lane, uint64_t at, unsigned size,
             const Datum& datum) const {
    if (value_) {
      value_->set(lane, datum);
      return;
    }
    const Place place = placeOf(lane, at);
    if (context.machine.loops.isWatching())
      context.machine.loops.stored(context, place, size, false);
    place.storage->store(place.offset, size, datum);
  }

 private:
  static Datum shifted(Datum datum, uint64_t at, unsigned size) {
    datum.bits = (datum.bits >> (8 * at)) & lowBits(8 * size);
    datum.undefined = (datum.undefined >> (8 * at)) & lowBits(8 * size);
    return datum;
  }

  Place placeOf(unsigned lane, uint64_t at) const {
    const uint64_t offset = lane * frame_->routine.frameBytes() + variable_->offset + at;
    return {lane, Space::Local, variable_->base + at, variable_, &frame_->stack, offset};
  }

  Frame* frame_ = nullptr;
  const Allocation* variable_ = nullptr;
  Value* value_ = nullptr;
};

/// The largest piece of at most `bytes`.
unsigned pieceOf(uint64_t bytes) { return std::bit_floor(std::min(bytes, sizeof(uint64_t))); }

void copy(const Context& context, const Parcel& from, const Parcel& to) {
  if (!from.fits(to))
    undefined(context, firstLane(context.mask), "bad-call",
              fmt::format("passes {} bytes in place of {}", from.size(), to.size()));
  const uint64_t size = std::min(from.size(), to.size());
  for (const unsigned lane : EachLane(context.mask)) {
    for (uint64_t at = 0; at < size; at += pieceOf(size - at)) {
      const unsigned piece = pieceOf(size - at);
      to.write(context, lane, at, piece, from.read(context, lane, at, piece));
    }
  }
}

/// A parameter or a result, as the called function sees it.
Parcel formal(const Context& context, Frame& frame, uint32_t index) {
  if (const Allocation* variable = frame.routine.variable(index))
    return {frame, *variable};
  const Variable& declared = context.machine.module.variables[index];
  if (!declared.reg || declared.vectorWidth != 1 || declared.type.bits > 64)
    unsupported(context.machine, context.instruction());
  return Parcel(frame.registers[*declared.reg]);
}

const Allocation* parameterVariable(const Routine& routine, const Operand& operand) {
  return operand.is(Kind::Variable) ? routine.variable(operand.index) : nullptr;
}

/// An argument of the call in `context`. Input 0 is the callee.
Parcel actual(const Context& context, const CallSite& site, size_t position, Value& room) {
  if (const auto* variable = parameterVariable(context.frame().routine, site.arguments[position]))
    return {context.frame(), *variable};
  room = context.input(1 + position);
  return Parcel(room);
}

/// Hands a result to the call in `context`.
void deliver(const Context& context, const CallSite& site, size_t position, const Parcel& result) {
  if (const auto* variable = parameterVariable(context.frame().routine, site.results[position])) {
    copy(context, result, {context.frame(), *variable});
    return;
  }
  Value value;
  copy(context, result, Parcel(value));
  context.write(position, value);
}

void callLibrary(const Context& context, const CallSite& site, const Function& callee) {
  const LibraryFunction* function = libraryFunction(callee.name);
  if (!function || function->parameters != site.arguments.size() || site.results.size() > 1)
    stopAt(context.machine, context.instruction(), Execution::Status::Unsupported, callee.name,
           "the interpreter does not know this function");
  std::vector<Value> values(site.arguments.size());
  for (size_t position = 0; position < values.size(); ++position) {
    Value room;
    copy(context, actual(context, site, position, room), Parcel(values[position]));
  }

  Value result;
  std::vector<Datum> arguments(values.size());
  for (const unsigned lane : EachLane(context.mask)) {
    std::ranges::transform(values, arguments.begin(), [&](const Value& v) { return v.get(lane); });
    result.set(lane, function->run(context, lane, arguments));
  }
  if (!site.results.empty())
    deliver(context, site, 0, Parcel(result));
}

void enter(const Context& context, const CallSite& site, const Function& callee) {
  if (callee.parameters.size() != site.arguments.size() ||
      callee.results.size() < site.results.size())
    undefined(context, firstLane(context.mask), "bad-call",
              fmt::format("calls {} with the wrong number of arguments or results", callee.name));
  Routine& routine = context.machine.routine(callee);
  const std::optional<uint64_t> base =
      context.warp.reserveStack(&context.frame(), routine.extent());
  if (!base || context.frame().depth == kDeepestCall)
    stopAt(context.machine, context.instruction(), Execution::Status::OutOfSteps, "out-of-steps",
           "calls nest deeper than the interpreter follows them");

  auto frame = std::make_shared<Frame>(routine);
  frame->base = *base;
  frame->caller = context.path.frame;
  frame->callSite = context.path.last;
  frame->depth = context.frame().depth + 1;
  Value room;
  for (size_t position = 0; position < site.arguments.size(); ++position)
    copy(context, actual(context, site, position, room),
         formal(context, *frame, callee.parameters[position]));

  Path& path = context.split(context.mask);
  path.frame = std::move(frame);
  path.next = path.last = 0;
}

void call(const Context& context, const CallSite& site) {
  const std::vector<Function>& functions = context.machine.module.functions;
  const Value& addresses = context.definedInput(0, "the address of a function");
  for (LaneMask rest = context.mask; rest != 0;) {
    const Context part{context.machine, context.warp, context.path, context.step,
                       addresses.firstGroup(rest)};
    rest &= ~part.mask;
    const uint64_t address = addresses.lanes[firstLane(part.mask)];
    const uint64_t index = (address - codeAddress(0)) / (codeAddress(1) - codeAddress(0));
    if (index >= functions.size() || codeAddress(index) != address || functions[index].isKernel)
      undefined(context, firstLane(part.mask), "bad-call",
                fmt::format("calls address {:#x}, where no function is", address));
    (functions[index].isDefined ? enter : callLibrary)(part, site, functions[index]);
  }
}

void leave(const Context& context) {
  Frame& callee = context.frame();
  Path& path = context.split(context.mask);
  path.frame = callee.caller;
  path.last = callee.callSite;
  path.next = callee.callSite + 1;

  const Context caller = waitingContext(context.machine, context.warp, path);
  const CallSite site = callSiteOf(caller.instruction());
  for (size_t position = 0; position < site.results.size(); ++position)
    deliver(caller, site, position,
            formal(caller, callee, callee.routine.function().results[position]));
}

}  // namespace

Behaviour decodeCall(Decoder& decoder) {
  const CallSite site = callSiteOf(decoder.instruction);
  decoder.require(site.callee != nullptr);
  decoder.step.steers = true;
  decoder.step.varies = site.callee->is(Kind::Function) &&
                        !decoder.machine.module.functions[site.callee->index].isDefined;
  decoder.input(*site.callee, kDoubleWord);

  const Function* callee = site.callee->is(Kind::Function)
                               ? &decoder.machine.module.functions[site.callee->index]
                               : nullptr;
  for (size_t position = 0; position < site.arguments.size(); ++position) {
    const bool isDeclared = callee && position < callee->parameters.size();
    decoder.input(site.arguments[position],
                  isDeclared ? decoder.machine.module.variables[callee->parameters[position]].type
                             : kDoubleWord);
  }
  for (const Operand& result : site.results)
    decoder.step.outputs.push_back(
        parameterVariable(decoder.routine, result) ? Target{} : decoder.target(result));
  return withUniformity(decoder, [site](const Context& context) { call(context, site); });
}

Behaviour decodeReturn(Decoder& decoder) {
  decoder.requireOperands(0);
  const Function& function = decoder.routine.function();
  decoder.step.steers = true;
  for (const uint32_t result : function.results)
    if (const std::optional<uint32_t> reg = decoder.machine.module.variables[result].reg)
      decoder.step.inputs.push_back({.kind = Source::Kind::Register, .index = *reg});
  return withUniformity(decoder, function.isKernel ? exitThreads : leave);
}

}  // namespace gpu_reduce::ptx::interpreter
