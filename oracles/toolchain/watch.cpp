#include "oracles/toolchain/watch.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "oracles/toolchain/preload/protocol.h"

namespace gpu_reduce {
namespace {

/// The kernel starts a script as its interpreter, perhaps one option, and the script's path.
Words withoutInterpreter(Words words, std::string_view executed) {
  for (size_t i = 1; i < std::min<size_t>(words.size(), 3) && words[0] != executed; ++i)
    if (words[i] == executed)
      words.erase(words.begin(), words.begin() + i);
  return words;
}

/// The compiler that GCC's mkoffload starts looks for its own folders relative to the user's.
bool isBelowMkoffload(size_t process, const Activity& activity) {
  const std::optional<size_t> caller = activity.processes[process].caller;
  return caller && (fs::path(activity.processes[*caller].binary).filename() == "mkoffload" ||
                    isBelowMkoffload(*caller, activity));
}

}  // namespace

Watch::Watch(Command& command, const std::vector<fs::path>& folders) {
  writeFile(folder_ / "log", "");
  preloadLibrary(command, "libgpu-reduce-watch.so");
  Environment& variables = command.environment;
  variables[preload::kLog] = folder_ / "log";
  variables[preload::kCaller] = std::string(preload::kNameLength, '0');
  for (const fs::path& folder : folders)
    variables[preload::kFolders] += (folder / "").native() + "\n";
  // Python would read its cache in place of a module, and leave one beside it.
  variables.emplace("PYTHONPYCACHEPREFIX", folder_.path());
}

Activity Watch::activity() const {
  const std::string log = readFile(folder_ / "log");
  llvm::StringRef rest = log;
  const auto next = [&] {
    return std::exchange(rest, rest.split('\0').second).split('\0').first.str();
  };
  Activity activity;
  std::map<std::string, size_t> byName;
  while (!rest.empty()) {
    const std::string head = next();
    const auto event = static_cast<preload::Event>(head[0]);
    const std::string name = llvm::StringRef(head).substr(1).str();
    if (event == preload::Started) {
      Activity::Process& process = activity.processes.emplace_back();
      if (const auto caller = byName.find(next()); caller != byName.end())
        process.caller = caller->second;
      process.folder = next();
      const std::string executed = next();
      process.binary = next();
      for (long left = std::strtol(next().c_str(), nullptr, 10); left > 0 && !rest.empty(); --left)
        process.words.push_back(next());
      process.words = withoutInterpreter(std::move(process.words), executed);
      byName[name] = activity.processes.size() - 1;
      continue;
    }
    const fs::path path = normal(next());
    if (event == preload::Missed && byName.contains(name) &&
        isBelowMkoffload(byName[name], activity))
      continue;
    (event == preload::Opened     ? activity.opened
     : event == preload::LookedAt ? activity.lookedAt
     : event == preload::Missed   ? activity.missed
                                  : activity.written)
        .insert(path);
    if (event == preload::Opened && byName.contains(name))
      activity.processes[byName[name]].opened.insert(path);
  }
  return activity;
}

}  // namespace gpu_reduce
