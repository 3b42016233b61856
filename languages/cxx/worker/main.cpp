// gpu-reduce-clang: answers the requests of languages/cxx/clang.h until its parent goes.

#include <algorithm>

#include "languages/cxx/lowering.h"
#include "languages/cxx/requests.h"
#include "languages/cxx/slice.h"
#include "languages/cxx/worker/frontend.h"
#include "support/channel.h"
#include "support/wire.h"

namespace gpu_reduce::cxx {
namespace {

struct Service {
  std::string_view name;
  std::string (*serve)(wire::Reader& request, Frontend& frontend);
};

template <typename Request>
constexpr Service serviceFor() {
  return {
      Request::kName, [](wire::Reader& request, Frontend& frontend) {
        return wire::encoded<typename Request::Reply>(answer(request.read<Request>(), frontend));
      }};
}

constexpr Service kServices[] = {
    serviceFor<CompileHost>(), serviceFor<Includes>(), serviceFor<Format>(),
    serviceFor<LowerCuda>(),   serviceFor<LowerIr>(),  serviceFor<Parse>(),
    serviceFor<Precompile>(),  serviceFor<Slice>(),
};

/// The last byte says whether the rest is a reply or the message of an error.
std::string serve(std::string_view message, Frontend& frontend) {
  try {
    wire::Reader reader(message);
    const auto name = reader.read<std::string_view>();
    const Service* service = std::ranges::find(kServices, name, &Service::name);
    if (service == std::end(kServices))
      throw Error("gpu-reduce-clang cannot {}: it is from another version", name);
    return service->serve(reader, frontend) + '\1';
  } catch (const Error& error) {
    return std::string(error.what()) + '\0';
  }
}

}  // namespace
}  // namespace gpu_reduce::cxx

int main() {
  const auto channel = gpu_reduce::Channel::toParent();
  gpu_reduce::cxx::Frontend frontend;
  while (const std::optional<std::string> message = channel.receive())
    channel.send(gpu_reduce::cxx::serve(*message, frontend));
}
