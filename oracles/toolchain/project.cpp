#include "oracles/toolchain/project.h"

#include <llvm/ADT/STLExtras.h>

#include "oracles/toolchain/build_lines.h"
#include "oracles/toolchain/long_wait.h"
#include "reducer/paths.h"
#include "reducer/tree_reader.h"
#include "support/error.h"
#include "support/parallel.h"

namespace gpu_reduce {
namespace {

constexpr Seconds kBuildLimit = 12 * kOriginalsLimit;
/// Each time that a build misses files of the user's, it starts again with them.
constexpr unsigned kMostStarts = 8;

struct Attempt {
  std::shared_ptr<PrivateTree> tree;
  Activity activity;
  Build build;
};

Files treeOf(const Case& project) {
  Files files = project.setup->invocation.files;
  for (const Source& source : project.sources)
    files[source.path].content = source.text;
  return files;
}

Attempt attempt(const Case& project, const Side& side, const std::stop_token& stop) {
  Attempt result{std::make_shared<PrivateTree>(Site(project))};
  PrivateTree& tree = *result.tree;
  tree.write(treeOf(project));
  StepRunner::Result run{substitute(commandOfBuild(project, side), kTree, tree.top().native())};
  const LongWait notice(side.compile[0], kBuildLimit);
  try {
    run.finished = tree.run({run.words, {}, project.setup->variablesOf(side)}, kBuildLimit, stop,
                            "/dev/null", &result.activity);
  } catch (const Error& error) {
    throw Error("{}: {}; correct the {} side's build", side.origin, error.what(), side.name);
  }
  run.reads = tree.takeReads();
  result.build = buildFrom(tree, run, side.executable);
  return result;
}

/// The user's files that a build has looked for in vain, with those that it may want next.
std::vector<fs::path> missedBy(const Attempt& attempt, const Setup& setup) {
  std::vector<fs::path> files =
      attempt.build.failure ? filesBelow(setup.folder) : std::vector<fs::path>();
  std::error_code absent;
  for (const fs::path& path : attempt.activity.missed) {
    const std::optional<std::string> name = attempt.tree->nameOf(path);
    const fs::path real = normal(setup.workingFolder() / name.value_or("/"));
    const bool isHidden = real.filename().native().starts_with('.');
    if (!name || fs::exists(path, absent) || (isHidden && !attempt.build.failure) ||
        real.filename() == ".git" || isLeftOver(real))
      continue;
    if (fs::is_directory(real, absent)) {
      llvm::append_range(files, filesBelow(real));
    } else if (fs::is_regular_file(real, absent)) {
      files.push_back(real);
      if (kindOf(real.native()).isHeader)
        llvm::append_range(files,
                           filesMatching(real.parent_path(), "*" + real.extension().native()));
    }
  }
  return files;
}

/// Says whether any is new. An executable that is there already would pass for a side's.
bool addFiles(const std::vector<fs::path>& paths, Case& project) {
  Setup setup = *project.setup;
  Files& files = setup.invocation.files;
  addProjectFiles(paths, setup);
  for (const Source& source : project.sources)
    files.erase(source.path);
  for (const Side* side : {&setup.good, &setup.bad})
    files.erase(normal(side->executable));
  const bool grows = files.size() > project.setup->invocation.files.size();
  project = project.with(std::move(setup));
  return grows;
}

/// Builds until nothing of the user's is missed.
std::vector<Attempt> attemptAll(Case& project, const std::vector<Side>& sides,
                                const std::stop_token& stop) {
  std::vector<fs::path> wanted;
  llvm::copy_if(project.setup->namedPaths(), std::back_inserter(wanted), [&](const fs::path& path) {
    return isBelow(project.setup->folder, path) && fs::is_regular_file(path);
  });
  addFiles(wanted, project);
  for (unsigned start = 1;; ++start) {
    std::vector<Attempt> attempts =
        inParallel(sides, [&](const Side& side) { return attempt(project, side, stop); });
    wanted.clear();
    for (const Attempt& one : attempts)
      llvm::append_range(wanted, missedBy(one, *project.setup));
    if (start == kMostStarts || !addFiles(wanted, project))
      return attempts;
  }
}

WatchedBuild describe(Attempt attempt, const Case& project, const Side& side) {
  const PrivateTree& tree = *attempt.tree;
  WatchedBuild watched = linesTo(side, attempt.build, attempt.activity, tree, *project.setup);
  const Files given = treeOf(project);
  std::set<std::string> products;
  for (const WatchedBuild::Line& line : watched.lines) {
    products.insert(line.step.output);
    // What a wrapper makes of a source, it makes again.
    for (const std::string& input :
         line.driver ? line.driver->valuesOf(CompilerLine::Role::Input) : Words())
      if (Source(input).isUnit() && !llvm::is_contained(line.step.units, input))
        products.insert(input);
  }
  for (const std::string& name : watched.opened) {
    const fs::path path = tree.working() / name;
    if (products.contains(name) || !fs::is_regular_file(path) || isModule(name))
      continue;
    if (const File file = loadFile(path);
        file.isText() && (!given.contains(name) || given.at(name).content != file.content))
      watched.generated[name] = file;
  }
  watched.build = std::move(attempt.build);
  watched.tree = std::move(attempt.tree);
  return watched;
}

/// In the order of the build. Of those that the user has named, only headers join them.
std::vector<Source> unitsOf(const WatchedBuild& watched, const Case& project) {
  const Files given = treeOf(project);
  std::vector<Source> sources;
  for (const WatchedBuild::Line& line : watched.lines) {
    for (const std::string& unit : line.step.units) {
      const Files& home = watched.generated.contains(unit) ? watched.generated : given;
      if (home.contains(unit) && std::ranges::count(sources, unit, &Source::path) == 0)
        sources.push_back(sourceFrom(unit, home.at(unit).content.view()));
    }
  }
  if (!sources.empty())
    for (const Source& named : project.sources)
      if (watched.opened.contains(named.path) &&
          std::ranges::count(sources, named.path, &Source::path) == 0)
        sources.emplace_back(named).kind = named.isUnit() ? &kindOf(".inc") : named.kind;
  return sources;
}

[[noreturn]] void refuseSourceless(const Side& side, const Build& build) {
  if (build.failure)
    throw Error("{}: the {} side {}\nCorrect the source, or that side's command.", side.origin,
                side.name, describeEnding(*build.failure));
  throw Error(
      "{}: the {} side's build was not seen to compile anything for {}. If its compilers are "
      "static, or run elsewhere or with a cleared environment, name the sources.",
      side.origin, side.name, side.executable);
}

}  // namespace

Case withWatchedBuilds(Case project, const std::stop_token& stop) {
  std::vector<Side> sides{project.setup->good, project.setup->bad};
  std::erase_if(sides, [](const Side& side) { return !isBuild(side); });
  if (sides.empty())
    return project;
  std::vector<Attempt> attempts = attemptAll(project, sides, stop);
  std::vector<WatchedBuild> builds;
  for (const auto& [side, one] : llvm::zip(sides, attempts))
    builds.push_back(describe(std::move(one), project, side));

  // A source that an edit drops is then there for the build all the same, and empty.
  Setup setup = *project.setup;
  setup.invocation.files = treeOf(project);
  if (!builds[0].build.failure)
    if (std::vector<Source> units = unitsOf(builds[0], project); !units.empty())
      project.sources = std::move(units);
  if (project.sources.empty())
    refuseSourceless(sides[0], builds[0].build);
  for (const Source& source : project.sources)
    if (setup.invocation.files.contains(source.path))
      setup.invocation.files[source.path] = {};

  setup.base = builds[0].tree->working();
  setup.baseOwner = builds[0].tree;
  for (const auto& [side, build] : llvm::zip(sides, builds)) {
    Side& own = side.name == setup.good.name ? setup.good : setup.bad;
    for (const WatchedBuild::Line& line : build.lines)
      if (line.driver)
        own.drivers.push_back(line.driver->words());
    build.input = inputOfBuild(project, side);
    own.watched = std::make_shared<WatchedBuild>(std::move(build));
  }
  return project.with(std::move(setup));
}

}  // namespace gpu_reduce
