#include "languages/fortran/modules.h"

#include <algorithm>
#include <functional>
#include <map>

namespace gpu_reduce::fortran {

Modules modulesOf(const Outline& outline) {
  Modules modules;
  for (const Outline::Part& part : outline.parts) {
    if (part.kind != Kind::Module && part.kind != Kind::Use)
      continue;
    std::vector<std::string> words;
    for (Index token = part.tokens.first; token < part.tokens.end; ++token)
      if (outline.tokens[token].kind != Token::Kind::Number || !words.empty())
        words.push_back(outline.tokens[token].text);
    const auto colons = std::ranges::find(words, "::");
    if (words[0] == "module") {
      modules.defined.insert(words.back());
    } else if (words[0] == "submodule") {  // submodule (ancestor[:parent]) name
      modules.used.insert({words[2], words.end()[-3]});
      modules.defined.insert(words.back());
    } else if (words[0] == "use") {
      modules.used.insert(colons == words.end() ? words[1] : colons[1]);
    }
  }
  return modules;
}

std::vector<Source> inBuildOrder(const std::vector<Source>& sources, const Parser& flang) {
  std::vector<Modules> modules(sources.size());
  std::map<std::string, size_t> homes;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].is(Lang::Fortran))
      modules[i] = modulesOf(*flang.outline(sources[i], sources));
    for (const std::string& name : modules[i].defined)
      homes.emplace(name, i);
  }
  std::vector<Source> ordered;
  std::vector<bool> isVisited(sources.size());
  const std::function<void(size_t)> visit = [&](size_t source) {
    if (isVisited[source])
      return;
    isVisited[source] = true;
    for (const std::string& name : modules[source].used)
      if (const auto home = homes.find(name); home != homes.end())
        visit(home->second);
    ordered.push_back(sources[source]);
  };
  for (size_t i = 0; i < sources.size(); ++i)
    visit(i);
  return ordered;
}

}  // namespace gpu_reduce::fortran
