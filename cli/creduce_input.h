// The test and the files that a command line for creduce names.
#pragma once

#include "cli/options.h"
#include "oracles/scripts/interestingness.h"

namespace gpu_reduce::cli {

/// A folder stands for all files below it.
std::vector<fs::path> filesAmong(const std::vector<fs::path>& paths);

/// Whether the file is the test, or a script that its commands run.
bool isOfTest(const fs::path& file, const Options& options);

/// Throws an Error if the test cannot be run. Those of the files that are of the test get a copy in
/// its folder.
Interestingness::Settings settingsOf(const Options& options, const std::vector<fs::path>& files);

/// Reads the files, and makes sure that the test tells them from empty ones.
Case tryOut(const Interestingness& test, const std::vector<fs::path>& files, const Options& options,
            const std::stop_token& stop);

}  // namespace gpu_reduce::cli
