// Requests to build a kernel without optimisation, as PTX in which all that the source leaves
// undefined is checked and the places of interest are marked.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "languages/cxx/unit.h"

namespace gpu_reduce::cxx {

/// What a pointer is based on, as far as its own function tells. There is a bit for each of that
/// function's parameters, one for each of its `__restrict__` locals, and one for all globals.
struct Provenance {
  static constexpr unsigned kFirstLocal = 40, kMostLocals = 23;
  static constexpr uint64_t kGlobal = uint64_t{1} << 63;

  uint64_t surely = 0, maybe = 0;
};

/// What a function promises of what those bits stand for.
struct Promises {
  uint64_t exclusive = 0;  ///< What is written is reached through this pointer only, or not at all.
  uint64_t unread = 0, unwritten = 0;

  bool any() const { return (exclusive | unread | unwritten) != 0; }
};

/// What one PTX instruction stands for.
struct Mark {
  enum class Kind : uint8_t {
    Check,    ///< It ends the run if the source breaks `rule`.
    Poison,   ///< It reads an unwritten register, in place of a value that `rule` leaves undefined.
    Barrier,  ///< A barrier for the whole block comes next.
    Risk,     ///< It notes that the source does what `deed` says. See Doubt::isRisk.
    Enter,    ///< A function starts, with its `promises`.
    Leave,
    Call,      ///< A call comes next, with these `pointers` for its arguments.
    Restrict,  ///< A local pointer starts to be exclusive.
    Unrestrict,
    Read,  ///< It writes the address of the access that comes next, and `pointers` has its
           ///< pointer if any promise may concern that.
    Write,
    Reached,  ///< The statement at `site` runs.
    Value,    ///< Likewise, and it writes what the statement computed.
    True,     ///< It is enabled where the condition of the statement at `site` holds.
    False,    ///< It is enabled where that does not hold.
  };

  /// The line of a marked instruction ends in this, and the mark's index.
  static constexpr std::string_view kComment = "// mark ";

  Kind kind = Kind::Check;
  std::string rule;
  std::string deed;  ///< Goes on from the name of a thread: "divides by zero".
  size_t site = 0;

  uint64_t size = 0;
  std::string type;  ///< Of an access, unless it may alias any other.
  std::vector<Provenance> pointers;
  Promises promises;

  static auto fields(auto& self) {
    return std::tie(self.kind, self.rule, self.deed, self.site, self.size, self.type, self.pointers,
                    self.promises);
  }
};

/// Something that lets a compiler change the result, though no run can show it.
struct Doubt {
  std::string rule;
  std::string message;  ///< Complete, with the line.

  bool isRisk = false;  ///< It is common and mostly harmless, and counts only if the sides differ.

  static auto fields(auto& self) { return std::tie(self.rule, self.message, self.isRisk); }
};

/// As in the interpreter.
struct Padding {
  std::string always, atTimes;

  static auto fields(auto& self) { return std::tie(self.always, self.atTimes); }
};

/// The classes of libraries through which the threads of a block or a warp work together.
struct Collectives {
  bool isUsed = false;
  std::set<uint64_t> widths;  ///< Of the blocks that they are made for.

  static auto fields(auto& self) { return std::tie(self.isUsed, self.widths); }
};

/// What the source says of a kernel, and its PTX does not.
struct KernelFacts {
  std::vector<Padding> padding;  ///< By parameter.
  Collectives collectives;

  static auto fields(auto& self) { return std::tie(self.padding, self.collectives); }
};

/// The bytes [begin, end) of the main file.
struct Site {
  size_t begin = 0, end = 0;
  /// A declaration that has no code counts as reached if the statement around it is.
  bool isInert = false;
};

struct Lowered {
  std::string ptx;
  std::vector<Mark> marks;
  std::vector<Doubt> doubts;
  /// The statements, or IR instructions, if they were asked for. Those that nest, outermost first.
  std::vector<Site> sites;

  std::map<std::string, KernelFacts> kernels;
  /// The first error in the functions that were left out because they do not compile.
  std::string error;

  static auto fields(auto& self) {
    return std::tie(self.ptx, self.marks, self.doubts, self.sites, self.kernels, self.error);
  }
};

/// What nvcc's flags let single precision get away with.
struct Approximations {
  bool functions = false, division = false, roots = false;
};

/// Fails with the first diagnostic that is outside of all functions.
struct LowerCuda {
  static constexpr std::string_view kName = "lower CUDA";
  using Reply = Lowered;

  Unit unit;
  std::string libdevice;  ///< The path of the toolkit's bitcode, if there is any.
  bool withSites = false;
  Approximations approximations;

  static auto fields(auto& self) {
    return std::tie(self.unit, self.libdevice, self.withSites, self.approximations);
  }
};

/// Fails if LLVM's parser or verifier rejects the module, or it is not for NVPTX.
struct LowerIr {
  static constexpr std::string_view kName = "lower IR";
  using Reply = Lowered;

  File file;
  std::string architecture;  ///< "sm_90"; if empty, what the functions say.
  std::string libdevice;
  bool withSites = false;

  static auto fields(auto& self) {
    return std::tie(self.file, self.architecture, self.libdevice, self.withSites);
  }
};

/// Writes an object file for this machine. Fails with the first diagnostic.
struct CompileHost {
  static constexpr std::string_view kName = "compile for the host";
  using Reply = bool;

  Unit unit;
  std::string output;
  bool zeroesLocals = false;          ///< Or else a local without a value holds a pattern.
  std::vector<std::string> warnings;  ///< Each without its -W.
  std::string name;  ///< What a unit of CUDA registers in place of its kernels' code.

  static auto fields(auto& self) {
    return std::tie(self.unit, self.output, self.zeroesLocals, self.warnings, self.name);
  }
};

class Frontend;

// In the worker.
Lowered answer(const LowerCuda& request, Frontend& frontend);
Lowered answer(const LowerIr& request, Frontend& frontend);
bool answer(const CompileHost& request, Frontend& frontend);

}  // namespace gpu_reduce::cxx
