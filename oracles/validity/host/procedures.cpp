#include "oracles/validity/host/procedures.h"

#include <llvm/ADT/STLExtras.h>

namespace gpu_reduce {
namespace {

using fortran::Kind;
using fortran::Node;
using fortran::Program;

bool specifies(const Program& program, const Node& node) {
  if (node.kind == Kind::Directive)
    return llvm::is_contained({"routine", "declare"}, program.text(node.tokens.first + 1));
  return node.kind == Kind::Head || node.kind == Kind::Type || node.kind == Kind::Interface ||
         (node.kind >= Kind::Use && node.kind <= Kind::OtherSpecification);
}

}  // namespace

const fortran::Token& endOfSpecification(const Program& program, const Node& procedure) {
  size_t count = 1;
  while (count < procedure.children.size() && specifies(program, program.child(procedure, count)))
    ++count;
  return program.tokens[program.child(procedure, count - 1).tokens.end - 1];
}

bool isNumeric(const Program& program, const fortran::Symbol& variable) {
  const std::string_view type = variable.type.size() > 0 ? program.text(variable.type.first) : "";
  return type == "integer" || type == "real" || type == "complex" || type.starts_with("double");
}

}  // namespace gpu_reduce
