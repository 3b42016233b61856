#include "oracles/scripts/interestingness.h"

#include <spdlog/spdlog.h>

#include "support/temporary_folder.h"

namespace gpu_reduce {

void Interestingness::write(const Case& candidate, const fs::path& folder) const {
  writeFiles(folder, settings_.companions);
  for (const Source& source : candidate.sources) {
    writeFile(folder / source.path, source.text.view());
    if (const auto mode = settings_.permissions.find(source.path);
        mode != settings_.permissions.end())
      fs::permissions(folder / source.path, mode->second);
  }
}

Finished Interestingness::run(const Case& candidate, const std::stop_token& stop) const {
  TemporaryFolder root;
  if (settings_.keepFolders)
    root.keep();
  write(candidate, root / "test");
  fs::create_directory(root / "tmp");
  ++runs_;
  const Finished finished = runToEnd({settings_.command, root / "test", {{"TMPDIR", root / "tmp"}}},
                                     settings_.timeLimit, stop);
  spdlog::debug("{}: exit {}, signal {}, {:.3f} s", root.path().native(), finished.exit.code,
                finished.exit.signal, finished.time.count());
  return finished;
}

void Interestingness::saveExtra(const Case& candidate) {
  fs::path folder;
  do
    folder = fmt::format("cvise_extra_{:04}", extras_++);
  while (!fs::create_directory(folder));
  write(candidate, folder);
  spdlog::info("saved a candidate that is also interesting in {}", folder.native());
}

bool Interestingness::test(const Case& candidate, const std::stop_token& stop) {
  if (const std::optional<bool> known = verdicts_.find(candidate.hash()))
    return *known;
  const Finished finished = run(candidate, stop);
  if (finished.timedOut)
    spdlog::warn("a test timed out after {} s", settings_.timeLimit.count());
  else if (finished.exit.signal == 0 && finished.exit.code == settings_.alsoInteresting)
    saveExtra(candidate);
  if (settings_.remember)
    verdicts_.insert(candidate.hash(), finished.succeeded(), 0);
  return finished.succeeded();
}

}  // namespace gpu_reduce
