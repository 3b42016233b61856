#include "oracles/validity/offload/terms.h"

namespace gpu_reduce::offload {
namespace {

template <typename Tokens, typename Span>
std::string textOf(const Tokens& tokens, Span span) {
  std::string text;
  for (auto token = span.first; token < span.end; ++token)
    text.append(tokens.text(token)).append(" ");
  return text;
}

}  // namespace

Term termOf(const cxx::Tree& tree, const cxx::Node& node) {
  using cxx::Kind;
  if (node.is(Kind::Parentheses, Kind::Cast, Kind::Simple, Kind::Block) &&
      node.children.size() == 1) {
    Term inner = termOf(tree, *node.children[0]);
    inner.isStatement = node.isStatement();
    return inner;
  }
  Term term{.text = node.isExpression() ? textOf(tree, node.span) : "",
            .isStatement = node.isStatement(),
            .at = node.span.size() > 0 ? tree.tokens[node.span.first].begin : 0};
  for (const cxx::Node* child : node.children) {
    if (child->role == cxx::Role::Callee && child->is(Kind::Name))
      term.word = child->word;
    else
      term.parts.push_back(termOf(tree, *child));
  }
  if (node.is(Kind::Name, Kind::Binary, Kind::Assignment, Kind::Increment))
    term.word = node.word;
  else if (node.is(Kind::If, Kind::Macro))
    term.word = tree.text(node.span.first);
  else if (node.is(Kind::Conditional))
    term.word = "?";
  term.kind = node.is(Kind::Name)                       ? Term::Kind::Variable
              : node.is(Kind::Literal) || node.constant ? Term::Kind::Literal
                                                        : Term::Kind::Operation;
  if (node.is(Kind::Subscript, Kind::Member) && !term.parts.empty() &&
      term.parts[0].kind == Term::Kind::Variable) {
    Term part = std::move(term.parts[0]);
    part.text = std::move(term.text);
    std::move(term.parts.begin() + 1, term.parts.end(), std::back_inserter(part.parts));
    return part;
  }
  return term;
}

Term termOf(const fortran::Program& program, const fortran::Node& node) {
  using fortran::Kind;
  if ((node.kind == Kind::Parentheses || node.kind == Kind::Head) && node.children.size() == 1)
    return termOf(program, program.child(node, 0));
  Term term{.text = node.isExpression() ? textOf(program, node.tokens) : "",
            .isStatement = !node.isExpression(),
            .at = node.tokens.size() > 0 ? program.tokens[node.tokens.first].begin : 0};
  for (const fortran::Index child : node.children)
    if (program.nodes[child].kind != Kind::End)
      term.parts.push_back(termOf(program, program.nodes[child]));
  switch (node.kind) {
    case Kind::Literal: term.kind = Term::Kind::Literal; break;
    case Kind::Assignment: term.word = "="; break;
    case Kind::Binary: term.word = program.text(program.child(node, 0).tokens.end); break;
    case Kind::If:
    case Kind::Guarded: term.word = "if"; break;
    case Kind::Reference:
      term.word = program.text(node.name);
      if (const fortran::Symbol* symbol = program.symbolOf(node);
          symbol && symbol->kind == fortran::Symbol::Kind::Variable)
        term.kind = Term::Kind::Variable;
      break;
    default: break;
  }
  return term;
}

}  // namespace gpu_reduce::offload
