// What Flang says about a file, in terms of its cooked text: preprocessed, in lower case, without
// comments or continuations.
#pragma once

#include <string>
#include <vector>

#include "languages/fortran/outline.h"

namespace gpu_reduce::fortran {

struct Syntax {
  /// Where a character of the cooked text is from.
  struct Origin {
    uint32_t offset = 0;  ///< In the file. For a macro or an include, that of its use.
    char spelling = ' ';
    bool isExpanded = false, isIncluded = false;
    bool followsGap = false;  ///< Something before it was dropped, such as a blank of fixed form.
  };
  struct Name {
    size_t begin = 0, end = 0;
    Token::Kind kind = Token::Kind::Name;
    bool isDeclared = false;
  };
  struct Part {
    size_t begin = 0, end = 0;
    Kind kind = Kind::Root;
  };

  std::string cooked;
  std::vector<Origin> origins;
  std::vector<Name> names;
  std::vector<Part> parts;  ///< Statements and expressions. Directives are not among them.
};

/// Throws an Error with Flang's first complaint.
/// It lists what the file includes all the same.
Syntax readSyntax(const Request& request, std::vector<std::string>& includes);

/// Splits the cooked text into tokens. `source` is the content of the file.
Outline outlineOf(const Syntax& syntax, std::string_view source, bool isFixedForm);

}  // namespace gpu_reduce::fortran
