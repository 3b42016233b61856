#include "support/command_line.h"

#include <llvm/ADT/StringExtras.h>

#include <optional>

#include "support/error.h"

namespace gpu_reduce {
namespace {

std::string quoted(const std::string& word) {
  const auto isPlain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("_-+=/.:@%,").contains(c) || c == '{' || c == '}';
  };
  const bool expandsBraces =
      llvm::StringRef(word).contains('{') && llvm::StringRef(word).contains(',');
  if (!word.empty() && llvm::all_of(word, isPlain) && !expandsBraces)
    return word;
  return "'" + llvm::join(llvm::split(word, '\''), R"('\'')") + "'";
}

}  // namespace

// LLVM's and Boost's splitters take a backslash between single quotes for an escape, which would
// change the patterns in users' commands.
std::vector<std::string> splitCommandLine(std::string_view line) {
  std::vector<std::string> words;
  bool inWord = false;
  char quote = 0;
  const auto word = [&]() -> std::string& {
    return std::exchange(inWord, true) ? words.back() : words.emplace_back();
  };
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool escapes =
        c == '\\' && i + 1 < line.size() &&
        (!quote || (quote == '"' && llvm::StringRef("$`\"\\\n").contains(line[i + 1])));
    if (escapes) {
      if (line[++i] != '\n')
        word() += line[i];
    } else if (quote ? c == quote : c == '\'' || c == '"') {
      word();
      quote = quote ? '\0' : c;
    } else if (!quote && llvm::isSpace(c)) {
      inWord = false;
    } else {
      word() += c;
    }
  }
  if (quote)
    throw Error("the command has a {} that is never closed", quote);
  return words;
}

std::string joinCommandLine(const std::vector<std::string>& words) {
  return llvm::join(llvm::map_range(words, quoted), " ");
}

std::string rewriteWords(const std::string& line,
                         const std::function<std::string(const std::string&)>& rewrite) {
  const Words words = splitCommandLine(line);
  Words rewritten;
  std::ranges::transform(words, std::back_inserter(rewritten), rewrite);
  return rewritten == words ? line : joinCommandLine(rewritten);
}

std::string substitute(std::string_view text, std::string_view placeholder,
                       std::string_view value) {
  return llvm::join(llvm::split(text, placeholder), value);
}

Words substitute(Words words, std::string_view placeholder, std::string_view value) {
  for (std::string& word : words)
    word = substitute(word, placeholder, value);
  return words;
}

}  // namespace gpu_reduce
