// Holds a kernel to the promises about memory that the marks of its checked build stand for.
#pragma once

#include <map>
#include <unordered_map>

#include "languages/cxx/lowering.h"
#include "languages/ptx/interpreter/interpreter.h"

namespace gpu_reduce {

class CheckedBuild;

/// It follows each thread by itself. What threads do to each other is the race detector's business.
class PromiseWatch final : public ptx::Observer {
 public:
  PromiseWatch(const CheckedBuild& build, const Launch& launch) : build_(build), launch_(launch) {}

  /// The first promise that was broken.
  const std::optional<ptx::Diagnosis>& finding() const { return finding_; }
  /// The first access to what the same thread has just accessed as another type, if any.
  const ptx::Instruction* pun() const { return pun_; }

  void reached(const ptx::Instruction& instruction, ptx::Lanes lanes,
               ptx::LaneMask enabled) override;
  void wrote(const ptx::Instruction& instruction, ptx::Lanes lanes, uint32_t reg,
             std::span<const uint64_t, ptx::kWarpSize> values) override;
  void accessed(const ptx::Instruction&, const ptx::BufferAccess&) override {}

 private:
  struct Access {
    const ptx::Instruction* instruction;
    const cxx::Mark* mark;
    uint64_t address;

    bool writes() const { return mark->kind == cxx::Mark::Kind::Write; }
    bool conflictsWith(const Access& other) const;
  };
  /// Accesses, under each word of eight bytes that they touch.
  class History {
   public:
    void add(const Access& access);
    template <typename Predicate>
    const Access* findConflict(const Access& access, Predicate counts) const;

   private:
    std::unordered_multimap<uint64_t, Access> byWord_;
  };
  /// The life of one exclusive pointer.
  struct Scope {
    History through, past;
  };
  struct Frame {
    cxx::Promises promises;
    const cxx::Mark* call = nullptr;   ///< By which it was entered, if that is known.
    std::map<uint64_t, Scope> scopes;  ///< By the pointer's bit.
  };
  struct Thread {
    std::vector<Frame> frames;
    const cxx::Mark* call = nullptr;
    History typed;  ///< Since its last barrier, which no compiler moves an access across.
  };

  void follow(const cxx::Mark& mark, uint64_t thread);
  void check(const Access& access, cxx::Provenance pointer, Frame& frame, uint64_t thread);
  void accuse(const Access& access, uint64_t thread, std::string_view rule, std::string_view deed);

  const CheckedBuild& build_;
  const Launch& launch_;
  std::unordered_map<uint64_t, Thread> threads_;  ///< By their index in the grid.
  std::optional<ptx::Diagnosis> finding_;
  const ptx::Instruction* pun_ = nullptr;
};

}  // namespace gpu_reduce
