#include "passes/text/passes.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>

#include "passes/text/tokens.h"
#include "support/characters.h"

namespace gpu_reduce::text {
namespace {

/// One source's tokens, and the edits that a pass has found so far.
class Finder {
 public:
  Finder(const Case& current, size_t source, std::vector<Edit>& edits)
      : current_(current),
        source_(source),
        tokens_(tokenize(current.sources[source])),
        edits_(edits) {}

  std::string_view text() const { return current_.sources[source_].text.view(); }
  const std::vector<Token>& code() const { return tokens_.code; }
  const std::vector<Token>& comments() const { return tokens_.comments; }

  /// The token after this one, or after the bracket that it opens.
  size_t skip(size_t token) const {
    return code()[token].opens() ? *code()[token].partner + 1 : token + 1;
  }

  Patch removalOfBytes(size_t begin, size_t end) const {
    return removal(current_, source_, begin, end);
  }
  /// Of the tokens [first, last).
  Patch removalOf(size_t first, size_t last) const {
    return removalOfBytes(code()[first].begin, code()[last - 1].end);
  }
  Patch replacement(size_t begin, size_t end, std::string text) const {
    return {begin, end, std::move(text), source_};
  }

  void offer(std::vector<Patch> patches) { edits_.push_back({std::move(patches)}); }

 private:
  const Case& current_;
  size_t source_;
  Tokens tokens_;
  std::vector<Edit>& edits_;
};

std::vector<Edit> inEachSource(const Case& current, void (*find)(Finder&)) {
  std::vector<Edit> edits;
  for (size_t source = 0; source < current.sources.size(); ++source) {
    Finder finder(current, source, edits);
    find(finder);
  }
  return edits;
}

/// Calls `visit` with the indices of each pair of brackets.
template <typename Visit>
void forEachBracket(const Finder& finder, const Visit& visit) {
  for (size_t i = 0; i < finder.code().size(); ++i)
    if (finder.code()[i].opens())
      visit(i, *finder.code()[i].partner);
}

/// Among the tokens [first, last), which are balanced.
void findStatements(Finder& finder, size_t first, size_t last) {
  const std::vector<Token>& code = finder.code();
  for (size_t start = first, i = first; i < last;) {
    const bool isBlock = code[i].text == "{", isEnd = code[i].text == ";";
    i = finder.skip(i);
    if (isEnd || (isBlock && (i == last || code[i].text != ";"))) {
      finder.offer({finder.removalOf(start, i)});
      start = i;
    }
  }
}

/// Each item goes with the comma after it, and the last with the one before.
void findListItems(Finder& finder, size_t open, size_t close) {
  size_t start = open + 1;
  for (size_t i = start; i < close; i = finder.skip(i))
    if (finder.code()[i].text == ",") {
      finder.offer(
          {finder.replacement(finder.code()[start].begin, finder.code()[i + 1].begin, "")});
      start = i + 1;
    }
  if (start > open + 1)
    finder.offer({finder.removalOf(start - 1, close)});
}

}  // namespace

Patch removal(const Case& current, size_t source, size_t begin, size_t end) {
  const std::string_view text = current.sources[source].text.view();
  const size_t blanksBegin = text.substr(0, begin).find_last_not_of(" \t") + 1;
  const size_t blanksEnd = std::min(text.find_first_not_of(" \t", end), text.size());
  const bool startsLine = blanksBegin == 0 || text[blanksBegin - 1] == '\n';
  const bool endsLine = blanksEnd == text.size() || text[blanksEnd] == '\n';
  if (startsLine && endsLine)
    return {blanksBegin, std::min(blanksEnd + 1, text.size()), "", source};
  if (startsLine || endsLine || blanksBegin < begin)
    return {begin, blanksEnd, "", source};
  return {begin, end, isInWord(text[begin - 1]) && isInWord(text[end]) ? " " : "", source};
}

std::vector<Edit> removeComments(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    for (const Token& comment : finder.comments())
      finder.offer({finder.removalOfBytes(comment.begin, comment.end)});
  });
}

std::vector<Edit> removeLines(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    const std::string_view text = finder.text();
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
      end = std::min(text.find('\n', begin), text.size() - 1) + 1;
      finder.offer({finder.replacement(begin, end, "")});
    }
  });
}

/// Removes what ends in a semicolon or a block in braces, at every depth.
std::vector<Edit> removeStatements(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    findStatements(finder, 0, finder.code().size());
    forEachBracket(finder, [&](size_t open, size_t close) {
      if (finder.code()[open].text == "{")
        findStatements(finder, open + 1, close);
    });
  });
}

/// `f(a, b)` becomes `f()`.
std::vector<Edit> emptyBrackets(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    forEachBracket(finder, [&](size_t open, size_t close) {
      if (open + 1 < close)
        finder.offer({finder.replacement(finder.code()[open].end, finder.code()[close].begin, "")});
    });
  });
}

/// `f(a, b)` becomes `f`.
std::vector<Edit> removeBrackets(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    forEachBracket(finder, [&](size_t open, size_t close) {
      finder.offer({finder.removalOf(open, close + 1)});
    });
  });
}

/// `x * (y)` becomes `x * y`, and `x * f(y)` does too.
std::vector<Edit> unwrapBrackets(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    forEachBracket(finder, [&](size_t open, size_t close) {
      const Patch closing = finder.removalOf(close, close + 1);
      finder.offer({finder.removalOf(open, open + 1), closing});
      if (open > 0 && finder.code()[open - 1].kind == Token::Kind::Word)
        finder.offer({finder.removalOf(open - 1, open + 1), closing});
    });
  });
}

/// `f(a, b)` becomes `f(a)` or `f(b)`.
std::vector<Edit> removeListItems(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    forEachBracket(finder, [&](size_t open, size_t close) { findListItems(finder, open, close); });
  });
}

std::vector<Edit> removeTokens(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    for (size_t i = 0; i < finder.code().size(); ++i)
      if (!finder.code()[i].partner)
        finder.offer({finder.removalOf(i, i + 1)});
  });
}

/// Removes two or three neighbours, of which one may be a whole bracket: an operator with its
/// operand, a name with its qualifier.
std::vector<Edit> removeTokenRuns(const Case& current) {
  constexpr unsigned kLongestRun = 3;
  return inEachSource(current, [](Finder& finder) {
    const std::vector<Token>& code = finder.code();
    for (size_t first = 0; first < code.size(); ++first)
      for (size_t last = first, length = 1;
           length <= kLongestRun && last < code.size() && !code[last].closes(); ++length) {
        last = finder.skip(last);
        if (length > 1)
          finder.offer({finder.removalOf(first, last)});
      }
  });
}

/// Replaces a number with 0 or 1.
std::vector<Edit> simplifyNumbers(const Case& current) {
  return inEachSource(current, [](Finder& finder) {
    for (const char* simple : {"0", "1"})
      for (const Token& token : finder.code())
        if (token.kind == Token::Kind::Number && token.text.size() > 1)
          finder.offer({finder.replacement(token.begin, token.end, simple)});
    // An extent goes with its bounds and offsets, and needs room for an element or a few.
    std::map<std::string_view, std::vector<const Token*>> equals;
    for (const Token& token : finder.code())
      if (token.text.size() > 1 && std::ranges::all_of(token.text, llvm::isDigit))
        equals[token.text].push_back(&token);
    for (const char* small : {"2", "8"})
      for (const auto& [text, tokens] : equals) {
        std::vector<Patch> patches;
        for (const Token* token : tokens)
          patches.push_back(finder.replacement(token->begin, token->end, small));
        finder.offer(std::move(patches));
      }
  });
}

}  // namespace gpu_reduce::text
