// gpu-reduce TEST FILE...: reduces files in place, as creduce and cvise do.
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "cli/creduce_input.h"
#include "cli/creduce_options.h"
#include "cli/pass_list.h"
#include "cli/progress.h"
#include "cli/summary.h"
#include "passes/mixture.h"
#include "passes/table.h"
#include "passes/text/language.h"
#include "reducer/search.h"
#include "support/error.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::cli {
namespace {

using FileNames = std::set<std::string>;

FileNames plainFiles(const Options& options, const Case& original) {
  FileNames plain;
  for (const Source& source : original.sources)
    if (options.has("not-c") && source.isCFamily())
      plain.insert(source.path);
  return plain;
}

void listPasses(const Options& options) {
  Case files;
  for (const fs::path& path : options.caseFlags().paths)
    if (fs::is_regular_file(path))
      files.sources.push_back({path.filename(), Blob(readFile(path))});
  if (files.sources.empty())
    files.sources = sampleOfEachLanguage();
  const PassList passes = passesFor(files, Mixture(files, plainFiles(options, files)));
  const PassNames removed = removedPasses(options, [&] { return PassList(passes); });
  for (const auto& [name, description] : passes)
    if (!removed.contains(name))
      fmt::print("{:20}{}\n", name, description);
}

/// Of a file, or of the files below a folder.
std::map<fs::path, std::string> contentOf(const fs::path& path) {
  std::map<fs::path, std::string> content;
  for (const fs::path& file : filesAmong({path}))
    content[file.lexically_relative(path)] = readFile(file);
  return content;
}

/// As FILE.orig or, if that holds something else, as FILE.orig.2 and so on. An input is no backup.
void backUp(const fs::path& given, const std::vector<fs::path>& inputs) {
  const fs::path file = fs::is_directory(given) ? fs::canonical(given) : given;
  for (int number = 1;; ++number) {
    const fs::path backup =
        file.native() + (number == 1 ? ".orig" : fmt::format(".orig.{}", number));
    std::error_code absent;
    if (!fs::exists(fs::symlink_status(backup))) {
      fs::copy(file, backup, fs::copy_options::recursive);
      if (number > 1)
        spdlog::info("note: {0}.orig is an older backup, so that of {0} is {1}", file.native(),
                     backup.native());
      return;
    }
    const auto isIt = [&](const fs::path& input) { return fs::equivalent(input, backup, absent); };
    if (fs::exists(backup) && std::ranges::none_of(inputs, isIt) &&
        contentOf(backup) == contentOf(file))
      return;
  }
}

/// Keeps the best case so far in the user's files.
class InPlace {
 public:
  InPlace(const std::vector<fs::path>& files, Case original, const Options& options)
      : files_(files), best_(std::move(original)), printsDiffs_(options.has("print-diff")) {}

  const Case& best() const { return best_; }

  void save(const Case& better) {
    for (size_t i = 0; i < files_.size(); ++i) {
      if (better.sources[i] == best_.sources[i])
        continue;
      const fs::path file = fs::canonical(files_[i]);
      if (printsDiffs_)
        printDiff(file, better.sources[i]);
      replaceFile(file, better.sources[i].text.view());
    }
    best_ = better;
  }

 private:
  static void printDiff(const fs::path& file, const Source& next) {
    const TemporaryFolder folder;
    writeFile(folder / "next", next.text.view());
    const Command diff{{"diff", "-au", "-L", next.path, "-L", next.path, file, folder / "next"}};
    fmt::print("{}", runToEnd(diff, Seconds(60)).output);
    std::fflush(stdout);
  }

  std::vector<fs::path> files_;
  Case best_;
  bool printsDiffs_;
};

/// A language turns down what it cannot read, but the test alone says what is interesting. So
/// searches with the languages and with plain text take turns.
void shrink(InPlace& files, Interestingness& test, const FileNames& plain,
            const SearchOptions& options) {
  FileNames all;
  for (const Source& source : files.best().sources)
    all.insert(source.path);
  const auto searchWith = [&](const FileNames& asText) {
    if (!options.stop.stop_requested())
      search(files.best(), Mixture(files.best(), asText), test, options);
    return text::measure(files.best()).units;
  };
  for (uint64_t before = UINT64_MAX;;) {
    const uint64_t afterLanguages = searchWith(plain), afterText = searchWith(all);
    if (afterText >= std::min(before, afterLanguages))
      return;
    before = afterText;
  }
}

}  // namespace

int creduce(const Words& words, const std::stop_token& interrupt) {
  const Clock::time_point start = Clock::now();
  const Options options = readCreduceOptions(words);
  if (options.has("list-passes")) {
    listPasses(options);
    return 0;
  }
  const std::vector<fs::path>& paths = options.caseFlags().paths;
  const size_t tests = options.has("commands") ? 0 : 1;
  if (paths.size() <= tests)
    throw Error("expected a command, or a test and the files to reduce; see gpu-reduce --help");
  const std::vector<fs::path> given(paths.begin() + tests, paths.end());
  std::vector<fs::path> names = filesAmong(given);
  const unsigned jobs = options.jobs("n");

  Interestingness test(settingsOf(options, names));
  std::erase_if(names, [&](const fs::path& name) { return isOfTest(name, options); });
  if (names.empty())
    throw Error("the test is never reduced, and no other file is named");
  const Case original = tryOut(test, names, options, interrupt);
  const FileNames plain = plainFiles(options, original);
  const PassNames removed =
      removedPasses(options, [&] { return passesFor(original, Mixture(original, plain)); });

  for (const fs::path& path : given)
    if (!options.has("tidy") && !isOfTest(path, options))
      backUp(path, given);
  InPlace files(names, original, options);
  const auto sizeOf = [](const Case& of) { return Size(text::measure(of), of); };
  {
    const bool live = spdlog::get_level() == spdlog::level::info && !options.has("log-file") &&
                      !options.has("print-diff");
    Progress progress(start, "tokens", sizeOf(original), live);
    const auto onBest = [&](const Case& best, const Size&, std::string_view pass) {
      files.save(best);
      progress.improved(sizeOf(best), pass);
    };
    shrink(files, test, plain,
           {.jobs = jobs,
            .stop = interrupt,
            .onTest = [&](std::string_view pass) { progress.testing(pass); },
            .onBest = onBest,
            .removedPasses = removed,
            .remember = !options.has("no-cache")});
  }
  fmt::print("{}", summarise(files.best()));
  std::fflush(stdout);
  spdlog::info("{} tokens to {} in {} tests and {:.2f} s", sizeOf(original).units,
               sizeOf(files.best()).units, test.runs(), Seconds(Clock::now() - start).count());
  if (options.has("save-temps"))
    spdlog::info("the tests' folders are {}/gpu-reduce-*", fs::temp_directory_path().native());
  return interrupt.stop_requested() ? kInterrupted : 0;
}

}  // namespace gpu_reduce::cli
