#include "oracles/gpu/protocol.h"

#include "oracles/gpu/message.h"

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

void writeContent(Writer& writer, const Blob& bytes, const Memory& memory) {
  if (bytes.allZeros()) {
    writer.number(static_cast<uint64_t>(Content::Zeros));
    writer.number(bytes.size());
  } else if (memory.contains(bytes.hash())) {
    writer.number(static_cast<uint64_t>(Content::Remembered));
    writer.number(bytes.hash().low);
    writer.number(bytes.hash().high);
  } else {
    writer.number(static_cast<uint64_t>(Content::Attached));
    writer.bytes(bytes.view());
  }
}

Blob readContent(Reader& reader, const Memory& memory) {
  const auto content = Content(reader.number(static_cast<uint64_t>(Content::Attached)));
  if (content == Content::Zeros)
    return Blob::zeros(reader.number(uint64_t{1} << 40));
  if (content == Content::Attached)
    return reader.blob();
  const auto known = memory.find({reader.number(), reader.number()});
  Reader::require(known != memory.end());
  return known->second;
}

}  // namespace

std::string encode(const Request& request, Memory& memory) {
  Writer writer;
  writer.bytes(request.image.view());
  writer.time(request.timeLimit);
  writer.number(request.fill);
  writer.number(request.exactAllocations);
  const Launch& launch = request.launch;
  writer.bytes(launch.kernel);
  writer.extent(launch.grid);
  writer.extent(launch.block);
  writer.number(launch.sharedBytes);
  writer.number(launch.arguments.size());
  for (const Argument& argument : launch.arguments) {
    writer.number(argument.isBuffer);
    writeContent(writer, argument.bytes, memory);
  }
  remember(launch, memory);
  return writer.finish();
}

Request decodeRequest(const Blob& message, Memory& memory) {
  Reader reader(message);
  Request request{.image = reader.blob(), .timeLimit = reader.time()};
  request.fill = reader.number(UINT8_MAX);
  request.exactAllocations = reader.number(1) != 0;
  Launch& launch = request.launch;
  launch.kernel = reader.bytes();
  launch.grid = reader.extent();
  launch.block = reader.extent();
  launch.sharedBytes = reader.number(UINT32_MAX);
  for (uint64_t left = reader.number(); left > 0; --left)
    launch.arguments.push_back(
        {.isBuffer = reader.number(1) != 0, .bytes = readContent(reader, memory)});
  remember(launch, memory);
  return request;
}

std::string encode(const Reply& reply) {
  Writer writer;
  writer.number(static_cast<uint64_t>(reply.status));
  writer.bytes(reply.error);
  writer.bytes(reply.output);
  writer.time(reply.time);
  writer.number(reply.buffers.size());
  for (size_t i = 0; i < reply.buffers.size(); ++i) {
    writer.number(reply.addresses[i]);
    writer.number(reply.buffers[i].changedPages().size());
    for (const auto& [number, content] : reply.buffers[i].changedPages()) {
      writer.number(number);
      writer.bytes(content);
    }
  }
  return writer.finish();
}

Reply decodeReply(const Blob& message, const Request& request) {
  Reader reader(message);
  Reply reply{.status = Reply::Status(reader.number(static_cast<uint64_t>(Reply::Status::Hung)))};
  reply.error = reader.bytes();
  reply.output = reader.bytes();
  reply.time = reader.time();
  const std::vector<Argument>& arguments = request.launch.arguments;
  for (size_t i = 0, count = reader.number(arguments.size()); i < count; ++i) {
    Overlay& buffer =
        reply.buffers.emplace_back(arguments[i].isBuffer ? arguments[i].bytes : Blob());
    reply.addresses.push_back(reader.number());
    for (uint64_t left = reader.number(); left > 0; --left) {
      const size_t page = reader.number(buffer.size() / Overlay::kPageSize);
      const std::string_view content = reader.bytes();
      Reader::require(content.size() == buffer.page(page).size());
      buffer.setPages(page, content);
    }
  }
  return reply;
}

}  // namespace gpu_reduce::gpu
