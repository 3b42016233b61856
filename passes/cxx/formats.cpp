// A pass for the calls of printf and its relatives, whose arguments cannot go one by one.

#include <re2/re2.h>

#include <algorithm>

#include "passes/cxx/passes.h"

namespace gpu_reduce::cxx {
namespace {

/// Without the %% that takes no argument. None if a width or a position takes one too.
std::vector<re2::StringPiece> conversionsIn(std::string_view format) {
  static const RE2 conversion(R"((%[^a-zA-Z%]*[hlLzjt]*[a-zA-Z%]))", RE2::Latin1);
  std::vector<re2::StringPiece> conversions;
  re2::StringPiece rest(format.data(), format.size());
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, conversion, &found);) {
    if (std::string_view(found.data(), found.size()).find_first_of("*$") != std::string_view::npos)
      return {};
    if (found != "%%")
      conversions.push_back(found);
  }
  return conversions;
}

/// A plain literal goes into the text, so that the message still reads well.
std::string standInFor(std::string_view argument) {
  static const RE2 plain(R"re("([\w .,:=-]*)"|(\d+))re");
  std::string text, number;
  RE2::FullMatch({argument.data(), argument.size()}, plain, &text, &number);
  return text + number;
}

/// The format without its words.
std::string bare(const std::vector<re2::StringPiece>& conversions, std::string_view format) {
  std::string text;
  for (const re2::StringPiece conversion : conversions)
    text += (text.empty() ? "" : " ") + std::string(conversion);
  return '"' + text + (format.ends_with(R"(\n")") ? R"(\n")" : "\"");
}

}  // namespace

/// Removes a conversion from a format, and its argument from the call; or all else from the format.
std::vector<Edit> removeConversions(const Subject& subject) {
  const Tree& tree = subject.tree;
  const auto isString = [&](const Node* argument) {
    return argument->span.size() == 1 && tree.text(*argument).starts_with('"');
  };
  std::vector<Edit> edits;
  for (const Node* call : tree.all(Kind::Call)) {
    const std::vector<const Node*> arguments = call->childrenOf(Role::Argument);
    auto argument = std::ranges::find_if(arguments, isString);
    if (!calleeOf(tree, *call).ends_with("printf") || argument == arguments.end())
      continue;
    const Node& format = **argument;
    const std::vector<re2::StringPiece> conversions = conversionsIn(tree.text(format));
    if (std::ssize(conversions) != arguments.end() - argument - 1)
      continue;
    for (const re2::StringPiece conversion : conversions) {
      const Node &before = **argument, &value = **++argument;
      const size_t begin = conversion.data() - tree.source.data();
      edits.push_back(
          {{{begin, begin + conversion.size(), standInFor(tree.text(value)), subject.source},
            subject.remove({before.span.end, value.span.end})}});
    }
    if (const std::string text = bare(conversions, tree.text(format));
        !conversions.empty() && text != tree.text(format))
      edits.push_back({{subject.replace(format.span, text)}});
  }
  return edits;
}

}  // namespace gpu_reduce::cxx
