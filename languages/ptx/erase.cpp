#include "languages/ptx/erase.h"

namespace gpu_reduce::ptx {

bool erase(Function& function, llvm::function_ref<bool(std::string_view)> isGone) {
  bool erasedAny = false;
  uint32_t instructions = 0;
  size_t statements = 0;
  for (Statement statement : function.body) {
    if (statement.kind == Statement::Kind::Label)
      function.labels[statement.index].instruction = instructions;
    if (statement.kind == Statement::Kind::Instruction) {
      Instruction& instruction = function.instructions[statement.index];
      if (instruction.guard && isGone(instruction.guard->text)) {
        instruction.guard.reset();
        erasedAny = true;
      }
      if (isGone(instruction.mnemonic)) {
        erasedAny = true;
        continue;
      }
      if (statement.index != instructions)
        function.instructions[instructions] = std::move(instruction);
      statement.index = instructions++;
    }
    function.body[statements++] = statement;
  }
  function.body.resize(statements);
  function.instructions.resize(instructions);
  return erasedAny;
}

}  // namespace gpu_reduce::ptx
