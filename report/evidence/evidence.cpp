#include "report/evidence/evidence.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "languages/ptx/parser.h"
#include "oracles/validity/host/driver_harness.h"
#include "report/evidence/history.h"
#include "report/evidence/sass.h"
#include "support/error.h"

namespace gpu_reduce::report {
namespace {

constexpr size_t kBodyRows = 16, kAppendixRows = 80;
constexpr size_t kShortSource = 40;  ///< In lines.

std::string textOf(const ptx::Instruction& instruction) {
  return llvm::StringRef(squeezed(instruction.text)).rtrim("; ").str();
}

/// With `exact`, the two sides name their registers alike, and every difference matters.
Listing ptxListing(const ptx::Module& module, bool exact) {
  static const RE2 names(R"(%\w+|\$?L\w*BB\w+)"), types(R"(\.[bsu](\d+))"),
      moves("(ld|st|mov)\\b.*");
  Listing lines;
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Instruction& instruction : function.instructions) {
      Line line{textOf(instruction), textOf(instruction), exact};
      if (!exact)
        RE2::GlobalReplace(&line.key, names, "%");
      if (!exact && RE2::FullMatch(line.key, moves))
        RE2::GlobalReplace(&line.key, types, ".b\\1");
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

/// Its position in the ptxListing.
size_t rowOf(const ptx::Module& module, const ptx::Instruction& instruction) {
  size_t row = 0;
  for (const ptx::Function& function : module.functions)
    row += llvm::count_if(function.instructions, [&](const ptx::Instruction& other) {
      return other.text.data() < instruction.text.data();
    });
  return row;
}

/// The first step on the way to the store whose instruction a stage added or changed, or null.
const Step* firstChange(const History& history, const Listing& before, const Listing& after) {
  std::set<size_t> changedRows;
  for (const Pair& pair : align(before, after))
    if (pair.wrong && !pair.same())
      changedRows.insert(pair.wrong - after.data());
  for (const Step* step : history.slice(/*withAddresses=*/true))
    if (!step->results.empty() && changedRows.contains(rowOf(*history.module, *step->instruction)))
      return step;
  return nullptr;
}

class Gatherer {
 public:
  Gatherer(Bench& bench, const Findings& findings)
      : bench_(bench),
        findings_(findings),
        blame_(findings.blame),
        wrong_(bench.build(bench.suspect())),
        right_(bench.control().expected ? Build() : bench.build(bench.control())) {}

  Evidence gather();

 private:
  std::optional<History> follow(const Blob& ptx) const {
    return historyOf(bench_.subject(), ptx, findings_.difference, bench_.stop());
  }
  std::string describeStep(const History& history, const Step& step) const;
  Columns sides() const { return {bench_.control().name, bench_.suspect().name}; }

  void showPass(const BadPass& pass);
  void showConstructs();
  void showInput(const Blob& ir);
  void showWrongPtx(const Blob& right, const Blob& wrong, bool isInput, Document& document);
  void showRightPtx(const Blob& ptx);
  void showSass(Document& document, size_t rows);

  Bench& bench_;
  const Findings& findings_;
  const Blame& blame_;
  const Build wrong_, right_;
  Evidence evidence_;
};

/// "In thread 3, `add.s32 %r2, %r1, 1` with %r1 = 6 gives 7"
std::string Gatherer::describeStep(const History& history, const Step& step) const {
  const Launch& launch = *bench_.subject().launch;
  const std::string block =
      launch.grid.volume() > 1 ? fmt::format(" of block {}", history.block) : "";
  const std::string operands = step.describeOperands();
  return fmt::format("thread {}{}, {}{}", history.thread, block, code(textOf(*step.instruction)),
                     operands.empty() ? "" : " with " + operands);
}

void Gatherer::showPass(const BadPass& pass) {
  const Listing before = irListing(pass.before->view()), after = irListing(pass.after->view());
  evidence_.body.paragraph({fmt::format(
      "{} changes the IR like this (`before.ll` and `after.ll` have all of it):", pass.name)});
  evidence_.body.listing("diff", unifiedDiff(before, after, kBodyRows));
  evidence_.files = {{"before.ll", *pass.before}, {"after.ll", *pass.after}};
  std::string changed;
  for (const Pair& pair : align(before, after))
    if (pair.right && !pair.same())
      changed += pair.right->text + "\n";
  evidence_.shape = shapeOfIr(changed);
}

/// Compares the PTX that GCC has offloaded with and without them, if there is any.
void Gatherer::showConstructs() {
  const std::optional<SourceFix>& fix = findings_.constructs;
  if (!fix)
    return;
  Shape& shape = evidence_.shape = {};
  for (const SourceRewrite& rewrite : fix->rewrites)
    if (!llvm::is_contained(shape.telling, rewrite.construct))
      shape.telling.push_back(rewrite.construct);
  evidence_.body.paragraph({fmt::format(
      "It is right once {} at {} is {}:", shape.phrase().empty() ? "the code" : shape.phrase(),
      fix->places(), fix->isUsable ? "rewritten" : "taken out")});
  const std::string patch = fix->patch();
  evidence_.body.listing("diff", patch.substr(patch.find("@@")));

  const Words wrong = offloadedPtxIn(wrong_.image.view()),
              right = offloadedPtxIn(bench_.buildSources(fix->after).image.view());
  if (wrong.empty() || right.empty())
    return;
  evidence_.files.push_back({"wrong.ptx", Blob(wrong[0])});
  const std::string listing = sideBySide(ptxListing(ptx::parse(Blob(right[0])), /*exact=*/false),
                                         ptxListing(ptx::parse(Blob(wrong[0])), /*exact=*/false),
                                         {"rewritten", bench_.suspect().name}, kAppendixRows);
  evidence_.appendix.paragraph(
      {"The offloaded PTX, where it differs (`wrong.ptx` has all of it):"});
  evidence_.appendix.listing("", listing);
}

void Gatherer::showInput(const Blob& ir) {
  evidence_.shape = shapeOfIr(ir.view());
  if (bench_.subject().sources[0].text == ir)
    return;
  evidence_.files.push_back({"before.ll", ir});
  const Listing lines = irListing(ir.view());
  if (lines.size() > kBodyRows)
    return evidence_.body.paragraph({"`before.ll` has the IR that the back end gets."});
  evidence_.body.paragraph({"The back end gets this IR (`before.ll`):"});
  evidence_.body.listing("llvm",
                         llvm::join(llvm::map_range(lines, std::mem_fn(&Line::text)), "\n"));
}

void Gatherer::showWrongPtx(const Blob& right, const Blob& wrong, bool isInput,
                            Document& document) {
  const std::optional<History> rightRun = follow(right), wrongRun = follow(wrong);
  const Listing left = ptxListing(ptx::parse(right), isInput);
  Listing lines = ptxListing(ptx::parse(wrong), isInput);
  std::vector<const Step*> straying;
  if (rightRun && wrongRun)
    straying = strayingSteps(*wrongRun, *rightRun);
  if (const Step* changed = wrongRun && isInput ? firstChange(*wrongRun, left, lines) : nullptr) {
    straying = {changed};
    const std::string operation = operationOf(*changed->instruction);
    evidence_.shape = {{operation}, {operation}};
  }
  for (const Step* step : llvm::reverse(straying)) {
    Line& line = lines[rowOf(*wrongRun->module, *step->instruction)];
    line.matters = true;
    line.note = step->describeResults();
    if (step == straying[0] && !isInput)
      line.key.clear();
  }

  const std::string listing =
      sideBySide(left, lines, isInput ? Columns{"before", "after"} : sides(),
                 &document == &evidence_.body ? kBodyRows : kAppendixRows);
  if (straying.empty())
    document.paragraph({listing.empty() ? "" : "The PTX, where it differs:"});
  else
    document.paragraph(
        {fmt::format("The first value on the way to {} that {}: in {} gives {}.",
                     placeOf(findings_.difference.elements[0]),
                     isInput ? "a changed instruction computes" : "the right code never computes",
                     describeStep(*wrongRun, *straying[0]), straying[0]->describeResults())});
  if (!listing.empty())
    document.listing("", listing);
}

/// The PTX is right, so its values are what the machine code should compute.
void Gatherer::showRightPtx(const Blob& ptx) {
  const std::optional<History> history = follow(ptx);
  if (!history || !history->endsInStore)
    return;
  const DifferingElement& element = findings_.difference.elements[0];
  const Step* source = history->sourceOfValue();
  const std::string actual = formatElement(element.type, element.actual);
  evidence_.body.paragraph({fmt::format(
      "The first value seen to differ: in {} should {} {}, but {} gets {}.",
      describeStep(*history, source ? *source : history->steps.back()), source ? "give" : "store",
      source ? source->describeResults() : formatElement(element.type, element.expected),
      placeOf(element), actual)});

  std::map<uint32_t, std::string> comments;  // By line.
  Table lastSteps;
  for (const Step* step : history->slice(/*withAddresses=*/false)) {
    if (step->results.empty())
      continue;
    comments[step->instruction->line] =
        "// " + step->describeResults() + (step == source ? "  <-- the GPU stores " + actual : "");
    lastSteps.push_back({squeezed(step->instruction->text), comments[step->instruction->line]});
  }
  if (ptx != bench_.subject().sources[0].text ||
      llvm::StringRef(ptx.view()).count('\n') > kShortSource) {
    lastSteps.erase(lastSteps.begin(), lastSteps.end() - std::min(lastSteps.size(), kBodyRows / 2));
    if (!lastSteps.empty())
      evidence_.body.listing("", alignColumns(lastSteps));
    return;
  }
  uint32_t number = 0;
  for (const llvm::StringRef line : llvm::split(ptx.view(), '\n')) {
    const auto comment = comments.find(++number);
    evidence_.annotatedSource += comment == comments.end()
                                     ? line.str() + "\n"
                                     : fmt::format("{:36} {}\n", line.str(), comment->second);
  }
}

void Gatherer::showSass(Document& document, size_t rows) {
  const std::string ptxas = programOf(bench_.suspect().compile.back());
  const std::optional<std::string> rightText = disassemble(right_.image, ptxas, bench_.stop()),
                                   wrongText = disassemble(wrong_.image, ptxas, bench_.stop());
  if (!rightText || !wrongText)
    return document.paragraph({"The SASS is left out, as no nvdisasm here could read it."});
  Sass right = readSass(*rightText), wrong = readSass(*wrongText);
  const bool areSlices = right.isSlice && wrong.isSlice;
  if (!areSlices) {
    for (Sass* sass : {&right, &wrong})
      for (Line& line : sass->lines)
        line.matters = false;
    if (&document == &evidence_.body && wrong.lines.size() > 2 * rows) {
      document.paragraph({"The SASS is in the appendix."});
      return showSass(evidence_.appendix, kAppendixRows);
    }
  }
  document.paragraph(
      {areSlices ? "The SASS that computes the stored value:" : "The SASS, where it differs:"});
  document.listing("", sideBySide(right.lines, wrong.lines, sides(), areSlices ? 2 * rows : rows));
}

Evidence Gatherer::gather() {
  if (!bench_.subject().launch) {
    evidence_.shape = shapeOfProgram(bench_.subject());
    showConstructs();
  } else if (wrong_.ptx) {
    evidence_.shape = shapeOfPtx(*wrong_.ptx);
  }
  const std::optional<BadPass>& pass = blame_.pass;
  const bool hasTexts = pass && pass->before && pass->after;
  if (blame_.input)
    showInput(*blame_.input);
  if (hasTexts && !pass->inBackEnd)
    showPass(*pass);
  if (!bench_.subject().launch || bench_.judgement().isOfCompiling)
    return evidence_;

  const auto after = [&](size_t stages) {
    return bench_.build(firstStages(bench_.suspect(), stages));
  };
  const Format written = blame_.stage ? after(*blame_.stage + 1).format : Format::Cubin;
  const bool ptxIsWrong = written != Format::Cubin && written != Format::Fatbin;
  if (wrong_.ptx && !ptxIsWrong)
    showRightPtx(*wrong_.ptx);
  else if (hasTexts && pass->inBackEnd)
    showWrongPtx(*pass->before, *pass->after, /*isInput=*/false, evidence_.body);
  else if (ptxIsWrong && written == Format::Ptx && after(*blame_.stage).format == Format::Ptx)
    showWrongPtx(after(*blame_.stage).image, after(*blame_.stage + 1).image, /*isInput=*/true,
                 evidence_.body);
  else if (wrong_.ptx && right_.ptx)
    showWrongPtx(*right_.ptx, *wrong_.ptx, /*isInput=*/false,
                 hasTexts ? evidence_.appendix : evidence_.body);

  if (right_.format == Format::Cubin && wrong_.format == Format::Cubin &&
      right_.image != wrong_.image)
    showSass(ptxIsWrong ? evidence_.appendix : evidence_.body,
             ptxIsWrong ? kAppendixRows : kBodyRows);
  return evidence_;
}

}  // namespace

std::string placeOf(const DifferingElement& element) {
  return fmt::format("arg{}[{}]", element.argument, element.offset / bytesOf(element.type));
}

Evidence gatherEvidence(Bench& bench, const Findings& findings) try {
  return Gatherer(bench, findings).gather();
} catch (const Error& error) {
  Evidence evidence;
  evidence.body.paragraph({fmt::format("The code could not be read: {}.", code(error.what()))});
  return evidence;
}

}  // namespace gpu_reduce::report
