#include "languages/fortran/parser.h"

#include <gmock/gmock.h>

namespace gpu_reduce::fortran {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Program parse(const std::vector<std::pair<std::string, std::string>>& texts,
              const Words& flags = {}) {
  std::vector<Source> files;
  files.reserve(texts.size());
  for (const auto& [name, text] : texts)
    files.emplace_back(name, Blob(text)).flags.words = flags;
  return Parser("/nowhere").parse(files);
}

std::vector<std::string> spellAll(const Program& program, Kind kind) {
  std::vector<std::string> all;
  for (const Node& node : program.nodes)
    if (node.kind == kind)
      all.push_back(program.spell(node.tokens));
  return all;
}

const Symbol& symbolNamed(const Program& program, std::string_view name) {
  return program.symbols.at(std::ranges::find(program.symbols, name, &Symbol::name) -
                            program.symbols.begin());
}

TEST(FortranParser, FindsTokensWithoutBlanksInFixedForm) {
  const Program program = parse({{"a.f", R"(      REAL*8D1(10)
C a comment
      DO10I=1,10
      DO 10 J = 1,
     $  2
   10 D1(I)=1.D0+J
      IF(1.EQ.I)CALLF(D1)
      END
)"}});
  EXPECT_THAT(spellAll(program, Kind::Declaration), ElementsAre("REAL*8 D1(10)"));
  EXPECT_THAT(spellAll(program, Kind::Do),
              ElementsAre("DO 10 I = 1, 10 DO 10 J = 1, 2 10 D1(I) = 1.D0 + J",
                          "DO 10 J = 1, 2 10 D1(I) = 1.D0 + J"));
  EXPECT_THAT(spellAll(program, Kind::Guarded), ElementsAre("IF (1 .EQ. I) CALL F(D1)"));
  EXPECT_EQ(symbolNamed(program, "i").mentions.size(), 3);
  EXPECT_EQ(program.tokens[symbolNamed(program, "j").mentions.back()].line, 6);
}

TEST(FortranParser, NestsDirectivesWithWhatTheyGovern) {
  const Program program = parse({{"a.f90", R"(real :: a(4)
!$acc data &
!$acc& copy(a)
!$acc kernels loop
do i = 1, 4; a(i) = -1; end do
!$acc end kernels loop
!$acc end data
end
)"}});
  const std::string loop = "!$acc kernels loop do i = 1, 4 a(i) = -1 end do !$acc end kernels loop";
  EXPECT_THAT(spellAll(program, Kind::Region),
              ElementsAre("!$acc data copy(a) " + loop + " !$acc end data", loop));
  EXPECT_EQ(symbolNamed(program, "a").mentions.size(), 3);
}

TEST(FortranParser, ResolvesNamesAcrossFiles) {
  const Program program =
      parse({{"physics.f90", readFile("corpus/reports/acc-vector-local/physics.f90")},
             {"ocean.F90", readFile("corpus/reports/acc-vector-local/ocean.F90")}},
            {"-DCOLUMNS=7"});
  ASSERT_TRUE(program.unread.empty());
  EXPECT_EQ(program.evaluate(program.nodes[symbolNamed(program, "ncol").value]), 7);
  EXPECT_EQ(symbolNamed(program, "steps").mentions.size(), 2);

  const Symbol& mix = symbolNamed(program, "mix_column");
  EXPECT_EQ(mix.mentions.size(), 5);
  ASSERT_EQ(mix.dummies.size(), 2);
  const Symbol& field = program.symbols[mix.dummies[0]];
  EXPECT_TRUE(field.isArray() && field.has("inout"));
  EXPECT_EQ(program.spell(field.type), "real(wp)");
}

TEST(FortranParser, ReadsIncludesAndListsWhatItCannotRead) {
  const Program program = parse({{"n.inc", "integer, parameter :: n = 3\n"},
                                 {"a.f90", "include 'n.inc'\nprint *, n\nend\n"},
                                 {"b.f90", "subroutine s\nx = = 1\nend\n"}});
  EXPECT_TRUE(program.tokens.front().isIncluded);
  EXPECT_EQ(symbolNamed(program, "n").mentions.size(), 2);
  ASSERT_EQ(program.unread.size(), 2);
  EXPECT_THAT(program.unread[1].problem, HasSubstr("line 2"));
}

}  // namespace
}  // namespace gpu_reduce::fortran
