#include "capture/region/narrowing.h"

#include <llvm/ADT/STLExtras.h>
#include <spdlog/spdlog.h>

#include "capture/region/recording.h"
#include "oracles/toolchain/intake.h"
#include "oracles/toolchain/plain.h"
#include "oracles/validity/offload/guard.h"
#include "support/parallel.h"

namespace gpu_reduce::capture {
namespace {

/// A smaller difference is most often rounding, and waits until all others are tried.
constexpr double kPlainDifference = 1e-4;

/// An execution whose replay does not give what was recorded.
struct SuspectRegion {
  const RegionSite* site;
  size_t execution = 0;
  std::string inputs;
  double distance = 0;
};

class RegionSearch {
 public:
  RegionSearch(const Case& program, const JudgeOptions& judging, unsigned jobs,
               std::stop_token stop)
      : program_(program),
        judging_(judging),
        lightly_(judging),
        jobs_(jobs),
        stop_(std::move(stop)),
        sites_(program.has(Lang::Fortran) ? sitesInFortran(program) : sitesInC(program, stop_)) {
    lightly_.skipsChecks = true;
  }

  std::optional<Narrowed> among(bool areWide) {
    constexpr size_t kMostDoubtful = 4;
    std::set<size_t> numbers;
    for (const auto& [number, site] : llvm::enumerate(sites_.all))
      if (site.isWide == areWide && !outputsAmong(site.data).empty())
        numbers.insert(number);
    if (numbers.empty())
      return std::nullopt;
    const RegionRecording recording(sites_, numbers, compiler_, stop_);
    std::vector<SuspectRegion> doubtful;
    for (llvm::ArrayRef rest = recording.tracks; !rest.empty();
         rest = rest.drop_front(std::min<size_t>(jobs_, rest.size()))) {
      for (SuspectRegion& suspect :
           inParallel(rest.take_front(jobs_).vec(),
                      [&](const RegionRecording::Track& track) { return replay(track); })) {
        if (suspect.distance >= kPlainDifference) {
          if (std::optional<Narrowed> narrowed = caseOf(suspect))
            return narrowed;
        } else if (suspect.distance > 0) {
          doubtful.push_back(std::move(suspect));
        }
      }
    }
    std::ranges::stable_sort(doubtful, std::greater(), &SuspectRegion::distance);
    for (const SuspectRegion& suspect : llvm::ArrayRef(doubtful).take_front(kMostDoubtful))
      if (std::optional<Narrowed> narrowed = caseOf(suspect))
        return narrowed;
    return std::nullopt;
  }

 private:
  /// With one plain command for each side, and nothing of the program but its headers.
  Case alone(const RegionSite& site, std::string text, std::string inputs = "") {
    Source source = program_.sources[site.source];
    const std::lock_guard lock(mutex_);
    if (!setups_.contains(site.source)) {
      const std::optional<Case> plain = withoutBuilds(program_, source.path, Goal::Program);
      if (!plain)
        throw Error("the build was not seen to compile {}", source.path);
      Setup setup = *plain->setup;
      setup.good.executable = setup.bad.executable = "";
      setup.invocation = {};
      setup.ignoredFiles = setup.ignoredLines = {};
      for (const Source& header : program_.sources)
        if (!header.isUnit())
          setup.included[header.path] = {header.text};
      setups_[site.source] = withNewCommands(Case{{source}}.with(std::move(setup)), stop_);
    }
    Case region = setups_[site.source];
    region.sources[0].text = Blob(std::move(text));
    Setup setup = *region.setup;
    if (!inputs.empty())
      setup.invocation.files[std::string(kInputFile)] = {Blob(std::move(inputs))};
    return region.with(std::move(setup));
  }

  /// The first execution that differs plainly, or else the one that differs most.
  SuspectRegion replay(const RegionRecording::Track& track) try {
    const RegionSite& site = sites_.all[track.site];
    const std::string inputs = readFile(track.inputs), outputs = readFile(track.outputs);
    const Case replayed = alone(site, site.replay(/*prints=*/false), inputs);
    Outcome outcome = Judge(replayed, lightly_).run(replayed.setup->bad, stop_);
    if (outcome.ending == Outcome::Ending::Rejected)
      throw Error("{}", describeEnding(outcome));

    const std::vector<Datum> results = outputsAmong(site.data);
    std::string_view given = inputs, expected = outputs,
                     actual = outcome.files[std::string(kOutputFile)].content.view();
    SuspectRegion suspect{&site};
    for (size_t number = 1; suspect.distance < kPlainDifference; ++number) {
      const auto input = takeExecution(given, site.data, site.subscript),
                 right = takeExecution(expected, results, site.subscript),
                 wrong = takeExecution(actual, results, site.subscript);
      if (!input || !right)
        break;
      if (const double distance = wrong ? distanceOf(right->values, wrong->values) : 1;
          distance > suspect.distance)
        suspect = {&site, number, std::string(input->bytes), distance};
    }
    return suspect;
  } catch (const Error& error) {
    spdlog::debug("{} cannot be replayed: {}", placeOf(sites_.all[track.site]), error.what());
    return {};
  }

  /// Its arrays repeat a few of their elements if that will do, else many, and else come from a
  /// file.
  std::vector<Case> candidatesFor(const SuspectRegion& suspect) {
    constexpr size_t kMostValues = 300;
    const RegionSite& site = *suspect.site;
    std::string_view bytes = suspect.inputs;
    const std::vector<Value> values = takeExecution(bytes, site.data, site.subscript)->values;
    std::vector<Case> candidates;
    for (const size_t elements : {4, 200})
      if (values.size() <= kMostValues)
        candidates.push_back(alone(site, site.reproducer(sampled(values, elements))));
    candidates.push_back(alone(site, site.replay(/*prints=*/true), suspect.inputs));
    return candidates;
  }

  std::optional<Narrowed> caseOf(const SuspectRegion& suspect) {
    std::string reason = "its sides agree";
    for (const Case& candidate : candidatesFor(suspect)) {
      // MPI's wrappers and libraries make each test slower.
      const std::optional<Case> bare = withoutWrappers(candidate);
      std::optional<Narrowed> narrowed =
          bare ? judged(withNewCommands(*bare, stop_), reason) : std::nullopt;
      if (!narrowed)
        narrowed = judged(candidate, reason);
      if (!narrowed)
        continue;
      spdlog::info("execution {} of {} is the first whose results differ; going on with that alone",
                   suspect.execution, placeOf(*suspect.site));
      return narrowed;
    }
    spdlog::info("passed over {}: {}", placeOf(*suspect.site), reason);
    return std::nullopt;
  }

  std::optional<Narrowed> judged(const Case& region, std::string& reason) const try {
    const auto judge = std::make_shared<Judge>(region, judging_);
    const Experiment experiment = judge->experimentOnOriginal(stop_);
    if (!experiment.compare(experiment.run(region.setup->good, /*fresh=*/false),
                            experiment.run(region.setup->bad, /*fresh=*/false)))
      return std::nullopt;
    const Judgement judgement = judge->judge(stop_);
    if (judgement.verdict == Verdict::Mismatch && judgement.obstacle.empty() &&
        judgement.validity != Validity::Unchecked)
      return Narrowed{region, judge};
    reason = judgement.verdict == Verdict::Mismatch && !judgement.notes.empty()
                 ? judgement.notes[0].text
                 : judgement.message;
    if (judgement.corrected.empty())
      return std::nullopt;
    std::optional<Narrowed> corrected = judged({judgement.corrected, {}, region.setup}, reason);
    if (corrected)
      corrected->ownFault = judgement.message.substr(judgement.message.find(judgement.rule));
    return corrected;
  } catch (const Error& error) {
    reason = error.what();
    return std::nullopt;
  }

  std::string placeOf(const RegionSite& site) const {
    return fmt::format("{}:{}", program_.sources[site.source].path, site.line);
  }

  const Case& program_;
  const JudgeOptions& judging_;
  JudgeOptions lightly_;
  unsigned jobs_;
  std::stop_token stop_;
  const RegionSites sites_;
  Compiler compiler_;
  std::mutex mutex_;
  std::map<size_t, Case> setups_;  ///< By source.
};

}  // namespace

bool mayNarrowToRegion(const Case& program) {
  const Setup& setup = *program.setup;
  return !program.launch && setup.emits.empty() && setup.message.empty() &&
         !setup.lacksGoodSide() && !setup.good.expected && !setup.bad.expected &&
         offload::needsOffloadGuard(program);
}

std::optional<Narrowed> narrowToRegion(const Case& program, const JudgeOptions& judging,
                                       unsigned jobs, const std::stop_token& stop) try {
  RegionSearch search(program, judging, jobs, stop);
  const std::optional<Narrowed> region = search.among(/*areWide=*/false);
  return region ? region : search.among(/*areWide=*/true);
} catch (const Error& error) {
  spdlog::info("its regions could not be recorded: {}", error.what());
  return std::nullopt;
}

}  // namespace gpu_reduce::capture
