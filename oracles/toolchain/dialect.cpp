#include "oracles/toolchain/dialect.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/compiler.h"
#include "oracles/toolchain/nvcc.h"
#include "oracles/toolchain/targets.h"
#include "oracles/toolchain/translations.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using llvm::StringRef;
using Role = CompilerLine::Role;
using Part = CompilerLine::Part;
using Kind = Family::Kind;

/// What cicc is told, and the flag that stands for it here. A side that may approximate, or flush
/// small numbers, does so by right, so these count on either side.
constexpr std::pair<StringRef, StringRef> kApproximations[] = {
    {"-ftz=1", "-fgpu-flush-denormals-to-zero"},
    {"-prec_div=0", "--prec-div=false"},
    {"-prec_sqrt=0", "--prec-sqrt=false"},
    {"-fast-math", "--use_fast_math"},
    {"", "-fgpu-approx-transcendentals"}};

struct Dialect {
  Flags flags;
  Words unknown;
};

/// Those that every compiler spells alike. False for any other part.
bool addCommon(const Part& part, Flags& flags) {
  if (part.role == Role::Macro || part.role == Role::Include || part.option == "-std=" ||
      part.option == "--cuda-path=")
    flags.words.push_back(part.option + part.value);
  else if (part.option != "-Wp,")
    return part.role != Role::Other && part.role != Role::Level && part.role != Role::Target &&
           part.role != Role::Language;
  for (const StringRef flag : llvm::split(part.option == "-Wp," ? part.value : "", ','))
    if (flag.starts_with("-D") || flag.starts_with("-U") || flag.starts_with("-I"))
      flags.words.push_back(flag.str());
  return true;
}

Dialect ownDialect(const CompilerLine& line) {
  Dialect dialect{{line.program()}};
  for (const Part& part : line.parts)
    if (!addCommon(part, dialect.flags))
      llvm::append_range(dialect.flags.words, part.words);
  return dialect;
}

Dialect translatedDialect(const CompilerLine& line) {
  Dialect dialect;
  for (const Part& part : line.parts) {
    if (addCommon(part, dialect.flags) || part.role == Role::Language)
      continue;
    if (part.role == Role::Target && StringRef(part.value).starts_with("sm_"))
      dialect.flags.words.push_back("--cuda-gpu-arch=" + part.value);
    else if (const std::optional<Words> words = translated(part))
      llvm::append_range(dialect.flags.words, *words);
    else if (part.role != Role::Target)
      dialect.unknown.push_back(joinCommandLine(part.words));
  }
  return dialect;
}

/// Nothing if nvcc does not say.
std::optional<Dialect> nvccDialect(const CompilerLine& line, const Environment& variables,
                                   const std::stop_token& stop) try {
  static const RE2 top(R"((?m)^#\$ TOP=(.*)$)", RE2::Latin1),
      preprocessor(R"((?m)^#\$ (.* -D__CUDA_ARCH__=.* -E .*)$)", RE2::Latin1),
      compiler(R"((?m)^#\$ \S*cicc"? (.*-arch compute_(\w+).*)$)", RE2::Latin1),
      builtIn(
          R"(-D(__CUDA_ARCH__=.*|__CUDACC__|CUDA_DOUBLE_MATH_FUNCTIONS)|--include=cuda_runtime\.h)");
  Words command =
      line.without({Role::Input, Role::Output, Role::Stop, Role::Language, Role::Link}).words();
  std::erase_if(command, [](const std::string& word) {
    return RE2::FullMatch(word, "--?(cubin|fatbin|ptx)");
  });
  llvm::append_values(command, "-c", "k.cu");
  const std::string steps = dryRun(command, variables, stop);
  std::string toolkit, hostLine, deviceLine, architecture;
  if (!RE2::PartialMatch(steps, top, &toolkit) ||
      !RE2::PartialMatch(steps, preprocessor, &hostLine) ||
      !RE2::PartialMatch(steps, compiler, &deviceLine, &architecture))
    return std::nullopt;

  Words host = splitCommandLine(hostLine);
  std::erase(host, "-E");
  Dialect dialect = translatedDialect(CompilerLine(host));
  Words& flags = dialect.flags.words;
  std::erase_if(flags, [&](StringRef flag) {
    return flag.contains(toolkit) || RE2::FullMatch(flag.str(), builtIn);
  });
  llvm::append_values(flags, "--cuda-path=" + normal(toolkit).native(),
                      "--cuda-gpu-arch=sm_" + architecture);
  for (const auto& [theirs, ours] : kApproximations)
    if (llvm::is_contained(splitCommandLine(deviceLine), theirs))
      flags.push_back(ours.str());
  for (const Part& part : line.parts)
    if (part.role == Role::Other && part.option != "-std=" && !isKnownToNvcc(part) &&
        !llvm::is_contained(host, part.words[0]))
      dialect.unknown.push_back(joinCommandLine(part.words));
  return dialect;
} catch (const Error&) {
  return std::nullopt;
}

bool isGccOrClang(const CompilerLine& line) {
  return llvm::is_contained({Kind::Gcc, Kind::Clang}, kindOfProgram(line.program()));
}

bool mentions(const Case& subject, StringRef word) {
  const RE2 pattern("\\b" + RE2::QuoteMeta(word.str()) + "\\b", RE2::Latin1);
  const auto has = [&](const Blob& text) {
    return RE2::PartialMatch({text.data(), text.size()}, pattern);
  };
  return llvm::any_of(subject.sources, [&](const Source& source) { return has(source.text); }) ||
         llvm::any_of(subject.setup->included,
                      [&](const auto& entry) { return has(entry.second.content); });
}

/// The line by which a side compiles a source, or else any. That of a known compiler, if it has
/// one.
std::optional<CompilerLine> lineFor(const Side& side, const Source& source) {
  if (!side.watched) {
    if (side.drivers.empty() && (side.compile.empty() || isBuild(side)))
      return std::nullopt;
    return CompilerLine(side.drivers.empty() ? splitCommandLine(side.compile[0]) : side.drivers[0]);
  }
  const std::vector<WatchedBuild::Line>& lines = side.watched->lines;
  auto line = llvm::find_if(
      lines, [&](const auto& any) { return llvm::is_contained(any.step.units, source.path); });
  line = line == lines.end() ? lines.begin() : line;
  return line == lines.end() ? std::nullopt : std::optional(line->driver.value_or(line->moved));
}

/// What the line makes of a unit, whatever its name says.
const SourceKind* kindUnder(const CompilerLine& line, const Source& source) {
  constexpr std::pair<StringRef, const char*> kNames[] = {
      {"cu", "a.cu"}, {"cuda", "a.cu"}, {"c++", "a.cpp"}, {"c", "a.c"}};
  if (source.kind->isHeader || !(source.isCFamily() || source.is(Lang::Text)))
    return source.kind;
  for (const std::string& language : line.valuesOf(Role::Language))
    for (const auto& [name, example] : kNames)
      if (language == name && kindOf(example).language != source.kind->language)
        return &kindOf(example);
  const bool isCxxCompiler =
      fs::path(line.program()).filename().native().find("++") != std::string::npos;
  return isCxxCompiler && source.is(Lang::C) ? &kindOf("a.cpp") : source.kind;
}

class Reader {
 public:
  Reader(const Case& subject, std::stop_token stop) : subject_(subject), stop_(std::move(stop)) {}

  const Dialect& dialectOf(const Side& side, const Source& source) {
    const std::optional<CompilerLine> line = lineFor(side, source);
    const Words words = line ? line->without({Role::Input, Role::Output}).words() : Words();
    const auto [entry, isNew] = dialects_.try_emplace({side.name, words});
    if (isNew && line)
      entry->second =
          read(side, CompilerLine(substitute(words, kCaseFolder, subject_.setup->folder.native())));
    return entry->second;
  }

 private:
  Dialect read(const Side& side, const CompilerLine& given) const {
    const Environment variables = subject_.setup->variablesOf(side);
    const CompilerLine line = forOneGpu(given, subject_.setup->capability);
    const Family* family = familyOf(line.program());
    std::optional<Dialect> dialect;
    if (isGccOrClang(line) && !subject_.has(Lang::Cuda))
      dialect = ownDialect(line);
    else if (family && family->kind == Kind::Nvcc)
      dialect = nvccDialect(line, variables, stop_);
    if (!dialect)
      dialect = translatedDialect(line);
    for (const std::string& macro :
         family && dialect->flags.compiler.empty() ? family->macros : Words())
      if (mentions(subject_, macro))
        dialect->unknown.push_back("-D" + macro);
    if (variables.contains("CPATH"))
      for (const StringRef folder : llvm::split(variables.at("CPATH"), ':'))
        dialect->flags.words.push_back("-I" + folder.str());
    return *dialect;
  }

  const Case& subject_;
  std::stop_token stop_;
  std::map<std::pair<std::string, Words>, Dialect> dialects_;
};

/// The good side, unless the bad side's compiler is better understood.
const Side& sideToFollow(const Case& subject) {
  const auto rank = [&](const Side& side) {
    const std::optional<CompilerLine> line = lineFor(side, subject.sources[0]);
    return std::tuple(line && isGccOrClang(*line) && !subject.has(Lang::Cuda),
                      !side.drivers.empty(), line.has_value());
  };
  const Setup& setup = *subject.setup;
  return rank(setup.bad) > rank(setup.good) ? setup.bad : setup.good;
}

Words librariesOf(const Case& subject, const Side& side) {
  std::optional<CompilerLine> link = lineFor(side, subject.sources[0]);
  if (link && side.watched)
    link = side.watched->lines.back().driver.value_or(side.watched->lines.back().moved);
  const auto isBuilt = [&](const Part& part) {
    return side.watched && llvm::any_of(side.watched->lines, [&](const WatchedBuild::Line& line) {
             const fs::path output = line.step.output;
             return output == part.value || part.isUnit() || part.value.ends_with(".o") ||
                    output.filename().native().starts_with("lib" + part.value + ".");
           });
  };
  Words libraries;
  for (const Part& part : link ? link->parts : std::vector<Part>())
    if ((part.role == Role::Link || part.role == Role::Input) && !isBuilt(part) &&
        part.value != "{in}" && part.option != "-static")
      llvm::append_range(libraries, part.option == "-l" || part.option == "-L"
                                        ? Words{part.option + part.value}
                                        : part.words);
  return substitute(libraries, kCaseFolder, subject.setup->folder.native());
}

}  // namespace

Case withFlags(Case subject, const std::stop_token& stop) {
  if (subject.sources[0].is(Lang::Ptx) || subject.sources[0].is(Lang::Ir))
    return subject;
  for (Source& source : subject.sources)
    if (const std::optional<CompilerLine> line = lineFor(sideToFollow(subject), source))
      source.kind = kindUnder(*line, source);

  Setup setup = *subject.setup;
  const Side& side = sideToFollow(subject);
  const Side& other = &side == &subject.setup->good ? subject.setup->bad : subject.setup->good;
  Reader reader(subject, stop);
  std::set<std::string> unknown, unknownOfOther;
  for (Source& source : subject.sources) {
    const Dialect& dialect = reader.dialectOf(side, source);
    source.flags = dialect.flags;
    unknown.insert(dialect.unknown.begin(), dialect.unknown.end());
    for (const std::string& flag :
         other.drivers.empty() ? Words() : reader.dialectOf(other, source).unknown)
      if (!unknown.contains(flag) && !flag.starts_with("-D"))
        unknownOfOther.insert(flag);
    for (const StringRef flag : llvm::make_second_range(kApproximations))
      if (source.is(Lang::Cuda) && !source.flags.has(flag) &&
          reader.dialectOf(other, source).flags.has(flag))
        source.flags.words.push_back(flag.str());
  }
  setup.unknownFlags = {unknown.begin(), unknown.end()};
  setup.unknownFlagsOfOther = {unknownOfOther.begin(), unknownOfOther.end()};
  setup.libraries = librariesOf(subject, side);
  return subject.with(std::move(setup));
}

Flags flagsOfSide(const Case& subject, const Side& side, const Source& source,
                  const std::stop_token& stop) {
  return Reader(subject, stop).dialectOf(side, source).flags;
}

Words macrosThatDiffer(const Case& subject) {
  const auto macrosOf = [](const Side& side) {
    std::set<std::string> macros;
    for (const Words& driver : side.drivers)
      for (const std::string& macro : CompilerLine(driver).valuesOf(Role::Macro))
        macros.insert(StringRef(macro).contains('=') ? macro : macro + "=1");
    return macros;
  };
  const Setup& setup = *subject.setup;
  Words differing, names;
  if (!setup.good.drivers.empty() && !setup.bad.drivers.empty())
    std::ranges::set_symmetric_difference(macrosOf(setup.good), macrosOf(setup.bad),
                                          std::back_inserter(differing));
  for (const std::string& macro : differing)
    if (const std::string name = macro.substr(0, macro.find('='));
        !llvm::is_contained(names, name) && mentions(subject, name))
      names.push_back(name);
  return names;
}

Words flagsThatChangeResults(const Setup& setup) {
  static const RE2 licence(
      "-f(fast-math|unsafe-math-optimizations|finite-math-only|associative-math|reciprocal-math|"
      "no-signed-zeros|no-honor-.*|approx-func|cx-limited-range|allow-store-data-races|fp-model="
      "fast|"
      "no-protect-parens)|-Ofast|--?enable-(unsafe|no-.*)-fp-math|--?restrict|-Mfprelaxed.*|-gpu=.*"
      "fastmath.*");
  static const RE2 meaning(
      "-f(unsigned-char|short-.*|pack-struct.*|default-.*|real-.*|integer-.*|convert=.*|"
      "single-precision-constant)|-m32");
  std::set<std::string> found, meanings[2];
  for (const auto& [index, side] : llvm::enumerate(std::array{&setup.good, &setup.bad})) {
    std::vector<Words> lines = side->drivers;
    for (const std::string& line : side->compile)
      lines.push_back(splitCommandLine(line));
    for (const Words& line : lines)
      for (const std::string& word : line)
        for (const std::string& flag :
             word == "-r8" || word == "-i8" ? *translated({.words = {word}}) : Words{word})
          if (RE2::FullMatch(flag, licence))
            found.insert(flag);
          else if (RE2::FullMatch(flag, meaning))
            meanings[index].insert(flag);
  }
  if (!setup.good.drivers.empty() && !setup.bad.drivers.empty())
    std::ranges::set_symmetric_difference(meanings[0], meanings[1],
                                          std::inserter(found, found.end()));
  return {found.begin(), found.end()};
}

bool mayHaveFlag(const Side& side, const char* pattern) {
  const RE2 start(std::string("^") + pattern);
  const auto has = [&](const Words& driver) {
    return llvm::any_of(driver, [&](const std::string& word) {
      return RE2::PartialMatch(word.substr(word.starts_with("-Xcompiler=") ? 11 : 0), start);
    });
  };
  return side.drivers.empty() ? !side.compile.empty() : llvm::any_of(side.drivers, has);
}

bool hasUnifiedMemory(const Side& side) {
  bool isUnified = false;
  for (const Words& driver : side.drivers) {
    for (StringRef word : driver) {
      if (!word.consume_front("-gpu=") && !word.consume_front("-ta="))
        continue;
      for (StringRef choice : llvm::split(word, ',')) {
        choice.consume_front("tesla:");
        choice.consume_front("mem:");
        choice = choice.split(':').first;
        if (llvm::is_contained({"managed", "unified", "deepcopy"}, choice))
          isUnified = true;
        else if (llvm::is_contained({"nomanaged", "nounified", "separate"}, choice))
          isUnified = false;
      }
    }
  }
  return isUnified;
}

}  // namespace gpu_reduce
