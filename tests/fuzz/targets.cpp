// libFuzzer's targets for the project's own parsers, which scripts/fuzz runs. Each may refuse its
// input with an Error. Any other exception, a crash, a hang or a large allocation is a finding.
#include <algorithm>
#include <cstdlib>

#include "languages/directives/directives.h"
#include "languages/llvm/syntax.h"
#include "languages/ptx/interpreter/interpreter.h"
#include "languages/ptx/parser.h"
#include "oracles/execution/gpu/protocol.h"
#include "passes/llvm/language.h"
#include "passes/ptx/language.h"
#include "passes/text/language.h"
#include "reducer/case_reader.h"
#include "reducer/npy.h"
#include "support/error.h"
#include "support/temporary_folder.h"

namespace gpu_reduce {
namespace {

/// Two blocks of two warps, with a buffer for each parameter that could take one.
void interpretPtx(const Blob& input) {
  const ptx::Module module = ptx::parse(input);
  const ptx::Function* kernel = module.kernel("");
  if (!kernel)
    return;
  Launch launch{.grid = {2}, .block = {64}, .sharedBytes = 256};
  for (const uint32_t parameter : kernel->parameters) {
    const uint64_t size = std::min<uint64_t>(module.variables[parameter].bytes(), 64);
    const bool isBuffer = size == sizeof(uint64_t);
    launch.arguments.push_back(
        {.isBuffer = isBuffer, .bytes = Blob(std::string(isBuffer ? 8192 : size, '\1'))});
  }
  ptx::interpret(module, launch, {.stepLimit = 1 << 15, .variant = uint32_t(input.size() % 3)});
}

/// All that the search asks of a language. Each pass's first edit is applied.
void exercise(const Language& language, const Source& source) {
  const Case original{.sources = {source}};
  const Trace none;
  language.measure(original);
  for (const Pass& pass : language.passes(original, none)) {
    try {
      if (const std::vector<Edit> edits = pass.edits(); !edits.empty())
        apply(original, edits.front());
    } catch (const Error&) {
      continue;
    }
  }
  language.tidy(language.cleanUp(original));
}

void editPtx(const Blob& input) { exercise(ptx::PtxLanguage(), {"k.ptx", input}); }
void parseIr(const Blob& input) { ir::Module{input}.kernel(""); }
void editIr(const Blob& input) { exercise(ir::LlvmIr(), {"k.ll", input}); }
void editText(const Blob& input) { exercise(text::PlainText(), {"k.txt", input}); }

/// No command is run. Without slashes and escapes, no path leads out of the temporary folder.
void readCaseFile(const Blob& input) {
  static const TemporaryFolder kFolder;
  if (!fs::exists(kFolder / "case"))
    for (const char* name : {"k.ptx", "k.cu", "bug.ptx", "fixed.ptx", "in.bin", "out/arg0.bin"})
      writeFile(kFolder / "case" / name, "text");
  std::string text(input.view());
  std::ranges::replace_if(text, [](char c) { return c == '/' || c == '\\'; }, '_');
  writeFile(kFolder / "case/case.toml", text);
  readCase({{kFolder / "case"}});
}

void readNpy(const Blob& input) { parseNpy(input); }

void readRequest(const Blob& input) {
  gpu::Memory memory;
  gpu::decodeRequest(input, memory);
}

void readReply(const Blob& input) {
  const Launch launch{.arguments = {Argument::buffer(Blob::zeros(4100), Element::U8),
                                    Argument::scalar(1, Element::U32),
                                    Argument::buffer(Blob("abc"), Element::U8)}};
  gpu::encode(gpu::decodeReply(input, {.launch = launch}));
}

void readDirectives(const Blob& input) {
  for (const offload::Form form : {offload::Form::C, offload::Form::Free, offload::Form::Fixed})
    for (const offload::Directive& directive : offload::parse(input.view(), form))
      offload::spell(directive, input.view(), form);
}

struct Target {
  std::string_view name;
  void (*read)(const Blob& input);
};

constexpr Target kTargets[] = {
    {"ptx", interpretPtx}, {"ptx-passes", editPtx},     {"ir", parseIr},  {"ir-passes", editIr},
    {"text", editText},    {"case", readCaseFile},      {"npy", readNpy}, {"request", readRequest},
    {"reply", readReply},  {"openacc", readDirectives},
};

const Target& chosenTarget() {
  const char* name = std::getenv("FUZZ_TARGET");
  const Target* target = std::ranges::find(kTargets, name ? name : "", &Target::name);
  if (target == std::end(kTargets))
    throw Error("FUZZ_TARGET names no target; run scripts/fuzz");
  return *target;
}

}  // namespace
}  // namespace gpu_reduce

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const gpu_reduce::Target& kTarget = gpu_reduce::chosenTarget();
  try {
    kTarget.read(gpu_reduce::Blob(std::string(bytes, size)));
  } catch (const gpu_reduce::Error&) {
    return 0;
  }
  return 0;
}
