#include "support/element.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Error.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace gpu_reduce {
namespace {

struct Row {
  std::string_view name;
  unsigned bytes;
  const llvm::fltSemantics& (*format)() = nullptr;
};

/// In the order of Element.
constexpr std::array<Row, 12> kElements = {{{"i8", 1},
                                            {"i16", 2},
                                            {"i32", 4},
                                            {"i64", 8},
                                            {"u8", 1},
                                            {"u16", 2},
                                            {"u32", 4},
                                            {"u64", 8},
                                            {"f16", 2, llvm::APFloat::IEEEhalf},
                                            {"bf16", 2, llvm::APFloat::BFloat},
                                            {"f32", 4, llvm::APFloat::IEEEsingle},
                                            {"f64", 8, llvm::APFloat::IEEEdouble}}};

const Row& rowOf(Element element) { return kElements[static_cast<size_t>(element)]; }

std::optional<uint64_t> parseFloat(Element element, llvm::StringRef text) {
  llvm::APFloat value(rowOf(element).format());
  const auto status =
      llvm::expectedToOptional(value.convertFromString(text, llvm::APFloat::rmNearestTiesToEven));
  if (!status || (*status & llvm::APFloat::opOverflow))
    return std::nullopt;
  return value.bitcastToAPInt().getZExtValue();
}

}  // namespace

std::optional<Element> elementNamed(std::string_view name) {
  const auto* row = std::ranges::find(kElements, name, &Row::name);
  return row == kElements.end() ? std::nullopt : std::optional(Element(row - kElements.begin()));
}

std::string_view nameOf(Element element) { return rowOf(element).name; }

std::vector<std::string_view> elementNames() {
  std::vector<std::string_view> names(kElements.size());
  std::ranges::transform(kElements, names.begin(), &Row::name);
  return names;
}

unsigned bytesOf(Element element) { return rowOf(element).bytes; }
bool isFloat(Element element) { return element >= Element::F16; }
bool isSigned(Element element) { return element <= Element::I64; }
Element unsignedOf(unsigned bytes) { return *elementNamed(fmt::format("u{}", 8 * bytes)); }

uint64_t toBits(std::string_view bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
  return bits;
}

std::string toBytes(uint64_t bits, unsigned size) {
  return {reinterpret_cast<const char*>(&bits), size};
}

double valueOf(Element element, uint64_t bits) {
  const unsigned width = 8 * bytesOf(element);
  if (isFloat(element))
    return llvm::APFloat(rowOf(element).format(), llvm::APInt(width, bits)).convertToDouble();
  return isSigned(element) ? static_cast<double>(llvm::SignExtend64(bits, width))
                           : static_cast<double>(bits);
}

std::optional<uint64_t> parseElement(Element element, std::string_view text) {
  const unsigned width = 8 * bytesOf(element);
  llvm::StringRef digits = text;
  const bool exact = digits.consume_front_insensitive("0x");
  if (!exact && isFloat(element))
    return parseFloat(element, digits);
  if (!exact && isSigned(element)) {
    int64_t value = 0;
    if (!llvm::to_integer(digits, value, 10) || !llvm::isIntN(width, value))
      return std::nullopt;
    return value & llvm::maxUIntN(width);
  }
  uint64_t bits = 0;
  if (!llvm::to_integer(digits, bits, exact ? 16 : 10) || !llvm::isUIntN(width, bits))
    return std::nullopt;
  return bits;
}

std::string formatElement(Element element, uint64_t bits) {
  if (element == Element::F64)
    return fmt::to_string(valueOf(element, bits));
  if (isFloat(element))
    return fmt::to_string(static_cast<float>(valueOf(element, bits)));
  if (isSigned(element))
    return fmt::to_string(llvm::SignExtend64(bits, 8 * bytesOf(element)));
  return bits < 256 ? fmt::to_string(bits) : fmt::format("{:#x}", bits);
}

}  // namespace gpu_reduce
