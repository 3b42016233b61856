#include "passes/fortran/liveness.h"

#include <algorithm>
#include <set>
#include <utility>

#include "languages/directives/lines.h"
#include "passes/fortran/effects.h"
#include "reducer/keep.h"

namespace gpu_reduce::fortran {
namespace {

/// Marks until nothing changes. Each round looks at all statements again, since what a live one
/// needs grows with the dummies and the variables that are live.
class Marker {
 public:
  explicit Marker(const Subject& subject)
      : program_(subject.program),
        effects_(program_),
        kept_(subject.current),
        live_{std::vector<bool>(program_.nodes.size()),
              std::vector<bool>(program_.symbols.size())} {
    const bool hasMain = std::ranges::count(program_.nodes, Kind::Main, &Node::kind) > 0;
    std::string foreign;
    for (const Program::Unread& unread : program_.unread)
      foreign += offload::lowerCase(subject.current.sources[unread.source].text.view());
    for (const Symbol& symbol : program_.symbols) {
      const Kind scope = program_.nodes[symbol.scope].kind;
      const bool isReachable = (scope == Kind::Root || scope == Kind::Module) &&
                               (!hasMain || foreign.find(symbol.name) != std::string::npos);
      if (isReachable)
        mark(indexOf(program_, symbol));
      if (symbol.kind == Symbol::Kind::Procedure)
        isPinned_[&symbol] = isReachable || !hasPrivateSignature(program_, symbol);
    }
    for (Index token = 1; token < program_.tokens.size(); ++token)
      if (program_.text(token - 1) == "%")
        selected_.insert(program_.text(token));
    for (const Node& node : program_.nodes) {
      if (!node.isStatement())
        continue;
      statements_.emplace_back(&node, node.kind == Kind::Guarded ? Effect() : effects_.of(node));
      if (keywordOf(program_, node) == "generic")
        for (Index token = node.tokens.first; token < node.tokens.end; ++token)
          selected_.insert(program_.text(token));
    }
  }

  Liveness run() {
    do {
      for (const auto& [statement, effect] : statements_)
        if (isNeeded(*statement, effect))
          keep(*statement);
      for (const Symbol& symbol : program_.symbols)
        if (isLive(symbol))
          markDefinition(symbol);
    } while (std::exchange(changed_, false));
    return std::move(live_);
  }

 private:
  bool isLive(const Symbol& symbol) const { return live_.symbols[indexOf(program_, symbol)]; }
  bool isLive(Index token) const {
    const Symbol* symbol = program_.symbolAt(token);
    return !symbol || isLive(*symbol);
  }

  void mark(Index symbol) {
    if (symbol != kNone && !live_.symbols[symbol])
      changed_ = live_.symbols[symbol] = true;
  }

  bool isNeeded(const Node& statement, const Effect& effect) const {
    const Token& first = program_.tokens[statement.tokens.first];
    if (first.isIncluded || kept_.touch(first.source, first.begin, first.end))
      return true;
    const Node &unit = program_.unitOf(statement), &parent = program_.nodes[statement.parent];
    if (const Node* interface = program_.enclosing(statement, Kind::Interface))
      return isGenericLive(*interface) ||
             (interface->tokens.contains(unit.tokens) && isLive(unit.name));
    if (unit.isProcedure() && !isLive(unit.name))
      return false;
    if (isLabelUsed(program_, statement))
      return true;

    const std::string_view word = keywordOf(program_, statement);
    if (statement.kind == Kind::OtherSpecification)
      return word != "format" &&
             (parent.kind != Kind::Type || (isLive(parent.name) && !bindsInVain(statement)));
    if (statement.kind == Kind::Jump && (word == "exit" || word == "cycle")) {
      const Node* loop = program_.enclosing(statement, Kind::Do);
      return !loop || live_.nodes[indexOf(program_, *loop)];
    }
    if (statement.kind == Kind::Directive && !isExecutable(program_, statement))
      return parent.kind != Kind::Region && unit.kind != Kind::Module;
    if (!isExecutable(program_, statement))
      return false;
    return effect.isVisible || statement.kind == Kind::Jump ||
           std::ranges::any_of(effect.writes, [&](Index symbol) { return live_.symbols[symbol]; });
  }

  /// Which type a call goes to is not known, so all bindings of one name live and die together.
  bool bindsInVain(const Node& statement) const {
    std::vector<Binding> bindings = bindingsOf(program_, program_.nodes[statement.parent]);
    std::erase_if(bindings,
                  [&](const Binding& binding) { return binding.statement != &statement; });
    return !bindings.empty() && std::ranges::none_of(bindings, [&](const Binding& binding) {
      return selected_.contains(program_.text(binding.name));
    });
  }

  /// One without a name is an operator, which no name shows the use of.
  bool isGenericLive(const Node& interface) const {
    if (interface.name != kNone)
      return isLive(interface.name);
    return program_.find(program_.child(interface, 0).tokens, "(") != kNone;
  }

  void keep(const Node& statement) {
    markTokens(statement.tokens);
    for (const Node* node = &statement; node->parent != kNone;
         node = &program_.nodes[node->parent]) {
      const Index index = indexOf(program_, *node);
      changed_ |= !live_.nodes[index];
      live_.nodes[index] = true;
      if (node->isUnit() && node->name != kNone)
        mark(program_.tokens[node->name].symbol);
      if (node->isUnit() || node->kind == Kind::Type)
        return;
      if (node != &statement)
        markFrame(*node);
    }
  }

  /// The conditions, bounds and directives of a construct.
  void markFrame(const Node& construct) {
    if (construct.kind == Kind::Guarded)
      markTokens({construct.tokens.first, program_.nodes[construct.children.back()].tokens.first});
    else if (construct.kind == Kind::Region)
      markTokens(program_.child(construct, 0).tokens);
    for (const Index child : construct.children)
      if (program_.nodes[child].kind == Kind::Head || program_.nodes[child].kind == Kind::Branch)
        markTokens(program_.nodes[child].tokens);
  }

  /// Whether the name may simply be left out of its list if nothing else needs it.
  bool isOptional(Index name) const {
    const Node& node = program_.nodes[program_.tokens[name].node];
    if (node.kind == Kind::Allocate || node.kind == Kind::Deallocate)
      return program_.text(name - 1) == "(" || program_.text(name - 1) == ",";
    return node.kind == Kind::Directive && isListedInClause(program_, name);
  }

  void markTokens(Span span) {
    for (Index token = span.first; token < span.end; ++token) {
      const Symbol* symbol = program_.symbolAt(token);
      if (!symbol)
        continue;
      if (!isLive(*symbol) && !program_.tokens[token].isIncluded && isOptional(token)) {
        while (token + 1 < span.end && program_.text(token + 1) != "," &&
               program_.text(token + 1) != ")")
          token = program_.text(token + 1) == "(" ? program_.tokens[token + 1].partner : token + 1;
        continue;
      }
      mark(program_.tokens[token].symbol);
      if (symbol->kind == Symbol::Kind::Procedure && program_.text(token + 1) == "(" &&
          !isPinned_.at(symbol)) {
        markActuals(token);
        token = program_.tokens[token + 1].partner;
      } else if (symbol->kind == Symbol::Kind::Type && program_.text(token + 1) == "(" &&
                 !program_.nodes[symbol->definition].tokens.contains(token)) {
        markTokens(program_.nodes[symbol->definition].tokens);  // A constructor sets them all.
      }
    }
  }

  void markActuals(Index callee) {
    const std::vector<Index>& dummies = program_.symbolAt(callee)->dummies;
    const std::vector<Actual> actuals = actualsAt(program_, callee);
    for (size_t i = 0; i < actuals.size(); ++i) {
      const Node* value = actuals[i].value;
      if (value && effects_.isWritten(dummies[i]) && isLive(value->tokens.first))
        mark(dummies[i]);
      if (live_.symbols[dummies[i]])
        markTokens(actuals[i].item);
    }
  }

  void markDefinition(const Symbol& symbol) {
    const Node& scope = program_.nodes[symbol.scope];
    if (scope.kind == Kind::Module && scope.name != kNone)
      mark(program_.tokens[scope.name].symbol);
    if (symbol.isArray())
      markTokens({symbol.shape, program_.tokens[symbol.shape].partner});
    if (symbol.value != kNone)
      markTokens(program_.nodes[symbol.value].tokens);
    markTokens(symbol.type);
    markTokens(symbol.entity);
    markUses(symbol);
    if (symbol.kind == Symbol::Kind::Type)
      markTokens(program_.child(program_.nodes[symbol.definition], 0).tokens);
    if (symbol.kind != Symbol::Kind::Procedure)
      return;
    const Node& procedure = program_.nodes[symbol.definition];
    markTokens({procedure.tokens.first, procedure.name});
    mark(symbol.result);
    if (isPinned_.at(&symbol))
      for (const Index dummy : symbol.dummies)
        mark(dummy);
  }

  /// A module that only passes the symbol on is needed too.
  void markUses(const Symbol& symbol) {
    for (const Index mention : symbol.mentions) {
      const Node& use = program_.nodes[program_.tokens[mention].node];
      if (use.kind != Kind::Use)
        continue;
      const Node& user = program_.nodes[use.parent];
      if (mention != use.name)
        mark(program_.tokens[use.name].symbol);
      else if (user.kind == Kind::Module && user.name != kNone && isUsedWhole(user))
        mark(program_.tokens[user.name].symbol);
    }
  }

  bool isUsedWhole(const Node& module) const {
    return std::ranges::any_of(program_.symbolOf(module)->mentions, [&](Index mention) {
      const Node& use = program_.statementAt(mention);
      return use.kind == Kind::Use && use.tokens.end == mention + 1;
    });
  }

  const Program& program_;
  Effects effects_;
  KeptRegions kept_;
  std::vector<std::pair<const Node*, Effect>> statements_;
  std::map<const Symbol*, bool> isPinned_;  ///< Whether a procedure must keep all its dummies.
  /// The names that follow a %, or that a generic binding lists.
  std::set<std::string_view> selected_;
  Liveness live_;
  bool changed_ = false;
};

}  // namespace

Liveness livenessOf(const Subject& subject) { return Marker(subject).run(); }

}  // namespace gpu_reduce::fortran
