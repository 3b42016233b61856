#include "oracles/validity/offload/simulator.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include <cstring>

#include "oracles/execution/host/conditions/protocol.h"
#include "oracles/validity/host/findings.h"
#include "oracles/validity/offload/pragmas.h"
#include "support/command_line.h"
#include "support/error.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::offload {
namespace {

/// The thread sanitizer's calls are wanted, but not its library, which -nodefaultlibs leaves out.
/// In DWARF 5, addr2line takes an included file for the one that includes it.
constexpr std::string_view kInstrumented =
    "-O0 -gdwarf-4 -g1 -w -fno-lto -no-pie -fno-omit-frame-pointer -fstack-reuse=none "
    "-fno-sanitize=all -fsanitize=thread -fno-inline-atomics -nodefaultlibs";

/// What device/accesses.cpp wraps.
constexpr std::string_view kWrapped =
    "malloc calloc realloc free memset memcpy memmove printf puts putchar _gfortran_st_write "
    "_gfortran_transfer_integer_write _gfortran_transfer_logical_write "
    "_gfortran_transfer_real_write _gfortran_transfer_array_write "
    "__atomic_compare_exchange_1 __atomic_compare_exchange_2 __atomic_compare_exchange_4 "
    "__atomic_compare_exchange_8";

/// The integer is four bytes of kPattern.
constexpr std::string_view kFortranFlags =
    "-std=gnu -ffree-line-length-none -finit-derived -finit-real=snan -finit-integer=-16843010";

Position positionOf(llvm::StringRef text, const Case& program) {
  const auto [path, rest] = text.split(" (").first.rsplit(':');
  const std::string name = usersFileAt(path.str(), program);
  Position position{name.empty() ? fs::path(path.str()).filename().native() : name};
  if (!llvm::to_integer(rest, position.line))
    position.file = program.sources[0].path;
  return position;
}

std::vector<Observation> locate(const std::vector<Event>& events, const Case& program,
                                const fs::path& image, const std::stop_token& stop) {
  Command command{{"addr2line", "-e", image}};
  for (const Event& event : events)
    for (const Site site : {event.site, event.earlier, event.directive})
      command.words.push_back(fmt::format("{:x}", site));
  const std::string answer = runToEnd(command, Seconds(60), stop).output;
  llvm::SmallVector<llvm::StringRef> lines(llvm::split(answer, '\n'));
  lines.resize(3 * events.size());

  std::vector<Observation> observations;
  const llvm::StringRef* line = lines.data();
  for (const Event& event : events) {
    observations.push_back({event, positionOf(line[0], program), positionOf(line[1], program),
                            positionOf(line[2], program)});
    line += 3;
  }
  return observations;
}

}  // namespace

Build Simulator::buildWith(const Case& program, HostOptions options,
                           const std::stop_token& stop) try {
  options.needsGcc = true;
  options.all.insert(options.all.begin(), flags_.begin(), flags_.end());
  return compiler_.build(program, hostSteps(program, options), stop);
} catch (const Error& error) {
  return {.failure = Outcome{Outcome::Ending::Rejected, "it does not compile", error.what()}};
}

Case Simulator::withPragmasExpanded(Case program, const std::stop_token& stop) {
  if (!mayHidePragmas(program))
    return program;
  const Case given = program;
  for (Source& source : program.sources) {
    if (!source.isUnit() || !source.isCFamily())
      continue;
    Case unit = given;
    std::erase_if(unit.sources,
                  [&](const Source& other) { return other.isUnit() && other.path != source.path; });
    if (const Build built = buildWith(unit, {.all = {"-E", "-dD", "-dI"}}, stop); !built.failure)
      source.text = Blob(ownPartOf(built.image.view()));
  }
  return program;
}

Build Simulator::build(const Case& program, const std::stop_token& stop) {
  const bool hasCxx = llvm::any_of(
      program.sources, [](const Source& any) { return any.isUnit() && any.is(Lang::Cxx); });
  const std::string link =
      fmt::format("-Wl,--no-as-needed,--wrap={} {} {} {} -lgomp -lm -lc -lgcc_s -lgcc",
                  llvm::join(llvm::split(kWrapped, ' '), ",--wrap="),
                  joinCommandLine({workerProgram("libgpu-reduce-device.so")}),
                  program.has(Lang::Fortran) ? "-lgfortran" : "", hasCxx ? "-lstdc++" : "");
  return buildWith(program,
                   {.all = splitCommandLine(kInstrumented),
                    .fortran = splitCommandLine(kFortranFlags),
                    .others = {"-ftrivial-auto-var-init=pattern"},
                    .link = splitCommandLine(link)},
                   stop);
}

Simulation Simulator::run(const Case& program, const Build& build, Environment settings,
                          Seconds timeLimit, const std::stop_token& stop) const {
  const TemporaryFolder folder;
  writeFile(folder / "events", "");
  settings.insert({{kEventFile, folder / "events"},
                   {conditions::kAsDevice, "1"},
                   {"ACC_DEVICE_TYPE", "host"},
                   {"OMP_NUM_THREADS", "1"},
                   {"OMP_MAX_ACTIVE_LEVELS", "0"},
                   {"OMP_TARGET_OFFLOAD", "disabled"}});
  settings.merge(program.setup->variablesOf(program.setup->good));
  Simulation simulation{execute(executionOf(program, build.image, settings, {}, timeLimit), stop)};
  const std::string bytes = readFile(folder / "events");
  std::vector<Event> events(bytes.size() / sizeof(Event));
  if (events.empty())
    return simulation;
  std::memcpy(events.data(), bytes.data(), events.size() * sizeof(Event));
  writeFile(folder / "image", build.image.view());
  simulation.observations = locate(events, program, folder / "image", stop);
  return simulation;
}

std::optional<Position> Simulator::suspectOfUnsetRead(const Case& program, std::string_view flags,
                                                      const std::stop_token& stop) {
  // Names with a dot are the compiler's own.
  static const RE2 warning(R"((\S+):(\d+):\d+:\s+[Ee]rror: ['‘][^.\s]+ (?:is|may be) used uninit)");
  const Build build = buildWith(
      program,
      {.all = splitCommandLine(fmt::format(
           "{} -fdiagnostics-plain-output -Werror=uninitialized -Werror=maybe-uninitialized",
           flags))},
      stop);
  Position position;
  if (build.failure &&
      RE2::PartialMatch(build.failure->details, warning, &position.file, &position.line))
    return position;
  return std::nullopt;
}

}  // namespace gpu_reduce::offload
