#include "cli/commands.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "cli/launchers.h"

namespace gpu_reduce::cli {
namespace {

constexpr Subcommand kSubcommands[] = {
    {"reduce", reduce, "shrink a case to a small, valid reproducer"},
    {"capture", capture, "record a launch of a running application as a case"},
    {"check", check, "say whether the sides differ, and whose bug that is"},
    {"run", run, "run one side and save its results"},
    {"report", reportCase, "write the bug report, with a standalone reproducer"},
    {"triage", triage, "reduce the cases in some folders, and group them by cause"},
    {"script", script, "print an interestingness test for another reducer"},
    {"releases", releases, "list or install other releases of CUDA's compilers"},
    {"doctor", doctor, "say which GPUs and tools are here, and what each missing one costs"},
    {"completion", completion, "print the script that completes this program's words in a shell"},
    {"manual", manual, "print the man page, as roff"},
    {"worker", worker, "serve a --launcher from another machine"},
};

}  // namespace

std::string Subcommand::sentence() const {
  return fmt::format("{}{}.", llvm::toUpper(description[0]), description.substr(1));
}

std::span<const Subcommand> subcommands() { return kSubcommands; }

std::string_view version() { return GPU_REDUCE_VERSION; }

}  // namespace gpu_reduce::cli
