// Plants marks in a module of LLVM IR and compiles it: the steps that CUDA and IR have in common.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "languages/cxx/lowering.h"

namespace gpu_reduce::cxx {

struct Rule {
  std::string_view name, deed;
};

/// A mark is inline assembly without a branch, so that it changes neither the blocks nor which
/// lanes run together. It goes before `place`, and takes its source location.
class Marker {
 public:
  /// Drops all that no kernel can reach.
  explicit Marker(llvm::Module& module);

  void check(llvm::Instruction* place, llvm::Value* broken, const Rule& rule);
  /// Likewise, but not if that depends on uninitialised bits, which count where they matter.
  void checkUnlessUnset(llvm::Instruction* place, llvm::Value* broken, const Rule& rule);
  /// Ends the run if any bit of the scalar is uninitialised.
  void checkInitialised(llvm::Instruction* place, llvm::Value* scalar, const Rule& rule);
  /// Notes a risk if the condition holds, or if any bit of the scalar is uninitialised.
  void tolerate(llvm::Instruction* place, llvm::Value* condition, const Rule& rule);
  void tolerateUnset(llvm::Instruction* place, llvm::Value* scalar, const Rule& rule);

  /// A scalar that the interpreter takes for uninitialised, and that LLVM cannot fold.
  llvm::Value* unset(llvm::Instruction* place, llvm::Type* type, const Rule& rule);
  /// Likewise, but `spread` passes it on whole, where masking would hide uninitialised bits.
  llvm::Value* poison(llvm::Instruction* place, llvm::Type* type, const Rule& rule);
  /// The result, or poison if the operand is.
  static llvm::Value* spread(llvm::Instruction* place, llvm::Value* result, llvm::Value* operand);
  static llvm::Value* freeze(llvm::Instruction* place, llvm::Value* scalar);

  /// A copy that LLVM cannot fold.
  static llvm::Value* opaque(llvm::Instruction* place, llvm::Value* scalar);

  void announce(llvm::Instruction* place, Mark mark);
  void accessed(llvm::Instruction* place, llvm::Value* pointer, Mark mark);

  void reached(llvm::Instruction* place, size_t site);
  /// Like reached, unless the value is a number.
  void computed(llvm::Instruction* place, llvm::Value* value, size_t site);
  /// The branch decides a statement's condition if it goes to this successor.
  void decided(llvm::BranchInst* branch, unsigned successor, bool holds, size_t site);

  /// Notes inline assembly that needs a `volatile` or a clobber that it lacks.
  void examineAssembly(const llvm::Function& function);
  /// Each rule is kept once.
  void doubt(const llvm::Instruction& place, std::string rule, std::string_view what,
             bool isRisk = false);
  void risk(const llvm::Instruction& place, std::string rule, std::string_view what) {
    doubt(place, std::move(rule), what, /*isRisk=*/true);
  }

  /// Links libdevice if the module needs it, and generates PTX. Throws an Error if that fails.
  Lowered finish(const std::string& architecture, const std::string& libdevice);

  static bool isScalar(const llvm::Type* type);

 private:
  llvm::CallInst* plant(llvm::Instruction* place, std::string_view code, Mark mark,
                        llvm::Value* input = nullptr, llvm::Type* result = nullptr);
  void prepare(llvm::Instruction& instruction);

  llvm::Module& module_;
  Lowered lowered_;
};

/// The offset at which each line of a text starts, from the first on.
std::vector<size_t> lineStarts(std::string_view text);

}  // namespace gpu_reduce::cxx
