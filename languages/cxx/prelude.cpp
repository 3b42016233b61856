#include "languages/cxx/prelude.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

namespace gpu_reduce::cxx {
namespace {

using Lexemes = llvm::ArrayRef<llvm::StringRef>;

bool isInWord(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

/// Words, literals and single marks. Lines for the preprocessor are left out.
std::vector<llvm::StringRef> lexemesOf(llvm::StringRef text) {
  std::vector<llvm::StringRef> lexemes;
  while (!(text = text.ltrim()).empty()) {
    size_t size = std::max<size_t>(1, text.take_while(isInWord).size());
    if (text[0] == '"' || text[0] == '\'') {
      while (size < text.size() && text[size] != text[0])
        size += text[size] == '\\' ? 2 : 1;
      ++size;
    }
    if (text[0] == '#')
      size = text.find('\n');
    else
      lexemes.push_back(text.take_front(size));
    text = text.substr(size);
  }
  return lexemes;
}

/// The position after the bracket that closes the one at `at`.
size_t afterBracket(Lexemes lexemes, size_t at) {
  const llvm::StringRef opening = lexemes[at], closing = opening == "("   ? ")"
                                                         : opening == "{" ? "}"
                                                         : opening == "<" ? ">"
                                                                          : "]";
  for (int depth = 0; at < lexemes.size();)
    if (depth += (lexemes[at] == opening) - (lexemes[at] == closing), ++at; depth == 0)
      break;
  return at;
}

bool isOneOf(llvm::StringRef word, std::initializer_list<llvm::StringRef> words) {
  return llvm::is_contained(words, word);
}

/// Returns how many lexemes the first declaration has. It may find more names than that declares.
size_t readDeclaration(Lexemes lexemes, std::vector<llvm::StringRef>& names) {
  llvm::StringRef last;
  bool hasBody = false, isEnum = false;
  for (size_t at = 0; at < lexemes.size();) {
    const llvm::StringRef lexeme = lexemes[at];
    const bool hasGroup = at + 1 < lexemes.size() && isOneOf(lexemes[at + 1], {"(", "<"});
    if (hasGroup && isOneOf(lexeme, {"__attribute__", "__asm__", "__asm", "alignas", "decltype",
                                     "noexcept", "template", "throw"})) {
      at = afterBracket(lexemes, at + 1);
      continue;
    }
    if (isOneOf(lexeme, {"(", "{", "[", ";", ",", "=", ":", "<"}) && !last.empty() && !hasBody)
      names.push_back(last);
    hasBody |= lexeme == "namespace" || (lexeme == "(" && lexemes[0] != "typedef");
    isEnum |= lexeme == "enum";
    const size_t next = isOneOf(lexeme, {"(", "{", "["}) ? afterBracket(lexemes, at) : at + 1;
    // Enumerators, and the name of a pointer to a function.
    for (size_t inside = at + 1; inside + 1 < next; ++inside)
      if (isEnum && !hasBody ? isOneOf(lexemes[inside - 1], {"{", ","})
                             : inside == at + 2 && lexemes[at + 1] == "*")
        names.push_back(lexemes[inside]);
    if (lexeme == ";" || (lexeme == "{" && hasBody))
      return next;
    last = isInWord(lexeme[0]) ? lexeme : "";
    at = next;
  }
  return lexemes.size();
}

}  // namespace

Prelude::Prelude(std::string text) : text_(std::move(text)) {
  const std::vector<llvm::StringRef> all = lexemesOf(text_);
  std::vector<bool> linkages{false};
  for (Lexemes rest = all; !rest.empty();) {
    const bool opens = rest.size() > 2 && rest[0] == "extern" && rest[2] == "{";
    size_t count = opens ? 3 : 1;
    if (opens) {
      linkages.push_back(rest[1] == "\"C\"");
    } else if (rest[0] == "}" && linkages.size() > 1) {
      linkages.pop_back();
    } else {
      std::vector<llvm::StringRef> names;
      count = readDeclaration(rest, names);
      for (const llvm::StringRef name : names)
        if (!isOneOf(name, {"operator", "namespace", "enum", "struct", "union", "void", "int",
                            "char", "long", "float", "double"}))
          byName_.emplace(name, declarations_.size());
      declarations_.push_back({{rest[0].begin(), rest[count - 1].end()}, linkages.back()});
    }
    rest = rest.drop_front(count);
  }
}

std::optional<std::string> Prelude::neededBy(std::string_view source) const {
  std::set<size_t> needed;
  std::set<std::string_view> seen;
  for (std::vector<std::string_view> texts{source}; !texts.empty();) {
    const std::vector<llvm::StringRef> lexemes = lexemesOf(texts.back());
    const bool isSource = texts.back().data() == source.data();
    texts.pop_back();
    for (const llvm::StringRef word : lexemes) {
      if (word == "std" || (word == "namespace" && !isSource))
        return std::nullopt;
      if (!seen.insert(word).second)
        continue;
      for (const auto& [name, index] : llvm::make_range(byName_.equal_range(word)))
        // The toolkit's own code gets by with C's functions, where C++ adds overloads.
        if ((isSource || !declarations_[index].text.starts_with("using std::")) &&
            needed.insert(index).second)
          texts.push_back(declarations_[index].text);
    }
  }
  std::string text;
  for (const size_t index : needed) {
    const auto& [declaration, hasCLinkage] = declarations_[index];
    text.append(hasCLinkage ? "extern \"C\" {" : "")
        .append(declaration)
        .append(hasCLinkage ? "}\n" : "\n");
  }
  return text;
}

}  // namespace gpu_reduce::cxx
