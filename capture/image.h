// Finds the machine code in a loaded image, and the PTX that it was made from.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/blob.h"

namespace gpu_reduce::capture {

/// The newest PTX that has the kernel, if one is named, and suits the architecture. It may be the
/// image itself, lie in a fatbin, or in the line information of a cubin.
std::optional<std::string> findPtx(std::string_view image, std::string_view kernel,
                                   unsigned architecture);

/// What the driver takes from an image: a cubin, or else PTX. Empty if nothing suits.
Blob codeIn(std::string_view image, unsigned architecture);

/// Of a cubin, or of PTX.
std::vector<std::string> kernelsIn(std::string_view code);

constexpr std::string_view kFatbinSection = ".nv_fatbin";

/// Of an executable, a library or an object.
std::vector<std::string_view> fatbinsIn(std::string_view file);

}  // namespace gpu_reduce::capture
