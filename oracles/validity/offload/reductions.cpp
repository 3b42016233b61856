#include "oracles/validity/offload/reductions.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace gpu_reduce::offload {
namespace {

constexpr std::string_view kComparisons[] = {"<", "<=", ">", ">=", ".lt.", ".le.", ".gt.", ".ge."};

/// Whether two terms are these two, in either order.
bool arePair(const Term& a, const Term& b, const Term& c, const Term& d) {
  return (a.text == c.text && b.text == d.text) || (a.text == d.text && b.text == c.text);
}

class Reduction {
 public:
  Reduction(std::string variable, llvm::StringRef operation, Range extent)
      : variable_(std::move(variable)),
        operation_(operation == "-" ? "+" : operation.lower()),
        extent_(extent) {}

  /// Adds the mentions that are part of no update, or the assignments that they are the targets of.
  void findOtherUses(const Term& term, std::vector<const Term*>& uses) const {
    const bool isInside = holds(extent_, term.at);
    if (isInside && term.isStatement && isUpdate(term))
      return;
    if (isInside && (isVariable(term) || assigns(term, "=")))
      return uses.push_back(&term);
    for (const Term& part : term.parts)
      findOtherUses(part, uses);
  }

  /// As in `if (found) any = 1`, where it does not matter how many threads do so.
  bool isFlag(const Term& body, const std::vector<const Term*>& uses) const {
    const auto setsTheSame = [&](const Term* use) {
      return assigns(*use, "=") && use->parts[1].kind == Term::Kind::Literal &&
             use->parts[1].text == uses[0]->parts[1].text;
    };
    const bool counts = llvm::is_contained({"+", "*", "^", "ieor", ".eqv.", ".neqv."},
                                           std::string_view(operation_));
    return !counts && llvm::all_of(uses, setsTheSame) && mentions(body) == uses.size();
  }

 private:
  bool isVariable(const Term& term) const {
    return term.kind == Term::Kind::Variable && term.word == variable_;
  }

  size_t mentions(const Term& term) const {
    size_t count = isVariable(term) && holds(extent_, term.at);
    for (const Term& part : term.parts)
      count += mentions(part);
    return count;
  }

  bool assigns(const Term& term, std::string_view how) const {
    return term.word == how && term.parts.size() == 2 && isVariable(term.parts[0]);
  }

  bool seeksExtreme() const { return operation_ == "max" || operation_ == "min"; }

  /// Whether the word is our operation, if the variable is the operand at that position.
  bool isOperation(llvm::StringRef word, size_t position) const {
    if (seeksExtreme())
      return word.contains_insensitive(operation_);
    // The first letter of && or || does the same for truth values.
    return word == operation_ || word == operation_.substr(0, 1) ||
           (operation_ == "+" && word == "-" && position == 0);
  }

  bool choosesBetween(const Term& condition, const Term& a, const Term& b) const {
    return seeksExtreme() && llvm::is_contained(kComparisons, condition.word) &&
           arePair(condition.parts[0], condition.parts[1], a, b) && mentions(condition) == 1;
  }

  /// Whether the value is the target and other things, joined by our operation.
  bool extends(const Term& value, const Term& target) const {
    if (value.text == target.text)
      return true;
    if (value.word == "?" && value.parts.size() == 3)
      return choosesBetween(value.parts[0], value.parts[1], value.parts[2]) &&
             (value.parts[1].text == target.text || value.parts[2].text == target.text);
    if (value.kind != Term::Kind::Operation || mentions(value) != 1)
      return false;
    const auto part = llvm::find_if(value.parts, [&](const Term& it) { return mentions(it) > 0; });
    return isOperation(value.word, part - value.parts.begin()) && extends(*part, target);
  }

  bool isUpdate(const Term& term) const {
    const llvm::StringRef word = term.word;
    if (assigns(term, "="))
      return extends(term.parts[1], term.parts[0]);
    if (word == "if" && term.parts.size() == 2 && assigns(term.parts[1], "="))
      return choosesBetween(term.parts[0], term.parts[1].parts[0], term.parts[1].parts[1]);
    if (term.parts.empty() || !isVariable(term.parts[0]))
      return false;
    if (word == "++" || word == "--")
      return operation_ == "+";
    return word.ends_with("=") && isOperation(word.drop_back(), 0) && mentions(term) == 1;
  }

  std::string variable_, operation_;
  Range extent_;
};

/// Where the variable holds partial results. Gangs join theirs only when the region ends.
Range extentOfReduction(const Directive& directive, const Outline& outline) {
  const Range own = outline.extentOf(directive);
  const Directive* region = outline.regionOf(directive);
  const auto isAround = [&](const Directive& other) {
    return &other != &directive && assertsIndependence(other, outline) &&
           holds(outline.extentOf(other), own.begin);
  };
  const bool isAmongGangs = region && region->compute() == "parallel" && mayHaveGangs(directive) &&
                            llvm::none_of(outline.directives, isAround);
  return isAmongGangs ? Range{own.begin, outline.extentOf(*region).end} : own;
}

void suspectReduction(const Source& source, const Outline& outline, Range extent,
                      const Clause& clause, const std::string& variable, Diagnosis& diagnosis) {
  const Reduction reduction(variable, clause.modifier, extent);
  std::vector<const Term*> uses;
  reduction.findOtherUses(outline.body, uses);
  if (uses.empty())
    return;
  // Nothing then seems to read the variable, so a candidate could drop its first value unseen.
  if (reduction.isFlag(outline.body, uses))
    return diagnosis.watch("flag", variable);
  const int line = 1 + std::ranges::count(source.text.view().substr(0, uses[0]->at), '\n');
  diagnosis.suspect("misused-reduction", {source.path, line},
                    fmt::format("{0} is in a reduction with {1}, but this is no update of it with "
                                "{1}; each thread has only its own part of the result",
                                variable, clause.modifier),
                    variable);
}

}  // namespace

void suspectReductions(const Source& source, const Outline& outline, Diagnosis& diagnosis) {
  for (const Directive& directive : outline.directives)
    for (const Clause& clause : directive.clauses)
      if (clause.name == "reduction" && directive.compute() != "serial" && !directive.has("seq"))
        for (const Argument& argument : clause.arguments)
          suspectReduction(source, outline, extentOfReduction(directive, outline), clause,
                           argument.variable, diagnosis);
}

}  // namespace gpu_reduce::offload
