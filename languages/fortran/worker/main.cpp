// gpu-reduce-flang: outlines the files that languages/fortran/parser.h asks for, until its parent
// goes.

#include "languages/fortran/worker/syntax.h"
#include "support/channel.h"
#include "support/files.h"
#include "support/wire.h"

namespace gpu_reduce::fortran {
namespace {

std::string serve(std::string_view message) {
  Outline outline;
  std::vector<std::string> includes;
  try {
    const auto request = wire::decoded<Request>(message);
    outline = outlineOf(readSyntax(request, includes), readFile(request.path), request.isFixedForm);
  } catch (const Error& error) {
    outline.problem = error.what();
  }
  outline.includes = std::move(includes);
  return wire::encoded(outline);
}

}  // namespace
}  // namespace gpu_reduce::fortran

int main() {
  const auto channel = gpu_reduce::Channel::toParent();
  while (const std::optional<std::string> message = channel.receive())
    channel.send(gpu_reduce::fortran::serve(*message));
}
