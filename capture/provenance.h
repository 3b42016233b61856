// What the machine code of a launch was made from: which PTX, by which ptxas, with which options.
#pragma once

#include <set>
#include <stop_token>

#include "capture/application.h"
#include "support/blob.h"
#include "support/command_line.h"

namespace gpu_reduce::capture {

struct Provenance {
  Blob ptx;
  /// The line that builds it, but for the target and the files.
  Words ptxas{"ptxas"};
  std::string producer;  ///< See Launch::producer.
  /// If not empty, why the machine code may have been made from other PTX.
  std::string doubt;
  /// Whether that line was seen to make the very same code.
  bool isReproduced = false;
};

class Provenances {
 public:
  explicit Provenances(std::stop_token stop) : stop_(std::move(stop)) {}

  /// `code` is what the driver takes from the image. Nothing if there is no PTX.
  std::optional<Provenance> find(const PausedLaunch& launch, std::string_view image,
                                 const Blob& code);

  /// Tries each ptxas at hand until one makes that code from the PTX, which removes any doubt.
  void reproduce(Provenance& provenance, const std::string& kernel, const Blob& code);

  /// Whether Triton has written to its cache since then, as it does when it tunes.
  bool hasTritonCompiledSince(fs::file_time_type time) const;

 private:
  std::optional<Provenance> fromTriton(const PausedLaunch& launch, std::string_view cubin);
  void noteCompilersOf(const PausedLaunch& launch);
  Words lineFor(std::string_view cubin) const;

  std::stop_token stop_;
  unsigned architecture_ = 0;
  std::set<fs::path> tritonCaches_;
  std::string ptxasOfTriton_;
  std::set<std::string> packaged_;  ///< Other copies of ptxas, among Python's packages.
  std::map<Hash, std::string> built_;
};

/// PTX for one architecture alone, such as sm_90a, builds for no other.
std::string targetFor(std::string_view ptx, unsigned architecture);

}  // namespace gpu_reduce::capture
