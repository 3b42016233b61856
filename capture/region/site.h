// A compute region, or a statement around some, that can be cut out of its program and run alone.
#pragma once

#include <functional>
#include <set>
#include <stop_token>

#include "capture/region/data.h"
#include "languages/directives/directives.h"
#include "reducer/case.h"

namespace gpu_reduce::capture {

/// A replay reads the inputs of any number of executions from the one, and may write their outputs
/// to the other.
constexpr std::string_view kInputFile = "region.in", kOutputFile = "region.out";

/// In a comment on each line that records a site, before its number.
constexpr std::string_view kSiteMark = "gpu-reduce site ";

struct RegionSite {
  size_t source = 0;
  uint32_t line = 0;
  /// Whether it is more than a region whose data is on the device already.
  bool isWide = false;
  std::vector<Datum> data;
  Subscript subscript;

  /// A program that runs it on each recorded input, and prints the outputs or else writes them.
  std::function<std::string(bool prints)> replay;
  /// A program that gives the variables these values, runs it once, and prints the outputs. Each
  /// array repeats the elements that its value has.
  std::function<std::string(const std::vector<Value>&)> reproducer;
};

struct RegionSites {
  std::vector<RegionSite> all;
  /// The program with code that records the sites at these positions.
  std::function<Case(const std::set<size_t>&)> recording;
};

struct Way {
  bool isMapped;  ///< Whether its data is put on the device beforehand.
  bool isWide;
};

/// For a site with these directives, its own and those of what it calls.
std::vector<Way> waysToRun(const std::vector<offload::Directive>& directives, bool isRegion);

RegionSites sitesInFortran(const Case& program);
RegionSites sitesInC(const Case& program, const std::stop_token& stop);

}  // namespace gpu_reduce::capture
