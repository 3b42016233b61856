#include "oracles/compilers/compiler.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include <condition_variable>
#include <cstring>
#include <thread>

#include "oracles/compilers/crash.h"
#include "support/command_line.h"
#include "support/error.h"
#include "support/out_of_space.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

/// How much of a compiler's complaint is shown.
constexpr size_t kComplaintLimit = 4000;

Outcome failureOf(const std::vector<std::string>& command, const Finished& finished) {
  const std::string complaint =
      finished.succeeded() ? "it wrote no output; a command must write to {out}, or to 'executable'"
                           : (finished.errors + finished.output).substr(0, kComplaintLimit);
  const std::optional<std::string> crash = crashSignature(finished);
  return {.ending = crash ? Outcome::Ending::Crashed : Outcome::Ending::Rejected,
          .cause = crash.value_or("it does not compile"),
          .details = fmt::format("$ {}\n{}", joinCommandLine(command),
                                 llvm::StringRef(complaint).rtrim().str())};
}

/// A compiler that found no room has said nothing of its input. Some then leave a short output, and
/// no complaint.
void requireRoom(const fs::path& folder, const Finished& finished) {
  const auto complains = [&](int error) {
    return !finished.succeeded() && llvm::StringRef(finished.errors).contains(std::strerror(error));
  };
  std::error_code unknown;
  const fs::space_info disk = fs::space(folder, unknown);
  if ((disk.available == 0 && disk.capacity > 0) || complains(ENOSPC) || complains(EDQUOT))
    throw OutOfSpace(folder.parent_path());
}

/// Until it is stopped. Nothing tells how long the original may take, so its limit is generous.
std::jthread explainLongWait(const std::vector<std::string>& words, Seconds timeLimit) {
  if (timeLimit < BuildOptions().timeLimit)
    return {};
  return std::jthread([&words, timeLimit](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    if (!std::condition_variable_any().wait_for(lock, done, Seconds(20),
                                                [&] { return done.stop_requested(); }))
      spdlog::warn("still waiting for '{}'; after {:.0f} s it counts as a hang",
                   joinCommandLine(words), timeLimit.count());
  });
}

/// A compiler gets a copy of the source, so it must be told where the original's headers are.
void findHeadersBesideSources(const Case& candidate,
                              std::map<std::string, std::string>& environment) {
  static const RE2 quoted(R"(#\s*include\s*")", RE2::Latin1);
  const auto includes = [](const Source& source) {
    return RE2::PartialMatch({source.text.data(), source.text.size()}, quoted);
  };
  if (candidate.setup->inputs.empty() || llvm::none_of(candidate.sources, includes))
    return;
  const char* inherited = std::getenv("CPATH");
  std::string& path = environment.try_emplace("CPATH", inherited ? inherited : "").first->second;
  path = fs::absolute(candidate.setup->inputs[0]).parent_path().string() +
         (path.empty() ? "" : ":") + path;
}

}  // namespace

Hash Compiler::Stage::hash() const {
  Hasher hasher;
  for (const std::string& word : words)
    hasher.add(word);
  for (const auto& [name, value] : environment)
    hasher.add(name).add(value);
  hasher.add(executable);
  return hasher.add(goal == Goal::Kernel).add(Case{inputs}.sourcesHash()).finish();
}

Build Compiler::Stage::run(Objects& objects, Seconds timeLimit, const std::stop_token& stop) const {
  const TemporaryFolder folder;
  for (const auto& [name, content] : files)
    writeFile(folder / name, content.view());
  std::vector<Source> sources = inputs;
  std::vector<std::string> names;
  for (Source& source : sources) {
    source.name = names.emplace_back(harmless(source.name));
    writeFile(folder / source.name, source.text.view());
  }
  std::string output = names[0] + ".out";

  Command command{completeCommand(words, goal, names, output), folder.path(), environment};
  command.environment.emplace("TMPDIR", folder.path());
  const std::jthread notice = explainLongWait(words, timeLimit);
  const Finished finished = goal == Goal::Program && sources.size() > 1 && compilesSeparately(words)
                                ? objects.build({words, command.folder, command.environment},
                                                sources, output, timeLimit, stop)
                                : runToEnd(command, timeLimit, stop);
  requireRoom(folder.path(), finished);
  if (!executable.empty() && !fs::exists(folder / output))
    output = executable;
  if (!finished.succeeded() || !fs::is_regular_file(folder / output)) {
    Outcome failure = failureOf(command.words, finished);
    if (command.words == words && executable.empty() && !finished.succeeded())
      failure.details +=
          "\nThis is no compiler that gpu-reduce knows, so its line needs {in} and {out}.";
    return {.failure = std::move(failure), .time = finished.time};
  }
  const Blob image(readFile(folder / output));
  return {.image = image, .format = formatOf(image.view()), .time = finished.time};
}

std::vector<CommandWords> Compiler::commandsOf(const Side& side, const Stage& first,
                                               const std::string& folder, bool shortCuts,
                                               const std::stop_token& stop) {
  std::vector<CommandWords> commands;
  for (const std::string& line : side.compile) {
    CommandWords words = splitCommandLine(line);
    for (std::string& word : words)
      word = substitute(word, "{case}", folder);
    if (!shortCuts) {
      commands.push_back(std::move(words));
      continue;
    }
    const Hash key = Stage{.words = words, .environment = first.environment}.hash();
    std::optional<std::vector<CommandWords>> parts = splits_.find(key);
    if (!parts)
      splits_.insert(key, parts.emplace(splitAtPtx(words, first.environment, stop)), line.size());
    llvm::append_range(commands, *parts);
  }
  return commands;
}

Build Compiler::runOnce(const Stage& stage, const BuildOptions& options,
                        const std::stop_token& stop) {
  const Hash key = stage.hash();
  if (const std::optional<Build> known = stages_.find(key);
      known && (!options.fresh || familyOf(stage.words[0])))
    return *known;
  Build build = stage.run(objects_, options.timeLimit, stop);
  stages_.insert(key, build, build.image.size());
  return build;
}

Build Compiler::runCheaply(const Stage& stage, const BuildOptions& options,
                           const std::stop_token& stop) {
  if (isNvcc(stage.words)) {
    Stage lean = stage;
    lean.words = withLeanHeaders(stage.words, stage.inputs[0].text.view());
    Build build = runOnce(lean, options, stop);
    if (!build.failure || build.failure->ending != Outcome::Ending::Rejected)
      return build;
  }
  return runOnce(stage, options, stop);
}

Build Compiler::build(const Case& candidate, const Side& side, const BuildOptions& options,
                      const std::stop_token& stop) {
  const std::string& folder = candidate.setup->folder.native();
  Stage stage{.inputs = candidate.sources,
              .goal = candidate.launch ? Goal::Kernel : Goal::Program,
              .files = candidate.setup->invocation.files,
              .executable = side.executable};
  for (const auto& [name, value] : side.environment)
    stage.environment[name] = substitute(value, "{case}", folder);
  findHeadersBesideSources(candidate, stage.environment);

  const Source& source = candidate.sources[0];
  Build build{.image = source.text};
  if (source.extension() == ".ptx") {
    build.format = Format::Ptx;
    build.ptx = source.text;
  }
  const bool shortCuts =
      options.shortCuts && stage.goal == Goal::Kernel && source.extension() == ".cu";
  for (CommandWords& command : commandsOf(side, stage, folder, shortCuts, stop)) {
    stage.words = std::move(command);
    std::optional<Build> step;
    try {
      step = shortCuts ? runCheaply(stage, options, stop) : runOnce(stage, options, stop);
    } catch (const Error& error) {
      throw Error("{}: {}; install the {} side's compiler, or give its full path", side.origin,
                  error.what(), side.name);
    }
    step->time += build.time;
    step->ptx = step->format == Format::Ptx ? step->image : build.ptx;
    build = std::move(*step);
    if (build.failure)
      break;
    // A script that turns source into source leaves it in its language.
    fs::path name = stage.inputs[0].name;
    if (build.format != Format::Other)
      name.replace_extension(extensionOf(build.format));
    stage.inputs = {{name, build.image}};
  }
  return build;
}

bool hasShortCuts(const Side& side) {
  return llvm::any_of(side.compile,
                      [](const std::string& line) { return isNvcc(splitCommandLine(line)); });
}

bool buildsRepeatably(const Side& side) {
  return llvm::all_of(side.compile,
                      [](const std::string& line) { return familyOf(splitCommandLine(line)[0]); });
}

}  // namespace gpu_reduce
