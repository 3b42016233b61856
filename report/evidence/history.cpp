#include "report/evidence/history.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "languages/ptx/effects.h"
#include "languages/ptx/parser.h"
#include "oracles/validity/ptx/recorder.h"
#include "support/error.h"

namespace gpu_reduce::report {
namespace {

constexpr uint64_t kMostSteps = uint64_t{1} << 26;

std::string describe(uint64_t value) { return formatElement(Element::U64, value); }

struct Event {
  const ptx::Function* function;
  const ptx::Instruction* instruction;
  const Trace::Visit* visit;
};

/// The trace keeps only the latest visits of each instruction, so this starts after its last gap.
std::vector<Event> eventsOf(const Trace& trace, const ptx::Module& module) {
  std::vector<Event> events;
  for (const ptx::Function& function : module.functions)
    for (const ptx::Instruction& instruction : function.instructions)
      if (const auto site = trace.sites.find(module.offsetOf(instruction.text));
          site != trace.sites.end())
        for (const Trace::Visit& visit : site->second.visits)
          events.push_back({&function, &instruction, &visit});
  std::ranges::sort(events, {}, [](const Event& event) { return event.visit->time; });
  const auto gap = std::adjacent_find(events.rbegin(), events.rend(), [](Event a, Event b) {
    return a.visit->time != b.visit->time + 1;
  });
  if (gap != events.rend())
    events.erase(events.begin(), std::next(gap).base());
  return events;
}

bool isAddressIn(const ptx::Instruction& instruction, uint32_t reg) {
  using enum ptx::Operand::Kind;
  return llvm::any_of(instruction.operands, [&](const ptx::Operand& operand) {
    return operand.is(Address) && !operand.parts.empty() && operand.parts[0].is(Register) &&
           operand.parts[0].index == reg;
  });
}

std::vector<Step> stepsOf(const std::vector<Event>& events) {
  std::vector<Step> steps;
  std::map<std::pair<const ptx::Function*, uint32_t>, size_t> writers;
  for (const auto& [function, instruction, visit] : events) {
    if (!visit->enabled)
      continue;
    const ptx::Effects effects = ptx::effectsOf(*instruction, *function);
    Step step{.instruction = instruction, .results = visit->values};
    for (const uint32_t reg : effects.reads) {
      const auto writer = writers.find({function, reg});
      if (writer == writers.end())
        continue;
      step.producers.push_back(writer->second);
      if (isAddressIn(*instruction, reg))
        step.addressers.push_back(writer->second);
      const auto& results = steps[writer->second].results;
      if (reg < function->registers.size())
        if (const auto value = results.find(function->registers[reg].name); value != results.end())
          step.operands.insert(*value);
    }
    for (const uint32_t reg : effects.writes)
      writers[{function, reg}] = steps.size();
    steps.push_back(std::move(step));
  }
  return steps;
}

/// Walks back from the last step through those that pass the test. Addresses of buffers
/// change from run to run, so what computes them is followed only on request.
std::vector<const Step*> walkBack(const std::vector<Step>& steps, bool withAddresses,
                                  llvm::function_ref<bool(const Step&)> passes) {
  std::vector<const Step*> found;
  std::set<size_t> wanted{steps.size() - 1};
  for (size_t i = steps.size(); i-- > 0;) {
    if (!wanted.contains(i) || (i + 1 < steps.size() && !passes(steps[i])))
      continue;
    found.push_back(&steps[i]);
    for (const size_t producer : steps[i].producers)
      if (withAddresses || !llvm::is_contained(steps[i].addressers, producer))
        wanted.insert(producer);
  }
  std::ranges::reverse(found);
  return found;
}

/// A small value turns up by chance, so it counts as the same only from the same operation.
std::pair<std::string_view, uint64_t> identityOf(const Step& step, uint64_t value) {
  const bool isCommon = static_cast<uint32_t>(value + 256) < 512;
  return {isCommon ? step.instruction->opcode : "", value};
}

}  // namespace

std::string Step::describeOperands() const {
  std::vector<std::string> parts;
  parts.reserve(operands.size());
  for (const auto& [name, value] : operands)
    parts.push_back(fmt::format("{} = {}", name, describe(value)));
  return llvm::join(parts, ", ");
}

std::string Step::describeResults() const {
  return llvm::join(llvm::map_range(llvm::make_second_range(results), describe), ", ");
}

std::vector<const Step*> History::slice(bool withAddresses) const {
  return walkBack(steps, withAddresses, [](const Step&) { return true; });
}

const Step* History::sourceOfValue() const {
  if (!endsInStore)
    return nullptr;
  const Step& store = steps.back();
  for (const size_t producer : store.producers)
    if (steps[producer].results.contains(store.instruction->operands.back().text))
      return &steps[producer];
  return nullptr;
}

std::optional<History> historyOf(const Case& subject, const Blob& ptx, const Difference& difference,
                                 const std::stop_token& stop) try {
  if (difference.elements.empty())
    return std::nullopt;
  const auto module = std::make_shared<const ptx::Module>(ptx::parse(ptx));
  const Reference run({module, fitLaunch(subject, *module, "k.ptx"), "k.ptx"}, kMostSteps, stop);
  if (!run.known())
    return std::nullopt;
  const Trace trace = recordTrace(run, {.count = 1, .elements = {difference.elements[0]}});
  const bool stores = llvm::any_of(llvm::make_second_range(trace.sites),
                                   std::mem_fn(&Trace::Site::wroteWrongOutput));
  return History{module, trace.block, trace.thread, stepsOf(eventsOf(trace, *module)), stores};
} catch (const Error&) {
  return std::nullopt;
}

std::vector<const Step*> strayingSteps(const History& wrong, const History& right) {
  if (!wrong.endsInStore)
    return {};
  std::set<std::pair<std::string_view, uint64_t>> known;
  for (const Step& step : right.steps)
    for (const auto& [name, value] : step.results)
      known.insert(identityOf(step, value));
  std::vector<const Step*> steps =
      walkBack(wrong.steps, /*withAddresses=*/false, [&](const Step& step) {
        return llvm::any_of(llvm::make_second_range(step.results), [&](uint64_t value) {
          return !known.contains(identityOf(step, value));
        });
      });
  steps.pop_back();
  return steps;
}

}  // namespace gpu_reduce::report
