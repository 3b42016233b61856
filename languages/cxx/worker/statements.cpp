// The Outliner's part for statements and expressions.

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

#include "languages/cxx/worker/outliner.h"

namespace gpu_reduce::cxx {
namespace {

using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

constexpr std::pair<Stmt::StmtClass, Kind> kKinds[] = {
    {Stmt::DeclStmtClass, Kind::Group},
    {Stmt::CompoundStmtClass, Kind::Block},
    {Stmt::IfStmtClass, Kind::If},
    {Stmt::ForStmtClass, Kind::For},
    {Stmt::WhileStmtClass, Kind::While},
    {Stmt::DoStmtClass, Kind::Do},
    {Stmt::SwitchStmtClass, Kind::Switch},
    {Stmt::CaseStmtClass, Kind::Case},
    {Stmt::DefaultStmtClass, Kind::Case},
    {Stmt::LabelStmtClass, Kind::Label},
    {Stmt::GotoStmtClass, Kind::Goto},
    {Stmt::BreakStmtClass, Kind::Break},
    {Stmt::ContinueStmtClass, Kind::Continue},
    {Stmt::ReturnStmtClass, Kind::Return},
    {Stmt::GCCAsmStmtClass, Kind::Asm},
    {Stmt::NullStmtClass, Kind::Empty},
    {Stmt::IntegerLiteralClass, Kind::Literal},
    {Stmt::FloatingLiteralClass, Kind::Literal},
    {Stmt::CharacterLiteralClass, Kind::Literal},
    {Stmt::StringLiteralClass, Kind::Literal},
    {Stmt::CXXBoolLiteralExprClass, Kind::Literal},
    {Stmt::CXXNullPtrLiteralExprClass, Kind::Literal},
    {Stmt::DeclRefExprClass, Kind::Name},
    {Stmt::SubstNonTypeTemplateParmExprClass, Kind::Name},
    {Stmt::CXXThisExprClass, Kind::This},
    {Stmt::PseudoObjectExprClass, Kind::Coordinate},
    {Stmt::MemberExprClass, Kind::Member},
    {Stmt::ArraySubscriptExprClass, Kind::Subscript},
    {Stmt::CallExprClass, Kind::Call},
    {Stmt::CXXMemberCallExprClass, Kind::Call},
    {Stmt::CUDAKernelCallExprClass, Kind::Call},
    {Stmt::CXXConstructExprClass, Kind::Construct},
    {Stmt::CXXTemporaryObjectExprClass, Kind::Construct},
    {Stmt::UnaryOperatorClass, Kind::Unary},
    {Stmt::BinaryOperatorClass, Kind::Binary},
    {Stmt::CompoundAssignOperatorClass, Kind::Assignment},
    {Stmt::ConditionalOperatorClass, Kind::Conditional},
    {Stmt::CStyleCastExprClass, Kind::Cast},
    {Stmt::CXXFunctionalCastExprClass, Kind::Cast},
    {Stmt::CXXStaticCastExprClass, Kind::Cast},
    {Stmt::CXXReinterpretCastExprClass, Kind::Cast},
    {Stmt::CXXConstCastExprClass, Kind::Cast},
    {Stmt::ParenExprClass, Kind::Parentheses},
    {Stmt::InitListExprClass, Kind::List},
    {Stmt::LambdaExprClass, Kind::Lambda},
};

/// Whether an if, a loop or a switch declares something where a plain one has a condition.
bool hasUnusualHead(const Stmt& statement) {
  const auto declarations =
      llvm::count_if(statement.children(), llvm::IsaAndPresentPred<clang::DeclStmt>);
  if (const auto* loop = dyn_cast<clang::ForStmt>(&statement))
    return loop->getConditionVariable() != nullptr;
  if (const auto* branch = dyn_cast<clang::IfStmt>(&statement))
    return branch->getInit() || declarations > 0 || !branch->getCond();
  return isa<clang::WhileStmt, clang::SwitchStmt>(statement) && declarations > 0;
}

Kind kindOf(const Stmt& statement) {
  const auto* unary = dyn_cast<clang::UnaryOperator>(&statement);
  const auto* binary = dyn_cast<clang::BinaryOperator>(&statement);
  if (unary && unary->isIncrementDecrementOp())
    return Kind::Increment;
  if (binary && binary->isAssignmentOp())
    return Kind::Assignment;
  for (const auto& [theirs, ours] : kKinds)
    if (theirs == statement.getStmtClass() && !hasUnusualHead(statement))
      return ours;
  return isa<clang::Expr>(statement) ? Kind::OtherExpression : Kind::OtherStatement;
}

/// One step towards what the author wrote, or null if this is it.
const clang::Expr* inside(const clang::Expr& expression) {
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&expression))
    return cast->getSubExpr();
  if (const auto* list = dyn_cast<clang::InitListExpr>(&expression))
    return list->getSyntacticForm();
  if (const auto* copy = dyn_cast<clang::CXXConstructExpr>(&expression);
      copy && copy->getNumArgs() > 0 && copy->getParenOrBraceRange().isInvalid())
    return copy->getArg(0);
  if (const auto* call = dyn_cast<clang::CXXMemberCallExpr>(&expression);
      call && call->getImplicitObjectArgument()->getSourceRange() == call->getSourceRange())
    return call->getImplicitObjectArgument();
  const bool isWrapper =
      isa<clang::FullExpr, clang::MaterializeTemporaryExpr, clang::CXXBindTemporaryExpr,
          clang::CXXStdInitializerListExpr>(expression);
  return isWrapper ? llvm::cast<clang::Expr>(*expression.child_begin()) : nullptr;
}

bool takesValue(const clang::Expr& expression) {
  const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&expression);
  return isa<clang::CXXConstructExpr>(expression) ||
         (cast && cast->getCastKind() == clang::CK_LValueToRValue);
}

const Stmt* afterLabel(const Stmt& statement) {
  if (const auto* label = dyn_cast<clang::LabelStmt>(&statement))
    return label->getSubStmt();
  return llvm::cast<clang::SwitchCase>(statement).getSubStmt();
}

}  // namespace

bool Outliner::comesFromMacro(clang::SourceLocation location) const {
  return context_.getSourceManager().getTopMacroCallerLoc(location).isMacroID();
}

void Outliner::addStatement(const Stmt* statement, Role role, Index parent) {
  if (const auto* attributed = llvm::dyn_cast_or_null<clang::AttributedStmt>(statement))
    statement = attributed->getSubStmt();
  const Span span = statement ? spanOf(statement->getSourceRange()) : Span();
  if (span.size() == 0)
    return;
  Kind kind = kindOf(*statement);
  const auto* expression = dyn_cast<clang::Expr>(statement);
  const bool isMacro =
      !expression && kind != Kind::Group && comesFromMacro(statement->getBeginLoc());

  if (expression || isMacro) {
    // One macro may expand to several statements.
    const Node& previous = tree_.nodes.back();
    if (at(parent).is(Kind::Block) && previous.isExpression() && previous.span.end > span.first) {
      tree_.nodes.back().hasEffect = true;
      return;
    }
    const Index node = add(Kind::Simple, role, withSemicolon(span), parent);
    if (expression)
      return addExpression(expression, Role::Value, node);
    const Index macro = add(Kind::Macro, Role::Value, span, node);
    at(macro).hasEffect = true;
    return addMacroArguments(*statement, macro);
  }

  const bool isLabel = kind == Kind::Label || kind == Kind::Case;
  if (isLabel && at(parent).is(Kind::Block)) {
    const auto* option = dyn_cast<clang::SwitchCase>(statement);
    const Index end = option ? spanOf(option->getColonLoc()).end : span.first + 2;
    at(add(kind, role, {span.first, std::max(end, span.first + 1)}, parent)).token = span.first;
    return addStatement(afterLabel(*statement), role, parent);
  }
  kind = isLabel ? Kind::OtherStatement : kind;
  const Index node = add(kind, role, kind == Kind::Block ? span : withSemicolon(span), parent);
  addParts(*statement, node);
  if (const Node* last = &tree_.nodes.back(); kind != Kind::Block && last != &at(node)) {
    while (last->parentIndex != node)
      last = &at(last->parentIndex);
    if (last->isStatement() && kind != Kind::Do)
      at(node).span.end = last->span.end;
  }
}

void Outliner::addParts(const Stmt& statement, Index node) {
  if (at(node).is(Kind::OtherStatement, Kind::Asm)) {
    at(node).hasEffect = true;
    addChildren(statement, node);
  } else if (const auto* group = dyn_cast<clang::DeclStmt>(&statement)) {
    for (const clang::Decl* declaration : group->decls())
      addGroupMember(*declaration, node);
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(&statement)) {
    addExpression(branch->getCond(), Role::Condition, node);
    addStatement(branch->getThen(), Role::Body, node);
    addStatement(branch->getElse(), Role::Else, node);
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(&statement)) {
    addStatement(counted->getInit(), Role::Start, node);
    addExpression(counted->getCond(), Role::Condition, node);
    addExpression(counted->getInc(), Role::Step, node);
    addStatement(counted->getBody(), Role::Body, node);
  } else if (const auto* loop = dyn_cast<clang::WhileStmt>(&statement)) {
    addExpression(loop->getCond(), Role::Condition, node);
    addStatement(loop->getBody(), Role::Body, node);
  } else if (const auto* repeat = dyn_cast<clang::DoStmt>(&statement)) {
    addStatement(repeat->getBody(), Role::Body, node);
    addExpression(repeat->getCond(), Role::Condition, node);
  } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(&statement)) {
    addExpression(choice->getCond(), Role::Condition, node);
    addStatement(choice->getBody(), Role::Body, node);
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(&statement)) {
    addExpression(exit->getRetValue(), Role::Value, node);
  } else if (const auto* jump = dyn_cast<clang::GotoStmt>(&statement)) {
    at(node).token = tokenAt(jump->getLabelLoc());
  } else {
    for (const Stmt* child : statement.children())
      addStatement(child, Role::None, node);
  }
}

void Outliner::addExpression(const clang::Expr* expression, Role role, Index parent, bool isRead) {
  if (!expression)
    return;
  const clang::QualType converted = expression->getType();
  bool hasEffect = effects_.ofNode(*expression);
  while (const clang::Expr* inner = inside(*expression)) {
    isRead |= takesValue(*expression);
    expression = inner;
    hasEffect |= effects_.ofNode(*expression);
  }
  const Span span = spanOf(expression->getSourceRange());
  if (span.size() == 0 || expression->isImplicitCXXThis() || !at(parent).span.contains(span) ||
      isa<clang::CXXDefaultArgExpr, clang::CXXDefaultInitExpr, clang::OpaqueValueExpr>(
          expression)) {
    at(parent).hasEffect |= hasEffect;
    return;
  }

  const bool isMacro = comesFromMacro(expression->getExprLoc());
  const Index node = add(isMacro ? Kind::Macro : kindOf(*expression), role, span, parent);
  at(node).typeIndex = indexOf(expression->getType());
  at(node).convertedIndex = indexOf(converted);
  at(node).isLvalue = expression->isLValue();
  at(node).isRead = isRead && expression->isGLValue();
  at(node).hasEffect = hasEffect || (isMacro && effects_.within(*expression));
  if (isMacro)
    addMacroArguments(*expression, node);
  else
    addOperands(*expression, node);
  addConstant(*expression, node);
}

void Outliner::addOperands(const clang::Expr& expression, Index node) {
  at(node).token = tokenAt(expression.getExprLoc());
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(&expression)) {
    at(node).token = tokenAt(name->getLocation());
    at(node).targetToken = tokenAt(name->getDecl()->getLocation());
  } else if (const auto* member = dyn_cast<clang::MemberExpr>(&expression)) {
    at(node).targetToken = tokenAt(member->getMemberDecl()->getLocation());
    if (const auto* field = dyn_cast<clang::FieldDecl>(member->getMemberDecl());
        field && hasLayout(field->getParent()))
      at(node).offset = context_.getFieldOffset(field) / 8;
    addExpression(member->getBase(), Role::None, node);
  } else if (const auto* call = dyn_cast<clang::CallExpr>(&expression)) {
    addCall(*call, node);
  } else if (const auto* construct = dyn_cast<clang::CXXConstructExpr>(&expression)) {
    if (!construct->getConstructor()->isImplicit())
      at(node).targetToken = tokenAt(construct->getConstructor()->getLocation());
    for (const clang::Expr* argument : construct->arguments())
      addExpression(argument, Role::Argument, node);
  } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(&expression)) {
    addStatement(lambda->getBody(), Role::Body, node);
  } else if (at(node).is(Kind::Parentheses, Kind::Conditional)) {
    for (const Stmt* operand : expression.children())
      addExpression(llvm::cast<clang::Expr>(operand), Role::None, node, at(node).isRead);
  } else if (at(node).is(Kind::Coordinate)) {
    at(node).token = at(node).span.end - 1;
  } else if (at(node).is(Kind::Name)) {
    at(node).token = kNone;  // A template's parameter is known by its spelling.
  } else {
    addChildren(expression, node);
  }

  // Passes count on the operands of these.
  const auto isChild = [&](const Node& other) { return other.parentIndex == node; };
  const bool hasFixedShape = at(node).is(Kind::Subscript) ||
                             (at(node).kind >= Kind::Unary && at(node).kind <= Kind::Parentheses);
  if (hasFixedShape && std::count_if(tree_.nodes.begin() + node, tree_.nodes.end(), isChild) !=
                           std::distance(expression.child_begin(), expression.child_end())) {
    at(node).kind = Kind::OtherExpression;
    at(node).hasEffect = true;
  }
}

void Outliner::addCall(const clang::CallExpr& call, Index node) {
  if (const clang::FunctionDecl* callee = call.getDirectCallee()) {
    const clang::FunctionDecl* definition = callee->getDefinition();
    at(node).targetToken = tokenAt((definition ? definition : callee)->getLocation());
    at(node).templateArguments = spell(callee->getTemplateSpecializationArgs());
  }
  if (at(node).is(Kind::Call))
    addExpression(call.getCallee(), Role::Callee, node);
  for (const clang::Expr* argument : call.arguments())
    addExpression(argument, Role::Argument, node);
}

void Outliner::addChildren(const Stmt& statement, Index node) {
  for (const Stmt* child : statement.children()) {
    if (const auto* expression = llvm::dyn_cast_or_null<clang::Expr>(child))
      addExpression(expression, Role::None, node);
    else if (!llvm::isa_and_present<clang::DeclStmt>(child))
      addStatement(child, Role::None, node);
  }
}

void Outliner::addMacroArguments(const Stmt& statement, Index macro) {
  for (const Stmt* child : statement.children()) {
    if (!child)
      continue;
    const Span span = spanOf(child->getSourceRange());
    const auto overlaps = [&](const Node& known) {
      return known.span.first < span.end && span.first < known.span.end;
    };
    if (!at(macro).span.contains(span) || span.first == at(macro).span.first)
      addMacroArguments(*child, macro);
    else if (std::any_of(tree_.nodes.begin() + macro + 1, tree_.nodes.end(), overlaps))
      continue;
    else if (const auto* expression = dyn_cast<clang::Expr>(child))
      addExpression(expression, Role::Argument, macro);
    else
      addStatement(child, Role::None, macro);
  }
}

void Outliner::addConstant(const clang::Expr& expression, Index node) {
  const auto varies = [&](const Node& other) {
    return other.parentIndex == node && other.role != Role::Callee && !other.constant;
  };
  const bool mayBeConstant = isa<clang::UnaryExprOrTypeTraitExpr>(expression) ||
                             std::none_of(tree_.nodes.begin() + node, tree_.nodes.end(), varies);
  if (!mayBeConstant || (inGeneric_ && !at(node).is(Kind::Literal)) ||
      expression.isInstantiationDependent() || !expression.getType()->isIntegralOrEnumerationType())
    return;
  clang::Expr::EvalResult result;
  if (expression.EvaluateAsInt(result, context_) && result.Val.getInt().getBitWidth() <= 64)
    at(node).constant = result.Val.getInt().extend(64).getZExtValue();
}

}  // namespace gpu_reduce::cxx
