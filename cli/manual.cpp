// gpu-reduce manual and completion: what other programs need to know of the commands and options.
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "cli/options.h"
#include "oracles/toolchain/families.h"
#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

constexpr std::string_view kManualStart = R"(.TH GPU-REDUCE 1 "" "gpu-reduce {}"
.nh
.ad l
.SH NAME
gpu-reduce \- reduce a GPU compiler bug to a small, valid reproducer
.SH SYNOPSIS
.B gpu\-reduce
.I COMMAND CASE
.RI [ OPTIONS ]
.br
.B gpu\-reduce
.RI [ OPTIONS ]
.I TEST FILE...
.SH DESCRIPTION
A case is a PTX, CUDA, LLVM IR, Fortran or C program with its inputs, and two sides that should
agree: a good compiler and a bad one.
.I CASE
is a folder with a case.toml, that file, or source files with options that say the same.
.PP
A case runs commands. Treat a stranger's case as you would a stranger's script.
.SH COMMANDS
)";

constexpr std::string_view kManualEnd = R"(.SH EXIT STATUS
.TP
0
The symptom shows, and the program was not found at fault; or the command is done.
.TP
1
The sides agree.
.TP
2
An error.
.TP
3
The program itself is at fault.
.TP
130
Interrupted.
.SH SEE ALSO
The manual is in share/doc/gpu\-reduce, below the folder into which gpu\-reduce is installed.
Start with docs/tutorial.md.
)";

/// Asks the command itself, so that what is printed cannot drift from what it accepts.
Syntax syntaxOf(const Subcommand& command) {
  try {
    command.run({"--help"}, {});
  } catch (const HelpWanted& wanted) {
    return wanted.syntax;
  }
  throw Error("'{}' does not answer --help", command.name);
}

/// Text that roff takes literally, at the start of a line too.
std::string roff(std::string_view text) {
  return "\\&" + substitute(substitute(substitute(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

void printAsRoff(const std::vector<Option>& options) {
  for (const Option& option : options) {
    fmt::print(".TP\n\\fB{}\\fR", roff(llvm::join(option.spellings(), ", ")));
    if (option.value)
      fmt::print(" \\fI{}\\fR", roff(option.value));
    fmt::print("\n{}\n", roff(option.help));
  }
}

void printAsRoff(const Subcommand& command) {
  const Syntax syntax = syntaxOf(command);
  fmt::print(".SS {}\n{}\n", roff("gpu-reduce " + syntax.usage), roff(command.sentence()));
  if (!syntax.ofCase.empty())
    fmt::print("It takes the case options too.\n");
  printAsRoff(syntax.own);
}

std::vector<Option> optionsOf(const Subcommand& command) {
  Syntax syntax = syntaxOf(command);
  llvm::append_range(syntax.own, syntax.ofCase);
  syntax.own.push_back(kHelpOption);
  return syntax.own;
}

/// "good bad" for the value "good|bad". Empty for a value that is no choice.
std::string choicesOf(const Option& option) {
  return option.value && llvm::StringRef(option.value).contains('|')
             ? substitute(option.value, "|", " ")
             : "";
}

std::string quoted(const std::string& word) { return joinCommandLine({word}); }

void printForBash() {
  Words names{"--help", "--version"};
  std::string choices, options;
  for (const Subcommand& command : subcommands()) {
    names.emplace_back(command.name);
    Words spellings;
    for (const Option& option : optionsOf(command)) {
      llvm::append_range(spellings, option.spellings());
      if (const std::string values = choicesOf(option); !values.empty())
        choices +=
            fmt::format("    {}:--{}:*) words='{}' ;;\n", command.name, option.longName(), values);
    }
    options += fmt::format("    {}:*:-*) words='{}' ;;\n", command.name, fmt::join(spellings, " "));
  }
  fmt::print(R"sh(_gpu_reduce() {{
  local words=
  case ${{COMP_WORDS[1]}}:$3:$2 in
{}{}  esac
  ((COMP_CWORD > 1)) || words='{}'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _gpu_reduce gpu-reduce
)sh",
             choices, options, fmt::join(names, " "));
}

std::string forZsh(const Option& option, const std::string& spelling) {
  const std::string help = substitute(substitute(option.help, "[", "\\["), "]", "\\]");
  const std::string choices = choicesOf(option);
  std::string value;
  if (option.value)
    value = fmt::format(":{}:{}", option.value, choices.empty() ? "_files" : "(" + choices + ")");
  return quoted(fmt::format("*{}[{}]{}", spelling, help, value));
}

void printForZsh() {
  std::string names, options;
  for (const Subcommand& command : subcommands()) {
    names +=
        fmt::format("    {}\n", quoted(fmt::format("{}:{}", command.name, command.description)));
    options += fmt::format("    {}) _arguments -S \\\n", command.name);
    for (const Option& option : optionsOf(command))
      for (const std::string& spelling : option.spellings())
        options += fmt::format("      {} \\\n", forZsh(option, spelling));
    options += "      '*:file:_files' ;;\n";
  }
  fmt::print(R"sh(#compdef gpu-reduce
_gpu-reduce() {{
  local -a names=(
{}  )
  if ((CURRENT == 2)); then
    _describe command names || _files
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}    *) _files ;;
  esac
}}
# This file is either loaded from fpath, as the function itself, or sourced.
if [[ $funcstack[1] == _gpu-reduce ]]; then _gpu-reduce; else compdef _gpu-reduce gpu-reduce; fi
)sh",
             names, options);
}

void printForFish() {
  for (const Subcommand& command : subcommands()) {
    fmt::print("complete -c gpu-reduce -n __fish_use_subcommand -a {} -d {}\n", command.name,
               quoted(std::string(command.description)));
    for (const Option& option : optionsOf(command)) {
      Words words{"-n", fmt::format("__fish_seen_subcommand_from {}", command.name),
                  "-l", option.longName(),
                  "-d", option.help};
      if (!option.shortName().empty())
        llvm::append_values(words, "-s", option.shortName());
      if (const std::string choices = choicesOf(option); !choices.empty())
        llvm::append_values(words, "-x", "-a", choices);
      else if (option.value)
        words.emplace_back("-r");
      fmt::print("complete -c gpu-reduce {}\n", joinCommandLine(words));
    }
  }
}

struct Shell {
  std::string_view name;
  void (*print)();
};

constexpr Shell kShells[] = {{"bash", printForBash}, {"zsh", printForZsh}, {"fish", printForFish}};

}  // namespace

int manual(const Words& words, const std::stop_token& /*interrupt*/) {
  const Options options(words, "manual", {}, Options::Takes::Nothing);
  fmt::print(kManualStart, version());
  for (const Subcommand& command : subcommands())
    printAsRoff(command);
  printAsRoff(kCreduce);
  fmt::print(".SH CASE OPTIONS\nThese stand in for a case file, or override it.\n");
  printAsRoff(caseOptions());
  fmt::print("{}", kManualEnd);
  return 0;
}

int completion(const Words& words, const std::stop_token& /*interrupt*/) {
  const Options options(words, "completion bash|zsh|fish", {}, Options::Takes::Paths);
  for (const Shell& shell : kShells)
    if (words.size() == 1 && words[0] == shell.name) {
      shell.print();
      return 0;
    }
  throw Error("name the shell: bash, zsh or fish");
}

}  // namespace gpu_reduce::cli
