#include "oracles/validity/offload/markers.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>
#include <span>

#include "oracles/validity/host/insertions.h"

namespace gpu_reduce::openacc {
namespace {

/// The names that the library has, whether this is read as C or as C++.
constexpr std::string_view kPrototypes =
    R"(int gpu_reduce_iteration(int) __asm__("gpu_reduce_iteration_");
int gpu_reduce_watch(int, const volatile void*, unsigned long) __asm__("gpu_reduce_watch_");
int gpu_reduce_unset(const volatile void*, unsigned long) __asm__("gpu_reduce_unset_");
int gpu_reduce_update(int, int, int, const volatile void*, unsigned long)
    __asm__("gpu_reduce_update_");
int gpu_reduce_leave(int) __asm__("gpu_reduce_leave_");
int gpu_reduce_gangs(void) __asm__("gpu_reduce_gangs_");
)";

MarkedLoop::Level levelOf(const Directive& loop) {
  if (loop.has("worker") || loop.has("vector"))
    return MarkedLoop::Level::Lanes;
  return loop.has("gang") ? MarkedLoop::Level::Gangs : MarkedLoop::Level::Unsaid;
}

/// The last `routine` before a directive, or null.
const Directive* routineOf(const Directive& directive, const Outline& outline) {
  for (const Directive* last = &directive; last != outline.directives.data();)
    if (--last; last->name == "routine")
      return last;
  return nullptr;
}

bool isGangLoopOfRoutine(const Directive& loop, const Outline& outline) {
  if (!loop.isLoop() || !mayHaveGangs(loop) || outline.regionOf(loop))
    return false;
  const Directive* routine = routineOf(loop, outline);
  return loop.has("gang") || (routine && routine->has("gang"));
}

class Marker {
 public:
  Marker(const Source& source, const Outline& outline, MarkedProgram& marked)
      : outline_(outline), marked_(marked), insertions_(source) {}

  /// `declared` has the variables that any `declare` names.
  Blob run(const std::set<std::string>& declared) {
    for (const Directive& directive : outline_.directives) {
      if (directive.name == "parallel" && !directive.has("reduction") &&
          (asksForGangs(directive) || hasGangLoop(directive, outline_)))
        markGangs(directive.range.end);
      if (isGangLoopOfRoutine(directive, outline_))
        markGangs(directive.range.begin);
      if (assertsIndependence(directive, outline_))
        markLoop(directive);
      if (!directive.compute().empty())
        markIndirectScalars(directive);
      if (directive.name == "update")
        markUpdate(directive, declared);
    }
    if (isC())
      insertions_.add(0, std::string(kPrototypes));
    return insertions_.result();
  }

 private:
  bool isC() const { return outline_.form == Form::C; }

  std::string addressOf(const std::string& name) const {
    return isC() ? "&" + name : "loc(" + name + ")";
  }

  /// In C, a prefix for the statement that follows.
  std::string call(std::string_view marker, const std::vector<std::string>& arguments) const {
    const std::string_view next = outline_.form == Form::Fixed ? "\n     &" : "";
    std::string list;
    for (const std::string& argument : arguments)
      list += (list.empty() ? "" : ",") +
              (isC() ? argument : fmt::format("%val({}{}{})", next, argument, next));
    if (isC())
      return fmt::format("if (gpu_reduce_{}({})) {{}} else\n", marker, list);
    return fmt::format("      call gpu_reduce_{}({})\n", marker, list);
  }

  void markGangs(size_t at) { insertions_.add(at, call("gangs", {})); }

  /// OpenACC copies a scalar that is allocatable or a pointer, but GCC 12 passes its address.
  void markIndirectScalars(const Directive& region) {
    const Range extent = outline_.extentOf(region);
    std::set<std::string> done;
    for (const auto& [at, name] : outline_.indirectScalars)
      if (holds({region.range.end, extent.end}, at) && done.insert(name).second)
        insertions_.add(region.range.begin,
                        call("copy", {addressOf(name), "sizeof(" + name + ")"}));
  }

  /// GCC 12 drops a variable of `declare` from an `update` in the same file.
  void markUpdate(const Directive& update, const std::set<std::string>& declared) {
    const auto argumentOf = [&](std::string_view name, const std::string& otherwise) {
      const Clause* clause = update.find(name);
      return clause && !clause->arguments.empty() ? clause->arguments[0].text : otherwise;
    };
    const std::string applies = isC() ? "!!(" + argumentOf("if", "1") + ")"
                                      : "merge(1,0," + argumentOf("if", ".true.") + ")";
    const std::string queue = argumentOf("async", update.has("async") ? "-1" : "-2");
    for (const Clause& clause : update.clauses)
      for (const auto& [text, name, range] : clause.arguments)
        if (clause.isAboutData() && text.size() == name.size() && declared.contains(name))
          insertions_.add(update.range.end,
                          call("update", {applies, clause.name == "device" ? "1" : "0", queue,
                                          addressOf(name), "sizeof(" + name + ")"}) +
                              (isC() ? ";\n" : ""));
  }

  void markLoop(const Directive& directive) {
    const Outline::Loop* outer = outline_.loopAfter(directive);
    if (!outer || depthOf(directive) == 0 ||
        outer - outline_.loops.data() + depthOf(directive) > outline_.loops.size())
      return;
    const Outline::Loop& inner = outer[depthOf(directive) - 1];
    const std::string number = std::to_string(marked_.loops.size());
    marked_.loops.push_back({directive.line, levelOf(directive)});

    std::string calls = call("iteration", {number});
    std::set<std::string> done;
    const Range body{inner.body, outer->range.end};
    for (const Outline::Write& write : outline_.writes) {
      const std::string& name = write.variable;
      if (!holds(body, write.at))
        continue;
      if (isShared(write, directive) && done.insert(name).second)
        calls += watch(write, directive);
      else if (write.isPlain && !holds(body, write.declaredAt) &&
               directive.lists("private", name) && !isIndexOf(directive, name) &&
               done.insert(name).second)
        calls += call("unset", {addressOf(name), "sizeof(" + name + ")"});
    }
    insertions_.add(inner.body, calls);
    if (directive.compute().empty())
      markEnd(directive, *outer, number);
  }

  void markEnd(const Directive& directive, const Outline::Loop& loop, const std::string& number) {
    if (isC())
      return insertions_.add(directive.range.begin,
                             fmt::format("for (int {0} = 1; {0}; {0} = gpu_reduce_leave({1}))\n",
                                         "gpu_reduce_once", number));
    // Where loops end at one label there is no room, so it is left before it starts again.
    const bool sharesEnd =
        std::any_of(outline_.loops.data(), &loop,
                    [&](const Outline::Loop& other) { return other.range.end == loop.range.end; });
    const size_t end =
        directive.partner ? outline_.directives[*directive.partner].range.end : loop.range.end;
    insertions_.add(sharesEnd ? directive.range.begin : end, call("leave", {number}));
  }

  /// Whether the loop's iterations all mean the same variable by the name.
  bool isShared(const Outline::Write& write, const Directive& loop) const {
    const Range extent = outline_.extentOf(loop);
    if (holds(extent, write.declaredAt) || loop.lists("reduction", write.variable))
      return false;
    // Fortran makes the index of every loop private, and C that of a loop with a directive.
    for (const Outline::Loop& inner : outline_.loops)
      if (!isC() && inner.index == write.variable && holds(inner.range, write.at))
        return false;
    return std::ranges::none_of(outline_.directives, [&](const Directive& inner) {
      return inner.isLoop() && holds(extent, inner.range.begin) &&
             holds(outline_.extentOf(inner), write.at) &&
             (inner.lists("private", write.variable) || isIndexOf(inner, write.variable));
    });
  }

  bool isIndexOf(const Directive& loop, const std::string& variable) const {
    const Outline::Loop* first = outline_.loopAfter(loop);
    const size_t left = first ? outline_.loops.size() - (first - outline_.loops.data()) : 0;
    const std::span nest(first, std::min(depthOf(loop), left));
    return std::ranges::count(nest, variable, &Outline::Loop::index) > 0;
  }

  bool isInDataClause(const std::string& variable, const Directive& loop) const {
    return std::ranges::any_of(outline_.directives, [&](const Directive& around) {
      return around.isConstruct() && holds(outline_.extentOf(around), loop.range.begin) &&
             std::ranges::any_of(around.clauses, [&](const Clause& clause) {
               return clause.isAboutData() && around.lists(clause.name, variable);
             });
    });
  }

  std::string watch(const Outline::Write& write, const Directive& loop) {
    const std::string& name = write.variable;
    const Directive* region = outline_.regionOf(loop);
    const std::string number = std::to_string(marked_.variables.size());
    marked_.variables.push_back({name, write.isScalar, isInDataClause(name, loop),
                                 region && !region->isLoop() && region->lists("reduction", name),
                                 mayHaveGangs(loop)});
    return call("watch", {number, addressOf(name), "sizeof(" + name + ")"});
  }

  const Outline& outline_;
  MarkedProgram& marked_;
  Insertions insertions_;
};

}  // namespace

bool assertsIndependence(const Directive& directive, const Outline& outline) {
  if (!directive.isLoop() || directive.has("seq") || directive.has("auto"))
    return false;
  if (const Directive* region = outline.regionOf(directive))
    return region->compute() == "parallel" ||
           (region->compute() == "kernels" && directive.has("independent"));
  const Directive* routine = routineOf(directive, outline);
  return !routine || !routine->has("seq") || levelOf(directive) != MarkedLoop::Level::Unsaid;
}

size_t depthOf(const Directive& loop) {
  if (const Clause* tile = loop.find("tile"))
    return std::max<size_t>(1, tile->arguments.size());
  const Clause* collapse = loop.find("collapse");
  size_t depth = 1;
  if (collapse && !collapse->arguments.empty() &&
      !llvm::to_integer(collapse->arguments[0].text, depth))
    return 0;
  return depth;
}

bool mayHaveGangs(const Directive& loop) {
  return !loop.has("seq") &&
         (loop.has("gang") || (levelOf(loop) == MarkedLoop::Level::Unsaid && !loop.has("auto")));
}

bool hasGangLoop(const Directive& region, const Outline& outline) {
  const Range extent = outline.extentOf(region);
  return std::ranges::any_of(outline.directives, [&](const Directive& loop) {
    return loop.isLoop() && holds(extent, loop.range.begin) && mayHaveGangs(loop);
  });
}

bool asksForGangs(const Directive& region) {
  const Clause* gangs = region.find("num_gangs");
  return gangs && !gangs->arguments.empty() && gangs->arguments[0].text != "1";
}

MarkedProgram mark(const Case& program, const std::vector<Outline>& outlines) {
  std::set<std::string> declared;
  for (const Outline& outline : outlines)
    for (const Directive& directive : outline.directives)
      for (const Clause& clause : directive.clauses)
        for (const Argument& argument : clause.arguments)
          if (directive.name == "declare")
            declared.insert(argument.variable);
  MarkedProgram marked{program};
  for (size_t source = 0; source < outlines.size(); ++source)
    if (outlines[source].isRead)
      marked.program.sources[source].text =
          Marker(program.sources[source], outlines[source], marked).run(declared);
  return marked;
}

}  // namespace gpu_reduce::openacc
