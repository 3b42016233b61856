#include "languages/fortran/parser.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "languages/fortran/nesting.h"
#include "languages/fortran/symbols.h"
#include "support/channel.h"
#include "support/command_line.h"
#include "support/temporary_folder.h"
#include "support/wire.h"

namespace gpu_reduce::fortran {
namespace {

constexpr Seconds kPatience{60};
constexpr size_t kOutlineBudget = size_t{128} << 20;
constexpr int kUnlimitedColumns = 1'000'000;

bool isCudaFortran(llvm::StringRef text) {
  return llvm::any_of(std::array{"cudafor", "<<<", "attributes(", "!$cuf"},
                      [&](const char* mark) { return text.contains_insensitive(mark); });
}

/// The good side of such a program is often built without OpenMP.
bool offloadsWithOpenMp(llvm::StringRef text) { return text.contains_insensitive("$omp target"); }

/// `copy` stands for `base`, and holds the sources as they are now.
Request requestFor(const Source& file, const fs::path& copy, const fs::path& base) {
  Request request{.path = copy / file.path,
                  .isFixedForm = file.isFixedForm(),
                  .hasOpenMp = file.flags.has("-fopenmp") || offloadsWithOpenMp(file.text.view()),
                  .isCuda = isCudaFortran(file.text.view()),
                  .includeFolders = {base / fs::path(file.path).parent_path()}};
  for (llvm::StringRef flag : file.flags.words) {
    if (flag.consume_front("-D"))
      request.macros.push_back(flag.str());
    else if (flag.consume_front("-I"))
      llvm::append_values(request.includeFolders, copy / flag.str(), base / flag.str());
    else if (flag.consume_front("-ffixed-line-length-") &&
             (!llvm::to_integer(flag, request.columns) || request.columns <= 0))
      request.columns = kUnlimitedColumns;
  }
  if (file.flags.has("-fopenacc"))
    request.macros.emplace_back("_OPENACC=201711");
  if (file.flags.has("-fopenmp"))
    request.macros.emplace_back("_OPENMP=201511");
  if (!file.flags.compiler.empty())
    request.macros.emplace_back("__GFORTRAN__");
  return request;
}

}  // namespace

/// Flang reads from disk, so each worker has a folder for the files.
struct Parser::Worker {
  TemporaryFolder folder;
  Coprocess process{Command{{workerProgram("gpu-reduce-flang")}}};
};

Parser::Parser(fs::path base) : base_(std::move(base)), outlines_(kOutlineBudget) {}

Parser::~Parser() = default;

/// A crash repeats, but a worker may also have been killed, so a new one is asked once more.
Outline Parser::ask(const Source& file, const std::vector<Source>& files, bool isRetry) const {
  std::unique_ptr<Worker> worker;
  if (const std::lock_guard lock(mutex_); !idle_.empty() && !isRetry) {
    worker = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!worker)
    worker = std::make_unique<Worker>();
  // As deep as the real folder, since paths may lead up from it.
  const fs::path root = worker->folder / "root", copy = root / base_.relative_path();
  fs::remove_all(root);
  for (const Source& other : files)
    if (other.path == file.path || file.mayInclude(other))
      writeFile(copy / other.path, other.text.view());
  const Request request = requestFor(file, copy, base_);

  const Channel& channel = worker->process.channel();
  if (channel.send(wire::encoded(request)) && !channel.ready(kPatience))
    return {.problem = "the built-in Flang did not finish"};
  const std::optional<std::string> reply = channel.receive();
  if (!reply)
    return isRetry ? Outline{.problem = "the built-in Flang crashed"}
                   : ask(file, files, /*isRetry=*/true);

  auto outline = wire::decoded<Outline>(*reply);
  for (std::string& path : outline.includes)
    path = substitute(path, (copy / "").native(), (base_ / "").native());
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(worker));
  return outline;
}

std::shared_ptr<const Outline> Parser::outline(const Source& file,
                                               const std::vector<Source>& files) const {
  Hasher key;
  key.add(file.contextHash()).add(file.text.hash());
  for (const Source& other : files)
    if (file.mayInclude(other))
      key.add(other.path).add(other.text.hash());
  if (const auto known = outlines_.find(key.finish()))
    return *known;
  const auto outline = std::make_shared<const Outline>(ask(file, files));
  outlines_.insert(key.finish(), outline, sizeof(Token) * outline->tokens.size());
  return outline;
}

Program Parser::parse(const std::vector<Source>& files) const {
  Program program{.nodes = {Node()}};
  for (Index source = 0; source < files.size(); ++source) {
    if (!files[source].is(Lang::Fortran))
      program.unread.push_back({source, ""});
    else if (const auto parts = outline(files[source], files); !parts->problem.empty())
      program.unread.push_back({source, parts->problem});
    else
      append(program, *parts, source);
  }
  resolveNames(program);
  return program;
}

}  // namespace gpu_reduce::fortran
