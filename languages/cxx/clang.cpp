#include "languages/cxx/clang.h"

#include "languages/cxx/requests.h"

namespace gpu_reduce::cxx {
namespace {

constexpr Seconds kPatience{120};

std::unique_ptr<Coprocess> newWorker() {
  return std::make_unique<Coprocess>(Command{{workerProgram("gpu-reduce-clang")}});
}

/// Nothing if the worker has died.
std::optional<std::string> answerOf(const Coprocess& worker, std::string_view message,
                                    const std::stop_token& stop) {
  const Channel& channel = worker.channel();
  if (channel.send(message) && !channel.ready(kPatience, stop))
    throw Error("the built-in Clang did not finish in {} s", kPatience.count());
  return channel.receive();
}

}  // namespace

std::shared_ptr<Clang> Clang::shared() {
  static std::mutex mutex;
  static std::weak_ptr<Clang> current;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Clang> clang = current.lock();
  if (!clang)
    current = clang = std::make_shared<Clang>();
  return clang;
}

std::unique_ptr<Coprocess> Clang::takeWorker() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    std::unique_ptr<Coprocess> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }
  return newWorker();
}

std::string Clang::exchange(std::string_view message, const std::stop_token& stop) {
  std::unique_ptr<Coprocess> worker = takeWorker();
  std::optional<std::string> answer = answerOf(*worker, message, stop);
  if (!answer)  // A crash repeats, but a worker may also have been killed.
    answer = answerOf(*(worker = newWorker()), message, stop);
  if (!answer || answer->empty())
    throw Error("the built-in Clang crashed");
  {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(worker));
  }
  const bool succeeded = answer->back();
  answer->pop_back();
  if (!succeeded)
    throw Error("{}", *answer);
  return std::move(*answer);
}

Unit Clang::withPreamble(Unit unit) {
  const std::string includes = leadingIncludes(unit);
  const Hash key = Hasher().add(includes).add(unit.flags).finish();

  std::unique_lock lock(mutex_);
  Preamble& preamble = preambles_[key];
  lock.unlock();

  const std::lock_guard building(preamble.building);
  if (!std::exchange(preamble.tried, true)) {
    const std::string stem = folder_ / fmt::format("{:x}", key.low);
    writeFile(stem + ".h", includes);
    if (ask(Precompile{{{{stem + ".h", includes}}, unit.flags}, stem + ".pch"}))
      preamble.path = stem + ".pch";
  }
  unit.preamble = preamble.path;
  return unit;
}

}  // namespace gpu_reduce::cxx
