// The sites of a program in Fortran: its compute regions, the data regions around them, and the
// calls that lead to them.
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <spdlog/spdlog.h>

#include "capture/region/fortran_excerpt.h"
#include "capture/region/fortran_statements.h"
#include "capture/region/site.h"
#include "languages/fortran/parser.h"
#include "passes/fortran/layout.h"
#include "support/error.h"

namespace gpu_reduce::capture {
namespace {

Words operator+(Words first, const Words& second) {
  llvm::append_range(first, second);
  return first;
}

class FortranSite {
 public:
  FortranSite(std::shared_ptr<const FortranNeeds> needs, bool isMapped) : needs_(std::move(needs)) {
    for (auto& [symbol, datum] : needs_->data(isMapped)) {
      symbols_.push_back(symbol);
      data.push_back(std::move(datum));
    }
    model_ = needs_->directives.empty() ? offload::Model::OpenAcc : needs_->directives[0].model;
  }

  std::vector<Datum> data;

  std::string replay(bool prints) const {
    Frame frame{fortranScratch()};
    for (const auto& [symbol, datum] : llvm::zip(symbols_, data))
      if (datum.isAutomatic)
        frame.bounds[symbol] = "(" + llvm::join(Words(datum.rank, ":"), ",") + ")";
    frame.before = Words{opening("gr_in", fmt::format("'{}'", kInputFile)),
                         prints ? "" : opening("gr_out", fmt::format("'{}'", kOutputFile)), "do"} +
                   loadingInFortran(data) + actingInFortran(Action::ToDevice, model_, data);
    frame.after = waiting() + actingInFortran(Action::FromDevice, model_, data) +
                  (prints ? actingInFortran(Action::Print, model_, data)
                          : savingInFortran(outputsAmong(data))) +
                  Words{"end do"};
    return excerptOf(*needs_, frame);
  }

  std::string reproducer(const std::vector<Value>& values) const {
    Frame frame;
    for (const auto& [symbol, datum] : llvm::zip(symbols_, data))
      if (const auto value = std::ranges::find(values, datum.name, &Value::path);
          datum.isAutomatic && value != values.end())
        frame.bounds[symbol] = fortranBounds(*value);
    frame.before = settingInFortran(values) + actingInFortran(Action::ToDevice, model_, values);
    frame.after = waiting() + actingInFortran(Action::FromDevice, model_, values) +
                  actingInFortran(Action::Print, model_, values);
    return excerptOf(*needs_, frame);
  }

  void addRecording(size_t number, fortran::Rewrite& rewrite) const {
    const fortran::Program& program = needs_->program;
    Words uses;
    std::vector<Datum> visible = data;
    for (const auto& [index, datum] : llvm::zip(symbols_, visible)) {
      const fortran::Symbol& symbol = program.symbols[index];
      const fortran::Node& scope = program.nodes[symbol.scope];
      const auto mention = llvm::lower_bound(symbol.mentions, needs_->site.tokens.first);
      if (mention != symbol.mentions.end() && needs_->site.tokens.contains(*mention)) {
        datum.name = program.text(*mention);
      } else if (scope.kind == fortran::Kind::Module &&
                 !scope.tokens.contains(needs_->site.tokens)) {
        uses.push_back(fmt::format("use {}, only: gr_{}_ => {}", program.text(scope.name), index,
                                   symbol.name));
        datum.name = fmt::format("gr_{}_", index);
        rewrite.removeAccess(scope);
      } else {
        datum.name = symbol.name;
      }
    }
    const auto block = [&](int part, const std::vector<Datum>& some) {
      std::string text;
      for (const std::string& statement :
           Words{"block"} + uses + fortranScratch() +
               Words{"character(4096) :: gr_path",
                     fmt::format("call gpu_reduce_record({}_4, {}_4, gr_path, gr_status)", number,
                                 part),
                     "if (gr_status > 0) then",
                     opening("gr_out", "gr_path(:gr_status), position='append'")} +
               savingInFortran(some) + Words{"close(gr_out)", "end if", "end block"})
        text += substitute(
            fortran::lineOf(statement, needs_->subject.isFixedAt(needs_->site.tokens.first)), "\n",
            fmt::format(" !{}{}\n", kSiteMark, number));
      return text;
    };
    rewrite.insertLinesBefore(needs_->site, block(0, visible));
    rewrite.insertLinesAfter(needs_->site, block(1, outputsAmong(visible)));
  }

 private:
  static std::string opening(std::string_view unit, const std::string& file) {
    return fmt::format("open(newunit={}, access='stream', file={})", unit, file);
  }

  Words waiting() const {
    const auto isDeferred = [](const offload::Directive& any) {
      return any.has("async") || any.has("nowait");
    };
    if (llvm::none_of(needs_->directives, isDeferred))
      return {};
    return {model_ == offload::Model::OpenMp ? "!$omp taskwait" : "!$acc wait"};
  }

  std::shared_ptr<const FortranNeeds> needs_;
  std::vector<fortran::Index> symbols_;  ///< Of the data.
  offload::Model model_;
};

bool isOffloaded(const fortran::Program& program, const fortran::Node& node) {
  return isComputeRegion(program, node) ||
         (node.kind == fortran::Kind::Do &&
          program.find(program.child(node, 0).tokens, "concurrent") != fortran::kNone);
}

/// Nothing can be recorded on the device, or in a pure procedure.
bool mayRecordAt(const fortran::Program& program, const fortran::Node& node) {
  const fortran::Node& unit = program.unitOf(node);
  for (const fortran::Node* outer = &program.nodes[node.parent]; outer != &unit;
       outer = &program.nodes[outer->parent])
    if (isOffloaded(program, *outer) || isLoopRegion(program, *outer) ||
        outer->kind == fortran::Kind::Guarded)
      return false;
  const fortran::Span head = program.child(unit, 0).tokens;
  return !program.tokens[node.tokens.first].isIncluded && !isInRoutine(program, node) &&
         program.find(head, "pure") == fortran::kNone &&
         program.find(head, "elemental") == fortran::kNone;
}

/// The regions, and all statements from which one is reached.
std::set<const fortran::Node*> statementsThatOffload(const fortran::Program& program) {
  std::set<const fortran::Node*> found;
  std::vector<const fortran::Node*> pending;
  for (const fortran::Node& node : program.nodes)
    if (isOffloaded(program, node))
      pending.push_back(&node);
  while (!pending.empty()) {
    const fortran::Node& node = *pending.back();
    pending.pop_back();
    if (node.parent == fortran::kNone || !found.insert(&node).second)
      continue;
    if (!node.isUnit())
      pending.push_back(&program.nodes[node.parent]);
    else if (const fortran::Symbol* procedure = program.symbolOf(node);
             procedure && node.isProcedure())
      for (const fortran::Index call : callsOf(program, *procedure))
        pending.push_back(&program.statementAt(call));
  }
  return found;
}

}  // namespace

RegionSites sitesInFortran(const Case& given) {
  const auto subject = std::make_shared<const fortran::Subject>(
      fortran::Subject{given, fortran::Parser(given.setup->base).parse(given.sources)});
  const fortran::Program& program = subject->program;
  const fortran::Effects effects(program);
  RegionSites sites;
  std::vector<std::shared_ptr<const FortranSite>> own;
  for (const fortran::Node* node : statementsThatOffload(program)) {
    if ((node->kind != fortran::Kind::Region && node->kind != fortran::Kind::Call &&
         !isOffloaded(program, *node)) ||
        !mayRecordAt(program, *node))
      continue;
    try {
      const auto needs = std::make_shared<const FortranNeeds>(*subject, effects, *node);
      for (const auto [isMapped, isWide] :
           waysToRun(needs->directives, isOffloaded(program, *node))) {
        const auto site = own.emplace_back(std::make_shared<const FortranSite>(needs, isMapped));
        const fortran::Token& first = program.tokens[node->tokens.first];
        sites.all.push_back({first.source, first.line, isWide, site->data, fortranSubscript,
                             [subject, site](bool prints) { return site->replay(prints); },
                             [subject, site](const std::vector<Value>& values) {
                               return site->reproducer(values);
                             }});
      }
    } catch (const Error& error) {
      spdlog::debug("line {} cannot run alone: {}", program.tokens[node->tokens.first].line,
                    error.what());
    }
  }
  sites.recording = [subject, own](const std::set<size_t>& numbers) {
    fortran::Rewrite rewrite(*subject);
    for (const size_t number : numbers)
      own[number]->addRecording(number, rewrite);
    std::vector<Edit> edits;
    rewrite.addTo(edits);
    return edits.empty() ? subject->current : apply(subject->current, edits[0]);
  };
  return sites;
}

}  // namespace gpu_reduce::capture
