// Cases that exist only in memory, and their judges.
#pragma once

#include <gmock/gmock.h>

#include "oracles/judge/judge.h"
#include "oracles/toolchain/intake.h"

namespace gpu_reduce {

inline Case programOf(const std::string& name, const std::string& text, const std::string& good,
                      const std::string& bad) {
  Setup setup;
  setup.good.compile = {good};
  setup.bad.compile = {bad};
  return withNewCommands(Case{{{name, Blob(text)}}}.with(std::move(setup)), {});
}

inline Judgement judged(const Case& original) { return Judge(original).judge({}); }

inline auto says(const std::string& words) {
  return testing::Field(&Note::text, testing::HasSubstr(words));
}

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest chooses the name.
inline void PrintTo(const Note& note, std::ostream* stream) { *stream << note.text; }

}  // namespace gpu_reduce
