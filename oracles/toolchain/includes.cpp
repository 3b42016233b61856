#include "oracles/toolchain/includes.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "languages/fortran/modules.h"
#include "oracles/toolchain/build_lines.h"
#include "oracles/toolchain/dialect.h"
#include "support/error.h"
#include "support/parallel.h"

namespace gpu_reduce {
namespace {

using Role = CompilerLine::Role;

/// All that the rules for make name, targets included.
Words namesInRules(const std::string& rules) {
  static const RE2 name(R"(((?:\\[ #]|[^\s\\]|\\\S)+))", RE2::Latin1);
  Words names;
  re2::StringPiece rest(rules);
  for (std::string one; RE2::FindAndConsume(&rest, name, &one);)
    names.push_back(substitute(substitute(substitute(one, "\\ ", " "), "\\#", "#"), "$$", "$"));
  return names;
}

/// In a folder of its own, so the line names the user's files by their full paths.
std::optional<Words> askCompiler(const CompilerLine& line, const Words& more, const Case& subject,
                                 const Side& side, const std::stop_token& stop) try {
  const Setup& setup = *subject.setup;
  const fs::path working = setup.workingFolder();
  Words words =
      line.without({Role::Input, Role::Output, Role::Stop, Role::Link})
          .withPaths([&](const CompilerLine::Part& part) {
            return fs::exists(working / part.value) ? (working / part.value).native() : part.value;
          })
          .words();
  std::erase_if(words, [](const std::string& word) {
    return RE2::FullMatch(word, "--?(cubin|fatbin|ptx)|-S|-emit-llvm");
  });
  llvm::append_range(words, more);
  for (const Source& source : subject.sources)
    if (source.isCFamily() && (source.isUnit() || &source == subject.sources.data()))
      words.push_back(working / source.path);
  const TemporaryFolder folder;
  Command command{substitute(words, kCaseFolder, setup.folder.native()), folder.path(),
                  setup.variablesOf(side)};
  command.environment.emplace("TMPDIR", folder.path());
  const Finished finished = runToEnd(command, Seconds(600), stop);
  return finished.succeeded() ? std::optional(namesInRules(finished.output)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

Words headersOfC(const Case& subject, const Side& side, const std::stop_token& stop) {
  const Flags flags = flagsOfSide(subject, side, subject.sources[0], stop);
  const auto mayInclude = [](const Source& source) {
    return source.isCFamily() && llvm::StringRef(source.text.view()).contains("include");
  };
  if (llvm::none_of(subject.sources, mayInclude) && flags.valueOf("--include=").empty())
    return {};
  if (!side.drivers.empty()) {
    const CompilerLine line(side.drivers[0]);
    const bool isKernelOfClang =
        kindOfProgram(line.program()) == Family::Kind::Clang && subject.has(Lang::Cuda);
    if (const auto names =
            askCompiler(line, isKernelOfClang ? Words{"-M", "--cuda-device-only"} : Words{"-M"},
                        subject, side, stop))
      return *names;
  }
  // The system's preprocessor goes on past a header that only the side's compiler has.
  Words words = flags.words;
  words.insert(words.begin(), "cc");
  const CompilerLine line =
      CompilerLine(words).without({Role::Other, Role::Level, Role::Target, Role::Language});
  return askCompiler(line, {"-M", "-MG", "-x", subject.sources[0].is(Lang::C) ? "c" : "c++"},
                     subject, side, stop)
      .value_or(Words());
}

/// With the modules that are used, and that no source defines.
Words headersOfFortran(const Case& subject, const fortran::Parser& flang) {
  const fs::path working = subject.setup->workingFolder();
  Words paths;
  std::set<std::string> defined;
  for (const Source& source : subject.sources) {
    if (!source.is(Lang::Fortran))
      continue;
    const auto outline = flang.outline(source, subject.sources);
    llvm::append_range(paths, outline->includes);
    const fortran::Modules modules = modulesOf(*outline);
    defined.insert(modules.defined.begin(), modules.defined.end());
    std::vector<fs::path> folders{".", fs::path(source.path).parent_path()};
    for (llvm::StringRef flag : source.flags.words)
      if (flag.consume_front("-I"))
        folders.emplace_back(flag.str());
    for (const std::string& module : modules.used)
      for (const fs::path& folder : folders)
        paths.push_back(working / folder / (module + ".mod"));
  }
  std::erase_if(
      paths, [&](const fs::path& path) { return isModule(path) && defined.contains(path.stem()); });
  return paths;
}

/// Whether a header came from the tree. Its path starts as that of the source or of the folder by
/// which it was found, but GCC shortens those of system headers.
bool isInTree(const std::string& path, const Setup& setup, const Side& side) {
  const fs::path working = setup.workingFolder();
  const auto holdsIt = [&](const fs::path& folder) {
    return folder.is_relative() && isBelow(working / folder, path);
  };
  return path.starts_with((working / "").native()) ||
         (!side.drivers.empty() &&
          llvm::any_of(CompilerLine(side.drivers[0]).valuesOf(Role::Include), holdsIt));
}

}  // namespace

Case withIncludes(Case subject, const std::stop_token& stop) {
  Setup setup = *subject.setup;
  const fs::path working = setup.workingFolder();
  const fortran::Parser flang(working);
  std::vector<Side> sides{setup.good, setup.bad};
  std::erase_if(sides, [](const Side& side) { return side.compile.empty() || isBuild(side); });
  const std::vector<Words> found = inParallel(sides, [&](const Side& side) {
    Words paths = headersOfC(subject, side, stop);
    if (subject.has(Lang::Fortran)) {
      Case seen = subject;
      const Flags flags = flagsOfSide(subject, side, subject.sources[0], stop);
      for (Source& source : seen.sources)
        source.flags = flags;
      llvm::append_range(paths, headersOfFortran(seen, flang));
    }
    return paths;
  });
  for (const auto& [side, paths] : llvm::zip(sides, found)) {
    for (const std::string& path : paths) {
      const std::string name = relativeTo(working, path);
      std::error_code absent;
      if (!isInTree(path, setup, side) || !fs::is_regular_file(path, absent))
        continue;
      // The folders that its path leads through must be there too.
      fs::path partial;
      for (const fs::path& part : fs::path(path).lexically_relative(working))
        setup.makeRoomFor(partial /= part);
      if (std::ranges::count(subject.sources, name, &Source::path) == 0 &&
          setup.included.emplace(name, loadFile(path)).second)
        setup.inputs.push_back(normal(path));
    }
  }
  if (subject.has(Lang::Fortran) && !sides.empty() && subject.sources.size() > 1)
    subject.sources = inBuildOrder(subject.sources, flang);
  return subject.with(std::move(setup));
}

}  // namespace gpu_reduce
