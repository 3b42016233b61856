#include "reducer/npy.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include "support/error.h"

namespace gpu_reduce {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderLimit = 1 << 16;

/// What follows `'key':` in the header, which is a Python dictionary.
llvm::StringRef valueFor(llvm::StringRef header, llvm::StringRef key) {
  return header.split(key).second.split(':').second.ltrim();
}

std::vector<uint64_t> extentsIn(llvm::StringRef shape) {
  std::vector<uint64_t> extents;
  for (const llvm::StringRef part : llvm::split(shape.split('(').second.split(')').first, ','))
    if (!part.trim().empty() && !llvm::to_integer(part.trim(), extents.emplace_back(), 10))
      throw Error("the shape in its header is damaged; save it again with numpy.save");
  return extents;
}

/// From the order of Fortran, in which the first index runs fastest, to that of C.
Blob inOrderOfC(const Blob& data, const std::vector<uint64_t>& extents, size_t itemSize) {
  std::string result(data.size(), '\0');
  for (size_t item = 0; item * itemSize < data.size(); ++item) {
    size_t target = 0, rest = item;
    for (const uint64_t extent : extents) {
      target = target * extent + rest % extent;
      rest /= extent;
    }
    data.view().copy(&result[target * itemSize], itemSize, item * itemSize);
  }
  return Blob(std::move(result));
}

}  // namespace

Argument parseNpy(const Blob& file) {
  const std::string_view bytes = file.view();
  if (!bytes.starts_with(kMagic) || bytes.size() < 12)
    throw Error("it is not a NumPy array; give a file of raw bytes another extension");
  const size_t lengthSize = bytes[kMagic.size()] == 1 ? 2 : 4;
  const llvm::StringRef header = bytes.substr(8 + lengthSize, toBits(bytes.substr(8, lengthSize)));
  const size_t start = 8 + lengthSize + header.size();
  if (header.size() > kHeaderLimit)
    throw Error("its header is longer than the limit of {} KiB; save it again with numpy.save",
                kHeaderLimit >> 10);

  // Such as '<f4': byte order, kind, bytes.
  const llvm::StringRef type =
      valueFor(header, "descr").substr(1).take_until([](char c) { return c == '\'' || c == '"'; });
  unsigned itemSize = 0;
  if (type.size() < 3 || !llvm::to_integer(type.substr(2), itemSize, 10) || type[0] == '>')
    throw Error("its type '{}' is not a little-endian number; convert it with astype", type.str());

  const std::vector<uint64_t> extents = extentsIn(valueFor(header, "shape"));
  uint64_t size = itemSize;
  for (const uint64_t extent : extents)
    size = llvm::SaturatingMultiply(size, extent);
  if (size != bytes.size() - start)
    throw Error("its header promises {} bytes of data, but it holds {}; save it again", size,
                bytes.size() - start);

  const std::string name = type[1] == 'c' ? fmt::format("f{}", 4 * itemSize)
                                          : fmt::format("{}{}", type[1], 8 * itemSize);
  const Blob data = file.slice(start, size);
  const bool isOfFortran = valueFor(header, "fortran_order").starts_with("True");
  return Argument::buffer(isOfFortran ? inOrderOfC(data, extents, itemSize) : data,
                          elementNamed(name).value_or(Element::U8));
}

}  // namespace gpu_reduce
