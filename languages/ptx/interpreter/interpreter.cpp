#include "languages/ptx/interpreter/interpreter.h"

#include "languages/ptx/interpreter/results.h"
#include "languages/ptx/interpreter/scheduler.h"
#include "languages/ptx/interpreter/stop.h"

namespace gpu_reduce::ptx {
namespace {

using namespace interpreter;

constexpr uint64_t kLargestBlock = 1024;

const Function& kernelOf(const Module& module, const Launch& launch) {
  const Function* kernel = module.kernel(launch.kernel);
  if (!kernel)
    cannotRun("launch", fmt::format("the module has no single kernel `{}`", launch.kernel));
  if (launch.block.volume() == 0 || launch.block.volume() > kLargestBlock)
    cannotRun("launch", fmt::format("a block has from 1 to {} threads", kLargestBlock));
  return *kernel;
}

void runAndCollect(Machine& machine) {
  try {
    runGrid(machine);
    checkBuffers(machine);
  } catch (const Stop&) {
    collectBuffers(machine);
    throw;
  }
  collectBuffers(machine);
}

Execution runOnce(const Module& module, const Launch& launch, const Options& options,
                  Contention& contention) {
  Execution result;
  for (const Argument& argument : launch.arguments)
    result.buffers.push_back(argument.isBuffer ? Overlay(argument.bytes) : Overlay());
  try {
    Machine machine{module, launch, options, kernelOf(module, launch), result, contention};
    runAndCollect(machine);
  } catch (Stop& stop) {
    result.status = stop.status;
    result.diagnosis = std::move(stop.diagnosis);
  }
  return result;
}

/// Whether anything else in its function names a register that the instruction loads.
bool isResultUsed(const Module& module, const Instruction& load) {
  if (load.opcode == "mbarrier" || load.operands.front().is(Operand::Kind::Address))
    return false;
  std::set<uint32_t> results;
  forEachPart(load.operands.front(), [&](const Operand& operand) {
    if (operand.is(Operand::Kind::Register))
      results.insert(operand.index);
  });
  bool used = false;
  for (const Function& function : module.functions) {
    const std::span<const Instruction> body = function.instructions;
    if (body.empty() || std::less()(&load, &body.front()) || std::less()(&body.back(), &load))
      continue;
    for (const Instruction& other : body)
      if (&other != &load)
        forEachOperand(other, [&](const Operand& operand) {
          used |= operand.is(Operand::Kind::Register) && results.contains(operand.index);
        });
  }
  return used;
}

bool leavesSame(const Execution& a, const Execution& b) {
  const auto content = [](const Overlay& buffer) { return buffer.flatten(); };
  return a.status == b.status && std::ranges::is_permutation(a.prints, b.prints) &&
         std::ranges::equal(a.buffers, b.buffers, {}, content, content);
}

/// For a run in which lanes of a warp talk through volatile memory. That is a fault if what they
/// read reaches the output, unless the output is the same when each lane runs by itself.
void judgeLockstep(const Module& module, const Launch& launch, const Options& options,
                   Contention contention, Execution& result) {
  const Diagnosis first = contention.lockstep.begin()->second;
  for (const auto& [load, diagnosis] : contention.lockstep)
    contention.reads.insert(load);
  Execution tainted = runOnce(module, launch, options, contention);
  if (tainted.unspecified == result.unspecified &&
      tainted.printsUnspecified == result.printsUnspecified)
    return;
  for (const int order : {1, -1}) {
    contention.apart = order;
    const Execution apart = runOnce(module, launch, options, contention);
    if (apart.status == Execution::Status::Cancelled) {
      result = apart;
      return;
    }
    if (!leavesSame(result, apart)) {
      result.status = Execution::Status::Undefined;
      result.diagnosis = first;
      return;
    }
  }
  result = std::move(tainted);
}

}  // namespace

Execution interpret(const Module& module, const Launch& launch, const Options& options) {
  Contention contention;
  Execution result = runOnce(module, launch, options, contention);
  if (result.status != Execution::Status::Finished ||
      (contention.reads.empty() && contention.lockstep.empty()))
    return result;
  Options unobserved = options;
  unobserved.observer = nullptr;
  // The first thread at an atomic cannot know that others follow. The same run again, with that
  // knowledge, finds all that depends on their order.
  const auto isUsed = [&](const Instruction* load) { return isResultUsed(module, *load); };
  if (std::ranges::any_of(contention.reads, isUsed))
    result = runOnce(module, launch, unobserved, contention);
  if (result.status == Execution::Status::Finished && !contention.lockstep.empty())
    judgeLockstep(module, launch, unobserved, std::move(contention), result);
  return result;
}

}  // namespace gpu_reduce::ptx
