#include <fmt/core.h>

#include <sstream>

#include "languages/directives/lines.h"
#include "passes/fortran/layout.h"
#include "reducer/case_reader.h"
#include "reducer/search.h"
#include "support/temporary_folder.h"
#include "tests/passes/fortran/example.h"

namespace gpu_reduce::fortran {
namespace {

using testing::HasSubstr;

/// Interesting while every word is there.
struct HasWords : Oracle {
  explicit HasWords(Texts wanted) : words(std::move(wanted)) {}

  bool test(const Case& candidate, const std::stop_token& /*stop*/) override {
    std::string all;
    for (const Source& source : candidate.sources)
      all += source.text.view();
    return std::ranges::all_of(
        words, [&](const std::string& word) { return all.find(word) != std::string::npos; });
  }

  Texts words;
};

Case flattened(const Case& original) {
  const Fortran language(original);
  return apply(original, flattenSmallProgram(language.read(original)).at(0));
}

TEST(FortranLanguage, JoinsFilesOfBothFormsAndResolvesThePreprocessor) {
  const Case original{{
      {"n.h", Blob("#define N 3\n")},
      {"old.f", Blob("C comment\n      SUBROUTINE Old(A)\n      A=A+\n     1 1\n      END\n")},
      {"new.F90",
       Blob("#include \"n.h\"\n#if N > 2\nx = N; call Old(x)\n#else\nstop\n#endif\nend\n")},
  }};
  const Case result = flattened(original);
  ASSERT_EQ(result.sources.size(), 1);
  EXPECT_EQ(result.sources[0].text.view(),
            "SUBROUTINE Old(A)\n  A = A + 1\nEND\n\n  x = 3\n  call Old(x)\nend\n");
}

TEST(FortranLanguage, ContinuesLongLines) {
  const std::string words(150, 'w');
  for (const bool isFixed : {false, true}) {
    const std::string print = "print *, 'a " + words + "', 1, 2";
    const std::string directive =
        "!$acc update self(" + words.substr(90) + ", " + words.substr(95) + ")";
    const std::string text =
        lineOf(print, isFixed) + lineOf(directive, isFixed) + lineOf("end", isFixed);
    EXPECT_EQ(show(program(text, isFixed ? "a.f" : "a.f90")), print + "; " + directive + "; end");
  }
}

TEST(FortranLanguage, ShrinksAFileThatFlangCannotReadAsText) {
  const Case original{{{"a.f90", Blob("x = 1\ncall s(x)\ny = 2\nend\n")},
                       {"b.f90", Blob("subroutine s(x)\nx = = 1\nprint *, x\nend\n")}}};
  HasWords oracle({"call s", "= = 1"});
  const Case result = search(original, Fortran(original), oracle, {});
  ASSERT_EQ(result.sources.size(), 2);
  EXPECT_EQ(result.sources[0].text.view(), "  call s(x)\nend\n");
  EXPECT_THAT(std::string(result.sources[1].text.view()), testing::Not(HasSubstr("print")));
}

/// In upper case but for the preprocessor and the names of files, with CRLF, and with tabs.
std::string disguised(const std::string& text, bool isFixed) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#') && line.find("include") == std::string::npos)
      std::ranges::transform(line, line.begin(), [](unsigned char c) { return std::toupper(c); });
    if (const std::string indent(isFixed ? 6 : 2, ' '); line.starts_with(indent))
      line.replace(0, indent.size(), "\t");
    result += line + "\r\n";
  }
  return result;
}

/// What the passes and the clean-up make of a file, up to the case of letters.
Texts behaviourOf(const fs::path& file, const fs::path& folder) {
  Case original = readCase({{file}, {{"good", {"gfortran"}}, {"bad", {"gfortran"}}}});
  original.sources[0].flags.words = {"-I" + folder.string()};
  const Fortran language(original);
  const Subject subject = language.read(original);
  EXPECT_TRUE(subject.program.unread.empty()) << file;
  const Case flat =
      program(layOut(subject.program, 0, false), file.extension() == ".cuf" ? "a.cuf" : "a.f90");
  Texts behaviour = {offload::lowerCase(show(language.cleanUp(flat)))};
  for (const Pass& pass : language.passes(original, {}))
    if (!pass.info.name.starts_with("text-") && pass.info.name != "fortran-files")
      behaviour.push_back(fmt::format("{}: {}", pass.info.name, pass.edits().size()));
  return behaviour;
}

TEST(FortranLanguage, ReadsTheCorpusAlikeWithCrlfUpperCaseAndTabs) {
  const TemporaryFolder folder;
  int files = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(fs::absolute("corpus"))) {
    if (!Source(path).is(Lang::Fortran) || !Source(path).isUnit())
      continue;
    ++files;
    const fs::path copy = folder / path.filename();
    writeFile(copy, disguised(readFile(path), path.extension() == ".f"));
    EXPECT_EQ(behaviourOf(copy, path.parent_path()), behaviourOf(path, path.parent_path())) << path;
  }
  EXPECT_GE(files, 3);
}

}  // namespace
}  // namespace gpu_reduce::fortran
