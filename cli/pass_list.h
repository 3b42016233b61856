// The passes by name, for --list-passes and --remove-pass.
#pragma once

#include <functional>
#include <map>

#include "cli/options.h"
#include "reducer/search.h"

namespace gpu_reduce::cli {

/// Descriptions by name.
using PassList = std::map<std::string_view, std::string_view>;

PassList passesFor(const Case& subject, const Language& language);

/// The names that --remove-pass gives. One that is not among the `known` gets a note.
PassNames removedPasses(const Options& options, const std::function<PassList()>& known);

}  // namespace gpu_reduce::cli
