// A file of code, and the one table that says what its name makes it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/blob.h"
#include "support/command_line.h"

namespace gpu_reduce {

enum class Lang : uint8_t { Text, Ptx, Ir, C, Cxx, Cuda, Fortran };

struct SourceKind {
  std::string_view extensions;  ///< With spaces between. The first is the customary one.
  Lang language = Lang::Text;
  bool isHeader = false;  ///< Only ever included, and never given to a compiler.
  bool isFixedForm = false;
  std::string_view comment = "//";  ///< What starts one that ends with its line.
  std::string_view highlight;       ///< The language's name in Markdown.
  std::string_view preprocessed;    ///< Its extension after GCC's preprocessor, if that runs.

  std::string_view extension() const { return extensions.substr(0, extensions.find(' ')); }
};

/// By the extension as it is written, or else in lower case. Any other file is text.
const SourceKind& kindOf(std::string_view path);

/// How the user's compiler reads a source.
struct Flags {
  /// The GCC or Clang that takes the words. Empty if they are translated from another compiler's.
  std::string compiler;
  /// In GCC's or Clang's spelling, or else in nvcc's. A macro or a path is one word with its
  /// option, and paths are relative to the same folder as the source's.
  Words words;

  bool has(std::string_view flag) const;
  /// What follows the option in the last word that starts with it. Empty if none does.
  std::string valueOf(std::string_view option) const;
  bool operator==(const Flags&) const = default;
};

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Source {
  Source() : Source("") {}
  Source(std::string name, Blob content = {})
      : path(std::move(name)), text(std::move(content)), kind(&kindOf(path)) {}

  std::string path;  ///< Relative, and may start with "..".
  Blob text;
  const SourceKind* kind;
  Flags flags;
  bool hadByteOrderMark = false, hadCarriageReturns = false;  ///< The text has neither.

  /// The text as the user's editor would save it.
  std::string asSaved() const;

  bool is(Lang language) const { return kind->language == language; }
  bool isCFamily() const { return is(Lang::C) || is(Lang::Cxx) || is(Lang::Cuda); }
  /// Whether it is code that a compiler is given.
  bool isUnit() const { return !kind->isHeader && !is(Lang::Text); }

  bool isFixedForm() const;
  /// Errs towards yes.
  bool mayInclude(const Source& other) const;

  /// Of all but the text.
  Hash contextHash() const;
  bool operator==(const Source&) const = default;
};

}  // namespace gpu_reduce
