#include "capture/region/fortran_needs.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetOperations.h>
#include <llvm/ADT/StringRef.h>

#include <ranges>

#include "passes/fortran/types.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

using fortran::kNone;
using fortran::Span;
using fortran::Symbol;

/// The last name of the designator that holds the token, which is the part that it stands for.
fortran::Index lastNameAt(const fortran::Program& program, fortran::Index name) {
  for (;;) {
    const fortran::Index next =
        program.text(name + 1) == "(" ? program.tokens[name + 1].partner + 1 : name + 1;
    if (program.text(next) != "%")
      return name;
    name = next + 1;
  }
}

bool isResident(const fortran::Program& program, const Symbol& variable) {
  return llvm::any_of(variable.mentions,
                      [&](fortran::Index mention) {
                        const fortran::Node& statement = program.statementAt(mention);
                        return statement.kind == fortran::Kind::Directive &&
                               keywordOf(program, statement) == "declare";
                      }) &&
         program.nodes[variable.scope].kind == fortran::Kind::Module;
}

}  // namespace

FortranNeeds::FortranNeeds(const fortran::Subject& given, const fortran::Effects& effects,
                           const fortran::Node& statement)
    : subject(given),
      program(given.program),
      site(statement),
      renamed(given),
      writes_(effects.of(statement).writes) {
  for (const fortran::Node* outer = &site; !outer->isUnit(); outer = &program.nodes[outer->parent])
    if (outer->kind == fortran::Kind::Block && keywordOf(program, *outer) == "associate")
      associates.insert(associates.begin(), outer);
  for (const fortran::Node* associate : associates) {
    const Span head = program.child(*associate, 0).tokens;
    scan(head, nullptr);
    for (Index token = head.first; token < head.end; ++token)
      if (program.text(token - 1) == "=>")
        llvm::set_union(writes_, std::set{program.tokens[token].symbol,
                                          program.tokens[lastNameAt(program, token)].symbol});
  }
  scan(site.tokens, nullptr);
  const auto placeOf = [&](Index index) {
    const Symbol& symbol = program.symbols[index];
    if (symbol.value != kNone)
      return program.nodes[symbol.value].tokens.first;
    return symbol.definition == kNone
               ? symbol.mentions.front()
               : std::max(program.nodes[symbol.definition].tokens.first, symbol.entity.first);
  };
  std::ranges::sort(symbols, {}, placeOf);
  chooseNames();
}

void FortranNeeds::scan(Span span, const fortran::Node* procedure) {
  spans_.push_back(span);
  for (Index token = span.first; token < span.end; ++token) {
    const fortran::Node& statement = program.statementAt(token);
    const Index symbol = program.tokens[token].symbol;
    if (statement.kind == fortran::Kind::Use)
      continue;
    if (token == statement.tokens.first)
      if (std::optional<offload::Directive> directive = directiveOf(program, statement))
        directives.push_back(std::move(*directive));
    const bool isIntrinsic =
        program.text(token).starts_with("acc_") || program.text(token).starts_with("omp_");
    if (statement.kind == fortran::Kind::Call && statement.name == token && symbol == kNone &&
        !isIntrinsic)
      throw Error("it calls {}", program.text(token));
    if (symbol == kNone)
      continue;
    if (const fortran::Node& node = program.nodes[program.tokens[token].node];
        node.name == token && node.kind == fortran::Kind::Reference &&
        (isTarget(program, node) || statement.kind == fortran::Kind::Call))
      if (const Index part = lastNameAt(program, token); part != token)
        writes_.insert(program.tokens[part].symbol);
    need(symbol, procedure);
  }
}

void FortranNeeds::need(Index index, const fortran::Node* procedure) {
  const Symbol& symbol = program.symbols[index];
  const fortran::Node& scope = program.nodes[symbol.scope];
  const bool isComponent = symbol.kind == Symbol::Kind::Component;
  if (symbol.kind == Symbol::Kind::Module ||
      (!isComponent && (procedure ? procedure : &site)->tokens.contains(scope.tokens)))
    return;
  const bool isNewlyGlobal = procedure && global_.insert(index).second;
  const bool isNew = seen_.insert(index).second;
  if (!isNew && (!isNewlyGlobal || symbol.kind == Symbol::Kind::Procedure))
    return;
  if (symbol.kind == Symbol::Kind::Procedure) {
    if (symbol.definition == kNone ||
        program.nodes[program.nodes[symbol.definition].parent].kind == fortran::Kind::Interface)
      throw Error("it calls {}", symbol.name);
    procedures.push_back(index);
    return scan(program.nodes[symbol.definition].tokens, &program.nodes[symbol.definition]);
  }
  if (isNew && !isComponent)
    symbols.push_back(index);
  if (symbol.has("optional"))
    throw Error("{} is optional", symbol.name);
  if (symbol.kind == Symbol::Kind::Generic)
    return scan(program.nodes[symbol.definition].tokens, procedure);
  if (symbol.kind == Symbol::Kind::Type)
    return scan(program.child(program.nodes[symbol.definition], 0).tokens, procedure);
  if (isComponent)
    need(program.tokens[scope.name].symbol, procedure);
  scan(symbol.type, procedure);
  if (symbol.isArray() && hasConstantShape(symbol))
    scan({symbol.shape, program.tokens[symbol.shape].partner}, procedure);
  if (symbol.kind == Symbol::Kind::Constant && symbol.value != kNone)
    scan(program.nodes[symbol.value].tokens, procedure);
}

void FortranNeeds::chooseNames() {
  std::set<std::string> taken;
  for (const Index index : llvm::concat<const Index>(procedures, symbols)) {
    const Symbol& symbol = program.symbols[index];
    const auto own = llvm::find_if(
        symbol.mentions, [&](Index mention) { return program.text(mention) == symbol.name; });
    std::string name = own == symbol.mentions.end() ? symbol.name : program.tokens[*own].spelling;
    while (!taken.insert(llvm::StringRef(name).lower()).second)
      name += "2";
    names_[index] = name;
  }
  for (const Span span : spans_)
    for (Index token = span.first; token < span.end; ++token)
      if (const auto name = names_.find(program.tokens[token].symbol);
          name != names_.end() &&
          !llvm::StringRef(name->second).equals_insensitive(program.text(token)))
        renamed.replace(Span::of(token), name->second);
}

bool FortranNeeds::hasConstantShape(const Symbol& array) const {
  for (const Span item : program.itemsAt(array.shape)) {
    if (program.text(item.end - 1) == "*" && array.kind != Symbol::Kind::Constant)
      throw Error("the size of {} is not known", array.name);
    if (program.text(item.end - 1) == ":")
      return false;
    for (Index token = item.first; token < item.end; ++token)
      if (const Symbol* named = program.symbolAt(token);
          named && named->kind != Symbol::Kind::Constant)
        return false;
  }
  return true;
}

/// In a directive of the site itself.
bool FortranNeeds::isListed(const Symbol& variable, bool (*test)(const offload::Clause&)) const {
  return llvm::any_of(
      std::ranges::subrange(llvm::lower_bound(variable.mentions, site.tokens.first),
                            llvm::lower_bound(variable.mentions, site.tokens.end)),
      [&](Index mention) {
        const bool isOpenMp = program.text(program.statementAt(mention).tokens.first) == "!$omp";
        return isListedInClause(program, mention) &&
               test({.name = std::string(program.text(bracketAround(program, mention) - 1)),
                     .model = isOpenMp ? offload::Model::OpenMp : offload::Model::OpenAcc});
      });
}

bool FortranNeeds::isOwnToRegion(const Symbol& variable) const {
  const auto counts = [&](const fortran::Node& loop) {
    return loop.kind == fortran::Kind::Do && program.symbolOf(loop) == &variable;
  };
  return (!variable.isArray() || hasConstantShape(variable)) &&
         (isListed(variable,
                   [](const offload::Clause& clause) { return clause.name == "private"; }) ||
          llvm::any_of(subtree(program, site), counts));
}

Datum FortranNeeds::datumOf(Index index, bool isWritten, bool isMapped, int depth) const {
  constexpr int kDeepest = 6;
  const Symbol& symbol = program.symbols[index];
  const std::string_view type = symbol.type.size() > 0 ? program.text(symbol.type.first) : "";
  const bool isRecord = type == "type" || type == "class",
             isComplex = program.find(symbol.type, "complex") != kNone;
  const fortran::Category category = typeOf(program, symbol).category;
  if (depth > kDeepest || (category == fortran::Category::Other && !isRecord && !isComplex))
    throw Error("the type of {} cannot be recorded", symbol.name);

  Datum datum{.name = depth == 0 ? nameOf(index) : "%" + symbol.name,
              .category = isRecord                                 ? Datum::Category::Record
                          : isComplex                              ? Datum::Category::Complex
                          : category == fortran::Category::Real    ? Datum::Category::Real
                          : category == fortran::Category::Logical ? Datum::Category::Logical
                                                                   : Datum::Category::Integer,
              .rank = symbol.isArray() ? program.itemsAt(symbol.shape).size() : 0,
              .isOutput = isWritten && !isRecord};
  datum.isAutomatic = symbol.isArray() && !symbol.has("pointer") && !symbol.has("allocatable") &&
                      !hasConstantShape(symbol);
  if (datum.isAutomatic || symbol.has("allocatable") || symbol.has("pointer"))
    datum.storage = symbol.has("pointer") ? Datum::Storage::Pointer : Datum::Storage::Allocatable;
  datum.isResident = depth == 0 && isGlobal(index) && isResident(program, symbol);
  datum.isMapped = isMapped && (datum.storage != Datum::Storage::Fixed ||
                                (depth == 0 && (isRecord || symbol.isArray() ||
                                                isListed(symbol, [](const offload::Clause& clause) {
                                                  return clause.isAboutData();
                                                }))));

  for (const Symbol* record = isRecord ? program.symbolAt(symbol.type.first + 2) : nullptr;
       record && record->definition != kNone;) {
    for (const Index member : seen_)
      if (program.symbols[member].scope == record->definition) {
        datum.members.push_back(datumOf(member, writes_.contains(member), isMapped, depth + 1));
        datum.isOutput |= datum.members.back().isOutput;
      }
    const Index extends =
        program.find(program.child(program.nodes[record->definition], 0).tokens, "extends");
    record = extends == kNone ? nullptr : program.symbolAt(extends + 2);
  }
  return datum;
}

std::vector<std::pair<fortran::Index, Datum>> FortranNeeds::data(bool isMapped) const {
  std::vector<std::pair<Index, Datum>> all;
  for (const Index index : symbols) {
    const Symbol& symbol = program.symbols[index];
    if (symbol.kind != Symbol::Kind::Variable || isOwnToRegion(symbol))
      continue;
    // What a region leaves in any other scalar is for the compiler to say.
    const bool comesBack =
        site.kind != fortran::Kind::Region ||
        (symbol.isArray() ? !isListed(symbol,
                                      [](const offload::Clause& clause) {
                                        return clause.name.ends_with("private");
                                      })
                          : isListed(symbol, [](const offload::Clause& clause) {
                              return clause.isAboutData() || clause.name == "reduction";
                            }));
    all.emplace_back(index, datumOf(index, writes_.contains(index) && comesBack, isMapped, 0));
  }
  return all;
}

}  // namespace gpu_reduce::capture
