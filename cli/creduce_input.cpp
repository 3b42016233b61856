#include "cli/creduce_input.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

constexpr size_t kOutputQuoted = 2000;

/// What the user has said of how to read C++.
Flags flagsOf(const Options& options) {
  Flags flags;
  for (const char* variable : {"CREDUCE_INCLUDE_PATH", "CVISE_INCLUDE_PATH"})
    if (const char* folders = std::getenv(variable))
      for (const llvm::StringRef folder : llvm::split(folders, ':'))
        flags.words.push_back("-I" + folder.str());
  if (const std::optional<std::string> standard = options.text("clang-delta-std"))
    flags.words.push_back("-std=" + *standard);
  return flags;
}

/// A file below the current folder keeps its path, unless `flat`.
Case readFiles(const std::vector<fs::path>& files, const Options& options, bool flat) {
  Case result;
  for (const fs::path& file : files) {
    if (!fs::is_regular_file(file))
      throw Error("{} is no file; name the files to reduce after the test", file.native());
    if (access(file.c_str(), W_OK) != 0)
      throw Error("cannot reduce {} in place: {}", file.native(), std::strerror(errno));
    const fs::path path = file.lexically_normal();
    const bool isBelow = path.is_relative() && *path.begin() != "..";
    const std::string name = isBelow && !flat ? path : path.filename();
    if (std::ranges::count(result.sources, name, &Source::path) > 0)
      throw Error("two files are called {}; name each once, or rename one", name);
    result.sources.emplace_back(name, Blob(readFile(file))).flags = flagsOf(options);
  }
  return result;
}

Words commandOf(const Options& options) {
  if (const std::optional<std::string> commands = options.text("commands"))
    return {options.text("shell").value_or("bash"), "-c", *commands};
  const fs::path& test = options.caseFlags().paths.front();
  if (!fs::is_regular_file(test))
    throw Error("'{}' is neither a command nor a test; see gpu-reduce --help", test.native());
  if (access(test.c_str(), X_OK) != 0)
    throw Error("the test {0} is not executable; run chmod +x {0}", test.native());
  // A shell also runs a script that has no #! line.
  return {"/bin/sh", "-c", "exec \"$0\"", fs::absolute(test)};
}

[[noreturn]] void explainFailure(const Finished& run, const Case& original) {
  const std::string ending =
      run.timedOut ? fmt::format("is killed after {:.0f} s (see --timeout)", run.time.count())
      : run.exit.signal != 0 ? fmt::format("dies of signal {}", run.exit.signal)
                             : fmt::format("exits with {}", run.exit.code);
  std::string output = llvm::StringRef(run.output + run.errors).take_back(kOutputQuoted).str();
  if (!output.empty())
    output = fmt::format("It printed:\n{}\n", llvm::StringRef(output).rtrim().str());
  std::vector<std::string> names;
  std::ranges::transform(original.sources, std::back_inserter(names), &Source::path);
  throw Error(
      "the test fails on the original: it {}, and only 0 means interesting.\n{}It runs without "
      "arguments, in a fresh folder that holds only {}. So it must name any other file by an "
      "absolute path.",
      ending, output, fmt::join(names, ", "));
}

}  // namespace

std::vector<fs::path> filesAmong(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) {
      files.push_back(path);
      continue;
    }
    std::set<fs::path> below;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (entry.is_symlink())
        throw Error("{} is a link, which may lead out of {}; name the files to reduce one by one",
                    entry.path().native(), path.native());
      if (entry.is_regular_file())
        below.insert(entry);
    }
    files.insert(files.end(), below.begin(), below.end());
  }
  return files;
}

bool isOfTest(const fs::path& file, const Options& options) {
  const auto isIt = [&](const fs::path& other) {
    std::error_code absent;
    return fs::equivalent(file, other, absent);
  };
  const std::optional<std::string> commands = options.text("commands");
  if (!commands)
    return isIt(options.caseFlags().paths.front());
  // A script to reduce may be run as well, but then it is the only file.
  static const RE2 script(
      R"re([;&|(\n]\s*(?:(?:exec|timeout +\S+|(?:ba|da|z)?sh|source|\.) +)*["']?([^\s;&|()"']+))re",
      RE2::Latin1);
  const std::string lines = "\n" + *commands;
  re2::StringPiece rest(lines);
  for (std::string name;
       options.caseFlags().paths.size() > 1 && RE2::FindAndConsume(&rest, script, &name);)
    if (isIt(name))
      return true;
  return false;
}

Interestingness::Settings settingsOf(const Options& options, const std::vector<fs::path>& files) {
  Interestingness::Settings settings{
      .command = commandOf(options),
      .timeLimit = Seconds(options.number("timeout", 0.001, 1e9).value_or(300)),
      .remember = !options.has("no-cache"),
      .keepFolders = options.has("save-temps"),
      .alsoInteresting = options.number("also-interesting", -1, 255)};
  for (const fs::path& file : files) {
    for (const fs::path& name : {file.lexically_normal(), file.filename()})
      settings.permissions[name] = fs::status(file).permissions();
    if (isOfTest(file, options)) {
      spdlog::info("note: {} is the test, and is not reduced", file.native());
      settings.companions[isInside(normal(file)) ? normal(file) : file.filename()] = loadFile(file);
    }
  }
  return settings;
}

Case tryOut(const Interestingness& test, const std::vector<fs::path>& files, const Options& options,
            const std::stop_token& stop) {
  Case original = readFiles(files, options, /*flat=*/false);
  if (options.has("skip-interestingness-test-check"))
    return original;
  if (const Finished run = test.run(original, stop); !run.succeeded()) {
    // creduce puts all files side by side, whatever folders they come from.
    std::set<fs::path> names;
    for (const fs::path& file : files)
      names.insert(file.filename());
    const Case flat = readFiles(files, options, /*flat=*/names.size() == files.size());
    if (flat.sources == original.sources || !test.run(flat, stop).succeeded())
      explainFailure(run, original);
    original = flat;
  }

  Case empty = original;
  for (Source& source : empty.sources)
    source.text = Blob();
  if (test.run(empty, stop).succeeded())
    throw Error(
        "the test passes even on empty files, so nothing would be left.\nIt must read {} from the "
        "folder in which it runs, not by an absolute path, and its last command must fail once the "
        "bug is gone.",
        original.sources[0].path);
  return original;
}

}  // namespace gpu_reduce::cli
