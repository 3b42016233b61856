#include "oracles/toolchain/plain.h"

#include <llvm/ADT/STLExtras.h>

#include "oracles/toolchain/targets.h"

namespace gpu_reduce {
namespace {

using Role = CompilerLine::Role;
using Part = CompilerLine::Part;
using Line = WatchedBuild::Line;

constexpr size_t kMostLeads = 3;

const Line* lineOf(const WatchedBuild& build, const std::string& unit) {
  const auto line = llvm::find_if(
      build.lines, [&](const Line& any) { return llvm::is_contained(any.step.units, unit); });
  return line == build.lines.end() ? nullptr : &*line;
}

CompilerLine flagsOf(const Line& line) {
  return line.moved.without({Role::Input, Role::Output, Role::Stop, Role::Link});
}

std::string_view nameOfMacro(const Part& part) {
  return std::string_view(part.value).substr(0, part.value.find('='));
}

void addMacrosAndFolders(const CompilerLine& from, CompilerLine& to) {
  for (const Part& part : from.parts) {
    const auto isSame = [&](const Part& known) {
      return known.role == part.role &&
             (part.role == Role::Macro ? nameOfMacro(known) == nameOfMacro(part)
                                       : known.value == part.value);
    };
    if ((part.role == Role::Macro || part.role == Role::Include) && llvm::none_of(to.parts, isSame))
      to.parts.push_back(part);
  }
}

/// What the link takes beside the products of the build. Another compiler's flags are left out.
std::vector<Part> linkParts(const WatchedBuild& build, const CompilerLine& lead) {
  const auto isProduct = [&](const Part& part) {
    return llvm::any_of(build.lines, [&](const Line& line) {
      const fs::path output = line.step.output;
      return output == part.value || (part.option == "-l" && output.filename().native().starts_with(
                                                                 "lib" + part.value + "."));
    });
  };
  const CompilerLine& link = build.lines.back().moved;
  const bool isSameCompiler = link.program() == lead.program();
  std::vector<Part> parts;
  for (const Part& part : link.parts) {
    const bool isLibrary =
        part.role == Role::Input && !part.isUnit() && !part.value.ends_with(".o");
    const bool isWanted = isLibrary || part.option == "-l" || part.option == "-L" ||
                          (isSameCompiler && (part.role == Role::Link || part.role == Role::Other));
    if (isWanted && !isProduct(part) && !llvm::is_contained(lead.parts, part))
      parts.push_back(part);
  }
  return parts;
}

/// One unit for each line that differs. A compiler of CUDA or Fortran also takes the languages
/// before it, and the largest unit is the likeliest to hold the bug.
Words leadsOf(const Case& project, const WatchedBuild& build) {
  std::vector<Source> units = project.sources;
  std::ranges::stable_sort(units, std::greater(), [](const Source& unit) {
    return std::pair(unit.kind->language, unit.text.size());
  });
  std::set<Words> seen;
  Words leads;
  for (const Source& unit : units)
    if (const Line* line = lineOf(build, unit.path);
        line && leads.size() < kMostLeads && seen.insert(flagsOf(*line).words()).second)
      leads.push_back(unit.path);
  return leads;
}

/// Applies a change to the first line of each side that is no build.
std::optional<Case> withLines(const Case& subject,
                              llvm::function_ref<CompilerLine(CompilerLine, const Side&)> change) {
  Setup setup = *subject.setup;
  bool isChanged = false;
  for (Side* side : {&setup.good, &setup.bad}) {
    if (side->compile.empty() || isBuild(*side))
      continue;
    const Words before = splitCommandLine(side->compile[0]),
                after = change(CompilerLine(before), *side).words();
    if (after != before) {
      side->compile[0] = joinCommandLine(after);
      isChanged = true;
    }
  }
  return isChanged ? std::optional(subject.with(std::move(setup))) : std::nullopt;
}

}  // namespace

std::optional<Side> asOneCommand(const Side& side, const std::string& unit, Goal goal) {
  const Line* lead = side.watched ? lineOf(*side.watched, unit) : nullptr;
  if (!lead)
    return std::nullopt;
  CompilerLine line = flagsOf(*lead);
  if (Source(unit).is(Lang::Cuda))
    line = line.without({Role::Language});
  const bool links = goal == Goal::Program;
  if (links && llvm::is_contained(lead->moved.words(), "-dc"))
    line.parts.push_back({.words = {"-rdc=true"}});
  for (const Line& other : side.watched->lines)
    if (links && !other.step.units.empty())
      addMacrosAndFolders(other.moved, line);
  const std::vector<Part> link = links ? linkParts(*side.watched, line) : std::vector<Part>();
  if (!familyOf(line.program()))
    line.parts.push_back({.words = {"{in}", "-o", "{out}"}});
  llvm::append_range(line.parts, link);
  return Side{.name = side.name,
              .origin = side.origin,
              .compile = {joinCommandLine(line.words())},
              .run = side.run,
              .environment = side.environment};
}

std::optional<Case> withoutBuilds(const Case& project, const std::string& lead, Goal goal) {
  Setup setup = *project.setup;
  const std::shared_ptr<const WatchedBuild> first =
      setup.good.watched ? setup.good.watched : setup.bad.watched;
  Files& files = setup.invocation.files;
  std::erase_if(files, [&](const auto& entry) {
    return (first && lineOf(*first, entry.first)) ||
           std::ranges::count(project.sources, entry.first, &Source::path) > 0;
  });
  for (Side* side : {&setup.good, &setup.bad}) {
    const std::optional<Side> plain = asOneCommand(*side, lead, goal);
    if (!plain)
      continue;
    for (const auto& [name, file] : side->watched->generated)
      if (!lineOf(*first, name))
        setup.included.emplace(name, file);
    for (const std::string& name : side->watched->opened)
      if (kindOf(name).isHeader && files.contains(name))
        setup.included.insert(files.extract(name));
    *side = *plain;
  }
  return isBuild(setup.good) || isBuild(setup.bad) ? std::nullopt
                                                   : std::optional(project.with(std::move(setup)));
}

std::vector<Case> withoutBuilds(const Case& project) {
  const Setup& setup = *project.setup;
  const WatchedBuild* first =
      setup.good.watched ? setup.good.watched.get() : setup.bad.watched.get();
  std::vector<Case> cases;
  for (const std::string& lead : first ? leadsOf(project, *first) : Words())
    if (std::optional<Case> plain = withoutBuilds(project, lead, Goal::Program))
      cases.push_back(std::move(*plain));
  return cases;
}

std::optional<Case> forOneGpu(const Case& subject) {
  return withLines(subject, [&](CompilerLine line, const Side&) {
    return forOneGpu(std::move(line), subject.setup->capability);
  });
}

std::vector<Case> stoppingEarlier(const Case& subject) {
  using enum Family::Kind;
  const std::map<Family::Kind, Words> stages[] = {
      {{Nvcc, {"-ptx"}},
       {Clang, subject.has(Lang::Cuda) ? Words{"--cuda-device-only", "-S"} : Words{"-c"}}},
      {{Nvcc, {"-cubin"}}},
      {{Nvcc, {"-c"}}, {Clang, {"-c"}}, {Gcc, {"-c"}}, {Flang, {"-c"}}, {Nvhpc, {"-c"}}}};
  std::vector<Case> cases;
  for (const auto& flags : stages) {
    const auto stopped = [&](CompilerLine line, const Side& side) {
      const Family* family = familyOf(line.program());
      const Words words = line.words();
      const auto isThere = [&](const std::string& flag) { return llvm::is_contained(words, flag); };
      if (!family || !flags.contains(family->kind) || side.compile.size() > 1 ||
          llvm::any_of(family->outputFlags, isThere) || isThere("-cubin") || isThere("-S") ||
          llvm::all_of(flags.at(family->kind), isThere))
        return line;
      line = line.without({Role::Stop, Role::Link});
      line.parts.push_back({.words = flags.at(family->kind)});
      return line;
    };
    if (std::optional<Case> changed =
            subject.launch || llvm::count_if(subject.sources, std::mem_fn(&Source::isUnit)) > 1
                ? std::nullopt
                : withLines(subject, stopped))
      cases.push_back(std::move(*changed));
  }
  return cases;
}

std::optional<Case> withoutWrappers(const Case& subject) {
  return withLines(subject, [](CompilerLine line, const Side& side) {
    if (kindOfProgram(line.program()) == Family::Kind::Wrapper && !side.drivers.empty())
      line.parts[0].words = {shortestName(side.drivers[0][0])};
    return line;
  });
}

}  // namespace gpu_reduce
