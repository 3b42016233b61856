#include "oracles/output.h"

#include <fmt/ranges.h>
#include <fnmatch.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "support/error.h"

namespace gpu_reduce {
namespace {

using Place = Noise::Place;

std::vector<size_t> differingBytes(const File& a, const File& b) {
  std::vector<size_t> offsets;
  const std::string_view left = a.content.view(), right = b.content.view();
  for (size_t at = 0; at < std::min(left.size(), right.size()); ++at)
    if (left[at] != right[at])
      offsets.push_back(at);
  return offsets;
}

/// Calls `visit` with each stream that both have, and not alike.
template <typename Visit>
void forEachChanged(const Files& a, const Files& b, Visit visit) {
  for (const auto& [name, file] : a)
    if (const auto other = b.find(name); other != b.end() && other->second.content != file.content)
      visit(name, file, other->second);
}

/// With a wildcard for each run of digits, which may be a date or the number of a process.
std::string patternFor(const std::string& stream) {
  static const RE2 variable(R"([\d*?\[\\]+)", RE2::Latin1);
  std::string pattern = stream.substr(2);
  RE2::GlobalReplace(&pattern, variable, "*");
  return pattern;
}

}  // namespace

Shapes shapesOf(const Outcome& outcome) {
  Shapes shapes;
  for (const std::string* stream : {&outcome.output, &outcome.errors})
    for (const llvm::StringRef line : llvm::split(*stream, '\n'))
      if (!line.empty())
        shapes.insert(Line(line).shape);
  return shapes;
}

std::string patternOfIgnoredLines(const OutputComparison::Rules& rules) {
  return rules.ignoredLines.empty() ? ""
                                    : fmt::format("(?:{})", fmt::join(rules.ignoredLines, ")|(?:"));
}

OutputComparison::OutputComparison(Rules rules) : rules_(std::move(rules)) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  for (const std::string& pattern : rules_.ignoredLines)
    if (const RE2 one(pattern, options); !one.ok())
      throw Error(
          "'ignore_lines' has '{}', which is no regular expression: {}; write it in RE2's syntax",
          pattern, one.error());
  if (!rules_.ignoredLines.empty())
    ignoredLines_ = std::make_shared<RE2>(patternOfIgnoredLines(rules_), options);
}

Files OutputComparison::streamsOf(const Outcome& run) const {
  Files streams{{"stdout", {Blob(run.output)}}, {"stderr", {Blob(run.errors)}}};
  for (const auto& [path, file] : run.files) {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
    };
    if (llvm::none_of(rules_.ignoredFiles, matches) && llvm::none_of(noise_.files, matches))
      streams["./" + path] = file;
  }
  return streams;
}

std::vector<Line> OutputComparison::linesOf(const std::string& stream,
                                            std::string_view text) const {
  std::vector<Line> lines;
  std::map<std::string, size_t> counts;
  for (const llvm::StringRef given : llvm::split(text, '\n')) {
    if (ignoredLines_ && RE2::PartialMatch({given.data(), given.size()}, *ignoredLines_))
      continue;
    Line& line = lines.emplace_back(given);
    const size_t occurrence = noise_.numbers.empty() ? 0 : ++counts[line.shape];
    for (size_t position = 1; occurrence > 0 && position <= line.numbers.size(); ++position)
      if (noise_.numbers.contains({stream, line.shape, Place::kEach, position}) ||
          noise_.numbers.contains({stream, line.shape, occurrence, position}))
        line.blank(position);
  }
  return lines;
}

bool OutputComparison::sameLine(const Line& a, const Line& b) const {
  const auto isClose = [&](const std::string& x, const std::string& y) {
    return sameNumber(x, y, rules_.tolerance);
  };
  return a.text == b.text || (rules_.comparesValues() && a.shape == b.shape &&
                              std::ranges::equal(a.numbers, b.numbers, isClose));
}

bool OutputComparison::sameStream(const std::string& name, const File& a, const File& b) const {
  if (a.content == b.content)
    return true;
  if (!a.isText() || !b.isText()) {
    const auto noisy = noise_.bytes.find(name);
    return noisy != noise_.bytes.end() && a.content.size() == b.content.size() &&
           std::ranges::includes(noisy->second, differingBytes(a, b));
  }
  std::vector<Line> left = linesOf(name, a.content.view()), right = linesOf(name, b.content.view());
  if (rules_.anyOrder)
    for (std::vector<Line>* lines : {&left, &right})
      std::ranges::sort(*lines, {}, &Line::text);
  return std::ranges::equal(left, right,
                            [&](const Line& x, const Line& y) { return sameLine(x, y); });
}

bool OutputComparison::sameText(std::string_view a, std::string_view b) const {
  return sameStream("stdout", {Blob(std::string(a))}, {Blob(std::string(b))});
}

Words OutputComparison::differingStreams(const Outcome& a, const Outcome& b) const {
  const Files left = streamsOf(a), right = streamsOf(b);
  Words names;
  for (const auto& [name, file] : left)
    if (right.contains(name) ? !sameStream(name, file, right.at(name)) : b.statesFiles)
      names.push_back(name);
  for (const std::string& name : llvm::make_first_range(right))
    if (!left.contains(name) && a.statesFiles)
      names.push_back(name);
  return names;
}

bool OutputComparison::same(const Outcome& a, const Outcome& b) const {
  if (a.ending != b.ending || a.cause != b.cause)
    return false;
  // What a program has written when it is cut short is chance.
  return !a.finished() || (a.status == b.status && differingStreams(a, b).empty());
}

void OutputComparison::learnNumbers(const std::string& stream, std::string_view a,
                                    std::string_view b) {
  std::map<std::string, std::array<std::vector<Line>, 2>> byShape;
  for (const auto& [run, text] : llvm::enumerate(std::array{a, b}))
    for (Line& line : linesOf(stream, text))
      byShape[line.shape][run].push_back(std::move(line));
  for (const auto& [shape, runs] : byShape) {
    const auto& [first, second] = runs;
    std::multiset<std::string> unmatched;
    for (const Line& line : rules_.anyOrder ? second : std::vector<Line>())
      unmatched.insert(line.text);
    std::map<size_t, std::vector<size_t>> occurrences;  // By position.
    for (size_t index = 0; first.size() == second.size() && index < first.size(); ++index) {
      const Line &x = first[index], &y = second[index];
      if (unmatched.extract(x.text) || sameLine(x, y))
        continue;
      for (size_t at = 0; at < std::min(x.numbers.size(), y.numbers.size()); ++at)
        if (x.numbers[at] != y.numbers[at])
          occurrences[at + 1].push_back(index + 1);
    }
    for (const auto& [position, varying] : occurrences)
      for (const size_t occurrence : varying)
        noise_.numbers.insert(
            {stream, shape, varying.size() == first.size() ? Place::kEach : occurrence, position});
  }
}

void OutputComparison::learnNoise(const Outcome& a, const Outcome& b) {
  // The rest of a time stamp changes too, given longer.
  constexpr size_t kMargin = 3;
  const Files left = streamsOf(a), right = streamsOf(b);
  forEachChanged(left, right, [&](const std::string& name, const File& x, const File& y) {
    if (x.isText() && y.isText())
      return learnNumbers(name, x.content.view(), y.content.view());
    for (const size_t offset : differingBytes(x, y))
      for (size_t at = offset - std::min(offset, kMargin); at <= offset + kMargin; ++at)
        noise_.bytes[name].insert(at);
  });
  for (const std::string& name : llvm::make_first_range(left)) {
    const auto hasSamePattern = [&](const std::string& other) {
      return !left.contains(other) && patternFor(other) == patternFor(name);
    };
    if (!right.contains(name) && llvm::any_of(llvm::make_first_range(right), hasSamePattern))
      noise_.files.insert(patternFor(name));
  }
}

bool OutputComparison::learnIfAll(const Outcome& a, const Outcome& b) {
  const Noise before = noise_;
  learnNoise(a, b);
  const bool explainsAll = same(a, b);
  if (!explainsAll)
    noise_ = before;
  return explainsAll;
}

void OutputComparison::learnPadding(const Outcome& a, const Outcome& b) {
  constexpr size_t kLongestPadding = 7;
  forEachChanged(streamsOf(a), streamsOf(b),
                 [&](const std::string& name, const File& x, const File& y) {
                   const std::vector<size_t> offsets = differingBytes(x, y);
                   for (size_t i = kLongestPadding; i < offsets.size(); ++i)
                     if (offsets[i] - offsets[i - kLongestPadding] == kLongestPadding)
                       return;
                   if (!x.isText() || !y.isText())
                     noise_.bytes[name].insert(offsets.begin(), offsets.end());
                 });
}

Words OutputComparison::describeNoise() const {
  std::set<std::string> parts;
  for (const Place& place : noise_.numbers)
    parts.insert(fmt::format(
        "{} numbers in \"{}\"{}", place.occurrence == Place::kEach ? "the" : "some", place.shape,
        place.stream.starts_with("./") ? " of " + place.stream.substr(2) : ""));
  for (const auto& [name, offsets] : noise_.bytes)
    parts.insert(fmt::format("{} bytes of {}", offsets.size(), name));
  for (const std::string& pattern : noise_.files)
    parts.insert("the names of the files " + pattern);
  Words sentences;
  for (const std::string& part : parts)
    sentences.push_back(part + " change from run to run, and are not compared");
  return sentences;
}

}  // namespace gpu_reduce
