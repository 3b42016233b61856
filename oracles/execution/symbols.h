// The names of kernels and variables: in the source, and in the code of each compiler.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "languages/ptx/syntax.h"
#include "support/launch.h"

namespace gpu_reduce {

/// "void ns::k<4>(int*)", from a mangled name. Any other comes back as it is.
std::string demangled(const std::string& symbol);

/// "ns::k<4>", likewise.
std::string nameInSource(const std::string& symbol);

/// "k", likewise.
std::string baseName(const std::string& symbol);

/// Whether the user may mean the symbol by that name.
bool isCalled(const std::string& symbol, const std::string& name);

/// The same for the symbols that different compilers give one kernel or variable.
std::string portableName(const std::string& symbol);

/// What a module defines.
struct Symbols {
  explicit Symbols(const ptx::Module& module);
  /// None if it is no cubin.
  explicit Symbols(std::string_view cubin);

  std::vector<std::string> kernels, variables;
};

/// Of PTX, a cubin or a fatbin.
Symbols symbolsOf(const Blob& image);

/// Those of the symbols that a name stands for. It is one of theirs, another compiler's symbol, or
/// a name in the source. Only the closest kind of match counts.
std::vector<std::string> symbolsCalled(const std::string& name,
                                       const std::vector<std::string>& symbols);

/// With the names that a module gives the kernel and the variables. A variable that it lacks
/// becomes mere memory.
Launch withSymbols(Launch launch, const Symbols& symbols);

/// Empty if the ELF file has none of that name.
std::string_view sectionOf(std::string_view file, std::string_view name);

}  // namespace gpu_reduce
