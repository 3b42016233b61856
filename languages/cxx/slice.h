// The request for a slice: what one kernel reaches, through all headers, as plain C for the device.
#pragma once

#include <map>

#include "languages/cxx/unit.h"
#include "support/element.h"

namespace gpu_reduce::cxx {

struct Sliced {
  /// Where a parameter of the new kernel gets its value: from bytes of an argument of the old one.
  struct Parameter {
    enum class Kind : uint8_t {
      Whole,
      Member,  ///< Of a struct.
      Buffer,  ///< It points to a copy of the struct.
    };

    Kind kind = Kind::Whole;
    uint64_t argument = 0, offset = 0;
    Element type = Element::U64;  ///< U8 for a number of more than 64 bits.
  };

  std::string text;                              ///< It needs no header of a library.
  std::vector<Parameter> parameters;             ///< If there is one kernel.
  std::map<std::string, std::string> variables;  ///< Their new names, by their old symbols.
  bool hasLibraryCode = false;                   ///< Whether any of it was in a header.

  static auto fields(auto& self) {
    return std::tie(self.text, self.parameters, self.variables, self.hasLibraryCode);
  }
};

/// Templates are instantiated, calls inlined, and structs split into scalars. Only the functions
/// that nvcc gives every source remain. Fails with what it cannot express.
struct Slice {
  static constexpr std::string_view kName = "slice";
  using Reply = Sliced;

  Unit unit;
  std::string kernel;    ///< As Clang mangles it. Empty for all.
  bool unrolls = false;  ///< Whether short loops go, and the arrays that they index.

  static auto fields(auto& self) { return std::tie(self.unit, self.kernel, self.unrolls); }
};

class Frontend;

// In the worker.
Sliced answer(const Slice& request, Frontend& frontend);

}  // namespace gpu_reduce::cxx
