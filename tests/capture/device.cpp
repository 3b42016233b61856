#include "tests/capture/device.h"

namespace gpu_reduce::capture {

uint64_t FakeDevice::allocate(uint64_t size) {
  const uint64_t begin = 0x7f12'0000'0000 + (allocations.size() << 33);
  allocations.push_back({begin, begin + size});
  return begin;
}

void FakeDevice::define(const std::string& variable, std::string_view bytes) {
  write(allocate(bytes.size()), bytes);
  variables[variable] = allocations.back();
}

Range FakeDevice::allocationAt(uint64_t address) const {
  for (const Range range : allocations)
    if (range.contains(address))
      return range;
  return {};
}

std::string FakeDevice::read(Range range) {
  bytesRead += range.size();
  std::vector<uint32_t> words(range.size() / 4);
  for (uint32_t next = (range.begin - allocationAt(range.begin).begin) / 4; uint32_t& word : words)
    word = next++;
  std::string bytes = bytesOf(words);
  for (const auto& [address, content] : written)
    if (range.contains(address))
      bytes.replace(address - range.begin, content.size(), content);
  return bytes;
}

PausedLaunch FakeDevice::pause(const std::string& image, const std::vector<std::string>& parameters,
                               uint32_t threads) {
  const auto answer = [=, this](const Question& question, std::string_view name) {
    switch (question.kind) {
      using enum Question::Kind;
      case Image: return question.index == 0 ? image : std::string();
      case Parameter: return question.index < parameters.size() ? parameters[question.index] : "";
      case Variable: return pack(variables[std::string(name)]);
      case Allocation: return pack(allocationAt(question.range.begin));
      case TensorMaps: return tensorMaps;
      case Environment: return environment[std::string(name)];
      case Memory: break;
    }
    return read(question.range);
  };
  return {{.block = {threads}, .architecture = 90}, "k", answer};
}

Setup interpreted() {
  Setup setup;
  setup.good.run = setup.bad.run = Device::Interpreter;
  return setup;
}

}  // namespace gpu_reduce::capture
