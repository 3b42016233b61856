#include "oracles/execution/symbols.h"

#include <gmock/gmock.h>

namespace gpu_reduce {
namespace {

using testing::ElementsAre;

TEST(Symbols, TellTheLambdasOfOneFunctionApart) {
  const std::vector<std::string> clangs = {"_ZL6forallIZ4stepiEUliE_EviT_",
                                           "_ZL6forallIZ4stepiEUliE0_EviT_"};
  EXPECT_THAT(symbolsCalled("_Z6forallIZ4stepiEUliE_EviT_", clangs), ElementsAre(clangs[0]));
  EXPECT_THAT(symbolsCalled("_Z6forallIZ4stepiEUliE0_EviT_", clangs), ElementsAre(clangs[1]));
}

TEST(Symbols, MatchVariablesThatOnlyOneUnitSees) {
  const std::vector<std::string> clangs = {"_ZL4salt", "_ZN12_GLOBAL__N_14keysE"};
  for (const char* salt : {"salt", "__nv_static_25__bc59c2c7_4_v_cu_944e1d28_salt"})
    EXPECT_THAT(symbolsCalled(salt, clangs), ElementsAre(clangs[0]));
  EXPECT_THAT(symbolsCalled("_ZN36_INTERNAL_e22e7bb7_6_sim_cu_c34f3d1138_GLOBAL__N__e22e7bb7_6_"
                            "sim_cu_c34f3d114keysE",
                            clangs),
              ElementsAre(clangs[1]));
}

TEST(Symbols, LoseTheUnitOfAStaticKernel) {
  const std::string symbol = "__nv_static_24__a771511d_7_main_cu_main__Z3runPj";
  EXPECT_EQ(demangled(symbol), "run(unsigned int*)");
  EXPECT_EQ(baseName(symbol), "run");
  EXPECT_THAT(symbolsCalled(symbol, {"_ZL3runPi", "_ZL3runPj"}), ElementsAre("_ZL3runPj"));
}

}  // namespace
}  // namespace gpu_reduce
