#include "languages/ptx/interpreter/stop.h"

#include "languages/ptx/interpreter/context.h"

namespace gpu_reduce::ptx::interpreter {

using Status = Execution::Status;

void cannotRun(std::string_view rule, std::string_view reason) {
  throw Stop{Status::Unsupported, {std::string(rule), std::string(reason)}};
}

Diagnosis diagnose(const Machine& machine, const Instruction& instruction, std::string_view rule,
                   std::string_view what) {
  std::string message = fmt::format("{}: {}: {}", nameLine(machine, instruction), rule, what);
  return {std::string(rule), std::move(message), instruction.line, instruction.source};
}

void stopAt(const Machine& machine, const Instruction& instruction, Status status,
            std::string_view rule, std::string_view what) {
  throw Stop{status, diagnose(machine, instruction, rule, what)};
}

void unsupported(const Machine& machine, const Instruction& instruction) {
  std::string message = fmt::format("{}: the interpreter does not know `{}`",
                                    nameLine(machine, instruction), instruction.text);
  throw Stop{Status::Unsupported,
             {std::string(instruction.mnemonic), std::move(message), instruction.line,
              instruction.source}};
}

void undefined(const Context& context, unsigned lane, std::string_view rule,
               std::string_view deed) {
  stopAt(context.machine, context.instruction(), Status::Undefined, rule,
         fmt::format("{} {}", context.threadName(lane), deed));
}

void uninitialised(const Context& context, unsigned lane, std::string_view use,
                   const Instruction* origin) {
  undefined(
      context, lane, "uninitialised",
      fmt::format("uses an uninitialised value as {}{}", use, nameOrigin(context.machine, origin)));
}

std::string nameLine(const Machine& machine, const Instruction& instruction) {
  std::string name = fmt::format("{}:{}", machine.options.fileName, instruction.line);
  const auto file = machine.module.files.find(instruction.source.file);
  if (instruction.source.line != 0 && file != machine.module.files.end())
    name += fmt::format(" ({}:{})", file->second, instruction.source.line);
  return name;
}

std::string nameThread(const Machine& machine, uint64_t block, uint32_t thread) {
  const Dim3 inBlock = machine.launch.block.point(thread);
  const Dim3 inGrid = machine.launch.grid.point(block);
  return fmt::format("thread ({},{},{}) of block ({},{},{})", inBlock.x, inBlock.y, inBlock.z,
                     inGrid.x, inGrid.y, inGrid.z);
}

std::string nameAddress(const Machine& machine, const Allocation& allocation, uint64_t address) {
  const auto offset = static_cast<int64_t>(address - allocation.base);
  const auto byteOf = [&](std::string_view name) {
    return fmt::format("{}, byte {} of {}", name, offset, allocation.size);
  };
  switch (allocation.kind) {
    case Allocation::Kind::Buffer: return byteOf(fmt::format("argument {}", allocation.index));
    case Allocation::Kind::DynamicShared: return byteOf("dynamic shared memory");
    case Allocation::Kind::Heap: return byteOf("memory from malloc");
    case Allocation::Kind::Freed: return byteOf("freed memory");
    case Allocation::Kind::Alloca: return byteOf("memory from alloca");
    case Allocation::Kind::Reserved: return byteOf("the memory of cooperative groups");
    case Allocation::Kind::Variable: break;
  }
  return fmt::format("{}{:+} (of {} bytes)", machine.module.variables[allocation.index].name,
                     offset, allocation.size);
}

std::string nameOrigin(const Machine& machine, const Instruction* origin) {
  if (!origin)
    return "";
  return fmt::format("; it comes from {} at {}", origin->mnemonic, nameLine(machine, *origin));
}

}  // namespace gpu_reduce::ptx::interpreter
