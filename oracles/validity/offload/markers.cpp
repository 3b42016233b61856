#include "oracles/validity/offload/markers.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>
#include <span>

#include "oracles/validity/host/insertions.h"
#include "oracles/validity/offload/openmp.h"

namespace gpu_reduce::offload {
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

/// A `do concurrent` may call only what is pure.
constexpr std::string_view kPureInterfaces = R"(      block
      interface
      pure subroutine gpu_reduce_step(loop)
     &bind(c, name='gpu_reduce_iteration_')
      integer(4), value :: loop
      end subroutine
      pure subroutine gpu_reduce_stop(loop)
     &bind(c, name='gpu_reduce_leave_')
      integer(4), value :: loop
      end subroutine
      pure subroutine gpu_reduce_see(number, variable, bytes)
     &bind(c, name='gpu_reduce_watch_')
!GCC$ attributes no_arg_check :: variable
      type(*), dimension(*), intent(in) :: variable
      integer(4), value :: number
      integer(8), value :: bytes
      end subroutine
      end interface
)";

MarkedLoop::Level levelOf(const Directive& loop) {
  if (loop.isOpenMp() || loop.has("worker") || loop.has("vector"))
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
  if (!loop.isLoop() || loop.isOpenMp() || !mayHaveGangs(loop) || outline.regionOf(loop))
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
      if (directive.name == "parallel" && !directive.isOpenMp() && !directive.has("reduction") &&
          (asksForGangs(directive) || hasGangLoop(directive, outline_)))
        markGangs(directive.range.end);
      if (isGangLoopOfRoutine(directive, outline_))
        markGangs(directive.range.begin);
      if (assertsIndependence(directive, outline_))
        markLoop(directive);
      if (!directive.compute().empty() && !directive.isOpenMp())
        markIndirectScalars(directive);
      if (directive.name == "update")
        markUpdate(directive, declared);
    }
    for (const Outline::Loop& loop : outline_.loops)
      if (loop.concurrentLine != 0)
        markConcurrent(loop);
    for (const auto& [at, name] : outline_.declaredAllocations)
      insertions_.add(at, call("declare", {addressOf(name), "sizeof(" + name + ")"}));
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
    if (!outer || outer->concurrentLine != 0 || depthOf(directive) == 0 ||
        outer - outline_.loops.data() + depthOf(directive) > outline_.loops.size())
      return;
    const Outline::Loop& inner = outer[depthOf(directive) - 1];
    if (!holds(outer->range, inner.range.begin))
      return;
    const std::string number = std::to_string(marked_.loops.size());
    const bool isOfThreads =
        directive.isOpenMp() && directive.name != "simd" && directive.name != "target simd";
    marked_.loops.push_back(
        {directive.line, levelOf(directive),
         isOfThreads ? MarkedLoop::Sharing::Strict : MarkedLoop::Sharing::Lenient,
         directive.isOpenMp() && mayRunSerially(directive, outline_)});

    std::string calls = call("iteration", {number});
    std::set<std::string> done;
    const Range body{inner.body, outer->range.end};
    for (const Outline::Write& write : outline_.writesIn(body)) {
      const std::string& name = write.variable;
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

  void markConcurrent(const Outline::Loop& loop) {
    const std::string number = std::to_string(marked_.loops.size());
    marked_.loops.push_back(
        {loop.concurrentLine, MarkedLoop::Level::Lanes, MarkedLoop::Sharing::Local});
    const auto block = [&](const std::string& calls) {
      const std::string text = std::string(kPureInterfaces) + calls + "      end block\n";
      return outline_.form == Form::Fixed ? text : substitute(text, "\n     &", " ");
    };
    std::string calls = fmt::format("      call gpu_reduce_step({}_4)\n", number);
    std::set<std::string> done;
    for (const Outline::Write& write : outline_.writesIn({loop.body, loop.range.end})) {
      if (holds(loop.range, write.declaredAt) || !done.insert(write.variable).second)
        continue;
      calls += fmt::format("      call gpu_reduce_see({0}_4,\n     &{1},\n     &sizeof({1}))\n",
                           marked_.variables.size(), write.variable);
      marked_.variables.push_back({write.variable, write.isScalar});
    }
    insertions_.add(loop.body, block(calls));
    // A directive's `end` must follow its loop at once.
    const std::span<const Directive> before = outline_.directivesIn({0, loop.range.begin});
    const bool isGoverned =
        !before.empty() && before.back().isLoop() && outline_.loopAfter(before.back()) == &loop;
    insertions_.add(isGoverned && before.back().partner
                        ? outline_.directives[*before.back().partner].range.end
                        : loop.range.end,
                    block(fmt::format("      call gpu_reduce_stop({}_4)\n", number)));
  }

  void markEnd(const Directive& directive, const Outline::Loop& loop, const std::string& number) {
    // Nothing may stand between `teams` and its loop, and the region ends with that anyway.
    if (const Directive* region = outline_.regionOf(directive);
        region && directive.isOpenMp() && region->name == "target" && directive.includes("teams"))
      return;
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
    const Directive* scope = loop.isOpenMp() ? bindingOf(loop, outline_) : &loop;
    if (!scope)
      return false;
    const Range extent = outline_.extentOf(*scope);
    if (holds(extent, write.declaredAt) || loop.lists("reduction", write.variable))
      return false;
    // Fortran makes the index of every loop private, and C that of a loop with a directive.
    for (const Outline::Loop& inner : outline_.loopsIn(extent))
      if (!isC() && inner.index == write.variable && holds(inner.range, write.at))
        return false;
    return std::ranges::none_of(outline_.directivesIn(extent), [&](const Directive& inner) {
      const bool isPrivate = inner.isOpenMp()
                                 ? inner.lists(&Clause::privatises, write.variable) &&
                                       (&inner == scope || &inner == &loop ||
                                        !inner.lists("reduction", write.variable))
                                 : inner.isLoop() && inner.lists("private", write.variable);
      return (isPrivate || (inner.isLoop() && isIndexOf(inner, write.variable))) &&
             holds(outline_.extentOf(inner), write.at);
    });
  }

  bool isIndexOf(const Directive& loop, const std::string& variable) const {
    const Outline::Loop* first = outline_.loopAfter(loop);
    const size_t left = first ? outline_.loops.size() - (first - outline_.loops.data()) : 0;
    const std::span nest(first, std::min(depthOf(loop), left));
    return std::ranges::count(nest, variable, &Outline::Loop::index) > 0;
  }

  bool isInDataClause(const std::string& variable, const Directive& loop) const {
    const auto lists = [&](const Directive* any) {
      return any->lists(&Clause::isAboutData, variable);
    };
    return lists(&loop) || llvm::any_of(outline_.around(loop), lists);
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
  if (directive.isOpenMp())
    return directive.isLoop() && !directive.has("ordered") && !directive.has("safelen");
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
    if (outlines[source].isRead &&
        (!outlines[source].directives.empty() || !outlines[source].declaredAllocations.empty() ||
         llvm::any_of(outlines[source].loops, std::mem_fn(&Outline::Loop::concurrentLine))))
      marked.program.sources[source].text =
          Marker(program.sources[source], outlines[source], marked).run(declared);
  return marked;
}

}  // namespace gpu_reduce::offload
