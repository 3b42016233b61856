#include "oracles/compilers/nvcc.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include "oracles/compilers/families.h"
#include "support/command_line.h"
#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

using llvm::StringRef;

CommandWords frontOf(const CommandWords& command) {
  CommandWords front;
  for (size_t i = 0; i < command.size(); ++i) {
    const StringRef option = StringRef(command[i]).split('=').first;
    if (option == "-Xptxas" || option == "--ptxas-options")
      i += option == command[i];
    else if (option != "-cubin" && option != "--cubin")
      front.push_back(command[i]);
  }
  front.emplace_back("-ptx");
  return front;
}

/// By its bare name if that finds the same program, so that a case can be moved.
std::string ptxasIn(const fs::path& folder) {
  std::error_code absent;
  return fs::equivalent(folder / "ptxas", findProgram("ptxas"), absent) ? "ptxas"
                                                                        : folder / "ptxas";
}

}  // namespace

bool isNvcc(const CommandWords& command) { return familyOf(command.at(0)) == familyOf("nvcc"); }

std::vector<CommandWords> splitAtPtx(const CommandWords& command,
                                     const std::map<std::string, std::string>& environment,
                                     const std::stop_token& stop) {
  if (!isNvcc(command))
    return {command};
  const TemporaryFolder folder;
  Command dryRun{completeCommand(command, Goal::Kernel, {"k.cu"}, "k.cubin"), folder.path(),
                 environment};
  dryRun.words.emplace_back("--dryrun");
  dryRun.environment.emplace("TMPDIR", folder.path());
  const std::string steps = runToEnd(dryRun, Seconds(60), stop).errors;

  static const RE2 here(R"((?m)^#\$ _HERE_=(.*)$)");
  static const RE2 assembler(R"((?m)^#\$ ptxas (.*?) +"[^"]*\.ptx" +-o "k\.cubin")");
  std::string tools, flags;
  if (!RE2::PartialMatch(steps, here, &tools) || !RE2::PartialMatch(steps, assembler, &flags))
    return {command};
  CommandWords back = splitCommandLine(flags);
  back.insert(back.begin(), ptxasIn(tools));
  return {frontOf(command), back};
}

Side withAllStages(Side side, const std::stop_token& stop) {
  std::vector<std::string> lines;
  for (const std::string& line : side.compile) {
    const std::vector<CommandWords> parts =
        splitAtPtx(splitCommandLine(line), side.environment, stop);
    for (const CommandWords& part : parts)
      lines.push_back(parts.size() == 1 ? line : joinCommandLine(part));
  }
  side.compile = std::move(lines);
  return side;
}

CommandWords withLeanHeaders(CommandWords command, std::string_view source) {
  // nvcc always includes cuda_runtime.h. Its guard empties it, and the rest brings back a part.
  constexpr std::string_view kWithoutRuntime =
      "-D__CUDA_RUNTIME_H__ -include crt/host_config.h -include vector_functions.h "
      "-include crt/device_functions.h -include device_launch_parameters.h";
  const bool usesRuntime =
      StringRef(source).contains("<<<") || StringRef(source).contains("printf");
  CommandWords flags = splitCommandLine(usesRuntime ? "-D__MATH_FUNCTIONS_H__" : kWithoutRuntime);
  flags.insert(flags.end(),
               {"-D__TEXTURE_INDIRECT_FUNCTIONS_H__", "-D__SURFACE_INDIRECT_FUNCTIONS_H__"});
  command.insert(command.begin() + 1, flags.begin(), flags.end());
  return command;
}

}  // namespace gpu_reduce
