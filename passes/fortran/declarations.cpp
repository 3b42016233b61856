// Passes that remove what is declared, or part of what is said about it.

#include <algorithm>
#include <array>
#include <map>

#include "passes/fortran/passes.h"
#include "passes/fortran/rewrite.h"
#include "passes/fortran/types.h"

namespace gpu_reduce::fortran {
namespace {

constexpr auto kPrefixes =
    std::to_array<std::string_view>({"elemental", "impure", "pure", "recursive"});
/// Without these, the declaration would mean something else.
constexpr auto kEssential =
    std::to_array<std::string_view>({"allocatable", "dimension", "parameter", "pointer"});

/// A number that is read becomes 1. Any other use goes with its statement or construct.
void removeMention(const Program& program, Index mention, Rewrite& rewrite) {
  const Node& node = program.nodes[program.tokens[mention].node];
  const Node& statement = program.statementAt(mention);
  const Node& parent = program.nodes[statement.parent];
  const bool isFrame = statement.kind >= Kind::Head && statement.kind <= Kind::End;
  const bool isListed =
      node.kind == Kind::Attribute || node.kind == Kind::Allocate ||
      node.kind == Kind::Deallocate || program.tokens[mention].isDeclared ||
      (keywordOf(program, node) == "common" && bracketAround(program, mention) == kNone) ||
      (node.kind == Kind::Use && node.name != mention) || isListedInClause(program, mention);
  if (isListed)
    rewrite.removeItem(program.text(mention - 1) == "%" ? mention - 2 : mention);
  else if (node.kind == Kind::Reference && !isTarget(program, node) &&
           fits(program, {Category::Integer}, node))
    rewrite.replace(node.tokens, "1");
  else if (node.kind == Kind::Directive)
    rewrite.replace(Span::of(mention), "1");
  else if (!isFrame)
    rewrite.remove(statement);
  else if (!parent.isUnit() || program.symbolAt(mention) == program.symbolOf(parent))
    rewrite.remove(parent);
}

void removeAttributes(const Subject& subject, const Node& declaration, std::vector<Edit>& edits) {
  const Program& program = subject.program;
  const Index colons = program.find(declaration.tokens, "::");
  if (colons == kNone)
    return;
  for (const Span attribute : program.split({declaration.tokens.first, colons}))
    if (attribute.first != declaration.tokens.first &&
        std::ranges::count(kEssential, program.text(attribute.first)) == 0)
      Rewrite(subject).remove({attribute.first - 1, attribute.end}).addTo(edits);
  if (program.find(declaration.tokens, "parameter") == kNone)
    for (const Span entity : program.split({colons + 1, declaration.tokens.end}))
      if (const Index equals = program.find(entity, "="); equals != kNone)
        Rewrite(subject).remove({equals, entity.end}).addTo(edits);
}

void simplifyOutput(const Subject& subject, const Node& output, std::vector<Edit>& edits) {
  const Program& program = subject.program;
  const Index keyword = program.find(output.tokens, keywordOf(program, output));
  const Index last = program.text(keyword) == "print" ? program.find(output.tokens, ",")
                                                      : program.tokens[keyword + 1].partner;
  if (last == kNone || last + 1 == output.tokens.end)
    return;
  const std::vector<Span> items = program.split({last + 1, output.tokens.end});
  if (items.size() == 1 && program.text(keyword + 1) == "*")
    return;
  for (const Span item : items)
    if (program.tokens[item.first].kind != Token::Kind::String || items.size() == 1)
      Rewrite(subject)
          .replace({keyword, output.tokens.end}, "print *, " + program.spell(item))
          .addTo(edits);
}

void removeConstructName(const Subject& subject, const Node& construct, std::vector<Edit>& edits) {
  const Program& program = subject.program;
  const Index name = construct.tokens.first;
  if (program.text(name + 1) != ":")
    return;
  Rewrite rewrite(subject);
  for (Index token = name + 2; token < construct.tokens.end; ++token)
    if (program.text(token) == program.text(name))
      rewrite.remove(Span::of(token));
  rewrite.remove({name, name + 2}).addTo(edits);
}

/// A specification that the clean-up may keep though nothing needs it.
bool isDispensable(const Program& program, const Node& node) {
  switch (node.kind) {
    case Kind::Attribute:
    case Kind::Contains:
    case Kind::OtherSpecification:
    case Kind::Interface: return true;
    case Kind::Implicit: return !program.text(node.tokens.end - 1).ends_with("none");
    case Kind::Block: return keywordOf(program, node) == "enum";
    case Kind::Module: return keywordOf(program, node) != "module";
    default: return false;
  }
}

/// The tokens that give a kind to a real type, literal or conversion, if this one names that kind.
std::optional<Span> kindAt(const Program& program, Index token) {
  if (program.text(token - 1) == "_")
    return Span{token - 1, token + 1};
  const Index first = program.text(token - 2) == "kind" ? token - 3 : token - 1;
  const bool opensKind = program.text(first) == "(" || program.text(first) == "*";
  if (opensKind && program.text(first - 1) == "real" &&
      program.tokens[first - 1].kind == Token::Kind::Keyword)
    return Span{first, token + 1 + (program.text(first) == "(")};
  if (program.text(first) == "," && program.text(token + 1) == ")" &&
      program.text(program.tokens[token + 1].partner - 1) == "real")
    return Span{first, token + 1};
  return std::nullopt;
}

}  // namespace

std::vector<Edit> removeSymbols(const Subject& subject) {
  const Program& program = subject.program;
  std::vector<Edit> edits;
  for (const Symbol& symbol : program.symbols) {
    if (symbol.isResult || symbol.has("common"))
      continue;
    Rewrite rewrite(subject);
    if (symbol.isDummy) {
      const Symbol& procedure = *program.symbolOf(program.nodes[symbol.scope]);
      const auto dummy = std::ranges::find(procedure.dummies, indexOf(program, symbol));
      if (dummy == procedure.dummies.end() || !hasPrivateSignature(program, procedure))
        continue;
      rewrite.removeDummy(procedure, dummy - procedure.dummies.begin());
    }
    const auto isKind = [&](Index mention) { return kindAt(program, mention).has_value(); };
    if (std::ranges::any_of(symbol.mentions, isKind))
      continue;
    for (const Index mention : symbol.mentions)
      removeMention(program, mention, rewrite);
    rewrite.addTo(edits);
  }
  return edits;
}

/// From all units at once, which mostly give a member of a common block the same name.
std::vector<Edit> removeCommonMembers(const Subject& subject) {
  std::map<std::string_view, Rewrite> rewrites;
  for (const Symbol& member : subject.program.symbols)
    if (member.has("common"))
      for (const Index mention : member.mentions)
        removeMention(subject.program, mention,
                      rewrites.try_emplace(member.name, subject).first->second);
  std::vector<Edit> edits;
  for (const auto& [name, rewrite] : rewrites)
    rewrite.addTo(edits);
  return edits;
}

/// All at once, since arguments must keep the kinds of their dummies.
std::vector<Edit> removeKinds(const Subject& subject) {
  const Program& program = subject.program;
  Rewrite rewrite(subject);
  for (Index token = 0; token < program.tokens.size(); ++token) {
    const Token& word = program.tokens[token];
    const size_t exponent = word.text.find('d');
    if (word.kind == Token::Kind::Number && exponent != std::string::npos)
      rewrite.replace(Span::of(token), std::string(word.text).replace(exponent, 1, "e"));
    else if (word.kind == Token::Kind::Keyword && word.text == "doubleprecision")
      rewrite.replace(Span::of(token), "real");
    else if (word.text == "double" && program.text(token + 1) == "precision")
      rewrite.replace({token, token + 2}, "real");
    else if (word.kind == Token::Kind::Name || word.kind == Token::Kind::Number)
      if (const auto kind = kindAt(program, token); kind && !word.isDeclared && kind->size() > 1)
        rewrite.remove(*kind);
  }
  std::vector<Edit> edits;
  rewrite.addTo(edits);
  return edits;
}

std::vector<Edit> removeDetails(const Subject& subject) {
  const Program& program = subject.program;
  std::vector<Edit> edits;
  const auto offer = [&](Span span) { Rewrite(subject).remove(span).addTo(edits); };
  for (const Node& node : program.nodes) {
    if (node.kind == Kind::Declaration) {
      removeAttributes(subject, node, edits);
    } else if (node.kind == Kind::Output) {
      simplifyOutput(subject, node, edits);
    } else if (isDispensable(program, node)) {
      offer(node.tokens);
    } else if (node.kind >= Kind::Do && node.kind <= Kind::Block) {
      removeConstructName(subject, node, edits);
    } else if (node.kind == Kind::Use) {
      offer(node.tokens);
      offer({node.name + 1, node.tokens.end});
    } else if (node.isProcedure()) {
      for (Index token = node.tokens.first; token < node.name; ++token)
        if (std::ranges::count(kPrefixes, program.text(token)) > 0)
          offer(Span::of(token));
    } else if (node.kind == Kind::Head && program.nodes[node.parent].kind == Kind::Do &&
               node.name != kNone && node.children.size() == 3) {
      offer({program.child(node, 1).tokens.end, node.tokens.end});
    } else if (node.kind == Kind::Reference && node.children.empty() &&
               program.text(node.name + 2) == ":" && node.tokens.size() > 1) {
      offer({node.name + 1, node.tokens.end});  // a(:, :)
    }
  }
  return edits;
}

std::vector<Edit> joinDeclarations(const Subject& subject) {
  const Program& program = subject.program;
  std::map<std::pair<Index, std::string>, const Node*> earlier;  // By scope and specifiers.
  std::vector<Edit> edits;
  for (const Node& node : program.nodes) {
    if (node.kind == Kind::Directive)
      earlier.clear();  // It may name what is declared before it.
    if (node.kind != Kind::Declaration)
      continue;
    Index entities = node.tokens.first;
    while (entities < node.tokens.end && !program.tokens[entities].isDeclared)
      ++entities;
    const Node*& previous = earlier[{node.parent, program.spell({node.tokens.first, entities})}];
    if (previous) {
      // The later place, where all that the bounds name has been declared.
      const Span moved = previous->tokens;
      Rewrite(subject)
          .remove(moved)
          .replace({node.tokens.first, entities}, program.spell(moved) + ',')
          .addTo(edits);
    }
    previous = &node;
  }
  return edits;
}

}  // namespace gpu_reduce::fortran
