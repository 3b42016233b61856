// Gives the device its own copy of the data that is present. A copy is swapped into the host's
// addresses while a region runs, so that no pointer needs translating.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "oracles/validity/offload/device/queues.h"

namespace gpu_reduce::openacc {

/// What a directive says of one piece of data.
struct Transfer {
  enum class Kind : uint8_t {
    Data,
    Pointer,  ///< Or an array's descriptor. The runtime keeps its copy up to date.
    Value,    ///< Of a firstprivate variable.
  };

  Kind kind = Kind::Data;
  Bytes bytes;
  bool toDevice = false, toHost = false;
  bool mustBePresent = false;
  bool finalizes = false;
};

/// Whether a construct holds the data, or `enter data`.
enum Hold : uint8_t { Structured, Dynamic };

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

  void observe(const Access& access, Place place);
  /// For memory that is freed or used anew.
  void forget(Bytes bytes);

 private:
  struct Mapping {
    Bytes bytes;
    Site directive = 0;
    std::vector<uint8_t> hidden;  ///< The copy that is not at the program's addresses.
    int holds[2] = {};            ///< By Hold.
    bool isShown = false;

    uint8_t* hiddenAt(Address address) { return &hidden[address - bytes.begin]; }
    bool copiesAgree(Bytes part);
    void swap();
  };
  struct Cell {
    Site missed[2] = {};  ///< By Place: the last write, if that copy lacks it.
    Site directive = 0;
  };

  Mapping* overlapping(Bytes bytes);
  Mapping* holding(Bytes bytes);
  Mapping& create(Bytes bytes, Site site);
  void release(Mapping& mapping, Site site);
  void copy(Mapping& mapping, Bytes bytes, Place to, Site site);
  void attach(Bytes pointer);

  Log& log_;
  Queues& queues_;
  uint8_t fill_;
  std::map<Address, Mapping> mappings_;  ///< By their ends.
  std::vector<Mapping*> shown_;
  std::set<Address> attached_;
  Shadow<Cell> shadow_;
};

}  // namespace gpu_reduce::openacc
