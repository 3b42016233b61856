#include "languages/cxx/worker/survey.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/BitVector.h>

namespace gpu_reduce::cxx {
namespace {

/// The bits of a type that hold a value, whichever members of its unions are active; and those that
/// may.
struct ValueBits {
  llvm::BitVector always, atTimes;

  ValueBits(size_t size, bool areValue) : always(size, areValue), atTimes(size, areValue) {}

  void place(const ValueBits& part, size_t offset) {
    for (const unsigned bit : part.always.set_bits())
      always.set(offset + bit);
    for (const unsigned bit : part.atTimes.set_bits())
      atTimes.set(offset + bit);
  }
};

ValueBits valueBitsOf(clang::QualType type, const clang::ASTContext& context);

ValueBits valueBitsOf(const clang::RecordDecl& record, const clang::ASTContext& context) {
  const clang::ASTRecordLayout& layout = context.getASTRecordLayout(&record);
  const size_t size = context.toBits(layout.getSize());
  const auto* withBases = dyn_cast<clang::CXXRecordDecl>(&record);
  if (withBases && withBases->isDynamicClass())
    return {size, true};
  ValueBits whole(size, false);
  if (withBases)
    for (const clang::CXXBaseSpecifier& base : withBases->bases())
      whole.place(valueBitsOf(base.getType(), context),
                  context.toBits(layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl())));
  llvm::BitVector common(size, true);
  for (const clang::FieldDecl* field : record.fields()) {
    ValueBits own(size, false);
    own.place(field->isBitField()
                  ? ValueBits(field->getBitWidthValue(), !field->isUnnamedBitField())
                  : valueBitsOf(field->getType(), context),
              layout.getFieldOffset(field->getFieldIndex()));
    whole.place(own, 0);
    common &= own.always;
  }
  if (record.isUnion())
    whole.always &= common;
  return whole;
}

ValueBits valueBitsOf(clang::QualType type, const clang::ASTContext& context) {
  if (const clang::RecordDecl* record = type->getAsRecordDecl())
    return valueBitsOf(*record, context);
  const clang::ConstantArrayType* array = context.getAsConstantArrayType(type);
  ValueBits whole(context.getTypeSize(type), !array);
  if (array) {
    const ValueBits element = valueBitsOf(array->getElementType(), context);
    for (size_t offset = 0; offset < whole.always.size(); offset += element.always.size())
      whole.place(element, offset);
  }
  return whole;
}

Padding paddingBehind(clang::QualType pointer, const clang::ASTContext& context) {
  constexpr uint64_t kMostBits = 1 << 20;
  if (!pointer->isPointerType())
    return {};
  const clang::QualType element = context.getBaseElementType(pointer->getPointeeType());
  if (!element->isRecordType() || element->isIncompleteType() ||
      context.getTypeSize(element) > kMostBits)
    return {};
  const ValueBits bits = valueBitsOf(element, context);
  if (bits.always.all())
    return {};
  Padding padding{std::string(bits.always.size() / 8, '\0'), padding.always};
  for (size_t bit = 0; bit < bits.always.size(); ++bit)
    if (!bits.always[bit])
      (bits.atTimes[bit] ? padding.atTimes : padding.always)[bit / 8] |=
          static_cast<char>(1 << bit % 8);
  return padding;
}

bool isRawMemory(clang::QualType type) { return type->isVoidType() || type->isCharType(); }

class Surveyor {
 public:
  Surveyor(const clang::FunctionDecl& function, Survey& survey)
      : context_(function.getASTContext()), survey_(survey) {}

  void visit(const clang::Stmt* statement) {
    if (!statement)
      return;
    if (const auto* cast = dyn_cast<clang::CastExpr>(statement))
      visitCast(*cast);
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement))
      for (const clang::Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration);
            variable && variable->getType().isRestrictQualified())
          survey_.restricted.emplace(placeOf(variable->getLocation()).getLine(),
                                     placeOf(variable->getLocation()).getColumn());
    if (const auto* member = dyn_cast<clang::MemberExpr>(statement);
        member && member->getType().isRestrictQualified())
      survey_.otherRestrict = placeOf(member->getExprLoc()).getLine();
    for (const clang::Stmt* child : statement->children())
      visit(child);
  }

 private:
  clang::PresumedLoc placeOf(clang::SourceLocation location) const {
    return context_.getSourceManager().getPresumedLoc(location);
  }

  void visitCast(const clang::CastExpr& cast) {
    const clang::QualType to = cast.getType();
    const bool retypes = cast.getCastKind() == clang::CK_BitCast && to->isPointerType() &&
                         !isRawMemory(to->getPointeeType());
    survey_.castsPointers |= retypes || cast.getCastKind() == clang::CK_LValueBitCast;
    const auto* name = dyn_cast<clang::DeclRefExpr>(cast.getSubExpr()->IgnoreParenCasts());
    const auto* parameter = name ? dyn_cast<clang::ParmVarDecl>(name->getDecl()) : nullptr;
    if (retypes && parameter && parameter->getFunctionScopeIndex() < survey_.padding.size() &&
        parameter->getType()->isPointerType() &&
        isRawMemory(parameter->getType()->getPointeeType()))
      survey_.padding[parameter->getFunctionScopeIndex()] = paddingBehind(to, context_);
  }

  const clang::ASTContext& context_;
  Survey& survey_;
};

}  // namespace

Survey survey(const clang::FunctionDecl& function) {
  Survey result;
  if (function.hasAttr<clang::CUDAGlobalAttr>())
    for (const clang::ParmVarDecl* parameter : function.parameters())
      result.padding.push_back(paddingBehind(parameter->getType(), function.getASTContext()));
  Surveyor(function, result).visit(function.getBody());
  return result;
}

Collectives collectiveOf(const clang::FunctionDecl& function) {
  const auto* owner = dyn_cast<clang::ClassTemplateSpecializationDecl>(function.getParent());
  if (!owner || !owner->getIdentifier())
    return {};
  const llvm::StringRef name = owner->getName();
  const bool isOfBlock = name.starts_with("Block");
  if (!isOfBlock && !name.starts_with("Warp") && !name.contains("thread_block_tile"))
    return {};
  const std::string path = owner->getQualifiedNameAsString();
  if (!path.starts_with("cub::") && !path.starts_with("cooperative_groups::"))
    return {};
  Collectives collectives{.isUsed = true};
  const auto arguments = owner->getTemplateArgs().asArray();
  const auto* width = llvm::find_if(arguments, [](const clang::TemplateArgument& argument) {
    return argument.getKind() == clang::TemplateArgument::Integral;
  });
  if (isOfBlock && width != arguments.end() && path.find("detail") == path.npos)
    collectives.widths.insert(width->getAsIntegral().getZExtValue());
  return collectives;
}

}  // namespace gpu_reduce::cxx
