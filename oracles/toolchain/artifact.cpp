#include "oracles/toolchain/artifact.h"

#include <re2/re2.h>

#include "support/element.h"

namespace gpu_reduce {

Format formatOf(std::string_view content) {
  constexpr size_t kMachineOffset = 18;
  constexpr uint64_t kCudaMachine = 190;
  if (content.starts_with("\177ELF") && content.size() > kMachineOffset)
    return toBits(content.substr(kMachineOffset, 2)) == kCudaMachine ? Format::Cubin
                                                                     : Format::Executable;
  if (content.starts_with("\x50\xED\x55\xBA"))
    return Format::Fatbin;
  if (content.starts_with("BC\xC0\xDE"))
    return Format::Bitcode;
  if (content.starts_with("#!"))
    return Format::Executable;

  static const RE2 ptx(R"((?m)(^|\*/)\s*\.version\s+\d)", RE2::Latin1);
  static const RE2 ir(R"((?m)^(define |target triple|source_filename|; ModuleID))", RE2::Latin1);
  const re2::StringPiece text(content.data(), content.size());
  if (RE2::PartialMatch(text, ptx))
    return Format::Ptx;
  return RE2::PartialMatch(text, ir) ? Format::Ir : Format::Other;
}

std::string_view extensionOf(Format format) {
  constexpr std::string_view kExtensions[] = {".ptx", ".ll", ".bc", ".cubin", ".fatbin", "", ""};
  return kExtensions[static_cast<size_t>(format)];
}

}  // namespace gpu_reduce
