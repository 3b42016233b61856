#include "oracles/toolchain/steps.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "oracles/toolchain/families.h"

namespace gpu_reduce {
namespace {

/// Of the step, its units, and the other sources that they may include.
Hasher keyOf(const Step& step, const std::vector<Source>& sources) {
  Hasher key;
  key.add(step.folder).add(step.words);
  for (const Source& source : sources) {
    const auto bringsItIn = [&](const Source& other) {
      return &other != &source && (!other.isUnit() || llvm::is_contained(step.units, other.path)) &&
             other.mayInclude(source);
    };
    if (llvm::is_contained(step.units, source.path) || llvm::any_of(sources, bringsItIn))
      key.add(source.path).add(source.text.hash());
  }
  return key;
}

bool compilesFortran(const Step& step) {
  return llvm::any_of(step.units,
                      [](const std::string& unit) { return Source(unit).is(Lang::Fortran); });
}

/// A build makes these by commands of its own, which are no steps.
void makeFolders(const Step& step, const PrivateTree& tree) {
  const fs::path folder = tree.working() / step.folder;
  fs::create_directories(folder);
  fs::create_directories((tree.working() / step.output).parent_path());
  for (const std::string& path : CompilerLine(step.words).valuesOf(CompilerLine::Role::Modules))
    fs::create_directories(folder / substitute(path, kTree, tree.top().native()));
}

/// A compiler of Fortran also writes modules, which are told by their dates.
Files productsOf(const Step& step, const PrivateTree& tree, const PrivateTree::Dates& before) {
  Files files;
  for (const auto& [name, date] : compilesFortran(step) ? tree.dates() : PrivateTree::Dates())
    if (!before.contains(name) || before.at(name) != date)
      files[name] = loadFile(tree.working() / name);
  if (fs::exists(tree.working() / step.output))
    files[step.output] = loadFile(tree.working() / step.output);
  return files;
}

size_t bytesIn(const Files& files) {
  size_t bytes = 0;
  for (const auto& [name, file] : files)
    bytes += file.content.size();
  return bytes;
}

}  // namespace

std::string objectFor(const std::string& unit) {
  return fmt::format("{}.{:x}.o", harmless(fs::path(unit).filename()), hashOf(unit).low);
}

std::vector<Step> separately(const Step& whole) {
  using Role = CompilerLine::Role;
  CompilerLine link(whole.words);
  if (link.has(Role::Stop) || link.has(Role::Language) || !link.has(Role::Output) ||
      llvm::count_if(link.parts, std::mem_fn(&CompilerLine::Part::isUnit)) < 2)
    return {whole};
  const Words flags = link.without({Role::Input, Role::Output, Role::Link}).words();
  std::vector<Step> steps;
  auto unit = whole.units.begin();
  for (CompilerLine::Part& part : link.parts) {
    if (!part.isUnit())
      continue;
    const std::string object = objectFor(*unit);
    Step& step = steps.emplace_back(
        Step{whole.folder, flags, {*unit++}, normal(fs::path(whole.folder) / object)});
    llvm::append_values(step.words, "-c", part.value, "-o", object);
    part = part.with(object);
  }
  steps.push_back({whole.folder, link.words(), {}, whole.output});
  return steps;
}

StepRunner::Result StepRunner::run(const std::vector<Step>& steps, PrivateTree& tree,
                                   const std::vector<Source>& sources, Hash context,
                                   const Environment& variables, Seconds timeLimit,
                                   const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  Result result;
  Hasher modules;
  for (const Step& step : steps) {
    const bool isFortran = compilesFortran(step);
    const Hash key = keyOf(step, sources)
                         .add(context)
                         .add(variables)
                         .add(isFortran ? modules.finish() : Hash())
                         .finish();
    const bool isKept = step.units.size() == 1 && &step != &steps.back() &&
                        CompilerLine(step.words).has(CompilerLine::Role::Stop);
    std::optional<Products> products = isKept ? products_.find(key) : std::nullopt;
    if (products) {
      writeFiles(tree.working(), products->files);
    } else {
      makeFolders(step, tree);
      const auto before = isKept && isFortran ? tree.dates() : PrivateTree::Dates();
      result.words = substitute(step.words, kTree, tree.top().native());
      result.finished = tree.run({result.words, step.folder, variables}, timeLimit, stop);
      products = {{}, tree.takeReads()};
      if (isKept && result.finished.succeeded()) {
        products->files = productsOf(step, tree, before);
        products_.insert(key, *products, bytesIn(products->files));
      }
    }
    result.reads += products->reads;
    if (!result.finished.succeeded())
      break;
    for (const auto& [name, file] : products->files)
      if (name != step.output)
        modules.add(name).add(file.content.hash());
    if (isFortran && !isKept)
      modules.add(key);
  }
  result.finished.time = Clock::now() - start;
  return result;
}

}  // namespace gpu_reduce
