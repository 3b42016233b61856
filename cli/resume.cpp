#include "cli/resume.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "reducer/case_reader.h"
#include "support/error.h"
#include "support/output_folder.h"

namespace gpu_reduce::cli {
namespace {

/// Empty unless the folder has a result.json with an object.
nlohmann::json summaryIn(const fs::path& folder) {
  auto summary =
      nlohmann::json::parse(std::ifstream(OutputFolder::wholeIn(folder) / "result.json"), nullptr,
                            /*allow_exceptions=*/false);
  return summary.is_object() ? summary : nlohmann::json::object();
}

}  // namespace

std::string fingerprintOf(const Case& stated) {
  Hasher hasher;
  hasher.add(stated.hash());
  for (const Side* side : {&stated.setup->good, &stated.setup->bad})
    hasher.add(side->compile);
  // The sources of a project are among its files.
  for (const auto& [name, file] : stated.setup->invocation.files)
    if (kindOf(name).language != Lang::Text)
      hasher.add(name).add(file.content.hash());
  return fmt::format("{:016x}", hasher.finish().low);
}

std::string fingerprintIn(const fs::path& folder) {
  const nlohmann::json input = summaryIn(folder)["input"];
  return input.is_string() ? input.get<std::string>() : "";
}

bool holdsUnfinished(const std::string& fingerprint, const fs::path& folder) {
  return OutputFolder::isOne(folder) && fingerprintIn(folder) == fingerprint &&
         summaryIn(folder)["complete"] == false;
}

std::optional<EarlierResult> earlierResult(const std::string& fingerprint,
                                           const fs::path& folder) try {
  if (!holdsUnfinished(fingerprint, folder))
    return std::nullopt;
  const nlohmann::json summary = summaryIn(folder), &original = summary.at("original");
  EarlierResult earlier{readCase({.paths = {folder}}), summary.at("verdict")};
  earlier.original.units = original.value("tokens", original.value("instructions", uint64_t{0}));
  earlier.original.threads = original.at("threads");
  earlier.original.dataBytes = original.at("bytes");
  return earlier;
} catch (const std::exception&) {
  return std::nullopt;
}

fs::path sourceFolderOf(const fs::path& folder) { return normal(folder) += ".source"; }

}  // namespace gpu_reduce::cli
