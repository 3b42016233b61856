#include "passes/cxx/reader.h"

#include <algorithm>
#include <array>

#include "languages/cxx/requests.h"

namespace gpu_reduce::cxx {
namespace {

constexpr auto kSources =
    std::to_array<std::string_view>({".cu", ".c", ".cc", ".cpp", ".cxx", ".c++", ".i", ".ii"});
constexpr auto kHeaders =
    std::to_array<std::string_view>({".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl"});
constexpr size_t kTreeBudget = size_t{256} << 20;
/// The passes recurse on the tree.
constexpr unsigned kDeepestNode = 4096;

bool isHeader(const Source& source) { return std::ranges::count(kHeaders, source.extension()) > 0; }

void requireShallow(const Tree& tree, const Source& source) {
  std::vector<unsigned> depths(tree.nodes.size());
  for (size_t node = 1; node < depths.size(); ++node) {
    depths[node] = depths[tree.nodes[node].parentIndex] + 1;
    if (depths[node] > kDeepestNode)
      throw Error("{}: statements and operators may nest at most {} deep", source.name,
                  kDeepestNode);
  }
}

const Trace& noTrace() {
  static const Trace kEmpty;
  return kEmpty;
}

}  // namespace

bool isCxx(const Source& source) {
  return isHeader(source) || std::ranges::count(kSources, source.extension()) > 0;
}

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
  const Setup& setup = *original.setup;
  const Side& side = setup.good.compile.empty() ? setup.bad : setup.good;
  const fs::path base = setup.folder.empty() ? fs::current_path() : setup.folder;
  folder_ = setup.inputs.empty() ? base : fs::absolute(setup.inputs.front()).parent_path();
  // A header is in the language of the first source that is none.
  const Source& first = *std::ranges::min_element(original.sources, {}, isHeader);
  for (const Source& source : original.sources)
    flags_[source.name] = flagsFor(isHeader(source) ? first.name : source.name,
                                   side.compile.empty() ? "" : side.compile.front(), base);
  // Only the interpreter tells for certain whether a variable has been set.
  if (!original.launch)
    for (auto& [name, flags] : flags_)
      flags.emplace_back("-Wconditional-uninitialized");

  const Program program = parse(original);
  originalEntry_ = entryOf(program);
  for (const Subject& subject : program.subjects()) {
    const Source& source = original.sources[subject.source];
    for (const Problem& problem : subject.tree.problems) {
      if (problem.isFatal && !isHeader(source))
        throw Error("{}: {}", source.name, problem.message);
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

std::shared_ptr<const Tree> Reader::parse(const Case& candidate, const Source& source) const {
  Unit unit{{{folder_ / source.name, std::string(source.text.view())}}, flags_.at(source.name)};
  Hasher key;
  key.add(source.name).add(source.text.hash());
  for (const Source& other : candidate.sources) {
    if (&other != &source && isHeader(other)) {
      unit.files.push_back({folder_ / other.name, std::string(other.text.view())});
      key.add(other.name).add(other.text.hash());
    }
  }
  if (const auto known = trees_.find(key.finish()))
    return *known;
  const auto tree =
      std::make_shared<Tree>(clang_->ask(Parse{clang_->withPreamble(std::move(unit))}));
  requireShallow(*tree, source);
  tree->link();
  trees_.insert(key.finish(), tree, 2 * sizeof(Node) * tree->tokens.size());
  return tree;
}

Program Reader::parse(const Case& candidate) const {
  Program program{candidate};
  for (const Source& source : candidate.sources)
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
