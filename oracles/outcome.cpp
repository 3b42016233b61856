#include "oracles/outcome.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace gpu_reduce {

Reads& Reads::operator+=(const Reads& more) {
  opened.insert(more.opened.begin(), more.opened.end());
  lookedAt.insert(more.lookedAt.begin(), more.lookedAt.end());
  writtenTo.insert(more.writtenTo.begin(), more.writtenTo.end());
  return *this;
}

std::string transcriptOf(const Outcome& outcome, const Words& files) {
  std::string text = outcome.output + outcome.errors;
  for (const std::string& name : files) {
    const auto file = outcome.files.find(name);
    if (file == outcome.files.end())
      continue;
    if (!text.empty() && !text.ends_with('\n'))
      text += '\n';
    const Blob& content = file->second.content;
    if (!file->second.isText())
      text += fmt::format("{}: {} bytes, with the hash {:016x}\n", name, content.size(),
                          content.hash().low);
    else
      for (const llvm::StringRef line :
           llvm::split(llvm::StringRef(content.view()).rtrim('\n'), '\n'))
        text += fmt::format("{}: {}\n", name, line.str());
  }
  return text;
}

std::string describeEnding(const Outcome& outcome) {
  constexpr std::string_view kVerbs[] = {
      "finishes", "faults: ", "hangs: ", "crashes its compiler: ", "cannot run: "};
  // A report has a compiler's stack.
  const std::string details = outcome.details.substr(0, outcome.details.find("\nStack dump:"));
  return fmt::format("{}{}{}{}", kVerbs[static_cast<size_t>(outcome.ending)], outcome.cause,
                     details.empty() ? "" : "\n", details);
}

}  // namespace gpu_reduce
