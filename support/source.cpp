#include "support/source.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace gpu_reduce {
namespace {

constexpr SourceKind fortran(std::string_view extensions, bool isFixedForm,
                             std::string_view preprocessed = "") {
  return {extensions, Lang::Fortran, false, isFixedForm, "!", "fortran", preprocessed};
}

constexpr SourceKind kKinds[] = {
    {".ptx", Lang::Ptx},
    {".ll", Lang::Ir, false, false, ";", "llvm"},
    {".cu", Lang::Cuda, false, false, "//", "cuda"},
    {".cuh", Lang::Cuda, true, false, "//", "cuda"},
    {".c", Lang::C, false, false, "//", "c", ".i"},
    {".i", Lang::C, false, false, "//", "c"},
    {".cpp .cc .cxx .c++ .C", Lang::Cxx, false, false, "//", "cpp", ".ii"},
    {".ii", Lang::Cxx, false, false, "//", "cpp"},
    {".h .hh .hpp .hxx .inl .tcc", Lang::Cxx, true, false, "//", "cpp"},
    fortran(".f90 .f95 .f03 .f08 .f18 .cuf", false),
    fortran(".F90 .F95 .F03 .F08", false, ".i.f90"),
    fortran(".f .for .ftn .f77", true),
    fortran(".F .FOR .FTN .fpp", true, ".i.f"),
    {".inc .fh .fi .def", Lang::Text, true},
    {".sh .py .jl .toml", Lang::Text, false, false, "#"},
};
constexpr SourceKind kText;

}  // namespace

const SourceKind& kindOf(std::string_view path) {
  const std::string written = std::filesystem::path(path).extension();
  for (const std::string& extension : {written, llvm::StringRef(written).lower()})
    for (const SourceKind& kind : kKinds)
      if (llvm::is_contained(llvm::split(kind.extensions, ' '), extension))
        return kind;
  return kText;
}

bool Flags::has(std::string_view flag) const { return llvm::is_contained(words, flag); }

std::string Flags::valueOf(std::string_view option) const {
  for (const std::string& word : llvm::reverse(words))
    if (word.starts_with(option))
      return word.substr(option.size());
  return "";
}

std::string Source::asSaved() const {
  return std::string(hadByteOrderMark ? kByteOrderMark : "") +
         llvm::join(llvm::split(text.view(), '\n'), hadCarriageReturns ? "\r\n" : "\n");
}

bool Source::isFixedForm() const {
  return is(Lang::Fortran) &&
         (flags.has("-ffixed-form") || (kind->isFixedForm && !flags.has("-ffree-form")));
}

bool Source::mayInclude(const Source& other) const {
  return !other.isUnit() || llvm::StringRef(text.view())
                                .contains(std::filesystem::path(other.path).filename().native());
}

Hash Source::contextHash() const {
  Hasher hasher;
  return hasher.add(path).add(kind->extensions).add(flags.compiler).add(flags.words).finish();
}

}  // namespace gpu_reduce
