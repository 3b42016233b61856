#include "report/triage/groups.h"

#include <llvm/ADT/STLExtras.h>

#include "report/render/wording.h"

namespace gpu_reduce::report {

Signature signatureOf(Bench& bench, const Findings& findings) {
  const Shape shape = gatherEvidence(bench, findings).shape;
  Signature signature{.culprit = findings.blame.culprit(),
                      .symptom = bench.actual().finished() ? "wrong results" : bench.actual().cause,
                      .title = titleOf(bench, findings, shape)};
  for (const Variant& version : findings.variants.versions)
    if (version.result.right())
      signature.fixedIn.insert(version.version);
  // A crash's own words name its place in the compiler, which says more than any shape.
  if (bench.failure() != Failure::Crash)
    signature.operations.insert(shape.telling.begin(), shape.telling.end());
  return signature;
}

bool haveOneCause(const Signature& a, const Signature& b) {
  const size_t shared = llvm::count_if(
      a.operations, [&](const std::string& name) { return b.operations.contains(name); });
  const size_t all = a.operations.size() + b.operations.size() - shared;
  return a.culprit == b.culprit && a.symptom == b.symptom && a.fixedIn == b.fixedIn &&
         2 * shared >= all;
}

std::vector<std::vector<size_t>> groupByCause(const std::vector<Signature>& signatures) {
  std::vector<std::vector<size_t>> groups;
  for (size_t i = 0; i < signatures.size(); ++i) {
    const auto group = llvm::find_if(groups, [&](const std::vector<size_t>& members) {
      return haveOneCause(signatures[members[0]], signatures[i]);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(i);
  }
  std::ranges::stable_sort(groups, std::greater(), &std::vector<size_t>::size);
  return groups;
}

}  // namespace gpu_reduce::report
