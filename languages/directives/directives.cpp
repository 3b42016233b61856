#include "languages/directives/directives.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <map>
#include <span>

#include "languages/directives/lines.h"
#include "support/characters.h"

namespace gpu_reduce::offload {
namespace {

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string canonicalClause(const std::string& name) {
  constexpr std::string_view kPrefix = "present_or_";
  if (name.starts_with(kPrefix))
    return name.substr(kPrefix.size());
  return name.starts_with("pcopy") || name == "pcreate" ? name.substr(1) : name;
}

/// The words that may follow one in the name of a combined directive of OpenMP.
std::span<const std::string_view> wordsAfter(std::string_view word) {
  static const std::map<std::string_view, std::vector<std::string_view>> table = {
      {"", {"target", "teams", "distribute", "parallel", "do", "declare"}},
      {"target", {"data", "enter", "exit", "update", "teams", "parallel", "simd", "loop"}},
      {"enter", {"data"}},
      {"exit", {"data"}},
      {"teams", {"distribute", "loop"}},
      {"distribute", {"parallel", "simd"}},
      {"parallel", {"for", "do", "loop", "sections", "workshare", "master", "masked"}},
      {"for", {"simd"}},
      {"do", {"simd"}},
      {"taskloop", {"simd"}},
      {"begin", {"declare"}},
      {"declare", {"target", "simd", "reduction", "mapper", "variant"}}};
  const auto row = table.find(word);
  return row == table.end() ? std::span<const std::string_view>() : row->second;
}

/// Reads one directive.
class Reader {
 public:
  Reader(const JoinedLine& line, Form form) : line_(line), text_(line.text), form_(form) {}

  Directive directive() {
    Directive directive{.range = line_.range, .line = line_.line, .model = line_.model};
    skipSeparators();
    const size_t begin = at_;
    directive.isEnd = accept("end");
    directive.name = directive.isOpenMp() ? nameInOpenMp() : nameInOpenAcc();
    directive.nameRange = rangeOf(begin, at_);
    if (accept("("))
      directive.arguments = arguments();
    while (std::optional<Clause> next = clause())
      directive.clauses.push_back(std::move(*next));
    return directive;
  }

 private:
  std::string nameInOpenAcc() {
    const std::string name = word();
    if (isOneOf(name, {"parallel", "kernels", "serial"}) && accept("loop"))
      return name + " loop";
    return isOneOf(name, {"enter", "exit"}) && accept("data") ? name + " data" : name;
  }

  /// Fortran needs no blanks between the words.
  std::string nameInOpenMp() {
    const auto next = [&](std::string_view last) {
      for (const std::string_view candidate : wordsAfter(last))
        if (accept(candidate))
          return std::string(candidate);
      return last.empty() ? word() : "";
    };
    std::string name = next("");
    for (std::string last = name; !last.empty() && !name.ends_with("declare target");)
      if (last = next(last); !last.empty())
        name += " " + last;
    return name;
  }

  Range rangeOf(size_t begin, size_t end) const {
    if (begin == end)
      return {line_.range.begin, line_.range.begin};
    return {line_.offsets[begin], line_.offsets[end - 1] + 1};
  }

  size_t nextOtherThan(std::string_view skipped) const {
    return std::min(text_.find_first_not_of(skipped, at_), text_.size());
  }

  void skipSeparators() { at_ = nextOtherThan(" ,"); }

  bool accept(std::string_view expected) {
    const size_t next = nextOtherThan(" ");
    if (lowerCase(text_.substr(next, expected.size())) != expected)
      return false;
    at_ = next + expected.size();
    return true;
  }

  std::string word() {
    skipSeparators();
    const size_t begin = at_;
    while (at_ < text_.size() && isInWord(text_[at_]))
      ++at_;
    return lowerCase(text_.substr(begin, at_ - begin));
  }

  std::optional<Clause> clause() {
    skipSeparators();
    const size_t begin = at_;
    Clause clause{.name = canonicalClause(word()), .model = line_.model};
    if (clause.name.empty())
      return std::nullopt;
    if (accept("(")) {
      clause.modifier = isOneOf(clause.name, {"linear", "aligned"}) ? "" : modifier();
      clause.arguments = arguments();
    }
    clause.range = rangeOf(begin, at_);
    return clause;
  }

  std::string modifier() {
    const size_t colon =
        text_.find_first_of(line_.model == Model::OpenMp ? ":()[?" : ":,()[?", at_);
    if (colon == std::string_view::npos || text_[colon] != ':' || text_.substr(colon, 2) == "::")
      return "";
    std::string modifier = lowerCase(text_.substr(at_, colon - at_));
    std::erase(modifier, ' ');
    at_ = colon + 1;
    return modifier;
  }

  /// Up to and including the closing parenthesis.
  std::vector<Argument> arguments() {
    std::vector<Argument> arguments;
    for (skipSeparators(); at_ < text_.size() && !accept(")"); skipSeparators())
      arguments.push_back(argument());
    return arguments;
  }

  Argument argument() {
    const size_t begin = at_;
    for (int depth = 0; at_ < text_.size(); ++at_) {
      const char mark = text_[at_];
      if (depth <= 0 && (mark == ',' || mark == ')'))
        break;
      if (mark == '(' || mark == '[')
        ++depth;
      if (mark == ')' || mark == ']')
        --depth;
    }
    const size_t end = text_.find_last_not_of(' ', at_ - 1) + 1;
    const std::string_view text = text_.substr(begin, end - begin);
    std::string name(text.begin(), std::ranges::find_if_not(text, isInWord));
    if (std::isdigit(static_cast<unsigned char>(text.front())))
      name.clear();
    return {std::string(text), form_ == Form::C ? name : lowerCase(name), rangeOf(begin, end)};
  }

  const JoinedLine& line_;
  std::string_view text_;
  Form form_;
  size_t at_ = 0;
};

/// An `end` closes the nearest open construct of its name. Those in between need none.
void matchEnds(std::vector<Directive>& directives) {
  std::vector<size_t> open;
  for (size_t index = 0; index < directives.size(); ++index) {
    Directive& directive = directives[index];
    if (directive.isConstruct())
      open.push_back(index);
    if (!directive.isEnd)
      continue;
    const auto opening = std::find_if(open.rbegin(), open.rend(), [&](size_t other) {
      return directives[other].name == directive.name ||
             (!directive.isOpenMp() && directives[other].name == directive.name + " loop");
    });
    if (opening == open.rend())
      continue;
    directive.partner = *opening;
    directives[*opening].partner = index;
    open.erase(std::next(opening).base(), open.end());
  }
}

/// Adds words that a line break may come between.
void addWords(std::vector<std::string>& words, std::string head, const std::string& modifier,
              const std::vector<Argument>& arguments) {
  if (arguments.empty())
    return words.push_back(std::move(head));
  head += modifier.empty() ? "(" : "(" + modifier + ":";
  for (const Argument& argument : arguments) {
    words.push_back(head + argument.text + (&argument == &arguments.back() ? ")" : ","));
    head.clear();
  }
}

}  // namespace

Form formOf(const Source& source) {
  if (!source.is(Lang::Fortran))
    return Form::C;
  return source.isFixedForm() ? Form::Fixed : Form::Free;
}

bool Clause::isAboutData() const {
  if (model == Model::OpenMp)
    return isOneOf(name, {"map", "to", "from", "enter", "link", "is_device_ptr", "has_device_addr",
                          "use_device_ptr", "use_device_addr"});
  return isOneOf(name, {"copy", "copyin", "copyout", "create", "no_create", "present", "delete",
                        "deviceptr", "attach", "detach", "host", "self", "device", "use_device",
                        "device_resident", "link"});
}

bool Clause::privatises() const {
  return isOneOf(name, {"private", "firstprivate", "lastprivate", "linear", "reduction"});
}

bool Clause::listsVariables() const { return isAboutData() || privatises() || name == "shared"; }

bool Directive::includes(std::string_view word) const {
  return llvm::is_contained(llvm::split(name, ' '), llvm::StringRef(word));
}

const Clause* Directive::find(std::string_view clause) const {
  const auto found = std::ranges::find(clauses, clause, &Clause::name);
  return found == clauses.end() ? nullptr : &*found;
}

bool Directive::lists(std::string_view clause, std::string_view variable) const {
  return std::ranges::any_of(clauses, [&](const Clause& each) {
    return each.name == clause &&
           std::ranges::count(each.arguments, variable, &Argument::variable) > 0;
  });
}

bool Directive::lists(bool (Clause::*test)() const, std::string_view variable) const {
  return std::ranges::any_of(
      clauses, [&](const Clause& each) { return (each.*test)() && lists(each.name, variable); });
}

std::string_view Directive::compute() const {
  if (isEnd)
    return "";
  if (isOpenMp())
    return name.starts_with("target") && !includes("data") && !includes("update") ? "target" : "";
  for (const std::string_view construct : {"parallel", "kernels", "serial"})
    if (name.starts_with(construct))
      return construct;
  return "";
}

bool Directive::isLoop() const {
  const std::string_view last = std::string_view(name).substr(name.rfind(' ') + 1);
  return !isEnd && !includes("declare") &&
         isOneOf(last, {"loop", "for", "do", "simd", "distribute", "taskloop"});
}

bool Directive::isConstruct() const {
  return !compute().empty() || isLoop() || isDataRegion() ||
         (!isEnd &&
          (includes("parallel") ||
           isOneOf(name, {"host_data", "atomic", "teams", "single", "master", "masked", "critical",
                          "ordered", "task", "taskgroup", "sections", "workshare"})));
}

std::vector<Directive> parse(std::string_view source, Form form) {
  std::vector<Directive> directives;
  for (const JoinedLine& line : directiveLines(source, form)) {
    Directive& directive = directives.emplace_back(Reader(line, form).directive());
    const std::string_view text =
        source.substr(line.range.begin, line.range.end - 1 - line.range.begin);
    directive.lastLine = line.line + static_cast<int>(std::ranges::count(text, '\n'));
  }
  matchEnds(directives);
  return directives;
}

std::string spell(const Directive& directive, std::string_view source, Form form) {
  std::vector<std::string> words;
  addWords(words, (directive.isEnd ? "end " : "") + directive.name, "", directive.arguments);
  for (const Clause& clause : directive.clauses)
    addWords(words, clause.name, clause.modifier, clause.arguments);

  const std::string_view old =
      source.substr(directive.range.begin, directive.range.end - directive.range.begin);
  const std::string sentinel(
      old.substr(0, lowerCase(old).find(directive.isOpenMp() ? "omp" : "acc") + 3));
  const std::string_view lineBreak = old.ends_with("\r\n") ? "\r\n" : "\n";
  const size_t width = form == Form::Fixed ? 72 : 120;
  std::string text;
  std::string line = sentinel;
  for (const std::string& word : words) {
    if (form != Form::C && &word != &words.front() && line.size() + 1 + word.size() > width) {
      text.append(line).append(form == Form::Free ? " &" : "").append(lineBreak);
      line = sentinel + "&";
    }
    line += " " + word;
  }
  return text.append(line).append(lineBreak);
}

std::string spell(const Clause& clause) {
  std::vector<std::string> words;
  addWords(words, clause.name, clause.modifier, clause.arguments);
  return llvm::join(words, " ");
}

Blob withDirectives(const Source& source, const std::function<bool(Directive&)>& change) {
  const std::string_view text = source.text.view();
  std::string result;
  size_t copied = 0;
  for (Directive& directive : parse(text, formOf(source))) {
    if (!change(directive))
      continue;
    result.append(text.substr(copied, directive.range.begin - copied));
    result.append(directive.name.empty() ? "" : spell(directive, text, formOf(source)));
    copied = directive.range.end;
  }
  return Blob(result.append(text.substr(copied)));
}

std::optional<Motion> motionOf(const Clause& clause) {
  if (clause.name == "map") {
    const std::string_view type =
        std::string_view(clause.modifier).substr(clause.modifier.rfind(',') + 1);
    return Motion{isOneOf(type, {"", "to", "tofrom"}), isOneOf(type, {"", "from", "tofrom"})};
  }
  if (clause.model == Model::OpenMp ||
      !isOneOf(clause.name, {"copy", "copyin", "copyout", "create", "delete"}))
    return std::nullopt;
  return Motion{isOneOf(clause.name, {"copy", "copyin"}),
                isOneOf(clause.name, {"copy", "copyout"})};
}

Clause mapping(Model model, Motion motion, std::vector<Argument> variables) {
  constexpr const char* kNames[] = {"create", "copyin", "copyout", "copy"};
  constexpr const char* kTypes[] = {"alloc", "to", "from", "tofrom"};
  const int row = motion.toDevice + 2 * motion.toHost;
  return model == Model::OpenMp ? Clause{"map", kTypes[row], std::move(variables), {}, model}
                                : Clause{kNames[row], "", std::move(variables)};
}

}  // namespace gpu_reduce::offload
