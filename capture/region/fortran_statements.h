// The Fortran that records, restores, moves and prints the data of a region: a statement in each
// string.
#pragma once

#include "capture/region/data.h"
#include "languages/directives/directives.h"
#include "support/command_line.h"

namespace gpu_reduce::capture {

/// Of the variables that the statements below use.
Words fortranScratch();

/// To and from the units `gr_out` and `gr_in`.
Words savingInFortran(const std::vector<Datum>& data);
Words loadingInFortran(const std::vector<Datum>& data);

Words actingInFortran(Action action, offload::Model model, const std::vector<Datum>& data);
/// Likewise, but without loops or scratch.
Words actingInFortran(Action action, offload::Model model, const std::vector<Value>& values);

/// An automatic array is taken to have its bounds already.
Words settingInFortran(const std::vector<Value>& values);

std::string fortranSubscript(const std::vector<int64_t>& indices);
std::string fortranBounds(const Value& array);

}  // namespace gpu_reduce::capture
