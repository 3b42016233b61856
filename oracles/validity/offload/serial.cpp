#include "oracles/validity/offload/serial.h"

#include <algorithm>
#include <array>

namespace gpu_reduce::offload {
namespace {

constexpr auto kParallelism =
    std::to_array<std::string_view>({"num_gangs", "num_workers", "vector_length", "gang", "worker",
                                     "vector", "seq", "auto", "independent", "tile"});

bool serialiseOpenMp(Directive& directive) {
  const size_t count = directive.clauses.size();
  for (const auto& [word, clause] :
       {std::pair("teams", "num_teams"), {"parallel", "num_threads"}, {"simd", "safelen"}}) {
    if (directive.isEnd || !directive.includes(word) || directive.includes("declare"))
      continue;
    std::erase_if(directive.clauses, [name = clause](const Clause& any) {
      return any.name == name || any.name == "simdlen";
    });
    directive.clauses.push_back({.name = clause, .arguments = {{"1"}}});
  }
  return count != directive.clauses.size() || directive.includes("teams") ||
         directive.includes("parallel");
}

}  // namespace

bool serialise(Directive& directive) {
  constexpr std::string_view kParallel = "parallel";
  if (directive.isOpenMp())
    return serialiseOpenMp(directive);
  if (directive.name.starts_with(kParallel))
    directive.name.replace(0, kParallel.size(), "serial");
  else if (directive.compute().empty() && !directive.isLoop() && directive.name != "routine")
    return false;
  std::erase_if(directive.clauses, [](const Clause& clause) {
    return std::ranges::count(kParallelism, clause.name) > 0;
  });
  if (directive.isLoop() || directive.name == "routine")
    directive.clauses.push_back({"seq"});
  return true;
}

}  // namespace gpu_reduce::offload
