// Lowers CUDA: Clang's own checks become marks, and reads of local variables get checks of ours.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "languages/cxx/worker/approximations.h"
#include "languages/cxx/worker/attributes.h"
#include "languages/cxx/worker/call_graph.h"
#include "languages/cxx/worker/frontend.h"
#include "languages/cxx/worker/generator.h"
#include "languages/cxx/worker/locals.h"
#include "languages/cxx/worker/marker.h"
#include "languages/cxx/worker/poison.h"
#include "languages/cxx/worker/promises.h"
#include "languages/cxx/worker/survey.h"
#include "support/error.h"

namespace gpu_reduce::cxx {
namespace {

using llvm::cast;
using llvm::dyn_cast;
using llvm::isa;

constexpr Rule kOverflow{"signed-overflow", "overflows a signed integer"};

/// By the argument of llvm.ubsantrap, which is a SanitizerHandler of Clang's code generator.
constexpr std::pair<uint64_t, Rule> kTraps[] = {
    {0, kOverflow},
    {1, {"unreachable", "comes to __builtin_unreachable()"}},
    {3, {"division", "divides by zero, or the least integer by -1"}},
    {10, {"invalid-bool", "reads a bool that is neither true nor false"}},
    {11, {"missing-return", "comes to the end of a function that must return a value"}},
    {12, kOverflow},
    {13, kOverflow},
    {18, {"out-of-bounds", "indexes an array beyond its bounds"}},
    {20, {"shift", "shifts by a negative amount, or by the width of the type or more"}},
    {21, kOverflow},
};

void requestChecks(clang::CompilerInvocation& invocation) {
  using Kind = clang::SanitizerKind;
  clang::SanitizerMask checks = Kind::ArrayBounds | Kind::Bool | Kind::IntegerDivideByZero |
                                Kind::Return | Kind::ShiftExponent | Kind::Unreachable;
  if (!invocation.getLangOpts().isSignedOverflowDefined())
    checks |= Kind::SignedIntegerOverflow;
  invocation.getLangOpts().Sanitize.Mask = checks;

  clang::CodeGenOptions& options = invocation.getCodeGenOpts();
  options.SanitizeTrap.Mask = checks;
  options.SanitizeMergeHandlers.clear();
  options.setSanitizeDebugTrapReasons(clang::CodeGenOptions::SanitizeDebugTrapReasonKind::None);
  options.setDebugInfo(llvm::codegenoptions::DebugDirectivesOnly);
  options.DebugColumnInfo = true;
  options.DiscardValueNames = false;
  options.VerifyModule = false;
  options.ClearASTBeforeBackend = false;
  // No pass runs. The level only makes Clang say where the life of a variable starts.
  options.OptimizationLevel = 1;
  options.DisableLLVMPasses = true;
  invocation.getFrontendOpts().ProgramAction = clang::frontend::EmitLLVMOnly;
}

struct Statement {
  enum class Kind : uint8_t { Store, Condition, Declaration, Other };

  Site site;
  Kind kind = Kind::Other;
  size_t parent = SIZE_MAX;
};

Statement::Kind siteKindOf(const clang::Stmt& statement) {
  using Kind = Statement::Kind;
  if (isa<clang::IfStmt, clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(
          statement))
    return Kind::Condition;
  if (const auto* declaration = dyn_cast<clang::DeclStmt>(&statement)) {
    const auto* variable = dyn_cast<clang::VarDecl>(*declaration->decl_begin());
    const bool stores = declaration->isSingleDecl() && variable && variable->hasLocalStorage() &&
                        variable->hasInit() && variable->getType()->isScalarType();
    return stores ? Kind::Store : Kind::Declaration;
  }
  const auto* expression = dyn_cast<clang::Expr>(&statement);
  if (!expression)
    return Kind::Other;
  expression = expression->IgnoreImplicit()->IgnoreParens();
  const auto* binary = dyn_cast<clang::BinaryOperator>(expression);
  const auto* unary = dyn_cast<clang::UnaryOperator>(expression);
  const bool stores =
      (binary && binary->isAssignmentOp()) || (unary && unary->isIncrementDecrementOp());
  return stores && expression->getType()->isScalarType() && !expression->refersToBitField()
             ? Kind::Store
             : Kind::Other;
}

/// The statements right inside another. Some may be null.
llvm::SmallVector<const clang::Stmt*> partsOf(const clang::Stmt& statement) {
  if (const auto* choice = dyn_cast<clang::IfStmt>(&statement))
    return {choice->getInit(), choice->getThen(), choice->getElse()};
  if (const auto* loop = dyn_cast<clang::ForStmt>(&statement))
    return {loop->getInit(), loop->getBody()};
  if (const auto* loop = dyn_cast<clang::DoStmt>(&statement))
    return {loop->getBody()};
  llvm::SmallVector<const clang::Stmt*> children(statement.children());
  if (isa<clang::WhileStmt, clang::CXXForRangeStmt, clang::SwitchStmt, clang::SwitchCase,
          clang::LabelStmt, clang::AttributedStmt>(statement))
    return {children.back()};
  return isa<clang::CompoundStmt>(statement) ? children : decltype(children)();
}

/// Notes the statements of the user's functions.
class Generate final : public Generator {
 public:
  using Generator::Generator;

  struct UsersFunction {
    std::vector<Statement> statements;  ///< Those in the main file, in order.
    Survey survey;
  };

  llvm::StringMap<UsersFunction> usersFunctions;  ///< Those that are not the toolkit's.

  KernelFacts factsOf(const llvm::Function& kernel) const {
    KernelFacts facts{.collectives = collectivesOf(kernel)};
    if (const auto users = usersFunctions.find(kernel.getName()); users != usersFunctions.end())
      facts.padding = users->second.survey.padding;
    return facts;
  }

 private:
  llvm::StringMap<Collectives> collectives_;  ///< By function.

  /// Those of all functions that the kernel may call.
  Collectives collectivesOf(const llvm::Function& kernel) const {
    Collectives all;
    for (const llvm::Function* function : reachedFrom(&kernel)) {
      const Collectives own = collectives_.lookup(function->getName());
      all.isUsed |= own.isUsed;
      all.widths.insert(own.widths.begin(), own.widths.end());
    }
    return all;
  }

  void note(const llvm::Function& code, const clang::FunctionDecl& function) override {
    if (code.isDeclaration())
      return;
    collectives_[code.getName()] = collectiveOf(function);
    if (getCompilerInstance().getSourceManager().isInSystemHeader(function.getLocation()))
      return;
    collect(function.getBody(), SIZE_MAX, usersFunctions[code.getName()].statements);
    usersFunctions[code.getName()].survey = survey(function);
  }

  void collect(const clang::Stmt* statement, size_t parent, std::vector<Statement>& all) {
    if (!statement)
      return;
    const clang::SourceManager& sources = getCompilerInstance().getSourceManager();
    const clang::CharSourceRange range = sources.getExpansionRange(statement->getSourceRange());
    if (range.isInvalid() || !sources.isWrittenInMainFile(range.getBegin()))
      return;
    const Site site{sources.getFileOffset(range.getBegin()),
                    sources.getFileOffset(range.getEnd()) + 1};
    // All that comes from one macro has one place.
    if (!all.empty() && all.back().site.begin >= site.begin)
      return;
    all.push_back({site, siteKindOf(*statement), parent});
    const size_t self = all.size() - 1;
    for (const clang::Stmt* part : partsOf(*statement))
      collect(part, self, all);
  }
};

/// Whether the condition of a statement held if Clang's code comes to a block of this name.
std::optional<bool> outcomeAt(const llvm::BasicBlock& block) {
  const llvm::StringRef name = block.getName().rtrim("0123456789");
  if (name == "if.then" || name.ends_with(".body"))
    return true;
  for (const char* exit :
       {"if.else", "if.end", "for.end", "for.cond.cleanup", "while.end", "while.exit", "do.end"})
    if (name == exit)
      return false;
  return std::nullopt;
}

/// For each statement, the instructions that are in it and in no statement inside it.
std::vector<std::vector<llvm::Instruction*>> codeOf(llvm::Function& function,
                                                    const std::vector<Statement>& statements,
                                                    const std::vector<size_t>& lines) {
  std::vector<std::vector<llvm::Instruction*>> code(statements.size());
  for (llvm::Instruction& instruction : instructions(function)) {
    const llvm::DebugLoc& place = instruction.getDebugLoc();
    if (!place || place.getLine() == 0 || place.getLine() > lines.size() ||
        isa<llvm::PHINode>(instruction))
      continue;
    const size_t offset = lines[place.getLine() - 1] + place.getCol() - 1;
    size_t index = std::ranges::upper_bound(statements, offset, {},
                                            [](const Statement& s) { return s.site.begin; }) -
                   statements.begin() - 1;
    while (index != SIZE_MAX && statements[index].site.end <= offset)
      index = statements[index].parent;
    if (index != SIZE_MAX)
      code[index].push_back(&instruction);
  }
  return code;
}

void markStatement(Marker& marker, const Statement& statement,
                   const std::vector<llvm::Instruction*>& code) {
  const size_t site = statement.site.begin;
  if (statement.kind == Statement::Kind::Condition) {
    for (llvm::Instruction* instruction : code)
      if (auto* branch = dyn_cast<llvm::BranchInst>(instruction); branch && branch->isConditional())
        for (const unsigned successor : {0, 1})
          if (const std::optional<bool> holds = outcomeAt(*branch->getSuccessor(successor)))
            marker.decided(branch, successor, *holds, site);
    return;
  }
  if (statement.kind == Statement::Kind::Store)
    for (llvm::Instruction* instruction : llvm::reverse(code))
      if (auto* store = dyn_cast<llvm::StoreInst>(instruction))
        return marker.computed(store, store->getValueOperand(), site);
  if (!code.empty())
    marker.reached(code.front(), site);
}

/// Clang branches to a block of its own for each check that fails.
void straightenChecks(Marker& marker, llvm::Function& function) {
  llvm::SmallVector<llvm::IntrinsicInst*> traps;
  for (llvm::BasicBlock& block : function)
    if (auto* trap = dyn_cast<llvm::IntrinsicInst>(&block.front());
        trap && trap->getIntrinsicID() == llvm::Intrinsic::ubsantrap)
      traps.push_back(trap);

  for (llvm::IntrinsicInst* trap : traps) {
    const uint64_t handler = cast<llvm::ConstantInt>(trap->getArgOperand(0))->getZExtValue();
    const auto* known = std::ranges::find(kTraps, handler, &std::pair<uint64_t, Rule>::first);
    const Rule rule =
        known == std::end(kTraps) ? Rule{"undefined", "fails a check"} : known->second;
    llvm::BasicBlock* failure = trap->getParent();
    for (llvm::BasicBlock* from : llvm::to_vector(predecessors(failure))) {
      auto* branch = cast<llvm::BranchInst>(from->getTerminator());
      llvm::BasicBlock* success = branch->getSuccessor(0);
      llvm::IRBuilder<> builder(branch);
      marker.checkUnlessUnset(branch, builder.CreateNot(branch->getCondition()), rule);
      builder.CreateBr(success);
      branch->eraseFromParent();
      MergeBlockIntoPredecessor(success);
    }
    DeleteDeadBlock(failure);
  }
}

/// Unlike C++, CUDA clamps a number that is too large for an integer of 32 or 64 bits. LLVM may
/// not.
void checkConversion(Marker& marker, llvm::Instruction& conversion) {
  constexpr Rule kNarrow{"conversion", "converts a number to an integer type that cannot hold it"};
  constexpr Rule kClamped{"conversion",
                          "this converts a number that its integer type cannot hold. A GPU clamps "
                          "it, but an optimiser need not"};
  if (!isa<llvm::FPToSIInst, llvm::FPToUIInst>(conversion) ||
      !Marker::isScalar(conversion.getType()))
    return;
  llvm::IRBuilder<> builder(&conversion);
  llvm::Value* overflows = overflowsInteger(builder, conversion);
  if (conversion.getType()->getIntegerBitWidth() < 32)
    return marker.checkUnlessUnset(&conversion, overflows, kNarrow);
  marker.tolerate(&conversion, overflows, kClamped);
  conversion.setOperand(0, Marker::opaque(&conversion, conversion.getOperand(0)));
}

bool hasAssembly(const llvm::Function& function) {
  return llvm::any_of(instructions(function), [](const llvm::Instruction& instruction) {
    return isa<llvm::CallInst>(instruction) && cast<llvm::CallInst>(instruction).isInlineAsm();
  });
}

void markSites(Marker& marker, llvm::Function& function, const std::vector<Statement>& statements,
               const std::vector<size_t>& lines, std::vector<Site>& sites) {
  for (const auto& [statement, own] : llvm::zip(statements, codeOf(function, statements, lines))) {
    markStatement(marker, statement, own);
    sites.push_back(statement.site);
    sites.back().isInert = own.empty() && statement.kind == Statement::Kind::Declaration;
  }
}

void examineUsersFunction(Marker& marker, llvm::Function& function, const Survey& survey) {
  marker.examineAssembly(function);
  if (!hasAssembly(function))
    function.removeFnAttr(llvm::Attribute::AlwaysInline);
  markRestrictedLocals(marker, function, survey.restricted);
  for (const llvm::Instruction& instruction : instructions(function))
    if (const llvm::DebugLoc& place = instruction.getDebugLoc();
        survey.otherRestrict != 0 && place && place.getLine() == survey.otherRestrict)
      marker.risk(instruction, "restrict-member", "nothing checks a member that is __restrict__");
}

/// Accesses keep their types only where one object could be given two.
void addChecks(Marker& marker, llvm::Function& function, bool isUsers, bool keepsTypes) {
  straightenChecks(marker, function);
  promoteVariables(marker, function, isUsers);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(instructions(function))) {
    if (!keepsTypes)
      instruction.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
    if (isUsers) {
      checkAssumption(marker, instruction);
      checkConversion(marker, instruction);
    }
  }
}

}  // namespace

Lowered answer(const LowerCuda& request, Frontend& frontend) {
  const auto invocation = frontend.invocationFor(request.unit);
  requestChecks(*invocation);
  llvm::LLVMContext context;
  Generate generate(&context);
  const bool compiled = Frontend::run(invocation, generate, generate.diagnostics);
  const std::unique_ptr<llvm::Module> module = generate.takeModule();
  if (!compiled || !module)
    throw Error("{}", generate.diagnostics.message);

  std::map<std::string, KernelFacts> kernels;
  for (const llvm::Function& function : *module)
    if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel)
      kernels[function.getName().str()] = generate.factsOf(function);

  Marker marker(*module);
  const std::vector<size_t> lines = lineStarts(request.unit.files.front().text);
  const bool castsPointers = llvm::any_of(
      generate.usersFunctions, [](const auto& entry) { return entry.second.survey.castsPointers; });
  std::vector<Site> sites;
  for (llvm::Function& function : *module) {
    if (function.isDeclaration())
      continue;
    const auto users = generate.usersFunctions.find(function.getName());
    const bool isUsers = users != generate.usersFunctions.end();
    if (isUsers && request.withSites)
      markSites(marker, function, users->second.statements, lines, sites);
    if (isUsers)
      examineUsersFunction(marker, function, users->second.survey);
    else
      stripDebugInfo(function);
    addChecks(marker, function, isUsers, /*keepsTypes=*/isUsers && castsPointers);
  }
  approximate(*module, request.approximations);
  Lowered lowered = marker.finish(invocation->getTargetOpts().CPU, request.libdevice);
  std::ranges::sort(sites, {}, &Site::begin);
  lowered.sites = std::move(sites);
  lowered.kernels = std::move(kernels);
  lowered.error = generate.diagnostics.firstExcused;
  return lowered;
}

}  // namespace gpu_reduce::cxx
