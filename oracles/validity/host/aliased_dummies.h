// Fortran lets a compiler assume that a dummy which changes has no second name in its procedure. No
// flag checks that, so a build gets calls that do.
#pragma once

#include "languages/fortran/parser.h"
#include "oracles/note.h"
#include "reducer/case.h"

namespace gpu_reduce {

class AliasedDummies {
 public:
  AliasedDummies(const Case& program, const fortran::Parser& flang);

  /// It must be linked with the library of conditions.
  const Case& marked() const { return marked_; }
  /// From the remarks on a run of that.
  std::optional<Note> doubtIn(const std::string& remarks) const;

 private:
  struct Variable {
    std::string name, procedure, place;
  };

  Case marked_;
  std::vector<Variable> variables_;
};

}  // namespace gpu_reduce
