// The one file that sees Flang, whose headers are slow to compile.
#include "languages/fortran/worker/syntax.h"

#include <flang/Parser/parse-tree-visitor.h>
#include <flang/Parser/parsing.h>

#include "support/error.h"

namespace gpu_reduce::fortran {
namespace {

namespace flang = Fortran::parser;

template <typename T, typename... Types>
constexpr bool kIsOneOf = (std::is_same_v<T, Types> || ...);

/// The kind of the statement whose content is a T, or Root if a T does not tell.
template <typename T>
constexpr Kind statementKind() {
  using namespace flang;
  const std::pair<Kind, bool> table[] = {
      {Kind::Module, kIsOneOf<T, ModuleStmt, SubmoduleStmt, BlockDataStmt>},
      {Kind::Main, kIsOneOf<T, ProgramStmt>},
      {Kind::Subroutine, kIsOneOf<T, SubroutineStmt, MpSubprogramStmt>},
      {Kind::Function, kIsOneOf<T, FunctionStmt>},
      {Kind::Type, kIsOneOf<T, DerivedTypeStmt>},
      {Kind::Interface, kIsOneOf<T, InterfaceStmt>},
      {Kind::Do, kIsOneOf<T, LabelDoStmt, NonLabelDoStmt>},
      {Kind::If, kIsOneOf<T, IfThenStmt>},
      {Kind::Select, kIsOneOf<T, SelectCaseStmt, SelectRankStmt, SelectTypeStmt>},
      {Kind::Block, kIsOneOf<T, AssociateStmt, BlockStmt, ChangeTeamStmt, CriticalStmt, EnumDefStmt,
                             ForallConstructStmt, WhereConstructStmt>},
      {Kind::Branch, kIsOneOf<T, CaseStmt, ElseIfStmt, ElseStmt, ElsewhereStmt, MaskedElsewhereStmt,
                              SelectRankCaseStmt, TypeGuardStmt>},
      {Kind::Contains, kIsOneOf<T, ContainsStmt>},
      {Kind::End,
       kIsOneOf<T, EndAssociateStmt, EndBlockDataStmt, EndBlockStmt, EndChangeTeamStmt,
                EndCriticalStmt, EndDoStmt, EndEnumStmt, EndForallStmt, EndFunctionStmt, EndIfStmt,
                EndInterfaceStmt, EndModuleStmt, EndMpSubprogramStmt, EndProgramStmt, EndSelectStmt,
                EndSubmoduleStmt, EndSubroutineStmt, EndTypeStmt, EndWhereStmt>},
      {Kind::Use, kIsOneOf<T, UseStmt>},
      {Kind::Implicit, kIsOneOf<T, ImplicitStmt>},
      {Kind::Declaration, kIsOneOf<T, TypeDeclarationStmt, DataComponentDefStmt>},
      {Kind::Attribute, kIsOneOf<T, AccessStmt, AllocatableStmt, AsynchronousStmt, ContiguousStmt,
                                 DimensionStmt, ExternalStmt, ImportStmt, IntentStmt, IntrinsicStmt,
                                 OptionalStmt, ParameterStmt, PointerStmt, ProcedureStmt,
                                 ProtectedStmt, SaveStmt, TargetStmt, ValueStmt, VolatileStmt>},
      {Kind::Assignment, kIsOneOf<T, AssignmentStmt, StmtFunctionStmt>},
      {Kind::Call, kIsOneOf<T, CallStmt>},
      {Kind::Output, kIsOneOf<T, PrintStmt, WriteStmt>},
      {Kind::Allocate, kIsOneOf<T, AllocateStmt>},
      {Kind::Deallocate, kIsOneOf<T, DeallocateStmt>},
      {Kind::Jump, kIsOneOf<T, ArithmeticIfStmt, AssignedGotoStmt, ComputedGotoStmt, CycleStmt,
                            ExitStmt, GotoStmt, ReturnStmt, StopStmt>},
      {Kind::Guarded, kIsOneOf<T, ForallStmt, IfStmt, WhereStmt>},
      {Kind::OtherAction, kIsOneOf<T, ActionStmt, PointerAssignmentStmt>},
  };
  for (const auto& [kind, matches] : table)
    if (matches)
      return kind;
  return Kind::Root;
}

Kind expressionKind(const flang::Expr& expression) {
  using flang::Expr;
  return std::visit(
      []<typename T>(const T&) {
        if (std::is_same_v<T, flang::LiteralConstant>)
          return Kind::Literal;
        if (std::is_same_v<T, Expr::Parentheses>)
          return Kind::Parentheses;
        if (std::is_base_of_v<Expr::IntrinsicUnary, T>)
          return Kind::Unary;
        if (std::is_base_of_v<Expr::IntrinsicBinary, T> &&
            !std::is_same_v<T, Expr::ComplexConstructor>)
          return Kind::Binary;
        const bool isReference = kIsOneOf<T, Fortran::common::Indirection<flang::Designator>,
                                          Fortran::common::Indirection<flang::FunctionReference>>;
        return isReference ? Kind::Reference : Kind::OtherExpression;
      },
      expression.u);
}

// NOLINTBEGIN(readability-identifier-naming): Flang's walk calls Pre and Post.
class Collector {
 public:
  Collector(const char* cooked, Syntax& syntax) : cooked_(cooked), syntax_(syntax) {}

  template <typename T>
  bool Pre(const T& node) {
    if constexpr (kIsOneOf<T, flang::EntityDecl, flang::ComponentDecl>)
      declaring_ = true;
    if constexpr (std::is_same_v<T, flang::AssignmentStmt>)
      enterMasked(node);
    if constexpr (std::is_same_v<T, flang::StmtFunctionStmt>)
      addTarget(node);
    if constexpr (constexpr Kind kind = statementKind<T>(); kind != Kind::Root)
      syntax_.parts[statement_].kind = kind;
    return true;
  }
  template <typename T>
  void Post(const T& /*node*/) {}

  template <typename T>
  bool Pre(const flang::Statement<T>& statement) {
    return enter(statement.source);
  }
  template <typename T>
  bool Pre(const flang::UnlabeledStatement<T>& statement) {
    return enter(statement.source);
  }
  bool Pre(const flang::Expr& expression) {
    return add(expression.source, expressionKind(expression));
  }
  bool Pre(const flang::Variable& variable) { return add(variable.GetSource(), Kind::Reference); }
  bool Pre(const flang::Name& name) { return addName(name, Token::Kind::Name); }
  bool Pre(const flang::Keyword& keyword) { return addName(keyword.v, Token::Kind::Keyword); }

 private:
  size_t offsetOf(const char* at) const { return at - cooked_; }

  bool add(flang::CharBlock source, Kind kind) {
    if (!source.empty())
      syntax_.parts.push_back({offsetOf(source.begin()), offsetOf(source.end()), kind});
    return true;
  }

  bool addName(const flang::Name& name, Token::Kind kind) {
    if (!name.source.empty())
      syntax_.names.push_back({offsetOf(name.source.begin()), offsetOf(name.source.end()), kind,
                               std::exchange(declaring_, false)});
    return false;
  }

  bool enter(flang::CharBlock source) {
    statement_ = syntax_.parts.size();
    add(source, Kind::OtherSpecification);
    return !source.empty();
  }

  /// The assignment of a one-line `where` is no statement to Flang.
  void enterMasked(const flang::AssignmentStmt& assignment) {
    const auto& [target, value] = assignment.t;
    if (syntax_.parts[statement_].kind == Kind::Guarded)
      enter({target.GetSource().begin(), value.source.end()});
  }

  /// Without symbols, Flang takes a first `a(i) = 0` for a statement function.
  void addTarget(const flang::StmtFunctionStmt& statement) {
    const auto& [name, subscripts, value] = statement.t;
    const size_t close = syntax_.cooked.find(')', offsetOf(name.source.end()));
    add({name.source.begin(), cooked_ + close + 1}, Kind::Reference);
    for (const flang::Name& subscript : subscripts)
      add(subscript.source, Kind::Reference);
  }

  const char* cooked_;
  Syntax& syntax_;
  size_t statement_ = 0;
  bool declaring_ = false;
};
// NOLINTEND(readability-identifier-naming)

flang::Options optionsFor(const Request& request) {
  using Fortran::common::LanguageFeature;
  flang::Options options;
  options.isFixedForm = request.isFixedForm;
  options.fixedFormColumns = request.columns;
  options.searchDirectories = request.includeFolders;
  options.features.Enable(LanguageFeature::OpenACC);
  options.features.Enable(LanguageFeature::OpenMP, request.hasOpenMp);
  options.features.Enable(LanguageFeature::CUDA, request.isCuda);
  options.features.Enable(LanguageFeature::BackslashEscapes, false);
  for (const std::string& macro : request.macros) {
    const size_t equals = macro.find('=');
    options.predefinitions.emplace_back(
        macro.substr(0, equals), equals == std::string::npos ? "1" : macro.substr(equals + 1));
  }
  return options;
}

void throwFirstError(flang::Parsing& parsing) {
  const flang::AllCookedSources& cooked = parsing.allCooked();
  for (const flang::Message& message : parsing.messages().messages()) {
    if (!message.IsFatal())
      continue;
    const auto range = message.GetProvenanceRange(cooked);
    throw Error("line {}: {}", range ? cooked.allSources().GetLineNumber(range->start()) : 0,
                message.ToString());
  }
}

std::vector<std::string> includesOf(const flang::AllSources& sources, const std::string& main) {
  std::vector<std::string> paths;
  for (size_t at = 1; at <= sources.size(); ++at) {
    size_t offset = 0;
    const flang::SourceFile* file = sources.GetSourceFile(flang::Provenance(at), &offset);
    if (file && offset == 0 && file->path() != main)
      paths.push_back(file->path());
  }
  return paths;
}

std::vector<Syntax::Origin> originsOf(const flang::Parsing& parsing) {
  const flang::AllSources& sources = parsing.allCooked().allSources();
  const flang::ProvenanceRange file = *sources.GetFirstFileProvenance();
  const flang::SourceFile* main = sources.GetSourceFile(file.start());
  std::vector<Syntax::Origin> origins;
  flang::Provenance previous = file.start();
  for (const char& cooked : parsing.cooked().AsCharBlock()) {
    Syntax::Origin origin{.offset = origins.empty() ? 0 : origins.back().offset};
    const auto range = parsing.cooked().GetProvenanceRange(flang::CharBlock(&cooked, 1));
    const flang::Provenance at = range ? range->start() : previous;
    if (size_t offset = 0; const flang::SourceFile* from = sources.GetSourceFile(at, &offset)) {
      origin.isIncluded = from != main;
      origin.isExpanded = !origin.isIncluded && !file.Contains(at);
      if (!origin.isIncluded || sources.GetSourceFile(at, &offset, /*topLevel=*/true) == main)
        origin.offset = offset;
    }
    origin.spelling = flang::ToLowerCaseLetter(sources[at]) == cooked ? sources[at] : cooked;
    origin.followsGap = at.offset() != std::exchange(previous, at).offset() + 1;
    origins.push_back(origin);
  }
  return origins;
}

}  // namespace

Syntax readSyntax(const Request& request, std::vector<std::string>& includes) {
  flang::AllSources sources;
  flang::AllCookedSources cooked(sources);
  flang::Parsing parsing(cooked);
  parsing.Prescan(request.path, optionsFor(request));
  includes = includesOf(sources, request.path);
  throwFirstError(parsing);
  parsing.Parse(llvm::nulls());
  throwFirstError(parsing);
  if (!parsing.parseTree() || !parsing.consumedWholeFile())
    throw Error("a statement belongs to no program unit");

  const flang::CharBlock text = parsing.cooked().AsCharBlock();
  Syntax syntax{text.ToString(), originsOf(parsing)};
  Collector collector(text.begin(), syntax);
  flang::Walk(std::as_const(*parsing.parseTree()), collector);
  return syntax;
}

}  // namespace gpu_reduce::fortran
