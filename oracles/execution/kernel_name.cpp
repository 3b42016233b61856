#include "oracles/execution/kernel_name.h"

#include <llvm/Demangle/Demangle.h>
#include <re2/re2.h>

#include <cstdlib>
#include <memory>

#include "oracles/toolchain/families.h"

namespace gpu_reduce {
namespace {

using Demangler = llvm::ItaniumPartialDemangler;

std::string partOf(const std::string& symbol, char* (Demangler::*part)(char*, size_t*) const) {
  Demangler demangler;
  if (demangler.partialDemangle(symbol.c_str()))
    return symbol;
  const std::unique_ptr<char, void (*)(void*)> text((demangler.*part)(nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

/// Without blanks, casts, and the suffixes of numbers.
std::string plain(std::string name) {
  static const RE2 suffix(R"(\b(\d+)[uUlL]+\b)"), rest(R"(\s+|\([\w: ]+\))");
  RE2::GlobalReplace(&name, suffix, "\\1");
  RE2::GlobalReplace(&name, rest, "");
  return substitute(substitute(substitute(name, "true", "1"), "false", "0"), "unsignedint",
                    "unsigned");
}

}  // namespace

bool isCalled(const std::string& symbol, const std::string& name) {
  const std::string whole = plain(nameInSource(symbol)), wanted = plain(name);
  return whole == wanted || whole.ends_with("::" + wanted) || baseName(symbol) == name;
}

std::string nameInSource(const std::string& symbol) {
  return substitute(partOf(symbol, &Demangler::getFunctionName), "(anonymous namespace)::", "");
}

std::string baseName(const std::string& symbol) {
  return partOf(symbol, &Demangler::getFunctionBaseName);
}

}  // namespace gpu_reduce
