// Turns Clang's syntax tree of the main file into the nodes and types of a Tree.
#pragma once

#include <clang/AST/ASTFwd.h>
#include <clang/Basic/SourceLocation.h>

#include <unordered_map>
#include <vector>

#include "languages/cxx/tree.h"
#include "languages/cxx/worker/effects.h"

namespace clang {
class ASTContext;
class DeclContext;
class QualType;
class TemplateArgumentList;
}  // namespace clang

namespace gpu_reduce::cxx {

/// The token that has the byte, or else the last one before it.
Index tokenAtOffset(const Tree& tree, uint32_t offset);

class Outliner {
 public:
  /// The tree must have its tokens.
  Outliner(clang::ASTContext& context, Tree& tree);

  void addFile();

 private:
  using Declarations = std::vector<const clang::Decl*>;

  // declarations.cpp
  /// kNone unless it is written in the main file, if only as the argument of a macro.
  Index tokenAt(clang::SourceLocation location) const;
  /// Grown to whole uses of macros. Empty outside the main file.
  Span spanOf(clang::SourceRange range) const;
  Span withSemicolon(Span span) const;
  Index add(Kind kind, Role role, Span span, Index parent);
  Node& at(Index node) { return tree_.nodes[node]; }
  static bool hasLayout(const clang::RecordDecl* record);
  Index indexOf(clang::QualType type);
  std::vector<std::string> spell(const clang::TemplateArgumentList* arguments) const;

  void collect(const clang::DeclContext& scope, Declarations& declarations) const;
  void addScope(const clang::DeclContext& scope, Index parent);
  Span wholeDeclaration(Span span, Index earliest) const;
  void addDeclaration(const clang::Decl& declaration, Span span, Index parent);
  void addGroupMember(const clang::Decl& declaration, Index group);
  void addTemplateHead(const clang::Decl& declaration, Index owner);
  void addFunction(const clang::FunctionDecl& written, Index node);
  void addVariable(const clang::VarDecl& variable, Index node);

  // statements.cpp
  bool comesFromMacro(clang::SourceLocation location) const;
  void addStatement(const clang::Stmt* statement, Role role, Index parent);
  void addParts(const clang::Stmt& statement, Index node);
  void addExpression(const clang::Expr* expression, Role role, Index parent, bool isRead = false);
  void addOperands(const clang::Expr& expression, Index node);
  void addCall(const clang::CallExpr& call, Index node);
  void addChildren(const clang::Stmt& statement, Index node);
  void addMacroArguments(const clang::Stmt& statement, Index macro);
  void addConstant(const clang::Expr& expression, Index node);

  clang::ASTContext& context_;
  Tree& tree_;
  Effects effects_;
  std::unordered_map<void*, Index> types_;
  /// By the token that names the function in its template.
  std::unordered_map<Index, std::vector<const clang::FunctionDecl*>> instantiations_;
  bool inGeneric_ = false;
};

}  // namespace gpu_reduce::cxx
