#include "report/render/wording.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "oracles/toolchain/crash.h"
#include "report/render/unproven.h"
#include "support/command_line.h"

namespace gpu_reduce::report {
namespace {

using llvm::StringRef;

constexpr size_t kSourceLines = 45, kRows = 4, kOutputLines = 8, kLongestLine = 400;

std::string capitalised(std::string text) {
  if (text.starts_with("the "))
    text[0] = 'T';
  return text;
}

std::string firstLines(StringRef text, size_t count) {
  llvm::SmallVector<StringRef> lines;
  text.rtrim().split(lines, '\n', static_cast<int>(count));
  if (lines.size() > count)
    lines.back() = "...";
  const auto cut = [](StringRef line) {
    return line.size() > kLongestLine ? line.take_front(kLongestLine).str() + "..." : line.str();
  };
  return llvm::join(llvm::map_range(lines, cut), "\n");
}

/// " at -O1 and above", if the levels divide so.
std::string levelsInTitle(const Variants& variants) {
  const std::vector<Variant>& levels = variants.levels;
  const auto isWrong = [](const Variant& level) { return level.result.wrong(); };
  const auto first = llvm::find_if(levels, isWrong);
  if (first == levels.begin() || first == levels.end() ||
      !std::all_of(first, levels.end(), isWrong))
    return "";
  return fmt::format(" at {}{}", first->change.text, first + 1 == levels.end() ? "" : " and above");
}

std::string describe(const Argument& argument) {
  if (argument.isPointer())
    return fmt::format("(char*)arg{} + {}", argument.pointers[0].target,
                       argument.pointers[0].addend);
  if (!argument.tensorMaps.empty() && argument.bytes.size() == TensorMap::kSize)
    return fmt::format("a tensor map of arg{}", argument.pointers[0].target);
  const std::string_view bytes = argument.bytes.view();
  const size_t step = bytesOf(argument.type), count = (bytes.size() + step - 1) / step;
  std::vector<std::string> values;
  values.reserve(kRows);
  for (size_t i = 0; i < std::min(count, kRows); ++i)
    values.push_back(formatElement(argument.type, toBits(bytes.substr(i * step, step))));
  if (!argument.isBuffer && count == 1)
    return values[0];
  return fmt::format("{}[{}]{{{}{}}}", nameOf(argument.type), count,
                     argument.bytes.allZeros() ? "" : llvm::join(values, ", "),
                     count > kRows && !argument.bytes.allZeros() ? ", ..." : "");
}

std::string describe(const Launch& launch) {
  const auto extent = [](Dim3 of) {
    return of.volume() == of.x ? fmt::to_string(of.x)
                               : fmt::format("({}, {}, {})", of.x, of.y, of.z);
  };
  const auto arguments =
      llvm::map_range(std::span(launch.arguments).first(launch.parameterCount()),
                      [](const Argument& argument) { return describe(argument); });
  return fmt::format("<<<{}, {}{}>>>({}){}", extent(launch.grid), extent(launch.block),
                     launch.sharedBytes > 0 ? fmt::format(", {}", launch.sharedBytes) : "",
                     llvm::join(arguments, ", "),
                     launch.cluster != Dim3() ? " in clusters of " + extent(launch.cluster) : "");
}

/// The lines that one text has more often than the other, with how often.
std::string surplus(StringRef own, StringRef other) {
  std::map<StringRef, int> counts;
  for (const StringRef line : llvm::split(own.rtrim(), '\n'))
    ++counts[line];
  for (const StringRef line : llvm::split(other.rtrim(), '\n'))
    --counts[line];
  std::string text;
  for (const StringRef line : llvm::split(own.rtrim(), '\n'))
    if (const int count = std::exchange(counts[line], 0); count > 0 && !line.empty())
      text += line.str() + (count > 1 ? fmt::format("    ({} times)\n", count) : "\n");
  return text;
}

std::string describePrints(const Outcome& expected, const Outcome& actual, const Words& files) {
  const std::string right = transcriptOf(expected, files), wrong = transcriptOf(actual, files);
  std::string text;
  for (const auto& [label, lines] :
       {std::pair("expected", surplus(right, wrong)), {"actual", surplus(wrong, right)}}) {
    const std::string shown = lines.empty() ? "(nothing in its place)" : firstLines(lines, kRows);
    text += fmt::format("{:10}{}\n", fmt::format("{}:", label),
                        substitute(shown, "\n", "\n          "));
  }
  return text;
}

std::string endingOf(const Outcome& outcome, const Case& subject) {
  return outcome.finished() && !subject.launch ? fmt::format("exits with {}", outcome.status)
                                               : firstLines(describeEnding(outcome), kOutputLines);
}

std::string describe(const Result& result, bool isProven) {
  if (result.kind == Result::Kind::Unknown)
    return "not known: " + code(firstLines(result.reason, 1));
  if (!isProven)
    return result.right() ? "agrees" : "**differs**";
  return result.right() ? "right" : "**wrong**";
}

std::vector<std::string> changesThat(Result::Kind kind, const std::vector<Variant>& variants) {
  std::vector<std::string> texts;
  for (const Variant& variant : variants)
    if (variant.result.kind == kind && !variant.change.text.empty())
      texts.push_back(code(variant.change.text));
  return texts;
}

std::string describeLevels(const Variants& variants, bool isProven) {
  const std::vector<std::string> right = changesThat(Result::Kind::Right, variants.levels),
                                 wrong = changesThat(Result::Kind::Wrong, variants.levels);
  if (wrong.empty())
    return "";
  const char *fails = isProven ? "Wrong" : "It differs", *passes = isProven ? "right" : "it agrees";
  if (wrong.size() == variants.levels.size())
    return fmt::format("{} at every level.", fails);
  return fmt::format("{} at {}{}.", fails, listOf(wrong),
                     right.empty() ? "" : fmt::format("; {} at {}", passes, listOf(right)));
}

std::string describe(const Variant& fix, const Bench& bench) {
  const Change& change = fix.change;
  if (change.kind == Change::Kind::Omission)
    return "leave out " + code(plainName(change.target));
  if (change.kind == Change::Kind::Command)
    return fmt::format("use {} in its place", code(substitute(change.text, "{case}", ".")));
  if (change.kind == Change::Kind::Program)
    return fmt::format("use {} {}", plainName(change.text), fix.version);
  if (change.kind == Change::Kind::Variable)
    return "set " + code(change.text);
  const bool isInsideNvcc = !change.appliedTo(bench.suspectAsGiven());
  return "compile with " + code((isInsideNvcc ? "-Xptxas " : "") + change.text);
}

std::string describeAuthority(const Bench& bench) {
  if (bench.failure() != Failure::Results)
    return "";
  if (bench.authority() == Authority::Interpreter)
    return fmt::format("The expected results come from gpu-reduce's PTX interpreter, which ran {}.",
                       bench.subject().sources[0].is(Lang::Ptx)
                           ? "the source"
                           : "an unoptimised build of the source");
  const Wrong wrong = bench.judgement().wrong;
  return fmt::format("The expected results are those {}{}.",
                     bench.authority() == Authority::Stated
                         ? "that the case states"
                         : fmt::format("of the side called {}", bench.control().name),
                     wrong == Wrong::Unknown ? ", and nothing confirms them"
                                             : ", and a checked build for the host gives the same");
}

std::string describeChecks(const Bench& bench) {
  const Judgement& judgement = bench.judgement();
  if (judgement.verdict == Verdict::Undefined)
    return fmt::format("The source is not valid: {}.", code(judgement.message));
  if (judgement.isOfCompiling)
    return bench.subject().setup->lacksGoodSide()
               ? "Nothing was run, and no other compiler was given the source."
               : fmt::format("Nothing was run. {} accepts the source.",
                             code(bench.controlAsGiven().compile.empty()
                                      ? "gpu-reduce"
                                      : plainName(programOf(bench.controlAsGiven().compile[0]))));
  if (judgement.validity == Validity::Unchecked)
    return "The source was not shown to be free of undefined behaviour.";
  if (!bench.subject().launch)
    return fmt::format(
        "The host's run-time checks{} found no fault in the source. Only this input was checked.",
        judgement.validity == Validity::Interpreted
            ? ", and gpu-reduce's PTX interpreter in the kernels,"
            : "");
  if (judgement.validity == Validity::Sanitized)
    return "compute-sanitizer finds no fault on the good side. It does not see all undefined "
           "behaviour, such as uninitialised registers.";
  return "The interpreter met no undefined behaviour: no uninitialised value, bad access, race or "
         "misused barrier. Only this launch was checked.";
}

}  // namespace

std::string titleOf(const Bench& bench, const Findings& findings, const Shape& shape) {
  if (!bench.isProven())
    return titleOfUnproven(bench, findings);
  const char* verb = bench.actual().cause == kCompilerHangs        ? "hangs on"
                     : bench.failure() == Failure::Crash           ? "crashes on"
                     : bench.failure() == Failure::Message         ? "gives a wrong message for"
                     : findings.blame.part == Blame::Part::Runtime ? "goes wrong on"
                                                                   : "miscompiles";
  std::string what = shape.phrase();
  if (what.empty())
    what = bench.subject().launch ? "a kernel" : "a program";
  return capitalised(fmt::format("{} {} {}{}", findings.blame.culprit(), verb, what,
                                 levelsInTitle(findings.variants)));
}

std::string describeOrigin(const Facts& facts) {
  const std::optional<Launch>& launch = facts.bench.subject().launch;
  Words sentences;
  if (facts.fix)
    sentences.push_back(fmt::format("In the unreduced source, it is at {}.", facts.fix->places()));
  if (launch && !launch->producer.empty())
    sentences.push_back(fmt::format("The kernel came from {}.", code(launch->producer)));
  return llvm::join(sentences, " ");
}

void writeSummary(const Facts& facts, Document& document) {
  const Blame& blame = facts.findings.blame;
  const Judgement& judgement = facts.bench.judgement();
  const size_t stages = facts.bench.suspectAsGiven().compile.size();
  std::vector<std::string> sentences;
  sentences.push_back(
      fmt::format("The fault is in {}{}.", blame.culprit(),
                  blame.stage && stages > 1 && stages == facts.bench.suspect().compile.size()
                      ? fmt::format(", stage {} of {}", *blame.stage + 1, stages)
                      : ""));
  llvm::append_range(sentences, blame.reasons);
  if (blame.pass)
    sentences.push_back(fmt::format("`-opt-bisect-limit={}` is right and `={}` is wrong.",
                                    blame.pass->number - 1, blame.pass->number));
  if (judgement.wrong == Wrong::Good)
    sentences.emplace_back("The side called good is the wrong one.");
  if (judgement.wrong == Wrong::Both)
    sentences.emplace_back("The side called good is wrong too.");
  sentences.push_back(describeOrigin(facts));
  if (judgement.rate.flaky())
    sentences.push_back(
        fmt::format("It shows in {} of {} runs.", judgement.rate.shown, judgement.rate.runs));
  document.paragraph(sentences);
}

void writeSource(const Facts& facts, Document& document) {
  const Case& subject = facts.bench.subject();
  const std::string launch =
      subject.launch ? ", launched as " + code(describe(*subject.launch)) : "";
  for (const auto& [source, name] : llvm::zip(subject.sources, facts.reproducer.sources)) {
    const size_t lines = llvm::count(source.text.view(), '\n');
    if (lines > kSourceLines) {
      document.paragraph({fmt::format("{} ({} lines, attached){}.", code(name), lines, launch)});
      continue;
    }
    const std::string& annotated = facts.evidence.annotatedSource;
    document.paragraph(
        {code(name) + launch + (annotated.empty() ? ":" : ", with the right values:")});
    document.listing(source.kind->highlight, annotated.empty() ? source.text.view() : annotated);
  }
}

std::string describeProof(const Reproducer& reproducer) {
  switch (reproducer.proof) {
    case Reproducer::Proof::Shown:
      return "`run.sh` was run in an empty folder, and showed the bug.";
    case Reproducer::Proof::Interpreted:
      return "`run.sh` was run in an empty folder, and showed the bug on gpu-reduce's interpreter.";
    case Reproducer::Proof::NoGpu:
      return "`run.sh` was built in an empty folder but not run to its end, for want of a GPU.";
    case Reproducer::Proof::NotShown: break;
  }
  return "**`run.sh` did not show the bug when it was tried in an empty folder.**";
}

void writeCommands(const Facts& facts, Document& document) {
  const Reproducer& reproducer = facts.reproducer;
  document.listing("sh", reproducer.commands);
  document.paragraph({describeProof(reproducer)});
  if (reproducer.proof == Reproducer::Proof::NotShown && !reproducer.output.empty())
    document.listing("", firstLines(reproducer.output, kOutputLines));
}

void writeResults(const Facts& facts, Document& document) {
  const Outcome &expected = facts.bench.expected(), &actual = facts.bench.actual();
  const Difference& difference = facts.findings.difference;
  if (facts.bench.failure() == Failure::Pattern)
    return document.paragraph({fmt::format("The PTX should not match {}, and does.",
                                           code(facts.bench.subject().setup->emits))});
  if (facts.bench.failure() == Failure::Message) {
    document.paragraph({"It should not print this:"});
    return document.listing("", firstLines(actual.details, kOutputLines));
  }
  if (actual.cause == kCompilerHangs)
    return document.paragraph(
        {fmt::format("It should compile, but the compiler has not finished after {:.0f} s.",
                     facts.bench.limits().compile.count())});
  if (facts.bench.failure() == Failure::Crash) {
    document.paragraph({"It should compile, but the compiler crashes:"});
    return document.listing(
        "", firstLines(StringRef(actual.details).split('\n').second, 2 * kOutputLines));
  }
  if (difference.endings)
    document.listing("", fmt::format("expected: it {}\nactual:   it {}",
                                     endingOf(expected, facts.bench.subject()),
                                     endingOf(actual, facts.bench.subject())));
  if (!difference.elements.empty()) {
    Table rows{{"", "expected", "actual"}};
    for (const DifferingElement& element : llvm::ArrayRef(difference.elements).take_front(kRows))
      rows.push_back({placeOf(element), formatElement(element.type, element.expected),
                      formatElement(element.type, element.actual)});
    if (difference.count > kRows)
      rows.push_back({fmt::format("{} more", difference.count - kRows), "", ""});
    document.table(rows);
  }
  if (difference.output)
    document.listing("", describePrints(expected, actual, difference.files));
}

void writeEvidence(const Facts& facts, Document& document) { document.append(facts.evidence.body); }

std::string describeWorkarounds(const Facts& facts) {
  if (facts.workarounds.empty())
    return facts.fix && facts.fix->isUsable ? fmt::format("Workaround: {}.", facts.fix->advice)
                                            : "No workaround was found.";
  std::vector<std::string> fixes;
  bool anotherBug = false;
  for (const auto& [fix, onOriginal] : facts.workarounds) {
    const char* remark = !onOriginal           ? ""
                         : onOriginal->right() ? " (fixes the unreduced case too)"
                         : onOriginal->wrong() ? " (the unreduced case still fails)"
                                               : " (could not be tried on the unreduced case)";
    fixes.push_back(describe(fix, facts.bench) + remark);
    anotherBug |= onOriginal && onOriginal->wrong();
  }
  return fmt::format("Workaround: {}.{}", llvm::join(fixes, ", or "),
                     anotherBug ? " The original may hold another bug." : "");
}

std::string describeRange(std::vector<Variant> versions) {
  std::erase_if(versions, [](const Variant& version) {
    return version.result.kind == Result::Kind::Unknown;
  });
  const auto isWrong = [](const Variant& version) { return version.result.wrong(); };
  const auto first = llvm::find_if(versions, isWrong);
  if (versions.size() < 2 || first == versions.end())
    return "";
  const std::string start =
      fmt::format("It {} {}", first == versions.begin() ? "shows already in" : "first shows in",
                  first->version);
  const auto fixed = std::find_if(versions.rbegin(), versions.rend(), isWrong).base();
  if (fixed != versions.end())
    return fmt::format("{}, and no longer shows in {}.", start, fixed->version);
  return fmt::format("{}, {}the latest version that could be tried.", start,
                     first + 1 == fixed ? "" : "and still in " + versions.back().version + ", ");
}

std::string describeTime(Seconds time) {
  const double milliseconds = 1000 * time.count();
  // The wait for a shorter kernel is mostly that for the driver.
  if (milliseconds < 0.1)
    return "under 0.1 ms";
  return milliseconds < 1000 ? fmt::format("{:.{}f} ms", milliseconds, milliseconds < 10 ? 1 : 0)
                             : fmt::format("{:.1f} s", time.count());
}

void writeVersions(const Facts& facts, Document& document) {
  const Variants& variants = facts.findings.variants;
  if (variants.versions.size() > 1) {
    Table rows{{plainName(facts.findings.blame.program)}, {"result"}};
    for (const Variant& version : variants.versions) {
      rows[0].push_back(version.version.empty() ? code(version.change.text) : version.version);
      rows[1].push_back(describe(version.result, facts.bench.isProven()));
    }
    document.table(rows);
  }
  const bool triedFlags = !changesThat(Result::Kind::Wrong, variants.others).empty();
  const bool flagFixes = !changesThat(Result::Kind::Right, variants.others).empty();
  document.paragraph(
      {describeRange(variants.versions),
       variants.versions.size() == 1 ? "No other version was at hand." : "",
       describeLevels(variants, facts.bench.isProven()),
       triedFlags && !flagFixes ? "No single flag that was tried fixes it." : "",
       describeWorkarounds(facts),
       llvm::is_contained(changesThat(Result::Kind::Right, variants.others),
                          code("-fno-strict-aliasing"))
           ? "If `-fno-strict-aliasing` fixes it, suspect the source: look for an object that is "
             "accessed as "
             "another type."
           : ""});
}

void writeValidity(const Facts& facts, Document& document) {
  std::vector<std::string> sentences{describeAuthority(facts.bench), describeChecks(facts.bench)};
  for (const Note& note : facts.bench.judgement().notes)
    if (note.kind != Note::Kind::Machine)
      sentences.push_back(fmt::format("Note: {}.", code(note.text)));
  document.paragraph(sentences);
}

void writeEnvironment(const Facts& facts, Document& document) {
  const Machine& machine = facts.machine;
  std::vector<std::string> parts;
  if (facts.bench.actual().device == Device::Interpreter)
    parts.emplace_back("No GPU: the PTX ran on the interpreter");
  else if (!machine.gpu.empty())
    parts.push_back(fmt::format("{}, driver {}", machine.gpu, machine.driver));
  const Case& subject = facts.bench.subject();
  if (!machine.toolkit.empty() && (subject.launch || subject.has(Lang::Cuda)))
    parts.push_back("CUDA " + machine.toolkit);
  parts.push_back(machine.system);
  document.paragraph({llvm::join(parts, "; ") + "."});
}

}  // namespace gpu_reduce::report
