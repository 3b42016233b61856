#include "report/diagnose/blame.h"

#include <fmt/core.h>

#include "report/document.h"

namespace gpu_reduce::report {
namespace {

using Part = Blame::Part;

/// The suspect's first stages, and then as many of the control's last as the suspect has left.
std::optional<Side> crossed(const Bench& bench, size_t count) {
  const std::vector<std::string>& theirs = bench.control().compile;
  const size_t left = bench.suspect().compile.size() - count;
  if (bench.control().expected || theirs.size() < left)
    return std::nullopt;
  Side side = firstStages(bench.suspect(), count);
  side.compile.insert(side.compile.end(), theirs.end() - left, theirs.end());
  side.run = bench.control().run;
  return side;
}

/// Whether the bug is in what the first stages write. Says in `how` who found that.
Result judgeStages(Bench& bench, size_t count, std::string& how) {
  how = bench.failure() == Failure::Results ? " on the interpreter" : "";
  Result result = bench.interpret(firstStages(bench.suspect(), count));
  const std::optional<Side> cross = crossed(bench, count);
  if (result.kind != Result::Kind::Unknown || !cross)
    return result;
  how = fmt::format(" when the {} side's stages finish it", bench.control().name);
  return bench.test(*cross);
}

/// The first stage whose output is wrong, or else the last.
size_t findStage(Bench& bench, Blame& blame) {
  const std::vector<std::string>& stages = bench.suspect().compile;
  std::string how, cleared;
  size_t stage = 0;
  for (; stage + 1 < stages.size() && !isBuild(bench.suspect()); ++stage) {
    const Result result = judgeStages(bench, stage + 1, how);
    if (result.wrong()) {
      blame.reasons.push_back(fmt::format("What it writes is already wrong{}.", how));
      break;
    }
    cleared = result.right() ? fmt::format("What it gets from {} is right{}.",
                                           code(plainName(programOf(stages[stage]))), how)
                             : fmt::format(
                                   "What it gets could not be judged ({}), so an earlier "
                                   "stage may be at fault.",
                                   code(result.reason));
  }
  if (!cleared.empty() && bench.failure() != Failure::Crash)
    blame.reasons.insert(blame.reasons.begin(), cleared);
  return stage;
}

/// Takes Clang apart by interpreting its IR.
void findPartOfClang(Bench& bench, Blame& blame) {
  const Side stages = firstStages(bench.suspect(), *blame.stage + 1);
  const Side optimised = withFlags(stages, *blame.stage, "-emit-llvm");
  const Side raw = withFlags(optimised, *blame.stage, "-Xclang -disable-llvm-passes");
  const bool runs = bench.failure() == Failure::Results;
  const auto conclude = [&](Part part, const char* reason) {
    blame.part = part;
    if (runs)
      blame.reasons.emplace_back(reason);
  };
  const Result result = bench.interpret(optimised);
  if (result.right()) {
    conclude(Part::BackEnd, "On the interpreter, the optimised IR is right and its PTX is wrong.");
    blame.input = bench.build(optimised).image;
  } else if (result.wrong()) {
    const Result before = bench.interpret(raw);
    if (before.wrong())
      conclude(Part::FrontEnd, "On the interpreter, the IR is wrong before any pass has run.");
    else if (before.right())
      conclude(Part::Optimiser,
               "On the interpreter, the front end's IR is right and the optimised IR is wrong.");
  }
}

void findPartOfLlvm(Bench& bench, Blame& blame, Family::Kind kind) {
  if (kind == Family::Kind::Clang && bench.subject().launch)
    findPartOfClang(bench, blame);
  else if (kind == Family::Kind::Opt)
    blame.part = Part::Optimiser;
  if (kind == Family::Kind::Llc) {
    blame.part = Part::BackEnd;
    blame.input = bench.build(firstStages(bench.suspect(), *blame.stage)).image;
  }
  if (blame.part == Part::FrontEnd)
    return;

  const Bisection bisection = bisect(bench, *blame.stage, blame.part == Part::BackEnd);
  blame.pass = bisection.pass;
  if (blame.pass && blame.part == Part::Whole)
    blame.part = blame.pass->inBackEnd ? Part::BackEnd : Part::Optimiser;
  if (bisection.needsNoPass && blame.part == Part::BackEnd)
    blame.reasons.emplace_back(
        "`-opt-bisect-limit` can skip no back-end pass that matters, which leaves instruction "
        "selection and lowering.");
}

/// Whether a program's fault lies beyond its host code.
void findPartOfProgram(Bench& bench, Blame& blame) {
  Side onHost = bench.suspect();
  if (bench.subject().has(Lang::Cuda))
    return;
  if (bench.actual().device == Device::Host || bench.failure() != Failure::Results)
    return;
  onHost.run = Device::Host;
  if (!bench.test(onHost).right())
    return;
  blame.part = Part::Offloading;
  blame.reasons.emplace_back("The same executable is right with `ACC_DEVICE_TYPE=host`.");
  if (bench.actual().device == Device::Interpreter)
    blame.reasons.emplace_back(
        "Its PTX is wrong on the interpreter, so no driver has a part in it.");
  if (blame.vendor != Vendor::Gcc || bench.actual().device != Device::Gpu)
    return;
  const Change plainJit{Change::Kind::Variable, "", std::string(kPlainJit)};
  const Result result = bench.test(*plainJit.appliedTo(bench.suspect()));
  if (result.kind != Result::Kind::Unknown)
    blame.reasons.push_back(
        fmt::format("It is {} with `{}`, which turns the driver's optimiser off.",
                    result.right() ? "right" : "still wrong", kPlainJit));
  if (result.right())
    blame = {.part = Part::Jit, .vendor = Vendor::Nvidia, .reasons = blame.reasons};
}

/// The blame, if the compilers' output is not at fault.
std::optional<Blame> blameBelowCompilers(Bench& bench) {
  if (bench.failure() != Failure::Results)
    return std::nullopt;
  const Side &suspect = bench.suspect(), &control = bench.control();
  const Build built = bench.build(suspect);
  const bool ranOnGpu = bench.actual().device == Device::Gpu;
  if (ranOnGpu && built.format == Format::Ptx && bench.interpret(suspect).right())
    return Blame{.part = Part::Jit,
                 .vendor = Vendor::Nvidia,
                 .reasons = {"The PTX is right on the interpreter and wrong on the GPU."}};
  if (!control.expected && suspect.run == control.run && built.image == bench.build(control).image)
    return Blame{.part = Part::Runtime,
                 .vendor = bench.subject().launch && ranOnGpu ? Vendor::Nvidia : Vendor::None,
                 .reasons = {"Both sides run the same code."}};
  if (suspect.compile.empty())
    return ranOnGpu ? Blame{.part = Part::Jit, .vendor = Vendor::Nvidia}
                    : Blame{.part = Part::Runtime};
  return std::nullopt;
}

}  // namespace

std::string Blame::compiler() const {
  return version.empty() ? plainName(program) : plainName(program) + " " + version;
}

std::string Blame::culprit() const {
  if (pass)
    return fmt::format("{} in {}", pass->name, compiler());
  switch (part) {
    case Part::Whole: break;
    case Part::FrontEnd: return "the front end of " + compiler();
    case Part::Optimiser: return "the optimiser of " + compiler();
    case Part::BackEnd: return "the NVPTX back end of " + compiler();
    case Part::Offloading: return "the offloading of " + compiler();
    case Part::Jit: return "the driver's PTX compiler";
    case Part::Runtime: return "the runtime";
  }
  return familyOf(program) ? compiler() : code(compiler());
}

Blame findBlame(Bench& bench) {
  if (std::optional<Blame> blame = blameBelowCompilers(bench))
    return *blame;
  Blame blame;
  blame.stage = findStage(bench, blame);
  const Family& tool = toolOf(bench.suspect(), *blame.stage);
  blame.program = compilerOf(bench.suspect(), *blame.stage);
  blame.version = versionOf(blame.program, bench.stop());
  blame.vendor = tool.vendor;
  if (!bench.subject().launch)
    findPartOfProgram(bench, blame);
  if (blame.vendor == Vendor::Llvm)
    findPartOfLlvm(bench, blame, tool.kind);
  return blame;
}

}  // namespace gpu_reduce::report
