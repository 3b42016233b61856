#include "passes/mixture.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "passes/table.h"
#include "passes/text/language.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

/// Beside the passes of a language that has no text passes of its own.
constexpr double kTrustInText = 0.05;

std::unique_ptr<Language> languageThatReads(const Case& part) {
  try {
    std::unique_ptr<Language> language = languageOf(part);
    language->measure(part);
    language->passes(part, {});
    return language;
  } catch (const Error& error) {
    spdlog::warn("reducing as plain text, which is slower: {}", error.what());
    return std::make_unique<text::PlainText>();
  }
}

std::vector<Pass> passesOf(const Language& language, const Case& part, const Trace& trace) {
  std::vector<Pass> passes = language.passes(part, trace);
  for (Pass& pass : text::passes(part, kTrustInText))
    if (std::ranges::none_of(passes, [&](const Pass& p) { return p.info.name == pass.info.name; }))
      passes.push_back(std::move(pass));
  return passes;
}

/// The edits of all those passes that can read their part.
std::vector<Edit> editsOf(const std::vector<Pass>& passes) {
  std::vector<Edit> edits;
  for (const Pass& pass : passes) {
    try {
      std::ranges::move(pass.edits(), std::back_inserter(edits));
    } catch (const Error& error) {
      spdlog::debug("{}: {}", pass.info.name, error.what());
    }
  }
  return edits;
}

}  // namespace

Case Mixture::Part::of(const Case& whole) const {
  Case part{.setup = whole.setup};
  for (const size_t source : sources)
    part.sources.push_back(whole.sources[source]);
  return part;
}

Edit Mixture::Part::inWhole(Edit edit, const Case& part) const {
  for (const size_t dropped : std::exchange(edit.droppedSources, {}))
    edit.patches.push_back({0, part.sources[dropped].text.size(), "", dropped});
  for (Patch& patch : edit.patches)
    patch.source = sources[patch.source];
  return edit;
}

Mixture::Mixture(const Case& original, const std::set<std::string>& plain) {
  const auto isPlain = [&](const Source& source) { return plain.contains(source.path); };
  for (size_t index = 0; index < original.sources.size(); ++index) {
    const Source& source = original.sources[index];
    const auto part = std::ranges::find_if(parts_, [&](const Part& other) {
      const Source& first = original.sources[other.sources.front()];
      return isPlain(first) == isPlain(source) && readTogether(first, source);
    });
    (part == parts_.end() ? parts_.emplace_back() : *part).sources.push_back(index);
  }
  for (Part& part : parts_)
    part.language = isPlain(original.sources[part.sources.front()])
                        ? std::make_unique<text::PlainText>()
                        : languageThatReads(part.of(original));
}

CodeSize Mixture::measure(const Case& candidate) const {
  CodeSize sum;
  for (const Part& part : parts_) {
    const CodeSize size = part.language->measure(part.of(candidate));
    sum.units += size.units;
    sum.detail += size.detail;
  }
  return sum;
}

std::vector<Pass> Mixture::passes(const Case& current, const Trace& trace) const {
  std::map<std::string_view, std::vector<Pass>> namesakes;
  for (const Part& part : parts_) {
    const auto own = std::make_shared<const Case>(part.of(current));
    for (Pass& pass : passesOf(*part.language, *own, trace)) {
      pass.edits = [&part, own, ownEdits = std::move(pass.edits)] {
        std::vector<Edit> edits = ownEdits();
        for (Edit& edit : edits)
          edit = part.inWhole(std::move(edit), *own);
        return edits;
      };
      namesakes[pass.info.name].push_back(std::move(pass));
    }
  }

  // The search knows a pass by its name, so each name stands for one pass over all parts.
  std::vector<Pass> merged;
  merged.reserve(namesakes.size());
  const auto promise = [](const Pass& pass) { return pass.info.promise; };
  for (const auto& [name, passes] : namesakes)
    merged.push_back({std::ranges::max_element(passes, {}, promise)->info,
                      [all = passes] { return editsOf(all); }});
  return merged;
}

Case Mixture::eachPart(Case (Language::*change)(const Case&) const, Case whole) const {
  for (const Part& part : parts_) {
    const std::vector<Source> changed = (*part.language.*change)(part.of(whole)).sources;
    for (const size_t index : part.sources) {
      Source& source = whole.sources[index];
      const auto namesake = std::ranges::find(changed, source.path, &Source::path);
      source.text = namesake == changed.end() ? Blob() : namesake->text;
    }
  }
  return whole;
}

Case Mixture::cleanUp(const Case& candidate) const {
  return eachPart(&Language::cleanUp, candidate);
}

Case Mixture::tidy(const Case& result) const {
  try {
    return eachPart(&Language::tidy, result);
  } catch (const Error&) {
    return result;
  }
}

}  // namespace gpu_reduce
