// gpu-reduce triage: reduces many cases, and groups them by cause.
#include <llvm/ADT/StringExtras.h>
#include <spdlog/spdlog.h>

#include <set>

#include "cli/reduction.h"
#include "cli/reporting.h"
#include "report/document.h"
#include "report/triage/groups.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

const std::vector<Option> kTriageOptions = withReportOptions(
    {{"output,o", "DIR", "where to write the reduced cases (default: a new folder DIR.triage)"},
     kJobsOption,
     {"time-limit", "SECONDS", "for the reduction of each case"},
     {"report", nullptr, "write a report for the smallest case of each group"},
     kLauncherOption});

struct Entry {
  std::string name;  ///< Also that of its result's folder.
  fs::path input;
};

struct Reduced {
  std::string name;
  Achievement achievement;
  Case original;
  report::Signature signature;
};

/// The cases at or below a folder, but none inside another case, and none of our own results.
void findCases(const fs::path& path, const fs::path& output, std::set<fs::path>& cases) {
  std::error_code absent;
  if (fs::is_regular_file(path / "case.toml", absent)) {
    cases.insert(fs::absolute(path).lexically_normal() / "");
    return;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path, absent))
    if (entry.is_directory() && !fs::equivalent(entry, output, absent) &&
        !fs::exists(entry.path() / "triage.md", absent) &&
        (!entry.is_symlink() || fs::exists(entry.path() / "case.toml", absent)))
      findCases(entry, output, cases);
}

std::vector<Entry> entriesIn(const std::vector<fs::path>& folders, const fs::path& output) {
  std::set<fs::path> cases;
  for (const fs::path& folder : folders)
    findCases(folder, output, cases);
  if (cases.empty())
    throw Error("there is no case.toml at or below {}; name folders of cases", folders[0].native());
  std::vector<Entry> entries;
  std::set<std::string> names;
  for (const fs::path& input : cases) {
    const std::string stem = input.parent_path().filename();
    std::string name = stem;
    for (int number = 2; !names.insert(name).second; ++number)
      name = fmt::format("{}-{}", stem, number);
    entries.push_back({name, input});
  }
  return entries;
}

class Triage {
 public:
  Triage(const Options& options, std::stop_token interrupt)
      : request_(requestOf(options)),
        folder_(options.outputFolder("triage")),
        jobs_(options.jobs()),
        timeLimit_(options.number("time-limit", 0, 1e9)),
        interrupt_(std::move(interrupt)) {
    folder_.requireRoom(OutputFolder::Part::Other, {"triage.md"});
  }

  const OutputFolder& folder() const { return folder_; }
  bool foundBugs() const { return !reduced_.empty(); }
  bool judgedAny() const { return judgedAny_; }

  /// A case that is no bug, or is broken, is set aside. Returns a few words on how it went.
  std::string add(const Entry& entry);
  void saveTable() {
    folder_.write(OutputFolder::Part::Other, {{"triage.md", {Blob(table().markdown())}}});
  }
  void writeReports() const;
  report::Document table() const;

 private:
  std::string reduce(const Entry& entry);
  std::vector<std::vector<size_t>> groups() const;

  const report::Request request_;
  OutputFolder folder_;
  const unsigned jobs_;
  const std::optional<double> timeLimit_;
  const std::stop_token interrupt_;
  std::vector<Reduced> reduced_;  ///< Smallest first.
  report::Table setAside_{{"set aside", "why"}};
  bool judgedAny_ = false;
};

std::string Triage::reduce(const Entry& entry) {
  const Clock::time_point start = Clock::now();
  OutputFolder folder(folder_.path() / entry.name);
  Reduction reduction(
      readCase({.paths = {entry.input}}), folder,
      {start, jobs_, request_.judging, timeLimit_, interrupt_, /*logsProgress=*/false});
  const Judgement judgement = reduction.judge();
  judgedAny_ = true;
  if (judgement.verdict != Verdict::Mismatch)
    throw Error("{}: {}", nameOf(judgement.verdict), judgement.message);
  if (!judgement.obstacle.empty())
    throw Error("{}", judgement.obstacle);
  reduction.shrink();
  reduction.finish();

  Judge judge(reduction.best(), request_.judging);
  report::Bench bench(judge, judge.judge(interrupt_).suspect, interrupt_);
  const report::Findings findings = report::investigate(bench, request_.compilers);
  const Achievement& achieved = reduction.achievement();
  Reduced reduced{entry.name, achieved, reduction.original(), report::signatureOf(bench, findings)};
  // Of two that are equally long, the one with fewer kinds of operation names the bug better.
  const auto rank = [](const Reduced& it) {
    return std::tuple(it.achievement.best.units, it.signature.operations.size(),
                      it.achievement.best);
  };
  const auto place = std::ranges::upper_bound(reduced_, rank(reduced), {}, rank);
  reduced_.insert(place, std::move(reduced));
  return fmt::format("{} {} to {} in {:.1f} s", achieved.original.units, achieved.unit,
                     achieved.best.units, Seconds(Clock::now() - start).count());
}

std::string Triage::add(const Entry& entry) try {
  return reduce(entry);
} catch (const std::runtime_error& error) {
  const std::string reason = llvm::StringRef(error.what()).split('\n').first.str();
  setAside_.push_back({report::code(entry.name), report::code(reason)});
  return reason;
}

std::vector<std::vector<size_t>> Triage::groups() const {
  const auto signatures = llvm::map_range(reduced_, std::mem_fn(&Reduced::signature));
  return report::groupByCause({signatures.begin(), signatures.end()});
}

void Triage::writeReports() const {
  for (const std::vector<size_t>& group : groups()) {
    const Reduced& smallest = reduced_[group[0]];
    report::Request request = request_;
    request.original = smallest.original;
    OutputFolder folder(folder_.path() / smallest.name);
    reportOnResult(folder, request, interrupt_);
  }
}

report::Document Triage::table() const {
  report::Table rows{{"cases", "bug", "smallest", "size", "others"}};
  for (const std::vector<size_t>& group : groups()) {
    const Reduced& smallest = reduced_[group[0]];
    std::vector<std::string> others;
    for (const size_t member : llvm::drop_begin(group))
      others.push_back(report::code(reduced_[member].name));
    const report::Signature& signature = smallest.signature;
    rows.push_back(
        {fmt::to_string(group.size()),
         signature.title +
             (signature.operations.empty() ? ": " + report::code(signature.symptom) : ""),
         report::code(smallest.name),
         fmt::format("{} {}", smallest.achievement.best.units, smallest.achievement.unit),
         llvm::join(others, " ")});
  }
  report::Document document;
  for (const report::Table& table : {rows, setAside_})
    if (table.size() > 1)
      document.table(table);
  return document;
}

}  // namespace

int triage(const Words& words, const std::stop_token& interrupt) {
  const Options options(words, "triage DIR... [-o DIR] [-j N] [--time-limit SECONDS] [--report]",
                        kTriageOptions, Options::Takes::Paths);
  const std::vector<fs::path>& folders = options.caseFlags().paths;
  if (folders.empty())
    throw Error("name the folders that hold the cases");
  for (const fs::path& folder : folders)
    if (!fs::is_directory(folder))
      throw Error("{} is not a folder; name the folders that hold the cases", folder.native());

  Triage triage(options, interrupt);
  const std::vector<Entry> entries = entriesIn(folders, triage.folder().path());
  triage.saveTable();
  try {
    for (const auto& [index, entry] : llvm::enumerate(entries)) {
      throwIfStopped(interrupt);
      spdlog::info("[{}/{}] {}: {}", index + 1, entries.size(), entry.name, triage.add(entry));
      triage.saveTable();
    }
    if (options.has("report"))
      triage.writeReports();
  } catch (const Cancelled&) {
    fmt::print("{}", triage.table().plainText());
    throw;
  }
  fmt::print("{}", triage.table().plainText());
  std::fflush(stdout);
  spdlog::info("wrote {}", triage.folder().name());
  return static_cast<int>(triage.foundBugs()   ? Verdict::Mismatch
                          : triage.judgedAny() ? Verdict::Agree
                                               : Verdict::Error);
}

}  // namespace gpu_reduce::cli
