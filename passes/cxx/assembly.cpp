// The pass for inline assembly.

#include <re2/re2.h>

#include <algorithm>

#include "passes/cxx/passes.h"

namespace gpu_reduce::cxx {
namespace {

/// `%2`, as bytes of the source without the percent sign.
struct Reference {
  size_t begin, end, operand;
};

/// `asm("..." : "=r"(a) : "r"(b), "r"(c))`
struct Assembly {
  std::vector<Token> text;
  std::vector<std::vector<Span>> operands;  ///< Outputs, then inputs.
};

Assembly read(const Tree& tree, const Node& statement) {
  Assembly assembly;
  for (Index token = statement.span.first; token < statement.span.end; ++token) {
    const std::string_view text = tree.text(token);
    if (text == ":" || text == "::") {
      assembly.operands.resize(assembly.operands.size() + text.size());
    } else if (tree.tokens[token].kind != Token::Kind::String) {
      continue;
    } else if (assembly.operands.empty()) {
      assembly.text.push_back(tree.tokens[token]);
    } else if (tree.text(token + 1) == "(") {
      assembly.operands.back().push_back({token, tree.bracket(token + 1).end});
      token = assembly.operands.back().back().end - 1;
    }
  }
  return assembly;
}

std::vector<Reference> referencesIn(const std::string& source, const Assembly& assembly) {
  std::vector<Reference> references;
  for (const Token& string : assembly.text) {
    for (size_t at = source.find('%', string.begin); at < string.end;
         at = source.find('%', at + 1)) {
      const size_t end = source.find_first_not_of("0123456789", at + 1);
      if (end > at + 1 && end < at + 4)
        references.push_back({at + 1, end, std::stoul(source.substr(at + 1, end - at - 1))});
    }
  }
  return references;
}

void removeInstructions(const Subject& subject, const Token& string, std::vector<Edit>& edits) {
  const std::string& source = subject.tree.source;
  for (size_t begin = string.begin + 1; begin + 1 < string.end;) {
    const size_t end = std::min<size_t>(source.find_first_of(";{}", begin), string.end - 1);
    if (source[end] == ';')
      edits.push_back({{{begin, end + 1, "", subject.source}}});
    begin = end + 1;
  }
}

/// The `-1` of `"r"(-1)`. Empty for any other kind of operand.
std::string integerOf(const Tree& tree, Span operand) {
  std::string number;
  RE2::FullMatch(std::string(tree.text(operand)), R"re("[hlnr]" *\((-?\d+)[uUlL]*\))re", &number);
  return number;
}

void removeOperands(const Subject& subject, const Assembly& assembly, std::vector<Edit>& edits) {
  const std::vector<Reference> references = referencesIn(subject.tree.source, assembly);
  size_t number = 0;
  for (const std::vector<Span>& operands : assembly.operands) {
    for (size_t position = 0; position < operands.size(); ++position, ++number) {
      Edit edit{subject.removeItems(operands, {position})};
      const std::string integer = integerOf(subject.tree, operands[position]);
      bool isNamed = false;
      for (const auto& [begin, end, operand] : references) {
        isNamed |= operand == number;
        if (operand == number)
          edit.patches.push_back({begin - 1, end, integer, subject.source});
        else if (operand > number)
          edit.patches.push_back({begin, end, std::to_string(operand - 1), subject.source});
      }
      if (!isNamed || !integer.empty())
        edits.push_back(std::move(edit));
    }
  }
}

}  // namespace

/// Removes instructions from inline assembly, and the operands that no instruction names. An
/// integer moves into the text.
std::vector<Edit> trimAssembly(const Subject& subject) {
  std::vector<Edit> edits;
  for (const Node* statement : subject.tree.all(Kind::Asm)) {
    const Assembly assembly = read(subject.tree, *statement);
    for (const Token& string : assembly.text)
      removeInstructions(subject, string, edits);
    removeOperands(subject, assembly, edits);
  }
  return edits;
}

}  // namespace gpu_reduce::cxx
