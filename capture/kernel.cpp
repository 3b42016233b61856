#include "capture/kernel.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "languages/ptx/parser.h"
#include "passes/ptx/passes.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

constexpr const char* kFileName = "k.ptx";

Blob isolate(Blob text, const std::string& name) {
  const ptx::Module module = ptx::parse(text, kFileName);
  const ptx::Function* kernel = module.kernel(name);
  if (!kernel)
    throw Error("its PTX does not define it");
  const Launch launch{.kernel = name,
                      .arguments = std::vector<Argument>(kernel->parameters.size())};
  const Case whole{{{kFileName, text}}, launch};
  const Trace none;
  const ptx::Program program(whole, none);

  // Unused labels stay, since line information names them.
  Edit edit = ptx::removalOfUnreached(program);
  // Full debug information describes the other functions too, and forbids optimisation.
  if (RE2::PartialMatch({text.data(), text.size()}, R"(\.target[^\n]*debug)"))
    for (const Edit& removal : ptx::removeDebugInformation(program))
      edit += removal;
  return apply(whole, edit).sources[0].text;
}

}  // namespace

Kernel::Kernel(Blob ptx, const std::string& name)
    : module(ptx::parse(isolate(std::move(ptx), name), kFileName)), function(*module.kernel(name)) {
  constexpr std::string_view kThroughHandles[] = {"tex",  "tld4",  "txq", "suld",
                                                  "sust", "sured", "suq", "multimem"};
  for (const ptx::Function& each : module.functions)
    for (const ptx::Instruction& instruction : each.instructions)
      if (llvm::is_contained(kThroughHandles, instruction.opcode))
        throw Error("it has {}, and a case cannot hold textures, surfaces or multicast memory",
                    instruction.mnemonic);
}

std::vector<std::string> Kernel::variables() const {
  std::vector<std::string> names;
  for (const ptx::Variable& variable : module.variables)
    if ((variable.space == ptx::Space::Global || variable.space == ptx::Space::Const) &&
        !variable.function && !variable.isExtern && variable.type.kind != ptx::Type::Kind::Opaque &&
        llvm::none_of(variable.initialiser, [](const ptx::Operand& value) {
          return value.is(ptx::Operand::Kind::Function);
        }))
      names.emplace_back(variable.name);
  return names;
}

}  // namespace gpu_reduce::capture
