// What breaks the letter of a rule, and is accepted because compilers or NVIDIA's own code do it.
#pragma once

#include <cstdint>
#include <string_view>

namespace gpu_reduce::ptx {

enum class Idiom : uint8_t {
  EqualWrites,
  PlainGuess,
  WriteAfterExchange,
  WriteAfterInvariantLoad,
  SkippedBarrier,
  UnsetStore,
  InFlightAtExit,
  Marked,  ///< By a checked build, which knows what the mark stands for.
};

struct IdiomFacts {
  std::string_view rule, description;
  /// Whether a compiler may make something else of it than the interpreter does.
  bool mayMislead = false;
};

constexpr IdiomFacts factsOf(Idiom idiom) {
  constexpr IdiomFacts kFacts[] = {
      {"equal-writes", "threads store one value to one place, in no order"},
      {"plain-guess", "a plain load races with atom.cas"},
      {"write-after-exchange", "only a shuffle or a vote orders this after another lane's read"},
      {"read-only-load", "this writes data that was loaded as read-only", true},
      {"divergent-barrier", "some threads go round this barrier to a store behind it", true},
      {"uninitialised", "this stores a register that nothing has set", true},
      {"in-flight-at-exit", "the block ends, and no thread has waited for this"},
      {"marked", ""}};
  return kFacts[static_cast<size_t>(idiom)];
}

}  // namespace gpu_reduce::ptx
