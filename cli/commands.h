// The commands. Each takes the words after its name, returns the exit status, and may throw.
#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "support/command_line.h"

namespace gpu_reduce::cli {

/// As a shell reports a program that Ctrl-C ended.
constexpr int kInterrupted = 130;

int reduce(const Words& words, const std::stop_token& interrupt);
int capture(const Words& words, const std::stop_token& interrupt);
int check(const Words& words, const std::stop_token& interrupt);
int reportCase(const Words& words, const std::stop_token& interrupt);
int triage(const Words& words, const std::stop_token& interrupt);
int run(const Words& words, const std::stop_token& interrupt);
int script(const Words& words, const std::stop_token& interrupt);
int releases(const Words& words, const std::stop_token& interrupt);
int doctor(const Words& words, const std::stop_token& interrupt);
int completion(const Words& words, const std::stop_token& interrupt);
int manual(const Words& words, const std::stop_token& interrupt);

/// The command without a name, so it takes all words.
int creduce(const Words& words, const std::stop_token& interrupt);

struct Subcommand {
  std::string_view name;
  int (*run)(const Words&, const std::stop_token&);
  std::string_view description;

  /// The description with a capital and a full stop.
  std::string sentence() const;
};

/// Those that have a name.
std::span<const Subcommand> subcommands();
constexpr Subcommand kCreduce{
    "", creduce,
    "shrink the files in place for as long as TEST exits with 0, as creduce and cvise do"};

std::string_view version();

}  // namespace gpu_reduce::cli
