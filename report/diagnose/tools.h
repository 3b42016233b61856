// What a report asks of a side's compilers, and how it changes their command lines.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "oracles/toolchain/families.h"
#include "reducer/case.h"

namespace gpu_reduce::report {

/// The first word of a command line.
std::string programOf(std::string_view line);
/// The compiler behind it, if that stage is a wrapper.
std::string compilerOf(const Side& side, size_t stage);

/// Of the kind Script if that is no known compiler.
const Family& toolOf(const Side& side, size_t stage);

/// "clang++" for /usr/bin/clang++-14, and the file's name for a script.
std::string plainName(std::string_view program);
/// "14.0.6". Empty for a script, which is never run for this, and for a program that does not say.
std::string versionOf(const std::string& program, const std::stop_token& stop);

/// The side cut off after so many stages.
Side firstStages(Side side, size_t count);
Side withFlags(Side side, size_t stage, std::string_view flags);

/// One change to a side, which can be carried over to a case with the same compiler.
struct Change {
  enum class Kind : uint8_t { Level, Flag, Program, Variable, Command, Omission };

  Kind kind;
  std::string target;  ///< The program whose stage it changes.
  std::string text;    ///< Flags, a program, NAME=VALUE or a command line.

  /// Nothing if the side has no such stage.
  std::optional<Side> appliedTo(Side side) const;
};

}  // namespace gpu_reduce::report
