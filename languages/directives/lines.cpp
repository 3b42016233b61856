#include "languages/directives/lines.h"

#include <algorithm>
#include <cctype>
#include <cstring>

namespace gpu_reduce::offload {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r";
constexpr size_t kSentinelSize = 5;  // !$acc
constexpr size_t kFixedWidth = 72;

void append(JoinedLine& joined, std::string_view source, size_t begin, size_t end) {
  for (size_t at = begin; at < end; ++at) {
    joined.text += kBlanks.find(source[at]) == kNowhere ? source[at] : ' ';
    joined.offsets.push_back(at);
  }
}

/// One line of a directive in Fortran. Positions count from the start of the line.
struct Piece {
  size_t begin = 0, end = 0;
  bool continues = false;    ///< The line before, in fixed form.
  bool isContinued = false;  ///< By the next line, in free form.
};

std::optional<Model> modelNamed(std::string_view word) {
  if (word == "acc" || word == "omp")
    return word == "acc" ? Model::OpenAcc : Model::OpenMp;
  return std::nullopt;
}

bool hasSentinel(std::string_view line, size_t mark) {
  return line.substr(mark + 1, 1) == "$" && modelNamed(lowerCase(line.substr(mark + 2, 3)));
}

std::optional<Piece> freePiece(std::string_view line) {
  const size_t mark = line.find_first_not_of(kBlanks);
  if (mark == kNowhere || line[mark] != '!' || !hasSentinel(line, mark))
    return std::nullopt;
  Piece piece{.begin = mark + kSentinelSize};
  line = line.substr(0, line.find('!', piece.begin));
  piece.end = line.find_last_not_of(kBlanks) + 1;
  if (piece.begin < piece.end && std::isalnum(static_cast<unsigned char>(line[piece.begin])))
    return std::nullopt;
  piece.isContinued = line[piece.end - 1] == '&';
  if (piece.isContinued)
    --piece.end;
  const size_t first = line.find_first_not_of(kBlanks, piece.begin);
  if (first < piece.end && line[first] == '&')
    piece.begin = first + 1;
  return piece;
}

std::optional<Piece> fixedPiece(std::string_view line) {
  if (line.find_first_of("!cC*") != 0 || !hasSentinel(line, 0))
    return std::nullopt;
  line = line.substr(0, std::min(kFixedWidth, line.find('!', kSentinelSize + 1)));
  if (line.size() == kSentinelSize)
    return Piece{kSentinelSize, kSentinelSize};
  const char mark = line[kSentinelSize];
  return Piece{.begin = kSentinelSize + 1,
               .end = line.size(),
               .continues = mark != '0' && kBlanks.find(mark) == kNowhere};
}

std::vector<JoinedLine> fortranLines(std::string_view source, Form form) {
  std::vector<JoinedLine> lines;
  bool isOpen = false;
  int number = 1;
  for (size_t begin = 0, next = 0; begin < source.size(); begin = next, ++number) {
    const size_t end = std::min(source.find('\n', begin), source.size());
    next = std::min(end + 1, source.size());
    const std::string_view line = source.substr(begin, end - begin);
    const std::optional<Piece> piece = form == Form::Free ? freePiece(line) : fixedPiece(line);
    if (!piece)
      continue;
    if (lines.empty() || !(isOpen || piece->continues))
      lines.push_back({.range = {begin, next},
                       .line = number,
                       .model = *modelNamed(lowerCase(line.substr(line.find('$') + 1, 3)))});
    append(lines.back(), source, begin + piece->begin, begin + piece->end);
    lines.back().range.end = next;
    isOpen = piece->isContinued;
  }
  return lines;
}

/// Just past the next `closing`, or the end of the source.
size_t past(std::string_view source, size_t from, std::string_view closing) {
  const size_t found = source.find(closing, from);
  return found == kNowhere ? source.size() : found + closing.size();
}

/// Just past the string or character that starts at `at`, but within its line.
size_t pastLiteral(std::string_view source, size_t at) {
  const char quote = source[at++];
  while (at < source.size() && source[at] != quote && source[at] != '\n')
    at += source[at] == '\\' ? 2 : 1;
  return std::min(at < source.size() && source[at] == quote ? at + 1 : at, source.size());
}

/// The line at `begin` as C's preprocessor sees it: spliced, and with blanks for comments.
JoinedLine logicalLine(std::string_view source, size_t begin) {
  JoinedLine line;
  size_t at = begin;
  while (at < source.size() && source[at] != '\n') {
    const std::string_view rest = source.substr(at);
    if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      at = past(source, at, "\n");
    } else if (rest.starts_with("//")) {
      at = std::min(source.find('\n', at), source.size());
    } else if (rest.starts_with("/*")) {
      line.text += ' ';
      line.offsets.push_back(at);
      at = past(source, at + 2, "*/");
    } else {
      const size_t end = rest[0] == '"' || rest[0] == '\'' ? pastLiteral(source, at) : at + 1;
      append(line, source, at, end);
      at = end;
    }
  }
  line.range = {begin, std::min(at + 1, source.size())};
  return line;
}

/// Removes `#pragma acc` or `#pragma omp` from the start of a line, if it is there.
bool dropPragma(JoinedLine& line) {
  size_t at = 0;
  for (const std::string_view word : {"#", "pragma"}) {
    at = line.text.find_first_not_of(' ', at);
    if (at == kNowhere || line.text.compare(at, word.size(), word) != 0)
      return false;
    at += word.size();
  }
  at = std::min(line.text.find_first_not_of(' ', at), line.text.size());
  const std::optional<Model> model = modelNamed(line.text.substr(at, 3));
  if (!model || line.text.compare(at + 3, 1, " ") != 0)
    return false;
  line.model = *model;
  at += std::strlen("acc ");
  line.text.erase(0, at);
  line.offsets.erase(line.offsets.begin(), line.offsets.begin() + static_cast<ptrdiff_t>(at));
  return true;
}

std::vector<JoinedLine> pragmaLines(std::string_view source) {
  std::vector<JoinedLine> lines;
  int number = 1;
  for (size_t begin = 0; begin < source.size();) {
    JoinedLine line = logicalLine(source, begin);
    line.line = number;
    number +=
        static_cast<int>(std::ranges::count(source.substr(begin, line.range.end - begin), '\n'));
    begin = line.range.end;
    if (line.text.starts_with("#line "))
      number = static_cast<int>(std::strtol(&line.text[std::strlen("#line ")], nullptr, 10));
    if (dropPragma(line))
      lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace

std::vector<JoinedLine> directiveLines(std::string_view source, Form form) {
  return form == Form::C ? pragmaLines(source) : fortranLines(source, form);
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

}  // namespace gpu_reduce::offload
