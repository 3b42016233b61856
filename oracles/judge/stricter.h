// A judge whose confirmation of a candidate needs one more thing to hold.
#pragma once

#include "oracles/judge/judge.h"

namespace gpu_reduce {

class Stricter final : public Oracle {
 public:
  /// Is asked in place of Judge::confirm, which it may call.
  using Confirmation = std::function<bool(const Case&, const std::stop_token&)>;

  Stricter(Judge& judge, Confirmation confirmation)
      : judge_(judge), confirmation_(std::move(confirmation)) {}

  bool test(const Case& candidate, const std::stop_token& stop) override {
    return judge_.test(candidate, stop);
  }
  bool confirm(const Case& candidate, const std::stop_token& stop) override {
    return confirmation_(candidate, stop);
  }
  Trace trace(const Case& current, const std::stop_token& stop) override {
    return judge_.trace(current, stop);
  }

 private:
  Judge& judge_;
  Confirmation confirmation_;
};

}  // namespace gpu_reduce
