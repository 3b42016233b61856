// The messages between gpu-reduce and its GPU worker. The worker first sends a Presence, and
// then answers each request with a reply.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reducer/case.h"
#include "support/overlay.h"
#include "support/process.h"

namespace gpu_reduce::gpu {

/// Whether a machine has a GPU.
struct Presence {
  int capability = 0;   ///< 90 for Hopper. 0 if there is none.
  std::string absence;  ///< Why there is none.

  static auto fields(auto& self) { return std::tie(self.capability, self.absence); }
  explicit operator bool() const { return capability > 0; }
};

struct Request {
  Blob image;  ///< A cubin, a fatbin or PTX.
  Launch launch;
  Seconds timeLimit{1};
  /// If not 0, shared memory and the guards around buffers are filled with this first. A kernel
  /// whose results depend on it reads what it should not.
  uint8_t fill = 0;
  /// Gives each buffer an allocation of its own in place of guards, so that a sanitizer knows it.
  /// The buffers are then not read back.
  bool exactAllocations = false;
};

struct Reply {
  enum class Status : uint8_t {
    Finished,
    Overran,    ///< It finished, but changed a guard.
    Refused,    ///< The driver would not load or launch it.
    Faulted,    ///< After this and those that follow, the worker exits.
    Displaced,  ///< It takes a new worker: this one has used its addresses or its limits.
    Hung,
  };

  Status status = Status::Finished;
  std::string error;
  std::vector<Overlay> buffers;     ///< One for each argument.
  std::vector<uint64_t> addresses;  ///< Likewise.
  std::string output;
  Seconds time{};

  bool isFatal() const { return status >= Status::Faulted; }
};

/// What a kernel takes from the device's heap stays taken for as long as the context lives, and the
/// next run must find that heap as a new process does.
bool endsWorker(const Request& request, const Reply& reply);

/// Both ends remember the large buffers of the last request that had any, so that they cross the
/// pipe once.
using Memory = std::map<Hash, Blob>;

/// The decoders throw an Error for a damaged message.
std::string encode(const Request& request, Memory& memory);
Request decodeRequest(const Blob& message, Memory& memory);

/// Only the pages that the kernel changed are sent.
std::string encode(const Reply& reply);
Reply decodeReply(const Blob& message, const Request& request);

}  // namespace gpu_reduce::gpu
