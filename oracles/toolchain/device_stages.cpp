#include "oracles/toolchain/device_stages.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/families.h"
#include "oracles/toolchain/nvcc.h"
#include "support/command_line.h"

namespace gpu_reduce {
namespace {

constexpr Seconds kPatience{60};

/// Those of C and C++, and not of a library, which the prelude could not take apart.
bool takeIncludes(std::string& source, std::string& includes) {
  static const RE2 ofSystem(R"((?m)^[ \t]*#[ \t]*include[ \t]*<(\w+(?:\.h)?)>.*$)", RE2::Latin1),
      any(R"(#[ \t]*include|<<<)", RE2::Latin1);
  re2::StringPiece rest(source);
  for (std::string name; RE2::FindAndConsume(&rest, ofSystem, &name);)
    includes += "#include <" + name + ">\n";
  RE2::GlobalReplace(&source, ofSystem, "");
  return !RE2::PartialMatch(source, any);
}

Finished runIn(const fs::path& folder, Command command, const Words& more, Seconds timeLimit,
               const std::stop_token& stop) {
  command.folder = command.environment["TMPDIR"] = folder;
  llvm::append_range(command.words, more);
  return runToEnd(command, timeLimit, stop);
}

}  // namespace

void DeviceStages::Recipe::prepare(const Words& nvcc, const Environment& variables,
                                   const std::string& includes, const std::stop_token& stop) {
  static const RE2 variable(R"re((?m)^#\$ (CICC_PATH|NVVMIR_LIBRARY_DIR)=(.*)$)re"),
      stages(
          R"re((?m)^#\$ (.* -E .*) "k\.cu" -o "[^"]*" *\n#\$ \S*cicc"? (.*) "[^"]*\.ii" +-o "k\.ptx")re");
  const std::string steps =
      dryRun(completeCommand(nvcc, Goal::Kernel, {"k.cu"}, "k.ptx"), variables, stop);
  std::string preprocessor, flags;
  if (!RE2::PartialMatch(steps, stages, &preprocessor, &flags))
    return;
  preprocess = {splitCommandLine(preprocessor), {}, variables};
  translate = {splitCommandLine(flags), {}, variables};
  re2::StringPiece rest(steps);
  for (std::string name, value; RE2::FindAndConsume(&rest, variable, &name, &value);)
    translate.environment[name] = value;
  for (std::string& word : translate.words)
    if (word.find("tmpxft_") != word.npos)
      word = "k" + fs::path(word).extension().native();
  translate.words.insert(translate.words.begin(), translate.environment["CICC_PATH"] + "/cicc");

  writeFile(folder / "k.cu", includes);
  const Finished declarations = runIn(folder.path(), preprocess, {"-P", "k.cu"}, kPatience, stop),
                 macros = runIn(folder.path(), preprocess, {"-dM", "k.cu"}, kPatience, stop);
  if (!declarations.succeeded() || !macros.succeeded())
    return;
  writeFile(folder / "macros.h", macros.output);
  Words& words = preprocess.words;
  for (auto forced = words.begin(); (forced = llvm::find(words, "-include")) != words.end();)
    words.erase(forced, forced + 2);
  llvm::append_values(words, "-w", "-imacros", folder / "macros.h");
  prelude.emplace(declarations.output);
}

std::optional<Blob> DeviceStages::compile(const Words& nvcc, const Environment& variables,
                                          std::string_view given, Seconds timeLimit,
                                          const std::stop_token& stop) {
  std::string source(given), includes;
  if (!takeIncludes(source, includes))
    return std::nullopt;
  std::unique_lock lock(mutex_);
  Recipe& recipe = recipes_[Hasher().add(nvcc).add(variables).add(includes).finish()];
  lock.unlock();
  // It serves other tests too, so that which asks first must not stop it.
  std::call_once(recipe.once, [&] { recipe.prepare(nvcc, variables, includes, {}); });
  if (!recipe.prelude)
    return std::nullopt;

  const TemporaryFolder folder;
  writeFile(folder / "k.cu", source);
  const Finished preprocessed = runIn(folder.path(), recipe.preprocess, {"k.cu"}, timeLimit, stop);
  const std::optional<std::string> declarations = recipe.prelude->neededBy(preprocessed.output);
  if (!preprocessed.succeeded() || !declarations)
    return std::nullopt;
  writeFile(folder / "k.ii",
            "# 1 \"k.cu\"\n# 1 \"prelude.h\" 3\n" + *declarations + preprocessed.output);
  if (!runIn(folder.path(), recipe.translate, {"k.ii", "-o", "k.ptx"}, timeLimit, stop).succeeded())
    return std::nullopt;
  return Blob(readFile(folder / "k.ptx"));
}

}  // namespace gpu_reduce
