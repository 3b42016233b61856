// The command line of one command.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "reducer/case_reader.h"

namespace gpu_reduce::cli {

struct Option {
  const char* names;  ///< "output,o"
  const char* value;  ///< What the help calls its value. Null if it takes none.
  const char* help;

  std::string longName() const;
  std::string shortName() const;  ///< Empty if it has none.
  Words spellings() const;        ///< "-o", "--output"
};

constexpr Option kHelpOption{"help,h", nullptr, "show this help"};
constexpr Option kJsonOption{"json", nullptr, "print one JSON object"};
constexpr Option kJobsOption{"jobs,j", "N",
                             "how many candidates to test at once (default: one for each core)"};
constexpr Option kRemovePassOption{"remove-pass", "PASS,...", "do without these passes"};
constexpr Option kLauncherOption{
    "launcher", "COMMAND",
    "run kernels and programs through it, as in 'srun --gpus=1'; may be repeated"};

/// The options that stand in for a case file.
std::vector<Option> caseOptions();

/// All that a command accepts, besides --help.
struct Syntax {
  std::string usage;
  std::vector<Option> own, ofCase;

  /// The options, laid out for --help.
  std::string table() const;
};

/// A command answers --help by throwing this, before it does anything else.
struct HelpWanted : std::exception {
  explicit HelpWanted(Syntax wanted) : syntax(std::move(wanted)) {}

  Syntax syntax;
};

/// The one of the names that a mistyped word was probably meant to be.
std::optional<std::string> nearest(std::string_view word, const Words& names);

/// The first of stem, stem-2, stem-3... in the current folder that is absent or reusable.
fs::path newFolder(const std::string& stem,
                   const std::function<bool(const fs::path&)>& isReusable = {});

class Options {
 public:
  enum class Takes : uint8_t { Case, Paths, Nothing };

  /// Accepts the command's own options, and what it takes besides. Throws an Error for the rest.
  Options(const Words& words, std::string_view usage, const std::vector<Option>& own,
          Takes takes = Takes::Case);

  const CaseFlags& caseFlags() const { return flags_; }
  bool has(const std::string& name) const { return flags_.values.contains(name); }
  std::optional<std::string> text(const std::string& name) const;
  /// A value for each time that the option was given.
  Words texts(const std::string& name) const {
    return has(name) ? flags_.values.at(name) : Words();
  }
  /// Throws an Error unless the value, if there is one, is a number in the range.
  std::optional<double> number(const std::string& name, double least, double most) const;
  /// The value of that option, or else one for each core.
  unsigned jobs(const std::string& name = "jobs") const;

  /// The value of --output, or else a folder named after the case and the suffix: a new one, or a
  /// reusable one.
  fs::path outputFolder(std::string_view suffix,
                        const std::function<bool(const fs::path&)>& isReusable = {}) const;

 private:
  CaseFlags flags_;
};

}  // namespace gpu_reduce::cli
