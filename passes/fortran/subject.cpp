#include "passes/fortran/subject.h"

#include <algorithm>

#include "languages/directives/directives.h"

namespace gpu_reduce::fortran {
namespace {

bool isCall(const Program& program, Index name) {
  const Node& node = program.nodes[program.tokens[name].node];
  return node.name == name && (node.kind == Kind::Call ||
                               (node.kind == Kind::Reference && program.text(name + 1) == "("));
}

}  // namespace

std::span<const Node> subtree(const Program& program, const Node& node) {
  const Node* last = &node;
  while (!last->children.empty())
    last = &program.nodes[last->children.back()];
  return {&node, last + 1};
}

std::string_view keywordOf(const Program& program, const Node& statement) {
  const Token& first = program.tokens[statement.tokens.first];
  const bool skip = first.kind == Token::Kind::Label || first.text.starts_with('!');
  return program.text(statement.tokens.first + skip);
}

bool isExecutable(const Program& program, const Node& node) {
  if (node.kind == Kind::Directive) {
    const Node& parent = program.nodes[node.parent];
    const bool isEdge =
        node.tokens.first == parent.tokens.first || node.tokens.end == parent.tokens.end;
    const std::string_view word = keywordOf(program, node);
    return !(parent.kind == Kind::Region && isEdge) && word != "routine" && word != "declare" &&
           word != "requires" && word != "threadprivate";
  }
  if (node.kind == Kind::Block)
    return keywordOf(program, node) != "enum";
  return (node.kind >= Kind::Do && node.kind <= Kind::Region) ||
         (node.kind >= Kind::Assignment && node.kind <= Kind::OtherAction);
}

std::vector<const Node*> bodyOf(const Program& program, const Node& construct) {
  std::vector<const Node*> body;
  for (const Index child : construct.children)
    if (isExecutable(program, program.nodes[child]))
      body.push_back(&program.nodes[child]);
  return body;
}

std::optional<offload::Directive> directiveOf(const Program& program, const Node& node) {
  const Node& first = node.kind == Kind::Region ? program.child(node, 0) : node;
  if (first.kind != Kind::Directive)
    return std::nullopt;
  std::vector<offload::Directive> parsed =
      offload::parse(program.spell(first.tokens) + '\n', offload::Form::Free);
  return parsed.empty() ? std::nullopt : std::optional(std::move(parsed[0]));
}

bool isComputeRegion(const Program& program, const Node& node) {
  const auto directive = node.kind == Kind::Region ? directiveOf(program, node) : std::nullopt;
  return directive && !directive->compute().empty();
}

bool isLoopRegion(const Program& program, const Node& node) {
  const auto directive = node.kind == Kind::Region ? directiveOf(program, node) : std::nullopt;
  return directive && directive->isLoop();
}

bool isInRoutine(const Program& program, const Node& node) {
  const Node& unit = program.unitOf(node);
  return unit.isProcedure() && std::ranges::any_of(unit.children, [&](Index child) {
           const Node& directive = program.nodes[child];
           return directive.kind == Kind::Directive && keywordOf(program, directive) == "routine" &&
                  program.text(directive.tokens.first + 2) != "(";
         });
}

bool isTarget(const Program& program, const Node& expression) {
  const Node& parent = program.nodes[expression.parent];
  return parent.kind == Kind::Assignment && &program.child(parent, 0) == &expression;
}

Index bracketAround(const Program& program, Index token) {
  const Index first = program.statementAt(token).tokens.first;
  while (token-- > first) {
    const Index partner = program.tokens[token].partner;
    if (partner != kNone && partner > token)
      return token;
    token = std::min(token, partner);
  }
  return kNone;
}

bool isListedInClause(const Program& program, Index name) {
  if (program.statementAt(name).kind != Kind::Directive || program.text(name - 1) == "%")
    return false;
  const Index bracket = bracketAround(program, name);
  if (bracket == kNone || program.tokens[bracket - 1].kind != Token::Kind::Keyword)
    return false;
  const bool isOpenMp = program.text(program.statementAt(name).tokens.first) == "!$omp";
  const offload::Clause clause{
      .name = std::string(program.text(bracket - 1)),
      .model = isOpenMp ? offload::Model::OpenMp : offload::Model::OpenAcc};
  return clause.listsVariables() || clause.name == "cache" || clause.name == "routine" ||
         clause.name == "target";
}

std::vector<Actual> actualsAt(const Program& program, Index callee) {
  const std::vector<Index>& dummies = program.symbolAt(callee)->dummies;
  std::vector<Actual> actuals(dummies.size());
  size_t next = 0;
  for (const Span item : program.itemsAt(callee + 1)) {
    const bool hasKeyword = program.text(item.first + 1) == "=";
    const auto isNamed = [&](Index dummy) {
      return dummy != kNone && program.symbols[dummy].name == program.text(item.first);
    };
    const size_t position =
        hasKeyword ? std::ranges::find_if(dummies, isNamed) - dummies.begin() : next++;
    if (position < actuals.size())
      actuals[position] = {item, program.expressionAt({item.first + 2 * hasKeyword, item.end})};
  }
  return actuals;
}

std::vector<Index> callsOf(const Program& program, const Symbol& procedure) {
  std::vector<Index> calls;
  for (const Index mention : procedure.mentions)
    if (isCall(program, mention))
      calls.push_back(mention);
  return calls;
}

bool isLabelUsed(const Program& program, const Node& statement) {
  const Token& label = program.tokens[statement.tokens.first];
  if (label.kind != Token::Kind::Label)
    return false;
  const Span unit = program.unitOf(statement).tokens;
  for (Index token = unit.first; token < unit.end; ++token) {
    const Node& user = program.nodes[program.tokens[token].node];
    if (program.tokens[token].kind == Token::Kind::Number &&
        (user.kind != Kind::Head || isExecutable(program, statement)) &&
        program.text(token) == label.text &&
        (user.kind != Kind::Literal || keywordOf(program, statement) == "format"))
      return true;
  }
  return false;
}

std::vector<Binding> bindingsOf(const Program& program, const Node& type) {
  std::vector<Binding> bindings;
  bool isPastComponents = false;
  for (const Index child :
       type.kind == Kind::Type ? std::span(type.children) : std::span<const Index>()) {
    const Node& statement = program.nodes[child];
    isPastComponents |= statement.kind == Kind::Contains;
    if (!isPastComponents || keywordOf(program, statement) != "procedure")
      continue;
    const Index colons = program.find(statement.tokens, "::");
    const Index first = (colons == kNone ? statement.tokens.first : colons) + 1;
    for (const Span item : program.split({first, statement.tokens.end}))
      bindings.push_back({&statement, item.first, item.end - 1});
  }
  return bindings;
}

bool hasPrivateSignature(const Program& program, const Symbol& procedure) {
  const Node& definition = program.nodes[procedure.definition];
  if (program.nodes[definition.parent].kind == Kind::Interface ||
      std::ranges::count(procedure.dummies, kNone) > 0)
    return false;
  return std::ranges::all_of(procedure.mentions, [&](Index mention) {
    const Node& statement = program.statementAt(mention);
    if (program.tokens[mention].isIncluded)
      return false;
    if (statement.kind == Kind::Head || statement.kind == Kind::End)
      return statement.parent == procedure.definition || isCall(program, mention);
    if (statement.kind == Kind::Attribute)
      return program.nodes[statement.parent].kind != Kind::Interface;
    return isCall(program, mention) || statement.kind == Kind::Use ||
           statement.kind == Kind::Declaration || statement.kind == Kind::Directive;
  });
}

}  // namespace gpu_reduce::fortran
