#include "oracles/toolchain/intake.h"

#include <llvm/ADT/STLExtras.h>

#include "languages/fortran/modules.h"
#include "oracles/toolchain/build_lines.h"
#include "oracles/toolchain/dialect.h"
#include "oracles/toolchain/includes.h"
#include "oracles/toolchain/needs.h"
#include "oracles/toolchain/pasted.h"
#include "oracles/toolchain/plain.h"
#include "oracles/toolchain/project.h"
#include "oracles/toolchain/targets.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using Role = CompilerLine::Role;
using Kind = Family::Kind;

bool isCompiledFromSource(const Case& subject) {
  return !subject.sources[0].is(Lang::Ptx) && !subject.sources[0].is(Lang::Ir);
}

/// What a wrapper or a script makes of its line. It is given empty sources, which cost no time.
std::optional<Words> driverBehind(const Words& words, const Side& side, const Case& subject,
                                  const std::stop_token& stop) try {
  const Setup& setup = *subject.setup;
  PrivateTree tree{Site(subject)};
  Words inputs;
  for (const Source& source : subject.sources)
    tree.write({{inputs.emplace_back(harmless(source.path)), {}}});
  Activity activity;
  const Words command = completeCommand(substitute(words, kCaseFolder, setup.folder.native()),
                                        Goal::Program, inputs, "out");
  tree.run({command, {}, setup.variablesOf(side)}, Seconds(10), stop, "/dev/null", &activity);
  const std::optional<Words> driver = driverBelow(activity, 0);
  if (!driver)
    return std::nullopt;
  CompilerLine line = CompilerLine(*driver).withPlainIncludes().without(
      {Role::Output, Role::Dependency, Role::Modules});
  std::erase_if(line.parts, [&](const CompilerLine::Part& part) {
    return part.role == Role::Input &&
           (part.value == "-" || tree.nameOf(normal(tree.working() / part.value)));
  });
  return line.words();
} catch (const Error&) {
  return std::nullopt;
}

void findDrivers(Side& side, const Case& subject, const std::stop_token& stop) {
  if (isBuild(side))
    return;
  side.drivers.clear();
  for (const std::string& line : isCompiledFromSource(subject) ? side.compile : Words()) {
    const Words words = splitCommandLine(line);
    std::optional<Words> driver = words;
    if (!isDriver(words[0]))
      driver = line == side.compile[0] ? driverBehind(words, side, subject, stop) : std::nullopt;
    if (driver && side.drivers.empty())
      side.drivers = {*driver};
  }
}

/// Where a side must end in PTX, which is for one GPU only.
std::string endingInPtx(const std::string& text, const Side& side, const Case& subject) {
  CompilerLine line(splitCommandLine(text));
  const Family* family = familyOf(line.program());
  if (!family || (family->kind != Kind::Nvcc && family->kind != Kind::Clang))
    return text;
  const auto has = [words = line.words()](const std::string& flag) {
    return llvm::is_contained(words, flag);
  };
  const bool isInterpreted = side.run == Device::Interpreter && text == side.compile.back();
  const bool needsFlag =
      family->kind == Kind::Nvcc && isInterpreted && llvm::none_of(family->outputFlags, has);
  const bool makesPtx = has("-ptx") || has("--ptx") ||
                        (family->kind == Kind::Clang && (subject.launch || isInterpreted));
  if (!needsFlag && !(makesPtx && hasSeveralTargets(line)))
    return text;
  return joinCommandLine(forOneGpu(line, subject.setup->capability).words()) +
         (needsFlag ? " -ptx" : "");
}

/// Objects and modules that lie about from the user's last build would hide a source that is gone.
Case withoutStaleProducts(const Case& project) {
  Setup setup = *project.setup;
  std::set<std::string> products;
  for (const Side* side : {&setup.good, &setup.bad})
    if (side->watched)
      for (const WatchedBuild::Line& line : side->watched->lines)
        products.insert(line.step.output);
  if (products.empty())
    return project;
  std::set<std::string> modules;
  const fortran::Parser flang(setup.base);
  const bool hasModules = llvm::any_of(llvm::make_first_range(setup.invocation.files), isModule);
  for (const Source& source : project.sources)
    if (hasModules && source.is(Lang::Fortran))
      modules.merge(modulesOf(*flang.outline(source, project.sources)).defined);
  std::erase_if(setup.invocation.files, [&](const auto& entry) {
    return products.contains(entry.first) ||
           (isModule(entry.first) && modules.contains(fs::path(entry.first).stem()));
  });
  return project.with(std::move(setup));
}

}  // namespace

Case takeIn(const Case& stated, const Capability& capability, const std::stop_token& stop) {
  Setup setup = *stated.setup;
  for (Side* side : {&setup.good, &setup.bad})
    *side = anchored(*side, stated);
  Case subject = withWatchedBuilds(stated.with(setup), stop);
  if (subject.sources.empty())
    throw Error("{}: only a build such as make says what the sources are; name them",
                setup.good.origin);

  setup = *subject.setup;
  bool hasSeveral = false;
  for (Side* side : {&setup.good, &setup.bad}) {
    findDrivers(*side, subject.with(setup), stop);
    if (!isBuild(*side) && !side->drivers.empty() && moveIncludesIntoTree(*side, setup))
      findDrivers(*side, subject.with(setup), stop);
    for (const Words& driver : side->drivers)
      hasSeveral |= hasSeveralTargets(CompilerLine(driver));
    // nvcc_wrapper knows none of the flags that select a kernel. A line with {out} is a script of
    // the user's, whatever its name, and may do more than to call nvcc.
    if (!side->drivers.empty() && !isBuild(*side) &&
        !llvm::StringRef(side->compile[0]).contains("{out}") &&
        kindOfProgram(side->drivers[0][0]) == Kind::Nvcc &&
        kindOfProgram(splitCommandLine(side->compile[0])[0]) == Kind::Wrapper)
      side->compile[0] = joinCommandLine(side->drivers[0]);
  }
  if (const int present = hasSeveral ? capability() : 0)
    setup.capability = present;
  for (Side* side : {&setup.good, &setup.bad})
    for (std::string& line : side->compile)
      line = endingInPtx(line, *side, subject.with(setup));

  subject = withFlags(subject.with(std::move(setup)), stop);
  if (isCompiledFromSource(subject))
    subject = withoutStaleProducts(withIncludes(subject, stop));
  // A header may ask which compiler it is.
  return withNamedTools(subject.setup->included.empty() ? subject : withFlags(subject, stop));
}

Case withNewCommands(const Case& changed, const std::stop_token& stop) {
  Setup setup = *changed.setup;
  for (Side* side : {&setup.good, &setup.bad}) {
    for (std::string& line : side->compile)
      line = endingInPtx(line, *side, changed);
    findDrivers(*side, changed, stop);
  }
  return withFlags(changed.with(std::move(setup)), stop);
}

Side sideForKernels(const Side& side, const Source& unit, const Setup& setup) {
  Side plain = asOneCommand(side, unit.path, Goal::Kernel).value_or(side);
  if (isBuild(plain) || plain.compile.empty())
    return plain;
  CompilerLine line(splitCommandLine(plain.compile[0]));
  const bool hasNvccBehind =
      !side.drivers.empty() && kindOfProgram(side.drivers[0][0]) == Kind::Nvcc;
  if (familyOf(line.program()))
    std::erase_if(line.parts, [](const CompilerLine::Part& part) {
      return part.role == Role::Link ||
             (part.role == Role::Input && !part.isUnit() && part.value != "{in}") ||
             part.words[0].starts_with("-rdc") ||
             part.words[0].starts_with("--relocatable-device-code");
    });
  else if (hasNvccBehind && plain.compile.size() == 1 && side.run != Device::Interpreter)
    line.parts.push_back({.words = {"-cubin"}});
  plain.compile[0] =
      endingInPtx(joinCommandLine(line.words()), plain, Case{{unit}, Launch()}.with(setup));
  return plain;
}

Case kernelCaseOf(const Case& program, const Case& unit, const std::stop_token& stop) {
  const Source& source = unit.sources[0];
  const std::optional<Case> plain = withoutBuilds(program, source.path, Goal::Kernel);
  if (!plain)
    throw Error("the build was not seen to compile {}", source.path);
  Setup setup = *plain->setup;
  setup.good = sideForKernels(program.setup->good, source, setup);
  setup.bad = sideForKernels(program.setup->bad, source, setup);
  setup.good.executable = setup.bad.executable = "";
  setup.invocation = {};
  setup.ignoredFiles = setup.ignoredLines = {};
  setup.launchOrigin = "the recorded launch";
  // A unit may include another.
  for (const Source& other : program.sources)
    if (other.isUnit() && other.path != source.path && source.mayInclude(other))
      setup.included[other.path] = {other.text};
  return withNewCommands(unit.with(std::move(setup)), stop);
}

}  // namespace gpu_reduce
