#include "reducer/keep.h"

#include <algorithm>

#include "support/error.h"

namespace gpu_reduce {
namespace {

constexpr std::string_view kKeep = "gpu-reduce: keep", kEnd = "gpu-reduce: end";
constexpr size_t kNone = std::string_view::npos;

}  // namespace

KeptRegions::KeptRegions(const Case& of) {
  for (size_t index = 0; index < of.sources.size(); ++index) {
    const Source& source = of.sources[index];
    const std::string_view text = source.text.view();
    for (size_t keep = text.find(kKeep); keep != kNone;) {
      const size_t marker = text.find(kEnd, keep);
      if (marker == kNone)
        throw Error("{}:{}: '{}' has no end; add a comment '{}' after the code to keep",
                    source.path, 1 + std::ranges::count(text.substr(0, keep), '\n'), kKeep, kEnd);
      const size_t begin = text.rfind('\n', keep) + 1;
      const size_t end = std::min(text.find('\n', marker), text.size());
      regions_.push_back({index, begin, source.text.slice(begin, end - begin)});
      keep = text.find(kKeep, end);
    }
  }
}

bool KeptRegions::touch(size_t source, size_t begin, size_t end) const {
  return std::ranges::any_of(regions_, [&](const Region& region) {
    return region.source == source && begin < region.begin + region.text.size() &&
           end > region.begin;
  });
}

bool KeptRegions::touch(const Edit& edit) const {
  return std::ranges::any_of(edit.patches, [&](const Patch& patch) {
    return touch(patch.source, patch.begin, patch.end);
  });
}

bool KeptRegions::intactIn(const Case& candidate) const {
  return std::ranges::all_of(regions_, [&](const Region& region) {
    return std::ranges::any_of(candidate.sources, [&](const Source& source) {
      return source.text.view().find(region.text.view()) != kNone;
    });
  });
}

}  // namespace gpu_reduce
