#include "report/diagnose/machine.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <set>

#include "report/diagnose/tools.h"
#include "support/process.h"

namespace gpu_reduce::report {

std::vector<GpuModel> listGpus(const std::stop_token& stop) {
  if (findProgram("nvidia-smi").empty())
    return {};
  const Finished query =
      runToEnd({{"nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"}},
               Seconds(20), stop);
  static const RE2 row("(.+), (\\S+)");
  std::vector<GpuModel> gpus;
  re2::StringPiece rest(query.output);
  for (GpuModel gpu; query.succeeded() && RE2::FindAndConsume(&rest, row, &gpu.name, &gpu.driver);)
    gpus.push_back(gpu);
  return gpus;
}

Machine describeMachine(const std::stop_token& stop) {
  Machine machine{.toolkit = versionOf("ptxas", stop)};
  if (const std::vector<GpuModel> gpus = listGpus(stop); !gpus.empty()) {
    machine.gpu = gpus[0].name;
    machine.driver = gpus[0].driver;
  }
  utsname kernel{};
  uname(&kernel);
  std::string system = kernel.sysname;
  if (fs::exists("/etc/os-release"))
    RE2::PartialMatch(readFile("/etc/os-release"), "PRETTY_NAME=\"(.*)\"", &system);
  machine.system = system + ", " + kernel.machine;
  return machine;
}

std::vector<fs::path> namesakesIn(const fs::path& folder, const std::string& program) {
  const std::string name = plainName(program);
  std::vector<fs::path> found;
  std::error_code unreadable;
  for (const fs::path& entry : fs::directory_iterator(folder, unreadable))
    if (entry.filename().native().starts_with(name) &&
        familyOf(entry.native()) == familyOf(program) && plainName(entry.native()) == name &&
        access(entry.c_str(), X_OK) == 0 && !fs::is_directory(entry))
      found.push_back(fs::absolute(entry));
  llvm::sort(found);
  return found;
}

std::vector<fs::path> namesakesOnPath(const std::string& program) {
  const char* path = std::getenv("PATH");
  std::set<fs::path> files;
  std::vector<fs::path> found;
  for (const llvm::StringRef folder : llvm::split(path ? path : "", ':'))
    for (const fs::path& namesake : namesakesIn(folder.str(), program))
      if (files.insert(fs::canonical(namesake)).second)
        found.push_back(namesake);
  return found;
}

}  // namespace gpu_reduce::report
