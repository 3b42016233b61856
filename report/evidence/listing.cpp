#include "report/evidence/listing.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "report/document.h"

namespace gpu_reduce::report {
namespace {

/// Longer listings are paired up in their order.
constexpr size_t kMostAligned = 5000;

int likeness(const Line& a, const Line& b) {
  if (a.key == b.key)
    return 3;
  const auto opcode = [](llvm::StringRef text) { return text.take_while(llvm::isAlnum); };
  return !opcode(a.text).empty() && opcode(a.text) == opcode(b.text) ? 1 : 0;
}

/// The pairs to show, with null for each gap: all if they fit, or else those near a difference, or
/// else those near a mark.
std::vector<const Pair*> excerpt(const std::vector<Pair>& pairs, size_t rows) {
  const auto near = [&](const auto& wanted, size_t context) {
    std::vector<const Pair*> shown;
    for (size_t i = 0; i < pairs.size(); ++i) {
      const auto begin = pairs.begin() + (i - std::min(i, context));
      const auto end = pairs.begin() + std::min(i + context + 1, pairs.size());
      if (std::any_of(begin, end, wanted))
        shown.push_back(&pairs[i]);
      else if (shown.empty() || shown.back())
        shown.push_back(nullptr);
    }
    return shown;
  };
  const auto differs = [](const Pair& pair) { return !pair.same(); };
  if (llvm::none_of(pairs, differs))
    return {};
  std::vector<const Pair*> shown = near(differs, pairs.size() <= rows / 2 ? rows : 2);
  if (shown.size() > rows && llvm::any_of(pairs, std::mem_fn(&Pair::marked)))
    shown = near(std::mem_fn(&Pair::marked), 1);
  if (shown.size() > rows) {
    shown.resize(rows);
    shown.back() = nullptr;
  }
  return shown;
}

}  // namespace

std::vector<Pair> align(const Listing& right, const Listing& wrong) {
  const bool aligns = right.size() <= kMostAligned && wrong.size() <= kMostAligned;
  const size_t width = wrong.size() + 1;
  std::vector<uint16_t> common(aligns ? (right.size() + 1) * width : 0);
  const auto from = [&](size_t i, size_t j) -> uint16_t& { return common[i * width + j]; };
  for (size_t i = right.size(); aligns && i-- > 0;)
    for (size_t j = wrong.size(); j-- > 0;)
      from(i, j) = std::max<int>(
          {from(i + 1, j + 1) + likeness(right[i], wrong[j]), from(i + 1, j), from(i, j + 1)});

  std::vector<Pair> pairs;
  for (size_t i = 0, j = 0; i < right.size() || j < wrong.size();) {
    const bool both = i < right.size() && j < wrong.size();
    if (both && (!aligns || from(i + 1, j + 1) + likeness(right[i], wrong[j]) == from(i, j)))
      pairs.push_back({&right[i++], &wrong[j++]});
    else if (both ? from(i + 1, j) == from(i, j) : i < right.size())
      pairs.push_back({&right[i++], nullptr});
    else
      pairs.push_back({nullptr, &wrong[j++]});
  }
  return pairs;
}

std::string sideBySide(const Listing& right, const Listing& wrong, Columns titles, size_t rows) {
  const std::vector<Pair> pairs = align(right, wrong);
  Table table{{std::string(titles.right), std::string(titles.wrong)}};
  for (const Pair* pair : excerpt(pairs, rows)) {
    if (!pair) {
      table.push_back({"...", "..."});
      continue;
    }
    table.push_back({pair->right ? pair->right->text : "", pair->wrong ? pair->wrong->text : ""});
    if (pair->marked())
      table.back().push_back("<-- " + (pair->wrong ? pair->wrong->note : "missing"));
  }
  return table.size() > 1 ? alignColumns(table) : "";
}

std::string unifiedDiff(const Listing& before, const Listing& after, size_t rows) {
  const std::vector<Pair> pairs = align(before, after);
  std::string text;
  for (const Pair* pair : excerpt(pairs, rows)) {
    if (!pair || pair->same()) {
      text += pair ? "  " + pair->wrong->text + "\n" : "  ...\n";
      continue;
    }
    if (pair->right)
      text += "- " + pair->right->text + "\n";
    if (pair->wrong)
      text += "+ " + pair->wrong->text + "\n";
  }
  return text;
}

Listing irListing(std::string_view text) {
  static const RE2 noise(
      R"(\s*;[^"]*$|, ![\w.]+ !\d+| #\d+| noundef| local_unnamed_addr| dso_local)");
  static const RE2 numbered(R"(%\d+|^\d+:)");
  Listing lines;
  bool inFunction = false;
  for (const llvm::StringRef raw : llvm::split(text, '\n')) {
    inFunction |= raw.starts_with("define ");
    Line line{raw.str()};
    RE2::GlobalReplace(&line.text, noise, "");
    line.key = line.text;
    RE2::GlobalReplace(&line.key, numbered, "%");
    if (inFunction && !line.text.empty())
      lines.push_back(std::move(line));
    inFunction &= raw != "}";
  }
  return lines;
}

std::string squeezed(std::string_view text) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}

}  // namespace gpu_reduce::report
