#include "cli/creduce_options.h"

#include <llvm/ADT/StringExtras.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>

#include "support/error.h"

namespace gpu_reduce::cli {
namespace {

const std::vector<Option> kHonoured = {
    {"n,n", "N", "how many tests to run at once (default: one for each core)"},
    {"commands,c", "COMMANDS", "commands to run in place of TEST"},
    {"shell", "SHELL", "what runs those commands (default: bash)"},
    {"timeout", "SECONDS", "after which a test is killed (default: 300)"},
    {"tidy", nullptr, "keep no FILE.orig"},
    {"save-temps", nullptr, "keep the folders in which the tests ran"},
    {"not-c", nullptr, "treat C, C++ and CUDA as plain text"},
    {"print-diff", nullptr, "show each change that is kept"},
    {"also-interesting", "STATUS", "save each candidate for which the test exits so"},
    {"no-cache", nullptr, "test a candidate again when it comes up again"},
    {"list-passes", nullptr, "list the passes for the files, or for all languages"},
    kRemovePassOption,
    {"skip-interestingness-test-check,s", nullptr, "do not try the test out first"},
    {"clang-delta-std", "STANDARD", "how to read C++, such as c++20"},
    {"log-level", "LEVEL", "DEBUG, INFO, WARNING or ERROR"},
    {"debug", nullptr, "the same as --log-level DEBUG"},
    {"log-file", "FILE", "append the log there; only errors go to stderr too"},
    {"timestamp", nullptr, "start each line of the log with the time of day"},
    {"abs-timing", nullptr, "the same"},
};

constexpr const char* kNoSchedule = "ignored: passes are interleaved by their yield";
constexpr const char* kThorough = "ignored: the search always tries every edit";
constexpr const char* kTimed = "ignored: progress always shows the time";
constexpr const char* kQuiet = "ignored: a pass that fails is passed over in silence";

/// The help is also the note for who uses one.
const std::vector<Option> kIgnored = {
    {"skip-initial-passes", nullptr, kNoSchedule},
    {"start-with-pass", "PASS", kNoSchedule},
    {"skip-after-n-transforms", "N", kNoSchedule},
    {"pass-group", "GROUP", kNoSchedule},
    {"pass-group-file", "FILE", kNoSchedule},
    {"add-pass", "PASS SUB N", kNoSchedule},
    {"no-default-passes", nullptr, kNoSchedule},
    {"sllooww", nullptr, kThorough},
    {"no-give-up", nullptr, kThorough},
    {"max-improvement", "BYTES", kThorough},
    {"stopping-threshold", "SHARE", kThorough},
    {"timing", nullptr, kTimed},
    {"no-timing", nullptr, kTimed},
    {"shaddap", nullptr, kQuiet},
    {"die-on-pass-bug", nullptr, kQuiet},
    {"skip-key-off", nullptr, "ignored: no keys are read"},
    {"no-kill", nullptr, "ignored: stale tests are always killed"},
    {"renaming", nullptr, "ignored: names stay as they are"},
    {"to-utf8", nullptr, "ignored: files may have any encoding"},
    {"clang-delta-preserve-routine", "NAME",
     "ignored: put it between the comments 'gpu-reduce: keep' and 'gpu-reduce: end'"},
};

/// creduce names a pass in several words: --add-pass PASS SUB N, and --remove-pass PASS [SUB].
Words withoutSubPasses(Words words) {
  for (size_t i = 0; i + 2 < words.size(); ++i) {
    const auto next = words.begin() + i + 2;
    if (words[i] == "--add-pass" && i + 3 < words.size())
      words.erase(next, next + 2);
    else if (words[i] == "--remove-pass" && words[i + 1].starts_with("pass_") &&
             !next->starts_with('-') && !fs::exists(*next))
      words.erase(next);
  }
  return words;
}

void setUpLog(const Options& options) {
  const std::string name = options.text("log-level").value_or("INFO");
  const auto level = spdlog::level::from_str(llvm::StringRef(name).lower());
  if (level == spdlog::level::off)
    throw Error("--log-level takes DEBUG, INFO, WARNING or ERROR, not '{}'", name);
  if (const std::optional<std::string> file = options.text("log-file")) {
    std::vector<spdlog::sink_ptr>& sinks = spdlog::default_logger()->sinks();
    sinks.front()->set_level(spdlog::level::err);
    sinks.push_back(std::make_shared<spdlog::sinks::basic_file_sink_mt>(*file));
    spdlog::set_pattern("%v");
  }
  spdlog::set_level(options.has("debug") ? spdlog::level::debug : level);
  spdlog::flush_on(spdlog::level::debug);
  if (options.has("timestamp") || options.has("abs-timing"))
    spdlog::set_pattern("%Y-%m-%d %T %v");
}

}  // namespace

Options readCreduceOptions(const Words& words) {
  std::vector<Option> all = kHonoured;
  all.insert(all.end(), kIgnored.begin(), kIgnored.end());
  Options options(withoutSubPasses(words), "[OPTIONS] TEST FILE...", all, Options::Takes::Paths);
  setUpLog(options);
  for (const Option& option : kIgnored)
    if (options.has(option.names))
      spdlog::info("note: --{} is {}", option.names, option.help);
  return options;
}

}  // namespace gpu_reduce::cli
