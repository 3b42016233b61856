#include "capture/injected/images.h"

#include <elf.h>
#include <fatbinary_section.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "oracles/toolchain/fatbin.h"

namespace gpu_reduce::capture {
namespace {

size_t sizeOfCubin(const char* code) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(code);
  size_t size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                         header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
  for (const Elf64_Shdr& section :
       std::span(reinterpret_cast<const Elf64_Shdr*>(code + header.e_shoff), header.e_shnum))
    if (section.sh_type == SHT_PROGBITS)
      size = std::max(size, section.sh_offset + section.sh_size);
  return size;
}

/// The driver is given no size, so each format must tell its own.
std::string_view extentOf(const void* code) {
  const auto* bytes = static_cast<const char*>(code);
  if (const auto* wrapper = static_cast<const __fatBinC_Wrapper_t*>(code);
      wrapper->magic == FATBINC_MAGIC)
    return extentOf(wrapper->data);
  if (const auto* fatbin = static_cast<const FatbinHeader*>(code); fatbin->magic == kFatbinMagic)
    return {bytes, fatbin->headerSize + fatbin->size};
  if (std::memcmp(bytes, ELFMAG, SELFMAG) == 0)
    return {bytes, sizeOfCubin(bytes)};
  return bytes;
}

}  // namespace

Images::Image& Images::add(const void* handle, Image image) {
  image.number = ++count_;
  return images_[handle] = std::move(image);
}

void Images::fill(Image& image, const void* code) {
  const std::string_view bytes = extentOf(code);
  if (Dl_info file; bytes.data() != code && dladdr(bytes.data(), &file))
    image.resident = bytes;
  else
    image.copy = bytes;
  if (const auto* wrapper = static_cast<const __fatBinC_Wrapper_t*>(code);
      wrapper->magic == FATBINC_MAGIC && wrapper->version == FATBINC_LINK_VERSION &&
      !image.resident.empty())
    for (auto* const* unit = static_cast<const void* const*>(wrapper->filename_or_fatbins);
         unit && *unit; ++unit)
      image.units.push_back(extentOf(*unit));
}

const Images::Image* Images::find(const Driver& driver, CUfunction function) const {
  CUmodule module = nullptr;
  CUlibrary library = nullptr;
  if (!driver.cuFuncGetModule(&module, function) &&
      !driver.cuKernelGetLibrary(&library, reinterpret_cast<CUkernel>(function)))
    return nullptr;
  if (const auto found = images_.find(module ? static_cast<void*>(module) : library);
      found != images_.end())
    return &found->second;
  for (const auto& [handle, image] : images_)
    if (CUmodule own = nullptr;
        module && image.library && driver.cuLibraryGetModule(&own, image.library) && own == module)
      return &image;
  return nullptr;
}

}  // namespace gpu_reduce::capture
