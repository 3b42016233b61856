#include "oracles/execution/gpu/context.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <thread>

#include "languages/ptx/parser.h"
#include "oracles/execution/gpu/service_kernels.h"
#include "oracles/toolchain/artifact.h"
#include "support/error.h"

namespace gpu_reduce::gpu {
namespace {

using namespace std::chrono_literals;

constexpr size_t kGuardSize = 16 << 10;
constexpr size_t kAlignment = 512;
constexpr size_t kLeastArena = 8 << 20;
constexpr size_t kPagesAtOnce = 2048;
/// What a loaded module counts for in the cache, beside its text.
constexpr size_t kBytesPerModule = 64 << 10;

/// From this size on, a buffer is restored and compared on the device.
constexpr size_t kLargeBuffer = 4 << 20;

cuda::Address addressOf(const std::shared_ptr<void>& allocation) {
  return reinterpret_cast<cuda::Address>(allocation.get());
}

uint8_t guardByte(const Request& request) { return request.fill != 0 ? request.fill : 0xA5; }

bool isStatelessPtx(const Blob& image) {
  const auto isGlobal = [](const ptx::Variable& variable) {
    return variable.space == ptx::Space::Global;
  };
  try {
    return formatOf(image.view()) == Format::Ptx &&
           std::ranges::none_of(ptx::parse(image).variables, isGlobal);
  } catch (const Error&) {
    return false;
  }
}

bool isInArena(const Argument& argument) {
  return argument.isBuffer && argument.address == 0 && argument.role != Argument::Role::Variable;
}

size_t footprint(const Argument& argument) {
  return isInArena(argument) ? llvm::alignTo(argument.bytes.size(), kAlignment) + 2 * kGuardSize
                             : 0;
}

/// The bytes of an argument, with its pointers and its tensor maps filled in.
std::string contentOf(const cuda::Driver& driver, const Argument& argument,
                      std::span<const uint64_t> addresses) {
  std::string bytes = argument.relocated(addresses);
  for (const TensorMap& map : argument.tensorMaps) {
    if (!driver.cuTensorMapEncodeTiled)
      throw Error("the driver is too old for tensor maps");
    alignas(TensorMap::kSize) std::array<char, TensorMap::kSize> encoded{};
    void* tensor = nullptr;
    bytes.copy(reinterpret_cast<char*>(&tensor), kPointerSize, map.offset);
    if (const cuda::Result result = driver.cuTensorMapEncodeTiled(
            encoded.data(), map.type, map.rank, tensor, map.dimensions.data(), map.strides.data(),
            map.box.data(), map.elementStrides.data(), map.interleave, map.swizzle, map.promotion,
            map.fillsWithNan))
      throw Error("the driver does not take a tensor map: {}", driver.nameOf(result));
    bytes.replace(map.offset, encoded.size(), encoded.data(), encoded.size());
  }
  return bytes;
}

cuda::Result launchClusters(const cuda::Driver& driver, cuda::Handle kernel, const Launch& launch,
                            void** parameters) {
  if (!driver.cuLaunchKernelEx)
    throw Error("the driver is too old for clusters");
  const cuda::LaunchAttribute attributes[] = {
      {cuda::LaunchAttribute::kCluster, {launch.cluster.x, launch.cluster.y, launch.cluster.z}},
      {cuda::LaunchAttribute::kCooperative, {1}}};
  const cuda::LaunchConfiguration configuration{launch.grid,        launch.block,
                                                launch.sharedBytes, nullptr,
                                                attributes,         launch.isCooperative ? 2U : 1U};
  if (launch.cluster.volume() > kLargestCluster / 2)
    driver.check(driver.cuFuncSetAttribute(kernel, cuda::kAllowsLargeClusters, 1));
  return driver.cuLaunchKernelEx(&configuration, kernel, parameters, nullptr);
}

}  // namespace

Context::Context() : prints_(memfd_create("prints", MFD_CLOEXEC)) {
  dup2(prints_.get(), STDOUT_FILENO);
  cuda::Handle context = nullptr;
  driver_.check(driver_.cuInit(0));
  driver_.check(driver_.cuDeviceGet(&device_, 0));
  driver_.check(driver_.cuDevicePrimaryCtxRetain(&context, device_));
  driver_.check(driver_.cuCtxSetCurrent(context));
}

int Context::capability() const {
  int major = 0, minor = 0;
  driver_.check(driver_.cuDeviceGetAttribute(&major, cuda::kCapabilityMajor, device_));
  driver_.check(driver_.cuDeviceGetAttribute(&minor, cuda::kCapabilityMinor, device_));
  return 10 * major + minor;
}

Reply Context::run(const Request& request) {
  Reply reply;
  Resource module;
  std::vector<Resource> allocations;
  try {
    if (!fixed_.map(request.launch, guardByte(request)))
      return {Reply::Status::Displaced, "the addresses of its buffers are not free"};
    if (!setLimits(request.launch.limits))
      return {Reply::Status::Displaced, "the driver does not grant its limits"};
    module = moduleFor(request);
    allocations = place(request, module, reply);
    fill(request.launch, reply.addresses);
    if (request.fill != 0)
      fillSharedMemory(request.fill);
    launch(module, request.launch, reply.addresses);
  } catch (const Error& error) {
    return {.status = Reply::Status::Refused, .error = error.what()};
  }
  await(request.timeLimit, reply);
  if (reply.isFatal()) {
    abandoned_ = std::move(allocations);
    abandoned_.push_back(std::move(module));
  } else if (!request.exactAllocations) {
    readBack(request, reply);
  }
  reply.output = takePrints();
  return reply;
}

bool Context::setLimits(const ContextLimits& limits) {
  for (const auto& [limit, wanted] : {std::pair(cuda::kStackLimit, limits.stack),
                                      {cuda::kPrintLimit, limits.prints},
                                      {cuda::kHeapLimit, limits.heap}}) {
    if (wanted == 0 && !defaultLimits_.contains(limit))
      continue;
    size_t present = 0;
    driver_.check(driver_.cuCtxGetLimit(&present, limit));
    const size_t usual = defaultLimits_.emplace(limit, present).first->second;
    if (const size_t value = wanted != 0 ? wanted : usual;
        value != present && driver_.cuCtxSetLimit(limit, value) != cuda::kSuccess)
      return false;
  }
  return true;
}

Context::Resource Context::moduleFor(const Request& request) {
  const Blob& image = request.image;
  if (!request.launch.isPlain())
    return load(image);
  if (const std::optional<Resource> known = compiled_.find(image.hash()))
    return *known;
  Resource module = load(image);
  if (isStatelessPtx(image))
    compiled_.insert(image.hash(), module, image.size() + kBytesPerModule);
  return module;
}

Context::Resource Context::load(const Blob& image) const {
  const std::string terminated(image.view());
  std::array<char, 4096> log{};
  std::array options = {cuda::kErrorLog, cuda::kErrorLogSize};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes sizes as pointers.
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  cuda::Handle module = nullptr;
  if (const cuda::Result result = driver_.cuModuleLoadDataEx(
          &module, terminated.c_str(), options.size(), options.data(), values.data()))
    throw Error("the driver cannot load it: {} {}", driver_.nameOf(result), log.data());
  return {module, driver_.cuModuleUnload};
}

Context::Resource Context::allocate(size_t size) const {
  cuda::Address address = 0;
  driver_.check(driver_.cuMemAlloc_v2(&address, std::max<size_t>(size, 1)));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): never dereferenced.
  return {reinterpret_cast<void*>(address), [=, this](void*) { driver_.cuMemFree_v2(address); }};
}

void Context::upload(cuda::Address address, const Blob& bytes) const {
  driver_.check(bytes.allZeros() ? driver_.cuMemsetD8_v2(address, 0, bytes.size())
                                 : driver_.cuMemcpyHtoD_v2(address, bytes.data(), bytes.size()));
}

void Context::keepOriginals(const Launch& launch) {
  std::map<Hash, Resource> old = std::exchange(originals_, {});
  for (const Argument& argument : launch.arguments)
    if (argument.bytes.size() >= kLargeBuffer)
      originals_.insert(old.extract(argument.bytes.hash()));
  old.clear();
  for (const Argument& argument : launch.arguments) {
    const Blob& bytes = argument.bytes;
    if (bytes.size() >= kLargeBuffer && !originals_.contains(bytes.hash()))
      upload(addressOf(originals_.emplace(bytes.hash(), allocate(bytes.size())).first->second),
             bytes);
  }
}

cuda::Address Context::addressOfVariable(const Resource& module, const Argument& argument) const {
  cuda::Address address = 0;
  size_t size = 0;
  driver_.cuModuleGetGlobal_v2(&address, &size, module.get(), argument.variable.c_str());
  if (size != argument.bytes.size())
    throw Error("the compiled code has no variable '{}' of {} bytes", argument.variable,
                argument.bytes.size());
  return address;
}

std::vector<Context::Resource> Context::place(const Request& request, const Resource& module,
                                              Reply& reply) {
  if (!request.exactAllocations)
    keepOriginals(request.launch);
  size_t total = 0;
  for (const Argument& argument : request.launch.arguments)
    total += request.exactAllocations ? 0 : footprint(argument);
  if (total > arenaSize_) {
    arena_.reset();
    arenaSize_ = 0;
    arena_ = allocate(std::max(total, kLeastArena));
    arenaSize_ = std::max(total, kLeastArena);
  }
  if (total > 0)
    driver_.check(driver_.cuMemsetD8_v2(addressOf(arena_), guardByte(request), total));

  std::vector<Resource> allocations;
  cuda::Address next = addressOf(arena_) + kGuardSize;
  for (const Argument& argument : request.launch.arguments) {
    cuda::Address& address =
        reply.addresses.emplace_back(std::exchange(next, next + footprint(argument)));
    if (argument.role == Argument::Role::Variable)
      address = addressOfVariable(module, argument);
    else if (!isInArena(argument))
      address = argument.address;
    else if (request.exactAllocations)
      address = addressOf(allocations.emplace_back(allocate(argument.bytes.size())));
  }
  return allocations;
}

void Context::fill(const Launch& launch, const std::vector<uint64_t>& addresses) const {
  for (const auto& [argument, address] : llvm::zip(launch.arguments, addresses)) {
    const Blob& bytes = argument.bytes;
    if (!argument.isBuffer || bytes.size() == 0)
      continue;
    if (!argument.pointers.empty())
      upload(address, Blob(contentOf(driver_, argument, addresses)));
    else if (const auto original = originals_.find(bytes.hash()); original != originals_.end())
      driver_.check(driver_.cuMemcpyDtoD_v2(address, addressOf(original->second), bytes.size()));
    else
      upload(address, bytes);
  }
}

void Context::launch(const Resource& module, const Launch& launch,
                     const std::vector<uint64_t>& addresses) const {
  cuda::Handle kernel = nullptr;
  if (driver_.cuModuleGetFunction(&kernel, module.get(), launch.kernel.c_str()) != cuda::kSuccess)
    throw Error("the compiled code has no kernel '{}'", launch.kernel);
  std::vector<std::string> values(launch.parameterCount());
  std::vector<void*> parameters;
  for (size_t i = 0; i < values.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    values[i] = argument.isBuffer ? toBytes(addresses[i], kPointerSize)
                                  : contentOf(driver_, argument, addresses);
    parameters.push_back(values[i].data());
  }
  cuda::Result result = driver_.cuFuncSetAttribute(kernel, cuda::kDynamicSharedLimit,
                                                   static_cast<int>(launch.sharedBytes));
  if (result == cuda::kSuccess && launch.cluster != Dim3())
    result = launchClusters(driver_, kernel, launch, parameters.data());
  else if (result == cuda::kSuccess && launch.isCooperative)
    result = driver_.cuLaunchCooperativeKernel(kernel, launch.grid.x, launch.grid.y, launch.grid.z,
                                               launch.block.x, launch.block.y, launch.block.z,
                                               launch.sharedBytes, nullptr, parameters.data());
  else if (result == cuda::kSuccess)
    result = driver_.cuLaunchKernel(kernel, launch.grid.x, launch.grid.y, launch.grid.z,
                                    launch.block.x, launch.block.y, launch.block.z,
                                    launch.sharedBytes, nullptr, parameters.data(), nullptr);
  if (result != cuda::kSuccess)
    throw Error("the driver cannot launch it with this block and shared memory: {}",
                driver_.nameOf(result));
}

const Context::Resource& Context::serviceKernels() {
  if (!serviceKernels_)
    serviceKernels_ = load(Blob(std::string(kServiceKernels)));
  return serviceKernels_;
}

void Context::fillSharedMemory(uint8_t fill) {
  const auto attribute = [&](int which) {
    int value = 0;
    driver_.check(driver_.cuDeviceGetAttribute(&value, which, device_));
    return static_cast<uint32_t>(value);
  };
  launch(serviceKernels(),
         {.kernel = "fill",
          .grid = {2 * attribute(cuda::kMultiprocessorCount)},
          .block = {kServiceThreads},
          .sharedBytes = attribute(cuda::kLargestSharedMemory),
          .arguments = {Argument::scalar(fill * 0x01010101U, Element::U32)}},
         {});
}

void Context::await(Seconds timeLimit, Reply& reply) const {
  const Clock::time_point start = Clock::now();
  cuda::Result result = cuda::kNotReady;
  while (result == cuda::kNotReady && reply.time < timeLimit) {
    if (reply.time > 1ms)
      std::this_thread::sleep_for(200us);
    // The time is taken first, so that a worker that was not scheduled does not see a hang.
    reply.time = Clock::now() - start;
    result = driver_.cuStreamQuery(nullptr);
  }
  if (result == cuda::kSuccess)
    result = driver_.cuStreamSynchronize(nullptr);  // This flushes printf.
  if (result == cuda::kSuccess)
    return;
  reply.status = result == cuda::kNotReady ? Reply::Status::Hung : Reply::Status::Faulted;
  reply.error = driver_.nameOf(result);
}

std::string_view Context::download(cuda::Address address, size_t size) {
  staging_.resize(std::max(size, staging_.size()));
  driver_.check(driver_.cuMemcpyDtoH_v2(staging_.data(), address, size));
  return {staging_.data(), size};
}

bool Context::guardIntact(cuda::Address guard, uint8_t fill) {
  return download(guard, kGuardSize).find_first_not_of(static_cast<char>(fill)) ==
         std::string_view::npos;
}

std::string Context::pagesToRead(cuda::Address address, const Blob& before) {
  const size_t wholePages = before.size() / Overlay::kPageSize;
  std::string flags(llvm::divideCeil(before.size(), Overlay::kPageSize), 1);
  const auto original = originals_.find(before.hash());
  if (original == originals_.end())
    return flags;
  const Resource found = allocate(wholePages);
  upload(addressOf(found), Blob::zeros(wholePages));
  launch(serviceKernels(),
         {.kernel = "compare",
          .grid = {static_cast<uint32_t>(wholePages)},
          .block = {kServiceThreads},
          .arguments = std::vector(3, Argument::buffer({}, Element::U8))},
         {address, addressOf(original->second), addressOf(found)});
  return flags.replace(0, wholePages, download(addressOf(found), wholePages));
}

void Context::readBack(const Request& request, Reply& reply) {
  for (size_t i = 0; i < request.launch.arguments.size(); ++i) {
    const Argument& argument = request.launch.arguments[i];
    Overlay& buffer = reply.buffers.emplace_back(argument.isBuffer ? argument.bytes : Blob());
    const cuda::Address address = reply.addresses[i];
    const std::string flags = pagesToRead(address, buffer.base());
    for (size_t page = flags.find(1); page != std::string::npos;
         page = flags.find(1, page + kPagesAtOnce)) {
      const size_t offset = page * Overlay::kPageSize;
      const size_t pages = std::string_view(flags).substr(page, kPagesAtOnce).rfind(1) + 1;
      buffer.setPages(page, download(address + offset,
                                     std::min(pages * Overlay::kPageSize, buffer.size() - offset)));
    }
    if (argument.isBuffer)
      argument.restorePointers(reply.addresses, buffer);
    if (isInArena(argument) && !(guardIntact(address - kGuardSize, guardByte(request)) &&
                                 guardIntact(address + buffer.size(), guardByte(request)))) {
      reply.status = Reply::Status::Overran;
      reply.error = fmt::format("it writes outside the {} bytes of argument {}", buffer.size(), i);
    }
  }
}

std::string Context::takePrints() const {
  std::fflush(stdout);
  std::string text(lseek(prints_.get(), 0, SEEK_CUR), '\0');
  text.resize(std::max<ssize_t>(0, pread(prints_.get(), text.data(), text.size(), 0)));
  lseek(prints_.get(), 0, SEEK_SET);
  return text;
}

}  // namespace gpu_reduce::gpu
