// gpu-reduce-gpu: keeps a CUDA context alive and runs the kernels that arrive on standard input.
#include <cstdlib>

#include "oracles/execution/gpu/context.h"
#include "support/channel.h"
#include "support/error.h"
#include "support/wire.h"

namespace gpu_reduce::gpu {
namespace {

void serve(const Channel& parent, Context& context) {
  Memory memory;
  while (std::optional<std::string> message = parent.receive()) {
    const Request request = decodeRequest(Blob(std::move(*message)), memory);
    const Reply reply = context.run(request);
    parent.send(encode(reply));
    if (endsWorker(request, reply))
      std::_Exit(reply.isFatal() ? EXIT_FAILURE : EXIT_SUCCESS);
  }
}

}  // namespace
}  // namespace gpu_reduce::gpu

int main() {
  using namespace gpu_reduce;
  const Channel parent = Channel::toParent();
  std::optional<gpu::Context> context;
  try {
    context.emplace();
    parent.send(wire::encoded(gpu::Presence{context->capability()}));
    gpu::serve(parent, *context);
    return EXIT_SUCCESS;
  } catch (const Error& error) {
    if (!context)
      parent.send(wire::encoded(gpu::Presence{.absence = error.what()}));
    return EXIT_FAILURE;
  }
}
