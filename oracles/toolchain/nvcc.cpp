#include "oracles/toolchain/nvcc.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <re2/re2.h>

#include "oracles/toolchain/families.h"
#include "support/command_line.h"
#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

using llvm::StringRef;

Words frontOf(const Words& command) {
  Words front;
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

}  // namespace

bool isNvcc(const Words& command) { return familyOf(command.at(0)) == familyOf("nvcc"); }

std::string dryRun(Words command, const Environment& variables, const std::stop_token& stop) {
  const TemporaryFolder folder;
  Command dry{std::move(command), folder.path(), variables};
  dry.words.emplace_back("--dryrun");
  dry.environment.emplace("TMPDIR", folder.path());
  return runToEnd(dry, Seconds(60), stop).errors;
}

std::vector<Words> splitAtPtx(const Words& command, const Environment& environment,
                              const std::stop_token& stop) {
  if (!isNvcc(command))
    return {command};
  const std::string steps =
      dryRun(completeCommand(command, Goal::Kernel, {"k.cu"}, "k.cubin"), environment, stop);

  static const RE2 here(R"((?m)^#\$ _HERE_=(.*)$)");
  static const RE2 assembler(R"((?m)^#\$ ptxas (.*?) +"[^"]*\.ptx" +-o "k\.cubin")");
  std::string tools, flags;
  if (!RE2::PartialMatch(steps, here, &tools) || !RE2::PartialMatch(steps, assembler, &flags))
    return {command};
  Words back = splitCommandLine(flags);
  back.insert(back.begin(), shortestName(fs::path(tools) / "ptxas"));
  return {frontOf(command), back};
}

Side withAllStages(Side side, const std::stop_token& stop) {
  std::vector<std::string> lines;
  for (const std::string& line : side.compile) {
    const std::vector<Words> parts = splitAtPtx(splitCommandLine(line), side.environment, stop);
    for (const Words& part : parts)
      lines.push_back(parts.size() == 1 ? line : joinCommandLine(part));
  }
  side.compile = std::move(lines);
  return side;
}

Words withLeanHeaders(Words command, std::string_view source) {
  // nvcc always includes cuda_runtime.h. Its guard empties it, and the rest brings back a part.
  constexpr std::string_view kWithoutRuntime =
      "-D__CUDA_RUNTIME_H__ -include crt/host_config.h -include vector_functions.h "
      "-include crt/device_functions.h -include device_launch_parameters.h";
  const bool usesRuntime =
      StringRef(source).contains("<<<") || StringRef(source).contains("printf");
  Words flags = splitCommandLine(usesRuntime ? "-D__MATH_FUNCTIONS_H__" : kWithoutRuntime);
  flags.insert(flags.end(),
               {"-D__TEXTURE_INDIRECT_FUNCTIONS_H__", "-D__SURFACE_INDIRECT_FUNCTIONS_H__"});
  command.insert(command.begin() + 1, flags.begin(), flags.end());
  return command;
}

}  // namespace gpu_reduce
