// One C, C++ or CUDA source as plain data: its tokens, and what Clang made of them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace gpu_reduce::cxx {

/// A position among the tokens, nodes or types of a tree.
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

/// As written, before preprocessing. Comments are left out.
struct Token {
  enum class Kind : uint8_t { Word, Number, String, Mark };

  uint32_t begin = 0, end = 0;  ///< Bytes.
  Kind kind = Kind::Mark;
  bool inDirective = false;
  bool isSkipped = false;  ///< By #if.
};

struct Type {
  enum class Kind : uint8_t { Void, Bool, Signed, Unsigned, Float, Pointer, Array, Record, Other };

  /// All but `isReference` describe what a reference refers to.
  Kind kind = Kind::Other;
  bool isReference = false, isConst = false, isVolatile = false;
  std::string spelling;       ///< Without qualifiers, and with the author's aliases.
  Index identity = kNone;     ///< Equal for types that differ only in spelling and qualifiers.
  uint32_t bytes = 0;         ///< Of a number, a pointer or a complete record.
  Index element = kNone;      ///< The type in an array or behind a pointer.
  Index declaration = kNone;  ///< The token that names a record.

  bool isInteger() const { return kind >= Kind::Bool && kind <= Kind::Unsigned; }
  bool isNumber() const { return isInteger() || kind == Kind::Float; }
  bool isScalar() const { return isNumber() || kind == Kind::Pointer; }

  static auto fields(auto& self) {
    return std::tie(self.kind, self.isReference, self.isConst, self.isVolatile, self.spelling,
                    self.identity, self.bytes, self.element, self.declaration);
  }
};

enum class Kind : uint8_t {
  File,
  Namespace,  ///< Or `extern "C" {}`.
  Function,
  Parameter,
  TemplateParameter,
  Initializer,  ///< Of a member, in a constructor.
  Enumerator,
  OtherDeclaration,

  // These stand in a Group, which has the specifiers that they share and the semicolon.
  Variable,
  Field,
  Alias,
  Record,
  Enum,

  // Statements. Each includes its semicolon.
  Group,
  Block,
  Simple,  ///< An expression.
  If,
  For,
  While,
  Do,
  Switch,
  Case,   ///< Up to the colon. What follows is the next statement of the block.
  Label,  ///< Likewise.
  Goto,
  Break,
  Continue,
  Return,
  Asm,
  Empty,
  OtherStatement,

  // Expressions. What the compiler adds to them, such as conversions, has no node.
  Literal,
  Name,
  This,
  Coordinate,  ///< threadIdx.x and the like.
  Member,      ///< Without a child if `this` is implied.
  Subscript,
  Call,
  Construct,
  Unary,
  Increment,  ///< Or decrement.
  Binary,
  Assignment,
  Conditional,
  Cast,
  Parentheses,
  List,
  Lambda,
  Macro,  ///< Its children are those of its arguments that are expressions.
  OtherExpression,
};

/// What a node is to its parent, where its position does not say.
enum class Role : uint8_t { None, Start, Condition, Step, Body, Else, Value, Callee, Argument };

/// What Clang says of a node. A template is described by its first instantiation.
struct Facts {
  Kind kind = Kind::OtherExpression;
  Role role = Role::None;
  Span span;
  Index token = kNone;  ///< The name that it declares or refers to, or its operator.

  /// The value of an integer constant, extended to 64 bits by its sign.
  std::optional<uint64_t> constant;
  uint32_t offset = 0;  ///< Of a Member in its record, in bytes.
  /// It does more than give a value, not counting its children or being an assignment itself.
  bool hasEffect = false;
  bool isRead = false;      ///< An lvalue whose value is taken.
  bool isLvalue = false;    ///< An expression that stands for an object.
  bool isAnchored = false;  ///< A declaration that may be needed though nothing names it.
  bool isKernel = false;
  bool isAutomatic = false;  ///< A variable that lives as long as one thread's stay in its block.
  bool isGeneric = false;    ///< Part of a template that has other instantiations, or none.

  /// What Tree::link turns into pointers. The target is given by its token.
  Index parentIndex = kNone, targetToken = kNone, typeIndex = 0, convertedIndex = 0;
};

struct Node : Facts {
  /// For a call of a template, its arguments. For a template, those of its first instantiation.
  std::vector<std::string> templateArguments;

  const Node* parent = nullptr;
  std::vector<const Node*> children;
  std::string_view word;            ///< The text of `token`.
  const Type* type = nullptr;       ///< Never null. For a function, that of its result.
  const Type* converted = nullptr;  ///< The type after implicit conversions.
  const Node* target = nullptr;     ///< What it names or calls, if that is declared here.
  std::vector<const Node*> uses;    ///< The names, members and constructions that target it.
  size_t size = 1;                  ///< Of its subtree.

  template <typename... Kinds>
  bool is(Kinds... kinds) const {
    return ((kind == kinds) || ...);
  }
  bool isDeclaration() const { return kind < Kind::Group && kind != Kind::Initializer; }
  bool isStatement() const { return kind >= Kind::Group && kind < Kind::Literal; }
  bool isExpression() const { return kind >= Kind::Literal; }
  bool isLoop() const { return is(Kind::For, Kind::While, Kind::Do); }

  const Node* child(Role wanted) const;
  std::vector<const Node*> childrenOf(Role wanted) const;
  std::vector<const Node*> childrenOf(Kind wanted) const;
  /// The nearest such ancestor.
  const Node* enclosing(Kind wanted) const;
  /// Itself and its descendants, parents first.
  std::span<const Node> subtree() const { return {this, size}; }
  bool contains(const Node& other) const { return this <= &other && &other < this + size; }

  static auto fields(auto& self) {
    using Base = std::conditional_t<std::is_const_v<std::remove_reference_t<decltype(self)>>,
                                    const Facts, Facts>;
    return std::tie(static_cast<Base&>(self), self.templateArguments);
  }
};

/// A #define.
struct Macro {
  Span directive, body;
  std::string_view name;
  bool takesArguments = false;
  std::vector<Span> parameters;
};

/// An #include of a header that is the user's own.
struct Inclusion {
  Span span;
  std::string path;

  static auto fields(auto& self) { return std::tie(self.span, self.path); }
};

/// An error, or a warning that points to undefined behaviour.
struct Problem {
  uint32_t kind = 0;
  bool isFatal = false;  ///< Clang gave up, as for a missing header.
  std::string message;

  static auto fields(auto& self) { return std::tie(self.kind, self.isFatal, self.message); }
};

/// Once linked, it points into itself, and must stay where it is.
struct Tree {
  std::string source;
  std::vector<Token> tokens;
  std::vector<Span> directives;  ///< Each starts with its `#`.
  std::vector<Node> nodes;       ///< Parents first. The first is the File.
  std::vector<Type> types;       ///< The first stands for none.
  std::vector<Inclusion> inclusions;
  std::vector<Problem> problems;
  /// Of the user's headers that it includes and that are not sources of the case.
  uint64_t includedTokens = 0;
  std::vector<std::string> includedWords;  ///< Sorted.

  static auto fields(auto& self) {
    return std::tie(self.source, self.tokens, self.directives, self.nodes, self.types,
                    self.inclusions, self.problems, self.includedTokens, self.includedWords);
  }

  /// Fills in the pointers of the nodes, and what follows.
  void link();

  std::vector<Macro> macros;
  /// For each word, the tokens that spell it.
  std::unordered_map<std::string_view, std::vector<Index>> spellings;
  /// For each token, the node that declares that name or refers by it, if any.
  std::vector<const Node*> named;

  /// Empty beyond either end.
  std::string_view text(Index token) const;
  std::string_view text(Span span) const;
  std::string_view text(const Node& node) const { return text(node.span); }

  std::vector<const Node*> all(Kind kind) const;
  std::span<const Index> tokensSpelling(std::string_view word) const;

  /// From an opening (, [, { or < to its partner. Just the token if there is none.
  Span bracket(Index opening) const;
  /// What commas separate inside a bracket.
  std::vector<Span> items(Span bracket) const;

  /// Tokens that may refer to the declaration although no node says so: in types, macros, pragmas
  /// and skipped code.
  std::vector<Index> hiddenUses(const Node& declaration) const;

  /// A statement or a function with the pragmas that apply to it.
  Span withPragmas(const Node& node) const;
};

}  // namespace gpu_reduce::cxx
