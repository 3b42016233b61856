// All that a statement of Fortran needs of its program, through any depth of calls.
#pragma once

#include <set>

#include "capture/region/data.h"
#include "passes/fortran/effects.h"
#include "passes/fortran/rewrite.h"

namespace gpu_reduce::capture {

class FortranNeeds {
 public:
  using Index = fortran::Index;

  /// Throws an Error if the statement cannot run alone.
  FortranNeeds(const fortran::Subject& subject, const fortran::Effects& effects,
               const fortran::Node& site);

  const fortran::Subject& subject;
  const fortran::Program& program;
  const fortran::Node& site;
  std::vector<const fortran::Node*> associates;  ///< The constructs around it, the outermost first.
  /// In the order of their declarations. Those that a procedure declares for itself are left out.
  std::vector<Index> symbols;
  std::vector<Index> procedures;
  std::vector<offload::Directive> directives;  ///< Of the site and of those procedures.
  /// Writes each symbol under a name that no other has.
  fortran::Rewrite renamed;

  const std::string& nameOf(Index symbol) const { return names_.at(symbol); }
  bool has(Index symbol) const { return seen_.contains(symbol); }
  /// Whether one of the procedures names it.
  bool isGlobal(Index symbol) const { return global_.contains(symbol); }
  bool hasConstantShape(const fortran::Symbol& array) const;

  /// The variables whose values matter, each with its symbol.
  std::vector<std::pair<Index, Datum>> data(bool isMapped) const;

 private:
  void scan(fortran::Span span, const fortran::Node* procedure);
  void need(Index symbol, const fortran::Node* procedure);
  void chooseNames();
  bool isListed(const fortran::Symbol& variable, bool (*test)(const offload::Clause&)) const;
  bool isOwnToRegion(const fortran::Symbol& variable) const;
  Datum datumOf(Index symbol, bool isWritten, bool isMapped, int depth) const;

  std::set<Index> seen_, global_, writes_;
  std::map<Index, std::string> names_;
  std::vector<fortran::Span> spans_;
};

}  // namespace gpu_reduce::capture
