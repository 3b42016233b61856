#include "oracles/validity/offload/constants.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

namespace gpu_reduce::offload {
namespace {

class Evaluator {
 public:
  explicit Evaluator(const Case& program) {
    for (const Source& source : program.sources) {
      text_.append(source.text.view()).append("\n");
      for (const std::string& flag : source.flags.words)
        if (flag.starts_with("-D"))
          text_ += flag.substr(2) + "\n";
    }
    for (const auto& [path, file] : program.setup->included)
      text_.append(file.isText() ? file.content.view() : "").append("\n");
  }

  std::optional<int64_t> sum(std::string_view expression, int depth) const {
    static const RE2 factor(R"(\s*([-+*]?)\s*(\w+)\s*)");
    constexpr int kDeepest = 4;
    llvm::StringRef bare = llvm::StringRef(expression).trim();
    if (bare.starts_with("(") && bare.ends_with(")"))
      bare = bare.drop_front().drop_back();
    re2::StringPiece rest(bare.data(), bare.size());
    uint64_t total = 0, term = 0;
    for (std::string sign, word; depth < kDeepest && RE2::Consume(&rest, factor, &sign, &word);) {
      const std::optional<uint64_t> value = valueOf(word, depth);
      if (!value)
        return std::nullopt;
      total += sign == "*" ? 0 : term;
      term = sign == "*" ? term * *value : sign == "-" ? -*value : *value;
    }
    return rest.empty() && !bare.empty() ? std::optional<int64_t>(total + term) : std::nullopt;
  }

 private:
  std::optional<int64_t> valueOf(const std::string& word, int depth) const {
    if (int64_t number = 0; llvm::to_integer(word, number, 10))
      return number;
    const RE2 definition(
        fmt::format(R"((?i)(?:#\s*define\s+{0}\s|\b{0}\s*=)((?:[-+*\w \t]|\([-+*\w ]*\))+))", word),
        RE2::Latin1);
    std::set<std::optional<int64_t>> values;
    re2::StringPiece rest(text_);
    for (std::string expression; RE2::FindAndConsume(&rest, definition, &expression);)
      values.insert(sum(expression, depth + 1));
    return values.size() == 1 ? *values.begin() : std::nullopt;
  }

  std::string text_;
};

}  // namespace

std::optional<int64_t> valueIn(const Case& program, std::string_view expression) {
  int64_t number = 0;
  return llvm::to_integer(expression, number, 10) ? number : Evaluator(program).sum(expression, 0);
}

}  // namespace gpu_reduce::offload
