// The machine code of a cubin, as far as it bears on the result.
#pragma once

#include <optional>
#include <stop_token>

#include "report/evidence/listing.h"
#include "support/blob.h"

namespace gpu_reduce::report {

/// What nvdisasm prints. It is looked for on the PATH and beside `ptxas`. Nothing without it.
std::optional<std::string> disassemble(const Blob& cubin, const std::string& ptxas,
                                       const std::stop_token& stop);

struct Sass {
  Listing lines;
  /// Whether the code runs straight to a single store, and the lines are only those that compute
  /// what it stores.
  bool isSlice = false;
};

Sass readSass(std::string_view disassembly);

}  // namespace gpu_reduce::report
