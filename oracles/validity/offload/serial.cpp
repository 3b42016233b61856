#include "oracles/validity/offload/serial.h"

#include <algorithm>
#include <array>

namespace gpu_reduce::openacc {
namespace {

constexpr auto kParallelism =
    std::to_array<std::string_view>({"num_gangs", "num_workers", "vector_length", "gang", "worker",
                                     "vector", "seq", "auto", "independent", "tile"});

}  // namespace

std::string serialised(std::string_view source, Form form) {
  constexpr std::string_view kParallel = "parallel";
  std::string result;
  size_t copied = 0;
  for (Directive& directive : parse(source, form)) {
    if (directive.name.starts_with(kParallel))
      directive.name.replace(0, kParallel.size(), "serial");
    else if (directive.compute().empty() && !directive.isLoop() && directive.name != "routine")
      continue;
    std::erase_if(directive.clauses, [](const Clause& clause) {
      return std::ranges::count(kParallelism, clause.name) > 0;
    });
    if (directive.isLoop() || directive.name == "routine")
      directive.clauses.push_back({"seq"});
    result.append(source.substr(copied, directive.range.begin - copied));
    result.append(spell(directive, source, form));
    copied = directive.range.end;
  }
  return result.append(source.substr(copied));
}

}  // namespace gpu_reduce::openacc
