// Real applications nearly all have a bug of their own. If that is not why the sides differ, a
// reduction can lose it and keep the mismatch.
#pragma once

#include "oracles/judge/judge.h"
#include "reducer/search.h"

namespace gpu_reduce::cli {

/// A judge of the undefined original that lets its candidates lose the finding. Null unless the
/// sides are seen to differ before the stop.
std::shared_ptr<Judge> judgeForShedding(const Case& original, const Judgement& undefined,
                                        JudgeOptions options, const std::stop_token& stop);

struct Shed {
  Case defined;
  std::shared_ptr<Judge>
      judge;  ///< Of that case, whose verdict is a mismatch. Null if none was found.
  uint64_t tests = 0;
};

/// Searches up to the first case that is not undefined, unless the corrected sources make one.
Shed shedFinding(const std::vector<Source>& corrected, const Case& original,
                 const Language& language, Judge& judge, const JudgeOptions& judging,
                 SearchOptions options);

}  // namespace gpu_reduce::cli
