#include "report/evidence/shape.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "languages/ptx/parser.h"
#include "report/document.h"
#include "report/evidence/listing.h"
#include "support/error.h"

namespace gpu_reduce::report {
namespace {

/// Patterns for whole names.
struct Vocabulary {
  RE2 plumbing, everyday;
};

Shape shapeOf(const std::vector<std::string>& names, const Vocabulary& vocabulary) {
  Shape shape;
  for (const std::string& name : names) {
    if (RE2::FullMatch(name, vocabulary.plumbing) || llvm::is_contained(shape.operations, name))
      continue;
    shape.operations.push_back(name);
    if (!RE2::FullMatch(name, vocabulary.everyday))
      shape.telling.push_back(name);
  }
  if (shape.telling.empty())
    shape.telling = shape.operations;
  return shape;
}

}  // namespace

std::string operationOf(const ptx::Instruction& instruction) {
  std::string name(instruction.opcode);
  for (const char* modifier : {"hi", "wide", "cc", "sat", "shared", "local"})
    if (instruction.has(modifier))
      name += fmt::format(".{}", modifier);
  return name;
}

std::string Shape::phrase() const {
  constexpr size_t kMostNamed = 3;
  if (operations.size() == 2 && telling.size() == 1 && telling[0] == operations[0])
    return operations[0] + " followed by " + operations[1];
  return telling.size() <= kMostNamed ? listOf(telling) : "";
}

Shape shapeOfPtx(const Blob& ptx) try {
  static const Vocabulary vocabulary{
      {"ld|st|mov|cvta|ret|exit"},
      {R"(add|sub|neg|mul|mad|mul\.wide|and|or|xor|not|shl|shr|setp|selp|cvt|bra)"}};
  const ptx::Module module = ptx::parse(ptx);
  std::vector<std::string> names;
  for (const ptx::Function& function : module.functions)
    llvm::append_range(names, llvm::map_range(function.instructions, operationOf));
  return shapeOf(names, vocabulary);
} catch (const Error&) {
  return {};
}

Shape shapeOfIr(std::string_view text) {
  static const Vocabulary vocabulary{
      {R"(load|store|alloca|getelementptr|addrspacecast|bitcast|phi|llvm\.nvvm\.read\..*)"},
      {"add|sub|mul|and|or|xor|shl|lshr|ashr|icmp|select|trunc|zext|sext|vprintf"}};
  static const RE2 callee(R"(call [^@"]*[@"]([\w.]+))"), opcode(R"(^\s*%\S+ = (\w+))");
  std::vector<std::string> names;
  for (const llvm::StringRef line : llvm::split(text, '\n'))
    if (std::string name; RE2::PartialMatch(line.str(), callee, &name) ||
                          RE2::PartialMatch(line.str(), opcode, &name))
      names.push_back(name);
  return shapeOf(names, vocabulary);
}

Shape shapeOfProgram(const Case& program) {
  static const Vocabulary vocabulary{{"(acc|omp) end"},
                                     {"acc (parallel|loop|routine|data|enter|exit)"}};
  static const RE2 directive(
      R"((?i)(?:pragma\s+|\$)(acc\s+(?:routine\s+(?:gang|worker|vector)|\w+)|omp\s+\w+))");
  std::vector<std::string> names;
  for (const Source& source : program.sources) {
    re2::StringPiece rest(source.text.data(), source.text.size());
    for (std::string name; RE2::FindAndConsume(&rest, directive, &name);)
      names.push_back(llvm::StringRef(squeezed(name)).lower());
  }
  return shapeOf(names, vocabulary);
}

}  // namespace gpu_reduce::report
