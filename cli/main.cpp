// gpu-reduce: picks the command, and turns what it throws into a message and an exit status.
#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "oracles/judge/judge.h"
#include "oracles/toolchain/releases.h"
#include "support/cancellation.h"
#include "support/error.h"
#include "support/janitor.h"

namespace gpu_reduce::cli {
namespace {

void printUsage(std::FILE* stream) {
  fmt::print(stream,
             "Usage: gpu-reduce COMMAND CASE [OPTIONS]\n"
             "       gpu-reduce [OPTIONS] TEST FILE...    as creduce and cvise\n\n"
             "CASE is a folder with a case.toml, that file, or source files.\n\n");
  for (const Subcommand& command : subcommands())
    fmt::print(stream, "  {:12}{}\n", command.name, command.description);
  fmt::print(stream,
             "\nExit status: 0 mismatch, 1 agree, 2 error, 3 undefined.\n"
             "'gpu-reduce COMMAND --help' lists a command's options, and 'gpu-reduce TEST --help'\n"
             "those of creduce and cvise.\n");
}

/// A first word that is no command belongs to creduce's command line, unless it is plainly a slip.
void refuseSlip(const Words& words) {
  const std::string& word = words[0];
  std::error_code absent;
  const bool hasSides = std::ranges::count(words, "--bad") > 0 && fs::exists(word, absent);
  if (hasSides || fs::is_directory(word, absent) || word.ends_with(".toml"))
    throw Error("say what to do with {0}, as in 'gpu-reduce reduce {0}'; see --help", word);
  if (word.starts_with('-') || fs::exists(word, absent))
    return;
  Words names;
  for (const Subcommand& command : subcommands())
    names.emplace_back(command.name);
  if (const std::optional<std::string> meant = nearest(word, names))
    throw Error("there is no command '{}'; did you mean '{}'?", word, *meant);
}

int runOrHelp(const Subcommand& command, const Words& words, const std::stop_token& interrupt) {
  try {
    return command.run(words, interrupt);
  } catch (const HelpWanted& wanted) {
    fmt::print("Usage: gpu-reduce {}\n\n{}\n\n{}", wanted.syntax.usage, command.sentence(),
               wanted.syntax.table());
    return 0;
  }
}

int dispatch(Words words, const std::stop_token& interrupt) {
  if (words.empty()) {
    printUsage(stderr);
    return static_cast<int>(Verdict::Error);
  }
  if (words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (words[0] == "--help" || words[0] == "-h") {
    printUsage(stdout);
    return 0;
  }
  if (words[0] == "--version") {
    fmt::print("gpu-reduce {}\n", version());
    return 0;
  }
  for (const Subcommand& command : subcommands())
    if (command.name == words[0])
      return runOrHelp(command, {words.begin() + 1, words.end()}, interrupt);
  refuseSlip(words);
  return runOrHelp(kCreduce, words, interrupt);
}

}  // namespace
}  // namespace gpu_reduce::cli

int main(int count, char** arguments) {
  using namespace gpu_reduce;
  const Janitor janitor;
  const cli::Interrupt interrupt;
  spdlog::set_default_logger(spdlog::stderr_logger_mt("gpu-reduce"));
  spdlog::set_pattern("%v");
  spdlog::cfg::load_env_levels();
  addReleasesToPath();
  try {
    return cli::dispatch({arguments + 1, arguments + count}, interrupt.token());
  } catch (const Cancelled&) {
    spdlog::error("interrupted");
    return cli::kInterrupted;
  } catch (const std::exception& error) {
    spdlog::error("error: {}", error.what());
    return static_cast<int>(Verdict::Error);
  }
}
