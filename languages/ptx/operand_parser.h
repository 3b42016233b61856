// The grammar of operands and constant expressions.
#pragma once

#include <vector>

#include "languages/ptx/lexer.h"
#include "languages/ptx/scopes.h"
#include "languages/ptx/syntax.h"

namespace gpu_reduce::ptx {

class OperandParser {
 public:
  OperandParser(Lexer& lexer, Scopes& scopes) : lexer_(lexer), scopes_(scopes) {}

  /// Any operand. Parentheses make a List in a call, and group a constant anywhere else.
  Operand operand(bool inCall = false);

  /// One or more operands, with commas between them.
  std::vector<Operand> operands(bool inCall = false);

  /// A name or a constant, with the prefixes that it may have, but no offset.
  Operand term();

 private:
  Operand bracketed(Operand::Kind kind, std::string_view close);
  Operand address();
  Operand expression(int lowestPrecedence = 0);
  Operand parenthesised();
  Operand prefixed(std::string_view sign);
  Operand require(std::optional<Operand> result, std::string_view sign) const;
  Operand element(Operand array);
  Operand name();
  Operand number();

  Lexer& lexer_;
  Scopes& scopes_;
  unsigned depth_ = 0;
};

}  // namespace gpu_reduce::ptx
