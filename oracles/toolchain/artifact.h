// What one stage of a compiler hands to the next.
#pragma once

#include <string_view>

#include "support/blob.h"

namespace gpu_reduce {

enum class Format : uint8_t { Ptx, Ir, Bitcode, Cubin, Fatbin, Executable, Other };

/// Told from the content alone.
Format formatOf(std::string_view content);

/// With the dot. Empty for an executable and for Other.
std::string_view extensionOf(Format format);

}  // namespace gpu_reduce
