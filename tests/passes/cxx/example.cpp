#include "tests/passes/cxx/example.h"

#include <sstream>

#include "languages/cxx/requests.h"
#include "passes/cxx/clean_up.h"

namespace gpu_reduce::cxx {

Case program(const std::string& text, const std::string& name) { return {{{name, Blob(text)}}}; }

Case kernel(const std::string& text, std::vector<Argument> arguments, uint32_t threads) {
  Setup setup{.folder = fs::absolute("corpus/reports/rotate")};
  setup.good.compile = {"clang++ --cuda-gpu-arch=sm_80 -nocudainc -include {case}/bare_cuda.h"};
  return {{{"k.cu", Blob(text)}},
          Launch{.block = {threads}, .arguments = std::move(arguments)},
          std::make_shared<Setup>(setup)};
}

Trace::Site& siteAt(Trace& trace, const Case& of, std::string_view text) {
  return trace.sites[of.sources[0].text.view().find(text)];
}

std::string show(const Case& of) {
  const File file{of.sources[0].path, std::string(of.sources[0].text.view())};
  std::istringstream words(Clang::shared()->ask(Format{file}));
  std::string line;
  for (std::string word; words >> word;)
    line += (line.empty() ? "" : " ") + word;
  return line;
}

std::vector<Case> casesOf(PassFunction pass, const Case& input, const Trace& trace) {
  const Reader reader(input);
  const Program parsed = reader.read(input);
  for (const Problem& problem : parsed.trees[0]->problems)
    ADD_FAILURE() << problem.message;
  std::vector<Case> cases;
  for (const Edit& edit : pass(parsed.subjects(trace)[0]))
    if (const std::optional<Program> candidate = reader.tryRead(apply(input, edit)))
      cases.push_back(candidate->current);
  return cases;
}

Texts candidates(PassFunction pass, const Case& input, const Trace& trace) {
  const std::shared_ptr<Clang> staysWarm = Clang::shared();
  Texts texts;
  for (const Case& candidate : casesOf(pass, input, trace))
    texts.push_back(show(candidate));
  return texts;
}

Texts cleanCandidates(PassFunction pass, const Case& input, const Trace& trace) {
  const Reader reader(input);
  Texts texts;
  for (const Case& candidate : casesOf(pass, input, trace))
    texts.push_back(show(cleanUp(reader, candidate)));
  return texts;
}

}  // namespace gpu_reduce::cxx
