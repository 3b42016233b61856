// Picks from preprocessed headers the few declarations that a source needs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpu_reduce::cxx {

class Prelude {
 public:
  explicit Prelude(std::string text);
  Prelude(const Prelude&) = delete;
  Prelude& operator=(const Prelude&) = delete;

  /// All declarations of each word that the preprocessed source has, and of each word in those.
  /// Nothing if that leads into a namespace, whose parts cannot be told apart by their words.
  std::optional<std::string> neededBy(std::string_view source) const;

 private:
  struct Declaration {
    std::string_view text;
    bool hasCLinkage = false;
  };

  std::string text_;
  std::vector<Declaration> declarations_;
  std::multimap<std::string_view, size_t> byName_;
};

}  // namespace gpu_reduce::cxx
