// The sections of a report, put into words.
#pragma once

#include "report/diagnose/machine.h"
#include "report/evidence/evidence.h"
#include "report/reproducer/reproducer.h"

namespace gpu_reduce::report {

/// A fix, and how the user's unreduced case fares with it.
struct Workaround {
  Variant fix;
  std::optional<Result> onOriginal;
};

/// All that a report says.
struct Facts {
  const Bench& bench;
  Findings findings;
  Evidence evidence;
  Reproducer reproducer;
  std::vector<Workaround> workarounds;
  Machine machine;
  std::optional<SourceFix> fix;  ///< Of the unreduced case.
};

/// "ptxas 13.0.88 miscompiles lop3 followed by xor at -O1 and above"
std::string titleOf(const Bench& bench, const Findings& findings, const Shape& shape);

void writeSummary(const Facts& facts, Document& document);
void writeSource(const Facts& facts, Document& document);
void writeCommands(const Facts& facts, Document& document);
void writeResults(const Facts& facts, Document& document);
void writeEvidence(const Facts& facts, Document& document);
void writeVersions(const Facts& facts, Document& document);
void writeValidity(const Facts& facts, Document& document);
void writeEnvironment(const Facts& facts, Document& document);

/// Whether run.sh was seen to show the bug, as a sentence.
std::string describeProof(const Reproducer& reproducer);
/// The first version that is wrong and the first that is mended, as far as those at hand tell.
std::string describeRange(std::vector<Variant> versions);
/// Of a run, with no more digits than one run can tell.
std::string describeTime(Seconds time);

/// Where the bug is in the user's code, and what compiled that.
std::string describeOrigin(const Facts& facts);

std::string describeWorkarounds(const Facts& facts);

}  // namespace gpu_reduce::report
