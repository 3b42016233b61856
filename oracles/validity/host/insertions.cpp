#include "oracles/validity/host/insertions.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstring>

namespace gpu_reduce {

void Insertions::add(size_t at, const std::string& lines) {
  const std::string_view text = source_.text.view();
  if (source_.isFixedForm() && at > 0 && text[at - 1] != '\n')
    at = std::min(text.find('\n', at), text.size() - 1) + 1;
  lines_[at] += lines;
}

Blob Insertions::result() const {
  std::string result;
  size_t copied = 0, line = 1;
  for (const auto& [at, lines] : lines_) {
    const std::string_view before = source_.text.view().substr(copied, at - copied);
    // An expansion of macros says which line follows.
    llvm::StringRef counted = before;
    if (const size_t mark = counted.rfind("\n#line "); mark != counted.npos) {
      counted = counted.substr(mark + std::strlen("\n#line "));
      counted.consumeInteger(10, line);
      --line;
    }
    line += counted.count('\n');
    result += fmt::format("{}\n{}# {} \"{}\"\n", before, lines, line, source_.path);
    copied = at;
  }
  return Blob(result.append(source_.text.view().substr(copied)));
}

}  // namespace gpu_reduce
