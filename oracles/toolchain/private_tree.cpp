#include "oracles/toolchain/private_tree.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include <csignal>
#include <thread>

#include "oracles/toolchain/families.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;

/// While another thread starts a child, that child holds a new file open for a moment, and so it
/// cannot be executed.
Finished runNewFile(const Command& command, const fs::path& input, Seconds timeLimit,
                    const std::stop_token& stop) {
  constexpr unsigned kAttempts = 100;
  for (unsigned attempt = 1;; ++attempt) {
    try {
      return runToEnd(command, timeLimit, stop, input);
    } catch (const Error& error) {
      if (attempt == kAttempts || !std::strstr(error.what(), std::strerror(ETXTBSY)))
        throw;
    }
    std::this_thread::sleep_for(5ms);
  }
}

/// SIGKILL comes from outside, mostly because memory is short. Only if it recurs does it say
/// anything of the command.
Finished runUnlessKilled(const Command& command, const fs::path& input, Seconds timeLimit,
                         const std::stop_token& stop) {
  constexpr unsigned kAttempts = 3;
  static const RE2 childKilled(R"((?m)\bKilled\b|signal 9\b)", RE2::Latin1);
  for (unsigned attempt = 1;; ++attempt) {
    Finished finished = runNewFile(command, input, timeLimit, stop);
    const bool isKilled =
        finished.exit.signal == SIGKILL || finished.exit.code == 128 + SIGKILL ||
        (!finished.succeeded() && RE2::PartialMatch(finished.errors, childKilled));
    if (!isKilled || finished.timedOut || attempt == kAttempts)
      return finished;
  }
}

}  // namespace

Site::Site(const Case& of) {
  const Setup& setup = *of.setup;
  if (!setup.directory.empty() || isBuild(setup.good) || isBuild(setup.bad))
    working = setup.workingFolder().relative_path();
  for (const fs::path& path : setup.namedPaths()) {
    const fs::path folder = fs::is_directory(path) ? path : path.parent_path();
    toolFolders.push_back(isBelow(setup.folder, folder) ? setup.folder : folder);
    // A command has the path as it was spelt.
    if (!isBelow(setup.folder, folder))
      toolFolders.push_back(setup.folder / "..");
  }
  isWatched = !toolFolders.empty() || !setup.included.empty() || !setup.invocation.files.empty() ||
              (of.sources.size() > 1 && of.sources.back().kind->isHeader);
}

PrivateTree::PrivateTree(Site site)
    : site_(std::move(site)), top_(folder_.path()), working_(normal(top_ / site_.working)) {
  if (!site_.working.empty())
    fs::create_directories(working_);
}

void PrivateTree::write(const Files& files) {
  writeFiles(working_, files);
  // Text has one date, so that nothing that is generated from it seems older.
  const fs::file_time_type then = fs::file_time_type::clock::now() - 1min;
  for (const auto& [name, file] : files) {
    const fs::path path = normal(working_ / name);
    if (!file.isText()) {
      fs::last_write_time(path, then - 24h);
      binaries_[name] = fs::last_write_time(path);
    } else if (!site_.working.empty()) {
      fs::last_write_time(path, then);
    }
  }
}

Finished PrivateTree::run(Command command, Seconds timeLimit, const std::stop_token& stop,
                          const fs::path& input, Activity* activity) {
  command.folder = normal(working_ / command.folder);
  command.environment.insert({{"TMPDIR", top_}, {"PWD", command.folder}, {"CCACHE_DISABLE", "1"}});
  if (!site_.isWatched && !activity)
    return runUnlessKilled(command, input, timeLimit, stop);
  std::vector<fs::path> folders(site_.toolFolders.begin(), site_.toolFolders.end());
  folders.push_back(top_);
  const Watch watch(command, folders);
  Finished finished = runUnlessKilled(command, input, timeLimit, stop);
  Activity seen = watch.activity();
  note(seen);
  if (activity)
    *activity = std::move(seen);
  return finished;
}

void PrivateTree::note(const Activity& activity) {
  const auto isTool = [&](const fs::path& path) {
    return llvm::any_of(site_.toolFolders, [&](const fs::path& folder) {
      return folder.filename() != ".." && isBelow(folder, path);
    });
  };
  std::error_code gone;
  for (const fs::path& path : activity.opened) {
    const std::optional<std::string> name = nameOf(path);
    const auto binary = name ? binaries_.find(*name) : binaries_.end();
    // What is read of an object that has been made again is not the user's file.
    if (binary != binaries_.end() && binary->second != fs::last_write_time(path, gone))
      continue;
    if (name || isTool(path))
      reads_.opened.insert(name.value_or(path));
  }
  for (const fs::path& path : activity.lookedAt)
    if (const std::optional<std::string> name = nameOf(path))
      reads_.lookedAt.insert(*name);
  for (const fs::path& path : activity.written)
    if (const std::optional<std::string> name = nameOf(path.parent_path()))
      reads_.writtenTo.insert(*name);
}

std::optional<std::string> PrivateTree::nameOf(const fs::path& path) const {
  return isBelow(top_, path) ? std::optional(relativeTo(working_, path).native()) : std::nullopt;
}

PrivateTree::Dates PrivateTree::dates() const {
  Dates dates;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(top_))
    if (std::error_code dangling; entry.is_regular_file(dangling))
      dates[*nameOf(entry)] = entry.last_write_time();
  return dates;
}

std::string PrivateTree::withoutCopies(std::string text) const {
  const std::string stem = (top_.parent_path() / "gpu-reduce-").native();
  if (text.find(stem) != text.npos)
    RE2::GlobalReplace(&text,
                       RE2(fmt::format(R"({}\w+-\w+(/{})?/?)", RE2::QuoteMeta(stem),
                                       RE2::QuoteMeta(site_.working)),
                           RE2::Latin1),
                       "");
  return text;
}

}  // namespace gpu_reduce
