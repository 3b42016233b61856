// A fixture that runs gpu-reduce as a user does, in a folder of its own.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "support/process.h"
#include "support/temporary_folder.h"

#define NEEDS(program)              \
  if (findProgram(program).empty()) \
  GTEST_SKIP() << "needs " program

namespace gpu_reduce {

class CommandTest : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  CommandTest() { fs::create_directory(folder / "tmp"); }
  ~CommandTest() override {
    for (const fs::path& left : fs::recursive_directory_iterator(folder / "tmp"))
      ADD_FAILURE() << left << " is left behind";
  }

  Command command(Words words) const {
    words.insert(words.begin(), workerProgram("") / "../../bin/gpu-reduce");
    return {
        words, folder.path(), {{"TMPDIR", folder / "tmp"}, {"XDG_CACHE_HOME", folder / "cache"}}};
  }
  Finished gpuReduce(const Words& words) const { return runToEnd(command(words), Seconds(900)); }

  /// Returns once a compiler of the test has made a file "stalled", or the command has ended.
  std::unique_ptr<Child> startUntilStalled(const Command& command) const {
    auto child = std::make_unique<Child>(command, Streams());
    while (!child->ended(Seconds(0.01)) && !fs::exists(folder / "stalled")) {
    }
    return child;
  }

  nlohmann::json check(const std::string& path) const {
    return nlohmann::json::parse(gpuReduce({"check", path, "--json"}).output);
  }

  /// Reduces "case" into "out", which must get the same verdict as result.json says. Returns that.
  nlohmann::json reduce(Words flags = {}) const {
    flags.insert(flags.begin(), {"reduce", "case", "-o", "out"});
    const Finished finished = gpuReduce(flags);
    EXPECT_EQ(finished.exit.code, 0) << finished.errors;
    nlohmann::json result = nlohmann::json::parse(read("out/result.json"));
    const nlohmann::json again = check("out");
    for (const char* key : {"verdict", "wrong"})
      EXPECT_EQ(again[key], result[key]) << again;
    return result;
  }

  std::string read(const fs::path& name) const { return readFile(folder / name); }
  void write(const fs::path& name, std::string_view text, bool executable = false) const {
    writeFile(folder / name, text, executable);
  }

  /// The files below a folder, but for its list of them.
  std::set<std::string> namesIn(const fs::path& name) const {
    std::set<std::string> names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder / name))
      if (entry.is_regular_file())
        names.insert(entry.path().lexically_relative(folder / name));
    names.erase(".gpu-reduce/files");
    return names;
  }

  /// All their names and contents.
  std::string allIn(const fs::path& name) const {
    std::string text;
    for (const std::string& file : namesIn(name))
      text += file + "\n" + read(name / file);
    return text;
  }

  /// A C compiler that takes `>>` for `<<`.
  void writeBadcc(const fs::path& name) const {
    write(name, readFile("corpus/faulty/badcc"), /*executable=*/true);
  }

  /// Writes a case with k.ptx, an in.bin of 4096 bytes, and corpus/faulty/miscompile beside them.
  void writeCase(const std::string& ptx, const std::string& tables) const {
    write("case/k.ptx", ptx);
    write("case/in.bin", readFile("corpus/ptxas/150-379/in.bin"));
    write("case/miscompile", readFile("corpus/faulty/miscompile"), /*executable=*/true);
    write("case/case.toml", "version = 1\nsources = [\"k.ptx\"]\n" + tables);
  }

  /// The launch of the kernels in corpus/ptxas, and of those that `kernel` makes.
  static constexpr const char* kLaunch =
      "[launch]\nblock = 64\nargs = [{ file = \"in.bin\" }, { zeros = 4096 }]\n";

  static std::string sidesWith(std::string_view fault, std::string_view device = "interpreter") {
    return fmt::format(
        "[good]\nrun = \"{1}\"\n[bad]\nrun = \"{1}\"\n"
        "compile = \"{{case}}/miscompile {0} {{in}} {{out}}\"\n",
        fault, device);
  }

  /// A kernel in which `code` turns each thread's input %x into its output %y, stored at %rd0.
  static std::string kernel(std::string_view code, std::string_view declarations = "") {
    return fmt::format(R"(.version 8.0
.target sm_90
.address_size 64
{}
.visible .entry k(.param .u64 in, .param .u64 out)
{{
  .reg .pred %p; .reg .b32 %t, %x, %y, %r<4>; .reg .f32 %f<4>; .reg .b64 %rd<3>;
  mov.u32 %t, %tid.x;
  ld.param.u64 %rd1, [in];
  mad.wide.u32 %rd1, %t, 4, %rd1;
  ld.global.u32 %x, [%rd1];
  ld.param.u64 %rd0, [out];
  mad.wide.u32 %rd0, %t, 4, %rd0;
  {}
  st.global.u32 [%rd0], %y;
  ret;
}}
)",
                       declarations, code);
  }

  /// What the fault `square` and its relatives miscompile.
  static constexpr const char* kSquare = "or.b32 %x, %x, 0x80000000;\nmul.hi.s32 %y, %x, %x;\n";

  const TemporaryFolder folder;
};

}  // namespace gpu_reduce
