#include "reducer/privacy.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <pwd.h>
#include <re2/re2.h>
#include <unistd.h>

#include <array>

#include "support/command_line.h"

namespace gpu_reduce {
namespace {

constexpr std::string_view kBefore = R"((^|[^\w./-]|-[ILB]|-isystem))", kAfter = R"(([^\w-]|$))";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void replaceAll(std::string& text, const std::string& pattern, const std::string& replacement) {
  RE2::GlobalReplace(&text, RE2("(?m)" + pattern, RE2::Latin1), replacement);
}

void hideName(std::string& text, const std::string& name, const std::string& standIn) {
  if (name.empty())
    return;
  const std::string quoted = RE2::QuoteMeta(name);
  replaceAll(text, fmt::format(R"((/){}(/))", quoted), "\\1" + standIn + "\\2");
  replaceAll(text, fmt::format(R"(\b{}@)", quoted), standIn + "@");
  replaceAll(text, fmt::format(R"((\w@){}\b)", quoted), "\\1" + standIn);
  // Once for each time that one comment may hold it.
  for (int i = 0; i < 3; ++i)
    replaceAll(text,
               fmt::format(R"(((?://|/\*|^ *(?:[!;]|[#*] ))(?:.*[ (<])?){}{})", quoted, kAfter),
               "\\1" + standIn + "\\2");
}

}  // namespace

Identity Identity::ours() {
  Identity identity{llvm::StringRef(variable("HOME")).rtrim('/').str(), variable("USER")};
  if (const passwd* account = getpwuid(getuid()); account && identity.user.empty())
    identity.user = account->pw_name;
  if (identity.user == "root")  // That is nobody's name, and a word of many comments.
    identity.user.clear();
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  identity.host = host.data();
  return identity;
}

std::string Identity::hide(std::string_view original) const {
  std::string text(original);
  const auto mentions = [&](const std::string& part) {
    return !part.empty() && text.find(part) != text.npos;
  };
  const std::string shortHost = host.substr(0, host.find('.'));
  if (llvm::none_of(Words{home, user, shortHost, "/home/", "/Users/"}, mentions))
    return text;
  const std::string standIn = RE2::PartialMatch(text, R"(\A#![^\n]*sh\b)") ? "\\1$HOME" : "\\1~";
  if (!home.empty())
    replaceAll(text, fmt::format("{}{}{}", kBefore, RE2::QuoteMeta(home), kAfter), standIn + "\\2");
  replaceAll(text, fmt::format(R"({}/(?:home|Users)/[\w.-]+)", kBefore), standIn);
  hideName(text, host, "host");
  hideName(text, shortHost, "host");
  hideName(text, user, "user");
  return text;
}

std::string Identity::withoutFolder(std::string_view original, const Setup& setup) {
  std::string text(original);
  // A folder right below the root, such as /tmp, is nobody's own.
  if (setup.root.parent_path().has_relative_path() && text.find(setup.root) != text.npos)
    replaceAll(
        text,
        fmt::format("{}{}{}", kBefore, RE2::QuoteMeta(setup.root.native()), R"((/|[\s"']|$))"),
        "\\1" + relativeTo(setup.workingFolder(), setup.root).native() + "\\2");
  return text;
}

Case Identity::hide(Case subject) const {
  Setup setup = *subject.setup;
  const auto clean = [&](Blob& content, bool isInTree) {
    content = Blob(hide(isInTree ? withoutFolder(content.view(), setup) : content.view()));
  };
  for (Source& source : subject.sources)
    clean(source.text, /*isInTree=*/true);
  for (Files* files : {&setup.included, &setup.invocation.files, &setup.tools})
    for (auto& [path, file] : *files)
      if (file.isText())
        clean(file.content, files != &setup.tools);
  return subject.with(std::move(setup));
}

std::string Identity::withPlaceholders(const std::string& word) const {
  std::string text = word;
  if (!home.empty() && text.find(home) != text.npos)
    replaceAll(text, fmt::format(R"({}{}(/|:|$))", kBefore, RE2::QuoteMeta(home)), "\\1{home}\\2");
  if (!user.empty() && text.find(user) != text.npos)
    replaceAll(text, fmt::format("/{}(/|:|$)", RE2::QuoteMeta(user)), "/{user}\\1");
  return text;
}

std::string Identity::expand(const std::string& word) const {
  return substitute(substitute(word, "{home}", home), "{user}", user.empty() ? "root" : user);
}

std::string Identity::shellWord(const std::string& word) const {
  static const RE2 placeholder(R"((?s)(.*?)\{(home|user)\}(.*))", RE2::Latin1);
  std::string before, name, after;
  if (!RE2::FullMatch(withPlaceholders(word), placeholder, &before, &name, &after))
    return joinCommandLine({word});
  return (before.empty() ? "" : joinCommandLine({before})) +
         (name == "home" ? "\"$HOME\"" : "\"${USER:-$(id -un)}\"") +
         (after.empty() ? "" : shellWord(after));
}

}  // namespace gpu_reduce
