// The Outliner's part for positions, types and declarations.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "languages/cxx/worker/outliner.h"

namespace gpu_reduce::cxx {
namespace {

using llvm::dyn_cast;
using llvm::isa;

Type::Kind kindOf(const clang::Type& type) {
  if (type.isDependentType() || type.isScopedEnumeralType())
    return Type::Kind::Other;
  const std::pair<bool, Type::Kind> kinds[] = {
      {type.isVoidType(), Type::Kind::Void},
      {type.isBooleanType(), Type::Kind::Bool},
      {type.isSignedIntegerType(), Type::Kind::Signed},
      {type.isUnsignedIntegerType(), Type::Kind::Unsigned},
      {type.isRealFloatingType(), Type::Kind::Float},
      {type.isPointerType(), Type::Kind::Pointer},
      {type.isArrayType(), Type::Kind::Array},
      {type.isStructureOrClassType(), Type::Kind::Record},
  };
  const auto* match = llvm::find_if(kinds, [](const auto& kind) { return kind.first; });
  return match == std::end(kinds) ? Type::Kind::Other : match->second;
}

/// What a template declares, or the declaration itself.
const clang::Decl& subjectOf(const clang::Decl& declaration) {
  const auto* pattern = dyn_cast<clang::TemplateDecl>(&declaration);
  const clang::Decl* declared = pattern ? pattern->getTemplatedDecl() : nullptr;
  return *(declared ? declared : &declaration);
}

Kind kindOf(const clang::Decl& declaration) {
  const clang::Decl& subject = subjectOf(declaration);
  if (subject.getLocation().isMacroID() || isa<clang::DecompositionDecl>(subject))
    return Kind::OtherDeclaration;
  const std::pair<bool, Kind> kinds[] = {
      {isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(subject), Kind::Namespace},
      {isa<clang::FunctionDecl>(subject), Kind::Function},
      {isa<clang::VarDecl>(subject), Kind::Variable},
      {isa<clang::FieldDecl>(subject), Kind::Field},
      {isa<clang::TypedefNameDecl>(subject), Kind::Alias},
      {isa<clang::RecordDecl>(subject), Kind::Record},
      {isa<clang::EnumDecl>(subject), Kind::Enum},
  };
  const auto* match = llvm::find_if(kinds, [](const auto& kind) { return kind.first; });
  return match == std::end(kinds) ? Kind::OtherDeclaration : match->second;
}

bool isCalledUnnamed(const clang::FunctionDecl& function) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  if (method && (method->isVirtual() || isa<clang::CXXDestructorDecl>(method)))
    return true;
  if (function.hasAttr<clang::ConstructorAttr>() || function.hasAttr<clang::UsedAttr>())
    return true;
  const bool needsNoName =
      !function.getIdentifier() || function.getName() == "begin" || function.getName() == "end";
  return needsNoName && (function.isReferenced() || function.isTemplated());
}

}  // namespace

Index tokenAtOffset(const Tree& tree, uint32_t offset) {
  const auto after = std::ranges::upper_bound(tree.tokens, offset, {}, &Token::begin);
  return after == tree.tokens.begin() ? 0 : after - tree.tokens.begin() - 1;
}

Outliner::Outliner(clang::ASTContext& context, Tree& tree) : context_(context), tree_(tree) {}

Index Outliner::tokenAt(clang::SourceLocation location) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  location = sources.getTopMacroCallerLoc(location);
  if (location.isInvalid() || location.isMacroID() || !sources.isWrittenInMainFile(location))
    return kNone;
  return tokenAtOffset(tree_, sources.getFileOffset(location));
}

Span Outliner::spanOf(clang::SourceRange range) const {
  if (range.isInvalid())
    return {};
  const clang::SourceManager& sources = context_.getSourceManager();
  if (range.getBegin().isMacroID() || range.getEnd().isMacroID()) {
    const clang::CharSourceRange exact = clang::Lexer::makeFileCharRange(
        clang::CharSourceRange::getTokenRange(range), sources, context_.getLangOpts());
    range = exact.isValid()
                ? clang::SourceRange(exact.getBegin(), exact.getEnd().getLocWithOffset(-1))
                : sources.getExpansionRange(range).getAsRange();
  }
  const Index first = tokenAt(range.getBegin()), last = tokenAt(range.getEnd());
  return last == kNone || first > last ? Span() : Span{first, last + 1};
}

Span Outliner::withSemicolon(Span span) const {
  return tree_.text(span.end - 1) != ";" && tree_.text(span.end) == ";"
             ? Span{span.first, span.end + 1}
             : span;
}

Index Outliner::add(Kind kind, Role role, Span span, Index parent) {
  tree_.nodes.push_back({{.kind = kind, .role = role, .span = span, .parentIndex = parent}});
  tree_.nodes.back().isGeneric = inGeneric_;
  return tree_.nodes.size() - 1;
}

bool Outliner::hasLayout(const clang::RecordDecl* record) {
  return record && record->isCompleteDefinition() && !record->isInvalidDecl() &&
         !record->isDependentType();
}

Index Outliner::indexOf(clang::QualType written) {
  if (written.isNull())
    return 0;
  const auto [known, isNew] = types_.try_emplace(written.getAsOpaquePtr(), tree_.types.size());
  const Index index = known->second;
  if (!isNew)
    return index;
  tree_.types.emplace_back();

  const clang::QualType plain = written.getNonReferenceType();
  Type type{kindOf(*plain), written->isReferenceType(), plain.isConstQualified(),
            plain.isVolatileQualified(),
            plain.getUnqualifiedType().getAsString(context_.getPrintingPolicy())};
  if (type.spelling == "unsigned int")
    type.spelling = "unsigned";
  type.identity = indexOf(plain.getCanonicalType().getUnqualifiedType());
  if (type.isScalar() || hasLayout(plain->getAsRecordDecl()))
    type.bytes = context_.getTypeSize(plain) / 8;
  if (type.kind == Type::Kind::Pointer)
    type.element = indexOf(plain->getPointeeType());
  if (type.kind == Type::Kind::Array)
    type.element = indexOf(context_.getAsArrayType(plain)->getElementType());
  if (type.kind == Type::Kind::Record)
    type.declaration = tokenAt(plain->getAsRecordDecl()->getLocation());
  tree_.types[index] = std::move(type);
  return index;
}

std::vector<std::string> Outliner::spell(const clang::TemplateArgumentList* arguments) const {
  std::vector<std::string> spellings;
  for (unsigned i = 0; arguments && i < arguments->size(); ++i) {
    llvm::raw_string_ostream stream(spellings.emplace_back());
    arguments->get(i).print(context_.getPrintingPolicy(), stream, /*IncludeType=*/true);
  }
  return spellings;
}

void Outliner::addFile() {
  tree_.types.emplace_back();
  const Span everything{0, static_cast<Index>(tree_.tokens.size())};
  addScope(*context_.getTranslationUnitDecl(), add(Kind::File, Role::None, everything, kNone));
}

void Outliner::collect(const clang::DeclContext& scope, Declarations& declarations) const {
  for (const clang::Decl* declaration : scope.noload_decls()) {
    const auto* linkage = dyn_cast<clang::LinkageSpecDecl>(declaration);
    if (declaration->isFromASTFile() || declaration->isImplicit() ||
        spanOf(declaration->getSourceRange()).size() == 0)
      continue;
    if (linkage && !linkage->hasBraces())
      collect(*linkage, declarations);
    else
      declarations.push_back(declaration);
  }
}

/// Clang's range leaves out attributes and linkage in front, and attributes and `;` behind.
Span Outliner::wholeDeclaration(Span span, Index earliest) const {
  const auto isBoundary = [&](Index token) {
    const std::string_view text = tree_.text(token);
    return text.empty() || text == ";" || text == "{" || text == "}" || text == ":" ||
           tree_.tokens[token].inDirective;
  };
  while (span.first > earliest && !isBoundary(span.first - 1))
    --span.first;
  while (tree_.text(span.end) == "__attribute__" && tree_.text(span.end + 1) == "(")
    span.end = tree_.bracket(span.end + 1).end;
  return withSemicolon(span);
}

void Outliner::addScope(const clang::DeclContext& scope, Index parent) {
  Declarations declarations;
  collect(scope, declarations);
  Index earliest = at(parent).span.first;
  for (size_t first = 0, end = 0; first < declarations.size(); first = end) {
    Span span = spanOf(declarations[first]->getSourceRange());
    for (end = first + 1; end < declarations.size(); ++end) {
      const Span next = spanOf(declarations[end]->getSourceRange());
      if (next.first >= span.end)
        break;
      span = {std::min(span.first, next.first), std::max(span.end, next.end)};
    }
    span = wholeDeclaration(span, earliest);
    earliest = span.end;
    if (end == first + 1 && kindOf(*declarations[first]) < Kind::Variable) {
      addDeclaration(*declarations[first], span, parent);
      continue;
    }
    const Index group = add(Kind::Group, Role::None, span, parent);
    for (size_t member = first; member < end; ++member)
      addGroupMember(*declarations[member], group);
  }
}

void Outliner::addGroupMember(const clang::Decl& declaration, Index group) {
  Span span = spanOf(declaration.getSourceRange());
  const Index name = tokenAt(declaration.getLocation());
  if (isa<clang::VarDecl, clang::FieldDecl, clang::TypedefDecl>(declaration) &&
      span.contains(name)) {
    const auto isDeclarator = [&](Index token) {
      const std::string_view text = tree_.text(token);
      return text == "*" || text == "&" || text == "(";
    };
    for (span.first = name; isDeclarator(span.first - 1);)
      --span.first;
  }
  addDeclaration(declaration, span, group);
}

void Outliner::addDeclaration(const clang::Decl& declaration, Span span, Index parent) {
  const Kind kind = kindOf(declaration);
  const Index node = add(kind, Role::None, span, parent);
  const clang::Decl& subject = subjectOf(declaration);
  at(node).isAnchored = kind == Kind::OtherDeclaration || kind == Kind::Field;
  if (kind == Kind::OtherDeclaration)
    return;
  if (!isa<clang::LinkageSpecDecl>(subject))
    at(node).token = tokenAt(subject.getLocation());
  if (const auto* value = dyn_cast<clang::ValueDecl>(&subject))
    at(node).typeIndex = indexOf(value->getType());
  addTemplateHead(declaration, node);

  if (const auto* function = dyn_cast<clang::FunctionDecl>(&subject)) {
    addFunction(*function, node);
  } else if (const auto* variable = dyn_cast<clang::VarDecl>(&subject)) {
    addVariable(*variable, node);
  } else if (const auto* field = dyn_cast<clang::FieldDecl>(&subject)) {
    addExpression(field->getInClassInitializer(), Role::Value, node);
  } else if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(&subject)) {
    at(node).typeIndex = indexOf(alias->getUnderlyingType());
  } else if (const auto* enumeration = dyn_cast<clang::EnumDecl>(&subject)) {
    for (const clang::EnumConstantDecl* value : enumeration->enumerators())
      at(add(Kind::Enumerator, Role::None, spanOf(value->getSourceRange()), node)).token =
          tokenAt(value->getLocation());
  } else {
    addScope(*llvm::cast<clang::DeclContext>(&subject), node);
  }
}

void Outliner::addTemplateHead(const clang::Decl& declaration, Index owner) {
  const auto* pattern = dyn_cast<clang::TemplateDecl>(&declaration);
  if (!pattern)
    return;
  for (const clang::NamedDecl* parameter : *pattern->getTemplateParameters()) {
    const Span span = spanOf(parameter->getSourceRange());
    const Index node = add(Kind::TemplateParameter, Role::None, span, owner);
    at(node).token = parameter->getIdentifier() ? tokenAt(parameter->getLocation()) : kNone;
  }

  const auto note = [&](const clang::FunctionDecl* instance) {
    if (instance->isTemplateInstantiation() && instance->doesThisDeclarationHaveABody())
      instantiations_[tokenAt(instance->getLocation())].push_back(instance);
  };
  const clang::TemplateArgumentList* arguments = nullptr;
  if (const auto* function = dyn_cast<clang::FunctionTemplateDecl>(pattern)) {
    for (const clang::FunctionDecl* instance : function->specializations()) {
      note(instance);
      const bool isAskedFor =
          instance->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition;
      if (!arguments && (instance->isReferenced() || isAskedFor))
        arguments = instance->getTemplateSpecializationArgs();
    }
  } else if (const auto* record = dyn_cast<clang::ClassTemplateDecl>(pattern)) {
    for (const clang::ClassTemplateSpecializationDecl* instance : record->specializations()) {
      llvm::for_each(instance->methods(), note);
      arguments = arguments ? arguments : &instance->getTemplateArgs();
    }
  }
  at(owner).templateArguments = spell(arguments);
}

void Outliner::addFunction(const clang::FunctionDecl& written, Index node) {
  const auto instances = instantiations_[at(node).token];
  const clang::FunctionDecl& function = instances.empty() ? written : *instances.front();
  const bool wasGeneric = inGeneric_;
  inGeneric_ |= written.isTemplated() && instances.size() != 1;

  at(node).typeIndex = indexOf(function.getReturnType());
  at(node).isKernel = function.hasAttr<clang::CUDAGlobalAttr>();
  at(node).isAnchored = isCalledUnnamed(written);
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    const Index child = add(Kind::Parameter, Role::None, spanOf(parameter->getSourceRange()), node);
    at(child).token = parameter->getIdentifier() ? tokenAt(parameter->getLocation()) : kNone;
    at(child).typeIndex = indexOf(parameter->getType());
    at(child).isAutomatic = true;
  }
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function)) {
    for (const clang::CXXCtorInitializer* member : constructor->inits()) {
      if (!member->isWritten() || !member->isMemberInitializer())
        continue;
      const Index child =
          add(Kind::Initializer, Role::None, spanOf(member->getSourceRange()), node);
      at(child).token = tokenAt(member->getMemberLocation());
      at(child).targetToken = tokenAt(member->getMember()->getLocation());
      addExpression(member->getInit(), Role::Value, child);
    }
  }
  if (function.doesThisDeclarationHaveABody() && !function.isDefaulted())
    addStatement(function.getBody(), Role::Body, node);
  inGeneric_ = wasGeneric;
}

void Outliner::addVariable(const clang::VarDecl& variable, Index node) {
  const clang::Expr* value = variable.getInit();
  at(node).isAutomatic = variable.hasLocalStorage() && !variable.hasAttr<clang::CUDASharedAttr>();
  at(node).hasEffect = variable.getType().isDestructedType() != clang::QualType::DK_none;
  // `State state;` has an initialiser that nobody wrote.
  if (value && spanOf(value->getSourceRange()).end <= at(node).token + 1)
    at(node).hasEffect |= effects_.within(*value);
  else
    addExpression(value, Role::Value, node);
}

}  // namespace gpu_reduce::cxx
