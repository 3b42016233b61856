// Passes for directives, macros and files.

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <ranges>

#include "languages/cxx/macros.h"
#include "passes/cxx/passes.h"
#include "reducer/case_reader.h"
#include "support/files.h"

namespace gpu_reduce::cxx {
namespace {

std::string_view keywordOf(const Tree& tree, Span directive) {
  return directive.size() > 1 ? tree.text(directive.first + 1) : "";
}

bool isConditional(std::string_view keyword) {
  return keyword.starts_with("if") || keyword.starts_with("el") || keyword == "endif";
}

fs::path pathOf(const Subject& subject, const Source& source) {
  return (subject.current.setup->base / source.path).lexically_normal();
}

fs::path pathOf(const Inclusion& inclusion) { return fs::path(inclusion.path).lexically_normal(); }

bool includes(const Tree& tree, const fs::path& header) {
  return llvm::any_of(tree.inclusions, [&](const Inclusion& any) { return pathOf(any) == header; });
}

/// The text of the file at `from` as a part of the subject, which may lie in another folder.
std::string asPartOf(const Subject& subject, const fs::path& from, std::string_view text) {
  static const llvm::Regex once("^[ \t]*#[ \t]*pragma[ \t]+once"),
      quoted("^[ \t]*#[ \t]*include[ \t]*\"([^\"]+)\"");
  const fs::path home = pathOf(subject, subject.current.sources[subject.source]).parent_path();
  std::string part = "\n";
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> groups;
    const fs::path beside = quoted.match(line, &groups) ? from.parent_path() / groups[1].str() : "";
    if (std::error_code absent; fs::exists(beside, absent))
      part += fmt::format("#include \"{}\"{}\n",
                          beside.lexically_normal().lexically_relative(home).native(),
                          line.substr(groups[0].size()).str());
    else if (!once.match(line))
      part += line.str() + '\n';
  }
  return part;
}

Edit foldHeader(const Subject& subject, const Inclusion& inclusion) {
  const std::vector<Source>& sources = subject.current.sources;
  const fs::path path = pathOf(inclusion);
  const auto source =
      llvm::find_if(sources, [&](const Source& any) { return pathOf(subject, any) == path; });
  const bool isSource = source != sources.end();
  const std::string text = isSource ? std::string(source->text.view()) : normalised(readFile(path));
  const bool isGuarded = text.find("#ifndef") != text.npos || text.find("once") != text.npos;
  Edit edit{{subject.replace(inclusion.span, asPartOf(subject, path, text))}};
  // Its guard has emptied any later inclusion.
  for (const Inclusion& later : subject.tree.inclusions)
    if (&later > &inclusion && pathOf(later) == path && isGuarded)
      edit.patches.push_back(subject.remove(later.span));
  const auto needsIt = [&](const Tree* other) { return includes(*other, path); };
  if (isSource && std::ranges::none_of(subject.otherTrees, needsIt))
    edit.droppedSources.insert(source - sources.begin());
  return edit;
}

/// The text of a source, without the user's headers that an earlier one has included.
std::string withoutSharedHeaders(const Tree& tree, const Tree& earlier) {
  std::string text = tree.source;
  for (const Inclusion& inclusion : std::views::reverse(tree.inclusions))
    if (includes(earlier, pathOf(inclusion)))
      text.erase(tree.tokens[inclusion.span.first].begin, tree.text(inclusion.span).size());
  return text;
}

/// Appends a later source of the same language. CUDA also takes in C++, wherever that stands.
std::optional<Edit> join(const Subject& subject, size_t other) {
  const Source &home = subject.current.sources[subject.source],
               &guest = subject.current.sources[other];
  const bool isAlike = other > subject.source && guest.kind == home.kind;
  if (!isAlike && !(home.isUnit() && guest.isUnit() && home.is(Lang::Cuda) && guest.is(Lang::Cxx)))
    return std::nullopt;
  const Tree& tree = *subject.otherTrees[other - (other > subject.source)];
  const std::string text =
      asPartOf(subject, pathOf(subject, guest), withoutSharedHeaders(tree, subject.tree));
  return Edit{.patches = {subject.insertBefore(kNone, text)}, .droppedSources = {other}};
}

/// Given an #if, its #elif and #else, and its #endif.
Edit resolve(const Subject& subject, const std::vector<Span>& chain) {
  Edit edit{{subject.remove(chain.back())}};
  for (size_t i = 0; i + 1 < chain.size(); ++i) {
    const bool isSkipped = subject.tree.tokens[chain[i].end].isSkipped;
    edit.patches.push_back(
        subject.remove({chain[i].first, isSkipped ? chain[i + 1].first : chain[i].end}));
  }
  return edit;
}

}  // namespace

/// Replaces the #include of a user's header with its text, and joins sources.
std::vector<Edit> foldFiles(const Subject& subject) {
  std::vector<Edit> edits;
  edits.reserve(subject.tree.inclusions.size());
  for (const Inclusion& inclusion : subject.tree.inclusions)
    edits.push_back(foldHeader(subject, inclusion));

  const std::vector<Source>& sources = subject.current.sources;
  for (size_t other = 0; other < sources.size(); ++other)
    if (std::optional<Edit> edit = join(subject, other))
      edits.push_back(std::move(*edit));
  if (sources.size() > 1)
    edits.push_back({.droppedSources = {subject.source}});
  return edits;
}

std::vector<Edit> removeDirectives(const Subject& subject) {
  const Tree& tree = subject.tree;
  std::vector<Edit> edits;
  for (const Span directive : tree.directives) {
    const std::string_view keyword = keywordOf(tree, directive);
    const bool isInUse =
        keyword == "define" && tree.tokensSpelling(tree.text(directive.first + 2)).size() > 1;
    if (!isConditional(keyword) && !isInUse)
      edits.push_back({{subject.remove(directive)}});
  }
  return edits;
}

/// Replaces an #if with the branch that is compiled.
std::vector<Edit> resolveConditionals(const Subject& subject) {
  std::vector<Edit> edits;
  std::vector<std::vector<Span>> open;
  for (const Span directive : subject.tree.directives) {
    const std::string_view keyword = keywordOf(subject.tree, directive);
    if (keyword.starts_with("if"))
      open.emplace_back();
    if (!isConditional(keyword) || open.empty())
      continue;
    open.back().push_back(directive);
    if (keyword == "endif") {
      edits.push_back(resolve(subject, open.back()));
      open.pop_back();
    }
  }
  return edits;
}

std::vector<Edit> expandMacros(const Subject& subject) {
  const Tree& tree = subject.tree;
  std::vector<Edit> edits;
  for (const Macro& macro : tree.macros) {
    Edit edit{{subject.remove(macro.directive)}};
    int64_t gain = macro.directive.size();
    for (const Index token : tree.tokensSpelling(macro.name)) {
      const bool isTested = tree.text(token - 1).ends_with("def") && tree.text(token - 2) == "#";
      if (const std::optional<Span> use = useAt(tree, macro, token); use && !isTested) {
        Patch& patch = edit.patches.emplace_back(subject.remove(*use));
        // The use may be inside a directive, so it must stay on its line.
        patch.text = ' ' + expand(tree, macro, *use) + ' ';
        gain += int64_t{use->size()} - macro.body.size();
      }
    }
    if (gain > 0)
      edits.push_back(std::move(edit));
  }
  return edits;
}

}  // namespace gpu_reduce::cxx
