// Passes that leave fewer files and fewer modules.

#include "support/files.h"

#include <algorithm>

#include "passes/fortran/layout.h"
#include "passes/fortran/passes.h"
#include "passes/fortran/rewrite.h"

namespace gpu_reduce::fortran {
namespace {

Patch replaceSource(const Subject& subject, Index source, std::string text) {
  return {0, subject.current.sources[source].text.size(), std::move(text), source};
}

/// The files that are only there to be included by those that were read.
std::set<size_t> includedSources(const Subject& subject, const std::vector<Index>& read) {
  const std::vector<Source>& sources = subject.current.sources;
  std::set<size_t> included;
  for (const Program::Unread& unread : subject.program.unread)
    for (const Index source : read)
      for (const char quote : {'"', '\''})
        if (sources[source].text.view().find(
                fs::path(sources[unread.source].path).filename().native() + quote) !=
            std::string_view::npos)
          included.insert(unread.source);
  return included;
}

/// Puts the lines after the last child of one of the kinds, or else first.
void insertAfterLast(const Program& program, const Node& unit, std::initializer_list<Kind> kinds,
                     const std::string& lines, Rewrite& rewrite) {
  const Node* last = nullptr;
  for (const Index child : unit.children)
    if (std::ranges::count(kinds, program.nodes[child].kind) > 0)
      last = &program.nodes[child];
  if (last)
    rewrite.insertLinesAfter(*last, lines);
  else
    rewrite.insertLinesBefore(unit, lines);
}

void moveInto(const Subject& subject, const Node& module, const Node& host, Rewrite& rewrite) {
  const Program& program = subject.program;
  const bool isFixed = subject.isFixedAt(host.tokens.first);
  Rewrite moved(subject);
  moved.removeAccess(module);
  std::string uses, specifications, procedures;
  for (const Index index : module.children) {
    const Node& child = program.nodes[index];
    if (child.isProcedure())
      procedures += moved.lines(child, isFixed);
    else if (child.kind == Kind::Use)
      uses += moved.lines(child, isFixed);
    else if (child.isConstruct() || child.kind > Kind::Implicit)
      specifications += moved.lines(child, isFixed);
  }
  insertAfterLast(program, host, {Kind::Head}, uses, rewrite);
  insertAfterLast(program, host, {Kind::Head, Kind::Use, Kind::Implicit}, specifications, rewrite);
  const bool hasContains = std::ranges::any_of(
      host.children, [&](Index child) { return program.nodes[child].kind == Kind::Contains; });
  if (!hasContains && !procedures.empty())
    procedures = lineOf("contains", isFixed) + procedures;
  rewrite.insertLinesBefore(program.nodes[host.children.back()], procedures);
}

std::vector<Edit> flattenFiles(const Subject& subject) {
  const Program& program = subject.program;
  const std::vector<size_t> clutter = clutterOf(subject);
  std::vector<Index> read;
  for (Index source = 0; source < clutter.size(); ++source)
    if (std::ranges::count(program.unread, source, &Program::Unread::source) == 0)
      read.push_back(source);
  if (read.empty())
    return {};

  Edit apart, joined{.droppedSources = includedSources(subject, read)};
  // The last file, but one in free form if there is any.
  const Index home = *std::ranges::min_element(read, {}, [&](Index source) {
    return std::pair<bool, Index>(subject.isFixedForm(source), ~source);
  });
  std::string all;
  for (const Index source : read) {
    all += (all.empty() ? "" : "\n") + layOut(program, source, subject.isFixedForm(home));
    if (source != home)
      joined.droppedSources.insert(source);
    if (clutter[source] > 0)
      apart.patches.push_back(
          replaceSource(subject, source, layOut(program, source, subject.isFixedForm(source))));
  }
  joined.patches.push_back(replaceSource(subject, home, all));

  std::vector<Edit> edits;
  if (!joined.droppedSources.empty())
    edits.push_back(std::move(joined));
  if (!apart.patches.empty())
    edits.push_back(std::move(apart));
  return edits;
}

/// A large program is better left apart for a while, since only the files that change are rebuilt.
bool isLarge(const Subject& subject) {
  constexpr size_t kMostTokens = 5000;
  return subject.program.tokens.size() > kMostTokens;
}

}  // namespace

std::vector<Edit> flattenSmallProgram(const Subject& subject) {
  return isLarge(subject) ? std::vector<Edit>() : flattenFiles(subject);
}

std::vector<Edit> flattenLargeProgram(const Subject& subject) {
  return isLarge(subject) ? flattenFiles(subject) : std::vector<Edit>();
}

std::vector<Edit> mergeModules(const Subject& subject) {
  const Program& program = subject.program;
  const std::vector<Index>& units = program.nodes.front().children;
  std::vector<Edit> edits;
  for (size_t i = 0; i + 1 < units.size(); ++i) {
    const Node &module = program.nodes[units[i]], &host = program.nodes[units[i + 1]];
    if (keywordOf(program, module) != "module" || module.kind != Kind::Module || !host.isUnit())
      continue;
    Rewrite rewrite(subject);
    bool isUsedElsewhere = false;
    for (const Index mention : program.symbolOf(module)->mentions) {
      if (host.tokens.contains(mention)) {
        rewrite.remove(program.statementAt(mention));
      } else if (!module.tokens.contains(mention) && host.name != kNone) {
        rewrite.replace(Span::of(mention), program.tokens[host.name].spelling);
        isUsedElsewhere = true;
      }
    }
    if (isUsedElsewhere && host.kind != Kind::Module)
      continue;
    rewrite.removeAccess(host);
    moveInto(subject, module, host, rewrite);
    rewrite.remove(module).addTo(edits);
  }
  return edits;
}

}  // namespace gpu_reduce::fortran
