// Adds lines to a source of C or Fortran, in such a way that every line of it keeps its number.
#pragma once

#include <map>
#include <string>

#include "reducer/case.h"

namespace gpu_reduce {

class Insertions {
 public:
  explicit Insertions(Source source) : source_(std::move(source)) {}

  /// In fixed form, they wait for the end of the line.
  void add(size_t at, const std::string& lines);
  Blob result() const;

 private:
  Source source_;
  std::map<size_t, std::string> lines_;
};

}  // namespace gpu_reduce
