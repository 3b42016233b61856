// One judge, with its GPU worker and its caches, that answers the tests of another reducer.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "oracles/judge/judge.h"
#include "oracles/scripts/socket.h"

namespace gpu_reduce {

struct Answer {
  Verdict verdict = Verdict::Error;  ///< Mismatch if the candidate is interesting.
  std::string message;
};

/// `candidate` is a folder with some of the case's sources, or one file that stands for its
/// namesake or else for the first source. Starts the server if there is none.
Answer ask(const fs::path& socket, const Command& server, const fs::path& candidate,
           const std::stop_token& stop);

struct Commission {
  Case original;
  JudgeOptions options;
};

/// Judges the case, and holds candidates to its symptom and its validity. Returns once no question
/// has come for `idle`, the case has changed, or there is no symptom to look for. What `read`
/// throws goes to the clients.
void serve(const fs::path& socket, const std::function<Commission()>& read, Seconds idle,
           const std::stop_token& stop);

}  // namespace gpu_reduce
