// A parsed PTX module, with its names resolved. Every node keeps a view of the text that it came
// from, so that a change can be a patch which leaves all other bytes alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "languages/ptx/type.h"
#include "support/blob.h"
#include "support/dim3.h"

namespace gpu_reduce::ptx {

struct Operand {
  enum class Kind : uint8_t {
    Register,  ///< `index` into Function::registers.
    Special,   ///< A name that the module does not declare: %tid.x, %laneid.
    Variable,  ///< The address of Module::variables[index], plus `bits`.
    Function,  ///< `index` into Module::functions.
    Label,     ///< `index` into Function::labels.
    Integer,   ///< `bits`, in two's complement.
    Float32,   ///< 0f3F800000: `bits` of a float.
    Float64,   ///< 0d3FF0000000000000 or 1.0: `bits` of a double.
    Address,   ///< [parts[0] + bits]. A texture's coordinates are further parts.
    Vector,    ///< {parts}
    List,      ///< (parts), in a call.
    Pair,      ///< parts[0]|parts[1]
    Sink,      ///< _
  };

  Kind kind = Kind::Sink;
  bool negated = false;     ///< !%p, and -%r in video instructions.
  bool generic = false;     ///< generic(x), in an initialiser.
  bool isUnsigned = false;  ///< Of an Integer.
  /// It is written `tab[1]` or `tab[%r+1]`. The register is then the second part of an Address.
  bool isElement = false;
  /// In an initialiser, 0xFF00(x) stands for byte 1 of the value of x.
  std::optional<uint8_t> byte;
  uint32_t index = 0;
  /// A constant, or an offset in bytes from an Address, a Variable or a Register (%r+4).
  uint64_t bits = 0;
  std::string_view text;
  std::string_view selector;  ///< After a register: "x" of %v.x, "b0" of %r.b0.
  std::vector<Operand> parts;

  bool is(Kind other) const { return kind == other; }
  bool isConstant() const { return is(Kind::Integer) || is(Kind::Float32) || is(Kind::Float64); }
};

/// A place in the source that the PTX was compiled from, as `.loc` gives it.
struct SourceLocation {
  uint32_t file = 0;  ///< A key of Module::files.
  uint32_t line = 0;  ///< 0 if unknown.
  uint32_t column = 0;
};

struct Instruction {
  std::string_view text;                    ///< From the guard to the semicolon.
  std::string_view mnemonic;                ///< "ld.global.u32"
  std::string_view opcode;                  ///< "ld"
  std::vector<std::string_view> modifiers;  ///< {"global", "u32"}
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  uint32_t line = 0;
  SourceLocation source;
  /// Of a load that the compiler has widened: a bit for each byte that the program asks for.
  uint32_t usedBytes = ~uint32_t{0};

  bool has(std::string_view modifier) const {
    return std::ranges::find(modifiers, modifier) != modifiers.end();
  }
  /// The modifiers that name types, in order.
  std::vector<Type> types() const;
  /// The first modifier that names a state space.
  Space space() const;
};

/// One declared name, in any state space and any scope.
struct Variable {
  std::string_view name;
  std::string_view text;        ///< The declarator: `tile[256]`, `%r<16>`, `x = 1`.
  std::string_view attributes;  ///< What stands before the declarators: `.shared .align 4 .b8`.
  Space space = Space::Generic;
  Type type;
  uint32_t vectorWidth = 1;
  uint32_t alignment = 1;  ///< As declared, or else the natural one.
  uint64_t elements = 1;   ///< The product of an array's dimensions; 0 for `x[]` with no values.
  bool isArray = false;
  bool isExtern = false;
  std::optional<uint32_t> family;    ///< The 16 of %r<16>.
  std::optional<uint32_t> function;  ///< The function that declares it, unless the module does.
  std::optional<uint32_t> reg;       ///< For a `.reg` parameter: index into Function::registers.
  std::vector<Operand> initialiser;  ///< Flat, in memory order. What is left out is zero.

  uint64_t bytes() const { return elements * vectorWidth * type.bytes(); }
};

/// A register that a function uses. Two of one name in different scopes are two registers.
struct Register {
  std::string_view name;
  Type type;
  uint32_t vectorWidth = 1;
  uint32_t variable = 0;  ///< Its declaration, in Module::variables.
};

struct Label {
  std::string_view name;
  /// The instruction that follows it; the number of instructions if there is none.
  uint32_t instruction = 0;
  /// The labels of a `.branchtargets` list or the functions of a `.calltargets` list.
  std::vector<Operand> targets;
};

/// One item of a module or of a function's body, in the order of the text.
struct Statement {
  enum class Kind : uint8_t {
    Directive,    ///< .version, .loc, .pragma, .section {...} and the like.
    Declaration,  ///< `count` of Module::variables, from `index` on.
    Function,     ///< Module::functions[index]: its definition or a prototype.
    Instruction,  ///< Function::instructions[index]
    Label,        ///< Function::labels[index], with its prototype or list of targets.
    Open,         ///< {
    Close,        ///< }
  };

  Kind kind = Kind::Directive;
  std::string_view text;
  uint32_t index = 0;
  uint32_t count = 1;
};

/// A kernel or a device function. A prototype and the definition after it are one Function.
struct Function {
  std::string_view name;
  bool isKernel = false;
  bool isDefined = false;
  uint32_t line = 0;
  std::vector<uint32_t> results;     ///< Indices into Module::variables.
  std::vector<uint32_t> parameters;  ///< Likewise.
  std::string_view parameterText;    ///< Between the parentheses; empty after a name without any.
  bool hasParameterList = false;
  std::vector<std::string_view> tuning;  ///< `.reqntid 128`, `.noreturn` and the like.
  std::optional<Dim3> requiredBlock;     ///< .reqntid
  std::optional<Dim3> largestBlock;      ///< .maxntid
  std::optional<Dim3> requiredCluster;   ///< .reqnctapercluster

  std::string_view bodyText;  ///< Between the outer braces.
  std::vector<Statement> body;
  std::vector<Instruction> instructions;
  std::vector<Register> registers;
  std::vector<Label> labels;
};

struct Module {
  Blob text;
  std::vector<Statement> statements;
  std::vector<Variable> variables;  ///< Of every scope, parameters included.
  std::vector<Function> functions;
  std::map<uint32_t, std::string_view> files;  ///< From `.file`, without the quotes.
  unsigned architecture = 0;                   ///< 90 for `.target sm_90a`.

  /// The kernel of this name, or the only kernel if the name is empty; else null.
  const Function* kernel(std::string_view name) const;

  /// Whether its text has the word anywhere, be it in a comment.
  bool mentions(std::string_view word) const;

  /// Where a view of the text starts in it.
  size_t offsetOf(std::string_view part) const { return part.data() - text.data(); }
};

/// Calls `visit` on the operand and on everything nested in it.
template <typename Visit>
void forEachPart(const Operand& operand, const Visit& visit) {
  visit(operand);
  for (const Operand& part : operand.parts)
    forEachPart(part, visit);
}

/// Calls `visit` on the guard, on each operand, and on everything nested in them.
template <typename Visit>
void forEachOperand(const Instruction& instruction, const Visit& visit) {
  if (instruction.guard)
    visit(*instruction.guard);
  for (const Operand& operand : instruction.operands)
    forEachPart(operand, visit);
}

}  // namespace gpu_reduce::ptx
