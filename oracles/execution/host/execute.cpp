#include "oracles/execution/host/execute.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include <cstring>
#include <thread>

#include "support/error.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

bool loadedDriver(const fs::path& logs) {
  static const RE2 initialised(R"(calling init: \S*libcuda\.so)", RE2::Latin1);
  return std::any_of(fs::directory_iterator(logs), {}, [](const fs::path& log) {
    return RE2::PartialMatch(readFile(log), initialised);
  });
}

}  // namespace

Execution executionOf(const Case& program, Blob image, Environment variables, Fill fill,
                      Seconds timeLimit) {
  Execution execution{std::move(image), std::move(variables),      fill,
                      timeLimit,        program.setup->invocation, program};
  execution.site.isWatched = false;
  return execution;
}

Outcome execute(const Execution& execution, const std::stop_token& stop) {
  const Invocation& invocation = execution.invocation;
  const TemporaryFolder logs;
  PrivateTree tree(execution.site);
  tree.write(invocation.files);
  std::string name = "program";
  while (fs::exists(tree.working() / name))
    name += '_';
  writeFile(tree.working() / name, execution.image.view(), /*executable=*/true);
  Command command{{"./" + name}, {}, execution.environment};
  llvm::append_range(command.words, invocation.arguments);
  const fs::path input = invocation.input.empty() ? "/dev/null" : tree.working() / invocation.input;
  if (!execution.libraries.empty()) {
    writeFiles(tree.top() / ".libraries", execution.libraries);
    prependPath(command, "LD_LIBRARY_PATH", tree.top() / ".libraries");
  }
  command.environment.insert({
      // glibc fills new memory with the complement of this.
      {"MALLOC_PERTURB_", execution.fill == Fill::Zero ? "255" : "85"},
      {"ASAN_OPTIONS",
       fmt::format(
           "verify_asan_link_order=0:detect_leaks=0:max_malloc_fill_size={}:malloc_fill_byte={}",
           1 << 30, execution.fill == Fill::Zero ? 0 : 0xAA)},
      {"LD_DEBUG", "files"},
      {"LD_DEBUG_OUTPUT", logs / "loader"},
  });

  Finished finished;
  try {
    finished = tree.run(command, execution.timeLimit, stop, input);
  } catch (const Error& error) {
    return {Outcome::Ending::Rejected, "it is no program that this machine runs", error.what()};
  }
  Outcome outcome{.output = tree.withoutCopies(std::move(finished.output)),
                  .errors = tree.withoutCopies(std::move(finished.errors)),
                  .status = finished.exit.code,
                  .device = loadedDriver(logs.path()) ? Device::Gpu : Device::Host,
                  .time = finished.time,
                  .reads = tree.takeReads()};
  if (finished.timedOut) {
    outcome.ending = Outcome::Ending::Hung;
    outcome.cause = "it runs far too long";
  } else if (finished.exit.signal != 0) {
    outcome.ending = Outcome::Ending::Faulted;
    outcome.cause = sigdescr_np(finished.exit.signal);
  }
  return outcome;
}

}  // namespace gpu_reduce
