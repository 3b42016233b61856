// Values as a C++ program spells them.
#pragma once

#include <string>
#include <vector>

#include "reducer/case.h"

namespace gpu_reduce::report {

struct HostType {
  const char *name, *format;
};

/// Half-precision values are held as their bits.
HostType hostTypeOf(Element type);

/// A float must be finite.
std::string literal(Element type, uint64_t bits);
std::string stringLiteral(std::string_view text);

/// The values in braces, with as many to a line as fit.
std::string initialiser(const std::vector<std::string>& values);

}  // namespace gpu_reduce::report
