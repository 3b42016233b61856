// tensormap.replace and tensormap.cp_fenceproxy, with which a kernel makes tensor maps of its own.
#include "languages/ptx/interpreter/instructions/tensor_map.h"

#include <cstddef>

#include "languages/ptx/interpreter/access.h"
#include "languages/ptx/interpreter/instructions/exchange.h"
#include "languages/ptx/interpreter/instructions/families.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr uint32_t kMapWord = sizeof(TensorMapWords::value_type);

struct MapField {
  std::string_view name;
  size_t offset = 0, size = 4;
  uint32_t count = 1;  ///< More if the instruction picks a dimension.
};

constexpr MapField kMapFields[] = {
    {"global_address", offsetof(TensorMapObject, address), 8},
    {"global_stride", offsetof(TensorMapObject, strides), 8, TensorMap::kMostDimensions - 1},
    {"global_dim", offsetof(TensorMapObject, dimensions), 4, TensorMap::kMostDimensions},
    {"box_dim", offsetof(TensorMapObject, box), 4, TensorMap::kMostDimensions},
    {"element_stride", offsetof(TensorMapObject, elementStrides), 4, TensorMap::kMostDimensions},
    {"rank", offsetof(TensorMapObject, lastDimension)},
    {"elemtype", offsetof(TensorMapObject, type)},
    {"interleave_layout", offsetof(TensorMapObject, interleave)},
    {"swizzle_mode", offsetof(TensorMapObject, swizzle)},
    {"fill_mode", offsetof(TensorMapObject, fillsWithNan)}};

AccessMode mapAccess(Space space, bool writes) {
  return {.space = space, .size = kMapWord, .writes = writes, .wholeWarp = true};
}

/// Zeros are a map to start from, as they are for Triton.
TensorMapObject readMap(const Context& context, const AccessMode& mode, unsigned lane,
                        uint64_t address) {
  Access access(context, mode);
  const Place place = access.locate(lane, address, TensorMap::kSize);
  TensorMapWords words;
  uint64_t undefined = 0;
  for (size_t index = 0; index < words.size(); ++index) {
    const Datum word = access.load(place + index * kMapWord, kMapWord);
    words[index] = word.bits;
    undefined |= word.undefined;
  }
  auto map = std::bit_cast<TensorMapObject>(words);
  if (undefined != 0 || (map.signature != TensorMapObject::kSignature && words != TensorMapWords()))
    stopAt(context.machine, context.instruction(), Execution::Status::Unsupported, "tensor-map",
           "the interpreter knows only the tensor maps that the case states by their fields, and "
           "those that the kernel builds from zeros");
  map.signature = TensorMapObject::kSignature;
  return map;
}

void writeMap(const Context& context, Space space, unsigned lane, uint64_t address,
              const TensorMapObject& map) {
  Access access(context, mapAccess(space, true));
  const auto words = std::bit_cast<TensorMapWords>(map);
  const Place place = access.locate(lane, address, TensorMap::kSize);
  for (size_t index = 0; index < words.size(); ++index)
    access.store(place + index * kMapWord, kMapWord, {words[index], 0, true});
}

/// The assemblers of PTX before 8.6 may take a stride in units of 16 bytes.
bool hasStridesInBytes(const Module& module) {
  const std::string_view text = module.statements.front().text;
  return text.starts_with(".version") && text.substr(text.find_last_of(" \t") + 1) >= "8.6";
}

Behaviour decodeReplace(Decoder& decoder) {
  const MapField* field =
      std::ranges::find_if(kMapFields, [&](const MapField& any) { return decoder.take(any.name); });
  decoder.require(field != std::end(kMapFields) && decoder.take("tile") && decoder.take("b1024") &&
                  decoder.take(field->size == 8 ? "b64" : "b32"));
  decoder.require(field->name != "global_stride" || hasStridesInBytes(decoder.machine.module));
  decoder.requireOperands(field->count > 1 ? 3 : 2);
  const uint64_t dimension = field->count > 1 ? decoder.constant(1) : 0;
  decoder.require(dimension < field->count);
  const Space space = decoder.takeSpace();
  decoder.address(decoder.operand(0), space);
  decoder.input(decoder.instruction.operands.back(), kDoubleWord);
  return [space, size = field->size,
          offset = field->offset + dimension * field->size](const Context& context) {
    const Value& addresses = context.definedInput(0, "an address");
    const Value& values = context.definedInput(1, "a field of a tensor map");
    for (const unsigned lane : EachLane(context.mask)) {
      TensorMapObject map = readMap(context, mapAccess(space, false), lane, addresses.lanes[lane]);
      std::memcpy(reinterpret_cast<char*>(&map) + offset, &values.lanes[lane], size);
      writeMap(context, space, lane, addresses.lanes[lane], map);
    }
  };
}

Behaviour decodeCopyAndFence(Decoder& decoder) {
  decoder.takeAny({"global", "shared::cta", "tensormap::generic", "release", "sync", "aligned"});
  const std::optional<Scope> scope = decoder.takeScope();
  decoder.require(scope && decoder.constant(2) == TensorMap::kSize);
  decoder.address(decoder.operand(0), Space::Global);
  decoder.address(decoder.operand(1), Space::Shared);
  return [scope = *scope](const Context& context) {
    if (!gatherWarp(context))
      return;
    const Value& targets = context.definedInput(0, "an address");
    const Value& sources = context.definedInput(1, "an address");
    if ((targets.firstGroup(kAllLanes) & sources.firstGroup(kAllLanes)) != kAllLanes)
      unsupported(context.machine, context.instruction());
    context.machine.races.pool(context.warp);
    writeMap(context, Space::Global, 0, targets.lanes[0],
             readMap(context, mapAccess(Space::Shared, false), 0, sources.lanes[0]));
    context.machine.races.fence(context.warp, context.mask, scope);
  };
}

}  // namespace

TensorMapObject loadTensorMap(const Context& context, unsigned lane, uint64_t address) {
  AccessMode mode = mapAccess(Space::Generic, false);
  mode.proxy = Proxy::TensorMap;
  return readMap(context, mode, lane, address);
}

Behaviour decodeTensorMap(Decoder& decoder) {
  if (decoder.take("replace"))
    return decodeReplace(decoder);
  decoder.require(decoder.take("cp_fenceproxy"));
  return decodeCopyAndFence(decoder);
}

}  // namespace gpu_reduce::ptx::interpreter
