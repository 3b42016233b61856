#include "report/reproducer/reproducer.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <cmath>

#include "oracles/execution/program_harness.h"
#include "oracles/toolchain/crash.h"
#include "oracles/toolchain/nvcc.h"
#include "oracles/toolchain/releases.h"
#include "reducer/case_writer.h"
#include "report/diagnose/tools.h"
#include "report/reproducer/comparer.h"
#include "report/reproducer/host_file.h"
#include "support/command_line.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::report {
namespace {

using Proof = Reproducer::Proof;

constexpr std::string_view kPrologue = R"sh(#!/bin/sh
# Exits with 1 if the bug shows, with 0 if it does not, and with 2 if it cannot tell.
# It works in a copy, and leaves this folder as it is.
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")" "$work/case" && cd "$work/case" || exit 2

)sh";

constexpr std::string_view kRunner = R"sh(
# run SIDE COMMAND...: runs it in a copy of the folder, which then holds all that it has left.
run() {{
  mkdir -p "$work/$1.run" && cp -R . "$work/$1.run" || exit 2
  (
    cd "$work/$1.run" && shift || exit 2
    timeout {} "$@" >run.stdout 2>run.stderr
    echo $? >run.status
  )
  grep -qx '12[67]' "$work/$1.run/run.status" && exit 2
}}
)sh";

/// What a program has written when it is cut short is chance.
constexpr std::string_view kCutShort = R"sh(
expected=$(cat {0}/run.status) actual=$(cat {1}/run.status)
[ "$expected" = "$actual" ] && {{ [ "$actual" = 124 ] || [ "$actual" -gt 128 ]; }} && exit 0
)sh";

constexpr std::string_view kCrashTest = R"sh(
# For a compiler that has failed: it may have crashed, or be missing, or refuse the source.
failed() {{
  cat "$work/log" >&2
  {{ [ "$1" -gt 128 ] || [ "$1" = 124 ] || grep -qaP {} "$work/log"; }} && exit 1
  grep -qi 'undefined.*main' "$work/log" && exit 0
  exit 2
}}
)sh";

constexpr std::string_view kMessageTest = R"sh(
# After each stage, with its exit status.
printed() {{
  cat "$work/log" >&2
  grep -qazP {} "$work/log" && exit 1
  [ "$1" = 0 ] || exit 2
}}
)sh";

constexpr std::string_view kInterpreter = R"sh(
# The bug was seen on gpu-reduce's interpreter of PTX, which needs no GPU.
if command -v "${{GPU_REDUCE:=gpu-reduce}}" >/dev/null; then
  "$GPU_REDUCE" check {}
  case $? in 0) exit 1 ;; 1) exit 0 ;; *) exit 2 ;; esac
fi
)sh";

/// Whether nvcc builds the side in one step, and so could build a host program instead.
bool buildsHostCode(const Side& side) {
  return side.compile.size() == 1 && isNvcc(splitCommandLine(side.compile[0])) &&
         side.run != Device::Interpreter;
}

class Script {
 public:
  Script(Bench& bench, Case sent, const Identity& identity);

  Reproducer forKernel(bool withChevrons) &&;
  Reproducer forProgram() &&;
  Reproducer forCompilers() &&;

 private:
  bool isInterpreted() const;
  std::string freeName(std::string name) const;
  /// In the working folder. Returns its name there.
  std::string add(const std::string& name, const Blob& content);
  std::string shellWord(const std::string& word, const std::string& top) const;
  std::string shellLine(const Side& side, const Words& words) const;
  std::string variablesOf(const Side& side) const;
  /// Returns the name of the last stage's output.
  std::string compile(const Side& side, std::string_view onFailure = " || exit 2",
                      std::string_view before = "");
  std::string build(const Side& side, std::string_view onFailure);
  std::string compileWithHost(const Side& side);
  std::string run(const Side& side, const std::string& program);
  /// A command, with what run.sh has around it.
  void say(const std::string& command, std::string_view after, std::string_view before = "");
  Reproducer finish();

  Bench& bench_;
  const Identity& identity_;
  fs::path directory_;
  std::string top_;         ///< The way there from the working folder.
  Side suspect_, control_;  ///< With their paths inside the reproducer.
  Reproducer result_;
  std::string script_{kPrologue};
};

Script::Script(Bench& bench, Case sent, const Identity& identity)
    : bench_(bench),
      identity_(identity),
      directory_(sent.setup->directory),
      top_(relativeTo(sent.setup->workingFolder(), sent.setup->root)) {
  const bool keepsNames = isBuild(sent.setup->good) || isBuild(sent.setup->bad);
  for (Source& source : sent.sources)
    result_.sources.push_back(
        source.path = keepsNames || source.kind->isHeader ? source.path : harmless(source.path));
  Layout layout(sent);
  const bool swapped = bench.suspect().name == layout.good.name;
  suspect_ = swapped ? layout.good : layout.bad;
  control_ = swapped ? layout.bad : layout.good;
  result_.files = std::move(layout.files);
  if (RE2::PartialMatch(llvm::join(suspect_.compile, " ") + llvm::join(control_.compile, " "),
                        R"(\w@\d)"))
    script_ += fmt::format(
        "# NAME@X.Y is that program of CUDA X.Y. Put it on the PATH under this "
        "name.\nPATH=$PATH:{}\n",
        kReleasesInShell);
  if (isInterpreted()) {
    const std::string name = freeName("interpreted.toml");
    Files whole = filesOf(sent);
    result_.files[name] = whole.extract("case.toml").mapped();
    result_.files.merge(whole);
    script_ += fmt::format(kInterpreter, name);
  }
  if (!directory_.empty())
    say(joinCommandLine({"cd", directory_}), " || exit 2",
        joinCommandLine({"mkdir", "-p", directory_}) + " && ");
}

bool Script::isInterpreted() const {
  const Setup& setup = *bench_.subject().setup;
  return bench_.failure() == Failure::Results &&
         (bench_.actual().device == Device::Interpreter || setup.good.run == Device::Interpreter ||
          setup.bad.run == Device::Interpreter) &&
         (bench_.actual().device != Device::Gpu || !bench_.subject().launch);
}

std::string Script::freeName(std::string name) const {
  const auto isTaken = [&](const auto& entry) { return isBelow(directory_ / name, entry.first); };
  while (llvm::any_of(result_.files, isTaken))
    name.insert(0, "_");
  return name;
}

std::string Script::add(const std::string& name, const Blob& content) {
  const std::string free = freeName(name);
  result_.files[directory_ / free] = {Blob(identity_.hide(content.view()))};
  return free;
}

/// `top` is how the shell spells {case}.
std::string Script::shellWord(const std::string& word, const std::string& top) const {
  if (word.find(kCaseFolder) == word.npos)
    return identity_.shellWord(word);
  const auto parts = llvm::map_range(llvm::split(word, kCaseFolder), [&](llvm::StringRef part) {
    return part.empty() ? "" : identity_.shellWord(part.str());
  });
  return llvm::join(parts, top);
}

std::string Script::variablesOf(const Side& side) const {
  const Case& subject = bench_.subject();
  Setup setup;
  setup.folder = kCaseFolder;
  std::string text;
  for (const auto& [name, value] :
       subject.launch || subject.has(Lang::Cuda) ? side.environment : environmentOf(side, setup))
    text += identity_.shellWord(name) + "=" + shellWord(value, top_) + " ";
  return text;
}

std::string Script::shellLine(const Side& side, const Words& words) const {
  // A build may change its folder.
  const std::string top = isBuild(side) ? fmt::format("\"$work/{}\"", side.name) : top_;
  const auto quote = [&](const std::string& word) {
    return word == "&&" ? word : shellWord(word, top);
  };
  return variablesOf({.environment = side.environment}) +
         llvm::join(llvm::map_range(words, quote), " ");
}

void Script::say(const std::string& command, std::string_view after, std::string_view before) {
  result_.commands += command + "\n";
  script_ += fmt::format("{}{}{}\n", before, command, after);
}

/// Each in a copy of its own, or the second would find nothing to do.
std::string Script::build(const Side& side, std::string_view onFailure) {
  const std::string copy = fmt::format("\"$work/{}\"", side.name),
                    folder = directory_.empty() ? copy : copy + "/" + joinCommandLine({directory_});
  script_ += fmt::format("cp -R \"$work/case\" {} || exit 2\n", copy);
  const auto lines = llvm::map_range(side.compile, [&](const std::string& line) {
    return shellLine(side,
                     splitCommandLine(substitute(line, "{in}", joinCommandLine(result_.sources))));
  });
  say(llvm::join(lines, " && "), fmt::format("){}", onFailure), fmt::format("(cd {} && ", folder));
  const std::string output = freeName(side.name);
  script_ +=
      fmt::format("cp {}/{} {} || exit 2\n", folder, joinCommandLine({side.executable}), output);
  return output;
}

std::string Script::compile(const Side& side, std::string_view onFailure, std::string_view before) {
  if (isBuild(side))
    return build(side, onFailure);
  const Case& subject = bench_.subject();
  const Side& original =
      side.name == suspect_.name ? bench_.suspectAsGiven() : bench_.controlAsGiven();
  std::vector<std::string> inputs = result_.sources;
  for (size_t stage = 1; stage <= side.compile.size(); ++stage) {
    const bool isLast = stage == side.compile.size();
    std::string extension;
    if (subject.launch || !isLast) {
      // The last stage has been built already, as the last of all stages.
      const Side& whole = side.name == suspect_.name ? bench_.suspect() : bench_.control();
      const Format format = bench_.build(isLast ? whole : firstStages(original, stage)).format;
      extension = format != Format::Other ? extensionOf(format)
                  : isLast                ? ".out"
                                          : fs::path(inputs[0]).extension().native();
    }
    const std::string output =
        freeName(side.name + (isLast ? "" : std::to_string(stage)) + extension);
    say(shellLine(side,
                  completeCommand(splitCommandLine(side.compile[stage - 1]),
                                  subject.launch ? Goal::Kernel : Goal::Program, inputs, output)),
        onFailure, before);
    if (isLast && !side.executable.empty())
      say(joinCommandLine({"mv", side.executable, output}), " || exit 2",
          fmt::format("[ -e {} ] || ", output));
    inputs = {output};
  }
  return inputs[0];
}

std::string Script::compileWithHost(const Side& side) {
  Words words = splitCommandLine(side.compile[0]);
  std::erase_if(words, [](const std::string& word) {
    return word == "-cubin" || llvm::is_contained(familyOf("nvcc")->outputFlags, word);
  });
  const std::string output = freeName(side.name);
  say(shellLine(side, completeCommand(words, Goal::Program, {result_.hostFile}, output)),
      " || exit 2");
  return "./" + output;
}

Reproducer Script::forKernel(bool withChevrons) && {
  const HostFile host = writeHostFile(
      bench_.subject(), bench_.expected(), bench_.differenceOf(bench_.actual()), bench_.isExact(),
      withChevrons ? std::optional(result_.sources[0]) : std::nullopt);
  for (const Source& data : host.data)
    result_.files[directory_ / data.path] = {data.text};
  result_.hostFile = add(withChevrons ? "repro.cu" : "repro.cpp", Blob(host.text));

  const auto launcher = [&](const Side& side) {
    return variablesOf(side) + (withChevrons ? compileWithHost(side) : "./repro " + compile(side));
  };
  const std::string control = control_.expected ? "" : launcher(control_);
  const std::string suspect = launcher(suspect_);
  if (!withChevrons)
    say(fmt::format("c++ {} -o repro -ldl", result_.hostFile), " || exit 2");
  script_ += "\n";
  if (!control.empty())
    say(control, bench_.test(bench_.control()).wrong() ? "" : " || exit 2",
        fmt::format("echo '{}:'\n", control_.name));
  say(suspect, "\ncase $? in 0) exit 0 ;; 2) exit 2 ;; *) exit 1 ;; esac",
      fmt::format("echo '{}:'\n", suspect_.name));
  return finish();
}

/// Returns the folder of the run, as the shell spells it.
std::string Script::run(const Side& side, const std::string& program) {
  const Invocation& invocation = bench_.subject().setup->invocation;
  const std::string folder = fmt::format("\"$work/{}.run\"", side.name);
  if (!side.expected) {
    std::string command = variablesOf(side);
    for (const std::string& word : invocation.launcher)
      command += identity_.shellWord(word) + " ";
    command += "./" + program;
    for (const std::string& argument : invocation.arguments)
      command += " " + identity_.shellWord(argument);
    if (!invocation.input.empty())
      command += " <" + identity_.shellWord(invocation.input);
    say(command, "", fmt::format("run {} env ", side.name));
    return folder;
  }
  const Outcome& expected = bench_.expected();
  Files files = expected.files;
  files.insert({{"run.stdout", {Blob(expected.output)}}, {"run.stderr", {Blob(expected.errors)}}});
  const std::string name = freeName("expected.run");
  for (const auto& [path, file] : files)
    add(name + "/" + path, file.content);
  script_ += fmt::format("run {0} true\ncp -R {1}/. {2}\n", side.name, name, folder);
  return folder;
}

Reproducer Script::forProgram() && {
  // What the interpreter has run for GCC, a vendor runs on a GPU.
  if (bench_.actual().device == Device::Interpreter && !bench_.subject().has(Lang::Cuda)) {
    suspect_.run = Device::Gpu;
  } else if (isInterpreted()) {
    result_.commands = "gpu-reduce check interpreted.toml\n";
    script_ += "echo 'this needs gpu-reduce on the PATH'\nexit 2\n";
    return finish();
  }
  const std::string control = control_.expected ? "" : compile(control_),
                    suspect = compile(suspect_);
  script_ += fmt::format(kRunner, std::ceil(bench_.limits().run.count()));
  const std::string right = run(control_, control), wrong = run(suspect_, suspect);
  if (suspect_.run == Device::Gpu)
    script_ += fmt::format(
        "grep -i 'device type nvidia not supported\\|no device found' {}/run.stderr && exit 2\n",
        wrong);
  if (!bench_.expected().statesFiles)
    script_ += fmt::format("find {} {} -type f ! -name 'run.st*' -delete\n", right, wrong);
  script_ += fmt::format(kCutShort, right, wrong);
  const std::string comparer = comparerFor(bench_.comparison().ofPrints());
  script_ += fmt::format("{} {} {}\n",
                         comparer.empty() ? "diff -ru" : "sh " + add("compare.sh", Blob(comparer)),
                         right, wrong);
  return finish();
}

/// For a crash or a hang, and for a pattern in the PTX or among the messages.
Reproducer Script::forCompilers() && {
  const Setup& setup = *bench_.subject().setup;
  const bool hasPtx = bench_.failure() == Failure::Pattern;
  // The source need not have a `main` to link with.
  if (!control_.expected)
    compile(control_,
            hasPtx ? " || exit 2"
                   : " >\"$work/log\" 2>&1 || grep -qi 'undefined.*main' \"$work/log\" || exit 2");
  if (hasPtx) {
    say(fmt::format("grep -Pzq {} {}", joinCommandLine({setup.emits}), compile(suspect_)),
        " || exit $(($? == 1 ? 0 : 2))\necho 'the PTX has the pattern'\nexit 1");
    return finish();
  }
  if (bench_.failure() == Failure::Message) {
    script_ += fmt::format(kMessageTest, joinCommandLine({setup.message}));
    compile(suspect_, " >\"$work/log\" 2>&1; printed $?");
    return finish();
  }
  script_ += fmt::format(kCrashTest, joinCommandLine({patternOfCrashes()}));
  const std::string timeout =
      bench_.actual().cause == kCompilerHangs
          ? fmt::format("timeout {:.0f} env ", bench_.limits().compile.count())
          : "";
  compile(suspect_, " >\"$work/log\" 2>&1 || failed $?", timeout);
  return finish();
}

Reproducer Script::finish() {
  result_.files["run.sh"] = {Blob(script_), true};
  const TemporaryFolder folder;
  writeFiles(folder.path(), result_.files);
  const Finished trial = runToEnd({{"sh", "-c", "sh run.sh 2>&1"},
                                   folder.path(),
                                   {{"GPU_REDUCE", workerProgram("") / "../../bin/gpu-reduce"}}},
                                  Seconds(600), bench_.stop());
  result_.output = trial.output;
  result_.proof = trial.exit.code == kDiffers
                      ? (isInterpreted() ? Proof::Interpreted : Proof::Shown)
                  : llvm::StringRef(trial.output).contains(kNoGpu) ? Proof::NoGpu
                                                                   : Proof::NotShown;
  return std::move(result_);
}

}  // namespace

Reproducer makeReproducer(Bench& bench, const Case& sent, const Identity& identity) {
  if (bench.failure() != Failure::Results)
    return Script(bench, sent, identity).forCompilers();
  if (!bench.subject().launch)
    return Script(bench, sent, identity).forProgram();
  if (bench.subject().sources.size() == 1 && bench.subject().launch->isPlain() &&
      buildsHostCode(bench.suspectAsGiven()) && buildsHostCode(bench.controlAsGiven()))
    if (Reproducer reproducer = Script(bench, sent, identity).forKernel(/*withChevrons=*/true);
        reproducer.proof != Proof::NotShown)
      return reproducer;
  return Script(bench, sent, identity).forKernel(/*withChevrons=*/false);
}

}  // namespace gpu_reduce::report
