#include "report/reproducer/host_file.h"

#include <gmock/gmock.h>

namespace gpu_reduce::report {
namespace {

TEST(HostFile, BuildsTensorMapsAndLaunchesClusters) {
  const TensorMap map{.offset = 64,
                      .type = 6,
                      .rank = 2,
                      .dimensions = {64, 9},
                      .strides = {128},
                      .box = {64, 8},
                      .swizzle = 3};
  const Case subject{.launch = Launch{.kernel = "k",
                                      .grid = {4},
                                      .block = {128},
                                      .arguments = {Argument::buffer(Blob::zeros(1152)),
                                                    {.type = Element::U8,
                                                     .bytes = Blob::zeros(192),
                                                     .pointers = {{64, 0, 16}},
                                                     .tensorMaps = {map}}},
                                      .cluster = {2}}};
  const std::string text = writeHostFile(subject, {}, {}, false, std::nullopt).text;
  size_t from = 0;
  for (const char* part :
       {"((char**)&arg1)[8] = device0 + 16;", "dimensions[] = {64, 9}, strides[] = {128, 0};",
        "(char*)&arg1 + 64;", "cu(\"cuTensorMapEncodeTiled\", &map, /*f16*/ 6ul, /*rank*/ 2ul",
        "/*swizzle*/ 3ul", "{/*cluster*/ 4, {2, 1, 1}}",
        "{4, 1, 1}, {128, 1, 1}, 0, nullptr, attributes, 1}", "cu(\"cuLaunchKernelEx\""}) {
    from = text.find(part, from);
    ASSERT_NE(from, std::string::npos) << part << " is not next in\n" << text;
  }
}

}  // namespace
}  // namespace gpu_reduce::report
