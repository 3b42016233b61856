#include "report/diagnose/tools.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/nvcc.h"
#include "oracles/toolchain/variation.h"
#include "support/command_line.h"
#include "support/error.h"
#include "support/process.h"

namespace gpu_reduce::report {
namespace {

std::string withProgram(const std::string& line, const std::string& program) {
  Words words = splitCommandLine(line);
  words[0] = program;
  return joinCommandLine(words);
}

}  // namespace

std::string programOf(std::string_view line) { return splitCommandLine(line).at(0); }

std::string compilerOf(const Side& side, size_t stage) {
  const std::string program = programOf(side.compile[stage]);
  const bool isWrapped =
      stage == 0 && kindOfProgram(program) == Family::Kind::Wrapper && !side.drivers.empty();
  return isWrapped ? side.drivers[0][0] : program;
}

const Family& toolOf(const Side& side, size_t stage) {
  static const Family script{.kind = Family::Kind::Script, .levels = {}};
  const Family* family = isBuild(side) ? nullptr : familyOf(compilerOf(side, stage));
  return family ? *family : script;
}

std::string plainName(std::string_view program) {
  std::string file = fs::path(program).filename();
  const Family* family = familyOf(program);
  if (!family)
    return file;
  llvm::StringRef longest;
  for (const llvm::StringRef name : llvm::split(family->names, ' '))
    if (name.size() > longest.size() && llvm::StringRef(file).contains(name))
      longest = name;
  return longest.str();
}

std::string versionOf(const std::string& program, const std::stop_token& stop) {
  static const RE2 number(R"((?:, V|version |\) |^nv\S+ )(\d+\.\d+[-.]\w+))");
  std::string version;
  try {
    if (familyOf(program))
      RE2::PartialMatch(
          llvm::StringRef(runToEnd({{program, "--version"}}, Seconds(20), stop).output)
              .trim()
              .str(),
          number, &version);
  } catch (const Error&) {
    return "";
  }
  return version;
}

Side firstStages(Side side, size_t count) {
  side.compile.resize(count);
  return side;
}

Side withFlags(Side side, size_t stage, std::string_view flags) {
  side.compile[stage] += fmt::format(" {}", flags);
  return side;
}

std::optional<Side> Change::appliedTo(Side side) const {
  if (kind == Kind::Variable) {
    const auto [name, value] = llvm::StringRef(text).split('=');
    side.environment[name.str()] = value;
    return side;
  }
  const auto line = llvm::find_if(side.compile, [&](const std::string& stage) {
    const auto isTarget = [&](const fs::path& program) {
      return program.filename() == fs::path(target).filename();
    };
    return isTarget(programOf(stage)) || isTarget(compilerOf(side, &stage - side.compile.data()));
  });
  if (line == side.compile.end())
    return std::nullopt;
  if (kind == Kind::Omission)
    side.compile.erase(line);
  else if (kind == Kind::Command)
    *line = text;
  else if (kind == Kind::Flag)
    *line += " " + text;
  else
    *line = kind == Kind::Level ? withLevel(*line, text) : withProgram(*line, text);
  return side;
}

}  // namespace gpu_reduce::report
