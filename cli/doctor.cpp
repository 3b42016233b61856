// gpu-reduce doctor: looks for all that gpu-reduce can use, and says what each missing part costs.
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "cli/json.h"
#include "cli/options.h"
#include "oracles/execution/gpu/gpu.h"
#include "report/diagnose/machine.h"
#include "report/diagnose/tools.h"
#include "support/command_line.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::cli {
namespace {

constexpr Seconds kPatience{60};

struct Sighting {
  bool found = false;
  std::string detail;  ///< What was found, or why nothing was.
};

struct Probe {
  std::string_view group;
  std::string name;
  Sighting (*look)(const std::string& name, const std::stop_token&);
  std::string_view cost;
  bool required = false;
};

std::string firstLineOf(const Finished& run) {
  return llvm::StringRef(run.errors).trim().split('\n').first.str();
}

Sighting gpus(const std::string& /*name*/, const std::stop_token& stop) {
  if (const gpu::Presence gpu = gpu::Gpu().presence(stop); !gpu)
    return {false, gpu.absence};
  Words models;
  for (const report::GpuModel& gpu : report::listGpus(stop))
    models.push_back(fmt::format("{} (driver {})", gpu.name, gpu.driver));
  return {true, models.empty() ? "the driver has one" : llvm::join(models, ", ")};
}

Sighting onPath(const std::string& name, const std::stop_token& /*stop*/) {
  const fs::path path = findProgram(name);
  return {!path.empty(), path};
}

/// Every version on the PATH, once.
Sighting compiler(const std::string& name, const std::stop_token& stop) {
  Words versions, shown;
  for (const fs::path& program : report::namesakesOnPath(name))
    if (const std::string version = report::versionOf(program, stop);
        !llvm::is_contained(versions, version)) {
      versions.push_back(version);
      shown.push_back(
          fmt::format("{} ({})", version.empty() ? "unknown version" : version, program.native()));
    }
  return {!shown.empty(), llvm::join(shown, ", ")};
}

/// Builds and runs a program with one compute region, on the host.
Sighting builds(const std::string& compiler, const std::string& flags,
                const std::stop_token& stop) {
  if (findProgram(compiler).empty())
    return {false, fmt::format("there is no {}", compiler)};
  const TemporaryFolder folder;
  writeFile(folder / "a.c", "int main(void) {\n#pragma acc parallel\n{}\n}\n");
  writeFile(folder / "a.f90", "!$acc parallel\n!$acc end parallel\nend\n");
  Words words = splitCommandLine(flags);
  words.insert(words.begin(), {compiler, compiler == "gfortran" ? "a.f90" : "a.c"});
  const std::map<std::string, std::string> variables = {
      {"TMPDIR", folder.path()}, {"ACC_DEVICE_TYPE", "host"}, {"ASAN_OPTIONS", "detect_leaks=0"}};
  for (const Words& step : {words, Words{folder / "a.out"}})
    if (const Finished run = runToEnd({step, folder.path(), variables}, kPatience, stop);
        !run.succeeded())
      return {false, firstLineOf(run)};
  return {true, flags};
}

Sighting sanitizes(const std::string& name, const std::stop_token& stop) {
  // As in the reference build, a fixed address keeps the program out of the sanitizer's memory.
  return builds(name, "-fsanitize=address,undefined -no-pie", stop);
}

Sighting offloads(const std::string& name, const std::stop_token& stop) {
  const std::string flags = "-fopenacc -foffload=nvptx-none";
  Sighting sighting = builds(name, flags, stop);
  if (!sighting.found)  // A new ptxas refuses the target that an old GCC has it verify.
    sighting = builds(name, flags + " -foffload-options=-Wa,--no-verify", stop);
  if (!sighting.found)
    return sighting;
  const Command findPlugin{{name, "-print-file-name=libgomp-plugin-nvptx.so.1"}};
  return runToEnd(findPlugin, kPatience, stop).output.starts_with('/')
             ? sighting
             : Sighting{false, "libgomp has no plugin for nvptx"};
}

Sighting ownFile(const std::string& name, const std::stop_token& /*stop*/) {
  const fs::path path = workerProgram(name);
  return {fs::exists(path), path};
}

/// With nothing to read, a worker ends at once and without a word.
Sighting ownProgram(const std::string& name, const std::stop_token& stop) {
  const Finished run = runToEnd({{workerProgram(name)}}, kPatience, stop);
  return run.errors.empty() && run.exit.signal == 0 ? ownFile(name, stop)
                                                    : Sighting{false, firstLineOf(run)};
}

constexpr std::string_view kNoReference =
    "Whole programs in its language are not checked for undefined behaviour.";
constexpr std::string_view kNoOffloading =
    "It cannot build an OpenACC side for the GPU. Debian's packages are gcc-12-offload-nvptx and "
    "libgomp-plugin-nvptx1.";

/// What a compiler is needed for, beyond the cases that name it.
std::string_view costOfLacking(std::string_view compiler) {
  static const std::map<std::string_view, std::string_view> costs = {
      {"ptxas", "No case that names it can run, and capture has no default sides."},
      {"nvcc", "No case that names it can run, and CUDA's headers may not be found."},
      {"gcc", "C programs have no reference unless Clang is a side; OpenACC in C is not checked."},
      {"g++", "C++ and CUDA programs have no reference; a kernel's reproducer cannot be built."},
      {"gfortran", "Fortran programs have no reference, and their OpenACC is not checked."}};
  return costs.contains(compiler) ? costs.at(compiler) : "No case that names it can run.";
}

std::vector<Probe> probes() {
  std::vector<Probe> all = {
      {"gpu", "NVIDIA", gpus,
       "Sides that end in PTX run on the interpreter. Cubins, CUDA programs and offloaded OpenACC "
       "need --launcher, and capture cannot run."}};
  for (const Family& family : families())
    for (const llvm::StringRef name : llvm::split(family.names, ' '))
      if (family.kind != Family::Kind::Wrapper &&
          !name.starts_with("pg"))  // Names that NVIDIA has retired.
        all.push_back({"compilers", name.str(), compiler, costOfLacking(name)});
  all.insert(
      all.end(),
      {{"openacc", "gcc", offloads, kNoOffloading},
       {"openacc", "gfortran", offloads, kNoOffloading},
       {"sanitizers", "compute-sanitizer", onPath,
        "A kernel that the interpreter cannot run is not checked for races or stray accesses."},
       {"sanitizers", "gcc", sanitizes, kNoReference},
       {"sanitizers", "g++", sanitizes, kNoReference},
       {"sanitizers", "gfortran", sanitizes, kNoReference},
       {"sanitizers", "valgrind", onPath,
        "A program's unset data is found only where two fills of it give different results."},
       {"tools", "nvdisasm", onPath, "Reports leave out the SASS, unless it is beside ptxas."},
       {"own", "gpu-reduce-gpu", ownProgram, "No kernel can run on a GPU.", true},
       {"own", "gpu-reduce-clang", ownProgram,
        "CUDA, C, C++ and LLVM IR can be neither parsed nor checked.", true},
       {"own", "gpu-reduce-flang", ownProgram, "Fortran cannot be parsed.", true},
       {"own", "libgpu-reduce-runtime.so", ownFile, "CUDA programs are not interpreted.", true},
       {"own", "libgpu-reduce-driver.so", ownFile, "GCC's offloading is not interpreted.", true},
       {"own", "libgpu-reduce-device.so", ownFile, "Offloading has no simulated device.", true},
       {"own", "libgpu-reduce-watch.so", ownFile,
        "Builds and the files that they read are not seen.", true},
       {"own", "gpu-reduce-capture.so", ownFile,
        "capture cannot run. Build gpu-reduce with CUDA_HOME set, so that it finds cupti.h."}});
  return all;
}

void print(const std::vector<Checkup>& checkups) {
  fmt::print("gpu-reduce {}\n", version());
  std::string_view group;
  for (const Checkup& checkup : checkups) {
    if (std::exchange(group, checkup.group) != checkup.group)
      fmt::print("\n{}\n", group);
    const std::string text = checkup.found || checkup.detail.empty()
                                 ? checkup.detail + std::string(checkup.cost)
                                 : fmt::format("{}\n{:37}{}", checkup.detail, "", checkup.cost);
    fmt::print("  {:9}{:26}{}\n", checkup.found ? "found" : "missing", checkup.name, text);
  }
  const fs::path demo = (workerProgram("") / "../../share/gpu-reduce/demo").lexically_normal();
  const bool canRun = !findProgram("clang++-14").empty() && !findProgram("clang++-22").empty();
  if (fs::exists(demo))
    fmt::print("\n{}his reduces a real bug, without a GPU:\n  {}\n",
               canRun ? "T" : "Once clang++-14 and clang++-22 are installed, t",
               joinCommandLine({"gpu-reduce", "reduce", demo}));
}

}  // namespace

int doctor(const Words& words, const std::stop_token& interrupt) {
  const Options options(words, "doctor [--json]", {kJsonOption}, Options::Takes::Nothing);
  const std::vector<Checkup> checkups = inParallel(probes(), [&](const Probe& probe) {
    Sighting sighting;
    try {
      sighting = probe.look(probe.name, interrupt);
    } catch (const Error& error) {
      sighting.detail = error.what();
    }
    return Checkup{probe.group,    probe.name,      sighting.found,
                   probe.required, sighting.detail, sighting.found ? "" : probe.cost};
  });
  if (options.has("json"))
    fmt::print("{}", toJson(checkups));
  else
    print(checkups);
  const auto isBroken = [](const Checkup& checkup) { return checkup.required && !checkup.found; };
  return llvm::any_of(checkups, isBroken) ? static_cast<int>(Verdict::Error) : 0;
}

}  // namespace gpu_reduce::cli
