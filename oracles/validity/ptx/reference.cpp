#include "oracles/validity/ptx/reference.h"

#include <llvm/ADT/StringExtras.h>

#include "support/cancellation.h"

namespace gpu_reduce {
namespace {

using Status = ptx::Execution::Status;

/// The steps of a large launch cost more than others, as its memory does not stay in the cache.
constexpr uint64_t kLargeLaunchSteps = uint64_t{1} << 27;

}  // namespace

bool isLarge(const Launch& launch) {
  return launch.grid.volume() > 2 && launch.grid.volume() * launch.block.volume() > 4096;
}

Reference::Reference(Subject subject, uint64_t stepLimit, const std::stop_token& stop)
    : subject_(std::move(subject)), options_(subject_.optionsFor(stepLimit, stop)) {
  if (!subject_.module)
    execution_ = {Status::Unsupported, {.message = subject_.obstacle}};
  else if (!isLarge(subject_.launch) || !sampleBlocks())
    execution_ = subject_.run(options_);
  throwIfStopped(stop);
  if (execution_.status == Status::Finished || execution_.status == Status::Trapped)
    outcome_ = outcomeOf(execution_);
}

bool Reference::sampleBlocks() {
  const uint64_t blocks = subject_.launch.grid.volume();
  ptx::Options options = options_;
  const auto runBlock = [&](uint64_t block) {
    options.onlyBlock = block;
    execution_ = subject_.run(options);
    return execution_.status == Status::Finished;
  };
  if (!runBlock(0) && !outOfSteps())
    return false;
  if (execution_.steps <= std::min(options_.stepLimit, kLargeLaunchSteps) / blocks)
    return false;
  if (!outOfSteps())
    runBlock(blocks - 1);
  if (!undefined() || needsOtherBlocks(execution_.diagnosis))
    execution_ = {Status::OutOfSteps, {.message = "the launch is too large to interpret whole"}};
  return true;
}

const ptx::AllowedResults& Reference::allowed() const {
  const std::lock_guard lock(mutex_);
  if (!allowed_)
    allowed_.emplace(*subject_.module, subject_.launch, options_, execution_);
  throwIfStopped(options_.stop);
  return *allowed_;
}

bool Reference::allows(const DifferingElement& element, uint64_t value,
                       const Tolerance& tolerance) const {
  if (!outcome_->finished())
    return false;
  const std::string right =
      outcome_->buffers[element.argument].read(element.offset, bytesOf(element.type));
  // Padding may hold anything.
  if (element.argument < options_.padding.size())
    if (const std::string& mask = options_.padding[element.argument].always; !mask.empty())
      for (size_t byte = 0; byte < right.size(); ++byte)
        value ^= (value ^ toBits(right)) &
                 uint64_t{static_cast<uint8_t>(mask[(element.offset + byte) % mask.size()])}
                     << 8 * byte;
  return withinTolerance(element.type, toBits(right), value, tolerance) ||
         allowed().allows(element.argument, element.offset, toBytes(value, right.size()));
}

Prints Reference::prints() const {
  if (execution_.prints.empty() || execution_.status != Status::Finished)
    return Prints::WholeLines;
  if (!allowed().fixesPrints())
    return Prints::Unspecified;
  const auto endsLine = [](const std::string& text) { return text.ends_with('\n'); };
  return std::ranges::all_of(execution_.prints, endsLine) ? Prints::WholeLines : Prints::Fragments;
}

}  // namespace gpu_reduce
