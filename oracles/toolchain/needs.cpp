#include "oracles/toolchain/needs.h"

#include <llvm/ADT/STLExtras.h>

#include "oracles/toolchain/compiler_line.h"
#include "oracles/toolchain/private_tree.h"
#include "reducer/paths.h"

namespace gpu_reduce {
namespace {

/// Whether it belongs to a compiler that is installed somewhere below the case's folder.
bool isOfInstallation(const fs::path& path, const Setup& setup) {
  return llvm::any_of(
      llvm::concat<const Words>(setup.good.drivers, setup.bad.drivers), [&](const Words& driver) {
        const fs::path program = driver[0], top = program.parent_path().parent_path();
        return program.is_absolute() && !isBelow(top, setup.folder) && isBelow(top, path) &&
               !setup.namedPaths().contains(program);
      });
}

}  // namespace

Case withNamedTools(const Case& subject) {
  Setup setup = *subject.setup;
  for (const fs::path& path : setup.namedPaths())
    if (fs::is_regular_file(path))
      setup.tools[path] = loadFile(path);
  return subject.with(std::move(setup));
}

Case withOnly(Case subject, const Reads& reads, LookedAt lookedAt) {
  if (!Site(subject).isWatched) {
    Setup setup = *subject.setup;
    setup.tools.clear();
    return subject.with(std::move(setup));
  }
  Setup setup = *subject.setup;
  const auto isUnread = [&](const std::string& name) {
    return !reads.opened.contains(name) && name != setup.invocation.input;
  };
  const auto isGone = [&](const std::string& name) {
    return isUnread(name) && (lookedAt == LookedAt::Dropped || !reads.lookedAt.contains(name));
  };
  for (Files* files : {&setup.included, &setup.invocation.files}) {
    std::erase_if(*files, [&](const auto& entry) { return isGone(entry.first); });
    for (auto& [name, file] : *files)
      if (isUnread(name) && lookedAt == LookedAt::Emptied)
        file = {};
  }
  for (const std::string& folder : reads.writtenTo) {
    const auto holdsAny = [&](const Files& files) {
      return llvm::any_of(llvm::make_first_range(files),
                          [&](auto& name) { return name.starts_with(folder + "/"); });
    };
    if (holdsAny(subject.setup->invocation.files) && !holdsAny(setup.invocation.files))
      setup.invocation.files[fs::path(folder) / kEmptyFolder] = {};
  }
  const std::string first = subject.sources[0].path;
  std::erase_if(subject.sources, [&](const Source& source) {
    return source.kind->isHeader && source.path != first && isGone(source.path);
  });
  setup.tools.clear();
  for (const fs::path path : reads.opened)
    if (path.is_absolute() && fs::is_regular_file(path) && !isOfInstallation(path, setup))
      setup.tools[path] = loadFile(path);
  return withNamedTools(subject.with(std::move(setup)));
}

Case withLowestTop(const Case& subject) {
  Setup setup = *subject.setup;
  setup.root = setup.workingFolder();
  setup.directory.clear();
  for (const Source& source : subject.sources)
    setup.makeRoomFor(source.path);
  for (const Files* files : {&setup.included, &setup.invocation.files})
    for (const auto& [name, file] : *files)
      setup.makeRoomFor(name);
  for (const Words& driver : llvm::concat<const Words>(setup.good.drivers, setup.bad.drivers))
    for (const fs::path folder : CompilerLine(driver).valuesOf(CompilerLine::Role::Include))
      if (folder.is_relative())
        setup.makeRoomFor(folder);
  return subject.with(std::move(setup));
}

}  // namespace gpu_reduce
