#include "oracles/validity/host/intent_out.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/validity/host/insertions.h"
#include "oracles/validity/host/procedures.h"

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
  if (program.text(dummy.type.first) == "logical")
    return fmt::format("      {} = .{}.\n", dummy.name, fill != Fill::Zero);
  if (isNumeric(program, dummy))
    return fmt::format("      {} = {}\n", dummy.name, fill == Fill::Zero ? 0 : 85);
  return "";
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
