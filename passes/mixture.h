// Files in any languages, as one language of the search.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "reducer/language.h"

namespace gpu_reduce {

/// Each file gets the passes of its language and the text passes, or just those if its language
/// cannot read it. No file is ever dropped: it is emptied.
class Mixture final : public Language {
 public:
  /// The files that `plain` names count as plain text, whatever their extension.
  explicit Mixture(const Case& original, const std::set<std::string>& plain = {});

  std::string_view unit() const override { return "units"; }
  CodeSize measure(const Case& candidate) const override;
  std::vector<Pass> passes(const Case& current, const Trace& trace) const override;
  Case cleanUp(const Case& candidate) const override;
  Case tidy(const Case& result) const override;

 private:
  /// The files that one language sees together.
  struct Part {
    std::vector<size_t> sources;
    std::unique_ptr<Language> language;

    Case of(const Case& whole) const;
    Edit inWhole(Edit edit, const Case& part) const;
  };

  Case eachPart(Case (Language::*change)(const Case&) const, Case whole) const;

  std::vector<Part> parts_;
};

}  // namespace gpu_reduce
