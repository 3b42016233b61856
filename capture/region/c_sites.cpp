// The sites of a program in C or C++: its compute regions, the data regions around them, and the
// calls that lead to them. What a site calls must be in its own file.
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <spdlog/spdlog.h>

#include "capture/region/c_statements.h"
#include "capture/region/site.h"
#include "languages/cxx/clang.h"
#include "languages/cxx/requests.h"
#include "passes/cxx/subject.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

struct CUnit {
  size_t source;
  bool isCxx;
  cxx::Tree tree;
  std::vector<offload::Directive> directives;

  offload::Range bytesOf(cxx::Span span) const {
    return {tree.tokens[span.first].begin, tree.tokens[span.end - 1].end};
  }
  offload::Range bytesOf(const cxx::Node& node) const { return bytesOf(tree.withPragmas(node)); }

  std::vector<offload::Directive> directivesIn(offload::Range range) const {
    std::vector<offload::Directive> inside;
    llvm::copy_if(directives, std::back_inserter(inside), [&](const offload::Directive& any) {
      return range.begin < any.range.end && any.range.begin < range.end;
    });
    return inside;
  }

  /// Those that apply to the statement itself.
  std::vector<offload::Directive> directivesOf(const cxx::Node& node) const {
    return tree.withPragmas(node) == node.span
               ? std::vector<offload::Directive>()
               : directivesIn({bytesOf(node).begin, bytesOf(node.span).begin});
  }
};

bool startsRegion(const offload::Directive& directive) { return !directive.compute().empty(); }

/// The variable that an expression reaches into, through any pointers.
const cxx::Node* rootOf(const cxx::Node& expression) {
  if (expression.is(cxx::Kind::Name))
    return expression.target;
  return expression.children.empty() || expression.is(cxx::Kind::Call)
             ? nullptr
             : rootOf(*expression.children[0]);
}

class CSite {
 public:
  /// Throws an Error if the statement cannot run alone.
  CSite(std::shared_ptr<const CUnit> unit, const cxx::Node& site)
      : unit_(std::move(unit)), tree_(unit_->tree), site_(site) {
    scan(site);
  }

  std::vector<offload::Directive> directives;
  std::vector<Datum> data;

  void describeData(bool isMapped) {
    data.clear();
    for (const cxx::Node* variable : variables_) {
      const std::string name(variable->word);
      const auto lists = [&](auto test) {
        return llvm::any_of(directives,
                            [&](const offload::Directive& any) { return any.lists(test, name); });
      };
      if (isConstant(*variable) || lists("private"))
        continue;
      const bool isListed = lists(&offload::Clause::isAboutData);
      const bool comesBack = !variable->type->isNumber() || isListed || lists("reduction") ||
                             site_.is(cxx::Kind::Simple);
      Datum& datum = data.emplace_back(
          datumOf(name, *variable->type, written_.contains(variable) && comesBack, isMapped, 0));
      datum.isMapped = isMapped && (!variable->type->isNumber() || isListed);
      datum.isResident =
          !isLocal(*variable) && datum.storage == Datum::Storage::Fixed &&
          llvm::any_of(unit_->directives, [&](const offload::Directive& any) {
            return any.includes("declare") &&
                   (any.isOpenMp() || any.lists(&offload::Clause::isAboutData, name));
          });
    }
  }

  std::string replay(bool prints) const {
    return excerpt(
        preludeOfReplay(),
        fmt::format("FILE *gr_in = fopen(\"{}\", \"rb\"){};\nfor (;;) {{\n", kInputFile,
                    prints ? "" : fmt::format(", *gr_out = fopen(\"{}\", \"wb\")", kOutputFile)) +
            loadingInC(data) + actingInC(Action::ToDevice, model(), data),
        actingInC(Action::FromDevice, model(), data) +
            (prints ? actingInC(Action::Print, model(), data) : savingInC(outputsAmong(data))) +
            "}\n");
  }

  std::string reproducer(const std::vector<Value>& values) const {
    return excerpt(
        "", settingInC(values, unit_->isCxx) + actingInC(Action::ToDevice, model(), values),
        actingInC(Action::FromDevice, model(), values) + actingInC(Action::Print, model(), values));
  }

  void addRecording(size_t number, Edit& edit, std::map<size_t, size_t>& firstFunctions) const {
    const auto block = [&](int part, const std::vector<Datum>& some) {
      const std::string text = fmt::format(
          "{{ FILE* gr_out = gr_open({}, {});\nif (gr_out) {{\n{}fclose(gr_out); }} }}\n", number,
          part, savingInC(some));
      return "\n" + substitute(text, "\n", fmt::format(" /* {}{} */\n", kSiteMark, number));
    };
    const offload::Range range = unit_->bytesOf(site_);
    edit.patches.push_back({range.begin, range.begin, "{" + block(0, data), unit_->source});
    edit.patches.push_back(
        {range.end, range.end, block(1, outputsAmong(data)) + "}", unit_->source});
    const cxx::Node* top = &site_;
    while (!top->parent->is(cxx::Kind::File))
      top = top->parent;
    size_t& first = firstFunctions.try_emplace(unit_->source, SIZE_MAX).first->second;
    first = std::min(first, unit_->bytesOf(*top).begin);
  }

 private:
  offload::Model model() const { return directives[0].model; }
  static bool isLocal(const cxx::Node& variable) { return variable.enclosing(cxx::Kind::Function); }

  static bool isConstant(const cxx::Node& variable) {
    const cxx::Node* value = variable.child(cxx::Role::Value);
    return variable.type->isConst && value && (!isLocal(variable) || value->constant);
  }

  void scan(const cxx::Node& code) {
    using cxx::Kind;
    llvm::append_range(directives, unit_->directivesIn(unit_->bytesOf(code)));
    for (const cxx::Node& node : code.subtree()) {
      if (node.is(Kind::This) || (node.is(Kind::Member) && node.children.empty()))
        throw Error("it uses the members of an object");
      if (node.is(Kind::Member))
        members_.emplace(node.word);
      const bool mayBeWritten =
          node.role == cxx::Role::Argument && node.converted->kind == cxx::Type::Kind::Pointer;
      if (node.is(Kind::Assignment, Kind::Increment) || mayBeWritten)
        written_.insert(rootOf(node));
      if (node.is(Kind::Name) && node.target)
        need(*node.target, code);
    }
    // Clauses name variables too, in their bounds.
    for (const cxx::Node* function = &code == &site_ ? code.enclosing(Kind::Function) : nullptr;
         const cxx::Node& node : tree_.nodes) {
      const bool isVisible = function && node.is(Kind::Variable, Kind::Parameter) &&
                             (!isLocal(node) || node.enclosing(Kind::Function) == function) &&
                             node.span.first < code.span.first;
      if (isVisible &&
          llvm::any_of(tree_.hiddenUses(node),
                       [&](cxx::Index token) { return tree_.withPragmas(code).contains(token); }) &&
          llvm::none_of(variables_,
                        [&](const cxx::Node* known) { return known->word == node.word; }))
        need(node, code);
    }
  }

  void need(const cxx::Node& declaration, const cxx::Node& code) {
    if (declaration.is(cxx::Kind::Variable, cxx::Kind::Parameter) && !code.contains(declaration))
      variables_.insert(&declaration);
    if (!declaration.is(cxx::Kind::Function))
      return;
    for (const cxx::Node* function : tree_.all(cxx::Kind::Function))
      if (function->word == declaration.word && function->child(cxx::Role::Body) &&
          functions_.insert(function).second)
        scan(*function);
  }

  Datum datumOf(std::string name, const cxx::Type& type, bool isOutput, bool isMapped,
                int depth) const {
    using Kind = cxx::Type::Kind;
    constexpr int kDeepest = 6;
    Datum datum{.name = std::move(name), .category = Datum::Category::Record, .isOutput = isOutput};
    const bool isIndirect = type.kind == Kind::Pointer || type.kind == Kind::Array;
    const cxx::Type& element = isIndirect ? tree_.types[type.element] : type;
    datum.rank = isIndirect ? 1 : 0;
    datum.storage = type.kind == Kind::Pointer ? Datum::Storage::Pointer : Datum::Storage::Fixed;
    datum.isMapped = isMapped && type.kind == Kind::Pointer;
    const cxx::Node* record = type.kind == Kind::Record && type.declaration != cxx::kNone
                                  ? tree_.named[type.declaration]
                                  : nullptr;
    if (element.isNumber())
      datum.category = element.kind == Kind::Float    ? Datum::Category::Real
                       : element.kind == Kind::Signed ? Datum::Category::Integer
                                                      : Datum::Category::Unsigned;
    else if (depth > kDeepest || (!isIndirect && !record))
      throw Error("the type {} cannot be recorded", type.spelling);
    else if (isIndirect)
      datum.members = {datumOf("", element, isOutput, isMapped, depth + 1)};
    for (const cxx::Node& field : record ? record->subtree() : std::span<const cxx::Node>())
      if (field.is(cxx::Kind::Field) && field.enclosing(cxx::Kind::Record) == record &&
          members_.contains(std::string(field.word)))
        datum.members.push_back(
            datumOf(fmt::format(".{}", field.word), *field.type, isOutput, isMapped, depth + 1));
    return datum;
  }

  std::string declarationOf(const cxx::Node& variable) const {
    if (isConstant(variable))
      return fmt::format("const {} {} = {};\n", variable.type->spelling, variable.word,
                         static_cast<int64_t>(*variable.child(cxx::Role::Value)->constant));
    const std::string type = substitute(variable.type->spelling, "const ", "");
    const size_t name =
        type.find("(*") != type.npos ? type.find(')') : std::min(type.find('['), type.size());
    return fmt::format("{}{} {}{};\n",
                       variable.type->kind == cxx::Type::Kind::Array ? "static " : "",
                       type.substr(0, name), variable.word, type.substr(name));
  }

  /// The file without the functions that the site does not call, and with a new `main`.
  std::string excerpt(const std::string& prelude, const std::string& before,
                      const std::string& after) const {
    std::map<size_t, size_t> removed;
    for (const cxx::Node* function : tree_.all(cxx::Kind::Function))
      if (const cxx::Node* body = function->child(cxx::Role::Body);
          body && !functions_.contains(function) &&
          function->parent->is(cxx::Kind::File, cxx::Kind::Namespace))
        removed[unit_->bytesOf(*function).begin] = unit_->bytesOf(*function).end;
    std::string locals;
    for (const cxx::Node* variable : variables_) {
      if (isLocal(*variable))
        locals += declarationOf(*variable);
      else if (const cxx::Span first = cxx::Span::of(variable->parent->span.first);
               tree_.text(first) == "extern")
        removed[unit_->bytesOf(first).begin] = unit_->bytesOf(first).end;
    }
    std::string text;
    size_t copied = 0;
    for (const auto& [begin, end] : removed) {
      text += tree_.source.substr(copied, begin - copied);
      copied = end;
    }
    const offload::Range range = unit_->bytesOf(site_);
    const bool isDeferred = llvm::any_of(directives, [](const offload::Directive& any) {
      return any.has("async") || any.has("nowait");
    });
    return fmt::format(
        "{}{}\n#include <stdio.h>\n#include <stdlib.h>\n{}int main(void) {{\n{}{}{}\n{}{}return "
        "0;\n}}\n",
        text, tree_.source.substr(copied), prelude, locals, before,
        tree_.source.substr(range.begin, range.end - range.begin),
        !isDeferred                         ? ""
        : model() == offload::Model::OpenMp ? "#pragma omp taskwait\n"
                                            : "#pragma acc wait\n",
        after);
  }

  std::shared_ptr<const CUnit> unit_;
  const cxx::Tree& tree_;
  const cxx::Node& site_;
  std::set<const cxx::Node*> variables_, functions_, written_;
  std::set<std::string> members_;
};

/// Whether it is a region, a block with a directive, or a call, and is not itself on the device.
bool mayBeSite(const CUnit& unit, const cxx::Node& node) {
  if (!node.isStatement() || !node.enclosing(cxx::Kind::Function) || node.isGeneric)
    return false;
  const bool isCall = node.is(cxx::Kind::Simple) && node.children.size() == 1 &&
                      node.children[0]->is(cxx::Kind::Call);
  if (!isCall && unit.directivesOf(node).empty())
    return false;
  for (const cxx::Node* outer = node.parent; outer; outer = outer->parent)
    if (outer->isStatement() &&
        llvm::any_of(unit.directivesOf(*outer), [](const offload::Directive& any) {
          return startsRegion(any) || any.isLoop();
        }))
      return false;
  return true;
}

}  // namespace

RegionSites sitesInC(const Case& program, const std::stop_token& stop) {
  const std::shared_ptr<cxx::Clang> clang = cxx::Clang::shared();
  RegionSites sites;
  std::vector<std::shared_ptr<const CSite>> own;
  for (const auto& [index, source] : llvm::enumerate(program.sources)) {
    const auto unit = std::make_shared<CUnit>(CUnit{
        index, source.is(Lang::Cxx), {}, offload::parse(source.text.view(), offload::Form::C)});
    if (!source.isUnit() || !source.isCFamily() || llvm::none_of(unit->directives, startsRegion))
      continue;
    unit->tree = clang->ask(
        cxx::Parse{clang->withPreamble(cxx::unitOf(program.sources, index, program.setup->base))},
        stop);
    unit->tree.link();
    for (const cxx::Node& node : unit->tree.nodes) {
      if (!mayBeSite(*unit, node))
        continue;
      const auto line = static_cast<uint32_t>(
          1 + llvm::count(std::string_view(unit->tree.source).substr(0, unit->bytesOf(node).begin),
                          '\n'));
      try {
        CSite described(unit, node);
        if (llvm::none_of(described.directives, startsRegion))
          continue;
        for (const auto [isMapped, isWide] : waysToRun(
                 described.directives, llvm::any_of(unit->directivesOf(node), startsRegion))) {
          described.describeData(isMapped);
          const auto site = own.emplace_back(std::make_shared<const CSite>(described));
          sites.all.push_back(
              {index, line, isWide, site->data, cSubscript,
               [site](bool prints) { return site->replay(prints); },
               [site](const std::vector<Value>& values) { return site->reproducer(values); }});
        }
      } catch (const Error& error) {
        spdlog::debug("{}:{} cannot run alone: {}", source.path, line, error.what());
      }
    }
  }
  sites.recording = [program, own](const std::set<size_t>& numbers) {
    Edit edit;
    std::map<size_t, size_t> firstFunctions;
    for (const size_t number : numbers)
      own[number]->addRecording(number, edit, firstFunctions);
    for (const auto& [source, begin] : firstFunctions)
      edit.patches.push_back({begin, begin, "\n" + preludeOfRecording(), source});
    return apply(program, edit);
  };
  return sites;
}

}  // namespace gpu_reduce::capture
