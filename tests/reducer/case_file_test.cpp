#include <gmock/gmock.h>

#include "reducer/case_reader.h"
#include "reducer/case_writer.h"
#include "reducer/npy.h"
#include "support/error.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CaseFile : public testing::Test {
 protected:
  Case read(const std::string& arguments, const std::string& bad = "") const {
    writeFile(folder / "in/k.ptx", "text");
    writeFile(folder / "in/case.toml",
              "sources = ['k.ptx']\n[launch]\ngrid = [2, 3]\nblock = 4\nargs = [" + arguments +
                  "]\n[good]\n[bad]\n" + bad);
    return readCase({{folder / "in"}});
  }

  const TemporaryFolder folder;
};

TEST_F(CaseFile, ReadsScalarsAsValuesOrAsBits) {
  EXPECT_THAT(
      read("{i8 = -2}, {f16 = 1.5}, {f32 = 2}, {f32 = '0x7fc00001'}, {u64 = '0x9e3779b97f4a7c15'}")
          .launch->arguments,
      ElementsAre(Argument::scalar(0xFE, Element::I8), Argument::scalar(0x3E00, Element::F16),
                  Argument::scalar(0x40000000, Element::F32),
                  Argument::scalar(0x7FC00001, Element::F32),
                  Argument::scalar(0x9E3779B97F4A7C15, Element::U64)));
  for (const char* unfit :
       {"{u8 = 256}", "{u32 = -1}", "{i32 = 1.5}", "{f16 = 1e9}", "{zeros = 4, i32 = 1}", "7"})
    EXPECT_THAT([&] { read(unfit); }, testing::ThrowsMessage<Error>(HasSubstr("case.toml:5: ")))
        << unfit;
}

TEST_F(CaseFile, ReadsBackWhatItWrote) {
  writeFile(folder / "in/data", "12345");
  const Case original = read(
      "{file = 'data', type = 'f16'}, {zeros = 8}, {bytes = '0102ff'}, {bf16 = -0.1}, {u64 = "
      "'0xffffffffffffffff'}",
      "compile = ['a \"b\\c\"', 'd']\nrun = 'gpu'\nenv = {'X Y' = 'z'}\n[symptom]\nrtol = 1e-7");
  writeFiles(folder / "out", filesOf(original));
  const Case copy = readCase({{folder / "out"}});
  EXPECT_EQ(copy.hash(), original.hash());
  EXPECT_EQ(copy.setup->bad.compile, original.setup->bad.compile);
  EXPECT_EQ(copy.setup->bad.environment, original.setup->bad.environment);
  EXPECT_EQ(copy.setup->bad.run, Device::Gpu);
  EXPECT_EQ(copy.setup->tolerance, original.setup->tolerance);

  writeFiles(folder / "emits", filesOf(read("", "[symptom]\nemits = '\\s\"'")));
  EXPECT_EQ(readCase({{folder / "emits"}}).setup->emits, "\\s\"");
}

TEST_F(CaseFile, HoldsPointersMemoryAndVariables) {
  const auto launchWith = [&](const std::string& keys) {
    writeFile(folder / "in/k.ptx", "");
    writeFile(
        folder / "in/case.toml",
        "sources = ['k.ptx']\ngood.run = 'gpu'\nbad.run = 'gpu'\n[launch]\nblock = 1\n" + keys);
    return readCase({{folder / "in"}});
  };
  const Case original = launchWith(R"(cooperative = true
limits.heap = 4096
args = [{ pointer = "rows", plus = 8 }, { bytes = "00000000000000000000000000000000", pointers = [{ at = 8, to = "table" }] }]
memory = [{ name = "rows", zeros = 16, pointers = [{ to = "arg3", plus = -4 }] }, { zeros = 8, address = 0x7f0000000000 }]
variables = [{ name = "table", i32 = 7 }])");
  const std::vector<Argument>& arguments = original.launch->arguments;
  EXPECT_EQ(arguments.at(0), Argument::pointer(2, 8));
  EXPECT_THAT(arguments.at(1).pointers, testing::ElementsAre(Relocation{8, 4, 0}));
  EXPECT_THAT(arguments.at(2).pointers, testing::ElementsAre(Relocation{0, 3, -4}));
  EXPECT_EQ(arguments.at(4).variable, "table");
  writeFiles(folder / "out", filesOf(original));
  EXPECT_EQ(readCase({{folder / "out"}}).hash(), original.hash());

  for (const auto& [keys, complaint] : std::map<std::string, std::string>{
           {"args = [{ pointer = 'x' }, { zeros = 4 }]", "must name a buffer: arg1"},
           {"args = [{ zeros = 12, pointers = [{ at = 8, to = 'arg0' }] }]",
            "leaves room for a pointer"},
           {"variables = [{ i32 = 1 }]", "needs its name"},
           {"memory = [{ zeros = 8, address = 0x100000000 }, { zeros = 8, address = 0x100000004 }]",
            "overlaps argument 0"}})
    EXPECT_THAT([&] { launchWith(keys); }, testing::ThrowsMessage<Error>(HasSubstr(complaint)));
}

TEST_F(CaseFile, HoldsClustersAndTensorMaps) {
  const auto launchWith = [&](const std::string& keys) {
    writeFile(folder / "in/k.ptx", "");
    writeFile(folder / "in/case.toml",
              "sources = ['k.ptx']\ngood.run = 'gpu'\nbad.run = 'gpu'\n[launch]\nblock = 1\ngrid = "
              "[4, 2]\nmemory = [{ name = 'a', zeros = 4096 }]\n" +
                  keys);
    return readCase({{folder / "in"}});
  };
  const Case original = launchWith(R"(cluster = [2, 2]
args = [
  { tensor_map = { to = "a", plus = 16, type = "bf16", dims = [64, 9], strides = [128], box = [32, 8], element_strides = [1, 2], swizzle = 64, l2_promotion = 128, fill = "nan" } },
  { zeros = 256, tensor_maps = [{ at = 64, to = "a", type = "u8", dims = 16, box = 16 }], pointers = [{ to = "a" }] },
])");
  EXPECT_EQ(original.launch->cluster, (Dim3{2, 2}));
  const Argument& first = original.launch->arguments.at(0);
  EXPECT_THAT(first.pointers, testing::ElementsAre(Relocation{0, 2, 16}));
  EXPECT_THAT(first.tensorMaps,
              testing::ElementsAre(
                  TensorMap{0, 9, 2, {64, 9}, {128}, {32, 8}, {1, 2, 1, 1, 1}, 0, 2, 2, 1}));
  writeFiles(folder / "out", filesOf(original));
  EXPECT_EQ(readCase({{folder / "out"}}).hash(), original.hash());
  EXPECT_NE(launchWith("cluster = 2").hash(), launchWith("cluster = 4").hash());

  Launch shorn = *original.launch;
  shorn.remove({2});
  EXPECT_TRUE(shorn.arguments.at(0).tensorMaps.empty());

  const auto map = [](const std::string& keys) {
    return "args = [{ tensor_map = { to = 'a', type = 'f32', " + keys + " } }]";
  };
  for (const auto& [keys, complaint] : std::map<std::string, std::string>{
           {"cluster = 3", "must divide the grid"},
           {map("dims = 8"), "needs 'box'"},
           {map("dims = [8, 2], box = 8"), "'box' must list 2"},
           {map("dims = [8, 2], strides = 8, box = [8, 2]"), "multiples of 16"},
           {map("dims = 64, box = 64, swizzle = 128"), "has 256 bytes"},
           {map("dims = 8, box = 8, swizzle = 8"), "one of 0, 32, 64, 128"},
           {map("dims = 8, box = 8, at = 64"), "128 bytes of its own"}})
    EXPECT_THAT([&] { launchWith(keys); }, testing::ThrowsMessage<Error>(HasSubstr(complaint)));
}

TEST_F(CaseFile, RefusesAToleranceThatCannotApply) {
  const auto cannotApply = testing::ThrowsMessage<Error>(HasSubstr("cannot apply"));
  EXPECT_THAT([&] { read("{zeros = 8, type = 'f32'}", "[symptom]\nrtol = 0.1\nemits = 'a'"); },
              cannotApply);
  EXPECT_THAT([&] { read("{zeros = 8}", "[symptom]\nrtol = 0.1"); },
              testing::ThrowsMessage<Error>(HasSubstr("the launch has none")));
}

TEST_F(CaseFile, RefusesWhatIsPastItsLimits) {
  const auto says = [](const char* limit) {
    return testing::ThrowsMessage<Error>(HasSubstr(limit));
  };
  std::string key = "a";
  for (int i = 0; i < 30000; ++i)
    key += R"(.b . "=,\"".'#')";
  EXPECT_THAT([&] { read("", key + " = 1"); }, says("at most 16 parts"));
  EXPECT_THAT([&] { read(std::string(100000, '[')); }, says("depth of 256"));
  EXPECT_THAT([&] { read("", std::string(1 << 20, '#')); }, says("limit of 1 MiB"));
  EXPECT_THAT([&] { read("{zeros = 68719476737}"); }, says("0 to 68719476736"));
  const CaseFlags vast{{folder / "in/k.ptx"}, {{"grid", {"2147483647,65535"}}, {"block", {"1"}}}};
  EXPECT_THAT([&] { readCase(vast); }, says("2^40 threads"));
}

TEST(Npy, GivesItsBytesAndTypeOrSaysWhatIsWrong) {
  const std::string file = readFile("corpus/triton/softmax/in0.npy");
  const Argument buffer = parseNpy(Blob(file));
  EXPECT_EQ(buffer.type, Element::F32);
  EXPECT_EQ(buffer.bytes.view(), file.substr(128));
  for (size_t size = 0; size < 140; ++size)
    EXPECT_THROW(parseNpy(Blob(file.substr(0, size))), Error);
  EXPECT_THROW(parseNpy(Blob(std::string(file).replace(file.find("<f4"), 1, ">"))), Error);
}

TEST(Npy, PutsAnArrayOfFortranInTheOrderOfC) {
  const std::string header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }\n";
  const std::string file = std::string("\x93NUMPY\1\0", 8) + toBytes(header.size(), 2) + header;
  EXPECT_EQ(parseNpy(Blob(file + "adbecf")).bytes.view(), "abcdef");
}

}  // namespace
}  // namespace gpu_reduce
