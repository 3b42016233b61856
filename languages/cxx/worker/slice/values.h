// Says in C what each value of the IR is: a variable's name, or the expression that computes it.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include <map>

#include "languages/cxx/worker/slice/expression.h"
#include "languages/cxx/worker/slice/vocabulary.h"

namespace gpu_reduce::cxx::slice {

class Values {
 public:
  Values(const Signatures& signatures, Vocabulary& vocabulary);

  const Signatures& signatures() const { return signatures_; }
  Vocabulary& vocabulary() const { return vocabulary_; }
  CType typeOf(const llvm::Value& value) { return types_.of(value); }

  /// Chooses the instructions that get no statement, and stand in that of their user.
  void fold(const llvm::Function& function);
  bool isFolded(const llvm::Value& value) const { return folded_.contains(&value); }

  /// No two values have the same, whatever their scopes.
  const std::string& nameOf(const llvm::Value& value);
  std::string freshName(llvm::StringRef wish);

  /// As its users see it.
  Expression of(const llvm::Value& value);
  /// Likewise, with that type. It must have the width of the value.
  Expression as(const llvm::Value& value, CType type);
  std::string assignedTo(const llvm::Value& value, CType type);

  /// What an instruction or a constant expression computes.
  Expression compute(const llvm::User& operation);

  /// What a load or a store of that type accesses.
  Expression object(const llvm::Value& pointer, CType type, bool isVolatile);

  /// The variables and the defined functions that were named so far, in that order.
  const llvm::SetVector<const llvm::GlobalValue*>& globals() const { return globals_; }

  /// How many elements a local or a global variable has. Nothing if it is declared as a scalar.
  std::optional<uint64_t> lengthOf(const llvm::Value& variable);

 private:
  Expression addressOf(const llvm::Value& variable);
  Expression arithmetic(const llvm::User& operation);
  Expression comparison(const llvm::CmpInst& comparison);
  Expression conversion(const llvm::User& operation);
  Expression choice(const llvm::SelectInst& select);
  Expression step(const llvm::GEPOperator& step);

  const Signatures& signatures_;
  Vocabulary& vocabulary_;
  Types types_;
  llvm::DenseSet<const llvm::Value*> folded_;
  std::map<const llvm::Value*, std::string> names_;
  llvm::StringMap<unsigned> taken_;  ///< With the last number that was put behind each.
  llvm::SetVector<const llvm::GlobalValue*> globals_;
};

}  // namespace gpu_reduce::cxx::slice
