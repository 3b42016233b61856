#include "oracles/toolchain/build_lines.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include "support/error.h"

namespace gpu_reduce {
namespace {

using Role = CompilerLine::Role;
using Process = Activity::Process;

bool descendsFrom(const Activity& activity, size_t process, size_t ancestor) {
  std::optional<size_t> next = process;
  while (next && *next > ancestor)
    next = activity.processes[*next].caller;
  return next == ancestor;
}

bool isArchiver(const CompilerLine& line) {
  static const RE2 name(R"((.*[-/])?ar(-\d+)?)", RE2::Latin1);
  return RE2::FullMatch(line.program(), name);
}

/// Options are put in place while their files are still there.
Words expanded(const Words& words, const fs::path& folder) try {
  return withOptionFiles(words, [&](const std::string& name) { return folder / name; });
} catch (const Error&) {
  return words;
}

/// A process that compiles, archives or links, with all that it starts.
struct Job {
  size_t process;
  CompilerLine line;
  std::vector<fs::path> outputs;
  std::set<fs::path> opened;

  bool links() const { return !line.has(Role::Stop) && !isArchiver(line); }
};

std::vector<fs::path> outputsOf(const CompilerLine& line, const fs::path& folder) {
  Words names = line.valuesOf(Role::Output);
  if (isArchiver(line))
    names = {line.valuesOf(Role::Input).front()};
  if (names.empty() && !line.has(Role::Stop))
    names = {"a.out"};
  if (names.empty())
    for (const fs::path input : line.valuesOf(Role::Input))
      names.push_back(input.filename().replace_extension(".o"));
  std::vector<fs::path> paths;
  for (const std::string& name : names)
    paths.push_back(normal(folder / name));
  return paths;
}

/// A compiler is known by its line, so that any wrapper, and a compiler of any name, is taken
/// whole.
std::vector<Job> jobsIn(const Activity& activity) {
  std::vector<Job> jobs;
  std::vector<std::optional<size_t>> jobOf(activity.processes.size());
  for (const auto& [index, process] : llvm::enumerate(activity.processes)) {
    if (process.caller)
      jobOf[index] = jobOf[*process.caller];
    if (!jobOf[index] && !process.words.empty()) {
      const CompilerLine line(expanded(process.words, process.folder));
      const auto isFile = [&](const std::string& input) {
        std::error_code absent;
        return activity.opened.contains(normal(process.folder / input)) ||
               fs::exists(process.folder / input, absent);
      };
      if (llvm::any_of(line.valuesOf(Role::Input), isFile) &&
          (line.has(Role::Output) || line.has(Role::Stop) || familyOf(line.program()) ||
           isArchiver(line))) {
        jobOf[index] = jobs.size();
        jobs.push_back({index, line, outputsOf(line, process.folder)});
      }
    }
    if (jobOf[index])
      jobs[*jobOf[index]].opened.insert(process.opened.begin(), process.opened.end());
  }
  // What writes a source is a generator, and its output is taken as it is.
  std::erase_if(jobs, [](const Job& job) {
    const SourceKind& kind = kindOf(job.outputs[0].native());
    return kind.isHeader || (kind.language != Lang::Text && kind.language != Lang::Ptx) ||
           llvm::is_contained(job.line.words(), "-E");
  });
  return jobs;
}

/// The one that wrote the image, even if the build has since moved it.
const Job* linkOf(const std::vector<Job>& jobs, const fs::path& executable, const Blob& image) {
  const auto rank = [&](const Job& job) {
    const fs::path& output = job.outputs[0];
    const bool isIt = output == executable;
    const bool isMoved = !fs::exists(output);
    return std::tuple(isIt, job.links() && !isMoved && readFile(output) == image.view(),
                      job.links() && isMoved, job.links(), job.process);
  };
  return jobs.empty() ? nullptr : &*std::ranges::max_element(jobs, {}, rank);
}

/// In the order in which they ran. An archive is made by all that add to it, and any other file by
/// the last that wrote it.
std::vector<Job> jobsBehind(const Job& link, const std::vector<Job>& jobs) {
  std::set<fs::path> wanted;
  std::vector<Job> needed;
  for (const Job& job : llvm::reverse(jobs)) {
    const auto isWanted = [&](const fs::path& output) {
      return wanted.contains(fs::weakly_canonical(output));
    };
    if (&job != &link && llvm::none_of(job.outputs, isWanted))
      continue;
    for (const fs::path& path : job.opened)
      wanted.insert(fs::weakly_canonical(path));
    for (const fs::path& output : isArchiver(job.line) ? std::vector<fs::path>() : job.outputs)
      wanted.erase(fs::weakly_canonical(output));
    needed.insert(needed.begin(), job);
  }
  return needed;
}

class Mover {
 public:
  Mover(const PrivateTree& tree, const Setup& setup, const std::set<std::string>& opened)
      : tree_(tree), setup_(setup), opened_(opened) {}

  /// A line that ran in `folder`, as it would be typed in the real working folder.
  CompilerLine move(CompilerLine line, const fs::path& folder) const {
    line = line.without({Role::Dependency, Role::Modules})
               .withPaths([&](const CompilerLine::Part& part) {
                 const bool isSearchedFor =
                     part.option == "--include=" && !fs::exists(folder / part.value);
                 return isSearchedFor
                            ? part.value
                            : tree_.nameOf(normal(folder / part.value)).value_or(part.value);
               });
    std::erase_if(line.parts, [&](const CompilerLine::Part& part) { return isIdle(part); });
    for (CompilerLine::Part& part : line.parts)
      for (std::string& word : part.words)
        word = part.role == Role::Program ? moveProgram(word, folder)
                                          : substitute(word, tree_.working().native(), ".");
    return CompilerLine(line.words());
  }

 private:
  std::string moveProgram(const std::string& word, const fs::path& folder) const {
    if (word.find('/') == word.npos)
      return word;
    const std::optional<std::string> name = tree_.nameOf(normal(folder / word));
    const fs::path path =
        name ? setup_.workingFolder() / *name : fs::weakly_canonical(folder / word);
    const auto isIt = [&](const fs::path& named) { return fs::weakly_canonical(named) == path; };
    if (!name && llvm::none_of(setup_.namedPaths(), isIt))
      return shortestName(word);
    return fmt::format("{}/{}", kCaseFolder, relativeTo(setup_.folder, path).native());
  }

  /// A folder of the tree in which nothing is found, but for the modules of this build.
  bool isIdle(const CompilerLine::Part& part) const {
    if (part.option != "-I" || fs::path(part.value).is_absolute())
      return false;
    return llvm::none_of(opened_, [&](const std::string& name) {
      return isBelow(tree_.working() / part.value, tree_.working() / name) &&
             (!isModule(name) || setup_.invocation.files.contains(name));
    });
  }

  const PrivateTree& tree_;
  const Setup& setup_;
  const std::set<std::string>& opened_;
};

Step stepOf(const Job& job, const fs::path& folder, const PrivateTree& tree, const Side& side,
            const Setup& setup) {
  Step step{
      .folder = tree.nameOf(folder).value_or(folder),
      .words = substitute(job.line.without({Role::Dependency}).words(), tree.top().native(), kTree),
      .output = tree.nameOf(job.outputs[0]).value_or(job.outputs[0])};
  for (const CompilerLine::Part& part : job.line.parts) {
    const fs::path path = normal(folder / part.value);
    if (part.isUnit() && !tree.nameOf(path) && isBelow(setup.folder, path))
      throw Error(
          "{}: the {} side's build compiles {} where it is, and not in the copy that it was given; "
          "let it name its files by relative paths",
          side.origin, side.name, path.native());
    if (part.isUnit())
      step.units.push_back(tree.nameOf(path).value_or(path));
  }
  return step;
}

}  // namespace

bool isModule(const fs::path& path) {
  return path.extension() == ".mod" || path.extension() == ".smod";
}

std::optional<Words> driverBelow(const Activity& activity, size_t process) {
  for (size_t index = process; index < activity.processes.size(); ++index) {
    const Process& below = activity.processes[index];
    Words words = below.words;
    if (words.empty() || !descendsFrom(activity, index, process))
      continue;
    if (!isDriver(words[0]))  // cc is a link to one.
      words[0] = below.binary;
    words = isDriver(words[0]) ? expanded(words, below.folder) : Words();
    if (CompilerLine(words).has(Role::Input))
      return words;
  }
  return std::nullopt;
}

WatchedBuild linesTo(const Side& side, const Build& build, const Activity& activity,
                     const PrivateTree& tree, const Setup& setup) {
  std::vector<Job> jobs = jobsIn(activity);
  if (build.failure)
    std::erase_if(jobs, [&](const Job& job) {
      const fs::path& folder = activity.processes[job.process].folder;
      return llvm::none_of(job.line.parts, [&](const CompilerLine::Part& part) {
        return part.isUnit() && fs::exists(folder / part.value) &&
               !llvm::StringRef(folder.native()).contains("CMakeFiles");
      });
    });
  else if (const Job* link = linkOf(jobs, normal(tree.working() / side.executable), build.image))
    jobs = jobsBehind(*link, jobs);

  WatchedBuild watched;
  for (const Job& job : jobs)
    for (const fs::path& path : job.opened)
      if (const std::optional<std::string> name = tree.nameOf(path))
        watched.opened.insert(*name);
  const Mover mover(tree, setup, watched.opened);
  for (const Job& job : jobs) {
    const fs::path& folder = activity.processes[job.process].folder;
    watched.lines.push_back({stepOf(job, folder, tree, side, setup), mover.move(job.line, folder)});
    if (const std::optional<Words> driver = driverBelow(activity, job.process))
      watched.lines.back().driver = mover.move(CompilerLine(*driver), folder);
  }
  return watched;
}

}  // namespace gpu_reduce
