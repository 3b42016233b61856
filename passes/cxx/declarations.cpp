// Passes that remove declarations, or what wraps them.

#include <algorithm>
#include <array>

#include "languages/cxx/places.h"
#include "passes/cxx/lists.h"
#include "passes/cxx/passes.h"

namespace gpu_reduce::cxx {
namespace {

constexpr auto kQualifiers = std::to_array<std::string_view>({
    "__forceinline__",
    "__host__",
    "__noinline__",
    "__restrict",
    "__restrict__",
    "const",
    "constexpr",
    "explicit",
    "final",
    "inline",
    "mutable",
    "noexcept",
    "override",
    "register",
    "restrict",
    "static",
    "virtual",
    "volatile",
});
constexpr auto kAttributes = std::to_array<std::string_view>({
    "__align__",
    "__attribute__",
    "__launch_bounds__",
    "__maxnreg__",
    "alignas",
});
constexpr auto kImplyInt = std::to_array<std::string_view>({"long", "short", "signed", "unsigned"});

bool isAmong(std::span<const std::string_view> words, std::string_view word) {
  return std::ranges::count(words, word) > 0;
}

/// Whether the word, in front of a function, is no part of its type.
bool isSpecifier(std::string_view word) {
  return word == ">" || word == ")" || word.starts_with('"') || word.ends_with("__") ||
         (word != "const" && isAmong(kQualifiers, word));
}

/// How many tokens `a::b::` takes in front of a name.
Index qualifierOf(const Tree& tree, Index name) {
  const bool isQualified =
      name >= 2 && tree.text(name - 1) == "::" && tree.tokens[name - 2].kind == Token::Kind::Word;
  return isQualified ? 2 + qualifierOf(tree, name - 2) : 0;
}

size_t positionOf(const std::vector<const Node*>& nodes, const Node& node) {
  return std::ranges::find(nodes, &node) - nodes.begin();
}

Patches removeInitializer(const Subject& subject, const Node& initializer) {
  const std::vector<const Node*> all = initializer.parent->childrenOf(Kind::Initializer);
  if (all.size() == 1)
    return {subject.remove({initializer.span.first - 1, initializer.span.end})};
  return subject.removeItems(spansOf(all), {positionOf(all, initializer)});
}

/// The nearest number that depends on the use becomes zero. If there is none, the statement goes.
Patches removeUse(const Subject& subject, const Node& use) {
  if (use.is(Kind::Initializer))
    return removeInitializer(subject, use);
  const Node* node = &use;
  for (; node->isExpression(); node = node->parent)
    if (isValue(*node) && node->type->isNumber())
      return {subject.replace(node->span, "0")};
  const Node* statement = statementOf(*node);
  return statement ? Patches{subject.removeStatement(*statement)} : Patches();
}

/// From the lists that initialise its struct.
Patches removeFromLists(const Subject& subject, const Node& field) {
  const Node& record = *field.parent->parent;
  const size_t position = std::ranges::count_if(std::span(&record, &field), [&](const Node& other) {
    return other.is(Kind::Field) && other.parent->parent == &record;
  });
  Patches patches;
  for (const Node* list : subject.tree.all(Kind::List))
    if (list->type->declaration == record.token)
      patches += subject.removeItems(spansOf(list->children), {position});
  return patches;
}

Edit removeWithUses(const Subject& subject, const Node& declaration) {
  const Node& parent = *declaration.parent;
  Edit edit;
  if (declaration.is(Kind::Parameter))
    edit = removeParameters(subject, parent,
                            {positionOf(parent.childrenOf(Kind::Parameter), declaration)});
  else if (parent.is(Kind::Group, Kind::Enum))
    edit.patches = removeMembers(subject, parent, {positionOf(parent.children, declaration)});
  else
    edit.patches = {subject.removeStatement(declaration)};
  if (declaration.is(Kind::Field))
    edit.patches += removeFromLists(subject, declaration);
  for (const Node* use : declaration.uses)
    edit.patches += removeUse(subject, *use);
  // A statement that goes must win over a zero inside it.
  std::ranges::stable_sort(edit.patches, {},
                           [](const Patch& p) { return std::pair(p.begin, ~p.end); });
  return edit;
}

bool isRemovable(const Subject& subject, const Node& node) {
  if (node.is(Kind::Function))
    return &node != subject.kernel && node.word != "main";
  if (node.is(Kind::Parameter))
    return node.parent->child(Role::Body) != nullptr;
  // Types cannot go while they are named.
  if (node.is(Kind::Alias, Kind::Record, Kind::Enum))
    return subject.tree.hiddenUses(node).empty();
  return node.is(Kind::Variable, Kind::Field, Kind::Enumerator, Kind::OtherDeclaration);
}

/// The whole of `template void f<2>(int);`, if the token is in such a declaration.
std::optional<Span> explicitInstantiationAt(const Tree& tree, Index token) {
  const auto isBorder = [&](Index at) {
    return tree.text(at) == ";" || tree.text(at) == "{" || tree.text(at) == "}";
  };
  Index first = token, last = token;
  while (first > 0 && !isBorder(first) && tree.text(first) != "template")
    --first;
  while (last < tree.tokens.size() && !isBorder(last))
    ++last;
  const bool isOne = first > 0 && isBorder(first - 1) && tree.text(first) == "template" &&
                     tree.text(first + 1) != "<" && tree.text(last) == ";";
  return isOne ? std::optional(Span{first, last + 1}) : std::nullopt;
}

}  // namespace

/// Removes a declaration with the statements that write or call it. What read it becomes zero.
std::vector<Edit> removeDeclarations(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node& node : subject.tree.nodes)
    if (isRemovable(subject, node))
      edits.push_back(removeWithUses(subject, node));
  return edits;
}

/// Makes a function void if nothing uses its result.
std::vector<Edit> removeResults(const Subject& subject) {
  const Tree& tree = subject.tree;
  const auto isIgnored = [](const Node* use) { return use->parent->parent->is(Kind::Simple); };
  std::vector<Edit> edits;
  for (const Node* function : tree.all(Kind::Function)) {
    if (!function->type->isScalar() || function->uses.empty() ||
        !std::ranges::all_of(function->uses, isIgnored))
      continue;
    Span type{function->token, function->token};
    while (type.first > function->span.first && !isSpecifier(tree.text(type.first - 1)))
      --type.first;
    Edit& edit = edits.emplace_back(Edit{{subject.replace(type, "void ")}});
    for (const Node& exit : function->subtree()) {
      if (!exit.is(Kind::Return) || exit.enclosing(Kind::Lambda))
        continue;
      edit.patches.push_back(subject.remove(Span::of(exit.span.first)));
      if (&exit != function->children.back()->children.back())
        edit.patches += subject.insertAround(exit, "", " return;");
    }
  }
  return edits;
}

std::vector<Edit> inlineAliases(const Subject& subject) {
  const Tree& tree = subject.tree;
  std::vector<Edit> edits;
  for (const Node* alias : tree.all(Kind::Alias)) {
    const std::string& type = alias->type->spelling;
    const std::vector<Index> uses = tree.hiddenUses(*alias);
    const size_t growth = uses.size() * std::ranges::count(type, ' ');
    if (alias->parent->children.size() > 1 || type.find_first_of("([") != std::string::npos ||
        growth >= alias->parent->span.size())
      continue;
    Edit& edit = edits.emplace_back(Edit{{subject.removeStatement(*alias->parent)}});
    for (const Index token : uses)
      edit.patches.push_back(subject.replace({token - qualifierOf(tree, token), token + 1}, type));
  }
  return edits;
}

/// Turns a template into its first instantiation.
std::vector<Edit> instantiateTemplates(const Subject& subject) {
  const Tree& tree = subject.tree;
  std::vector<Edit> edits;
  for (const Node& node : tree.nodes) {
    const std::vector<const Node*> parameters = node.childrenOf(Kind::TemplateParameter);
    if (parameters.empty() || parameters.size() != node.templateArguments.size())
      continue;
    const Span head = tree.bracket(parameters[0]->span.first - 1);
    Edit& edit = edits.emplace_back(Edit{{subject.remove({head.first - 1, head.end})}});
    for (const Index token : tree.tokensSpelling(node.word))
      if (const std::optional<Span> instantiation = explicitInstantiationAt(tree, token))
        edit.patches.push_back(subject.remove(*instantiation));
      else if (tree.text(token + 1) == "<")
        edit.patches.push_back(subject.remove(tree.bracket(token + 1)));
    for (size_t i = 0; i < parameters.size(); ++i)
      for (const Index token : tree.hiddenUses(*parameters[i]))
        if (node.span.contains(token))
          edit.patches.push_back(subject.replace(Span::of(token), node.templateArguments[i]));
  }
  return edits;
}

std::vector<Edit> flattenNamespaces(const Subject& subject) {
  const Tree& tree = subject.tree;
  std::vector<Edit> edits;
  for (const Node* space : tree.all(Kind::Namespace)) {
    Edit& edit = edits.emplace_back();
    // A namespace may be opened several times.
    for (const Node* part : tree.all(Kind::Namespace)) {
      if (part != space && (part->word != space->word || tree.text(part->token) == "{"))
        continue;
      Index brace = part->span.first;
      while (brace < part->span.end && tree.text(brace) != "{")
        ++brace;
      edit.patches += {subject.remove({part->span.first, brace + 1}),
                       subject.remove({tree.bracket(brace).end - 1, part->span.end})};
    }
    for (const Index token : tree.hiddenUses(*space)) {
      if (tree.text(token + 1) == "::")
        edit.patches.push_back(subject.remove({token, token + 2}));
      else if (tree.text(token - 2) == "using")
        edit.patches.push_back(subject.remove({token - 2, token + 2}));
    }
  }
  return edits;
}

/// Makes a class a struct without `public:` and `private:`.
std::vector<Edit> openClasses(const Subject& subject) {
  const Tree& tree = subject.tree;
  std::vector<Edit> edits;
  for (const Node* record : tree.all(Kind::Record)) {
    Edit edit;
    for (const Node* member : record->children)
      if (tree.text(member->span.end - 1) == ":")
        edit.patches.push_back(subject.remove(member->span));
    if (edit.patches.empty())
      continue;
    if (tree.text(record->token - 1) == "class")
      edit.patches.push_back(subject.replace(Span::of(record->token - 1), "struct"));
    edits.push_back(std::move(edit));
  }
  return edits;
}

/// Lets a concept hold for all types.
std::vector<Edit> widenConcepts(const Subject& subject) {
  const Tree& tree = subject.tree;
  std::vector<Edit> edits;
  for (const Node* declaration : tree.all(Kind::OtherDeclaration)) {
    const Index end = declaration->span.end - (tree.text(declaration->span.end - 1) == ";");
    for (Index token = declaration->span.first; token + 4 < end; ++token)
      if (tree.text(token) == "concept" && tree.text(token + 2) == "=")
        edits.push_back({{subject.replace({token + 3, end}, "true")}});
  }
  return edits;
}

/// Removes qualifiers and attributes.
std::vector<Edit> removeQualifiers(const Subject& subject) {
  const Tree& tree = subject.tree;
  std::vector<Edit> edits;
  for (Index token = 0; token < tree.tokens.size(); ++token) {
    const std::string_view word = tree.text(token), before = tree.text(token - 1);
    const bool isAsm = before == "asm" || before == "__asm__";
    if ((isAmong(kQualifiers, word) && !isAsm) || (word == "int" && isAmong(kImplyInt, before)))
      edits.push_back({{subject.remove(Span::of(token))}});
    else if (isAmong(kAttributes, word) && tree.text(token + 1) == "(")
      edits.push_back({{subject.remove({token, tree.bracket(token + 1).end})}});
  }
  return edits;
}

}  // namespace gpu_reduce::cxx
