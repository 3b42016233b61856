// Crashes, messages and hangs of a compiler, and the releases of CUDA that are tried.
#include "tests/cli/command.h"

namespace gpu_reduce {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CompileTime : public CommandTest {
 protected:
  /// Makes `cc` do that for a source with a `%`. The source is undefined, and has no `main`.
  void failBy(std::string_view action) const {
    write("cc",
          fmt::format("#!/bin/sh\ngrep -q % \"$1\" && {{ {}; }}\nexec gcc -w -c \"$1\" -o \"$2\"\n",
                      action),
          /*executable=*/true);
    write("lib.c",
          "int other(int x) { return x + 1; }\nint rest(int x) { int unset; return x % unset; }\n");
  }

  Finished reduceWith(Words flags) const {
    flags.insert(flags.begin(), {"reduce", "lib.c", "--bad", "./cc {in} {out}", "-o", "out"});
    return gpuReduce(flags);
  }

  void expectReduced(const Words& flags) const {
    const Finished finished = reduceWith(flags);
    ASSERT_EQ(finished.exit.code, 0) << finished.errors;
    EXPECT_THAT(read("out/lib.c"), AllOf(HasSubstr("%"), Not(HasSubstr("other"))));
    EXPECT_EQ(check("out")["verdict"], "mismatch");
  }

  int statusOfScript() const {
    return runToEnd({{"sh", folder / "out/run.sh"}}, Seconds(300)).exit.code;
  }
};

TEST_F(CompileTime, ACrashNeedsNoGoodSide) {
  failBy("kill -SEGV $$");
  expectReduced({"--report"});
  EXPECT_EQ(statusOfScript(), 1);
}

TEST_F(CompileTime, AMessageIsKeptWhateverTheExitStatus) {
  failBy("echo 'note: 12 bytes spilled' >&2");
  expectReduced({"--good", "gcc -c", "--message", "[0-9]+ bytes spilled", "--report"});
  EXPECT_EQ(statusOfScript(), 1);
}

TEST_F(CompileTime, AMessageThatShowsNoBugIsExplained) {
  failBy("echo 'note: 12 bytes spilled' >&2");
  EXPECT_THAT(reduceWith({"--message", "words spilled"}).errors,
              HasSubstr("agree: the pattern matches nothing on the bad side"));
  EXPECT_THAT(reduceWith({"--message", "bytes spilled", "--good", "./cc {in} {out}"}).errors,
              HasSubstr("agree: the pattern matches on the good side too"));
}

TEST_F(CompileTime, AMessageKeepsTheDialectInWhichItIsWrong) {
  failBy("echo 'Error: cannot divide' >&2; exit 1");
  const Finished finished =
      gpuReduce({"reduce", "lib.c", "--good", "gcc -std=c99 -DSPARE -c", "--bad",
                 "./cc {in} {out} -std=c99 -DSPARE", "--message", "cannot divide", "-o", "out"});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_THAT(read("out/case.toml"), AllOf(HasSubstr("gcc -std=c99"), HasSubstr("{out} -std=c99"),
                                           Not(HasSubstr("SPARE"))));
}

TEST_F(CompileTime, ARejectionSuggestsAMessage) {
  failBy("echo 'Error: cannot divide' >&2; exit 1");
  const Finished finished = reduceWith({"--good", "gcc -c"});
  EXPECT_EQ(finished.exit.code, 2);
  EXPECT_THAT(finished.errors, AllOf(HasSubstr("--message"), HasSubstr("cannot divide'")));
}

TEST_F(CompileTime, AHangEndsAtTheStatedLimit) {
  failBy("exec sleep 600");
  expectReduced({"--good", "gcc -c", "--compile-time-limit", "2"});
  EXPECT_THAT(read("out/result.json"), HasSubstr("does not finish"));
}

TEST_F(CompileTime, AScriptRoundNvccRunsWhateverItsName) {
  NEEDS("nvcc");
  write("cc",
        "#!/bin/sh\nnvcc -ptx \"$1\" -o \"$2\" && ! grep -q st.global \"$2\" || kill -SEGV $$\n",
        /*executable=*/true);
  write("k.cu", "__global__ void k(int* p) { *p = 1; }");
  EXPECT_THAT(gpuReduce({"check", "k.cu", "--bad", "./cc {in} {out}"}).output,
              HasSubstr("crashes its compiler"));
}

TEST_F(CompileTime, TemplatesDissolveBeforeTheSearch) {
  NEEDS("clang++-22");
  const Finished finished =
      gpuReduce({"reduce", fs::absolute("corpus/crashes/templates"), "-o", "out"});
  ASSERT_EQ(finished.exit.code, 0) << finished.errors;
  EXPECT_THAT(read("out/fields.cu"), AllOf(HasSubstr("__builtin_sin("), Not(HasSubstr("template")),
                                           Not(HasSubstr("struct")), Not(HasSubstr("namespace"))));
  EXPECT_THAT(read("out/case.toml"), HasSubstr("-nocudainc"));
}

/// Installs with a micromamba whose ptxas prints the .version that it is given.
class Releases : public CommandTest {
 protected:
  Releases() {
    write("bin/micromamba", R"(#!/bin/sh
mkdir -p "$5/bin" "$CONDA_PKGS_DIRS/cuda-nvcc-tools-0/info/licenses/nvcc"
echo 'The terms' >"$CONDA_PKGS_DIRS/cuda-nvcc-tools-0/info/licenses/nvcc/LICENSE"
cat >"$5/bin/ptxas" <<'END'
#!/bin/sh
echo "current version is '8.0'" >&2
grep version "$1"
END
chmod +x "$5/bin/ptxas"
)",
          /*executable=*/true);
  }

  Finished releases(Words words) const {
    words.insert(words.begin(), "releases");
    Command installing = command(words);
    installing.environment["PATH"] =
        fmt::format("{}:{}", (folder / "bin").native(), std::getenv("PATH"));
    return runToEnd(installing, Seconds(60));
  }
};

TEST_F(Releases, AreNotKeptUnlessTheLicenceIsAccepted) {
  const Finished finished = releases({"12.0"});
  EXPECT_EQ(finished.exit.code, 2);
  EXPECT_THAT(finished.output, HasSubstr("The terms"));
  EXPECT_THAT(namesIn("cache"), testing::IsEmpty());
}

TEST_F(Releases, AreListedInOrderAndTakeNewerPtx) {
  EXPECT_THAT(
      releases({"12.10", "12.9", "--accept-licence"}).output,
      testing::EndsWith("CUDA 12.9: nvcc@12.9 ptxas@12.9\nCUDA 12.10: nvcc@12.10 ptxas@12.10\n"));
  write("a k.ptx", ".version 9.0\n");
  EXPECT_EQ(
      runToEnd({{folder / "cache/gpu-reduce/cuda/bin/ptxas@12.9", folder / "a k.ptx"}}, Seconds(60))
          .output,
      ".version 8.0\n");
}

}  // namespace
}  // namespace gpu_reduce
