#include "capture/callees.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "oracles/execution/symbols.h"
#include "oracles/validity/ptx/checked_build.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

Case including(Case unit, const Source& other) {
  Source& source = unit.sources[0];
  const fs::path& base = unit.setup->base;
  const fs::path name =
      relativeTo(normal(base / source.path).parent_path(), normal(base / other.path));
  source.text = Blob(fmt::format("{}\n#include \"{}\"\n", source.text.view(), name.native()));
  return unit;
}

/// The functions that its kernels reach, and that it only declares. Nothing if it does not compile.
std::optional<Words> undefinedIn(const Case& unit, const std::stop_token& stop) try {
  const auto build = CheckedBuilder().build(unit, /*withSites=*/false, stop);
  Words names;
  for (const ptx::Function& function : build->module().functions)
    if (!function.isDefined)
      names.emplace_back(function.name);
  return names;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Case withCallees(Case unit, const Case& program, const std::stop_token& stop) {
  const auto isOther = [&](const Source& source) {
    return source.isUnit() && source.is(Lang::Cuda) && source.path != unit.sources[0].path;
  };
  if (llvm::none_of(program.sources, isOther))
    return unit;
  for (const std::string& callee : undefinedIn(unit, stop).value_or(Words())) {
    for (const Source& other : llvm::make_filter_range(program.sources, isOther)) {
      if (!llvm::StringRef(other.text.view()).contains(baseName(callee)))
        continue;
      const Case joined = including(unit, other);
      if (const auto left = undefinedIn(joined, stop); left && !llvm::is_contained(*left, callee))
        return withCallees(joined, program, stop);
    }
  }
  return unit;
}

}  // namespace gpu_reduce::capture
