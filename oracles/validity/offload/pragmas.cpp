#include "oracles/validity/offload/pragmas.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

namespace gpu_reduce::offload {

bool mayHidePragmas(const Case& program) {
  const auto mentions = [&](llvm::StringRef word) {
    return llvm::any_of(program.sources,
                        [&](const Source& source) {
                          return llvm::StringRef(source.text.view()).contains(word);
                        }) ||
           llvm::any_of(llvm::make_second_range(program.setup->included), [&](const File& file) {
             return llvm::StringRef(file.content.view()).contains(word);
           });
  };
  return mentions("_Pragma") && (mentions("acc") || mentions("omp"));
}

std::string ownPartOf(std::string_view preprocessed) {
  static const RE2 marker(R"(# (\d+) (".*")[ \d]*)", RE2::Latin1);
  std::string text, main, file;
  for (const llvm::StringRef line : llvm::split(preprocessed, '\n')) {
    std::string number;
    const bool isMarker = RE2::FullMatch({line.data(), line.size()}, marker, &number, &file);
    if (main.empty())
      main = file;
    if (file == main && number != "0")
      text += isMarker ? "\n#line " + number + "\n" : line.str() + "\n";
  }
  return text;
}

}  // namespace gpu_reduce::offload
