#include "passes/cxx/language.h"

#include <algorithm>

#include "languages/cxx/requests.h"
#include "passes/cxx/clean_up.h"
#include "passes/cxx/flatten.h"
#include "passes/cxx/layout.h"
#include "passes/cxx/passes.h"
#include "passes/directives/passes.h"
#include "passes/launch/passes.h"
#include "passes/row.h"
#include "passes/text/language.h"

namespace gpu_reduce::cxx {
namespace {

constexpr Row<Subject> kPasses[] = {
#define PASS GPU_REDUCE_ROW
#include "passes/cxx/passes.def"
#undef PASS
};

constexpr PassInfo kFlatten{"cxx-flatten", PassInfo::Kind::Choices, 1.8,
                            "Inline functions and split aggregates, all at once"};

/// The text passes are a last polish.
constexpr double kTrustInText = 0.02;

/// Long literals, names in place of constants, and files beyond the first.
uint64_t detailOf(const Tree& tree) {
  constexpr uint64_t kPerFile = 1000, kPerName = 4;
  uint64_t detail = kPerFile + kPerName * std::ranges::count(tree.nodes, Kind::Name, &Node::kind);
  for (const Token& token : tree.tokens)
    if (token.kind != Token::Kind::Word)
      detail += token.end - token.begin;
  return detail;
}

/// Drops the text edits that are not worth a try. An `if` without its `else` is no easier to
/// understand, and a damaged #include costs a parse of all headers.
std::vector<Edit> sensible(const Program& program, std::vector<Edit> edits) {
  const auto isHarmful = [&](const Patch& patch) {
    const Tree& tree = *program.trees[patch.source];
    const auto touches = [&](Span span) {
      return patch.begin < tree.tokens[span.end - 1].end &&
             tree.tokens[span.first].begin < patch.end;
    };
    const auto touchesInclude = [&](Span directive) {
      return tree.text(directive.first + 1) == "include" && touches(directive);
    };
    return std::ranges::any_of(tree.tokensSpelling("else"), touches, Span::of) ||
           std::ranges::any_of(tree.directives, touchesInclude);
  };
  std::erase_if(edits,
                [&](const Edit& edit) { return std::ranges::any_of(edit.patches, isHarmful); });
  return edits;
}

}  // namespace

CodeSize Cxx::measure(const Case& candidate) const {
  CodeSize size;
  for (const auto& tree : reader_.read(candidate).trees) {
    size.units += tree->tokens.size() + tree->includedTokens;
    size.detail += detailOf(*tree);
  }
  return size;
}

std::vector<Pass> Cxx::passes(const Case& current, const Trace& trace) const {
  const auto program = std::make_shared<Program>(reader_.read(current));
  std::vector<Pass> bound = launch::passes(current, trace);
  for (Pass& pass : text::passes(current, kTrustInText))
    bound.push_back({pass.info, [program, edits = std::move(pass.edits)] {
                       return sensible(*program, edits());
                     }});
  bound.push_back({kFlatten, [this, program] { return flatten(reader_, *program); }});
  for (const Row<Subject>& row : kPasses) {
    const auto edits = [program, &trace, &row] {
      std::vector<Edit> all;
      for (const Subject& subject : program->subjects(trace))
        std::ranges::move(row.edits(subject), std::back_inserter(all));
      return all;
    };
    bound.push_back({row.info, edits});
  }
  offload::addPasses(current, bound);
  return bound;
}

Case Cxx::cleanUp(const Case& candidate) const { return cxx::cleanUp(reader_, candidate); }

Case Cxx::tidy(const Case& result) const {
  Case tidied = withoutBlankLines(withoutComments(result));
  for (Source& source : tidied.sources)
    source.text = Blob(reader_.clang().ask(Format{{source.path, std::string(source.text.view())}}));
  return withKeptRegionsOf(result, tidied);
}

}  // namespace gpu_reduce::cxx
