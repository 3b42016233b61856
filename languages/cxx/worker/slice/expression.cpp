#include "languages/cxx/worker/slice/expression.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace gpu_reduce::cxx::slice {
namespace {

using Form = Expression::Form;

Expression integerLiteral(const llvm::APInt& value, CType type) {
  constexpr uint64_t kLargestDecimal = 9999;
  if (type.bits == 128) {
    const CType half{CType::Kind::Unsigned, 64}, whole = type.withSign(false);
    const Expression high =
        infix(integerLiteral(value.extractBits(64, 64), half).to(whole), "<<", {"64"}, whole);
    return infix(high, "|", integerLiteral(value.trunc(64), half), whole).to(type);
  }
  const std::string suffix =
      std::string(type.isSigned() || type.bits < 32 ? "" : "u") + (type.bits == 64 ? "l" : "");
  if (!type.isSigned())
    return {fmt::format(fmt::runtime(value.ugt(kLargestDecimal) ? "{:#x}{}" : "{}{}"),
                        value.getZExtValue(), suffix),
            type};
  // The digits of the least number are too many for its type.
  if (type.bits >= 32 && value.isMinSignedValue())
    return {fmt::format("{}{} - 1", value.getSExtValue() + 1, suffix), type, Form::Infix};
  return {fmt::format("{}{}", value.getSExtValue(), suffix), type,
          value.isNegative() ? Form::Prefix : Form::Postfix};
}

Expression floatLiteral(const llvm::APFloat& value, CType type) {
  const bool isSingle = type.bits == 32;
  if (!value.isFinite())
    return {fmt::format("{}({:#x})", isSingle ? "__int_as_float" : "__longlong_as_double",
                        value.bitcastToAPInt().getZExtValue()),
            type};
  std::string text = isSingle ? fmt::format("{}", value.convertToFloat())
                              : fmt::format("{}", value.convertToDouble());
  if (text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return {isSingle ? text + "f" : text, type, value.isNegative() ? Form::Prefix : Form::Postfix};
}

}  // namespace

Expression Expression::to(CType wanted) const {
  return wanted == type
             ? *this
             : Expression{"(" + wanted.spelling() + ")" + as(Form::Prefix), wanted, Form::Prefix};
}

std::string Expression::assignedTo(CType wanted) const {
  return wanted.stars > 0 ? to(wanted).text : text;
}

Expression Expression::dereferenced() const {
  return object.empty() ? Expression{"*" + as(Form::Prefix), type.pointee(), Form::Prefix}
                        : Expression{object, type.pointee()};
}

Expression infix(const Expression& left, std::string_view symbol, const Expression& right,
                 CType type) {
  return {fmt::format("{} {} {}", left.as(Form::Prefix), symbol, right.as(Form::Prefix)), type,
          Form::Infix};
}

Expression literal(const llvm::Constant& constant, CType type) {
  if (type.stars > 0)
    return Expression{"0"}.to(type);
  if (isa<llvm::UndefValue>(constant))
    return literal(*llvm::Constant::getNullValue(constant.getType()), type);
  if (type.kind == CType::Kind::Bool)
    return {constant.isZeroValue() ? "false" : "true", type};
  if (const auto* real = dyn_cast<llvm::ConstantFP>(&constant))
    return floatLiteral(real->getValue(), type);
  return integerLiteral(constant.getUniqueInteger(), type);
}

std::string stringLiteral(llvm::StringRef text) {
  std::string quoted;
  llvm::raw_string_ostream(quoted).write_escaped(text);
  return '"' + quoted + '"';
}

}  // namespace gpu_reduce::cxx::slice
