#include "oracles/toolchain/targets.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

namespace gpu_reduce {
namespace {

using Role = CompilerLine::Role;

/// Machine code or PTX, and the PTX that it is made from: sm_86 from compute_80.
struct Target {
  std::string from, code;

  bool isMachineCode() const { return code.starts_with("sm_"); }
  std::string version() const { return code.substr(code.find('_') + 1); }
  int number() const { return static_cast<int>(std::strtol(version().c_str(), nullptr, 10)); }

  bool runsOn(int capability) const {
    if (code.ends_with('a'))
      return number() == capability;
    return number() <= capability && (!isMachineCode() || number() / 10 == capability / 10);
  }
};

Words namesIn(const std::string& text) {
  static const RE2 name(R"(((?:sm|compute|lto)_\d+[af]?))");
  Words names;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, name, &one);)
    names.push_back(one);
  return names;
}

std::vector<Target> targetsOf(const CompilerLine& line) {
  std::vector<Target> targets;
  Words architectures, codes;
  for (const CompilerLine::Part& part : line.parts) {
    const Words names = part.role == Role::Target ? namesIn(part.value) : Words();
    if (part.option != "-gencode=")
      llvm::append_range(part.option == "-code=" ? codes : architectures, names);
    else
      for (size_t code = 1; code < names.size(); ++code)
        targets.push_back({names[0], names[code]});
  }
  for (const std::string& architecture : architectures)
    for (const std::string& code : codes.empty() ? Words{architecture} : codes)
      targets.push_back({architecture, code});
  return targets;
}

bool namesAll(const CompilerLine& line) {
  return llvm::any_of(line.valuesOf(Role::Target),
                      [](auto& value) { return value.starts_with("all"); });
}

}  // namespace

bool hasSeveralTargets(const CompilerLine& line) {
  return namesAll(line) || targetsOf(line).size() > 1;
}

bool makesOneCubin(const CompilerLine& line) {
  return !hasSeveralTargets(line) &&
         llvm::all_of(targetsOf(line), std::mem_fn(&Target::isMachineCode));
}

CompilerLine forOneGpu(CompilerLine line, int capability) {
  if (!hasSeveralTargets(line))
    return line;
  std::vector<Target> targets = targetsOf(line);
  if (namesAll(line))
    targets = {{fmt::format("compute_{}", capability), fmt::format("sm_{}", capability)}};
  // The driver takes machine code if any fits, and the newest of what fits.
  const Target best = std::ranges::max(targets, {}, [&](const Target& target) {
    const bool runs = target.runsOn(capability);
    return std::tuple(runs, target.isMachineCode(), runs ? target.number() : -target.number());
  });
  const auto first = std::ranges::find(line.parts, Role::Target, &CompilerLine::Part::role);
  const bool isClangs =
      first->words[0].starts_with("--cuda") || first->words[0].starts_with("--offload");
  const Words words = isClangs ? Words{"--offload-arch=" + best.code}
                      : best.from.ends_with("_" + best.version())
                          ? Words{"-arch=" + best.code}
                          : Words{"-gencode", fmt::format("arch={},code={}", best.from, best.code)};
  const size_t position = first - line.parts.begin();
  line = line.without({Role::Target});
  line.parts.insert(line.parts.begin() + position, {.words = words});
  return CompilerLine(line.words());
}

}  // namespace gpu_reduce
