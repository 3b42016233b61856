#include "languages/cxx/clang.h"

#include <gmock/gmock.h>

#include "languages/cxx/requests.h"

namespace gpu_reduce::cxx {
namespace {

TEST(Preamble, HasTheSystemHeadersThatNothingBeforeThemChanges) {
  const Unit unit{{{"/a.c",
                    "// A\n#include <a.h>\n/* B */ # include <b.h>\n#if C\n#include "
                    "<c.h>\n#endif\n#define _D\n#include <d.h>"}}};
  EXPECT_EQ(leadingIncludes(unit), "#include <a.h>\n#include <b.h>\n");
}

TEST(Preamble, IsSharedByUnitsThatStartAlike) {
  Clang clang;
  const auto preambleOf = [&](const std::string& text) {
    return clang.withPreamble(unitOf({{"a.c", Blob(text)}}, 0, "/")).preamble;
  };
  const std::string first = preambleOf("#include <stdio.h>\nint a;");
  EXPECT_TRUE(fs::exists(first));
  EXPECT_EQ(preambleOf("#include <stdio.h>\nint b;"), first);
  EXPECT_EQ(preambleOf("#include <no-such-header.h>\n"), "");
}

TEST(Clang, FormatsInTheStyleOfLlvm) {
  EXPECT_EQ(Clang().ask(Format{{"k.cu", "void f(int*p){*p=1;p[1]=2;}\n"}}),
            "void f(int *p) {\n  *p = 1;\n  p[1] = 2;\n}\n");
}

TEST(Clang, OutlivesARequestThatFails) {
  Clang clang;
  EXPECT_THROW(clang.ask(Precompile{{{{"/a.c", ""}}, {"-x", "klingon"}}}), Error);
  EXPECT_EQ(clang.ask(Format{{"a.c", "int  a;"}}), "int a;");
}

}  // namespace
}  // namespace gpu_reduce::cxx
