// Gives the device its own copy of the data that is present. A copy is swapped into the host's
// addresses while a region runs, so that no pointer needs translating.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "oracles/validity/offload/device/queues.h"

namespace gpu_reduce::offload {

/// What a directive says of one piece of data.
struct Transfer {
  enum class Kind : uint8_t {
    Data,
    Pointer,        ///< Or an array's descriptor. The runtime keeps its copy up to date.
    Value,          ///< Of a firstprivate variable.
    DeviceAddress,  ///< That the program gives for one.
  };

  Kind kind = Kind::Data;
  Bytes bytes;
  bool toDevice = false, toHost = false;
  bool mustBePresent = false;
  bool finalizes = false;
  bool always = false;      ///< It is copied even if it is present.
  bool isImplicit = false;  ///< So it is enough that a part is present.
};

/// Whether a construct holds the data, or `enter data`, or the `declare` of an allocatable.
enum Hold : uint8_t { Structured, Dynamic, Declared };

class Memory {
 public:
  Memory(Log& log, Queues& queues, uint8_t fill) : log_(log), queues_(queues), fill_(fill) {}

  void enter(const Transfer& transfer, Hold hold, Site site);
  void exit(const Transfer& transfer, Hold hold, Site site);
  void update(const Transfer& transfer, Site site);

  bool isPresent(Bytes bytes) { return holding(bytes) != nullptr; }

  /// Of the mapping that holds the address, or 0.
  Address startOf(Address address);
  /// Whether a pointer in mapped data is attached, or was set on the device.
  bool pointsToDevice(Bytes pointer);

  /// Swaps in the device's copy of what holds these bytes, and says whether there is one.
  bool show(Bytes bytes);
  /// Whether that was done already.
  bool isShown(Bytes bytes);
  void hideAll();

  // Addresses of the device are those of the copies, and of blocks that only it has.

  /// Of present data, or else 0.
  Address deviceAddressOf(Address host);
  /// Says that a library may set the device's copy unseen.
  void expose(Address host);
  /// Of the data that a copy belongs to, or 0. The copy is then at its own address.
  Address hostAddressOf(Address device);
  bool isOfDevice(Address address) const;
  Address allocate(size_t size);
  void free(Address block);
  /// Makes a block the device's copy of the host's bytes.
  void associate(Bytes host, Address block, Site site);
  /// For an array of `declare` that has just been allocated.
  void declare(Bytes array, Site site);

  void observe(const Access& access, Place place);
  /// For memory that is freed or used anew.
  void forget(Bytes bytes);

 private:
  struct Mapping {
    Bytes bytes;
    Site directive = 0;
    Bytes hidden;  ///< The copy that is not at the program's addresses.
    bool ownsCopy = true;
    int holds[3] = {};  ///< By Hold.
    bool isShown = false;

    uint8_t* hiddenAt(Address address) { return hidden.data() + (address - bytes.begin); }
    bool copiesAgree(Bytes part);
    void swap();
  };
  struct Cell {
    Site missed[2] = {};  ///< By Place: the last write, if that copy lacks it.
    Site directive = 0;
  };

  Mapping* overlapping(Bytes bytes);
  Mapping* holding(Bytes bytes);
  Mapping& create(Bytes bytes, Site site, Address block = 0);
  void erase(Mapping& mapping);
  void release(Mapping& mapping, Site site);
  void copy(Mapping& mapping, Bytes bytes, Place to, Site site);
  void attach(Bytes pointer);

  Log& log_;
  Queues& queues_;
  uint8_t fill_;
  std::map<Address, Mapping> mappings_;             ///< By their ends.
  std::map<Address, Mapping*> copies_;              ///< By the ends of their hidden bytes.
  std::map<Address, std::vector<uint8_t>> blocks_;  ///< By their starts.
  std::vector<Mapping*> shown_;
  std::set<Address> attached_;
  Shadow<Cell> shadow_;
};

}  // namespace gpu_reduce::offload
