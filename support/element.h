// The types of scalar arguments and of the elements of buffers, and their values as text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpu_reduce {

enum class Element : uint8_t { I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

std::optional<Element> elementNamed(std::string_view name);
std::string_view nameOf(Element element);
std::vector<std::string_view> elementNames();

unsigned bytesOf(Element element);
bool isFloat(Element element);
bool isSigned(Element element);
/// The unsigned type of 1, 2, 4 or 8 bytes.
Element unsignedOf(unsigned bytes);

/// Values are little-endian, as on every GPU.
uint64_t toBits(std::string_view bytes);
std::string toBytes(uint64_t bits, unsigned size);

/// The number that the bits stand for.
double valueOf(Element element, uint64_t bits);

/// The bits of a decimal number, or those given in hexadecimal. Nothing if it does not fit.
std::optional<uint64_t> parseElement(Element element, std::string_view text);

/// For people: "-7", "0x9e3779b9", "1.5".
std::string formatElement(Element element, uint64_t bits);

}  // namespace gpu_reduce
