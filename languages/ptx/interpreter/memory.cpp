#include "languages/ptx/interpreter/memory.h"

#include <algorithm>
#include <utility>

#include "languages/ptx/interpreter/stop.h"
#include "languages/ptx/interpreter/tensor_maps.h"

namespace gpu_reduce::ptx::interpreter {
namespace {

constexpr uint64_t kBufferAlignment = 256;
/// Of the longest swizzle. Dynamic shared memory starts at a multiple.
constexpr uint64_t kSwizzlePeriod = 1024;
constexpr uint64_t kGridWorkspaceBytes = 8;
constexpr uint64_t kSmallGap = 0x4'0000;
constexpr uint64_t kSmallSpace = 0x5000'0000;
/// More than any GPU has for a variable in shared or constant memory, or for a parameter.
constexpr uint64_t kLargestSmallVariable = 1 << 24;
constexpr uint64_t kLargestGlobalVariable = uint64_t{1} << 40;
/// The default size of CUDA's device heap.
constexpr uint64_t kHeapSize = 8 << 20;

Hash saltOf(const Module& module, const Launch& launch, uint32_t variant) {
  Hasher hasher;
  hasher.add(module.text.hash()).add(variant);
  for (const Argument& argument : launch.arguments)
    if (!argument.isBuffer)
      hasher.add(argument.bytes.hash());
  return hasher.finish();
}

void requireAtMost(const Variable& variable, uint64_t limit) {
  if (variable.elements > limit || variable.bytes() > limit || variable.alignment > limit)
    cannotRun("variable", fmt::format("{} is larger than a GPU's memory", variable.name));
}

/// The one whose content the argument is, if any.
const Variable* variableFor(const Argument& argument, const Module& module) {
  if (argument.role != Argument::Role::Variable)
    return nullptr;
  const auto variable = std::ranges::find_if(module.variables, [&](const Variable& any) {
    return !any.function && !any.isExtern && any.name == argument.variable;
  });
  if (variable == module.variables.end() || variable->bytes() != argument.bytes.size())
    cannotRun("launch", fmt::format("the module has no variable {} of {} bytes", argument.variable,
                                    argument.bytes.size()));
  return &*variable;
}

/// What lies between the variables of a small space. They must share its addresses, however many
/// a module has.
uint64_t gapIn(const Module& module, Space space) {
  uint64_t bytes = 0, count = 1;
  for (const Variable& variable : module.variables) {
    if (variable.space != space)
      continue;
    requireAtMost(variable, kLargestSmallVariable);
    bytes += variable.bytes() + 2 * std::max<uint64_t>(variable.alignment, kBufferAlignment);
    ++count;
  }
  if (bytes > kSmallSpace / 2)
    cannotRun("variable", fmt::format("a module may have at most {} MiB of shared or of constant "
                                      "variables",
                                      kSmallSpace / 2 >> 20));
  return std::min(kSmallGap, (kSmallSpace - bytes) / count);
}

bool needsPacking(const Module& module) {
  constexpr std::string_view kWords[] = {"wgmma", ".tensor", "mapa", "::cluster"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return module.mentions(word); });
}

/// Fills in the pointers and the tensor maps of an argument.
void relocate(Storage& storage, const Argument& argument, std::span<const uint64_t> buffers) {
  for (const auto& [offset, target, addend] : argument.pointers)
    storage.store(offset, kPointerSize, {buffers[target] + addend});
  for (const TensorMap& map : argument.tensorMaps) {
    const TensorMapObject object = objectOf(map, storage.load(map.offset, kPointerSize).bits);
    for (uint64_t at = map.offset; const uint64_t word : std::bit_cast<TensorMapWords>(object))
      storage.store(std::exchange(at, at + sizeof word), sizeof word, {word, 0, true});
  }
}

}  // namespace

const Allocation* nearest(std::span<const Allocation> allocations, uint64_t address) {
  if (allocations.empty())
    return nullptr;
  const auto above = std::ranges::upper_bound(allocations, address, {}, &Allocation::base);
  if (above == allocations.begin())
    return &*above;
  const Allocation& below = above[-1];
  if (above == allocations.end() || address - below.base < below.size)
    return &below;
  return address - below.base - below.size <= above->base - address ? &below : &*above;
}

uint64_t Memory::Area::add(Allocation allocation, uint64_t alignment) {
  allocation.base = alignUp(next, std::bit_ceil(std::max(alignment, kBufferAlignment)));
  next = allocation.base + allocation.size + gap;
  allocations.push_back(allocation);
  return allocation.base;
}

Memory::Memory(const Module& module, const Launch& launch, const Function& kernel, uint32_t variant)
    : salt_(saltOf(module, launch, variant)),
      addresses_(module.variables.size()),
      buffers_(launch.arguments.size()),
      heapSize_(launch.limits.heap != 0 ? launch.limits.heap : kHeapSize) {
  global_ = {0x6000'0000'0000 + (salt_.low & lowBits(44)), 0x41'2345'6700};
  shared_ = {0x0100'0000 + (salt_.high & lowBits(27)), gapIn(module, Space::Shared)};
  constant_ = {0x2000'0000 + ((salt_.high >> 32) & lowBits(24)), gapIn(module, Space::Const)};
  parameters_ = {0x3000'0000, kSmallGap / 16};

  placeBuffers(module, launch);
  placeParameters(module, launch, kernel);
  placeShared(module, launch, kernel, variant);
  placeStatics(module);
  placeReserved(module, launch);
  for (const Area* area : {&global_, &constant_})
    for (const Allocation& allocation : area->allocations)
      if (allocation.kind == Allocation::Kind::Variable)
        initialise(module, allocation);
  global_.gap = kSmallGap;
}

void Memory::placeBuffers(const Module& module, const Launch& launch) {
  std::vector<Allocation> buffers;
  for (uint32_t position = 0; position < launch.arguments.size(); ++position)
    if (const Argument& argument = launch.arguments[position]; argument.isBuffer)
      buffers.push_back(
          {Allocation::Kind::Buffer, position, argument.address, argument.bytes.size(),
           &storages_.emplace_back(argument.bytes.size(),
                                   argument.bytes.allZeros() ? "" : argument.bytes.view())});
  // Those with an address of their own come first, and all else lies above them.
  std::ranges::stable_sort(buffers, {}, [](const Allocation& buffer) { return buffer.base - 1; });
  for (const Allocation& buffer : buffers) {
    const Argument& argument = launch.arguments[buffer.index];
    if (buffer.base != 0) {
      buffers_[buffer.index] = global_.allocations.emplace_back(buffer).base;
      global_.next = std::max(global_.next, buffer.base + buffer.size + global_.gap);
    } else if (const Variable* variable = variableFor(argument, module)) {
      const uint64_t address =
          (variable->space == Space::Const ? constant_ : global_).add(buffer, variable->alignment);
      addresses_[variable - module.variables.data()] = address;
      buffers_[buffer.index] = windowOf(variable->space) + address;
    } else {
      buffers_[buffer.index] = global_.add(buffer, 1);
    }
  }
  for (const Allocation& buffer : buffers)
    relocate(*buffer.storage, launch.arguments[buffer.index], buffers_);
}

void Memory::placeParameters(const Module& module, const Launch& launch, const Function& kernel) {
  if (launch.parameterCount() != kernel.parameters.size())
    cannotRun("launch", fmt::format("{} takes {} arguments, not {}", kernel.name,
                                    kernel.parameters.size(), launch.parameterCount()));
  for (uint32_t position = 0; position < kernel.parameters.size(); ++position) {
    const Argument& argument = launch.arguments[position];
    const uint32_t variable = kernel.parameters[position];
    const uint64_t size = argument.isBuffer ? kPointerSize : argument.bytes.size();
    if (size != module.variables[variable].bytes())
      cannotRun("launch", fmt::format("argument {} does not fit its parameter", position));
    Storage& storage = storages_.emplace_back(size, argument.isBuffer ? "" : argument.bytes.view());
    if (argument.isBuffer)
      storage.store(0, kPointerSize, {buffers_[position]});
    else
      relocate(storage, argument, buffers_);
    addresses_[variable] =
        parameters_.add({.index = variable, .size = size, .storage = &storage}, 1);
  }
}

void Memory::placeShared(const Module& module, const Launch& launch, const Function& kernel,
                         uint32_t variant) {
  std::vector<uint32_t> statics, dynamics;
  uint64_t declared = 1;
  for (uint32_t index = 0; index < module.variables.size(); ++index) {
    const Variable& variable = module.variables[index];
    const Function* owner = variable.function ? &module.functions[*variable.function] : &kernel;
    if (variable.space != Space::Shared || (owner != &kernel && owner->isKernel))
      continue;
    const bool isDynamic = variable.isExtern || variable.elements == 0;
    (isDynamic ? dynamics : statics).push_back(index);
    declared = std::max<uint64_t>(declared, isDynamic ? variable.alignment : 1);
  }

  uint64_t forDynamic = kSwizzlePeriod, forStatic = 1;
  if (needsPacking(module)) {
    // Bit 19 is set, so that a descriptor shows whether its maker has dropped the upper bits.
    packedAt_ = kPackedShared | (salt_.high & 7) << 20 | 1 << 19;
    shared_ = {packedAt_ + (1 + (salt_.high >> 3 & 7)) * kSwizzlePeriod, kSwizzlePeriod};
    // Only a kernel's sole variable is known to start a swizzle's pattern without asking for it.
    shiftsSwizzles_ = statics.size() + (launch.sharedBytes != 0) > 1;
    forDynamic = forStatic = shiftsSwizzles_ && variant != 0 ? 1 : kSwizzlePeriod;
    shared_.next += forStatic == 1 ? variant % 4 * kBufferAlignment : 0;
  }

  const uint64_t dynamic =
      shared_.add({.kind = Allocation::Kind::DynamicShared, .size = launch.sharedBytes},
                  std::max(declared, forDynamic));
  for (const uint32_t index : dynamics)
    addresses_[index] = dynamic;
  sharedBytes_ = launch.sharedBytes;
  for (const uint32_t index : statics) {
    const Variable& variable = module.variables[index];
    const uint64_t offset = alignUp(sharedBytes_, 16);
    addresses_[index] = shared_.add({.index = index, .size = variable.bytes(), .offset = offset},
                                    std::max<uint64_t>(variable.alignment, forStatic));
    sharedBytes_ = offset + variable.bytes();
  }
  if (packedAt_ != 0 && shared_.next > kRemoteShared)
    cannotRun("variable", "the kernel has more shared variables than the interpreter can place");
}

void Memory::placeReserved(const Module& module, const Launch& launch) {
  if (module.mentions("%reserved_smem_offset")) {
    const uint64_t offset = alignUp(sharedBytes_, 16);
    shared_.allocations.insert(
        shared_.allocations.begin(),
        {Allocation::Kind::Reserved, 0, kReservedShared, kTileScratchBytes, nullptr, offset});
    sharedBytes_ = offset + kTileScratchBytes;
  }
  if (launch.isCooperative)
    gridWorkspace_ = global_.add({Allocation::Kind::Reserved, 0, 0, kGridWorkspaceBytes,
                                  &storages_.emplace_back(kGridWorkspaceBytes, "")},
                                 1);
}

std::optional<uint64_t> Memory::descriptorBase() const {
  if (packedAt_ == 0 || (shared_.next - shared_.gap - packedAt_) >> kDescriptorBits != 0)
    return std::nullopt;
  return packedAt_;
}

void Memory::placeStatics(const Module& module) {
  for (uint32_t index = 0; index < module.variables.size(); ++index) {
    const Variable& variable = module.variables[index];
    const bool isGlobal = variable.space == Space::Global;
    if ((!isGlobal && variable.space != Space::Const) || variable.isExtern ||
        variable.type.kind == Type::Kind::Opaque || addresses_[index] != 0)
      continue;
    requireAtMost(variable, isGlobal ? kLargestGlobalVariable : kLargestSmallVariable);
    Storage& storage = storages_.emplace_back(variable.bytes(), "");
    addresses_[index] = (isGlobal ? global_ : constant_)
                            .add({.index = index, .size = variable.bytes(), .storage = &storage},
                                 variable.alignment);
  }
}

void Memory::initialise(const Module& module, const Allocation& allocation) const {
  const Variable& variable = module.variables[allocation.index];
  const unsigned size = variable.type.bytes();
  uint64_t offset = 0;
  for (const Operand& operand : variable.initialiser) {
    std::optional<uint64_t> bits;
    if (operand.isConstant())
      bits = operand.byte ? operand.bits : constantAs(operand, variable.type);
    else if (operand.is(Operand::Kind::Function))
      bits = codeAddress(operand.index);
    else if (operand.is(Operand::Kind::Variable) && addressOf(operand.index))
      bits = *addressOf(operand.index) + operand.bits +
             (operand.generic ? windowOf(module.variables[operand.index].space) : 0);
    if (!bits || size > sizeof(uint64_t) || offset >= allocation.size)
      cannotRun("initialiser", fmt::format("{} has an unknown initialiser", variable.name));
    allocation.storage->store(offset, size, {*bits >> (8 * (operand.byte.value_or(0) % 8))});
    offset += size;
  }
}

std::span<const Allocation> Memory::allocations(Space space) const {
  switch (space) {
    case Space::Global: return global_.allocations;
    case Space::Shared: return shared_.allocations;
    case Space::Const: return constant_.allocations;
    case Space::Param: return parameters_.allocations;
    default: return {};
  }
}

std::optional<uint64_t> Memory::addressOf(uint32_t variable) const {
  return addresses_[variable] != 0 ? std::optional(addresses_[variable]) : std::nullopt;
}

uint64_t Memory::allocate(uint64_t size) {
  if (size > heapSize_)
    return 0;
  return global_.add({Allocation::Kind::Heap, 0, 0, size, &storages_.emplace_back(size)}, 1);
}

bool Memory::release(uint64_t address) {
  const auto found = std::ranges::lower_bound(global_.allocations, address, {}, &Allocation::base);
  if (found == global_.allocations.end() || found->base != address ||
      found->kind != Allocation::Kind::Heap)
    return false;
  found->kind = Allocation::Kind::Freed;
  return true;
}

}  // namespace gpu_reduce::ptx::interpreter
