#include "oracles/validity/ptx/promises.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>

#include "oracles/validity/ptx/checked_build.h"

namespace gpu_reduce {
namespace {

using cxx::Provenance;
using MarkKind = cxx::Mark::Kind;

constexpr uint64_t kWordBytes = 8;

/// What a callee's pointer is based on, in the terms of its caller.
Provenance inCaller(Provenance pointer, const cxx::Mark* call) {
  if (!call)
    return {0, ~uint64_t{0}};
  Provenance outer{pointer.surely & Provenance::kGlobal, pointer.maybe & Provenance::kGlobal};
  if (pointer.maybe == ~uint64_t{0})
    outer.maybe = pointer.maybe;
  for (const auto& [position, argument] :
       llvm::enumerate(llvm::ArrayRef(call->pointers).take_front(Provenance::kFirstLocal))) {
    outer.surely |= (pointer.surely >> position & 1) != 0 ? argument.surely : 0;
    outer.maybe |= (pointer.maybe >> position & 1) != 0 ? argument.maybe : 0;
  }
  return outer;
}

}  // namespace

bool PromiseWatch::Access::conflictsWith(const Access& other) const {
  return (writes() || other.writes()) && address < other.address + other.mark->size &&
         other.address < address + mark->size;
}

void PromiseWatch::History::add(const Access& access) {
  constexpr size_t kMostEntries = 1 << 12;
  for (uint64_t word = access.address / kWordBytes;
       word * kWordBytes < access.address + access.mark->size && byWord_.size() < kMostEntries;
       ++word) {
    const auto isRepeat = [&](const auto& entry) {
      return entry.second.mark == access.mark && entry.second.address == access.address;
    };
    if (llvm::none_of(llvm::make_range(byWord_.equal_range(word)), isRepeat))
      byWord_.emplace(word, access);
  }
}

template <typename Predicate>
const PromiseWatch::Access* PromiseWatch::History::findConflict(const Access& access,
                                                                Predicate counts) const {
  for (uint64_t word = access.address / kWordBytes;
       !byWord_.empty() && word * kWordBytes < access.address + access.mark->size; ++word)
    for (const auto& [key, other] : llvm::make_range(byWord_.equal_range(word)))
      if (access.conflictsWith(other) && counts(other))
        return &other;
  return nullptr;
}

void PromiseWatch::follow(const cxx::Mark& mark, uint64_t index) {
  Thread& thread = threads_[index];
  std::vector<Frame>& frames = thread.frames;
  if (mark.kind == MarkKind::Barrier)
    thread.typed = {};
  if (mark.kind == MarkKind::Call)
    thread.call = &mark;
  if (mark.kind == MarkKind::Enter)
    frames.push_back({mark.promises, std::exchange(thread.call, nullptr)});
  if (mark.kind == MarkKind::Leave && !frames.empty())
    frames.pop_back();
  if (frames.empty()) {
    threads_.erase(index);
    return;
  }
  for (uint64_t rest = mark.promises.exclusive; rest != 0; rest &= rest - 1) {
    frames.back().scopes.erase(rest & -rest);
    if (mark.kind != MarkKind::Unrestrict)
      frames.back().scopes.try_emplace(rest & -rest);
  }
}

void PromiseWatch::reached(const ptx::Instruction& instruction, ptx::Lanes lanes,
                           ptx::LaneMask enabled) {
  const cxx::Mark* mark = build_.markAt(instruction.line);
  if (!mark || (mark->kind != MarkKind::Barrier &&
                (mark->kind < MarkKind::Enter || mark->kind > MarkKind::Unrestrict)))
    return;
  for (; enabled != 0; enabled &= enabled - 1)
    follow(*mark,
           lanes.block * launch_.block.volume() + lanes.firstThread + std::countr_zero(enabled));
}

void PromiseWatch::accuse(const Access& access, uint64_t thread, std::string_view rule,
                          std::string_view deed) {
  const Dim3 own = launch_.block.point(thread % launch_.block.volume()),
             block = launch_.grid.point(thread / launch_.block.volume());
  const ptx::Instruction& place = *access.instruction;
  if (!finding_)
    finding_ = {std::string(rule),
                fmt::format("{}: {}: thread ({},{},{}) of block ({},{},{}) {} {}",
                            build_.nameOf(place.source), rule, own.x, own.y, own.z, block.x,
                            block.y, block.z, access.writes() ? "writes" : "reads", deed),
                place.line, place.source};
}

void PromiseWatch::check(const Access& access, Provenance pointer, Frame& frame, uint64_t thread) {
  if ((pointer.surely & (access.writes() ? frame.promises.unwritten : frame.promises.unread)) != 0)
    accuse(access, thread, "attribute",
           "memory that an attribute such as `const`, `pure`, `readonly` or `memory` says is left "
           "alone");
  for (auto& [bit, scope] : frame.scopes) {
    const bool isThrough = (pointer.surely & bit) != 0;
    if (!isThrough && (pointer.maybe & bit) != 0)
      continue;
    (isThrough ? scope.through : scope.past).add(access);
    if (const Access* other =
            (isThrough ? scope.past : scope.through).findConflict(access, [](const Access&) {
              return true;
            }))
      accuse(access, thread, "restrict",
             fmt::format("what it {} at {} through another pointer, although one of the two is "
                         "__restrict__ or noalias",
                         other->writes() ? "wrote" : "read",
                         build_.nameOf(other->instruction->source)));
  }
}

void PromiseWatch::wrote(const ptx::Instruction& instruction, ptx::Lanes lanes, uint32_t /*reg*/,
                         std::span<const uint64_t, ptx::kWarpSize> values) {
  const cxx::Mark* mark = build_.markAt(instruction.line);
  if (!mark || (mark->kind != MarkKind::Read && mark->kind != MarkKind::Write) || finding_)
    return;
  for (ptx::LaneMask rest = lanes.mask; rest != 0; rest &= rest - 1) {
    const unsigned lane = std::countr_zero(rest);
    const uint64_t index = lanes.block * launch_.block.volume() + lanes.firstThread + lane;
    Thread& thread = threads_[index];
    const Access access{&instruction, mark, values[lane]};
    if (!mark->type.empty() && !pun_) {
      if (thread.typed.findConflict(
              access, [&](const Access& other) { return other.mark->type != mark->type; }))
        pun_ = &instruction;
      thread.typed.add(access);
    }
    if (mark->pointers.empty())
      continue;
    Provenance pointer = mark->pointers[0];
    for (Frame& frame : llvm::reverse(thread.frames)) {
      check(access, pointer, frame, index);
      pointer = inCaller(pointer, frame.call);
    }
  }
}

}  // namespace gpu_reduce
