#include "oracles/execution/kernel_name.h"

#include <llvm/Demangle/Demangle.h>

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

}  // namespace

std::string nameInSource(const std::string& symbol) {
  return substitute(partOf(symbol, &Demangler::getFunctionName), "(anonymous namespace)::", "");
}

std::string baseName(const std::string& symbol) {
  return partOf(symbol, &Demangler::getFunctionBaseName);
}

}  // namespace gpu_reduce
