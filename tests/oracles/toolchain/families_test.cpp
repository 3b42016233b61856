#include "oracles/toolchain/families.h"

#include <gmock/gmock.h>

#include "oracles/toolchain/crash.h"
#include "support/command_line.h"

namespace gpu_reduce {
namespace {

std::string completed(std::string_view line) {
  return joinCommandLine(completeCommand(splitCommandLine(line), Goal::Kernel, {"a", "b"}, "o"));
}

TEST(Families, AreKnownUnderAnyPathOrVersion) {
  for (const char* name :
       {"/opt/cuda-12.8/bin/ptxas", "ptxas-blackwell", "clang++-14", "x86_64-linux-gnu-gcc-12"})
    EXPECT_NE(familyOf(name), nullptr) << name;
  EXPECT_EQ(familyOf("ptxas-wrapper.sh"), nullptr);
}

TEST(Families, AddOnlyWhatTheLineLacks) {
  EXPECT_EQ(completed("ptxas -O3"), "ptxas -O3 a b -o o");
  EXPECT_EQ(completed("nvcc"), "nvcc -cubin a b -o o");
  EXPECT_EQ(completed("nvcc -ptx {in}"), "nvcc -ptx a b -o o");
  EXPECT_EQ(completed("mine {in} --to={out}"), "mine a b --to=o");
}

TEST(Crash, IsTheSameWhereverInTheInputItHappens) {
  const auto signature = [](int code, const char* text) {
    return crashSignature({.exit = {code}, .errors = text});
  };
  EXPECT_EQ(signature(1, "k.ptx:3: error: no such register"), std::nullopt);
  EXPECT_EQ(signature(4, "k.cu:3:1: internal compiler error: in fold"),
            signature(4, "k.cu:88:2: internal compiler error: in fold"));
  EXPECT_NE(signature(4, "internal compiler error: in fold"),
            signature(4, "internal compiler error: in emit"));
  EXPECT_EQ(signature(4, "a.F08:9:1: internal compiler error: in f, at expr.cc:12"),
            "FILE: internal compiler error: in f, at expr.cc:#");
  for (const char* harmless :
       {"", "k.cu(3): warning: x is unused", "k.c:3: unused\n  int x;\n   ^"})
    EXPECT_EQ(signature(139, harmless), "Segmentation fault");
  EXPECT_EQ(signature(134, "free(): invalid size"), "Aborted: free(): invalid size");
}

}  // namespace
}  // namespace gpu_reduce
