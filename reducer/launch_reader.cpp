#include "reducer/launch_reader.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "reducer/npy.h"
#include "reducer/tensor_map_fields.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using Role = Argument::Role;

constexpr uint64_t kThreadLimit = uint64_t{1} << 40;

Dim3 readExtent(const Field& field, Dim3 most) {
  const std::vector<Field> parts = field.list();
  if (parts.empty() || parts.size() > 3)
    field.fail(fmt::format("'{}' must be a number, or a list of one to three", field.name()));
  const auto part = [&](size_t i, uint32_t limit) -> uint32_t {
    return i < parts.size() ? parts[i].count(1, limit) : 1;
  };
  return {part(0, most.x), part(1, most.y), part(2, most.z)};
}

Argument readScalar(const Field& field, Element type) {
  const toml::node& node = field.node();
  std::string text;
  if (node.is_integer())
    text = fmt::to_string(node.as_integer()->get());
  else if (node.is_floating_point())
    text = fmt::to_string(node.as_floating_point()->get());
  else
    text = field.string();
  const bool exact = node.is_string() && !text.starts_with('-');
  const std::optional<uint64_t> bits = parseElement(exact ? unsignedOf(bytesOf(type)) : type, text);
  if (!bits)
    field.fail(fmt::format("{} is no {}; give a number in its range, or its bits as in \"0x1f\"",
                           text, nameOf(type)));
  return Argument::scalar(*bits, type);
}

Argument readStruct(const Field& field) {
  std::string bytes;
  if (const std::string digits = field.string();
      digits.empty() || digits.size() % 2 != 0 || !llvm::tryGetFromHex(digits, bytes))
    field.fail("'bytes' must be two hexadecimal digits for each byte, as in \"01ff\"");
  return {.type = Element::U8, .bytes = Blob(bytes)};
}

Argument readBuffer(const Field& file, TreeReader& tree) {
  const fs::path path = tree.pathIn(file);
  const Blob bytes(tree.load(file, path, kBufferLimit));
  if (!llvm::StringRef(path.native()).ends_with_insensitive(".npy"))
    return Argument::buffer(bytes, Element::U32);
  try {
    return parseNpy(bytes);
  } catch (const Error& error) {
    file.fail(fmt::format("cannot use {}: {}", path.native(), error.what()));
  }
}

Argument readArgument(const Field& table, TreeReader& tree) {
  constexpr std::string_view kOthers[] = {"type",     "name", "address",
                                          "pointers", "plus", "tensor_maps"};
  std::vector<std::string_view> keys = {"file", "zeros", "bytes", "pointer", "tensor_map"};
  std::ranges::copy(kOthers, std::back_inserter(keys));
  std::ranges::copy(elementNames(), std::back_inserter(keys));
  table.allowOnly(keys);

  std::vector<Field> entries = table.entries();
  std::erase_if(entries,
                [&](const Field& entry) { return llvm::is_contained(kOthers, entry.name()); });
  if (entries.size() != 1)
    table.fail("an argument is one of { file = ... }, { zeros = ... } or a scalar { i32 = ... }");
  const Field& value = entries[0];

  Argument argument;
  if (value.name() == "file")
    argument = readBuffer(value, tree);
  else if (value.name() == "zeros")
    argument = Argument::buffer(Blob::zeros(value.count(0, kBufferLimit)), Element::U32);
  else if (value.name() == "pointer")
    argument = Argument::scalar(0, Element::U64);
  else if (value.name() == "tensor_map")
    argument = {.type = Element::U8, .bytes = Blob::zeros(TensorMap::kSize)};
  else if (value.name() == "bytes")
    argument = readStruct(value);
  else
    argument = readScalar(value, *elementNamed(value.name()));

  if (const auto type = table.find("type")) {
    if (!argument.isBuffer)
      type->fail("only a buffer has a 'type'; remove it");
    if (!elementNamed(type->string()))
      type->fail(fmt::format("'type' must be one of {}", llvm::join(elementNames(), ", ")));
    argument.type = *elementNamed(type->string());
  }
  return argument;
}

/// For an entry of `memory` or `variables`, where a scalar is the content of a buffer.
void makeBuffer(const Field& entry, Argument& argument) {
  argument.isBuffer = true;
  if (argument.role != Role::Variable)
    return;
  if (!entry.find("name"))
    entry.fail("a variable needs its name, as in { name = \"table\", file = \"table.bin\" }");
  argument.variable = entry.find("name")->string();
}

void readAddress(const Field& field, std::span<Argument> arguments) {
  constexpr uint64_t kLowest = uint64_t{1} << 32, kHighest = uint64_t{1} << 56;
  Argument& last = arguments.back();
  if (!last.isBuffer || last.role == Role::Variable)
    field.fail("only a buffer that is no variable has an 'address'; remove it");
  last.address = field.count(kLowest, kHighest);
  for (const auto& [position, other] : llvm::enumerate(arguments.first(arguments.size() - 1)))
    if (other.address < last.address + last.bytes.size() && other.address != 0 &&
        last.address < other.address + other.bytes.size())
      field.fail(
          fmt::format("at this address the buffer overlaps argument {}; join the two", position));
}

/// The buffers that a pointer can name: by their `name`, or as argN.
using Targets = std::map<std::string, uint64_t>;

Relocation readPointer(const Field& entry, const char* key, const Targets& targets) {
  const std::optional<Field> name = entry.find(key), addend = entry.find("plus");
  if (!name || !targets.contains(name->string()))
    entry.fail(fmt::format("'{}' must name a buffer: {}", key,
                           fmt::join(llvm::make_first_range(targets), ", ")));
  if (addend && !addend->node().is_integer())
    addend->fail("'plus' must be a whole number of bytes");
  return {0, targets.at(name->string()), addend ? addend->node().value_or(int64_t{0}) : 0};
}

void readPointers(const Field& entry, const Targets& targets, Argument& holder) {
  if (entry.find("pointer"))
    holder.pointers = {readPointer(entry, "pointer", targets)};
  else if (const auto addend = entry.find("plus"))
    addend->fail("'plus' goes with 'pointer'; remove it");
  const std::optional<Field> list = entry.find("pointers");
  for (const Field& field : list ? list->list() : std::vector<Field>()) {
    field.allowOnly({"at", "to", "plus"});
    Relocation& pointer = holder.pointers.emplace_back(readPointer(field, "to", targets));
    pointer.offset = field.find("at") ? field.find("at")->count(0, kBufferLimit) : 0;
    if (pointer.offset % kPointerSize != 0 || pointer.offset + kPointerSize > holder.bytes.size())
      field.fail(
          fmt::format("'at' must be a multiple of 8 that leaves room for a pointer in {} bytes",
                      holder.bytes.size()));
  }
}

void readTensorMaps(const Field& entry, const Targets& targets, Argument& holder) {
  for (const char* key : {"tensor_map", "tensor_maps"}) {
    const std::optional<Field> list = entry.find(key);
    for (const Field& field : list ? list->list() : std::vector<Field>()) {
      const TensorMap map = readTensorMap(field);
      const auto isInside = [&](const Relocation& pointer) {
        return pointer.offset - map.offset < TensorMap::kSize;
      };
      const auto overlaps = [&](const TensorMap& other) {
        return map.offset - other.offset < TensorMap::kSize;
      };
      if (map.offset % TensorMap::kAlignment != 0 ||
          map.offset + TensorMap::kSize > holder.bytes.size() ||
          llvm::any_of(holder.pointers, isInside) || llvm::any_of(holder.tensorMaps, overlaps))
        field.fail(fmt::format(
            "'at' must be a multiple of 64 that leaves a tensor map 128 bytes of its own among {}",
            holder.bytes.size()));
      holder.pointers.emplace_back(readPointer(field, "to", targets)).offset = map.offset;
      if (holder.pointers.back().addend % 16 != 0)
        field.fail("a tensor starts at a multiple of 16 bytes; change 'plus'");
      holder.tensorMaps.push_back(map);
    }
  }
}

std::vector<Argument> readArguments(const Field& table, TreeReader& tree) {
  std::vector<Argument> arguments;
  std::vector<Field> entries;
  Targets targets;
  for (const auto& [key, role] : {std::pair("args", Role::Parameter),
                                  {"memory", Role::Memory},
                                  {"variables", Role::Variable}}) {
    const std::optional<Field> list = table.find(key);
    for (const Field& entry : list ? list->list() : std::vector<Field>()) {
      const uint64_t position = arguments.size();
      Argument& argument = arguments.emplace_back(readArgument(entries.emplace_back(entry), tree));
      if (argument.role = role; role != Role::Parameter)
        makeBuffer(entry, argument);
      if (const auto address = entry.find("address"))
        readAddress(*address, arguments);
      if (argument.isBuffer)
        targets.emplace(fmt::format("arg{}", position), position);
      if (const auto name = entry.find("name");
          name && (!argument.isBuffer || !targets.emplace(name->string(), position).second))
        name->fail("only a buffer has a 'name', and each has its own");
    }
  }
  for (const auto& [entry, argument] : llvm::zip(entries, arguments)) {
    readPointers(entry, targets, argument);
    readTensorMaps(entry, targets, argument);
  }
  return arguments;
}

ContextLimits readLimits(const Field& table) {
  table.allowOnly({"stack", "printf", "heap"});
  const auto bytes = [&](const char* key) -> uint64_t {
    return table.find(key) ? table.find(key)->count(1, kBufferLimit) : 0;
  };
  return {bytes("stack"), bytes("printf"), bytes("heap")};
}

}  // namespace

Launch readLaunch(const Field& table, TreeReader& tree) {
  table.allowOnly({"kernel", "grid", "block", "shared", "args", "memory", "variables",
                   "cooperative", "cluster", "limits", "producer"});
  Launch launch;
  if (const auto kernel = table.find("kernel"))
    launch.kernel = kernel->string();
  if (const auto producer = table.find("producer"))
    launch.producer = producer->string();
  if (const auto grid = table.find("grid"))
    launch.grid = readExtent(*grid, {INT32_MAX, 65535, 65535});
  const std::optional<Field> block = table.find("block");
  if (!block)
    table.fail("the launch has no block size; add block = 64, or --block 64");
  launch.block = readExtent(*block, {1024, 1024, 64});
  if (launch.block.volume() > 1024)
    block->fail("a block may have at most 1024 threads; move some to the grid");
  if (launch.grid.volume() > kThreadLimit / launch.block.volume())
    table.find("grid")->fail("a launch may have at most 2^40 threads; use a smaller grid");
  if (const auto shared = table.find("shared"))
    launch.sharedBytes = shared->count(0, 1 << 20);
  if (const auto cluster = table.find("cluster")) {
    launch.cluster = readExtent(*cluster, {kLargestCluster, kLargestCluster, kLargestCluster});
    if (launch.cluster.volume() > kLargestCluster || !launch.cluster.divides(launch.grid))
      cluster->fail(
          fmt::format("a cluster has at most {} blocks, and must divide the grid in each dimension",
                      kLargestCluster));
  }

  if (const auto cooperative = table.find("cooperative")) {
    if (!cooperative->node().is_boolean())
      cooperative->fail("'cooperative' must be true or false");
    launch.isCooperative = cooperative->node().value_or(false);
  }
  if (const auto limits = table.find("limits"))
    launch.limits = readLimits(*limits);
  launch.arguments = readArguments(table, tree);
  return launch;
}

}  // namespace gpu_reduce
