// Cases that are trees, with their own builds or with lines as people paste them.
#include <llvm/ADT/StringRef.h>

#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Prints 4, and 16 if badcc has built it. Two of its sources have one name.
class Project : public CommandTest {
 protected:
  Project() {
    writeBadcc("badcc");
    write("case/include/model.h", "int half(int);\nint start(void);\n");
    write("case/src/scale.h", "#define SHIFT 1\n");
    write("case/src/a/util.c",
          "#  include \"../scale.h\"\nint half(int x) { return x >> SHIFT; }\n");
    write("case/src/b/util.c", "int start(void) { return START; }\n");
    write("case/src/main.c",
          "#include <stdio.h>\n#include <model.h>\nint main(void) { printf(\"%d\\n\", "
          "half(start())); }\n");
    write("case/docs/secret.txt", "secret");
  }

  void writeMakefile() const {
    write("case/Makefile", R"(model: src/main.o src/a/util.o src/b/util.o
	$(CC) $^ -o $@
src/b/util.o: CFLAGS = -DSTART=8
%.o: %.c
	$(CC) -Iinclude $(CFLAGS) -c $< -o $@
)");
  }

  Finished inCase(const Words& words) const {
    Command inside = command(words);
    inside.folder /= "case";
    inside.environment["LOG"] = folder / "log";
    return runToEnd(inside, Seconds(900));
  }

  void expectPlainResult(const std::string& good, const std::string& bad,
                         const std::string& executable) const {
    const std::string before = allIn("case");
    const Finished finished = inCase(
        {"reduce", ".", "--good", good, "--bad", bad, "--executable", executable, "-o", "../out"});
    ASSERT_EQ(finished.exit.code, 0) << finished.errors;
    EXPECT_EQ(allIn("case"), before);
    EXPECT_THAT(namesIn("out"),
                ElementsAre("case.toml", "result.json", testing::EndsWith(".c"), "tools/badcc"));
    EXPECT_THAT(read("out/case.toml"), Not(HasSubstr("make")));
    fs::remove_all(folder / "case");
    fs::remove(folder / "badcc");
    const nlohmann::json result = check("out");
    EXPECT_EQ(result["verdict"], "mismatch");
    EXPECT_EQ(result["validity"], "sanitized");
  }
};

TEST_F(Project, SourcesAreFoldersOrPatternsAndIncludesAreFound) {
  for (const char* sources : {"'src'", "'src/**/*.c'"}) {
    write("case/case.toml", fmt::format(R"(sources = [{}]
good.compile = "gcc -Iinclude -DSTART=8"
bad.compile = "../badcc -Iinclude -DSTART=8 {{in}} -o {{out}}"
)",
                                        sources));
    fs::remove_all(folder / "out");
    EXPECT_EQ(reduce({"--time-limit", "0", "--remove-pass", "settings"})["verdict"], "mismatch");
    EXPECT_THAT(namesIn("out"), testing::IsSupersetOf({"src/a/util.c", "src/b/util.c",
                                                       "src/scale.h", "include/model.h"}));
    EXPECT_THAT(allIn("out"), Not(HasSubstr("secret")));
  }
}

TEST_F(Project, LeavesMakeBehind) {
  writeMakefile();
  expectPlainResult("make CC=gcc", "make CC=../badcc", "model");
}

TEST_F(Project, RebuildsOnlyWhatChangesWhileItKeepsItsBuild) {
  writeMakefile();
  const Finished finished =
      inCase({"reduce", ".", "--good", "make CC=gcc", "--bad", "make CC=../badcc", "--executable",
              "model", "-o", "../out", "--remove-pass", "settings", "--report"});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  const std::string lines = read("log");
  const auto times = [&](const char* words) { return llvm::StringRef(lines).count(words); };
  EXPECT_LT(times("-c src/b/util.c"), times("-o model"));
  EXPECT_THAT(allIn("out"), AllOf(HasSubstr("make CC="), Not(HasSubstr("secret"))));
  EXPECT_EQ(runToEnd({{"sh", folder / "out/run.sh"}}, Seconds(60)).exit.code, 1);
}

TEST_F(Project, LeavesCMakeBehind) {
  write("case/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(model C)
add_library(parts src/a/util.c src/b/util.c)
target_compile_definitions(parts PRIVATE START=8)
add_executable(model src/main.c)
target_include_directories(model PRIVATE include)
target_link_libraries(model parts)
)");
  const auto with = [](const std::string& compiler) {
    return "cmake -B build -DCMAKE_C_COMPILER=" + compiler + " && cmake --build build";
  };
  expectPlainResult(with("gcc"), with("{case}/../badcc"), "build/model");
}

TEST_F(Project, IsBuiltAfreshThoughItHoldsAnOldBuild) {
  writeMakefile();
  ASSERT_TRUE(runToEnd({{"make", "CC=gcc"}, folder / "case"}, Seconds(60)).succeeded());
  EXPECT_EQ(inCase({"check", ".", "--good", "make CC=gcc", "--bad", "make CC=../badcc",
                    "--executable", "model"})
                .exit.code,
            0);
}

TEST_F(Project, TakesNoFolderThatGccLooksForWhileItOffloads) {
  NEEDS("x86_64-linux-gnu-accel-nvptx-none-gcc-12");
  write("lib/large", "");
  fs::resize_file(folder / "lib/large", uint64_t{3} << 30);
  write("a/b/p.c",
        "int main(void) {\n  int x = 1;\n#pragma acc serial copy(x)\n  x = 0;\n  return x;\n}\n");
  write("a/b/Makefile", "p: p.c\n\tgcc -fopenacc $(FLAGS) p.c -o p\n");
  const Finished finished =
      gpuReduce({"check", "a/b", "--good", "make FLAGS=-foffload=disable", "--bad",
                 "make FLAGS=-foffload-options=-Wa,--no-verify", "--executable", "p"});
  EXPECT_THAT(finished.output, testing::StartsWith("agree")) << finished.errors;
}

TEST_F(Project, IsCheckedWithTheFlagsOfEachFile) {
  writeMakefile();
  write("case/src/b/util.c",
        "int start(void) {\n  int a[4] = {0}, i = START;\n  return a[i];\n}\n");
  const Finished finished = inCase({"check", ".", "--good", "make CC=gcc", "--bad",
                                    "make CC=../badcc", "--executable", "model"});
  EXPECT_EQ(finished.exit.code, 3);
  EXPECT_THAT(finished.output, HasSubstr("src/b/util.c:3"));
}

TEST_F(Project, SaysWhatABuildLacks) {
  writeMakefile();
  EXPECT_THAT(inCase({"check", ".", "--good", "make", "--bad", "make"}).errors,
              HasSubstr("--executable"));
  EXPECT_THAT(
      inCase({"check", ".", "--good", "make", "--bad", "make", "--executable", "other"}).errors,
      HasSubstr("did not write other"));
}

using Lines = CommandTest;

TEST_F(Lines, TwoCompilersWithOneNameStayTwo) {
  writeCase(kernel(kSquare), std::string(kLaunch) + R"([good]
run = "interpreter"
compile = "../new/bin/fold {in} {out}"
[bad]
run = "interpreter"
compile = "../old/bin/fold {in} {out}"
)");
  write("new/bin/fold", "#!/bin/sh\ncp \"$1\" \"$2\"\n", /*executable=*/true);
  write("old/bin/fold", "#!/bin/sh\nsed s/mul.hi.s32/mul.hi.u32/ \"$1\" >\"$2\"\n",
        /*executable=*/true);
  reduce();
  fs::remove_all(folder / "old");
  fs::remove_all(folder / "new");
  EXPECT_EQ(check("out")["verdict"], "mismatch");
}

TEST_F(Lines, OfNvccAreTakenAsABuildPrintsThem) {
  NEEDS("nvcc");
  write("src/k.cu", "#include <n.h>\n__global__ void k(int* out) { out[A * B * N] = 1; }\n");
  write("include/n.h", "enum { N = 3 };\n");
  write("includes.rsp", "-Iinclude\n");
  write("k.o", "mine");
  for (const std::string line :
       {"nvcc -DA,B=1 -Iinclude -gencode arch=compute_80,code=sm_80 -gencode "
        "arch=compute_90,code=sm_90",
        "nvcc -forward-unknown-to-host-compiler -DA -DB --options-file includes.rsp "
        "'--generate-code=arch=compute_90,code=[compute_90,sm_90]' -MD -MT k.o -MF k.o.d -x cu -c "
        "src/k.cu -o k.o",
        "ccache nvcc -Xcompiler -DA,-DB,-Wall -I include -arch=sm_90 -c src/k.cu -o k.o"}) {
    const Finished finished =
        gpuReduce({"check", "src/k.cu", "--good", line + " -G", "--bad", line, "--good-run",
                   "interpreter", "--bad-run", "interpreter", "--block", "1", "--arg", "zeros:16"});
    EXPECT_THAT(finished.output, AllOf(HasSubstr("agree"), HasSubstr("interpreted")))
        << line << finished.errors;
  }
  EXPECT_EQ(read("k.o"), "mine");
  EXPECT_FALSE(fs::exists(folder / "k.o.d"));
}

TEST_F(Lines, AFlagOfUnknownMeaningKeepsTheReferenceFromAccusing) {
  write("nvc", "#!/bin/sh\nshift\nexec gcc -DSIZE=8 \"$@\"\n", /*executable=*/true);
  write("a.c",
        "#ifndef SIZE\n#define SIZE 1\n#endif\nint a[SIZE];\nint main(int n, char** v) { return "
        "a[n + 1]; }\n");
  const Finished finished =
      gpuReduce({"check", "a.c", "--good", "./nvc -Mlarge", "--bad", "./nvc -Mlarge -O2"});
  EXPECT_EQ(finished.exit.code, 1) << finished.output;
  EXPECT_THAT(finished.output, AllOf(HasSubstr("unchecked"), HasSubstr("-Mlarge")));
}

}  // namespace
}  // namespace gpu_reduce
