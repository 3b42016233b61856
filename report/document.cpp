#include "report/document.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "oracles/toolchain/families.h"

namespace gpu_reduce::report {
namespace {

/// More backticks than the text has in a row.
std::string fenceFor(std::string_view text, size_t least) {
  std::string fence(least, '`');
  while (llvm::StringRef(text).contains(fence))
    fence += '`';
  return fence;
}

std::string markdownTable(const Table& rows) {
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (const std::string& cell : row)
      text += fmt::format("| {} ", substitute(cell, "|", "\\|"));
    text += "|\n";
    if (&row != &rows.front())
      continue;
    for (size_t i = 0; i < row.size(); ++i)
      text += "| --- ";
    text += "|\n";
  }
  return text;
}

std::string wrapped(llvm::StringRef paragraph) {
  constexpr size_t kWidth = 80;
  std::string text;
  size_t column = 0;
  for (const llvm::StringRef word : llvm::split(paragraph, ' ')) {
    const bool fits = column + word.size() < kWidth;
    if (column > 0)
      text += fits ? ' ' : '\n';
    column = (fits && column > 0 ? column + 1 : 0) + word.size();
    text += word;
  }
  return text + "\n";
}

}  // namespace

std::string code(std::string_view text) {
  const std::string fence = fenceFor(text, 1), padding = fence.size() > 1 ? " " : "";
  return fence + padding + substitute(text, "\n", " ") + padding + fence;
}

std::string listOf(const std::vector<std::string>& items, std::string_view last) {
  if (items.size() < 2)
    return llvm::join(items, "");
  return fmt::format("{} {} {}", llvm::join(llvm::drop_end(items), ", "), last, items.back());
}

std::string alignColumns(const Table& rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:{}}", row[i], widths[i] + 2);
    text += llvm::StringRef(line).rtrim().str() + "\n";
  }
  return text;
}

void Document::paragraph(const std::vector<std::string>& sentences) {
  const auto said = llvm::make_filter_range(sentences, std::not_fn(&std::string::empty));
  if (!said.empty())
    blocks_.push_back({Kind::Paragraph, llvm::join(said, " ")});
}

void Document::listing(std::string_view language, std::string_view text) {
  blocks_.push_back({Kind::Listing, llvm::StringRef(text).rtrim().str(), std::string(language)});
}

void Document::append(const Document& other) { llvm::append_range(blocks_, other.blocks_); }

std::string Document::markdown() const {
  std::vector<std::string> parts;
  for (const auto& [kind, text, language, rows] : blocks_) {
    switch (kind) {
      case Kind::Title: parts.push_back("# " + text + "\n"); break;
      case Kind::Heading: parts.push_back("## " + text + "\n"); break;
      case Kind::Paragraph: parts.push_back(text + "\n"); break;
      case Kind::Table: parts.push_back(markdownTable(rows)); break;
      case Kind::Listing:
        parts.push_back(fmt::format("{0}{1}\n{2}\n{0}\n", fenceFor(text, 3), language, text));
    }
  }
  return llvm::join(parts, "\n");
}

std::string Document::plainText() const {
  std::vector<std::string> parts;
  for (const auto& [kind, text, language, rows] : blocks_) {
    switch (kind) {
      case Kind::Title: parts.push_back("Summary: " + text + "\n"); break;
      case Kind::Heading: parts.push_back("--- " + text + "\n"); break;
      case Kind::Paragraph: parts.push_back(wrapped(text)); break;
      case Kind::Table: parts.push_back(alignColumns(rows)); break;
      case Kind::Listing: parts.push_back(text + "\n");
    }
  }
  return llvm::join(parts, "\n");
}

}  // namespace gpu_reduce::report
