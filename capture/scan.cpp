#include "capture/scan.h"

#include <spdlog/spdlog.h>

#include "oracles/execution/symbols.h"
#include "support/error.h"

namespace gpu_reduce::capture {

std::string Numbered::name() const {
  constexpr size_t kLongest = 100;
  const std::string full = demangled(kernel);
  return full.size() > kLongest ? full.substr(0, kLongest) + "..." : full;
}

std::string Numbered::title() const { return fmt::format("launch {} ({})", number, name()); }

Launches::Launches(const std::string& pattern, Application::Runner runner, std::stop_token stop)
    : pattern_(pattern, RE2::Quiet), stop_(std::move(stop)) {
  if (!pattern_.ok())
    throw Error("--kernel is no regular expression: {}", pattern_.error());
  application_.emplace(std::move(runner));
}

std::optional<Numbered> Launches::next() {
  while (std::optional<PausedLaunch> launch = application_->nextLaunch(stop_)) {
    if (tuning_.owns(*launch))
      continue;
    ++seen_;
    if (RE2::PartialMatch(launch->kernel, pattern_) ||
        RE2::PartialMatch(demangled(launch->kernel), pattern_))
      return Numbered{std::move(*launch), ++count_};
  }
  if (seen_ == 0)
    throw Error("the application launched no kernel; check that it runs on this machine's GPU");
  if (count_ == 0)
    throw Error("--kernel matches none of the {} launches; see them with --list", seen_);
  return std::nullopt;
}

std::optional<Scan::Suspect> Scan::next() {
  constexpr unsigned kFewSuspicions = 3;
  constexpr Seconds kPatience{10};
  if (Suspicions* last = std::exchange(judged_, nullptr))
    last->time += Clock::now() - judgedSince_;
  while (std::optional<Numbered> launch = launches_.next()) {
    if (launch->number < first_)
      continue;
    try {
      Suspicions& suspicions = suspicions_[launch->kernel];
      if (suspicions.count >= kFewSuspicions && suspicions.time > kPatience)
        throw Error("its results have differed {} times, and never by a fault of the compiler",
                    suspicions.count);
      std::optional<Recording> recording = recorder_.isSameInGoodBuild(*launch)
                                               ? std::nullopt
                                               : recorder_.record(*launch, &repeats_);
      if (recording && Recorder::differs(*recording)) {
        ++suspicions.count;
        judged_ = &suspicions;
        judgedSince_ = Clock::now();
        return Suspect{std::move(*launch), std::move(*recording)};
      }
      if (recording)
        repeats_.agreed(recording->hash);
      ++agreeing_;
    } catch (const Error& error) {
      skip(*launch, error.what());
    }
  }
  return std::nullopt;
}

void Scan::acquit(const Suspect& suspect) {
  repeats_.agreed(suspect.recording.hash);
  ++agreeing_;
}

void Scan::skip(const Numbered& launch, const std::string& reason) {
  ++skipped_;
  if (skippedKernels_.insert(launch.kernel).second)
    spdlog::info("skipped {}: {}", launch.title(),
                 reasons_.insert(reason).second ? reason : reason.substr(0, reason.find(". ")));
}

}  // namespace gpu_reduce::capture
