#include "oracles/validity/offload/outline.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "languages/cxx/requests.h"
#include "oracles/toolchain/dialect.h"
#include "oracles/validity/host/procedures.h"
#include "oracles/validity/offload/constants.h"
#include "support/error.h"

namespace gpu_reduce::offload {
namespace {

/// Takes the names from the directives that hold none of the tokens that start at these bytes.
void blankSkipped(Outline& outline, const std::set<size_t>& tokens) {
  for (Directive& directive : outline.directives)
    if (const auto next = tokens.lower_bound(directive.range.begin);
        next == tokens.end() || *next >= directive.range.end)
      directive = {.range = directive.range, .line = directive.line};
  outline.isRead = true;
}

/// The variable of which an expression of C is a part. Null if it goes through a pointer.
const cxx::Node* variableIn(const cxx::Node& expression) {
  using cxx::Kind;
  if (expression.is(Kind::Name))
    return expression.target && expression.target->is(Kind::Variable, Kind::Parameter)
               ? expression.target
               : nullptr;
  if (!expression.is(Kind::Subscript, Kind::Member, Kind::Parentheses) ||
      expression.children.empty())
    return nullptr;
  const cxx::Node& whole = *expression.children[0];
  return whole.type->kind == cxx::Type::Kind::Pointer ? nullptr : variableIn(whole);
}

const cxx::Node* variableWrittenBy(const cxx::Node& node) {
  using cxx::Kind;
  const bool takesAddress = node.is(Kind::Unary) && node.word == "&";
  if ((node.is(Kind::Assignment, Kind::Increment) || takesAddress) && !node.children.empty())
    return variableIn(*node.children[0]);
  const bool passesArray =
      node.role == cxx::Role::Argument && node.type->kind == cxx::Type::Kind::Array;
  return passesArray ? variableIn(node) : nullptr;
}

bool isPlain(const cxx::Tree& tree, const cxx::Type& type) {
  return type.kind == cxx::Type::Kind::Array ? isPlain(tree, tree.types[type.element])
                                             : type.isScalar();
}

void describe(const cxx::Tree& tree, Outline& outline) {
  outline.body = termOf(tree, tree.nodes[0]);
  const auto rangeOf = [&](const cxx::Node& node) {
    return Range{tree.tokens[node.span.first].begin, tree.tokens[node.span.end - 1].end};
  };
  for (const cxx::Node& node : tree.nodes) {
    if (node.isStatement() && node.span.size() > 0)
      outline.statements.push_back(rangeOf(node));
    if (const cxx::Node* variable = variableWrittenBy(node))
      outline.writes.push_back({rangeOf(node).begin, std::string(variable->word),
                                variable->type->isScalar(), isPlain(tree, *variable->type),
                                rangeOf(*variable).begin});
    else if (node.is(cxx::Kind::Assignment, cxx::Kind::Increment) ||
             (node.is(cxx::Kind::Call) && node.hasEffect))
      outline.otherEffects.push_back(rangeOf(node).begin);
    if (!node.is(cxx::Kind::For) || tree.text(node.span.first) != "for")
      continue;
    const cxx::Span head = tree.bracket(node.span.first + 1);
    const bool assigns = tree.text(head.first + 2) == "=";
    outline.loops.push_back({rangeOf(node), tree.tokens[head.end - 1].end,
                             std::string(assigns ? tree.text(head.first + 1) : "")});
  }
  std::set<size_t> tokens;
  for (const cxx::Token& token : tree.tokens)
    if (token.inDirective && !token.isSkipped)
      tokens.insert(token.begin);
  blankSkipped(outline, tokens);
}

void addWrite(const fortran::Program& program, const fortran::Node& reference, Outline& outline) {
  const fortran::Symbol* symbol = program.symbolOf(reference);
  if (reference.kind != fortran::Kind::Reference || !symbol ||
      symbol->kind != fortran::Symbol::Kind::Variable || symbol->has("pointer"))
    return;
  // A dummy array lives in no frame of a loop, and may have no size.
  const bool isFunction = !symbol->isArray() && program.text(reference.name + 1) == "(";
  if ((symbol->isArray() && symbol->isDummy) || isFunction)
    return outline.otherEffects.push_back(program.tokens[reference.name].begin);
  const bool isDerived = symbol->type.size() > 0 && (program.text(symbol->type.first) == "type" ||
                                                     program.text(symbol->type.first) == "class");
  const fortran::Node& scope = program.nodes[symbol->scope];
  outline.writes.push_back(
      {program.tokens[reference.name].begin, symbol->name,
       !symbol->isArray() && reference.tokens.size() == 1,
       !symbol->has("allocatable") && !isDerived,
       scope.kind == fortran::Kind::Block ? program.tokens[scope.tokens.first].begin : 0});
}

/// Whether a `declare` gives the variable a copy on the device.
bool isDeclared(const fortran::Program& program, const fortran::Symbol& symbol) {
  return llvm::any_of(symbol.mentions, [&](fortran::Index mention) {
    const fortran::Node& statement = program.statementAt(mention);
    return statement.kind == fortran::Kind::Directive &&
           program.text(statement.tokens.first) == "!$acc" &&
           program.text(statement.tokens.first + 1) == "declare" &&
           program.find(statement.tokens, "present") == fortran::kNone &&
           program.find(statement.tokens, "link") == fortran::kNone;
  });
}

void addAllocations(const fortran::Program& program, const fortran::Node& statement,
                    Outline& outline) {
  for (const fortran::Span item : program.itemsAt(program.find(statement.tokens, "(")))
    if (const fortran::Symbol* array = program.symbolAt(item.first);
        array && program.find(item, "%") == fortran::kNone && isDeclared(program, *array))
      outline.declaredAllocations.emplace_back(program.tokens[statement.tokens.end - 1].end,
                                               program.text(item.first));
}

template <typename Item, typename Start>
std::span<const Item> startingIn(const std::vector<Item>& items, Range range, Start startOf) {
  return {std::ranges::lower_bound(items, range.begin, {}, startOf),
          std::ranges::lower_bound(items, range.end, {}, startOf)};
}

/// Those of one file, in their order.
std::span<const fortran::Node> nodesOf(const fortran::Program& program, size_t source) {
  const auto sourceOf = [&](const fortran::Node& node) -> size_t {
    return program.tokens[node.tokens.first].source;
  };
  const auto [first, last] = std::ranges::equal_range(program.nodes.begin() + 1,
                                                      program.nodes.end(), source, {}, sourceOf);
  return {first, last};
}

void describe(const fortran::Program& program, size_t source, Outline& outline) {
  using fortran::Kind;
  const auto endOf = [&](const fortran::Node& node) {
    return program.tokens[node.tokens.end - 1].end;
  };
  std::set<size_t> tokens;
  for (const fortran::Node& node : nodesOf(program, source)) {
    if (node.tokens.size() == 0)
      continue;
    const fortran::Token& first = program.tokens[node.tokens.first];
    if (first.isIncluded)
      continue;
    if (node.parent == 0)
      outline.body.parts.push_back(termOf(program, node));
    if (node.kind == Kind::Directive)
      tokens.insert(endOf(node) - 1);
    if (node.kind == Kind::Do)
      outline.loops.push_back(
          {{first.begin, endOf(node)},
           endOf(program.child(node, 0)),
           std::string(program.text(node.name)),
           program.find(program.child(node, 0).tokens, "concurrent") == fortran::kNone
               ? 0
               : static_cast<int>(first.line)});
    if (node.kind == Kind::Allocate)
      addAllocations(program, node, outline);
    if (node.kind == Kind::Call)
      outline.otherEffects.push_back(first.begin);
    if (node.kind == Kind::Assignment && !node.children.empty())
      addWrite(program, program.child(node, 0), outline);
    if (const fortran::Symbol* symbol =
            node.kind == Kind::Reference ? program.symbolOf(node) : nullptr;
        symbol && !symbol->isArray() && isNumeric(program, *symbol) &&
        (symbol->has("allocatable") || symbol->has("pointer")))
      outline.indirectScalars.emplace_back(first.begin, program.text(node.name));
    if (node.kind == Kind::Call)
      for (const fortran::Index argument : node.children)
        addWrite(program, program.nodes[argument], outline);
  }
  blankSkipped(outline, tokens);
}

}  // namespace

std::span<const Directive> Outline::directivesIn(Range range) const {
  return startingIn(directives, range, [](const Directive& any) { return any.range.begin; });
}

std::span<const Outline::Loop> Outline::loopsIn(Range range) const {
  return startingIn(loops, range, [](const Loop& any) { return any.range.begin; });
}

std::span<const Outline::Write> Outline::writesIn(Range range) const {
  return startingIn(writes, range, &Write::at);
}

const Outline::Loop* Outline::loopAfter(const Directive& directive) const {
  const std::span<const Loop> later = loopsIn({directive.range.end, SIZE_MAX});
  return later.empty() ? nullptr : later.data();
}

std::vector<const Directive*> Outline::around(const Directive& directive) const {
  std::vector<const Directive*> constructs;
  for (const Directive& other : llvm::reverse(directivesIn({0, directive.range.begin})))
    if (other.isConstruct() && holds(extentOf(other), directive.range.begin))
      constructs.push_back(&other);
  return constructs;
}

bool hasDoConcurrent(const Source& source) {
  static const RE2 statement(R"((?im)^[^!'"\n]*\bdo[ \d,]*concurrent\b)", RE2::Latin1);
  return source.is(Lang::Fortran) &&
         RE2::PartialMatch({source.text.data(), source.text.size()}, statement);
}

Words directiveFlagsOf(const Setup& setup) {
  Words flags;
  for (const auto& [pattern, flag] :
       {std::pair(kOpenAccFlags, "-fopenacc"), {kOpenMpFlags, "-fopenmp"}})
    if (mayHaveFlag(setup.good, pattern) || mayHaveFlag(setup.bad, pattern))
      flags.emplace_back(flag);
  return flags;
}

Range Outline::extentOf(const Directive& construct) const {
  if (const Loop* loop = construct.isLoop() ? loopAfter(construct) : nullptr)
    return {construct.range.begin, loop->range.end};
  if (construct.partner)
    return {construct.range.begin, directives[*construct.partner].range.end};
  const auto next = std::ranges::lower_bound(statements, construct.range.end, {}, &Range::begin);
  return {construct.range.begin, next == statements.end() ? construct.range.end : next->end};
}

const Directive* Outline::regionOf(const Directive& directive) const {
  for (size_t index = &directive - directives.data() + 1; index-- > 0;)
    if (const Directive& last = directives[index]; !last.compute().empty())
      return holds(extentOf(last), directive.range.begin) ? &last : nullptr;
  return nullptr;
}

std::vector<Outline> Outliner::outline(const Case& program, const std::stop_token& stop) const {
  std::vector<Source> sources = program.sources;
  for (Source& source : sources)
    llvm::append_range(source.flags.words, flags_);
  const fortran::Program fortran = flang_.parse(sources);
  std::vector<Outline> outlines;
  for (const Source& source : program.sources) {
    const size_t position = outlines.size();
    Outline& outline = outlines.emplace_back(Outline{formOf(source)});
    outline.directives = parse(source.text.view(), outline.form);
    for (Directive& directive : outline.directives)
      if (!llvm::is_contained(flags_, directive.isOpenMp() ? "-fopenmp" : "-fopenacc"))
        directive = {.range = directive.range, .line = directive.line};
    if (outline.directives.empty() && outline.form == Form::C)
      continue;
    for (Directive& directive : outline.directives)
      for (Clause& clause : directive.clauses)
        if (clause.name == "collapse" && !clause.arguments.empty())
          if (const std::optional<int64_t> count = valueIn(program, clause.arguments[0].text))
            clause.arguments[0].text = std::to_string(*count);
    if (outline.form != Form::C) {
      if (std::ranges::count(fortran.unread, position, &fortran::Program::Unread::source) == 0)
        describe(fortran, position, outline);
      continue;
    }
    try {
      cxx::Tree tree = clang_->ask(
          cxx::Parse{clang_->withPreamble(cxx::unitOf(sources, position, program.setup->base))},
          stop);
      tree.link();
      describe(tree, outline);
    } catch (const Error&) {
      outline.isRead = false;  // Clang crashed. That becomes a doubt.
    }
  }
  return outlines;
}

}  // namespace gpu_reduce::offload
