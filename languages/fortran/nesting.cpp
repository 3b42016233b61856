#include "languages/fortran/nesting.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "support/command_line.h"
#include "support/error.h"

namespace gpu_reduce::fortran {
namespace {

constexpr auto kLoopWords =
    std::to_array<std::string_view>({"loop", "do", "simd", "distribute", "taskloop"});

/// The passes recurse on the tree.
constexpr size_t kDeepestNode = 4096;

void requireShallow(size_t depth) {
  if (depth > kDeepestNode)
    throw Error("constructs and operators may nest at most {} deep", kDeepestNode);
}

/// A node that has no place in the program yet.
struct Draft {
  Kind kind = Kind::Root;
  Span tokens;
  std::vector<Draft> children;

  void adopt(Draft child) {
    tokens = {children.empty() ? child.tokens.first : tokens.first, child.tokens.end};
    children.push_back(std::move(child));
  }
};

class Nester {
 public:
  Nester(Program& program, const Outline& outline, Index shift)
      : program_(program), parts_(outline.parts), shift_(shift) {}

  std::vector<Draft> run() {
    while (next_ < parts_.size())
      place(readPart(1));
    while (open_.size() > 1)
      close();
    return std::move(open_.front().children);
  }

 private:
  Span spanAt(size_t part) const {
    return {parts_[part].tokens.first + shift_, parts_[part].tokens.end + shift_};
  }

  Draft readPart(size_t depth) {
    requireShallow(open_.size() + depth);
    Draft part{parts_[next_].kind, spanAt(next_)};
    for (++next_; next_ < parts_.size() && part.tokens.contains(spanAt(next_));)
      part.children.push_back(readPart(depth + 1));
    return part;
  }

  void place(Draft statement) {
    const Node shape{statement.kind};
    const bool standsAlone =
        statement.kind == Kind::Directive &&
        (program_.text(statement.tokens.first) == "!dir$" ||
         wordsOf(statement).starts_with("routine") || wordsOf(statement).starts_with("requires"));
    if (open_.size() == 1 && !shape.isUnit() && !standsAlone)
      open_.push_back({Kind::Main});
    if (shape.isConstruct()) {
      open_.push_back({std::exchange(statement.kind, Kind::Head)});
      open_.back().adopt(std::move(statement));
      return;
    }
    const Index label = statement.tokens.first;
    if (endsLoop(label) && program_.text(label + 1) == "continue")
      statement.kind = Kind::End;
    const bool isEnd = statement.kind == Kind::End;
    add(std::move(statement));
    if (isEnd)
      close();
    while (endsLoop(label))
      close();
  }

  /// Whether the token is the label of the innermost open construct, a `do 10`.
  bool endsLoop(Index label) const {
    const Token& token = program_.tokens[label];
    if (token.kind != Token::Kind::Label || open_.back().kind != Kind::Do)
      return false;
    const Index wanted = program_.find(open_.back().children.front().tokens, "do") + 1;
    const auto number = [&](Index at) {
      return std::strtol(program_.tokens[at].text.c_str(), nullptr, 10);
    };
    return wanted < program_.tokens.size() && number(wanted) == number(label);
  }

  void close() {
    Draft construct = std::move(open_.back());
    open_.pop_back();
    add(std::move(construct));
  }

  void add(Draft draft) {
    std::vector<Draft>& siblings = open_.back().children;
    const auto start = regionEndedBy(draft);
    if (start == siblings.end()) {
      open_.back().adopt(std::move(draft));
      return;
    }
    Draft region{Kind::Region};
    for (auto member = start; member != siblings.end(); ++member) {
      if (member == start && start->kind == Kind::Region)
        region = std::move(*start);
      else
        region.adopt(std::move(*member));
    }
    region.adopt(std::move(draft));
    siblings.erase(start, siblings.end());
    open_.back().adopt(std::move(region));
  }

  /// The words of a directive up to its first bracket, joined.
  std::string wordsOf(const Draft& directive) const {
    std::string words;
    for (Index token = directive.tokens.first + 1;
         token < directive.tokens.end && program_.tokens[token].kind == Token::Kind::Keyword;
         ++token)
      words += program_.text(token);
    return words;
  }

  bool governs(const Draft& directive, const Draft& next) const {
    const std::string words = directive.kind == Kind::Directive ? wordsOf(directive) : "end";
    if (words.starts_with("end"))
      return false;
    if (next.kind == Kind::Assignment)
      return words.starts_with("atomic") && words != "atomiccapture";
    return next.kind == Kind::Do && std::ranges::any_of(kLoopWords, [&](std::string_view word) {
             return program_.find(directive.tokens, word) != kNone;
           });
  }

  /// The earlier sibling from which on all form a Region with this one, if there is one.
  std::vector<Draft>::iterator regionEndedBy(const Draft& draft) {
    std::vector<Draft>& siblings = open_.back().children;
    if (!siblings.empty() && governs(siblings.back(), draft))
      return std::prev(siblings.end());
    const std::string words =
        draft.kind == Kind::Directive ? substitute(wordsOf(draft), "nowait", "") : "";
    if (!words.starts_with("end"))
      return siblings.end();
    for (auto start = siblings.end(); start != siblings.begin();) {
      const bool isLast = start-- == siblings.end();
      const bool isOpen =
          isLast && start->kind == Kind::Region && start->children.back().kind != Kind::Directive;
      const Draft& directive = isOpen ? start->children.front() : *start;
      if (directive.kind == Kind::Directive && wordsOf(directive).starts_with(words.substr(3)))
        return start;
    }
    return siblings.end();
  }

  Program& program_;
  const std::vector<Outline::Part>& parts_;
  Index shift_;
  size_t next_ = 0;
  std::vector<Draft> open_{1};
};

/// The first name outside brackets, or for a call, the last.
Index bareName(const Program& program, Span span, bool last = false) {
  Index found = kNone;
  for (Index token = span.first; token < span.end && (last || found == kNone); ++token) {
    if (program.tokens[token].kind == Token::Kind::Name)
      found = token;
    else if (program.tokens[token].partner != kNone)
      token = std::max(token, program.tokens[token].partner);
  }
  return found;
}

Index nameOf(const Program& program, const Draft& draft) {
  switch (draft.kind) {
    case Kind::Module:
    case Kind::Main:
    case Kind::Subroutine:
    case Kind::Function:
    case Kind::Type:
    case Kind::Interface: {
      const Draft& head = draft.children.front();
      return head.kind == Kind::Head ? bareName(program, head.tokens) : kNone;
    }
    case Kind::Do: {
      const Index equals = program.find(draft.children.front().tokens, "=");
      return equals == kNone ? kNone : equals - 1;
    }
    case Kind::Use: return bareName(program, draft.tokens);
    case Kind::Call: return bareName(program, draft.tokens, /*last=*/true);
    case Kind::Reference: return draft.tokens.first;
    default: return kNone;
  }
}

void settle(Program& program, const Draft& draft, Index parent) {
  const Index index = program.nodes.size();
  const Index name = draft.kind == Kind::Head ? program.nodes[parent].name : nameOf(program, draft);
  program.nodes[parent].children.push_back(index);
  program.nodes.push_back({draft.kind, draft.tokens, parent, {}, name});
  for (Index token = draft.tokens.first; token < draft.tokens.end; ++token)
    program.tokens[token].node = index;
  for (const Draft& child : draft.children)
    settle(program, child, index);
}

}  // namespace

void append(Program& program, const Outline& outline, Index source) {
  const Index shift = program.tokens.size();
  std::vector<Index> open;
  for (const Token& original : outline.tokens) {
    const Index index = program.tokens.size();
    Token& token = program.tokens.emplace_back(original);
    token.source = source;
    token.node = 0;
    if (token.text == "(" || token.text == "[") {
      open.push_back(index);
    } else if ((token.text == ")" || token.text == "]") && !open.empty()) {
      token.partner = open.back();
      program.tokens[open.back()].partner = index;
      open.pop_back();
    }
  }
  for (const Draft& unit : Nester(program, outline, shift).run())
    settle(program, unit, 0);
  program.nodes.front().tokens.end = program.tokens.size();
}

}  // namespace gpu_reduce::fortran
