#include "cli/progress.h"

#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>

namespace gpu_reduce::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kClearLine = "\r\033[K";

}  // namespace

Progress::Progress(Clock::time_point start, std::string_view unit, const Size& original, bool live,
                   bool logs)
    : start_(start),
      logs_(logs),
      achievement_{.unit = unit, .original = original, .best = original} {
  if (!live || isatty(STDERR_FILENO) == 0) {
    if (logs_)
      spdlog::info("{}", line());
    return;
  }
  painter_ = std::jthread([this](const std::stop_token& stop) {
    std::condition_variable_any sleep;
    std::unique_lock lock(mutex_);
    do
      redraw();
    while (!sleep.wait_for(lock, stop, 80ms, [&] { return stop.stop_requested(); }));
  });
}

Progress::~Progress() {
  if (!painter_.joinable())
    return;
  painter_.request_stop();
  painter_.join();
  fmt::print(stderr, "{}", kClearLine);
}

void Progress::testing(std::string_view pass) {
  const std::lock_guard lock(mutex_);
  ++achievement_.tests;
  ++achievement_.passes[pass].tests;
  pass_ = pass;
}

void Progress::won(std::string_view pass) {
  const std::lock_guard lock(mutex_);
  ++achievement_.passes[pass].wins;
}

void Progress::improved(const Size& size, std::string_view pass) {
  const std::lock_guard lock(mutex_);
  achievement_.best = size;
  pass_ = pass;
  if (logs_ && !painter_.joinable())
    spdlog::info("{}", line());
}

Achievement Progress::achievement() const {
  const std::lock_guard lock(mutex_);
  Achievement now = achievement_;
  now.time = Clock::now() - start_;
  return now;
}

std::string Progress::line() const {
  const double seconds = Seconds(Clock::now() - start_).count();
  const Size& size = achievement_.best;
  const std::string threads =
      size.threads > 0 ? fmt::format(" {:4} thread{}", size.threads, size.threads == 1 ? ' ' : 's')
                       : "";
  return fmt::format("{:6.2f} s {:6} {}{} {:5} tests {:4.0f}/s  {}", seconds, size.units,
                     achievement_.unit, threads, achievement_.tests,
                     static_cast<double>(achievement_.tests) / seconds, pass_);
}

void Progress::redraw() const {
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  // A line that wraps could not be cleared.
  const size_t width = window.ws_col > 0 ? window.ws_col - 1 : std::string::npos;
  fmt::print(stderr, "{}{}", kClearLine, line().substr(0, width));
}

}  // namespace gpu_reduce::cli
