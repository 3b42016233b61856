// st.async and red.async: a write to the shared memory of the cluster that signals an mbarrier.
#include "languages/ptx/interpreter/instructions/families.h"
#include "languages/ptx/interpreter/instructions/reduction.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// Inputs: the address, that of the mbarrier, and the elements.
struct AsyncStore {
  AccessMode mode;
  Type type;
  unsigned width = 1;
  std::string_view reduction;
};

uint64_t storeAs(Agent agent, const Context& context, const AsyncStore& store, unsigned lane) {
  AccessMode mode = store.mode;
  mode.agent = agent;
  Access access(context, mode);
  const Value& addresses = context.definedInput(0, "an address");
  const Place start = access.locate(lane, addresses.lanes[lane]);
  const unsigned size = store.type.bytes();
  for (unsigned element = 0; element < store.width; ++element) {
    Datum datum = context.input(2 + element).get(lane);
    datum.unspecified |= hasLane(addresses.unspecified, lane);
    if (store.reduction.empty())
      access.store(start + element * size, size, datum);
    else
      AsyncReduction(context, store.reduction, store.type.name, Space::Shared)
          .apply(access, start, datum);
  }
  return mode.size;
}

}  // namespace

Behaviour decodeAsyncStore(Decoder& decoder) {
  AsyncStore store{.reduction = takeReduction(decoder)};
  std::tie(store.type, store.width) = decoder.takeElements();
  const Space space = decoder.takeSpace();
  const bool reduces = !store.reduction.empty();
  store.mode = {space, store.width * store.type.bytes(), true,
                reduces ? Scope::Cluster : Scope::Weak, reduces};
  decoder.takeAny({"weak", "relaxed", "cluster", "mbarrier::complete_tx::bytes"});
  decoder.requireOperands(3);
  decoder.address(decoder.operand(0), space);
  decoder.address(decoder.operand(2), space);
  decoder.inputs(decoder.operand(1), store.type, store.width);
  decoder.step.steers = true;
  return [store](const Context& context) {
    const Value& mbarriers = context.definedInput(1, "an address");
    for (const unsigned lane : EachLane(context.mask))
      runTracked(context, lane, genericAddress(store.mode.space, mbarriers.lanes[lane]),
                 [&](Agent agent) { return storeAs(agent, context, store, lane); });
  };
}

}  // namespace gpu_reduce::ptx::interpreter
