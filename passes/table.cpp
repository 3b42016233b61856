#include "passes/table.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "passes/cxx/language.h"
#include "passes/fortran/language.h"
#include "passes/llvm/language.h"
#include "passes/ptx/language.h"
#include "passes/text/language.h"
#include "passes/text/tokens.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

constexpr int kDeepestBracket = 256;

/// Clang and Flang recurse on brackets until their stacks overflow.
void requireShallowBrackets(const Case& original) {
  for (const Source& source : original.sources) {
    int depth = 0;
    for (const text::Token& token : text::tokenize(source).code) {
      depth += token.opens() - token.closes();
      if (depth > kDeepestBracket)
        throw Error("{}: brackets may nest at most {} deep", source.path, kDeepestBracket);
    }
  }
}

}  // namespace

std::unique_ptr<Language> languageOf(const Case& original) {
  if (original.sources[0].is(Lang::Ptx))
    return std::make_unique<ptx::PtxLanguage>();
  if (original.sources[0].is(Lang::Ir))
    return std::make_unique<ir::LlvmIr>();
  const bool hasFortran = original.has(Lang::Fortran);
  if (!hasFortran && std::ranges::none_of(original.sources, &Source::isCFamily))
    return std::make_unique<text::PlainText>();
  try {
    requireShallowBrackets(original);
    if (hasFortran)
      return std::make_unique<fortran::Fortran>(original);
    return std::make_unique<cxx::Cxx>(original);
  } catch (const Error& error) {
    spdlog::warn("reducing as plain text, which is slower: {}", error.what());
  }
  return std::make_unique<text::PlainText>();
}

bool readTogether(const Source& a, const Source& b) {
  return (a.isCFamily() && b.isCFamily()) || (a.is(Lang::Fortran) && b.is(Lang::Fortran));
}

std::vector<Source> sampleOfEachLanguage() {
  return {{"a.c"},
          {"a.f90", Blob("end\n")},
          {"a.ll"},
          {"a.ptx", Blob(".version 8.0\n.target sm_80\n.address_size 64\n")}};
}

}  // namespace gpu_reduce
