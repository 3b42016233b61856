#include "oracles/trim/items.h"

#include <llvm/ADT/STLExtras.h>
#include <re2/re2.h>

#include "oracles/toolchain/compiler_line.h"
#include "oracles/toolchain/families.h"

namespace gpu_reduce {
namespace {

using Kind = Item::Kind;
using Role = CompilerLine::Role;

bool isRemovable(const CompilerLine::Part& part) {
  // Without -fno-strict-aliasing, a program may be undefined in a way that no guard sees. Without
  // -nocudainc and its kin, it needs a toolkit.
  static const RE2 kept(
      R"(.*\{(in|out)\}.*|--?ptx|--?cubin|-fopen(acc|mp)|-foffload=.*|-(acc|mp)(=.*)?|-gpu=cc\d+)"
      R"(|-fno-strict-aliasing|-no(cuda|gpu)(inc|lib))",
      RE2::Latin1);
  return !llvm::is_contained({Role::Program, Role::Output, Role::Stop, Role::Level, Role::Target},
                             part.role) &&
         !RE2::FullMatch(part.words.back(), kept);
}

/// A message is wrong only in the dialect that was asked for, and the options alone say which.
bool mayChooseDialect(const CompilerLine::Part& part) {
  return part.role == Role::Other || part.role == Role::Language;
}

std::vector<Item> itemsOf(const Side& side, bool keepsDialect) {
  std::vector<Item> items;
  for (const std::string& line : isBuild(side) ? Words() : side.compile)
    for (const CompilerLine::Part& part : CompilerLine(splitCommandLine(line)).parts)
      if (isRemovable(part) && !(keepsDialect && mayChooseDialect(part)))
        items.push_back({Kind::Option, part.words});
  for (const auto& [name, value] : side.environment)
    items.push_back({Kind::Variable, {name}});
  return items;
}

void remove(const Item& item, Side& side) {
  if (item.kind == Kind::Variable)
    side.environment.erase(item.words[0]);
  for (std::string& text : side.compile) {
    CompilerLine line(splitCommandLine(text));
    const auto isIt = [&](const CompilerLine::Part& part) {
      return part.words == item.words && isRemovable(part);
    };
    if (item.kind == Kind::Option && !isBuild(side) && std::erase_if(line.parts, isIt) > 0)
      text = joinCommandLine(line.words());
  }
}

}  // namespace

std::vector<Item> itemsOf(const Case& subject) {
  const Setup& setup = *subject.setup;
  const bool keepsDialect = !setup.message.empty();
  const std::vector<Item> good = itemsOf(setup.good, keepsDialect),
                          bad = itemsOf(setup.bad, keepsDialect);
  std::vector<Item> items;
  for (Item item : llvm::concat<const Item>(good, bad)) {
    if (!llvm::is_contained(good, item) || !llvm::is_contained(bad, item))
      item.side = llvm::is_contained(good, item) ? setup.good.name : setup.bad.name;
    if (!llvm::is_contained(items, item))
      items.push_back(std::move(item));
  }
  if (!setup.invocation.launcher.empty())
    items.push_back({Kind::Launcher, setup.invocation.launcher});
  for (const std::string& argument : setup.invocation.arguments)
    items.push_back({Kind::Argument, {argument}});
  if (isBuild(setup.good) || isBuild(setup.bad))
    return items;
  for (const auto& [name, file] : setup.invocation.files)
    items.push_back({Kind::File, {name}});
  for (const auto& [name, file] : setup.included)
    items.push_back({Kind::File, {name}});
  // The passes of one language leave the files of another.
  for (const Source& source : subject.sources)
    if (subject.sources.size() > 1 && (!subject.launch || &source != subject.sources.data()))
      items.push_back({Kind::Source, {source.path}});
  return items;
}

Case without(Case subject, const std::vector<Item>& items) {
  Setup setup = *subject.setup;
  for (const Item& item : items) {
    const std::string& name = item.words[0];
    for (Side* side : {&setup.good, &setup.bad})
      if (item.isOfBoth() || item.side == side->name)
        remove(item, *side);
    if (item.kind == Kind::Launcher)
      setup.invocation.launcher.clear();
    if (item.kind == Kind::Argument)
      std::erase(setup.invocation.arguments, name);
    if (item.kind == Kind::Source && subject.sources.size() > 1)
      std::erase_if(subject.sources, [&](const Source& source) { return source.path == name; });
    if (item.kind == Kind::File) {
      setup.invocation.files.erase(name);
      setup.included.erase(name);
      if (setup.invocation.input == name)
        setup.invocation.input.clear();
    }
  }
  return subject.with(std::move(setup));
}

}  // namespace gpu_reduce
