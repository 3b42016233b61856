#include "passes/fortran/rewrite.h"

#include <algorithm>
#include <array>

#include "passes/fortran/layout.h"

namespace gpu_reduce::fortran {
namespace {

constexpr auto kNeedVariables = std::to_array<std::string_view>(
    {"cache", "data", "declare", "enter", "exit", "host_data", "routine", "update"});

}  // namespace

Rewrite& Rewrite::replace(Span span, std::string text) {
  if (span.first < span.end)
    changes_[span] = std::move(text);
  return *this;
}

Rewrite& Rewrite::remove(const Node& node) {
  const Node& parent = program_.nodes[node.parent];
  const bool isGoverned = parent.kind == Kind::Region && node.kind != Kind::Directive &&
                          (keywordOf(program_, parent) == "atomic" ||
                           program_.nodes[parent.children.back()].kind != Kind::Directive ||
                           isLoopRegion(program_, parent));
  return parent.kind == Kind::Guarded || isGoverned ? remove(parent) : remove(node.tokens);
}

Span Rewrite::listAround(Index token, Index bracket) const {
  const Node& statement = program_.statementAt(token);
  Span list = statement.tokens;
  if (bracket != kNone) {
    list = {bracket + 1, program_.tokens[bracket].partner};
    const bool isClause = statement.kind == Kind::Directive &&
                          program_.tokens[bracket - 1].kind == Token::Kind::Keyword;
    if (const Index colon = program_.find(list, ":"); isClause && colon != kNone)
      list.first = colon + 1;
    return list;
  }
  if (statement.kind == Kind::Use)
    return {statement.name + (program_.text(statement.name + 3) == ":" ? 4 : 2), list.end};
  if (keywordOf(program_, statement) == "common" && program_.text(list.first + 3) == "/")
    return {list.first + 4, list.end};
  if (statement.kind == Kind::Output && keywordOf(program_, statement) == "print")
    return {program_.find(list, ",") + 1, list.end};
  if (const Index colons = program_.find(list, "::"); colons != kNone)
    return {colons + 1, list.end};
  while (list.first < token && program_.tokens[list.first].kind != Token::Kind::Name) {
    const Index partner = program_.tokens[list.first].partner;
    list.first = partner == kNone ? list.first + 1 : partner + 1;
    if (partner != kNone && statement.kind == Kind::Output)
      break;
  }
  return list;
}

Rewrite& Rewrite::removeItem(Index first) {
  removedItems_.insert(first);
  const Index bracket = bracketAround(program_, first);
  const std::vector<Span> items = program_.split(listAround(first, bracket));
  const bool takesOptions = program_.statementAt(first).kind == Kind::Allocate ||
                            program_.statementAt(first).kind == Kind::Deallocate;
  size_t kept = items.size();  // One past the last item that stays.
  while (kept > 0 && removedItems_.contains(items[kept - 1].first))
    --kept;
  const auto isGone = [&](Span item) {
    return removedItems_.contains(item.first) ||
           (takesOptions && program_.find(item, "=") != kNone);
  };
  if (std::ranges::all_of(items, isGone)) {
    removeList(first, bracket);
    return *this;
  }
  for (size_t i = 0; i < kept; ++i)
    if (removedItems_.contains(items[i].first))
      remove({items[i].first, items[i].end + 1});
  return remove({items[kept - 1].end, items.back().end});
}

void Rewrite::removeList(Index token, Index bracket) {
  const Node& statement = program_.statementAt(token);
  if (bracket == kNone) {
    remove(statement);
    return;
  }
  const Index close = program_.tokens[bracket].partner;
  const Symbol* owner = program_.symbolAt(bracket - 1);
  if (owner && owner->result != kNone)
    remove({bracket + 1, close});
  else if (program_.tokens[bracket - 1].kind != Token::Kind::Keyword)
    remove({bracket, close + 1});
  else if (statement.kind == Kind::Directive)
    removeClause(statement, {bracket - 1, close + 1});
  else
    remove(statement);
}

void Rewrite::removeClause(const Node& directive, Span clause) {
  removedClauses_.insert(clause.first);
  remove({clause.first, clause.end + (program_.text(clause.end) == ",")});
  const bool isOfTarget = keywordOf(program_, directive) == "target";
  if (std::ranges::count(kNeedVariables, program_.text(directive.tokens.first + 1 + isOfTarget)) ==
          0 &&
      program_.text(clause.first) != "target")
    return;
  for (Index token = directive.tokens.first; token < directive.tokens.end; ++token)
    if (isListedInClause(program_, token) && program_.tokens[token].kind == Token::Kind::Name &&
        !removedClauses_.contains(bracketAround(program_, token) - 1))
      return;
  remove(directive.tokens);
  const Node& region = program_.nodes[directive.parent];
  if (region.kind == Kind::Region && region.tokens.first == directive.tokens.first)
    remove(program_.nodes[region.children.back()].tokens);
}

Rewrite& Rewrite::removeDummy(const Symbol& procedure, size_t position) {
  removeItem(program_.itemsAt(program_.nodes[procedure.definition].name + 1)[position].first);
  for (const Index call : callsOf(program_, procedure))
    if (const Span item = actualsAt(program_, call)[position].item; item.size() > 0)
      removeItem(item.first);
  return *this;
}

Rewrite& Rewrite::removeAccess(const Node& unit) {
  for (const Node& node : subtree(program_, unit)) {
    for (const std::string_view word : {"public", "private", "protected"}) {
      const Index at = node.isStatement() && node.kind != Kind::Directive
                           ? program_.find(node.tokens, word)
                           : kNone;
      if (at == kNone || program_.tokens[at].kind != Token::Kind::Keyword)
        continue;
      if (at == node.tokens.first)
        remove(node);
      else if (program_.text(at - 1) == ",")
        remove({at - 1, at + 1});
    }
  }
  return *this;
}

// Each starts a line of its own, since columns matter in fixed form.

Rewrite& Rewrite::replaceWithLines(const Node& node, const std::string& lines) {
  return replace(node.tokens, '\n' + lines);
}

Rewrite& Rewrite::insertLinesBefore(const Node& node, const std::string& lines) {
  const Token& first = program_.tokens[node.tokens.first];
  const std::string_view text = subject_.current.sources[first.source].text.view();
  const size_t column = first.begin - (text.substr(0, first.begin).rfind('\n') + 1);
  before_[node.tokens.first] += '\n' + lines + std::string(column, ' ');
  return *this;
}

Rewrite& Rewrite::insertLinesAfter(const Node& node, const std::string& lines) {
  after_[node.tokens.end - 1] += '\n' + lines;
  return *this;
}

std::string Rewrite::spell(Span span) const {
  std::string text;
  const auto append = [&](const std::string& piece) {
    const bool isJoined = text.empty() || piece.empty() || text.ends_with('_');
    text += isJoined ? piece : ' ' + piece;
  };
  Index at = span.first;
  for (auto change = changes_.lower_bound(span);
       change != changes_.end() && change->first.first < span.end; ++change) {
    if (change->first.first < at || change->first.end > span.end)
      continue;
    append(program_.spell({at, change->first.first}));
    append(change->second);
    at = change->first.end;
  }
  append(program_.spell({at, span.end}));
  return text;
}

std::string Rewrite::lines(const Node& node, bool isFixedForm) const {
  return linesOf(program_, node, isFixedForm, [this](Span span) { return spell(span); });
}

void Rewrite::addTo(std::vector<Edit>& edits) const {
  Edit edit;
  bool touchesInclude = false;
  Index at = 0;
  for (const auto& [span, text] : changes_) {
    if (span.first < at)
      continue;
    const Token &first = program_.tokens[span.first], &last = program_.tokens[span.end - 1];
    touchesInclude |= first.isIncluded || last.isIncluded || last.end < first.begin;
    edit.patches.push_back({first.begin, last.end, text, first.source});
    at = span.end;
  }
  for (const auto* insertions : {&before_, &after_}) {
    for (const auto& [index, text] : *insertions) {
      const Token& token = program_.tokens[index];
      const size_t offset = insertions == &before_ ? token.begin : token.end;
      touchesInclude |= token.isIncluded;
      edit.patches.push_back({offset, offset, text, token.source});
    }
  }
  if (!edit.patches.empty() && !touchesInclude)
    edits.push_back(std::move(edit));
}

}  // namespace gpu_reduce::fortran
