// Gives the values of LLVM IR the types of C that they lack: a sign, and what a pointer points to.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Operator.h>

#include <optional>
#include <string>
#include <vector>

namespace gpu_reduce::cxx::slice {

/// Throws an Error that says what a slice cannot express.
[[noreturn]] void cannotExpress(const llvm::Twine& what);

struct CType {
  enum class Kind : uint8_t { Void, Bool, Signed, Unsigned, Float };

  Kind kind = Kind::Unsigned;
  unsigned bits = 8;
  unsigned stars = 0;

  /// A pointer is one to bytes.
  static CType of(const llvm::Type& type, bool isSigned = false);

  bool isInteger() const { return stars == 0 && (kind == Kind::Signed || kind == Kind::Unsigned); }
  bool isSigned() const { return stars == 0 && kind == Kind::Signed; }
  uint64_t bytes() const { return stars > 0 ? 8 : (bits + 7) / 8; }
  CType pointer() const { return {kind, bits, stars + 1}; }
  CType pointee() const { return {kind, bits, stars - 1}; }
  CType withSign(bool hasSign) const;

  /// Whether memory of this type can be loaded as that of the IR.
  bool holds(const llvm::Type& type) const;
  std::string spelling() const;

  bool operator==(const CType&) const = default;
};

/// A function of the toolkit, or the kernel, as the source declares it.
struct Signature {
  struct Parameter {
    std::optional<CType> type;  ///< Nothing for a struct, or a pointer to one.
    std::string spelling;       ///< Without `const`.
  };

  std::string name;
  std::optional<CType> result;
  std::vector<Parameter> parameters;
};

/// By symbol.
using Signatures = llvm::StringMap<Signature>;

/// What a step from a pointer adds to it, in bytes.
struct Offset {
  std::vector<std::pair<const llvm::Value*, int64_t>> strides;
  int64_t constant = 0;
};

Offset offsetOf(const llvm::GEPOperator& step);

/// Any choice gives the same program. A good one needs few casts.
class Types {
 public:
  explicit Types(const Signatures& signatures) : signatures_(signatures) {}

  CType of(const llvm::Value& value);

 private:
  CType infer(const llvm::Value& value);
  CType inferInteger(const llvm::Value& value);
  CType inferPointer(const llvm::Value& value);
  std::optional<CType> declared(const llvm::Value& value) const;
  /// Of the first load or store through the pointer, or through one that comes from it.
  std::optional<CType> accessedThrough(const llvm::Value& pointer) const;

  const Signatures& signatures_;
  llvm::DenseMap<const llvm::Value*, CType> known_;
};

}  // namespace gpu_reduce::cxx::slice
