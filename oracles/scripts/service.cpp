#include "oracles/scripts/service.h"

#include <algorithm>
#include <future>
#include <list>
#include <thread>

#include "oracles/validity/host/findings.h"
#include "reducer/case_reader.h"
#include "support/cancellation.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using namespace std::chrono_literals;

/// A server that is just leaving drops the clients that have come meanwhile.
constexpr unsigned kAttempts = 3;

void reply(const Channel& client, const Answer& answer) {
  client.send(static_cast<char>(answer.verdict) + answer.message);
}

class Service {
 public:
  Service(const Case& original, const JudgeOptions& options, const std::stop_token& stop);

  /// Why no candidate can be interesting, if none can.
  const std::optional<Answer>& refusal() const { return refusal_; }
  /// The sources do not count, since reducers change them in place.
  bool caseHasChanged() const { return changeTimes() != changeTimes_; }

  /// Thread-safe. It gives up if the client goes.
  void attend(const Channel& client, const std::stop_token& stop);

 private:
  std::vector<fs::file_time_type> changeTimes() const;
  Case candidateAt(const fs::path& path) const;
  Answer test(const fs::path& path, const std::stop_token& stop);

  const Case original_;
  const std::vector<fs::file_time_type> changeTimes_ = changeTimes();
  Judge judge_;
  std::optional<Answer> refusal_;
};

Service::Service(const Case& original, const JudgeOptions& options, const std::stop_token& stop)
    : original_(takeIn(original, options, stop)), judge_(original_, options) {
  const Judgement judgement = judge_.judge(stop);
  if (judgement.verdict == Verdict::Agree ||
      (judgement.verdict == Verdict::Undefined && !options.allowUndefined))
    refusal_ = {judgement.verdict, fmt::format("the case itself: {}: {}", nameOf(judgement.verdict),
                                               judgement.message)};
  else if (!judgement.obstacle.empty())
    throw Error("cannot reduce this case: {}", judgement.obstacle);
}

std::vector<fs::file_time_type> Service::changeTimes() const {
  std::vector<fs::file_time_type> times;
  const auto isSource = [&](const fs::path& input) {
    return std::ranges::count(original_.sources,
                              relativeTo(original_.setup->workingFolder(), input).native(),
                              &Source::path) > 0;
  };
  std::error_code absent;
  for (const fs::path& input : original_.setup->inputs)
    if (!isSource(input))
      times.push_back(fs::last_write_time(input, absent));
  return times;
}

Case Service::candidateAt(const fs::path& path) const {
  Case candidate = original_;
  std::vector<Source>& sources = candidate.sources;
  const auto read = [](const fs::path& file) { return Blob(normalised(readFile(file))); };
  if (!fs::is_directory(path)) {
    const Source* namesake = sourceAt(path, candidate);
    sources[namesake ? namesake - sources.data() : 0].text = read(path);
    return candidate;
  }
  // creduce puts all files side by side.
  const auto placeOf = [&](const Source& source) {
    const fs::path name = fs::path(source.path).filename();
    const bool isAlone = std::ranges::count(sources, name, [](const Source& any) {
                           return fs::path(any.path).filename();
                         }) == 1;
    return isAlone && !fs::exists(path / source.path) ? path / name : path / source.path;
  };
  const auto isThere = [&](const Source& source) { return fs::exists(placeOf(source)); };
  if (std::ranges::none_of(sources, isThere))
    throw Error("there is no {} in {}; give the file to test as an argument", sources[0].path,
                path.native());
  for (Source& source : sources)
    if (isThere(source))
      source.text = read(placeOf(source));
  return candidate;
}

Answer Service::test(const fs::path& path, const std::stop_token& stop) {
  try {
    const Case candidate = candidateAt(path);
    if (judge_.test(candidate, stop) && judge_.confirm(candidate, stop))
      return {Verdict::Mismatch};
    return {Verdict::Agree, "not interesting: invalid, undefined, or without the symptom"};
  } catch (const std::exception& error) {
    return {Verdict::Error, error.what()};
  }
}

void Service::attend(const Channel& client, const std::stop_token& stop) {
  const std::optional<std::string> path = client.receive();
  if (!path)
    return;
  std::stop_source wanted;
  const std::jthread answering([&] {
    const Answer answer = test(*path, wanted.get_token());
    if (!wanted.stop_requested())
      reply(client, answer);
  });
  // The client says no more, so what comes now is its end: with the answer, or killed.
  while (!stop.stop_requested() && !client.ready(50ms)) {
  }
  wanted.request_stop();
}

/// Gives all who are waiting the same answer.
void turnAway(const Listener& listener, const Answer& answer) {
  while (const std::optional<Channel> client = listener.accept(0s))
    if (client->receive())
      reply(*client, answer);
}

}  // namespace

Answer ask(const fs::path& socket, const Command& server, const fs::path& candidate,
           const std::stop_token& stop) {
  for (unsigned attempt = 0; attempt < kAttempts; ++attempt) {
    const Channel channel = connectTo(socket, server);
    if (!channel.send(fs::absolute(candidate).native()) || !channel.ready(Seconds(1e9), stop))
      continue;
    if (const std::optional<std::string> answer = channel.receive(); answer && !answer->empty())
      return {static_cast<Verdict>(answer->front()), answer->substr(1)};
  }
  throw Error("the server does not answer; if {} has moved, print the test again",
              server.folder.native());
}

void serve(const fs::path& socket, const std::function<Commission()>& read, Seconds idle,
           const std::stop_token& stop) {
  std::optional<Service> service;
  std::list<std::future<void>> clients;
  const Listener listener(socket);
  try {
    Commission commission = read();
    commission.options.tighten = false;
    if (service.emplace(commission.original, commission.options, stop).refusal())
      return turnAway(listener, *service->refusal());
  } catch (const std::runtime_error& error) {
    return turnAway(listener, {Verdict::Error, error.what()});
  }

  for (auto busy = Clock::now(); !stop.stop_requested() && Clock::now() - busy < idle;) {
    if (std::optional<Channel> client = listener.accept(50ms)) {
      if (service->caseHasChanged())
        return;
      clients.push_back(std::async(
          std::launch::async, [&, client = std::move(*client)] { service->attend(client, stop); }));
    }
    if (!clients.empty())
      busy = Clock::now();
    clients.remove_if(
        [](const auto& client) { return client.wait_for(0s) == std::future_status::ready; });
  }
}

}  // namespace gpu_reduce
