#include "report/evidence/sass.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::report {
namespace {

using llvm::StringRef;
using Registers = std::set<std::string>;

struct Instruction {
  std::string text, guard, mnemonic;
  std::vector<std::string> operands;

  bool is(StringRef opcode) const { return StringRef(mnemonic).split('.').first == opcode; }
};

/// Adds the registers of an operand, which stands for `count` in a row.
void addRegisters(const std::string& operand, unsigned count, Registers& registers) {
  static const RE2 name(R"(\b(U?[RP])(\d+)(\.64)?)");
  re2::StringPiece rest(operand);
  std::string file, pair;
  for (unsigned number = 0; RE2::FindAndConsume(&rest, name, &file, &number, &pair);)
    for (unsigned i = 0; i < (file.ends_with('P') ? 1 : pair.empty() ? count : 2); ++i)
      registers.insert(file + std::to_string(number + i));
}

/// How many registers the result, or the value stored, takes.
unsigned widthOf(const Instruction& instruction) {
  static const RE2 pair(R"(\.(64|WIDE)\b|^(DADD|DMUL|DFMA|CS2R)|^(F2F|I2F|F2I)\.[FSU]64)");
  if (StringRef(instruction.mnemonic).contains(".128"))
    return 4;
  return RE2::PartialMatch(instruction.mnemonic, pair) ? 2 : 1;
}

/// Results come first: a register, and any predicates next to it, such as a carry.
size_t resultsOf(const Instruction& instruction) {
  static const RE2 predicate(R"(U?P[\dT])"), predicateFirst("U?(LOP3|SHFL|ATOMG?|MATCH)\\b.*");
  const std::vector<std::string>& operands = instruction.operands;
  if (operands.size() > 1 && RE2::FullMatch(operands[0], predicate))
    return RE2::FullMatch(operands[1], predicate) ||
                   RE2::FullMatch(instruction.mnemonic, predicateFirst)
               ? 2
               : 1;
  size_t count = 1;
  while (count + 1 < operands.size() && RE2::FullMatch(operands[count], predicate))
    ++count;
  return std::min(count, operands.size());
}

/// Whether it writes a register that is needed. If so, what it reads is needed instead.
bool supplies(const Instruction& instruction, Registers& needed) {
  static const RE2 readsPairs(R"(^D(ADD|MUL|FMA|SETP)|^(F2F|I2F|F2I).*64)");
  static const RE2 addsPair(R"(IMAD\.(HI|WIDE))");
  const size_t results = resultsOf(instruction);
  Registers written;
  for (size_t i = 0; i < results; ++i)
    addRegisters(instruction.operands[i], widthOf(instruction), written);
  if (llvm::none_of(written, [&](const std::string& name) { return needed.contains(name); }))
    return false;
  if (instruction.guard.empty())
    std::erase_if(needed, [&](const std::string& name) { return written.contains(name); });
  addRegisters(instruction.guard, 1, needed);
  for (size_t i = results; i < instruction.operands.size(); ++i) {
    const bool isPair = RE2::PartialMatch(instruction.mnemonic, readsPairs) ||
                        (i == results + 2 && RE2::PartialMatch(instruction.mnemonic, addsPair));
    addRegisters(instruction.operands[i], isPair ? 2 : 1, needed);
  }
  return true;
}

/// Without padding, and without the moves of a register to itself that -O0 is full of.
std::vector<Instruction> parse(std::string_view disassembly) {
  static const RE2 syntax(R"(\s*/\*[0-9a-f]{4,}\*/\s+((@\S+\s+)?(\S+)\s*(.*?))\s*;.*)");
  std::vector<Instruction> code;
  for (const StringRef line : llvm::split(disassembly, '\n')) {
    Instruction instruction;
    std::string operands;
    if (!RE2::FullMatch(line.str(), syntax, &instruction.text, &instruction.guard,
                        &instruction.mnemonic, &operands))
      continue;
    for (const StringRef operand : llvm::split(operands, ", "))
      instruction.operands.push_back(operand.str());
    const bool isIdle = instruction.is("MOV") && instruction.operands.size() == 2 &&
                        instruction.operands[0] == instruction.operands[1];
    if (!isIdle && !instruction.is("NOP"))
      code.push_back(std::move(instruction));
  }
  if (!code.empty() && code.back().is("BRA"))
    code.pop_back();  // A loop after the last EXIT ends every kernel.
  return code;
}

/// Nothing unless the code runs straight to a single store.
std::optional<std::vector<Instruction>> sliceOf(const std::vector<Instruction>& code) {
  static const RE2 control(R"((BRA|BRX|JMP|CALL|RET|RED|ATOM)\w*\b.*)");
  const auto stores = [](const Instruction& it) { return it.mnemonic.starts_with("ST"); };
  const auto branches = [](const Instruction& it) { return RE2::FullMatch(it.mnemonic, control); };
  if (llvm::count_if(code, stores) != 1 || llvm::any_of(code, branches))
    return std::nullopt;
  auto instruction = std::find_if(code.rbegin(), code.rend(), stores);
  std::vector<Instruction> slice{*instruction};
  Registers needed;
  addRegisters(instruction->operands.back(), widthOf(*instruction), needed);
  addRegisters(instruction->guard, 1, needed);
  while (++instruction != code.rend())
    if (supplies(*instruction, needed))
      slice.insert(slice.begin(), *instruction);
  return slice;
}

Line lineOf(const Instruction& instruction) {
  static const RE2 names(R"(\bU?[RP]\d+(\.reuse)?|\.L_x_\d+)");
  static const RE2 carries(R"((U?(MOV|LD[CG]?|IMAD\.MOV)|R2UR|S2U?R)\b.*|HFMA2\S* \w+, -RZ, RZ.*)");
  Line line{squeezed(instruction.text)};
  line.key = line.text;
  RE2::GlobalReplace(&line.key, names, "R");
  line.matters = !RE2::FullMatch(line.text, carries);
  return line;
}

}  // namespace

std::optional<std::string> disassemble(const Blob& cubin, const std::string& ptxas,
                                       const std::stop_token& stop) {
  const fs::path assembler =
      fs::path(ptxas).has_parent_path() ? ptxas : findProgram(ptxas).native();
  for (const fs::path& program : {findProgram("nvdisasm"), assembler.parent_path() / "nvdisasm"}) {
    if (!program.is_absolute() || !fs::exists(program))
      continue;
    const TemporaryFolder folder;
    writeFile(folder / "k.cubin", cubin.view());
    const Finished finished =
        runToEnd({{program, "-c", "k.cubin"}, folder.path()}, Seconds(60), stop);
    if (finished.succeeded())
      return finished.output;
  }
  return std::nullopt;
}

Sass readSass(std::string_view disassembly) {
  const std::vector<Instruction> code = parse(disassembly);
  const std::optional<std::vector<Instruction>> slice = sliceOf(code);
  Sass sass{.isSlice = slice.has_value()};
  llvm::append_range(sass.lines, llvm::map_range(slice ? *slice : code, lineOf));
  // If all that is left is a constant or a copy, that is the mistake.
  if (slice && llvm::count_if(sass.lines, std::mem_fn(&Line::matters)) == 1)
    sass.lines.front().matters = true;
  return sass;
}

}  // namespace gpu_reduce::report
