#include "capture/triton.h"

#include <fmt/ranges.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <set>

namespace gpu_reduce::capture {
namespace {

using nlohmann::json;

constexpr const char* kOptions[] = {"num_warps", "num_stages", "num_ctas"};

/// Empty if there is none.
json objectIn(const fs::path& path) {
  const json read = fs::exists(path) ? json::parse(readFile(path), nullptr, false) : json();
  return read.is_object() ? read : json::object();
}

/// What the autotuner has chosen for a kernel with these options, if that is plain. It keeps a file
/// of pairs, of a configuration and its times, for each shape of the arguments.
json tunedConstants(const fs::path& cache, const std::string& kernel, const json& options) try {
  std::set<json> chosen;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache)) {
    const json tried =
        objectIn(entry.path() / (kernel + ".autotune.json")).value("configs_timings", json());
    const auto best = std::ranges::min_element(tried, {}, [](const json& pair) { return pair[1]; });
    if (best != tried.end() && std::ranges::all_of(kOptions, [&](const char* option) {
          return best->at(0).at(option) == options.at(option);
        }))
      chosen.insert(best->at(0).at("kwargs"));
  }
  return chosen.size() == 1 ? *chosen.begin() : json::object();
} catch (const json::exception&) {
  return json::object();
}

std::string stringIn(const json& options, const char* key) {
  return options.contains(key) && options[key].is_string() ? options[key].get<std::string>() : "";
}

std::string describe(const json& options, const json& constants) {
  Words settings;
  for (const auto& [name, value] : constants.items())
    settings.push_back(name + "=" + value.dump());
  for (const char* option : kOptions)
    if (options.contains(option))
      settings.push_back(fmt::format("{}={}", option, options[option].dump()));
  const std::string version = stringIn(options, "triton_version");
  return fmt::format("Triton{}{}{}{}", version.empty() ? "" : " ", version,
                     settings.empty() ? "" : " with ", fmt::join(settings, ", "));
}

}  // namespace

fs::path tritonCacheOf(const PausedLaunch& launch) {
  if (std::string folder = launch.variable("TRITON_CACHE_DIR"); !folder.empty())
    return folder;
  const std::string home = launch.variable("TRITON_HOME");
  return fs::path(home.empty() ? launch.variable("HOME") : home) / ".triton/cache";
}

std::optional<TritonKernel> findInTritonCache(const fs::path& cache, const std::string& kernel,
                                              std::string_view cubin) {
  constexpr size_t kLongestName = 150;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache, absent)) {
    const std::string stem = entry.path() / kernel.substr(0, kLongestName);
    if (!fs::exists(stem + ".cubin", absent) || !fs::exists(stem + ".ptx", absent) ||
        !readFile(stem + ".cubin").starts_with(cubin))
      continue;
    const json options = objectIn(stem + ".json");
    TritonKernel found{readFile(stem + ".ptx"), splitCommandLine(stringIn(options, "ptx_options")),
                       describe(options, tunedConstants(cache, kernel, options))};
    if (options.value("enable_fp_fusion", json()) == false)
      found.ptxasOptions.emplace_back("--fmad=false");
    return found;
  }
  return std::nullopt;
}

}  // namespace gpu_reduce::capture
