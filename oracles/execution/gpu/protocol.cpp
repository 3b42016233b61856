#include "oracles/execution/gpu/protocol.h"

#include "support/wire.h"

namespace gpu_reduce::gpu {
namespace {

constexpr size_t kSentOnceFrom = 1 << 20;

enum class Content : uint8_t { Zeros, Remembered, Attached };

void remember(const Launch& launch, Memory& memory) {
  Memory large;
  for (const Argument& argument : launch.arguments)
    if (argument.bytes.size() >= kSentOnceFrom && !argument.bytes.allZeros())
      large.emplace(argument.bytes.hash(), argument.bytes);
  if (!large.empty())
    memory = std::move(large);
}

void encodeContent(const Blob& bytes, const Memory& memory, std::string& message) {
  if (bytes.allZeros())
    message += wire::encoded(Content::Zeros, bytes.size());
  else if (memory.contains(bytes.hash()))
    message += wire::encoded(Content::Remembered, bytes.hash());
  else
    wire::encode(std::pair(Content::Attached, bytes), message);
}

Blob readContent(wire::Reader& reader, const Memory& memory) {
  const auto content = reader.read<Content>();
  if (content == Content::Attached)
    return reader.read<Blob>();
  if (content == Content::Zeros) {
    const auto size = reader.read<size_t>();
    wire::require(size <= size_t{1} << 40);
    return Blob::zeros(size);
  }
  const auto known = memory.find(reader.read<Hash>());
  wire::require(known != memory.end());
  return known->second;
}

/// One that the clocks can hold.
Seconds readTime(wire::Reader& reader) {
  const auto time = reader.read<Seconds>();
  wire::require(time.count() >= 0 && time.count() < 9e9);
  return time;
}

}  // namespace

std::string encode(const Request& request, Memory& memory) {
  const Launch& launch = request.launch;
  std::string message =
      wire::encoded(request.image, request.timeLimit, request.fill, request.exactAllocations,
                    launch.kernel, launch.grid, launch.block, launch.sharedBytes,
                    launch.isCooperative, launch.limits, launch.cluster, launch.arguments.size());
  for (const Argument& argument : launch.arguments) {
    wire::encode(argument.isBuffer, message);
    encodeContent(argument.bytes, memory, message);
    message += wire::encoded(argument.role, argument.variable, argument.address, argument.pointers,
                             argument.tensorMaps);
  }
  remember(launch, memory);
  return message;
}

Request decodeRequest(const Blob& message, Memory& memory) {
  wire::Reader reader(message);
  Request request{.image = reader.read<Blob>(),
                  .timeLimit = readTime(reader),
                  .fill = reader.read<uint8_t>(),
                  .exactAllocations = reader.read<bool>()};
  Launch& launch = request.launch = {reader.read<std::string>(), reader.read<Dim3>(),
                                     reader.read<Dim3>(), reader.read<uint32_t>()};
  launch.isCooperative = reader.read<bool>();
  launch.limits = reader.read<ContextLimits>();
  launch.cluster = reader.read<Dim3>();
  const auto count = reader.read<size_t>();
  while (launch.arguments.size() < count) {
    const Argument& argument = launch.arguments.emplace_back(
        Argument{.isBuffer = reader.read<bool>(),
                 .bytes = readContent(reader, memory),
                 .role = reader.read<Argument::Role>(),
                 .variable = reader.read<std::string>(),
                 .address = reader.read<uint64_t>(),
                 .pointers = reader.read<std::vector<Relocation>>(),
                 .tensorMaps = reader.read<std::vector<TensorMap>>()});
    for (const Relocation& pointer : argument.pointers)
      wire::require(pointer.target < count &&
                    pointer.offset / kPointerSize < argument.bytes.size() / kPointerSize);
    for (const TensorMap& map : argument.tensorMaps)
      wire::require(argument.tensorOf(map) && map.rank <= TensorMap::kMostDimensions);
  }
  remember(launch, memory);
  return request;
}

bool endsWorker(const Request& request, const Reply& reply) {
  return reply.isFatal() || request.image.view().find("malloc") != std::string_view::npos;
}

std::string encode(const Reply& reply) {
  std::string message =
      wire::encoded(reply.status, reply.error, reply.output, reply.time, reply.buffers.size());
  for (size_t i = 0; i < reply.buffers.size(); ++i) {
    wire::encode(reply.addresses[i], message);
    wire::encode(reply.buffers[i].changedPages(), message);
  }
  return message;
}

Reply decodeReply(const Blob& message, const Request& request) {
  wire::Reader reader(message);
  Reply reply{.status = reader.read<Reply::Status>(),
              .error = reader.read<std::string>(),
              .output = reader.read<std::string>(),
              .time = readTime(reader)};
  const std::vector<Argument>& arguments = request.launch.arguments;
  const auto count = reader.read<size_t>();
  wire::require(reply.status <= Reply::Status::Hung && count <= arguments.size());
  for (size_t i = 0; i < count; ++i) {
    Overlay& buffer =
        reply.buffers.emplace_back(arguments[i].isBuffer ? arguments[i].bytes : Blob());
    reply.addresses.push_back(reader.read<uint64_t>());
    for (const auto& [page, content] : reader.read<std::map<size_t, std::string_view>>()) {
      wire::require(page <= buffer.size() / Overlay::kPageSize &&
                    content.size() == buffer.page(page).size());
      buffer.setPages(page, content);
    }
  }
  return reply;
}

}  // namespace gpu_reduce::gpu
