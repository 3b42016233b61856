// Passes that give arrays simpler shapes.

#include <algorithm>
#include <set>

#include "passes/fortran/layout.h"
#include "passes/fortran/passes.h"
#include "passes/fortran/rewrite.h"

namespace gpu_reduce::fortran {
namespace {

/// Moves an array to a declaration of its own, with other bounds and without `allocatable`.
void redeclare(const Subject& subject, const Symbol& array, const std::string& bounds,
               Rewrite& rewrite) {
  const Program& program = subject.program;
  const Node& declaration = program.nodes[array.definition];
  std::string text = program.text(array.type.first) == "class"
                         ? "type" + program.spell({array.type.first + 1, array.type.end})
                         : program.spell(array.type);
  if (const Index colons = program.find(declaration.tokens, "::"); colons != kNone)
    for (const Span attribute :
         program.split({array.type.end + 1, std::max(colons, array.type.end + 1)}))
      if (const std::string_view word = program.text(attribute.first);
          word != "allocatable" && word != "dimension")
        text += ", " + program.spell(attribute);
  text += " :: " + program.tokens[array.entity.first].spelling + bounds;
  rewrite.removeItem(array.entity.first);
  rewrite.insertLinesAfter(declaration, lineOf(text, subject.isFixedAt(array.entity.first)));
}

/// The bounds in the bracket as numbers, if they are constant.
std::optional<std::string> constantBounds(const Program& program, Index bracket) {
  if (program.text(bracket) != "(")
    return std::nullopt;
  std::string text;
  for (const Span dimension : program.itemsAt(bracket)) {
    char separator = text.empty() ? '(' : ',';
    for (const Span bound : program.split(dimension, ":")) {
      const Node* expression = program.expressionAt(bound);
      const auto value = expression ? program.evaluate(*expression) : std::nullopt;
      if (!value)
        return std::nullopt;
      text += separator + std::to_string(*value);
      separator = ':';
    }
  }
  return text + ')';
}

size_t rankOf(const Program& program, const Symbol& symbol) {
  return program.itemsAt(symbol.shape).size();
}

/// Pairs of a whole array and the dummy of the same rank that it is passed for.
std::vector<std::pair<Index, Index>> associations(const Program& program) {
  std::vector<std::pair<Index, Index>> pairs;
  for (const Symbol& procedure : program.symbols) {
    if (procedure.kind != Symbol::Kind::Procedure)
      continue;
    for (const Index call : callsOf(program, procedure)) {
      const std::vector<Actual> actuals = actualsAt(program, call);
      for (size_t i = 0; i < actuals.size(); ++i) {
        const Node* value = actuals[i].value;
        const Symbol* array = value ? program.symbolAt(value->tokens.end - 1) : nullptr;
        if (array && array->isArray() && procedure.dummies[i] != kNone &&
            rankOf(program, *array) == rankOf(program, program.symbols[procedure.dummies[i]]))
          pairs.emplace_back(indexOf(program, *array), procedure.dummies[i]);
      }
    }
  }
  return pairs;
}

std::set<Index> groupOf(Index array, const std::vector<std::pair<Index, Index>>& pairs) {
  std::set<Index> group = {array};
  for (size_t size = 0; size != group.size();) {
    size = group.size();
    for (const auto& [actual, dummy] : pairs)
      if (group.contains(actual) || group.contains(dummy))
        group.insert({actual, dummy});
  }
  return group;
}

void removeDimension(const Subject& subject, const Symbol& array, size_t dimension,
                     Rewrite& rewrite) {
  const Program& program = subject.program;
  const size_t rank = rankOf(program, array);
  if (program.text(array.shape - 1) == "dimension" && array.definition != kNone) {
    Rewrite shape(subject);
    const std::string bounds =
        rank == 1 ? ""
                  : shape.removeItem(program.itemsAt(array.shape)[dimension].first)
                        .spell({array.shape, program.tokens[array.shape].partner + 1});
    redeclare(subject, array, bounds, rewrite);
  }
  for (const Index mention : array.mentions) {
    if (const std::vector<Span> items = program.itemsAt(mention + 1); items.size() == rank)
      rewrite.removeItem(items[dimension].first);
    if (program.text(mention - 2) != "size" || program.text(mention + 1) != "," ||
        program.text(mention + 3) != ")")
      continue;
    for (size_t asked = dimension; asked < rank; ++asked) {
      if (program.text(mention + 2) != std::to_string(asked + 1))
        continue;
      if (asked == dimension)
        rewrite.replace({mention - 2, mention + 4}, "1");
      else
        rewrite.replace(Span::of(mention + 2), std::to_string(asked));
    }
  }
}

}  // namespace

std::vector<Edit> fixAllocatables(const Subject& subject) {
  const Program& program = subject.program;
  std::vector<Edit> edits;
  for (const Symbol& array : program.symbols) {
    if (!array.has("allocatable") || array.isDummy || array.definition == kNone)
      continue;
    Rewrite rewrite(subject);
    std::optional<std::string> bounds;
    for (const Index mention : array.mentions) {
      const Kind kind = program.nodes[program.tokens[mention].node].kind;
      if (kind == Kind::Allocate && !bounds)
        bounds = array.isArray() ? constantBounds(program, mention + 1) : "";
      if (kind == Kind::Allocate && program.text(mention - 1) == "::")
        rewrite.remove(program.statementAt(mention));
      else if (kind == Kind::Allocate || kind == Kind::Deallocate)
        rewrite.removeItem(program.text(mention - 1) == "%" ? mention - 2 : mention);
    }
    if (bounds) {
      redeclare(subject, array, *bounds, rewrite);
      rewrite.addTo(edits);
    }
  }
  return edits;
}

/// The third argument of `reshape` is repeated until the array is full, so any of its items can go.
/// Once all have, the first argument is the value of the whole.
std::vector<Edit> removePadding(const Subject& subject) {
  const Program& program = subject.program;
  const auto itemsOf = [&](Span list) {
    const bool isConstructor = program.text(list.first) == "[" && program.text(list.end - 1) == "]";
    return isConstructor ? program.split({list.first + 1, list.end - 1}) : std::vector<Span>();
  };
  std::vector<Edit> edits;
  for (const Node& call : program.nodes) {
    const std::vector<Span> arguments =
        call.kind == Kind::Reference && program.text(call.name) == "reshape"
            ? program.itemsAt(call.name + 1)
            : std::vector<Span>();
    if (arguments.size() != 3)
      continue;
    const std::vector<Span> values = itemsOf(arguments[0]), items = itemsOf(arguments[2]);
    if (values.empty() || items.empty())
      continue;
    for (const Span item : {values[0], items.back()})
      Rewrite(subject).replace(call.tokens, program.spell(item)).addTo(edits);
    for (const Span item : std::span(items).first(items.size() - 1))
      Rewrite(subject).remove({item.first, item.end + 1}).addTo(edits);
  }
  return edits;
}

std::vector<Edit> removeDimensions(const Subject& subject) {
  const Program& program = subject.program;
  const std::vector<std::pair<Index, Index>> pairs = associations(program);
  std::set<Index> seen;
  std::vector<Edit> edits;
  for (Index array = 0; array < program.symbols.size(); ++array) {
    if (!program.symbols[array].isArray() || seen.contains(array))
      continue;
    const std::set<Index> group = groupOf(array, pairs);
    seen.insert(group.begin(), group.end());
    for (size_t dimension = rankOf(program, program.symbols[array]); dimension-- > 0;) {
      Rewrite rewrite(subject);
      for (const Index member : group)
        removeDimension(subject, program.symbols[member], dimension, rewrite);
      rewrite.addTo(edits);
    }
  }
  return edits;
}

}  // namespace gpu_reduce::fortran
