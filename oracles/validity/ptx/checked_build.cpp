#include "oracles/validity/ptx/checked_build.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "languages/ptx/parser.h"
#include "oracles/validity/ptx/barriers.h"
#include "oracles/validity/ptx/promises.h"
#include "support/command_line.h"

namespace gpu_reduce {
namespace {

using cxx::Mark;
using llvm::StringRef;
using Status = ptx::Execution::Status;

/// What the interpreter calls the PTX. The user never sees that, so its lines leave the messages.
constexpr const char* kPtxName = "<checked>";

/// Line 1 is the first.
StringRef lineOf(StringRef text, uint32_t number) {
  for (uint32_t i = 1; i < number; ++i)
    text = text.split('\n').second;
  return text.split('\n').first;
}

void addVisits(const Mark& mark, const Trace::Site& from, Trace::Site& to) {
  const bool holds = mark.kind != Mark::Kind::False;
  (holds ? to.everEnabled : to.everDisabled) = true;
  to.mostVisits = std::max(to.mostVisits, from.mostVisits);
  const bool hasValue = mark.kind == Mark::Kind::Value;
  for (const Trace::Visit& visit : from.visits) {
    if (!visit.enabled)
      continue;
    to.visits.push_back({visit.time, holds});
    if (hasValue && !visit.values.empty())
      to.visits.back().values[""] = visit.values.begin()->second;
  }
  if (hasValue && !from.valuesByThread.empty())
    to.valuesByThread[""] = from.valuesByThread.begin()->second;
  std::ranges::sort(to.visits, {}, &Trace::Visit::time);
}

class Observers final : public ptx::Observer {
 public:
  std::vector<ptx::Observer*> all;

  void reached(const ptx::Instruction& instruction, ptx::Lanes lanes,
               ptx::LaneMask enabled) override {
    for (ptx::Observer* observer : all)
      observer->reached(instruction, lanes, enabled);
  }
  void wrote(const ptx::Instruction& instruction, ptx::Lanes lanes, uint32_t reg,
             std::span<const uint64_t, ptx::kWarpSize> values) override {
    for (ptx::Observer* observer : all)
      observer->wrote(instruction, lanes, reg, values);
  }
  void accessed(const ptx::Instruction&, const ptx::BufferAccess&) override {}
};

/// In the toolkit that the flags name.
std::string libdeviceFor(const Flags& flags, const fs::path& base) {
  const fs::path toolkit = cxx::toolkitOf(flags, base),
                 path = toolkit / "nvvm/libdevice/libdevice.10.bc";
  return !toolkit.empty() && fs::exists(path) ? path.string() : "";
}

cxx::Approximations approximationsOf(const Flags& flags) {
  return {flags.has("--use_fast_math"), flags.has("--prec-div=false"),
          flags.has("--prec-sqrt=false")};
}

std::string architectureIn(const Setup& setup) {
  static const RE2 named(R"(\b(sm_\d+[af]?)\b)");
  std::string architecture;
  RE2::PartialMatch(joinCommandLine(setup.good.compile), named, &architecture);
  return architecture;
}

}  // namespace

CheckedBuild::CheckedBuild(Source source, cxx::Lowered lowered)
    : source_(std::move(source)),
      lowered_(std::move(lowered)),
      module_(ptx::parse(Blob(std::move(lowered_.ptx)), kPtxName)),
      marks_(1) {
  for (const StringRef line : llvm::split(module_.text.view(), '\n')) {
    size_t index = 0;
    const bool isMarked = !line.split(Mark::kComment).second.getAsInteger(10, index);
    marks_.push_back(isMarked && index < lowered_.marks.size() ? &lowered_.marks[index] : nullptr);
  }
}

std::string CheckedBuild::nameOf(const ptx::SourceLocation& location) const {
  const auto file = module_.files.find(location.file);
  if (file == module_.files.end() || location.line == 0)
    return source_.path;
  const bool isMain =
      StringRef(normal(file->second).native()).ends_with(StringRef(source_.path).ltrim("./"));
  return fmt::format("{}:{}", isMain ? source_.path : fs::path(file->second).filename().string(),
                     location.line);
}

std::string_view CheckedBuild::quote(const ptx::SourceLocation& location) const {
  const bool isInMainFile = nameOf(location) == fmt::format("{}:{}", source_.path, location.line);
  return isInMainFile ? lineOf(source_.text.view(), location.line) : "";
}

void CheckedBuild::explain(ptx::Execution& execution) const {
  static const RE2 thread(R"((thread \(\S+\) of block \(\S+\)))");
  static const RE2 origin(R"(; it comes from \S+ at <checked>:(\d+))");
  static const RE2 located(R"(<checked>:\d+ \((?:[^()]*/)?([^()/]+:\d+)\))");
  static const RE2 unlocated(R"(<checked>(:\d+)?)");
  ptx::Diagnosis& diagnosis = execution.diagnosis;
  std::string& message = diagnosis.message;

  uint32_t originLine = 0;
  RE2::PartialMatch(message, origin, &originLine);
  const Mark *mark = markAt(diagnosis.line), *source = markAt(originLine);
  if (source && source->kind == Mark::Kind::Poison) {
    diagnosis.rule = source->rule;
    RE2::Replace(&message, ": uninitialised: ", ": " + source->rule + ": ");
    RE2::Replace(&message, "an uninitialised value", "an undefined value");
    RE2::Replace(&message, origin, "; it comes from " + source->deed + " at <checked>:\\1");
  } else if (mark && mark->kind == Mark::Kind::Check &&
             (execution.status == Status::Trapped || mark->rule == diagnosis.rule)) {
    std::string who = "a thread";
    RE2::PartialMatch(message, thread, &who);
    execution.status = Status::Undefined;
    diagnosis.rule = mark->rule;
    message = fmt::format("{}: {}: {} {}", nameOf(diagnosis.source), mark->rule, who, mark->deed);
  }
  if (mark && mark->kind == Mark::Kind::Check)  // The branch is ours.
    RE2::Replace(&message, "the condition of a branch", "an operand");
  RE2::GlobalReplace(&message, located, "\\1");
  RE2::GlobalReplace(&message, unlocated, source_.path);

  diagnosis.line = diagnosis.source.line;
  if (const StringRef line = StringRef(quote(diagnosis.source)).trim(); !line.empty())
    message += fmt::format("\n{:5} | {}", diagnosis.line, line.str());
}

const cxx::KernelFacts& CheckedBuild::factsOf(const Launch& launch) const {
  static const cxx::KernelFacts kNone;
  const ptx::Function* kernel = module_.kernel(launch.kernel);
  const auto known = lowered_.kernels.find(kernel ? std::string(kernel->name) : "");
  return known == lowered_.kernels.end() ? kNone : known->second;
}

std::vector<ptx::Padding> CheckedBuild::paddingOf(const Launch& launch) const {
  std::vector<ptx::Padding> padding;
  for (const auto& [always, atTimes] : factsOf(launch).padding)
    padding.push_back({always, atTimes});
  return padding;
}

ptx::Execution CheckedBuild::run(const Launch& launch, ptx::Options options) const {
  BarrierWatch barriers(*this, launch);
  PromiseWatch promises(*this, launch);
  Observers watches;
  if (std::ranges::count(lowered_.marks, Mark::Kind::Barrier, &Mark::kind) > 0)
    watches.all.push_back(&barriers);
  if (std::ranges::count(lowered_.marks, Mark::Kind::Enter, &Mark::kind) > 0)
    watches.all.push_back(&promises);
  if (!options.observer && !watches.all.empty())
    options.observer = &watches;
  options.fileName = kPtxName;
  options.padding = paddingOf(launch);
  ptx::Execution execution = ptx::interpret(module_, launch, options);
  if (const auto& finding = barriers.finding() ? barriers.finding() : promises.finding();
      finding && execution.status != Status::Cancelled) {
    execution.status = Status::Undefined;
    execution.diagnosis = *finding;
  }
  if (promises.pun())
    execution.idioms.emplace(ptx::Idiom::Marked, promises.pun());
  if (execution.status == Status::Unsupported && !lowered_.error.empty())
    execution.diagnosis.message += ", perhaps since " + lowered_.error;
  if (execution.status != Status::Finished)
    explain(execution);
  return execution;
}

std::vector<const cxx::Site*> CheckedBuild::sitesAround(const ptx::SourceLocation& location) const {
  const std::string_view line = quote(location);
  std::vector<const cxx::Site*> around;
  if (line.empty())
    return around;
  const size_t offset = line.data() - source_.text.data() + location.column - 1;
  for (const cxx::Site& site : lowered_.sites)
    if (site.begin <= offset && offset < site.end)
      around.push_back(&site);
  return around;
}

void CheckedBuild::addEnclosingSites(Trace& trace) const {
  std::vector<const cxx::Site*> open;
  for (const cxx::Site& site : lowered_.sites) {
    const auto inside = trace.sites.lower_bound(site.begin);
    while (!open.empty() && open.back()->end <= site.begin)
      open.pop_back();
    const bool inherits = site.isInert && !open.empty() && trace.sites.contains(open.back()->begin);
    if (inherits || (inside != trace.sites.end() && inside->first < site.end))
      trace.sites.try_emplace(site.begin, Trace::Site{.everEnabled = true});
    open.push_back(&site);
  }
}

Trace CheckedBuild::translate(const Trace& ofPtx) const {
  Trace trace{ofPtx.block, ofPtx.thread, {}, ofPtx.touched, ofPtx.oneBlock};
  for (const ptx::Function& function : module_.functions)
    for (const ptx::Instruction& instruction : function.instructions) {
      const auto entry = ofPtx.sites.find(module_.offsetOf(instruction.text));
      if (entry == ofPtx.sites.end() || !entry->second.everEnabled)
        continue;
      const Trace::Site& from = entry->second;
      if (const Mark* mark = markAt(instruction.line); mark && mark->kind >= Mark::Kind::Reached)
        addVisits(*mark, from, trace.sites[mark->site]);
      if (!from.buffer)
        continue;
      if (const auto around = sitesAround(instruction.source); !around.empty()) {
        Trace::Site& site = trace.sites[around.back()->begin];
        site.buffer = site.wroteWrongOutput ? site.buffer : from.buffer;
        site.wroteWrongOutput |= from.wroteWrongOutput;
      }
    }
  addEnclosingSites(trace);
  return trace;
}

SourceGuard::SourceGuard(const CheckedBuild* original)
    : builds_(original != nullptr), hasErrors_(original && !original->error().empty()) {
  if (original)
    for (const cxx::Doubt& doubt : original->doubts())
      doubts_.insert(doubt.rule);
}

bool SourceGuard::admits(const CheckedBuild* candidate) const {
  const auto isOld = [&](const cxx::Doubt& doubt) { return doubts_.contains(doubt.rule); };
  return !builds_ || (candidate && (hasErrors_ || candidate->error().empty()) &&
                      llvm::all_of(candidate->doubts(), isOld));
}

CheckedBuilder::Builds& CheckedBuilder::builds() {
  static Builds all(size_t{128} << 20);
  return all;
}

std::shared_ptr<const CheckedBuild> CheckedBuilder::build(const Case& candidate, bool withSites,
                                                          const std::stop_token& stop) {
  const Hash key = Hasher()
                       .add(candidate.sourcesHash())
                       .add(withSites)
                       .add(candidate.setup->base.native())
                       .add(hashOf(candidate.setup->included))
                       .add(architectureIn(*candidate.setup))
                       .finish();
  if (const auto known = builds().find(key))
    return *known;

  const Setup& setup = *candidate.setup;
  const Source& source = candidate.sources.front();
  if (!source.is(Lang::Ir) && !source.is(Lang::Cuda))
    throw Error("{} is neither PTX, CUDA nor LLVM IR", source.path);
  const std::string libdevice = libdeviceFor(source.flags, setup.base);
  cxx::Lowered lowered =
      source.is(Lang::Ir)
          ? clang_->ask(cxx::LowerIr{{setup.base / source.path, std::string(source.text.view())},
                                     architectureIn(setup),
                                     libdevice,
                                     withSites},
                        stop)
          : clang_->ask(
                cxx::LowerCuda{clang_->withPreamble(cxx::unitOf(candidate.sources, 0, setup.base)),
                               libdevice, withSites, approximationsOf(source.flags)},
                stop);
  // A parsed module is about ten times the size of its text.
  const size_t bytes = 10 * lowered.ptx.size();
  auto build = std::make_shared<const CheckedBuild>(source, std::move(lowered));
  builds().insert(key, build, bytes);
  return build;
}

}  // namespace gpu_reduce
