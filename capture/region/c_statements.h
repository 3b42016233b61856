// The C that records, restores, moves and prints the data of a region. It is C++ too.
#pragma once

#include "capture/region/data.h"
#include "languages/directives/directives.h"

namespace gpu_reduce::capture {

/// Each defines `gr_bounds`, which finds the object that a pointer leads into: through the address
/// sanitizer, or among those that the replay has allocated.
std::string preludeOfRecording();
std::string preludeOfReplay();

/// To and from the files `gr_out` and `gr_in`.
std::string savingInC(const std::vector<Datum>& data);
std::string loadingInC(const std::vector<Datum>& data);

std::string actingInC(Action action, offload::Model model, const std::vector<Datum>& data);
/// Likewise, but with constant bounds.
std::string actingInC(Action action, offload::Model model, const std::vector<Value>& values);

std::string settingInC(const std::vector<Value>& values, bool isCxx);

std::string cSubscript(const std::vector<int64_t>& indices);

}  // namespace gpu_reduce::capture
