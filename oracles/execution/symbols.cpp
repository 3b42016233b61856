#include "oracles/execution/symbols.h"

#include <elf.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Demangle/Demangle.h>
#include <re2/re2.h>

#include <cstdlib>
#include <functional>
#include <memory>

#include "languages/ptx/parser.h"
#include "oracles/toolchain/artifact.h"
#include "oracles/toolchain/families.h"
#include "oracles/toolchain/fatbin.h"
#include "support/unpack.h"

namespace gpu_reduce {
namespace {

using Demangler = llvm::ItaniumPartialDemangler;

/// With -rdc, nvcc puts the unit's name, with its length, before a static symbol.
std::string withoutUnit(const std::string& symbol) {
  llvm::StringRef rest = symbol;
  size_t length = 0;
  return rest.consume_front("__nv_static_") && !rest.consumeInteger(10, length)
             ? rest.substr(length + 2).str()
             : symbol;
}

std::string partOf(const std::string& given, char* (Demangler::*part)(char*, size_t*) const) {
  std::string symbol = withoutUnit(given);
  Demangler demangler;
  if (demangler.partialDemangle(symbol.c_str()))
    return symbol;
  if (!demangler.isFunction())
    return llvm::demangle(symbol);
  const std::unique_ptr<char, void (*)(void*)> text((demangler.*part)(nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

/// Without blanks, casts, and the suffixes of numbers.
std::string plain(std::string name) {
  static const RE2 suffix(R"(\b(\d+)[uUlL]+\b)"), rest(R"(\s+|\([\w: ]+\))");
  RE2::GlobalReplace(&name, suffix, "\\1");
  RE2::GlobalReplace(&name, rest, "");
  return substitute(substitute(substitute(name, "true", "1"), "false", "0"), "unsignedint",
                    "unsigned");
}

/// Like portableName, but lambdas keep their numbers.
std::string withoutBuild(const std::string& symbol) {
  // These namespaces name the unit, the targets, or a library's configuration.
  static const RE2 ofBuild(
      R"(\b(_INTERNAL_|CUB_\d|THRUST_\d|_V_\d)\w*::|\b__\d::|\(anonymous namespace\)::)");
  std::string name = partOf(symbol, &Demangler::getFunctionName);
  // Each part of a variable's symbol is the whole.
  if (const std::string parameters = partOf(symbol, &Demangler::getFunctionParameters);
      parameters != name)
    name += parameters;
  RE2::GlobalReplace(&name, ofBuild, "");
  return name;
}

Elf64_Shdr sectionAt(std::string_view file, size_t index) {
  return unpack<Elf64_Shdr>(file, unpack<Elf64_Ehdr>(file, 0).e_shoff + index * sizeof(Elf64_Shdr));
}

std::string_view contentOf(std::string_view file, const Elf64_Shdr& section) {
  return file.substr(std::min<uint64_t>(section.sh_offset, file.size()), section.sh_size);
}

std::string_view stringAt(std::string_view table, size_t offset) {
  const std::string_view rest = table.substr(std::min(offset, table.size()));
  return rest.substr(0, rest.find('\0'));
}

std::string_view nameOfSection(std::string_view file, size_t index) {
  return stringAt(contentOf(file, sectionAt(file, unpack<Elf64_Ehdr>(file, 0).e_shstrndx)),
                  sectionAt(file, index).sh_name);
}

}  // namespace

bool isCalled(const std::string& symbol, const std::string& name) {
  const std::string whole = plain(nameInSource(symbol)), wanted = plain(name);
  return whole == wanted || whole.ends_with("::" + wanted) || baseName(symbol) == name;
}

std::string demangled(const std::string& symbol) { return llvm::demangle(withoutUnit(symbol)); }

std::string nameInSource(const std::string& symbol) {
  return substitute(partOf(symbol, &Demangler::getFunctionName), "(anonymous namespace)::", "");
}

std::string baseName(const std::string& symbol) {
  return partOf(symbol, &Demangler::getFunctionBaseName);
}

std::string portableName(const std::string& symbol) {
  static const RE2 lambda(R"(\$_\d+|'lambda\d*'(\([^()]*\))?)");
  std::string name = withoutBuild(symbol);
  RE2::GlobalReplace(&name, lambda, "");
  return plain(name);
}

Symbols::Symbols(const ptx::Module& module) {
  for (const ptx::Function& function : module.functions)
    if (function.isKernel && function.isDefined)
      kernels.emplace_back(function.name);
  for (const ptx::Variable& variable : module.variables)
    if ((variable.space == ptx::Space::Global || variable.space == ptx::Space::Const) &&
        !variable.function && !variable.isExtern)
      variables.emplace_back(variable.name);
}

Symbols::Symbols(std::string_view cubin) {
  constexpr unsigned kIsEntry = 0x10;
  const std::string_view table = sectionOf(cubin, ".symtab"), names = sectionOf(cubin, ".strtab");
  for (size_t offset = 0; offset < table.size(); offset += sizeof(Elf64_Sym)) {
    const auto symbol = unpack<Elf64_Sym>(table, offset);
    const std::string_view section = nameOfSection(cubin, symbol.st_shndx);
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & kIsEntry) != 0 && symbol.st_shndx != SHN_UNDEF)
      kernels.emplace_back(stringAt(names, symbol.st_name));
    if (type != STT_SECTION && (section.starts_with(".nv.global") || section == ".nv.constant3"))
      variables.emplace_back(stringAt(names, symbol.st_name));
  }
}

Symbols symbolsOf(const Blob& image) {
  const Format format = formatOf(image.view());
  if (format != Format::Fatbin)
    return format == Format::Ptx ? Symbols(ptx::parse(image)) : Symbols(image.view());
  // A symbol has one name for all architectures, and a cubin is the quicker to read.
  const std::vector<FatbinMember> members = membersOf(image.view());
  if (members.empty())
    return Symbols(image.view());
  const FatbinMember newest = std::ranges::max(members, {}, [](const FatbinMember& member) {
    return std::pair(!member.isPtx(), member.entry.architecture);
  });
  std::string content = newest.content();
  if (newest.isPtx())
    content.erase(content.find_last_not_of('\0') + 1);
  return symbolsOf(Blob(std::move(content)));
}

std::vector<std::string> symbolsCalled(const std::string& name,
                                       const std::vector<std::string>& symbols) {
  if (llvm::is_contained(symbols, name))
    return {name};
  const std::string numbered = withoutBuild(name), portable = portableName(name);
  const auto upToParameters = [](const std::string& text) {
    return text.substr(0, text.rfind('('));
  };
  const std::function<bool(const std::string&)> matches[] = {
      [&](const std::string& symbol) { return withoutBuild(symbol) == numbered; },
      [&](const std::string& symbol) { return portableName(symbol) == portable; },
      [&](const std::string& symbol) { return isCalled(symbol, name); },
      // The types of parameters may be spelt by expressions, which compilers mangle differently.
      [&](const std::string& symbol) {
        return upToParameters(portableName(symbol)) == upToParameters(portable);
      },
  };
  std::vector<std::string> found;
  for (const auto& isMatch : matches)
    if (found.empty())
      llvm::copy_if(symbols, std::back_inserter(found), isMatch);
  return found;
}

Launch withSymbols(Launch launch, const Symbols& symbols) {
  const std::vector<std::string> kernels =
      launch.kernel.empty() ? symbols.kernels : symbolsCalled(launch.kernel, symbols.kernels);
  if (kernels.size() == 1)
    launch.kernel = kernels[0];
  for (Argument& argument : launch.arguments) {
    if (argument.role != Argument::Role::Variable)
      continue;
    const std::vector<std::string> found = symbolsCalled(argument.variable, symbols.variables);
    if (found.size() == 1)
      argument.variable = found[0];
    else
      argument.role = Argument::Role::Memory;
  }
  return launch;
}

std::string_view sectionOf(std::string_view file, std::string_view name) {
  const size_t count = file.starts_with(ELFMAG) ? unpack<Elf64_Ehdr>(file, 0).e_shnum : 0;
  for (size_t index = 0; index < count; ++index)
    if (nameOfSection(file, index) == name)
      return contentOf(file, sectionAt(file, index));
  return {};
}

}  // namespace gpu_reduce
