// Expressions of C, as text with a type.
#pragma once

#include <llvm/IR/Constants.h>

#include "languages/cxx/worker/slice/types.h"

namespace gpu_reduce::cxx::slice {

struct Expression {
  /// How tightly it binds. Operators of two operands always get parentheses among themselves.
  enum class Form : uint8_t { Infix, Prefix, Postfix };

  std::string text;
  CType type;
  Form form = Form::Postfix;
  std::string object;  ///< What a pointer points to, if there is a plainer way to say so than `*`.

  /// In parentheses if it binds less tightly than that.
  std::string as(Form wanted) const { return form < wanted ? "(" + text + ")" : text; }

  /// With a cast, unless it has that type.
  Expression to(CType wanted) const;

  /// For a place that converts it by itself, such as the right side of `=`.
  std::string assignedTo(CType wanted) const;

  Expression dereferenced() const;
};

Expression infix(const Expression& left, std::string_view symbol, const Expression& right,
                 CType type);

/// Of a number or a null pointer. Any value will do for `undef`.
Expression literal(const llvm::Constant& constant, CType type);

/// In quotes.
std::string stringLiteral(llvm::StringRef text);

}  // namespace gpu_reduce::cxx::slice
