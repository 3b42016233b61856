// Lowers LLVM IR, with checks for what its language reference leaves undefined.

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

#include "languages/cxx/worker/attributes.h"
#include "languages/cxx/worker/marker.h"
#include "languages/cxx/worker/poison.h"
#include "support/error.h"

namespace gpu_reduce::cxx {
namespace {

using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;

constexpr Rule kDivision{"division", "divides by zero, or the least integer by -1"};
constexpr Rule kUnreachable{"unreachable", "comes to `unreachable`"};

struct Placed {
  Instruction* instruction;
  size_t offset;
};

/// Replaces any debug information with the lines of the text itself, and lists the instructions.
std::vector<Placed> locate(llvm::Module& module, const llvm::AsmParserContext& places,
                           const File& file) {
  StripDebugInfo(module);
  module.setModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  llvm::DIBuilder builder(module);
  llvm::DIFile* source = builder.createFile(fs::path(file.path).filename().string(), "");
  builder.createCompileUnit(llvm::dwarf::DW_LANG_C, source, "", false, "", 0, "",
                            llvm::DICompileUnit::DebugDirectivesOnly);
  llvm::DISubroutineType* type = builder.createSubroutineType(builder.getOrCreateTypeArray({}));

  const std::vector<size_t> starts = lineStarts(file.text);
  std::vector<Placed> placed;
  for (llvm::Function& function : module) {
    if (function.isDeclaration())
      continue;
    function.setSubprogram(builder.createFunction(source, function.getName(), "", source, 0, type,
                                                  0, llvm::DINode::FlagZero,
                                                  llvm::DISubprogram::SPFlagDefinition));
    // What the parser upgraded, such as an old intrinsic, has no place: it follows the one before.
    llvm::FileLoc next = places.getFunctionLocation(&function).value_or(llvm::FileLocRange()).Start;
    next = {next.Line + 1, 0};
    for (Instruction& instruction : instructions(function)) {
      const std::optional<llvm::FileLocRange> range = places.getInstructionLocation(&instruction);
      const llvm::FileLoc start = range ? range->Start : next;
      instruction.setDebugLoc(llvm::DILocation::get(module.getContext(), start.Line + 1,
                                                    start.Col + 1, function.getSubprogram()));
      placed.push_back({&instruction, range ? starts[start.Line] + start.Col : SIZE_MAX});
      next = {range ? range->End.Line + 1 : next.Line, 0};
    }
  }
  builder.finalize();
  return placed;
}

/// For what is undefined at once.
void addChecks(Marker& marker, Instruction& instruction) {
  Builder builder(&instruction);
  if (instruction.isIntDivRem() && instruction.getType()->isIntegerTy()) {
    Value *left = instruction.getOperand(0), *right = instruction.getOperand(1);
    marker.check(&instruction, builder.CreateIsNull(right), kDivision);
    if (instruction.getOpcode() == Instruction::SDiv ||
        instruction.getOpcode() == Instruction::SRem)
      marker.check(&instruction,
                   builder.CreateAnd(builder.CreateICmpEQ(left, leastOf(left->getType())),
                                     builder.CreateICmpEQ(
                                         right, llvm::Constant::getAllOnesValue(left->getType()))),
                   kDivision);
  } else if (isa<llvm::UnreachableInst>(instruction)) {
    marker.check(&instruction, builder.getTrue(), kUnreachable);
  }
  checkAssumption(marker, instruction);
  checkOperands(marker, instruction);
}

void examineConvergence(Marker& marker, const llvm::Function& function) {
  if (function.isConvergent() || function.getCallingConv() == llvm::CallingConv::PTX_Kernel)
    return;
  for (const Instruction& instruction : instructions(function))
    if (const auto* call = dyn_cast<llvm::CallInst>(&instruction); call && call->isConvergent())
      return marker.doubt(instruction, "convergent",
                          "a function with a convergent call is not convergent itself");
}

void markSite(Marker& marker, Instruction& instruction, Value* result, size_t site) {
  auto* branch = dyn_cast<llvm::BranchInst>(&instruction);
  if (branch && branch->isConditional()) {
    marker.decided(branch, 0, true, site);
    marker.decided(branch, 1, false, site);
  } else if (instruction.isTerminator() || instruction.getType()->isVoidTy()) {
    marker.reached(&instruction, site);
  } else if (const auto after = cast<Instruction>(result)->getInsertionPointAfterDef()) {
    marker.computed(&**after, result, site);
  }
}

std::unique_ptr<llvm::Module> parse(const File& file, llvm::LLVMContext& context,
                                    llvm::AsmParserContext& places) {
  const std::string name = fs::path(file.path).filename();
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module =
      parseAssemblyString(file.text, diagnostic, context, nullptr, &places);
  if (!module)
    throw Error("{}:{}: {}", name, diagnostic.getLineNo(), diagnostic.getMessage().str());
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (verifyModule(*module, &stream))
    throw Error("{}: {}", name, llvm::StringRef(problem).trim().str());
  const llvm::Triple& triple = module->getTargetTriple();
  if (!triple.empty() && triple.getArch() != llvm::Triple::nvptx64)
    throw Error("{} is for {}, not for nvptx64", name, triple.str());
  return module;
}

std::string architectureOf(const llvm::Module& module) {
  for (const llvm::Function& function : module)
    if (function.hasFnAttribute("target-cpu"))
      return function.getFnAttribute("target-cpu").getValueAsString().str();
  return "sm_90";
}

}  // namespace

Lowered answer(const LowerIr& request, Frontend& /*frontend*/) {
  llvm::LLVMContext context;
  llvm::AsmParserContext places;
  const std::unique_ptr<llvm::Module> module = parse(request.file, context, places);
  Marker marker(*module);
  const std::vector<Placed> placed = locate(*module, places, request.file);
  for (llvm::Function& function : *module) {
    marker.examineAssembly(function);
    examineConvergence(marker, function);
    examineAttributes(marker, function);
    checkParameters(marker, function);
  }

  std::vector<Site> sites;
  for (const auto& [instruction, offset] : placed) {
    exposeUndef(marker, *instruction);
    addChecks(marker, *instruction);
    Value* result = exposePoison(marker, *instruction);
    if (request.withSites && offset != SIZE_MAX) {
      markSite(marker, *instruction, result, offset);
      sites.push_back({offset, offset + 1});
    }
  }
  Lowered lowered =
      marker.finish(request.architecture.empty() ? architectureOf(*module) : request.architecture,
                    request.libdevice);
  lowered.sites = std::move(sites);
  return lowered;
}

}  // namespace gpu_reduce::cxx
