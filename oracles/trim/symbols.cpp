#include "oracles/trim/symbols.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "oracles/execution/symbols.h"

namespace gpu_reduce {
namespace {

constexpr size_t kLongestName = 24;

bool isUnwieldy(const std::string& name) {
  return name.starts_with("_Z") || name.size() > kLongestName;
}

std::string freeName(const std::string& text, const char* stem) {
  std::string name = stem;
  for (int number = 2;
       RE2::PartialMatch(text, RE2(R"((^|[^\w.%]))" + name + R"((\W|_param_))", RE2::Latin1));
       ++number)
    name = fmt::format("{}{}", stem, number);
  return name;
}

/// The names of a function's parameters start with its own.
std::string renamed(std::string text, const std::string& from, const std::string& to) {
  RE2::GlobalReplace(
      &text, RE2(R"((^|[^\w$]))" + RE2::QuoteMeta(from) + R"((_param_\d+|[^\w$]))", RE2::Latin1),
      "\\1" + to + "\\2");
  return text;
}

Case withText(Case subject, const std::string& text, const std::string& kernel) {
  subject.sources[0].text = Blob(text);
  if (!subject.launch->kernel.empty())
    subject.launch->kernel = kernel;
  return subject;
}

std::vector<Case> inAssembly(const Case& subject) {
  static const RE2 entry(R"((?:\.entry\s+|\bdefine [^@]*ptx_kernel [^@]*@)([\w$]+))", RE2::Latin1),
      mangled(R"([^\w$](_Z[\w$]+?)(?:_param_\d+)?[^\w$])", RE2::Latin1);
  constexpr size_t kMostSymbols = 64;
  const std::string given(subject.sources[0].text.view());
  std::string text = given, kernel = subject.launch->kernel;
  if (kernel.empty() || text.find(kernel) == text.npos || nameInSource(kernel) == kernel)
    if (std::string first;
        RE2::PartialMatch(text, entry, &first) &&
        (kernel.empty() || baseName(first) == kernel || nameInSource(first) == kernel))
      kernel = first;
  std::vector<Case> cases;
  if (isUnwieldy(kernel)) {
    const std::string name = freeName(text, "k");
    text = renamed(text, std::exchange(kernel, name), name);
    cases.push_back(withText(subject, text, kernel));
  }
  size_t count = 0;
  for (std::string symbol; count < kMostSymbols && RE2::PartialMatch(text, mangled, &symbol);
       ++count)
    text = renamed(text, symbol, freeName(text, "s"));
  if (count > 0)
    cases.insert(cases.begin(), withText(subject, text, kernel));
  return cases;
}

}  // namespace

std::vector<Case> withShortNames(const Case& subject) {
  if (!subject.launch)
    return {};
  if (!subject.sources[0].is(Lang::Cuda))
    return inAssembly(subject);
  const std::string& kernel = subject.launch->kernel;
  std::vector<Case> cases;
  for (const std::string& name : isUnwieldy(kernel) ? Words{"", baseName(kernel)} : Words())
    cases.emplace_back(subject).launch->kernel = name;
  return cases;
}

}  // namespace gpu_reduce
