#include "report/render/forms.h"

#include <fmt/core.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "oracles/validity/offload/guard.h"
#include "report/render/unproven.h"
#include "support/command_line.h"
#include "support/error.h"
#include "support/temporary_folder.h"

namespace gpu_reduce::report {
namespace {

struct Section {
  const char* heading;  ///< Null if it goes on under the one before.
  void (*write)(const Facts&, Document&);
};

constexpr Section kSections[] = {
    {nullptr, writeSummary},
    {"Steps to reproduce", writeSource},
    {nullptr, writeCommands},
    {"Expected and actual", writeResults},
    {"Where it goes wrong", writeEvidence},
    {"Versions and workaround", writeVersions},
    {"Validity", writeValidity},
    {"Environment", writeEnvironment},
};

constexpr Section kUnprovenSections[] = {
    {nullptr, writeUnprovenSummary},
    {"Steps to reproduce", writeSource},
    {nullptr, writeCommands},
    {"What differs", writeResults},
    {"What is not ruled out", writeOpenQuestions},
    {"Versions and workaround", writeVersions},
    {"Environment", writeEnvironment},
};

/// With its comma. A program for the host has no part in NVPTX.
std::string_view labelOfPart(const Facts& facts) {
  const Case& subject = facts.bench.subject();
  switch (facts.findings.blame.part) {
    case Blame::Part::FrontEnd: return ", clang:codegen";
    case Blame::Part::Optimiser: return ", llvm:optimizations";
    default: return subject.launch || subject.has(Lang::Cuda) ? ", backend:NVPTX" : "";
  }
}

/// The tracker's own fields, for the user to copy.
std::string fieldsOf(const Facts& facts, Vendor vendor) {
  const Blame& blame = facts.findings.blame;
  const bool crashes = facts.bench.failure() == Failure::Crash,
             complains = facts.bench.failure() == Failure::Message;
  const bool isOffloaded = blame.part == Blame::Part::Offloading;
  switch (vendor) {
    case Vendor::None: break;
    case Vendor::Nvidia:
      return fmt::format(
          "Area: {}. Type: {}. Reproducible: {}.",
          blame.stage ? "compiler, " + code(plainName(blame.program)) : "CUDA driver",
          crashes     ? "compiler crash"
          : complains ? "wrong diagnostic"
                      : "wrong code",
          facts.bench.judgement().rate.flaky() ? "sometimes" : "always");
    case Vendor::Llvm:
      return fmt::format("Labels: {}{}.",
                         crashes     ? "crash"
                         : complains ? "rejects-valid"
                                     : "miscompilation",
                         labelOfPart(facts));
    case Vendor::Gcc:
      return fmt::format("Component: {}. Version: {}. Keywords: {}{}.{}",
                         isOffloaded ? "target" : "middle-end",
                         blame.version.empty() ? "unknown" : blame.version,
                         crashes     ? "ice-on-valid-code"
                         : complains ? "rejects-valid"
                                     : "wrong-code",
                         offload::uses(offload::Model::OpenAcc, facts.bench.subject()) ? ", openacc"
                         : offload::uses(offload::Model::OpenMp, facts.bench.subject()) ? ", openmp"
                                                                                        : "",
                         isOffloaded ? " Target: nvptx." : "");
  }
  return "";
}

/// The first line of GCC that either side comes to, if there is one.
std::optional<Words> gccCommand(const Bench& bench) {
  for (const Side* side : {&bench.suspect(), &bench.control()})
    for (const Words& driver : side->drivers)
      if (kindOfProgram(driver[0]) == Family::Kind::Gcc)
        return CompilerLine(substitute(driver, kCaseFolder, bench.subject().setup->folder.native()))
            .without(
                {CompilerLine::Role::Input, CompilerLine::Role::Output, CompilerLine::Role::Stop})
            .words();
  return std::nullopt;
}

/// Adds what GCC asks of every report: the output of gcc -v, and the preprocessed sources.
void addGccDetails(const Facts& facts, Document& document, Files& files) {
  const std::optional<Words> gcc = gccCommand(facts.bench);
  if (!gcc)
    return;
  const TemporaryFolder top;
  const fs::path& directory = facts.bench.subject().setup->directory;
  const fs::path folder = top / directory;
  writeFiles(top.path(), facts.reproducer.files);
  const auto run = [&](Words words) {
    return runToEnd({std::move(words), folder, {{"LC_ALL", "C"}}}, Seconds(60));
  };
  std::vector<std::string> attached;
  for (const std::string& source : facts.reproducer.sources) {
    const std::string_view extension = kindOf(source).preprocessed;
    const std::string name = fs::path(source).replace_extension(extension);
    Words words = completeCommand(*gcc, Goal::Program, {source}, name);
    words.emplace_back("-E");
    const bool isMade = !extension.empty() && run(words).succeeded() && fs::exists(folder / name);
    if (isMade)
      files[normal(directory / name)] = {Blob(readFile(folder / name))};
    attached.push_back(code(isMade ? name : source));
  }
  document.heading(plainName(gcc->at(0)) + " -v");
  document.listing("", run({gcc->at(0), "-v"}).errors);
  document.paragraph(
      {fmt::format("Attached, preprocessed where that applies: {}.", listOf(attached))});
}

}  // namespace

std::optional<Vendor> vendorNamed(std::string_view name) {
  const std::map<std::string_view, Vendor> vendors = {
      {"nvidia", Vendor::Nvidia}, {"llvm", Vendor::Llvm}, {"gcc", Vendor::Gcc}};
  const auto vendor = vendors.find(name);
  return vendor == vendors.end() ? std::nullopt : std::optional(vendor->second);
}

Form fillInForm(const Facts& facts, Vendor vendor) {
  Form form{titleOf(facts.bench, facts.findings, facts.evidence.shape)};
  Document document;
  document.title(form.title);
  const bool isProven = facts.bench.isProven();
  if (isProven)
    document.paragraph({fieldsOf(facts, vendor)});
  for (const auto& [heading, write] : isProven ? llvm::ArrayRef(kSections) : kUnprovenSections) {
    Document section;
    write(facts, section);
    if (heading && !section.empty())
      document.heading(heading);
    document.append(section);
  }
  if (!facts.evidence.appendix.empty()) {
    document.heading("Appendix");
    document.append(facts.evidence.appendix);
  }
  form.files["report.md"] = {Blob(document.markdown())};
  if (vendor == Vendor::Gcc) {
    addGccDetails(facts, document, form.files);
    form.files["bugzilla.txt"] = {Blob(document.plainText())};
  }
  return form;
}

std::string howToFile(Vendor vendor, const std::string& title, const fs::path& folder) {
  switch (vendor) {
    case Vendor::None: break;
    case Vendor::Nvidia:
      return fmt::format(
          "To file it, paste {} into https://developer.nvidia.com/nvidia_bug/add and attach the "
          "folder.",
          (folder / "report.md").native());
    case Vendor::Llvm:
      return "To file it, run this and attach the folder to the issue:\n  " +
             joinCommandLine({"gh", "issue", "create", "--repo", "llvm/llvm-project", "--title",
                              title, "--body-file", folder / "report.md"});
    case Vendor::Gcc:
      return fmt::format(
          "To file it, paste {} into https://gcc.gnu.org/bugzilla/enter_bug.cgi?product=gcc and "
          "attach the files that it names.",
          (folder / "bugzilla.txt").native());
  }
  return "The fault is in no vendor's compiler; --for nvidia|llvm|gcc picks a form all the same.";
}

}  // namespace gpu_reduce::report
