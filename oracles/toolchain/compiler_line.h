// A compiler's command line, in the parts that can be dropped, moved or translated one by one.
#pragma once

#include <functional>

#include "support/command_line.h"
#include "support/files.h"

namespace gpu_reduce {

/// One table serves all compilers, which agree on the options that are told apart here.
struct CompilerLine {
  enum class Role : uint8_t {
    Program,  ///< And any word of a script's own that is no option.
    Input,    ///< A source, an object, a library, or {in}.
    Output,
    Stop,        ///< -c: it makes an object.
    Dependency,  ///< It writes a rule for make.
    Language,
    Macro,
    Include,  ///< Where headers and modules are looked for, or a header to force.
    Modules,  ///< Where modules are written.
    Link,
    Level,
    Target,
    Other,
  };

  /// An option with its value, or a word that is no option.
  struct Part {
    Role role = Role::Other;
    Words words;         ///< As they were written.
    std::string option;  ///< In GCC's spelling, to which the value can be joined.
    std::string value;

    /// With another value, in one word if that can be.
    Part with(const std::string& other) const;
    bool isPath() const;
    bool isUnit() const;
    bool operator==(const Part& other) const { return words == other.words; }
  };

  explicit CompilerLine(const Words& words);

  std::vector<Part> parts;

  const std::string& program() const { return parts.at(0).words.at(0); }
  Words words() const;
  bool has(Role role) const;
  Words valuesOf(Role role) const;

  CompilerLine without(std::initializer_list<Role> roles) const;
  CompilerLine withPaths(const std::function<std::string(const Part&)>& rewrite) const;
  /// With the folders of headers taken out of nvcc's -Xcompiler, where nvcc_wrapper puts -isystem.
  CompilerLine withPlainIncludes() const;
};

/// With the options of each @FILE and --options-file in its place. Throws an Error if
/// such a file cannot be read.
Words withOptionFiles(Words words, const std::function<fs::path(const std::string&)>& locate);

}  // namespace gpu_reduce
