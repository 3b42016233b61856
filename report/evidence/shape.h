// What a small case is made of, without its names, types and constants.
#pragma once

#include <string>
#include <vector>

#include "languages/ptx/syntax.h"
#include "reducer/case.h"

namespace gpu_reduce::report {

/// Each list is in the order of the text, without repeats.
struct Shape {
  /// Operations other than those that get values in and out: "lop3", "mul.hi", "acc kernels".
  std::vector<std::string> operations;
  /// Those that are not in nearly every program; or all, if none is left.
  std::vector<std::string> telling;

  /// For a title: "lop3 followed by xor". Empty if it would be long.
  std::string phrase() const;
};

/// The opcode, with the modifiers that make it another operation.
std::string operationOf(const ptx::Instruction& instruction);

Shape shapeOfPtx(const Blob& ptx);
Shape shapeOfIr(std::string_view text);
/// From its OpenACC directives.
Shape shapeOfProgram(const Case& program);

}  // namespace gpu_reduce::report
