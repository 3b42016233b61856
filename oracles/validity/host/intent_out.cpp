#include "oracles/validity/host/intent_out.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/validity/host/insertions.h"

namespace gpu_reduce {
namespace {

using fortran::Kind;
using fortran::Node;
using fortran::Program;
using fortran::Symbol;

/// Empty if the dummy is not to be filled.
std::string assignmentTo(const Program& program, const Symbol& dummy, Fill fill) {
  if (!dummy.has("out") || dummy.has("optional") || dummy.has("allocatable") ||
      dummy.has("pointer") || dummy.type.size() == 0)
    return "";
  if (dummy.isArray()) {
    const std::string_view last = program.text(program.tokens[dummy.shape].partner - 1);
    if (last == "*" || last.ends_with("."))
      return "";
  }
  const std::string_view type = program.text(dummy.type.first);
  if (type == "logical")
    return fmt::format("      {} = .{}.\n", dummy.name, fill != Fill::Zero);
  if (type == "integer" || type == "real" || type == "complex" || type.starts_with("double"))
    return fmt::format("      {} = {}\n", dummy.name, fill == Fill::Zero ? 0 : 85);
  return "";
}

bool specifies(const Program& program, const Node& node) {
  if (node.kind == Kind::Directive)
    return llvm::is_contained({"routine", "declare"}, program.text(node.tokens.first + 1));
  return node.kind == Kind::Head || node.kind == Kind::Type || node.kind == Kind::Interface ||
         (node.kind >= Kind::Use && node.kind <= Kind::OtherSpecification);
}

const fortran::Token& endOfSpecification(const Program& program, const Node& procedure) {
  size_t count = 1;
  while (count < procedure.children.size() && specifies(program, program.child(procedure, count)))
    ++count;
  return program.tokens[program.child(procedure, count - 1).tokens.end - 1];
}

}  // namespace

Case withFilledOutputs(const Case& program, Fill fill, const fortran::Parser& flang) {
  static const RE2 intentOut(R"((?i)\(\s*out\s*\))", RE2::Latin1);
  if (llvm::none_of(program.sources, [](const Source& source) {
        return RE2::PartialMatch({source.text.data(), source.text.size()}, intentOut);
      }))
    return program;

  std::vector<Insertions> insertions(program.sources.begin(), program.sources.end());
  const Program parsed = flang.parse(program.sources);
  for (const Symbol& symbol : parsed.symbols) {
    const std::string assignment = symbol.isDummy ? assignmentTo(parsed, symbol, fill) : "";
    const Node& procedure = parsed.nodes[symbol.scope];
    if (assignment.empty() || parsed.nodes[procedure.parent].kind == Kind::Interface)
      continue;
    if (const fortran::Token& last = endOfSpecification(parsed, procedure); !last.isIncluded)
      insertions[last.source].add(last.end, assignment);
  }
  Case filled = program;
  for (const auto& [source, added] : llvm::zip(filled.sources, insertions))
    source.text = added.result();
  return filled;
}

}  // namespace gpu_reduce
