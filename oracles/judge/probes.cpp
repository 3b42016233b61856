#include "oracles/judge/probes.h"

#include <fmt/core.h>

#include "languages/ptx/effects.h"
#include "languages/ptx/snippets.h"
#include "oracles/validity/ptx/recorder.h"

namespace gpu_reduce {
namespace {

using ptx::Operand;

constexpr size_t kCellSize = 8;
constexpr size_t kRecordLimit = size_t{256} << 20;

constexpr std::string_view kPrologue = R"(
  .reg .b64 %probe_row;
  .reg .b32 %probe_time, %probe_value;
  .reg .pred %probe_on;
  ld.param.u64 %probe_row, [probe_record];
  cvta.to.global.u64 %probe_row, %probe_row;
  mad.wide.u32 %probe_row, %probe_thread, 8, %probe_row;
  setp.eq.u32 %probe_on, %probe_block, {};
  mov.u32 %probe_time, 0;
)";

/// The register that a store to a buffer takes its address from.
const Operand* bufferAddress(const ptx::Instruction& store, const ptx::Function& kernel) {
  const ptx::Space space = store.space();
  if ((space != ptx::Space::Global && space != ptx::Space::Generic) || store.operands.size() < 2 ||
      !store.operands[0].is(Operand::Kind::Address))
    return nullptr;
  const Operand& base = store.operands[0].parts[0];
  return base.is(Operand::Kind::Register) && kernel.registers[base.index].type.bits == 64 ? &base
                                                                                          : nullptr;
}

uint64_t bytesStoredBy(const ptx::Instruction& store) {
  const std::vector<ptx::Type> types = store.types();
  return (types.empty() ? 1 : types[0].bytes()) *
         std::max<size_t>(1, store.operands[1].parts.size());
}

}  // namespace

Probes::Probes(const Case& current, const Subject& subject, uint64_t block)
    : current_(current),
      subject_(subject),
      kernel_(*subject.module->kernel(subject.launch.kernel)),
      block_(block),
      threads_(subject.launch.block.volume()) {
  const size_t start = ptx::startOfCode(*subject.module, kernel_);
  edit_.patches.push_back({start, start,
                           ptx::linearIndex("%probe_thread", "%tid", subject.launch.block) +
                               ptx::linearIndex("%probe_block", "%ctaid", subject.launch.grid) +
                               fmt::format(fmt::runtime(kPrologue), block)});
  for (const ptx::Instruction& instruction : kernel_.instructions)
    addProbe(instruction);
}

std::string Probes::record(std::string_view type, std::string_view value) {
  return fmt::format("@%probe_on st.global.{} [%probe_row+{}], {};\n", type,
                     rows_++ * threads_ * kCellSize, value);
}

void Probes::addProbe(const ptx::Instruction& instruction) {
  Probe& probe = probes_.emplace_back(Probe{&instruction, rows_});
  const ptx::Effects effects = ptx::effectsOf(instruction, kernel_);
  const std::string guard = instruction.guard ? fmt::format("@{} ", instruction.guard->text) : "";

  std::string before = fmt::format(
      "add.u32 %probe_time, %probe_time, 2;\nmov.u32 %probe_value, %probe_time;\n"
      "{}or.b32 %probe_value, %probe_value, 1;\n",
      guard);
  before += record("u32", "%probe_value");
  if (const Operand* address =
          effects.role == ptx::Role::Store ? bufferAddress(instruction, kernel_) : nullptr) {
    probe.addressRow = rows_;
    before += record("b64", address->text);
  }

  std::string after = "\n";
  for (const uint32_t index : effects.writes) {
    // The results of an unknown instruction may not be ready, as those of wgmma are not.
    if (effects.role == ptx::Role::Unknown || index == ptx::carryFlag(kernel_) ||
        !ptx::isPlain(kernel_.registers[index]))
      continue;
    const ptx::Register& reg = kernel_.registers[index];
    probe.resultRows.emplace_back(reg.name, rows_);
    if (reg.type.isPredicate())
      after += fmt::format("selp.u32 %probe_value, 1, 0, {};\n", reg.name);
    after += record(ptx::storageType(reg), reg.type.isPredicate() ? "%probe_value" : reg.name);
  }
  const size_t begin = subject_.module->offsetOf(instruction.text);
  edit_.patches.push_back({begin, begin + instruction.text.size(),
                           fmt::format("{}{}{}", before, instruction.text, after)});
}

std::optional<Case> Probes::instrumented() const {
  const size_t bytes = rows_ * threads_ * kCellSize;
  if (bytes > kRecordLimit || kernel_.parameters.empty())
    return std::nullopt;
  Edit edit = edit_;
  const size_t end = ptx::endOfParameters(*subject_.module, kernel_);
  edit.patches.push_back(
      {end, end, ", .param .u64 probe_record", 0,
       std::make_shared<Argument>(Argument::buffer(Blob::zeros(bytes), Element::U64))});
  return apply(current_, edit);
}

uint64_t Probes::cell(std::string_view cells, size_t row, uint32_t thread) const {
  return toBits(cells.substr((row * threads_ + thread) * kCellSize, kCellSize));
}

Probes::Writer Probes::findWriter(const Outcome& run, const Difference& difference,
                                  std::string_view cells) const {
  std::map<uint64_t, Writer> stores;
  for (const Probe& probe : probes_)
    for (uint32_t thread = 0; probe.addressRow && thread < threads_; ++thread)
      if (cell(cells, probe.visitRow, thread) % 2 != 0)
        stores[cell(cells, *probe.addressRow, thread) + probe.instruction->operands[0].bits] = {
            &probe, thread};

  for (const DifferingElement& element : difference.elements) {
    const uint64_t address = run.addresses[element.argument] + element.offset;
    if (auto store = stores.upper_bound(address); store != stores.begin()) {
      const auto& [begin, writer] = *--store;
      if (address < begin + bytesStoredBy(*writer.probe->instruction))
        return writer;
    }
  }
  return {.thread = static_cast<uint32_t>(likelyWriter(difference, subject_.launch) % threads_)};
}

Trace Probes::read(const Outcome& run, const Difference& difference) const {
  const std::string cells = run.buffers.back().flatten();
  const Writer focus = findWriter(run, difference, cells);
  const uint64_t end = focus.probe ? cell(cells, focus.probe->visitRow, focus.thread) : UINT64_MAX;

  Trace trace{
      .block = block_, .thread = focus.thread, .oneBlock = subject_.launch.grid.volume() > 1};
  for (const Probe& probe : probes_) {
    Trace::Site site{.mostVisits = 1, .wroteWrongOutput = &probe == focus.probe};
    for (uint32_t thread = 0; thread < threads_; ++thread) {
      if (const uint64_t visit = cell(cells, probe.visitRow, thread))
        (visit % 2 != 0 ? site.everEnabled : site.everDisabled) = true;
      for (const auto& [name, row] : probe.resultRows)
        site.valuesByThread[std::string(name)].push_back(cell(cells, row, thread));
    }
    if (const uint64_t visit = cell(cells, probe.visitRow, focus.thread);
        visit != 0 && visit <= end) {
      site.visits.push_back({visit / 2, visit % 2 != 0});
      for (const auto& [name, values] : site.valuesByThread)
        if (site.visits[0].enabled)
          site.visits[0].values[name] = values[focus.thread];
    }
    if (site.everEnabled || site.everDisabled)
      trace.sites[subject_.module->offsetOf(probe.instruction->text)] = std::move(site);
  }
  return trace;
}

}  // namespace gpu_reduce
