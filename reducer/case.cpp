#include "reducer/case.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace gpu_reduce {

std::string_view nameOf(Device device) {
  constexpr std::string_view kNames[] = {"gpu", "interpreter", "host"};
  return kNames[static_cast<size_t>(device)];
}

void Setup::makeRoomFor(const fs::path& path) {
  const fs::path working = workingFolder();
  while (*normal(directory / path).begin() == ".." && root.has_relative_path()) {
    root = root.parent_path();
    directory = relativeTo(root, working);
  }
}

std::set<fs::path> Setup::namedPaths() const {
  Words words;
  for (const Side* side : {&good, &bad}) {
    for (const std::string& line : side->compile)
      llvm::append_range(words, splitCommandLine(line));
    llvm::append_range(words, llvm::make_second_range(side->environment));
  }
  std::set<fs::path> paths;
  for (const std::string& word : words) {
    for (size_t at = 0; (at = word.find(kCaseFolder, at)) != word.npos;) {
      // The path is the rest of the word, unless the word is a script or a list.
      const std::string rest = word.substr(at += kCaseFolder.size());
      for (const std::string& tail :
           {rest, rest.substr(0, rest.find_first_of(" \t\n'\":;,|<>)"))}) {
        if (std::error_code absent; fs::exists(folder.native() + tail, absent)) {
          paths.insert(normal(folder.native() + tail));
          break;
        }
      }
    }
  }
  return paths;
}

Environment Setup::variablesOf(const Side& side) const {
  Environment variables = side.environment;
  for (auto& [name, value] : variables)
    value = substitute(value, kCaseFolder, folder.native());
  return variables;
}

bool Case::has(Lang language) const {
  return std::ranges::any_of(sources, [&](const Source& source) { return source.is(language); });
}

bool Case::hasNoFloats() const {
  return launch && std::ranges::none_of(launch->arguments, [](const Argument& argument) {
           return argument.isBuffer && isFloat(argument.type);
         });
}

Hash Case::sourcesHash() const {
  Hasher hasher;
  for (const Source& source : sources)
    hasher.add(source.contextHash()).add(source.text.hash());
  return hasher.finish();
}

Hash Case::hash() const {
  return Hasher().add(sourcesHash()).add(launch ? launch->hash() : Hash()).finish();
}

}  // namespace gpu_reduce
