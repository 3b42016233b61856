#include "passes/cxx/reader.h"

#include <algorithm>
#include <array>

#include "languages/cxx/requests.h"

namespace gpu_reduce::cxx {
namespace {

constexpr size_t kTreeBudget = size_t{256} << 20;
/// The passes recurse on the tree.
constexpr unsigned kDeepestNode = 4096;

void requireShallow(const Tree& tree, const Source& source) {
  std::vector<unsigned> depths(tree.nodes.size());
  for (size_t node = 1; node < depths.size(); ++node) {
    depths[node] = depths[tree.nodes[node].parentIndex] + 1;
    if (depths[node] > kDeepestNode)
      throw Error("{}: statements and operators may nest at most {} deep", source.path,
                  kDeepestNode);
  }
}

const Trace& noTrace() {
  static const Trace kEmpty;
  return kEmpty;
}

}  // namespace

std::vector<Subject> Program::subjects(const Trace& trace) const {
  std::vector<Subject> all;
  for (size_t source = 0; source < trees.size(); ++source) {
    all.push_back({current,
                   source,
                   *trees[source],
                   {},
                   source == 0 ? trace : noTrace(),
                   launchedKernel(current, *trees[source])});
    for (size_t other = 0; other < trees.size(); ++other)
      if (other != source)
        all.back().otherTrees.push_back(trees[other].get());
  }
  return all;
}

std::vector<Subject> Program::subjects() const { return subjects(noTrace()); }

Reader::Reader(const Case& original) : trees_(kTreeBudget) {
  const Program program = parse(original);
  originalEntry_ = entryOf(program);
  for (const Subject& subject : program.subjects()) {
    const Source& source = original.sources[subject.source];
    for (const Problem& problem : subject.tree.problems) {
      if (problem.isFatal && source.isUnit())
        throw Error("{}: {}", source.path, problem.message);
      originalProblems_.insert(problem.kind);
    }
  }
}

Reader::Entry Reader::entryOf(const Program& program) {
  for (const Subject& subject : program.subjects())
    if (const Node* kernel = subject.kernel)
      return subject.tree.text(kernel->span.first + 1) == "\"C\"" ? Entry::Unmangled
                                                                  : Entry::Mangled;
  return Entry::Missing;
}

std::shared_ptr<const Tree> Reader::parse(const Case& candidate, size_t index) const {
  const Source& source = candidate.sources[index];
  Hasher key;
  key.add(source.contextHash()).add(source.text.hash());
  for (const Source& other : candidate.sources)
    if (source.mayInclude(other))
      key.add(other.path).add(other.text.hash());
  if (const auto known = trees_.find(key.finish()))
    return *known;

  Unit unit = unitOf(candidate.sources, index, candidate.setup->base);
  // Only the interpreter tells for certain whether a variable has been set.
  if (!candidate.launch)
    unit.flags.emplace_back("-Wconditional-uninitialized");
  const auto tree =
      std::make_shared<Tree>(clang_->ask(Parse{clang_->withPreamble(std::move(unit))}));
  requireShallow(*tree, source);
  tree->link();
  trees_.insert(key.finish(), tree, 2 * sizeof(Node) * tree->tokens.size());
  return tree;
}

Program Reader::parse(const Case& candidate) const {
  Program program{candidate};
  for (size_t source = 0; source < candidate.sources.size(); ++source)
    program.trees.push_back(parse(candidate, source));
  return program;
}

Program Reader::read(const Case& candidate) const {
  Program program = parse(candidate);
  for (const auto& tree : program.trees)
    for (const Problem& problem : tree->problems)
      if (!originalProblems_.contains(problem.kind))
        throw Error("{}", problem.message);
  if (candidate.sources.empty() || entryOf(program) < originalEntry_)
    throw Error("the entry of the program is gone");
  return program;
}

std::optional<Program> Reader::tryRead(const Case& candidate) const {
  try {
    return read(candidate);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace gpu_reduce::cxx
