// The form that each vendor's tracker asks for, and how to file it.
#pragma once

#include "report/render/wording.h"

namespace gpu_reduce::report {

/// "nvidia", "llvm" or "gcc".
std::optional<Vendor> vendorNamed(std::string_view name);

struct Form {
  std::string title;
  Files files;  ///< report.md, and what else the tracker wants.
};

Form fillInForm(const Facts& facts, Vendor vendor);

/// What the user must do to file the report in that folder: a link or a command.
std::string howToFile(Vendor vendor, const std::string& title, const fs::path& folder);

}  // namespace gpu_reduce::report
