#include "passes/directives/passes.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "passes/row.h"

namespace gpu_reduce::offload {
namespace {

constexpr auto kLevels = std::to_array<std::string_view>({"gang", "worker", "vector", "seq"});
constexpr auto kOnlyForLoops =
    std::to_array<std::string_view>({"auto", "collapse", "independent", "tile"});
constexpr auto kOfTarget = std::to_array<std::string_view>(
    {"map", "private", "firstprivate", "defaultmap", "is_device_ptr", "nowait", "depend"});
constexpr auto kNeedClause = std::to_array<std::string_view>(
    {"data", "declare", "enter data", "exit data", "host_data", "update", "target data",
     "target enter data", "target exit data", "target update"});

/// The least that each count may shrink to. Fewer lanes than a warp are not to be had.
struct Count {
  std::string_view clause;
  long least;
};
constexpr auto kCounts = std::to_array<Count>({
    {"collapse", 1},
    {"gang", 1},
    {"num_gangs", 1},
    {"num_teams", 1},
    {"num_threads", 2},
    {"num_workers", 1},
    {"thread_limit", 2},
    {"tile", 1},
    {"vector", 32},
    {"vector_length", 32},
    {"worker", 1},
});

bool isAmong(std::string_view word, const auto& words) {
  return std::ranges::count(words, word) > 0;
}

struct Site {
  size_t source;
  std::string_view text;
  Form form;
  Directive directive;
  std::optional<Directive> end;
  /// A `routine`, or a loop in one. The caller decides how many gangs, workers and lanes run a
  /// routine's other code, so no guard could tell whether such a loop may become sequential.
  bool isOfRoutine = false;

  Patch patch(Range range, std::string replacement = "") const {
    return {range.begin, range.end, std::move(replacement), source};
  }
};

using Sites = std::vector<Site>;

Sites sitesOf(const Case& current) {
  Sites sites;
  for (size_t source = 0; source < current.sources.size(); ++source) {
    const std::string_view text = current.sources[source].text.view();
    const Form form = formOf(current.sources[source]);
    const std::vector<Directive> directives = parse(text, form);
    bool inRoutine = false;
    for (const Directive& directive : directives) {
      if (directive.isEnd)
        continue;
      inRoutine = directive.name == "routine" || (inRoutine && directive.compute().empty());
      Site& site = sites.emplace_back(Site{source, text, form, directive});
      site.isOfRoutine = inRoutine && (directive.name == "routine" || directive.name == "loop");
      if (directive.partner)
        site.end = directives[*directive.partner];
    }
  }
  return sites;
}

std::vector<Edit> removeDirectives(const Sites& sites) {
  std::vector<Edit> edits;
  for (const Site& site : sites) {
    if (site.isOfRoutine && site.directive.isLoop() && !site.directive.has("seq"))
      continue;
    Edit& edit = edits.emplace_back(Edit{{site.patch(site.directive.range)}});
    if (site.end)
      edit.patches.push_back(site.patch(site.end->range));
  }
  return edits;
}

std::vector<Edit> removeClauses(const Sites& sites) {
  std::vector<Edit> edits;
  for (const Site& site : sites) {
    const std::vector<Clause>& clauses = site.directive.clauses;
    if (clauses.size() == 1 && isAmong(site.directive.name, kNeedClause))
      continue;
    for (const Clause& clause : clauses) {
      if (site.isOfRoutine && isAmong(clause.name, kLevels))
        continue;
      Range range = clause.range;
      range.end += site.text.substr(range.end, 1) == ",";
      range.begin -= site.text[range.begin - 1] == ' ' && site.text.substr(range.end, 1) <= " ";
      edits.push_back({{site.patch(range)}});
    }
  }
  return edits;
}

/// A variable goes from its clause, or its section does.
std::vector<Edit> removeVariables(const Sites& sites) {
  std::vector<Edit> edits;
  for (const Site& site : sites) {
    for (const Clause& clause : site.directive.clauses) {
      const std::vector<Argument>& all = clause.arguments;
      for (size_t i = 0; clause.listsVariables() && i < all.size(); ++i) {
        const Range own = all[i].range;
        if (i + 1 < all.size())
          edits.push_back({{site.patch({own.begin, all[i + 1].range.begin})}});
        else if (i > 0)
          edits.push_back({{site.patch({all[i - 1].range.end, own.end})}});
        if (const size_t name = all[i].variable.size(); name > 0 && name < all[i].text.size())
          edits.push_back({{site.patch({own.begin + name, own.end})}});
      }
    }
  }
  return edits;
}

std::vector<Edit> shrinkCounts(const Sites& sites) {
  std::vector<Edit> edits;
  for (const Site& site : sites) {
    for (const Clause& clause : site.directive.clauses) {
      const auto* count = std::ranges::find(kCounts, clause.name, &Count::clause);
      if (count == kCounts.end())
        continue;
      for (const Argument& argument : clause.arguments) {
        const long value = std::strtol(argument.text.c_str(), nullptr, 10);
        for (const long smaller : std::set{count->least, 2 * count->least, value / 2})
          if (smaller >= count->least && (smaller < value || value == 0))
            edits.push_back({{site.patch(argument.range, std::to_string(smaller))}});
      }
    }
  }
  return edits;
}

/// In C, where the loop can then be replaced with one iteration. Fortran's pass for iterations does
/// both at once, since it must add an `end`.
std::vector<Edit> uncombine(const Sites& sites) {
  std::vector<Edit> edits;
  for (const Site& site : sites)
    if (site.form == Form::C && site.directive.isLoop() && !site.directive.compute().empty())
      edits.push_back({{site.patch(site.directive.range,
                                   spell(withoutLoop(site.directive), site.text, site.form))}});
  return edits;
}

/// `target teams distribute parallel do simd` loses one level of parallelism at a time.
std::vector<Edit> removeLevels(const Sites& sites) {
  std::vector<Edit> edits;
  for (const Site& site : sites) {
    for (const std::string_view level :
         {" simd", " parallel do", " parallel for", " teams distribute", " teams"}) {
      const size_t at = site.directive.name.find(level);
      if (!site.directive.isOpenMp() || at == std::string::npos)
        continue;
      Directive simpler = site.directive;
      simpler.name.erase(at, level.size());
      if (simpler.isLoop() != site.directive.isLoop() ||
          simpler.name.starts_with("target distribute"))
        continue;
      Edit& edit = edits.emplace_back(Edit{{site.patch(simpler.nameRange, simpler.name)}});
      if (site.end)
        edit.patches.push_back(site.patch(site.end->nameRange, "end " + simpler.name));
    }
  }
  return edits;
}

constexpr Row<Sites> kPasses[] = {
#define PASS GPU_REDUCE_ROW
#include "passes/directives/passes.def"
#undef PASS
};

}  // namespace

void addPasses(const Case& current, std::vector<Pass>& passes) {
  if (const auto sites = std::make_shared<const Sites>(sitesOf(current)); !sites->empty())
    bindPasses(kPasses, sites, passes);
}

Directive withoutLoop(Directive combined) {
  combined.name = std::string(combined.compute());
  std::erase_if(combined.clauses, [&](const Clause& clause) {
    if (combined.isOpenMp())
      return !isAmong(clause.name, kOfTarget);
    const bool isOfLoop = clause.name == "private" || clause.name == "reduction";
    return isAmong(clause.name, kLevels) || isAmong(clause.name, kOnlyForLoops) ||
           (isOfLoop && combined.name == "kernels");
  });
  return combined;
}

std::optional<Directive> collapsedLess(Directive loop) {
  const auto collapse = std::ranges::find(loop.clauses, "collapse", &Clause::name);
  if (collapse == loop.clauses.end() || collapse->arguments.empty())
    return std::nullopt;
  const long count = std::strtol(collapse->arguments.front().text.c_str(), nullptr, 10);
  if (count < 2)
    return std::nullopt;
  if (count == 2)
    loop.clauses.erase(collapse);
  else
    collapse->arguments.front().text = std::to_string(count - 1);
  return loop;
}

}  // namespace gpu_reduce::offload
