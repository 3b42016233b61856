#include "cli/json.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "reducer/privacy.h"

namespace gpu_reduce::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kElementsShown = 16;

Json describe(const Size& size, std::string_view unit) {
  return {{unit, size.units}, {"threads", size.threads}, {"bytes", size.dataBytes}};
}

Json describe(const DifferingElement& element) {
  return {{"argument", element.argument},
          {"index", element.offset / bytesOf(element.type)},
          {"good", formatElement(element.type, element.expected)},
          {"bad", formatElement(element.type, element.actual)}};
}

std::string textOf(const Json& json) {
  // A compiler's words need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string toJson(const Judgement& judgement, const std::optional<Achievement>& achievement) {
  // A result is made to be sent.
  const Identity identity = achievement ? Identity::ours() : Identity();
  Json json = {{"verdict", nameOf(judgement.verdict)},
               {"validity", nameOf(judgement.validity)},
               {"wrong", nameOf(judgement.wrong)},
               {"message", identity.hide(judgement.message)},
               {"notes", Json::array()}};
  for (const Note& note : judgement.notes)
    json["notes"].push_back(identity.hide(note.text));
  if (!judgement.rule.empty())
    json["rule"] = judgement.rule;
  if (judgement.line != 0)
    json["line"] = judgement.line;
  if (judgement.rate.shown > 0) {
    json["rate"] = static_cast<double>(judgement.rate.shown) / judgement.rate.runs;
    json["runs"] = judgement.rate.runs;
  }
  const std::vector<DifferingElement>& elements = judgement.difference.elements;
  for (size_t i = 0; i < std::min(elements.size(), kElementsShown); ++i)
    json["differences"].push_back(describe(elements[i]));
  if (achievement) {
    json["tests"] = achievement->tests;
    json["seconds"] = std::round(achievement->time.count() * 1000) / 1000;
    json["complete"] = achievement->complete;
    json["input"] = achievement->input;
    json["original"] = describe(achievement->original, achievement->unit);
    json["reduced"] = describe(achievement->best, achievement->unit);
    json["passes"] = Json::object();
    for (const auto& [name, score] : achievement->passes)
      json["passes"][std::string(name)] = {{"tests", score.tests}, {"wins", score.wins}};
  }
  return textOf(json);
}

std::string toJson(const std::vector<Checkup>& checkups) {
  Json json = {{"version", version()}};
  for (const Checkup& checkup : checkups)
    json["checks"].push_back({{"group", checkup.group},
                              {"name", checkup.name},
                              {"found", checkup.found},
                              {"required", checkup.required},
                              {"detail", checkup.detail},
                              {"cost", checkup.cost}});
  return textOf(json);
}

}  // namespace gpu_reduce::cli
