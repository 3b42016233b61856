// Fences between threads, and between proxies.
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

/// The proxy that sees earlier stores from here on, if the fence is one of those.
std::optional<Proxy> takeProxy(Decoder& decoder) {
  decoder.takeAny({"global", "shared::cta", "shared::cluster"});
  if (decoder.takeOne({"async", "async::generic"}))
    return Proxy::Async;
  if (decoder.take("tensormap::generic") && decoder.instruction.has("acquire"))
    return Proxy::TensorMap;
  decoder.take("alias");
  return std::nullopt;
}

}  // namespace

// A fence that is restricted to some operations or some memory counts as a whole one.
Behaviour decodeFence(Decoder& decoder) {
  const bool namesProxy = decoder.take("proxy");
  const std::optional<Proxy> proxy = namesProxy ? takeProxy(decoder) : std::nullopt;
  decoder.requireOperands(proxy == Proxy::TensorMap ? 2 : 0);
  decoder.takeAny({"sc", "acq_rel", "acquire", "release", "mbarrier_init",
                   "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const std::optional<Scope> scope = decoder.take("gl") ? Scope::Device : decoder.takeScope();
  decoder.require(scope || namesProxy);
  return [proxy, scope](const Context& context) {
    Races& races = context.machine.races;
    if (scope)
      races.fence(context.warp, context.mask, *scope);
    if (proxy)
      context.block().cluster->fencedAt(*proxy) = races.tick();
  };
}

}  // namespace gpu_reduce::ptx::interpreter
