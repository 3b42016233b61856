#include "oracles/toolchain/compiler.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/crash.h"
#include "oracles/toolchain/long_wait.h"
#include "oracles/toolchain/nvcc.h"
#include "support/error.h"
#include "support/out_of_space.h"

namespace gpu_reduce {
namespace {

/// How much of a compiler's complaint is shown.
constexpr size_t kComplaintLimit = 4000;

Outcome failureOf(const PrivateTree& tree, const StepRunner::Result& result,
                  const std::string& output) {
  const Finished& finished = result.finished;
  const std::string complaint =
      finished.succeeded()
          ? fmt::format("it did not write {}; a command must write to {{out}}, or to 'executable'",
                        output)
          : (finished.errors + finished.output).substr(0, kComplaintLimit);
  const std::optional<std::string> crash = crashSignature(finished);
  return {.ending = crash ? Outcome::Ending::Crashed : Outcome::Ending::Rejected,
          .cause = crash.value_or(finished.succeeded() ? std::string(kWritesNothing)
                                                       : "it does not compile"),
          .details = tree.withoutCopies(fmt::format("$ {}\n{}", joinCommandLine(result.words),
                                                    llvm::StringRef(complaint).rtrim().str()))};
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

/// Those of the tree that the image names, and those that they name.
void addLibraries(const PrivateTree& tree, const PrivateTree::Dates& paths, const Blob& image,
                  Files& libraries) {
  for (const fs::path path : llvm::make_first_range(paths)) {
    const std::string name = path.filename();
    if (llvm::StringRef(name).contains(".so") && !libraries.contains(name) &&
        llvm::StringRef(image.view()).contains(name + '\0'))
      addLibraries(tree, paths, (libraries[name] = loadFile(tree.working() / path)).content,
                   libraries);
  }
}

Hash hashOfTexts(const std::vector<Source>& sources) {
  Hasher hasher;
  for (const Source& source : sources)
    hasher.add(source.path).add(source.text.hash());
  return hasher.finish();
}

Words pathsOf(const std::vector<Source>& sources) {
  Words paths;
  std::ranges::transform(sources, std::back_inserter(paths), &Source::path);
  return paths;
}

/// GCC itself compiles one unit at a time, so for it that is no short cut.
bool isGcc(const Words& command) { return kindOfProgram(command[0]) == Family::Kind::Gcc; }

bool makesOnlyKernels(const Case& candidate, const Side& side) {
  const auto endsInKernels = [](const std::string& word) {
    return word == "-cubin" || word == "-ptx";
  };
  return candidate.sources[0].is(Lang::Cuda) &&
         (candidate.launch || (!side.compile.empty() &&
                               llvm::any_of(splitCommandLine(side.compile[0]), endsInKernels)));
}

Step stepFor(const Words& words, Goal goal, const Words& inputs) {
  const std::string output = fs::path(inputs[0]).filename().native() + ".out";
  Step step{.words = completeCommand(words, goal, inputs, output), .output = output};
  for (const CompilerLine::Part& part : CompilerLine(step.words).parts)
    if (part.isUnit())
      step.units.push_back(part.value);
  return step;
}

bool isRejected(const Build& build) {
  return build.failure && build.failure->ending == Outcome::Ending::Rejected;
}

}  // namespace

Build buildFrom(const PrivateTree& tree, const StepRunner::Result& result,
                const std::string& output) {
  requireRoom(tree.top(), result.finished);
  Build build{.log = Blob(result.finished.errors + result.finished.output),
              .reads = result.reads,
              .time = result.finished.time};
  if (!result.finished.succeeded() || !fs::is_regular_file(tree.working() / output)) {
    build.failure = failureOf(tree, result, output);
    return build;
  }
  build.image = Blob(readFile(tree.working() / output));
  build.format = formatOf(build.image.view());
  if (build.format == Format::Ptx)
    build.ptx = build.image;
  if (build.format == Format::Executable)
    addLibraries(tree, tree.dates(), build.image, build.libraries);
  return build;
}

Hash inputOfBuild(const Case& candidate, const Side& side) {
  return Hasher().add(hashOfTexts(candidate.sources)).add(side.environment).finish();
}

Words commandOfBuild(const Case& candidate, const Side& side) {
  // {case} is the copy of that folder, unless the path leads out of it.
  const std::string folder = candidate.setup->folder, outside = std::string(kCaseFolder) + "/..";
  std::vector<Words> commands;
  for (const std::string& line : side.compile) {
    commands.emplace_back();
    const Words words = substitute(splitCommandLine(line), outside, folder + "/..");
    for (const std::string& word : substitute(words, kCaseFolder, std::string(kTree) + folder)) {
      if (word == "&&")
        commands.emplace_back();
      else if (word == "{in}")
        llvm::append_range(commands.back(), pathsOf(candidate.sources));
      else
        commands.back().push_back(
            substitute(word, "{in}", llvm::join(pathsOf(candidate.sources), " ")));
    }
  }
  for (Words& command : commands)
    if (!command.empty() && llvm::StringRef(command[0]).contains('='))
      command.insert(command.begin(), "env");
  if (commands.size() == 1)
    return commands[0];
  return {"sh", "-c", llvm::join(llvm::map_range(commands, joinCommandLine), " && ")};
}

Hash Compiler::Stage::contextHash() const {
  return Hasher().add(hashOf(files)).add(site.working).add(site.isWatched).finish();
}

Hash Compiler::Stage::hash() const {
  Hasher hasher;
  for (const Step& step : steps)
    hasher.add(step.folder).add(step.words);
  return hasher.add(hashOfTexts(sources))
      .add(contextHash())
      .add(variables)
      .add(executable)
      .finish();
}

Compiler::Stage Compiler::stageFor(const Case& candidate, const Side& side) {
  const Setup& setup = *candidate.setup;
  Stage stage{.sources = candidate.sources,
              .files = setup.invocation.files,
              .variables = setup.variablesOf(side),
              .site = candidate};
  stage.files.insert(setup.included.begin(), setup.included.end());
  return stage;
}

Build Compiler::run(const Stage& stage, const BuildOptions& options, const std::stop_token& stop) {
  const Hash key = stage.hash();
  if (const std::optional<Build> known = stages_.find(key);
      known && (!options.fresh || stage.isRepeatable))
    return *known;

  PrivateTree tree(stage.site);
  Files files = stage.files;
  for (const Source& source : stage.sources)
    files[source.path].content = source.text;
  tree.write(files);
  const LongWait notice(joinCommandLine(stage.steps.back().words), options.timeLimit);
  const StepRunner::Result result =
      steps_.run(stage.steps, tree, stage.sources, stage.contextHash(), stage.variables,
                 options.timeLimit, stop);
  const std::string& output = stage.steps.back().output;
  Build build = buildFrom(
      tree, result,
      stage.executable.empty() || fs::exists(tree.working() / output) ? output : stage.executable);
  stages_.insert(key, build, build.image.size() + build.log.size());
  return build;
}

Build Compiler::runCommand(Stage stage, const Words& words, Goal goal, const BuildOptions& options,
                           const std::stop_token& stop) {
  const Step whole = stepFor(words, goal, pathsOf(stage.sources));
  const bool isSplit = goal == Goal::Program && (options.shortCuts || isGcc(words));
  stage.steps = isSplit ? separately(whole) : std::vector{whole};
  stage.isRepeatable = familyOf(words[0]) != nullptr;
  Build build = run(stage, options, stop);
  if (build.failure && whole.words == words && stage.executable.empty())
    build.failure->details +=
        "\nThis is no compiler that gpu-reduce knows, so its line needs {in} and {out}. If it is a "
        "build, name what it writes with --executable.";
  return build;
}

std::optional<Build> Compiler::runDeviceStages(const Stage& stage, const Words& nvcc,
                                               const BuildOptions& options,
                                               const std::stop_token& stop) {
  const Blob& source = stage.sources[0].text;
  const Hash key = Hasher().add(nvcc).add(stage.variables).add(source.hash()).finish();
  if (std::optional<Build> known = stages_.find(key))
    return known;
  const std::optional<Blob> ptx =
      deviceStages_.compile(nvcc, stage.variables, source.view(), options.timeLimit, stop);
  if (!ptx)
    return std::nullopt;
  Build build{.image = *ptx, .format = Format::Ptx, .ptx = ptx};
  stages_.insert(key, build, ptx->size());
  return build;
}

std::vector<Words> Compiler::commandsOf(const Case& candidate, const Side& side, bool splitsNvcc,
                                        const std::stop_token& stop) {
  const Environment variables = candidate.setup->variablesOf(side);
  std::vector<Words> commands;
  for (const std::string& line : side.compile) {
    const Words words =
        substitute(splitCommandLine(line), kCaseFolder, candidate.setup->folder.native());
    const Hash key = Hasher().add(words).add(variables).finish();
    std::optional<std::vector<Words>> parts =
        splitsNvcc ? splits_.find(key) : std::vector<Words>{words};
    if (!parts)
      splits_.insert(key, parts.emplace(splitAtPtx(words, variables, stop)), line.size());
    llvm::append_range(commands, *parts);
  }
  return commands;
}

/// To try in vain would double the time of a source with a library, so that is remembered.
Build Compiler::runLean(const Stage& stage, const Words& nvcc, Goal goal,
                        const BuildOptions& options, const std::stop_token& stop) {
  const std::string_view text = stage.sources[0].text.view();
  std::string includes;
  for (const llvm::StringRef line : llvm::split(text, '\n'))
    if (line.contains("#include"))
      includes += line;
  const Hash key = Hasher().add(includes).finish();
  if (!needsAllHeaders_.find(key))
    if (Build lean = runCommand(stage, withLeanHeaders(nvcc, text), goal, options, stop);
        !isRejected(lean))
      return lean;
  Build whole = runCommand(stage, nvcc, goal, options, stop);
  if (!whole.failure && !includes.empty())
    needsAllHeaders_.insert(key, true, 0);
  return whole;
}

/// By the quickest way that takes the source.
Build Compiler::runNvcc(const Stage& stage, const Words& nvcc, Goal goal,
                        const BuildOptions& options, const std::stop_token& stop) {
  const std::optional<Build> direct =
      stage.sources.size() == 1 ? runDeviceStages(stage, nvcc, options, stop) : std::nullopt;
  if (!direct)
    return runLean(stage, nvcc, goal, options, stop);
  return isRejected(*direct) ? runCommand(stage, nvcc, goal, options, stop) : *direct;
}

Build Compiler::buildChain(const Case& candidate, const Side& side, const BuildOptions& options,
                           const std::stop_token& stop) {
  const Goal goal = candidate.launch ? Goal::Kernel : Goal::Program;
  const Source& first = candidate.sources[0];
  Build build{.image = first.text};
  if (first.is(Lang::Ptx)) {
    build.format = Format::Ptx;
    build.ptx = first.text;
  }
  Stage stage = stageFor(candidate, side);
  stage.executable = side.executable;
  for (Source& source : stage.sources)
    if (!source.kind->isHeader)
      source.path = harmless(source.path);
  // LLVM takes longer to document a crash than to reach it, and only a message could ask for that.
  if (options.shortCuts && candidate.setup->message.empty())
    stage.variables.insert({{"LLVM_DISABLE_SYMBOLIZATION", "1"},
                            {"CCC_OVERRIDE_OPTIONS", "#+-fno-crash-diagnostics"}});

  // The short cuts would not print what nvcc does.
  const bool cutsNvcc =
      options.shortCuts && makesOnlyKernels(candidate, side) && candidate.setup->message.empty();
  for (const Words& words : commandsOf(candidate, side, cutsNvcc, stop)) {
    Build next = cutsNvcc && isNvcc(words) ? runNvcc(stage, words, goal, options, stop)
                                           : runCommand(stage, words, goal, options, stop);
    next.time += build.time;
    if (build.log.size() > 0)
      next.log = Blob(std::string(build.log.view()).append(next.log.view()));
    next.reads += build.reads;
    next.ptx = next.ptx ? next.ptx : build.ptx;
    build = std::move(next);
    if (build.failure)
      break;
    // A script that turns source into source leaves it in its language, beside its headers.
    fs::path path = stage.sources[0].path;
    if (build.format != Format::Other)
      path.replace_extension(extensionOf(build.format));
    for (const Source& header : llvm::drop_begin(stage.sources))
      if (header.kind->isHeader)
        stage.files[header.path] = {header.text};
    stage.sources = {{path, build.image}};
  }
  return build;
}

Build Compiler::buildProject(const Case& candidate, const Side& side, const BuildOptions& options,
                             const std::stop_token& stop) {
  const WatchedBuild* watched = side.watched.get();
  Stage stage = stageFor(candidate, side);
  stage.isRepeatable = true;
  if (watched && options.shortCuts && !watched->lines.empty()) {
    for (const WatchedBuild::Line& line : watched->lines)
      llvm::append_range(stage.steps, separately(line.step));
    for (const auto& [name, file] : watched->generated)
      stage.files[name] = file;
    return run(stage, options, stop);
  }
  if (watched && watched->input == inputOfBuild(candidate, side))
    return watched->build;
  // What the build generates, it should generate again.
  std::erase_if(stage.sources, [&](const Source& source) {
    return watched && watched->generated.contains(source.path);
  });
  stage.steps = {{.words = commandOfBuild(candidate, side), .output = side.executable}};
  return run(stage, options, stop);
}

Build Compiler::build(const Case& candidate, const Side& side, const BuildOptions& options,
                      const std::stop_token& stop) try {
  return isBuild(side) ? buildProject(candidate, side, options, stop)
                       : buildChain(candidate, side, options, stop);
} catch (const Error& error) {
  if (std::string release; RE2::PartialMatch(error.what(), R"(\w@(\d+\.\d+))", &release))
    throw Error("{}: {}; get it with 'gpu-reduce releases {}'", side.origin, error.what(), release);
  throw Error("{}: {}; install the {} side's compiler, or give its full path", side.origin,
              error.what(), side.name);
}

Build Compiler::build(const Case& candidate, const std::vector<Step>& steps,
                      const std::stop_token& stop) {
  const Setup& setup = *candidate.setup;
  Stage stage = stageFor(candidate, setup.good);
  stage.steps = steps;
  stage.site.isWatched = false;
  if (setup.good.watched)
    stage.files.insert(setup.good.watched->generated.begin(), setup.good.watched->generated.end());
  return run(stage, {}, stop);
}

bool hasShortCuts(const Case& candidate, bool onlyCompiles) {
  const Words inputs = pathsOf(candidate.sources);
  const auto hasAny = [&](const Side& side) {
    if (isBuild(side))
      return side.watched && !side.watched->lines.empty();
    return llvm::any_of(side.compile, [&](const std::string& line) {
      const Words words = splitCommandLine(line);
      if (const Family* family = familyOf(words[0]);
          onlyCompiles && family && family->vendor == Vendor::Llvm)
        return candidate.setup->message.empty();
      return candidate.launch || makesOnlyKernels(candidate, side)
                 ? isNvcc(words)
                 : !isGcc(words) && separately(stepFor(words, Goal::Program, inputs)).size() > 1;
    });
  };
  return hasAny(candidate.setup->good) || hasAny(candidate.setup->bad);
}

bool buildsRepeatably(const Side& side) {
  return isBuild(side) || llvm::all_of(side.compile, [](const std::string& line) {
           return familyOf(splitCommandLine(line)[0]);
         });
}

}  // namespace gpu_reduce
