// The simulated device: runs regions on the host's thread, and hands each access to the checks.
#pragma once

#include <span>

#include "oracles/validity/offload/device/loops.h"
#include "oracles/validity/offload/device/memory.h"

namespace gpu_reduce::offload {

/// One directive, as it is executed.
struct Request {
  Site site = 0;
  std::vector<Transfer> transfers;
  Order order;
  Hold hold = Structured;  ///< Of a construct's data.
};

class SimulatedDevice {
 public:
  SimulatedDevice();
  /// The one of this process, which lasts as long as any of the program's code may run.
  static SimulatedDevice& instance() {
    static auto* const device = new SimulatedDevice;
    return *device;
  }

  /// For the next region.
  void copyImplicitly(Bytes scalar) { implicitCopies_.push_back(scalar); }
  void launch(Request request, void (*region)(void*), std::span<void*> arguments);
  void beginData(Request request);
  void endData();
  void enterData(const Request& request);
  void exitData(const Request& request);
  void update(const Request& request);
  /// Whether the queue is done. Work takes a few polls, so that one which is ignored orders
  /// nothing.
  bool poll(int queue, Site site);
  bool isPresent(Bytes bytes) { return isShared_ || memory_.isPresent(bytes); }

  // With shared memory, the device has the host's addresses.

  /// Null if the data is not present.
  void* deviceAddressOf(void* host);
  void expose(void* host) { memory_.expose(Address(host)); }
  void* hostAddressOf(void* device);
  void* allocateOnDevice(size_t size);
  void freeOnDevice(void* block);
  void associate(Bytes host, void* block, Site site);
  void dissociate(void* host, Site site);
  void declare(Bytes array, Site site);
  /// Either address may be the device's.
  void copy(void* to, const void* from, size_t size, const Order& order, Site site);

  /// While the count is positive, the program holds a lock, and its accesses are atomic.
  void countLock(int change) { locks_ += change; }
  bool isInRegion() const { return region_ != nullptr; }

  void observe(Access access);
  void observeOutput(Site site);
  void enterFunction(Bytes frame);
  void exitFunction() { --depth_; }
  void allocate(Bytes block, bool isBlank);
  void free(Bytes block);
  /// For a private variable, which each iteration may get anew.
  void unset(Bytes variable) const;

  Loops& loops() { return loops_; }

 private:
  struct Region {
    Address stackTop;
    int depth;
    Bytes arguments;
    std::span<const Transfer> transfers;
    std::map<Address, Address> heap;  ///< From the ends of its own blocks to their starts.
    /// For the start of each mapping to which it has read a pointer: 0 if any of those was the
    /// device's, and else where it read one of the host's.
    std::map<Address, Site> ways;
  };

  template <typename Action>
  void forEachTransfer(const Request& request, Action action);
  void run(void (*region)(void*), void* arguments) const;
  /// Of what the region has computed since the last call.
  void checkArithmetic(Site site);
  void observeOnDevice(const Access& access);
  /// False if the address is not one of the device.
  bool observeByDeviceAddress(Access access);
  void followPointers(const Access& access, bool isMapped);
  bool isPassed(Bytes bytes, Transfer::Kind kind) const;
  bool mayReach(Bytes bytes) const;

  const bool isShared_;
  const uint8_t fill_;
  std::vector<Bytes> constants_, statics_;

  Log log_;
  Queues queues_{log_};
  Memory memory_{log_, queues_, fill_};
  Loops loops_{log_};
  std::vector<Request> dataRegions_;
  std::vector<Bytes> implicitCopies_;
  unsigned polls_ = 0;
  int locks_ = 0;
  Region* region_ = nullptr;
  int depth_ = 0;  ///< Of calls.
};

}  // namespace gpu_reduce::offload
