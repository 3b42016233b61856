#include "oracles/execution/host/execute.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include <cstring>
#include <thread>

#include "oracles/execution/host/conditions/protocol.h"
#include "support/error.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

bool loadedDriver(const fs::path& logs) {
  static const RE2 initialised(R"(calling init: \S*libcuda\.so)", RE2::Latin1);
  return std::any_of(fs::directory_iterator(logs), {}, [](const fs::path& log) {
    return log.stem() == "loader" && RE2::PartialMatch(readFile(log), initialised);
  });
}

void setConditions(const Execution& execution, const TemporaryFolder& logs, Command& command) {
  const auto [fill, warpsClock, rounding] = execution.conditions;
  Environment& variables = command.environment;
  variables.insert({
      // glibc fills new memory with the complement of this.
      {"MALLOC_PERTURB_", fill == Fill::Zero ? "255" : "85"},
      {"ASAN_OPTIONS",
       fmt::format(
           "verify_asan_link_order=0:detect_leaks=0:max_malloc_fill_size={}:malloc_fill_byte={}",
           1 << 30, fill == Fill::Zero ? 0 : 0xAA)},
      {"UBSAN_OPTIONS", "log_path=stderr"},
      {"LD_DEBUG", "files"},
      {"LD_DEBUG_OUTPUT", logs / "loader"},
      {"TMPDIR", logs.path()},
  });
  if (warpsClock)
    variables[conditions::kWarp] = "1";
  if (rounding != Rounding::Nearest)
    variables[conditions::kRounding] = rounding == Rounding::Up ? "up" : "down";
  if (execution.takesRemarks)
    variables[conditions::kRemarks] = logs / "remarks";
  if (warpsClock || rounding != Rounding::Nearest || execution.takesRemarks)
    preloadLibrary(command, conditions::kLibrary);
  if (execution.isTracked)
    command.words.insert(command.words.begin(),
                         {"valgrind", "--quiet", "--read-inline-info=no", "--vgdb=no",
                          "--leak-check=no", "--log-file=" + (logs / "valgrind").native()});
}

/// Its processes get our conditions, and the launcher itself does not: it has timers of its own.
void addLauncher(const Words& launcher, Command& command) {
  // Alone, a program of Open MPI would start a daemon that outlives it.
  if (launcher.empty()) {
    command.environment.emplace("OMPI_MCA_ess_singleton_isolated", "1");
    return;
  }
  Words words = launcher;
  words.emplace_back("env");
  for (const char* name : {"LD_PRELOAD", "LD_DEBUG"})
    if (const auto variable = command.environment.extract(name))
      words.push_back(variable.key() + "=" + variable.mapped());
  command.words.insert(command.words.begin(), words.begin(), words.end());
  // Tests run side by side, and would else all be bound to the first cores.
  command.environment.insert(
      {{"OMPI_MCA_hwloc_base_binding_policy", "none"}, {"OMPI_MCA_mpi_yield_when_idle", "1"}});
}

/// A large file stands for itself by its hash.
Files writtenFiles(const PrivateTree& tree, const PrivateTree::Dates& before) {
  constexpr size_t kLargestKept = 32 << 20;
  static const RE2 ofTools(R"((.*/)?(core(\.\d+)?|gmon\.out|.*\.(gcda|profraw)))", RE2::Latin1);
  Files files;
  for (const auto& [path, date] : tree.dates()) {
    if ((before.contains(path) && before.at(path) == date) || RE2::FullMatch(path, ofTools))
      continue;
    File& file = files[path] = {Blob(readFile(tree.working() / path))};
    if (file.content.size() > kLargestKept)
      file.content = Blob(toBytes(file.content.hash().low, 8) + '\0');
    else if (file.isText())
      file.content = Blob(tree.withoutCopies(std::string(file.content.view())));
  }
  return files;
}

std::string remarksIn(const TemporaryFolder& logs) {
  std::string remarks;
  for (const char* name : {"remarks", "valgrind"})
    remarks += fs::exists(logs / name) ? readFile(logs / name) : "";
  return remarks;
}

}  // namespace

Execution executionOf(const Case& program, Blob image, Environment variables, Conditions conditions,
                      Seconds timeLimit) {
  Execution execution{std::move(image), std::move(variables),      conditions,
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
  setConditions(execution, logs, command);
  addLauncher(invocation.launcher, command);

  // A file that is written gets another date, however coarse dates are.
  for (const std::string& path : llvm::make_first_range(invocation.files))
    fs::last_write_time(tree.working() / path,
                        fs::file_time_type::clock::now() - std::chrono::minutes(1));
  const PrivateTree::Dates before = tree.dates();
  Finished finished;
  try {
    finished = tree.run(command, execution.timeLimit, stop, input);
  } catch (const Error& error) {
    return {Outcome::Ending::Rejected,
            invocation.launcher.empty() ? "it is no program that this machine runs"
                                        : "its launcher does not start",
            error.what()};
  }
  Outcome outcome{.output = tree.withoutCopies(std::move(finished.output)),
                  .errors = tree.withoutCopies(std::move(finished.errors)),
                  .files = writtenFiles(tree, before),
                  .remarks = remarksIn(logs),
                  .status = finished.exit.code,
                  .device = loadedDriver(logs.path()) ? Device::Gpu : Device::Host,
                  .time = finished.time,
                  .reads = tree.takeReads()};
  if (finished.timedOut) {
    outcome.ending = Outcome::Ending::Hung;
    outcome.cause = "it runs far too long";
  } else if (finished.exit.signal != 0) {
    outcome.ending = Outcome::Ending::Faulted;
    outcome.cause = strsignal(finished.exit.signal);
  }
  return outcome;
}

}  // namespace gpu_reduce
