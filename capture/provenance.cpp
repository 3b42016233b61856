#include "capture/provenance.h"

#include <elf.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <re2/re2.h>

#include "capture/image.h"
#include "capture/triton.h"
#include "languages/ptx/link.h"
#include "oracles/execution/symbols.h"
#include "oracles/toolchain/releases.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

constexpr Seconds kTimeToReproduce{60};

std::optional<Provenance> ofUnits(const std::vector<std::string>& units,
                                  const PausedLaunch& launch) try {
  if (units.empty())
    return std::nullopt;
  std::optional<std::string> text =
      findPtx(units.size() == 1 ? units[0] : ptx::link(units), launch.kernel, launch.architecture);
  return text ? std::optional(Provenance{Blob(std::move(*text))}) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

/// With -rdc, only the units from which the image was linked have PTX.
std::optional<Provenance> fromLinkedUnits(const PausedLaunch& launch) {
  std::vector<std::string> units;
  for (uint32_t index = 1;; ++index) {
    const std::string fatbin = launch.ask({Question::Kind::Image, index}, {});
    if (fatbin.empty())
      return ofUnits(units, launch);
    if (std::optional<std::string> text = findPtx(fatbin, "", launch.architecture))
      units.push_back(std::move(*text));
  }
}

std::string_view machineCodeIn(std::string_view cubin, const std::string& kernel) {
  return sectionOf(cubin, ".text." + kernel);
}

/// What the auditor has saved.
std::optional<Provenance> fromJit(const PausedLaunch& launch, std::string_view cubin) {
  const std::string_view wanted = machineCodeIn(cubin, launch.kernel);
  std::error_code absent;
  for (const fs::path& folder : fs::directory_iterator(launch.variable(kJitVariable), absent)) {
    if (wanted.empty() || !fs::exists(folder / kJitCubin) ||
        machineCodeIn(readFile(folder / kJitCubin), launch.kernel) != wanted)
      continue;
    std::vector<std::string> units;
    for (fs::path unit; fs::exists(unit = folder / fmt::format("{}.ptx", units.size()));)
      units.push_back(readFile(unit));
    std::optional<Provenance> found = ofUnits(units, launch);
    if (const std::string program = readFile(folder / kJitProgram);
        found && !program.empty() && !fs::equivalent(program, findProgram("ptxas"), absent))
      found->ptxas = {program};
    if (found)
      return found;
  }
  return std::nullopt;
}

unsigned architectureOf(std::string_view ptx) {
  unsigned architecture = 0;
  RE2::PartialMatch({ptx.data(), ptx.size()}, R"(\.target\s+sm_(\d+))", &architecture);
  return architecture;
}

/// From CUDA 13 on, ptxas notes its options in the cubin. These are the ones that change the code.
Words optionsIn(std::string_view cubin) {
  static const RE2 option(
      R"([\x00 ](-(?:O|maxrregcount|fmad|[df][ls]cm|regUsageLevel|minnctapersm)) (\w+))");
  const std::string_view note = sectionOf(cubin, ".note.nv.tkinfo");
  re2::StringPiece rest(note.data(), note.size());
  Words options;
  for (std::string name, value; RE2::FindAndConsume(&rest, option, &name, &value);)
    if (const std::string word = name + (name == "-O" ? "" : "=") + value;
        !llvm::is_contained(options, word))
      options.push_back(word);
  return options;
}

}  // namespace

std::string targetFor(std::string_view ptx, unsigned architecture) {
  std::string target = fmt::format("sm_{}", architecture);
  RE2::PartialMatch({ptx.data(), ptx.size()}, R"(\.target\s+(sm_\d+[af]))", &target);
  return target;
}

void Provenances::noteCompilersOf(const PausedLaunch& launch) {
  const auto maps =
      llvm::MemoryBuffer::getFileAsStream(fmt::format("/proc/{}/maps", launch.process));
  const std::string loaded = maps ? (*maps)->getBuffer().str() : "";
  if (std::string package; RE2::PartialMatch(loaded, R"((/.*)/_C/libtriton\.so)", &package)) {
    const std::string chosen = launch.variable("TRITON_PTXAS_PATH");
    ptxasOfTriton_ = chosen.empty() ? package + "/backends/nvidia/bin/ptxas" : chosen;
  }
  std::error_code absent;
  if (std::string packages; RE2::PartialMatch(loaded, R"((/.*/nvidia)/\w+/lib/)", &packages))
    for (const fs::path& package : fs::directory_iterator(packages, absent))
      if (fs::exists(package / "bin/ptxas", absent))
        packaged_.insert(package / "bin/ptxas");
}

Words Provenances::lineFor(std::string_view cubin) const {
  Words line{!findProgram("ptxas").empty() ? "ptxas"
             : !packaged_.empty()          ? *packaged_.begin()
             : !ptxasOfTriton_.empty()     ? ptxasOfTriton_
                                           : "ptxas"};
  llvm::append_range(line, optionsIn(cubin));
  return line;
}

std::optional<Provenance> Provenances::fromTriton(const PausedLaunch& launch,
                                                  std::string_view cubin) {
  const fs::path cache = tritonCacheOf(launch);
  std::optional<TritonKernel> kernel = findInTritonCache(cache, launch.kernel, cubin);
  if (!kernel)
    return std::nullopt;
  tritonCaches_.insert(cache);
  Words line{ptxasOfTriton_.empty() ? "ptxas" : ptxasOfTriton_};
  llvm::append_range(line, kernel->ptxasOptions);
  return Provenance{Blob(std::move(kernel->ptx)), line, kernel->description};
}

std::optional<Provenance> Provenances::find(const PausedLaunch& launch, std::string_view image,
                                            const Blob& code) {
  const bool isCubin = code.view().starts_with(ELFMAG);
  if (image.starts_with(ELFMAG) || ptxasOfTriton_.empty())
    noteCompilersOf(launch);
  architecture_ = launch.architecture;
  std::optional<Provenance> found = isCubin ? fromTriton(launch, code.view()) : std::nullopt;
  if (found)
    return found;
  if (std::optional<std::string> text = findPtx(image, launch.kernel, launch.architecture))
    found.emplace(Blob(std::move(*text)));
  else
    found = fromLinkedUnits(launch);
  if (found && isCubin && architectureOf(found->ptx.view()) < launch.architecture)
    found->doubt = fmt::format("it is for sm_{}, and the machine code for sm_{}",
                               architectureOf(found->ptx.view()), launch.architecture);
  if (!found && isCubin)
    found = fromJit(launch, code.view());
  if (!found)
    return std::nullopt;
  if (found->ptxas[0] == "ptxas")
    found->ptxas = lineFor(code.view());
  else
    llvm::append_range(found->ptxas, optionsIn(code.view()));
  return found;
}

void Provenances::reproduce(Provenance& provenance, const std::string& kernel, const Blob& code) {
  const std::string_view wanted = machineCodeIn(code.view(), kernel);
  Words programs{provenance.ptxas[0], ptxasOfTriton_};
  llvm::append_range(programs, packaged_);
  for (const std::string& release : installedReleases())
    programs.push_back("ptxas@" + release);
  for (const std::string& program : programs) {
    if (provenance.isReproduced || wanted.empty() || findProgram(program).empty())
      continue;
    Words line = provenance.ptxas;
    line[0] = program;
    const auto [cubin, isNew] =
        built_.try_emplace(Hasher().add(line).add(provenance.ptx.hash()).finish());
    if (isNew) {
      const TemporaryFolder folder;
      writeFile(folder / "k.ptx", provenance.ptx.view());
      line.insert(line.end(), {"-arch=" + targetFor(provenance.ptx.view(), architecture_), "k.ptx",
                               "-o", "k.cubin"});
      if (runToEnd({line, folder.path()}, kTimeToReproduce, stop_).succeeded())
        cubin->second = readFile(folder / "k.cubin");
    }
    if (machineCodeIn(cubin->second, kernel) == wanted) {
      provenance.ptxas[0] = program;
      provenance.doubt.clear();
      provenance.isReproduced = true;
    }
  }
}

bool Provenances::hasTritonCompiledSince(fs::file_time_type time) const {
  std::error_code absent;
  for (const fs::path& cache : tritonCaches_)
    for (const fs::directory_entry& entry : fs::directory_iterator(cache, absent))
      if (entry.last_write_time(absent) >= time)
        return true;
  return false;
}

}  // namespace gpu_reduce::capture
