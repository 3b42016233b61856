#include "report/diagnose/rewrites.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "languages/cxx/clang.h"
#include "languages/cxx/requests.h"
#include "oracles/validity/offload/serial.h"
#include "passes/text/tokens.h"

namespace gpu_reduce::report {
namespace {

/// A call keeps the value from the optimiser of PTX too, which does not see an empty `asm`.
constexpr std::string_view kOpaque =
    R"(template <class T> __host__ __device__ __noinline__ T opaque(T value) {
  volatile T copy = value;
  return copy;
}
)";

std::string placeIn(const Source& source, size_t offset) {
  return fmt::format("{}:{}", fs::path(source.path).filename().native(),
                     1 + llvm::count(source.text.view().substr(0, offset), '\n'));
}

using DirectiveChange = std::string (*)(offload::Directive&);

std::string titleOf(const offload::Directive& directive) {
  return (directive.isOpenMp() ? "omp " : "acc ") + directive.name;
}

/// Each says what it has changed, or gives an empty string.
std::string dropTuning(offload::Directive& directive) {
  std::string dropped;
  std::erase_if(directive.clauses, [&](const offload::Clause& clause) {
    const bool tunes = llvm::is_contained(
        {"collapse", "tile", "async", "nowait", "simdlen", "schedule", "dist_schedule"},
        std::string_view(clause.name));
    dropped += tunes ? (dropped.empty() ? "" : " or ") + clause.name : "";
    return tunes;
  });
  return dropped.empty() ? "" : dropped + " on " + titleOf(directive);
}

std::string makeSequential(offload::Directive& directive) {
  std::string title = titleOf(directive);
  for (const char* level : {"gang", "worker", "vector"})
    title += directive.has(level) ? fmt::format(" {}", level) : "";
  return !directive.isRoutine() && !directive.has("seq") && serialise(directive) ? title : "";
}

/// On the host, a program does the same without any one of its regions and transfers.
std::string drop(offload::Directive& directive) {
  const bool isAlone = !directive.compute().empty() || directive.includes("data") ||
                       directive.includes("update") || directive.name == "host_data" ||
                       directive.name == "atomic";
  const std::string title = titleOf(directive);
  directive.name.clear();
  return isAlone ? title : "";
}

std::vector<SourceRewrite> ofDirectives(const Case& subject, DirectiveChange change) {
  std::vector<SourceRewrite> rewrites;
  for (const auto& [index, source] : llvm::enumerate(subject.sources)) {
    const offload::Form form = offload::formOf(source);
    const std::vector<offload::Directive> directives = offload::parse(source.text.view(), form);
    const auto patchFor = [&, number = index,
                           text = source.text.view()](const offload::Directive& changed) -> Patch {
      return {changed.range.begin, changed.range.end,
              changed.name.empty() ? "" : spell(changed, text, form), number};
    };
    for (offload::Directive directive : directives) {
      const std::string construct = directive.isEnd ? "" : change(directive);
      if (construct.empty())
        continue;
      Edit edit{{patchFor(directive)}};
      if (directive.partner) {
        offload::Directive end = directives[*directive.partner];
        end.name = directive.name;
        edit.patches.push_back(patchFor(end));
      }
      rewrites.push_back({std::move(edit), placeIn(source, directive.range.begin), construct});
    }
  }
  return rewrites;
}

/// The answer of a routine of OpenACC's or OpenMP's library, as a constant.
std::vector<SourceRewrite> ofAnswers(const Case& subject, bool answer) {
  std::vector<SourceRewrite> rewrites;
  for (const auto& [index, source] : llvm::enumerate(subject.sources)) {
    const std::vector<text::Token> tokens = text::tokenize(source).code;
    for (size_t at = 0; at + 1 < tokens.size(); ++at) {
      const std::string name = llvm::StringRef(tokens[at].text).lower();
      if ((!name.starts_with("acc_") && !name.starts_with("omp_")) || !tokens[at + 1].opens())
        continue;
      const std::string value =
          source.is(Lang::Fortran) ? (answer ? ".true." : ".false.") : (answer ? "1" : "0");
      rewrites.push_back({{{{tokens[at].begin, tokens[*tokens[at + 1].partner].end, value, index}}},
                          placeIn(source, tokens[at].begin),
                          name});
    }
  }
  return rewrites;
}

class CudaRewrites {
 public:
  RewriteKind loops{"keep a loop from being unrolled"},
      functions{"keep a function from being inlined"}, values{"hide a value from the optimiser"};

  void add(const Case& subject, size_t index, const std::stop_token& stop) {
    const std::shared_ptr<cxx::Clang> clang = cxx::Clang::shared();
    cxx::Tree tree = clang->ask(
        cxx::Parse{clang->withPreamble(cxx::unitOf(subject.sources, index, subject.setup->base))},
        stop);
    tree.link();
    const auto beginOf = [&](cxx::Span span) { return tree.tokens[span.first].begin; };
    const auto record = [&](RewriteKind& kind, const cxx::Node& node, std::vector<Patch> patches) {
      for (Patch& patch : patches)
        patch.source = index;
      const std::string_view text = tree.text(node);
      kind.rewrites.push_back({{std::move(patches)},
                               placeIn(subject.sources[index], beginOf(node.span)),
                               std::string(text.substr(0, text.find('\n')))});
    };
    std::optional<size_t> top;
    for (const cxx::Node* function : tree.all(cxx::Kind::Function)) {
      const cxx::Node* body = function->child(cxx::Role::Body);
      const std::string_view head = body ? tree.text({function->span.first, body->span.first}) : "";
      const size_t device = head.find("__device__");
      if (!body || (!function->isKernel && device == head.npos) ||
          head.find("constexpr") != head.npos || function->enclosing(cxx::Kind::Function))
        continue;
      if (!top)
        top = startOfDeclarationAround(*function, tree);
      if (const size_t at = beginOf(function->span) + device;
          !function->isKernel && head.find("inline__") == head.npos)
        record(functions, *function, {{at, at, "__noinline__ "}});
      for (const cxx::Node& node : body->subtree()) {
        const size_t begin = beginOf(node.span), end = tree.tokens[node.span.end - 1].end;
        if (node.isLoop())
          record(loops, node, {{beginOf(tree.withPragmas(node)), begin, "_Pragma(\"unroll 1\") "}});
        if (mayHide(node))
          record(values, node,
                 {{*top, *top, std::string(kOpaque)}, {begin, begin, "opaque("}, {end, end, ")"}});
      }
    }
  }

 private:
  static size_t startOfDeclarationAround(const cxx::Node& node, const cxx::Tree& tree) {
    const cxx::Node* outer = &node;
    while (!outer->parent->is(cxx::Kind::File))
      outer = outer->parent;
    return tree.tokens[tree.withPragmas(*outer).first].begin;
  }

  /// An operand or an argument, or the value of a variable, unless it must be a constant.
  static bool mayHide(const cxx::Node& node) {
    using cxx::Kind;
    const bool isValue =
        node.isExpression() && node.type->isNumber() && (!node.isLvalue || node.isRead);
    const bool isUsed = node.parent->is(Kind::Binary, Kind::Unary, Kind::Asm) ||
                        node.role == cxx::Role::Argument || node.role == cxx::Role::Value ||
                        node.parent->is(Kind::Assignment);
    return isValue && isUsed && !node.enclosing(Kind::Case) && !node.parent->constant &&
           (!node.constant || node.role == cxx::Role::Argument);
  }
};

}  // namespace

std::vector<RewriteKind> rewritesOf(const Case& subject, const std::stop_token& stop) {
  if (subject.has(Lang::Cuda)) {
    CudaRewrites cuda;
    for (const auto& [index, source] : llvm::enumerate(subject.sources))
      if (source.is(Lang::Cuda))
        cuda.add(subject, index, stop);
    return {cuda.loops, cuda.functions, cuda.values};
  }
  return {{"drop a clause that only tunes", ofDirectives(subject, dropTuning)},
          {"run a loop on one thread", ofDirectives(subject, makeSequential)},
          {"", ofAnswers(subject, true), /*isUsable=*/false},
          {"", ofAnswers(subject, false), /*isUsable=*/false},
          {"", ofDirectives(subject, drop), /*isUsable=*/false}};
}

}  // namespace gpu_reduce::report
