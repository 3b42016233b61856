// What Flang makes of one file, as flat lists: its tokens, statements and expressions.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace gpu_reduce::fortran {

/// A position among the tokens, nodes or symbols of a program.
using Index = uint32_t;
constexpr Index kNone = UINT32_MAX;

/// Tokens [first, end).
struct Span {
  Index first = 0, end = 0;

  static Span of(Index token) { return {token, token + 1}; }
  Index size() const { return end - first; }
  bool contains(Index token) const { return first <= token && token < end; }
  bool contains(Span other) const { return first <= other.first && other.end <= end; }
  bool operator==(const Span&) const = default;
};

/// After preprocessing. Comments, continuation marks and semicolons are left out.
struct Token {
  enum class Kind : uint8_t {
    Name,      ///< Chosen by the author, or that of an intrinsic procedure.
    Keyword,   ///< Also the `dim` of `dim=1`, and a directive's sentinel.
    Label,     ///< At the start of its statement.
    Number,    ///< Without the underscore and the kind, which are tokens of their own.
    String,    ///< Or all that follows `format`.
    Operator,  ///< Or any other punctuation.
  };

  std::string text;      ///< In lower case, unless it is a string.
  std::string spelling;  ///< In the author's case.
  Kind kind = Kind::Operator;
  bool isDeclared = false;  ///< It names an entity of a type declaration.
  bool isExpanded = false;  ///< From a macro, whose name its bytes then cover.
  bool isIncluded = false;  ///< From another file, so it has no bytes. Its line is the `include`.
  uint32_t begin = 0, end = 0, line = 0;

  // These are set in a Program.
  Index source = 0;
  Index partner = kNone;  ///< Of a bracket.
  Index symbol = kNone;   ///< Of a name, unless it is intrinsic or from a library.
  Index node = kNone;     ///< The innermost that holds it.

  static auto fields(auto& self) {
    return std::tie(self.text, self.spelling, self.kind, self.isDeclared, self.isExpanded,
                    self.isIncluded, self.begin, self.end, self.line);
  }
};

enum class Kind : uint8_t {
  Root,

  // Constructs. Their children are statements and constructs, from the Head to the End.
  Module,  ///< Or a submodule, or block data.
  Main,    ///< It may lack a Head.
  Subroutine,
  Function,
  Type,
  Interface,
  Do,  ///< `do 10` may lack an End.
  If,
  Select,
  Block,  ///< block, associate, where, forall, critical, enum
  /// A Directive, what it governs (one Do, if it is a loop directive), and any `end` Directive.
  Region,

  // Statements. Their children are their outermost expressions, in order.
  Head,    ///< That of a counted Do has the bounds and any step; its name is the variable.
  Branch,  ///< else, else if, case, elsewhere
  Contains,
  End,
  Use,
  Implicit,
  Declaration,
  Attribute,  ///< It says more of a list of names: public, save, dimension, parameter, external...
  OtherSpecification,
  Assignment,  ///< The target, then the value.
  Call,        ///< Its name is the subroutine.
  Output,      ///< print, write
  Allocate,
  Deallocate,
  Jump,     ///< exit, cycle, goto, return, stop
  Guarded,  ///< A one-line if, where or forall. Its last child is the statement.
  OtherAction,
  Directive,  ///< It has no children, but its names have symbols.

  // Expressions. Their children are their operands, subscripts or arguments.
  Literal,
  Reference,  ///< `a`, `a(i, :)%b` or `f(x)`. Its name is its first token.
  Parentheses,
  Unary,
  Binary,  ///< The operator is the token after the first child.
  OtherExpression,
};

struct Outline {
  /// The statement that opens a construct has the construct's kind.
  struct Part {
    Kind kind = Kind::Root;
    Span tokens;
  };

  std::vector<Token> tokens;
  std::vector<Part> parts;            ///< Each comes before the parts inside it.
  std::string problem;                ///< Why Flang could not read the file, if it could not.
  std::vector<std::string> includes;  ///< The paths of the files that it includes, even so.

  static auto fields(auto& self) {
    return std::tie(self.tokens, self.parts, self.problem, self.includes);
  }
};

/// What the worker is asked. It replies with an Outline.
struct Request {
  std::string path;
  bool isFixedForm = false;
  int columns = 72;
  bool hasOpenMp = false, isCuda = false;
  std::vector<std::string> macros;  ///< NAME or NAME=VALUE
  std::vector<std::string> includeFolders;

  static auto fields(auto& self) {
    return std::tie(self.path, self.isFixedForm, self.columns, self.hasOpenMp, self.isCuda,
                    self.macros, self.includeFolders);
  }
};

}  // namespace gpu_reduce::fortran
