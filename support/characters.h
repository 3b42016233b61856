// Kinds of characters that several languages share.
#pragma once

#include <cctype>

namespace gpu_reduce {

/// A letter, a digit or an underscore.
inline bool isInWord(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

}  // namespace gpu_reduce
