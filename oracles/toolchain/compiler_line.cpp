#include "oracles/toolchain/compiler_line.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

#include "reducer/case_reader.h"
#include "support/error.h"
#include "support/source.h"

namespace gpu_reduce {
namespace {

using llvm::StringRef;
using Role = CompilerLine::Role;
using Part = CompilerLine::Part;

/// How an option takes its value. Any that has one takes it as the next word, or after `=`.
enum class Value : uint8_t { None, Apart, Joined };

struct Spelling {
  StringRef names;  ///< With spaces between.
  Role role;
  Value value;
  StringRef option = "";  ///< By default the name as it was written.
};

/// The first that fits counts.
constexpr Spelling kSpellings[] = {
    {"-o --output-file", Role::Output, Value::Apart, "-o"},
    {"-c --compile -dc --device-c -dw --device-w", Role::Stop, Value::None},
    {"-MD -MMD -MP --generate-dependencies-with-compile", Role::Dependency, Value::None},
    {"-MF -MT -MQ --dependency-output --dependency-target-name", Role::Dependency, Value::Joined},
    {"-x --x", Role::Language, Value::Apart, "-x"},
    {"-D --define-macro", Role::Macro, Value::Joined, "-D"},
    {"-U --undefine-macro", Role::Macro, Value::Joined, "-U"},
    {"-I --include-path", Role::Include, Value::Joined, "-I"},
    {"-isystem --system-include", Role::Include, Value::Joined, "-isystem"},
    {"-iquote -idirafter", Role::Include, Value::Joined},
    {"-include --include --pre-include", Role::Include, Value::Apart, "--include="},
    {"-J", Role::Modules, Value::Joined},
    {"-module -module-dir", Role::Modules, Value::Apart, "-J"},
    {"-lineinfo -link -lib -lto -ltoir", Role::Other, Value::None},
    {"-L --library-path", Role::Link, Value::Joined, "-L"},
    {"-l --library", Role::Link, Value::Joined, "-l"},
    {"-Wl,", Role::Link, Value::Joined},
    {"-Wp,", Role::Other, Value::Joined},
    {"-Xlinker --linker-options", Role::Link, Value::Apart},
    {"-rdynamic -static -shared", Role::Link, Value::None},
    {"--opt-level --optimize", Role::Level, Value::Apart},
    {"-arch --gpu-architecture --gpu-name --cuda-gpu-arch --offload-arch -mcpu", Role::Target,
     Value::Apart, "-arch="},
    {"-code --gpu-code", Role::Target, Value::Apart, "-code="},
    {"-gencode --generate-code", Role::Target, Value::Apart, "-gencode="},
    {"-std --std", Role::Other, Value::Apart, "-std="},
    {"--cuda-path", Role::Other, Value::Apart, "--cuda-path="},
    {"-optf --options-file", Role::Other, Value::Apart, "@"},
    {"-Xcompiler --compiler-options -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xcicc "
     "-Xcudafe -Xfatbin -Xarchive -Xclang -Xflang -Xassembler -Xpreprocessor -Xcuda-ptxas -mllvm "
     "-Xopenmp-target -Xoffload-linker -Xarch_device "
     "-ccbin --compiler-bindir -maxrregcount --maxrregcount -t --threads -rdc "
     "--relocatable-device-code -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt -fmad "
     "--fmad "
     "-default-stream --default-stream -cudart --cudart -odir --output-directory -keep-dir "
     "--keep-dir -diag-suppress --diag-suppress -diag-error --diag-error -diag-warn --diag-warn "
     "--Werror -m --machine -target --param -imacros -isysroot --sysroot -B -tp -load "
     "-fintrinsic-modules-path",
     Role::Other, Value::Apart},
};

bool isInput(StringRef word) {
  static const RE2 product(R"(.*\.(o|obj|a|so(\.\d+)*|bc|cubin))", RE2::Latin1);
  return word == "{in}" || word == "-" || Source(word.str()).isUnit() ||
         RE2::FullMatch(word.str(), product);
}

/// Takes the part that starts at `index`, and leaves that at its last word.
Part partAt(const Words& words, size_t& index) {
  const StringRef word = words[index];
  if (index == 0 || !word.starts_with("-") || word == "-")
    return {index > 0 && isInput(word) ? Role::Input : Role::Program, {word.str()}, "", word.str()};
  for (const Spelling& spelling : kSpellings) {
    for (const StringRef name : llvm::split(spelling.names, ' ')) {
      StringRef rest = word;
      if (!rest.consume_front(name))
        continue;
      Part part{
          spelling.role, {word.str()}, (spelling.option.empty() ? name : spelling.option).str()};
      if (spelling.value != Value::None && rest.empty() && index + 1 < words.size())
        part.value = part.words.emplace_back(words[++index]);
      else if (spelling.value != Value::None &&
               (rest.consume_front("=") ||
                (spelling.value == Value::Joined && !name.starts_with("--"))))
        part.value = rest;
      else if (!rest.empty())
        continue;
      return part;
    }
  }
  static const RE2 level(R"(-O(\d|s|z|g|fast)?)");
  return {RE2::FullMatch(word.str(), level) ? Role::Level : Role::Other, {word.str()}, word.str()};
}

}  // namespace

Part Part::with(const std::string& other) const {
  Part part{role, {option + other}, option, other};
  if (role == Role::Output || option == "-isystem")
    part.words = {option, other};
  else if (option == "--include=")
    part.words = {"-include", other};
  return part;
}

bool Part::isPath() const {
  return llvm::is_contained({Role::Input, Role::Output, Role::Include, Role::Modules}, role) ||
         option == "-L";
}

bool Part::isUnit() const { return role == Role::Input && Source(value).isUnit(); }

CompilerLine::CompilerLine(const Words& words) {
  for (size_t index = 0; index < words.size(); ++index)
    parts.push_back(partAt(words, index));
}

Words CompilerLine::words() const {
  Words all;
  for (const Part& part : parts)
    llvm::append_range(all, part.words);
  return all;
}

bool CompilerLine::has(Role role) const { return std::ranges::count(parts, role, &Part::role) > 0; }

Words CompilerLine::valuesOf(Role role) const {
  Words values;
  for (const Part& part : parts)
    if (part.role == role)
      values.push_back(part.value);
  return values;
}

CompilerLine CompilerLine::without(std::initializer_list<Role> roles) const {
  CompilerLine line = *this;
  std::erase_if(line.parts, [&](const Part& part) { return llvm::is_contained(roles, part.role); });
  return line;
}

CompilerLine CompilerLine::withPaths(const std::function<std::string(const Part&)>& rewrite) const {
  CompilerLine line = *this;
  for (Part& part : line.parts)
    if (const std::string path = part.isPath() ? rewrite(part) : part.value; path != part.value)
      part = part.with(path);
  return line;
}

CompilerLine CompilerLine::withPlainIncludes() const {
  Words plain;
  for (const Part& part : parts) {
    Words passed{"cc"}, others;
    for (const StringRef word : llvm::split(part.value, ','))
      passed.push_back(word.str());
    if (part.option != "-Xcompiler") {
      llvm::append_range(plain, part.words);
      continue;
    }
    for (const CompilerLine host(passed); const Part& inner : llvm::drop_begin(host.parts))
      llvm::append_range(inner.option == "-isystem" || inner.option == "-I" ? plain : others,
                         inner.words);
    if (!others.empty())
      llvm::append_values(plain, "-Xcompiler", llvm::join(others, ","));
  }
  return CompilerLine(plain);
}

Words withOptionFiles(Words words, const std::function<fs::path(const std::string&)>& locate) {
  constexpr unsigned kDeepest = 16;
  for (unsigned depth = 0; depth < kDeepest; ++depth) {
    Words expanded;
    for (const Part& part : CompilerLine(words).parts) {
      Words files;
      if (part.option == "@")
        llvm::append_range(
            files, llvm::map_range(llvm::split(part.value, ','), std::mem_fn(&StringRef::str)));
      else if (part.words[0].starts_with('@') && !expanded.empty())
        files = {part.words[0].substr(1)};
      else
        llvm::append_range(expanded, part.words);
      for (const std::string& file : files)
        llvm::append_range(expanded, splitCommandLine(normalised(readFile(locate(file)))));
    }
    if (expanded == words)
      return words;
    words = std::move(expanded);
  }
  throw Error("files of options may name each other at most {} deep", kDeepest);
}

}  // namespace gpu_reduce
