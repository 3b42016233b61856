#include "tests/languages/ptx/interpreter/snippet.h"

#include "languages/ptx/parser.h"

namespace gpu_reduce::ptx::snippet {
namespace {

constexpr size_t kWords = 1024;

constexpr const char* kPrologue =
    ".entry k(.param .u64 out) { .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<8>, %t, %b, %slot;"
    ".reg .b64 %w<8>, %out, %mine; .shared .align 16 .b8 tile[1024]; ld.param.u64 %out, [out];"
    "mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mad.wide.u32 %mine, %t, 4, %out;"
    "mov.u32 %slot, tile; mad.lo.u32 %slot, %t, 4, %slot;\n";

}  // namespace

Result run(const std::string& body, const Setting& setting) {
  std::string declarations = setting.declarations;
  std::ranges::replace(declarations, '\n', ' ');
  const Module module = parse(Blob(".version 8.3 .target sm_90 .address_size 64 " + declarations +
                                   kPrologue + body + "\n}"));
  const Argument buffer = Argument::buffer(Blob::zeros(kWords * sizeof(uint32_t)));
  const Execution execution = interpret(module,
                                        {"k",
                                         setting.grid,
                                         setting.block,
                                         setting.sharedBytes,
                                         {buffer},
                                         setting.isCooperative,
                                         {},
                                         setting.cluster},
                                        {setting.stepLimit, setting.onlyBlock, setting.variant,
                                         "k.ptx", setting.observer, setting.stop});

  Result result{execution.status,
                execution.diagnosis,
                std::vector<uint32_t>(kWords),
                execution.prints,
                {},
                execution.firstOpen != nullptr,
                execution.printsUnspecified};
  execution.buffers[0].flatten().copy(reinterpret_cast<char*>(result.words.data()),
                                      buffer.bytes.size());
  for (const BufferRange& range : execution.unspecified)
    for (size_t at = range.offset; at < range.offset + range.size; at += sizeof(uint32_t))
      result.unspecifiedWords.push_back(at / sizeof(uint32_t));
  return result;
}

std::string verdict(const std::string& body, const Setting& setting) {
  const Result result = run(body, setting);
  return result.status == Status::Finished ? "finished" : result.diagnosis.rule;
}

}  // namespace gpu_reduce::ptx::snippet
