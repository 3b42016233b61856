// Answers Parse: runs the front end, and notes tokens, inclusions and problems on the way.

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>

#include <set>

#include "languages/cxx/worker/frontend.h"
#include "languages/cxx/worker/outliner.h"
#include "support/error.h"

namespace gpu_reduce::cxx {
namespace {

/// Warnings of code that is undefined, or that other compilers reject. So are those that have no
/// option, such as that of a missing semicolon in a struct.
constexpr llvm::StringRef kSeriousWarnings[] = {
    "array-bounds",
    "conditional-uninitialized",
    "division-by-zero",
    "format",
    "format-insufficient-args",
    "implicit-int",
    "incompatible-pointer-types",
    "infinite-recursion",
    "integer-overflow",
    "main-return-type",
    "missing-declarations",
    "null-dereference",
    "return-stack-address",
    "return-type",
    "shift-count-negative",
    "shift-count-overflow",
    "sometimes-uninitialized",
    "undefined-inline",
    "undefined-internal",
    "uninitialized",
    "unsequenced",
    "c++23-extensions",
    "c23-extensions",
};

class ProblemCollector : public clang::DiagnosticConsumer {
 public:
  explicit ProblemCollector(std::vector<Problem>& problems) : problems_(problems) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    const llvm::StringRef option =
        diagnostic.getDiags()->getDiagnosticIDs()->getWarningOptionForDiag(diagnostic.getID());
    const bool isSerious = level == clang::DiagnosticsEngine::Warning &&
                           (option.empty() || llvm::is_contained(kSeriousWarnings, option));
    if (level < clang::DiagnosticsEngine::Error && !isSerious)
      return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    problems_.push_back(
        {diagnostic.getID(), level == clang::DiagnosticsEngine::Fatal, message.str().str()});
  }

 private:
  std::vector<Problem>& problems_;
};

Token::Kind kindOf(const clang::Token& token) {
  if (token.is(clang::tok::raw_identifier))
    return Token::Kind::Word;
  if (token.is(clang::tok::numeric_constant))
    return Token::Kind::Number;
  return token.isLiteral() ? Token::Kind::String : Token::Kind::Mark;
}

/// Fills in the source, tokens and directives.
void lex(clang::FileID file, const clang::CompilerInstance& compiler, Tree& tree) {
  const clang::SourceManager& sources = compiler.getSourceManager();
  tree.source = sources.getBufferData(file);
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, compiler.getLangOpts());
  bool inDirective = false;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.isAtStartOfLine()) {
      inDirective = token.is(clang::tok::hash);
      if (inDirective)
        tree.directives.push_back(Span::of(tree.tokens.size()));
    }
    const uint32_t begin = sources.getFileOffset(token.getLocation());
    tree.tokens.push_back({begin, begin + token.getLength(), kindOf(token), inDirective});
    if (inDirective)
      tree.directives.back().end = tree.tokens.size();
  }
}

class PreprocessorWatch : public clang::PPCallbacks {
 public:
  PreprocessorWatch(const clang::CompilerInstance& compiler, const Unit& unit, Tree& tree)
      : compiler_(compiler), sources_(compiler.getSourceManager()), unit_(unit), tree_(tree) {}

  void InclusionDirective(clang::SourceLocation hash, const clang::Token& /*keyword*/,
                          llvm::StringRef /*name*/, bool /*isAngled*/,
                          clang::CharSourceRange /*nameRange*/, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*searchPath*/, llvm::StringRef /*relativePath*/,
                          const clang::Module* /*module*/, bool /*imported*/,
                          clang::SrcMgr::CharacteristicKind kind) override {
    if (!file || clang::SrcMgr::isSystem(kind) || !sources_.isWrittenInMainFile(hash))
      return;
    const Index first = tokenAtOffset(tree_, sources_.getFileOffset(hash));
    const auto directive = std::ranges::find(tree_.directives, first, &Span::first);
    if (directive != tree_.directives.end())
      tree_.inclusions.push_back({*directive, file->getName().str()});
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/,
                        clang::SourceLocation /*location*/) override {
    const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
    if (reason != LexedFileChangeReason::EnterFile || clang::SrcMgr::isSystem(kind) || !entry ||
        std::ranges::count(unit_.files, entry->getName(), &File::path) > 0)
      return;
    Tree header;
    lex(file, compiler_, header);
    tree_.includedTokens += header.tokens.size();
    for (Index token = 0; token < header.tokens.size(); ++token)
      if (header.tokens[token].kind == Token::Kind::Word)
        words_.emplace(header.text(token));
  }

  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation /*endif*/) override {
    if (!sources_.isWrittenInMainFile(range.getBegin()))
      return;
    const uint32_t end = sources_.getFileOffset(range.getEnd());
    for (Index token = tokenAtOffset(tree_, sources_.getFileOffset(range.getBegin()));
         token < tree_.tokens.size() && tree_.tokens[token].begin < end; ++token)
      tree_.tokens[token].isSkipped = true;
  }

  void EndOfMainFile() override { tree_.includedWords.assign(words_.begin(), words_.end()); }

 private:
  const clang::CompilerInstance& compiler_;
  const clang::SourceManager& sources_;
  const Unit& unit_;
  Tree& tree_;
  std::set<std::string> words_;
};

class OutlineConsumer : public clang::ASTConsumer {
 public:
  explicit OutlineConsumer(Tree& tree) : tree_(tree) {}
  void HandleTranslationUnit(clang::ASTContext& context) override {
    Outliner(context, tree_).addFile();
  }

 private:
  Tree& tree_;
};

class ParseAction : public clang::ASTFrontendAction {
 public:
  ParseAction(const Unit& unit, Tree& tree) : unit_(unit), tree_(tree) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<OutlineConsumer>(tree_);
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    lex(compiler.getSourceManager().getMainFileID(), compiler, tree_);
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<PreprocessorWatch>(compiler, unit_, tree_));
    ASTFrontendAction::ExecuteAction();
  }

 private:
  const Unit& unit_;
  Tree& tree_;
};

}  // namespace

Tree answer(const Parse& request, Frontend& frontend) {
  const auto invocation = frontend.invocationFor(request.unit);
  invocation->getFrontendOpts().ProgramAction = clang::frontend::ParseSyntaxOnly;
  for (const llvm::StringRef warning : kSeriousWarnings)
    invocation->getDiagnosticOpts().Warnings.push_back(warning.str());

  Tree tree;
  ProblemCollector problems(tree.problems);
  ParseAction action(request.unit, tree);
  Frontend::run(invocation, action, problems);
  if (tree.nodes.empty())
    throw Error("the built-in Clang cannot read {}", request.unit.files.front().path);
  return tree;
}

}  // namespace gpu_reduce::cxx
