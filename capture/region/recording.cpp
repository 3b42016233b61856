#include "capture/region/recording.h"

#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "oracles/execution/host/conditions/protocol.h"
#include "oracles/execution/host/execute.h"
#include "oracles/toolchain/long_wait.h"
#include "oracles/validity/host/findings.h"
#include "oracles/validity/host/host_steps.h"
#include "oracles/validity/offload/outline.h"

namespace gpu_reduce::capture {
namespace {

HostOptions optionsForRecording(const Case& program) {
  HostOptions options{.needsGcc = true,
                      .all = offload::directiveFlagsOf(*program.setup),
                      .fortran = {"-ffree-line-length-none", "-finit-local-zero", "-finit-derived"},
                      .dropped = {"-fsanitize", "-fcheck", "-flto", "-Werror"},
                      .link = {workerProgram(conditions::kLibrary)}};
  llvm::append_values(options.all, "-O0", "-g0", "-w");
  if (!program.has(Lang::Fortran))
    llvm::append_values(options.all, "-fsanitize=address", "-fsanitize-recover=address", "-no-pie");
  return options;
}

/// Those on whose lines the compiler has found fault.
std::set<size_t> sitesAtFault(const std::string& errors, const Case& program) {
  static const RE2 place(R"((?m)^([^\s:][^:\n]*):(\d+):\d+)", RE2::Latin1),
      mark(fmt::format(R"({}(\d+))", kSiteMark));
  std::set<size_t> sites;
  re2::StringPiece rest(errors);
  std::string path;
  for (size_t line = 0, site = 0; RE2::FindAndConsume(&rest, place, &path, &line);) {
    const Source* source = sourceAt(path, program);
    const auto lines = llvm::to_vector(llvm::split(source ? source->text.view() : "", '\n'));
    if (line - 1 < lines.size() && RE2::PartialMatch(lines[line - 1].str(), mark, &site))
      sites.insert(site);
  }
  return sites;
}

}  // namespace

RegionRecording::RegionRecording(const RegionSites& sites, std::set<size_t> numbers,
                                 Compiler& compiler, const std::stop_token& stop) {
  Case program;
  Build build;
  do {
    program = sites.recording(numbers);
    build = compiler.build(program, hostSteps(program, optionsForRecording(program)), stop);
    const std::set<size_t> faulty =
        sitesAtFault(build.failure ? build.failure->details : "", program);
    if (build.failure)
      spdlog::debug("a recording does not compile: {}", build.failure->details);
    if (build.failure &&
        (std::erase_if(numbers, [&](size_t site) { return faulty.contains(site); }) == 0 ||
         numbers.empty()))
      throw Error("GCC does not build it for the host");
  } while (build.failure);

  Environment variables{
      {conditions::kRecordings, folder_.path()},
      {conditions::kAsDevice, "1"},
      {"ACC_DEVICE_TYPE", "host"},
      {"OMP_TARGET_OFFLOAD", "disabled"},
      {"OMP_NUM_THREADS", "1"},
      {"ASAN_OPTIONS",
       "halt_on_error=0:detect_leaks=0:verify_asan_link_order=0:malloc_fill_byte=0"}};
  variables.merge(program.setup->variablesOf(program.setup->good));
  writeFile(folder_ / "order", "");
  execute(executionOf(program, build.image, variables, {Fill::Zero}, kOriginalsLimit), stop);
  const std::string order = readFile(folder_ / "order");
  for (const llvm::StringRef name : llvm::split(order, '\n'))
    if (size_t site = 0;
        llvm::to_integer(name.split('.').first, site) && fs::exists(folder_ / (name.str() + ".1")))
      tracks.push_back({site, folder_ / (name.str() + ".0"), folder_ / (name.str() + ".1")});
}

}  // namespace gpu_reduce::capture
