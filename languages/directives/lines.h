// Finds the lines of directives, and joins their continuations.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "languages/directives/directives.h"

namespace gpu_reduce::offload {

/// What follows the sentinel, without comments and marks of continuation.
struct JoinedLine {
  std::string text;
  std::vector<size_t> offsets;  ///< For each character, its place in the source.
  Range range;
  int line = 0;
  Model model = Model::OpenAcc;
};

std::vector<JoinedLine> directiveLines(std::string_view source, Form form);

std::string lowerCase(std::string_view text);

}  // namespace gpu_reduce::offload
