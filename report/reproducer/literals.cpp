#include "report/reproducer/literals.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "oracles/comparison.h"

namespace gpu_reduce::report {

HostType hostTypeOf(Element type) {
  constexpr HostType kTypes[] = {{"signed char", "%d"},
                                 {"short", "%d"},
                                 {"int", "%d"},
                                 {"long long", "%lld"},
                                 {"unsigned char", "%#x"},
                                 {"unsigned short", "%#x"},
                                 {"unsigned", "%#x"},
                                 {"unsigned long long", "%#llx"},
                                 {"unsigned short", "%#x"},
                                 {"unsigned short", "%#x"},
                                 {"float", "%.9g"},
                                 {"double", "%.17g"}};
  return kTypes[static_cast<size_t>(type)];
}

std::string literal(Element type, uint64_t bits) {
  if (type == Element::I64 && bits == uint64_t{1} << 63)
    return "-0x7fffffffffffffff - 1";
  if (!isFloat(type))
    return isSigned(type) ? formatElement(type, bits)
           : bits == 0    ? "0"
                          : fmt::format("{:#x}", bits);
  std::string text = type == Element::F32 ? fmt::to_string(static_cast<float>(valueOf(type, bits)))
                                          : fmt::to_string(valueOf(type, bits));
  if (text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return type == Element::F32 ? text + "f" : text;
}

std::string stringLiteral(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text)
    quoted += c == '\n'                             ? "\\n"
              : c == '"' || c == '\\'               ? std::string{'\\', static_cast<char>(c)}
              : llvm::isPrint(static_cast<char>(c)) ? std::string(1, static_cast<char>(c))
                                                    : fmt::format("\\{:03o}", c);
  return quoted + "\"";
}

std::string initialiser(const std::vector<std::string>& values) {
  constexpr size_t kWidth = 96;
  const std::string oneLine = llvm::join(values, ", ");
  if (oneLine.size() < kWidth - 30)
    return "{" + oneLine + "}";
  std::string text = "{";
  size_t column = kWidth;
  for (const std::string& value : values) {
    if (column + value.size() > kWidth) {
      text += "\n ";
      column = 0;
    }
    text += " " + value + ",";
    column += value.size() + 2;
  }
  return text + "\n}";
}

}  // namespace gpu_reduce::report
