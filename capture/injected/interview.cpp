#include "capture/injected/interview.h"

#include <unistd.h>

#include <cstdlib>

namespace gpu_reduce::capture {
namespace {

uint32_t architectureOfDevice(const Driver& driver) {
  CUdevice device = 0;
  int major = 0, minor = 0;
  driver.cuCtxGetDevice(&device);
  driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return 10 * major + minor;
}

std::string parameter(const Driver& driver, const LaunchCall& call, Question question) {
  if (size_t offset = 0, size = 0; question.range.empty()) {
    if (!driver.functionParameter(call.function, question.index, &offset, &size) &&
        !driver.kernelParameter(call.function, question.index, &offset, &size))
      return {};
    question.range = {offset, offset + size};
  }
  if (call.parameters)
    return {static_cast<const char*>(call.parameters[question.index]), question.range.size()};
  const char* bytes = nullptr;
  size_t size = 0;
  for (void** option = call.extra; option && *option != CU_LAUNCH_PARAM_END; option += 2) {
    if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER)
      bytes = static_cast<const char*>(option[1]);
    if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE)
      size = *static_cast<const size_t*>(option[1]);
  }
  if (!bytes || question.range.end > size)
    return {};
  return {bytes + question.range.begin, question.range.size()};
}

std::string variable(const Driver& driver, const Images::Image& image, const char* name) {
  CUdeviceptr address = 0;
  size_t size = 0;
  const bool found = image.module ? driver.cuModuleGetGlobal_v2(&address, &size, image.module, name)
                                  : driver.cuLibraryGetGlobal(&address, &size, image.library, name);
  return found ? pack(Range{address, address + size}) : "";
}

std::string allocation(const Driver& driver, CUdeviceptr address) {
  CUdeviceptr base = 0;
  size_t size = 0;
  return driver.cuMemGetAddressRange_v2(&base, &size, address) ? pack(Range{base, base + size})
                                                               : "";
}

std::string memory(const Driver& driver, CUstream stream, Range range) {
  std::string bytes(range.size(), '\0');
  if (!driver.cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(bytes.data()), range.begin, bytes.size(),
                            stream) ||
      !driver.cuStreamSynchronize(stream))
    return {};
  return bytes;
}

}  // namespace

void interview(const Connection& connection, const Driver& driver, const Images::Image* image,
               const LaunchCall& call, std::string_view kernel) {
  Announcement announcement = call.announcement;
  announcement.architecture = architectureOfDevice(driver);
  announcement.process = getpid();
  announcement.image = image ? image->number : 0;
  connection.send(pack(announcement, kernel));

  while (const std::optional<std::string> message = connection.receive()) {
    const auto question = unpack<Question>(*message);
    switch (question.kind) {
      using enum Question::Kind;
      case Image: connection.send(image ? image->bytes(question.index) : ""); break;
      case Parameter: connection.send(parameter(driver, call, question)); break;
      case Allocation: connection.send(allocation(driver, question.range.begin)); break;
      case Memory: connection.send(memory(driver, call.stream, question.range)); break;
      case TensorMaps: connection.send(call.tensorMaps()); break;
      case Environment: {
        const char* value = std::getenv(message->c_str() + sizeof question);
        connection.send(value ? value : "");
        break;
      }
      case Variable:
        connection.send(image ? variable(driver, *image, message->c_str() + sizeof question) : "");
    }
  }
}

}  // namespace gpu_reduce::capture
