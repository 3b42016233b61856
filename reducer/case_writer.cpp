#include "reducer/case_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <toml++/toml.h>

#include <functional>
#include <sstream>

#include "reducer/privacy.h"
#include "reducer/tensor_map_fields.h"

namespace gpu_reduce {
namespace {

std::string quote(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return stream.str();
}

std::string listOf(const std::vector<std::string>& texts) {
  return "[" + llvm::join(llvm::map_range(texts, quote), ", ") + "]";
}

/// Under that name or, if the tree has a file called so, another. Returns the name.
std::string add(Files& files, std::string name, const Blob& content) {
  while (!files.emplace(name, File{content}).second)
    name.insert(0, "_");
  return name;
}

/// A name that no folder or file at the top has.
std::string freeFolder(const Files& files, std::string name) {
  const auto isTaken = [&](const std::string& path) { return *fs::path(path).begin() == name; };
  while (llvm::any_of(llvm::make_first_range(files), isTaken))
    name.insert(0, "_");
  return name;
}

std::string describe(Dim3 extent) {
  if (extent.z != 1)
    return fmt::format("[{}, {}, {}]", extent.x, extent.y, extent.z);
  return extent.y != 1 ? fmt::format("[{}, {}]", extent.x, extent.y) : fmt::to_string(extent.x);
}

std::string describeTarget(const Relocation& pointer) {
  return fmt::format("to = \"arg{}\"{}", pointer.target,
                     pointer.addend != 0 ? fmt::format(", plus = {}", pointer.addend) : "");
}

/// The keys beside the one that gives the bytes, each with a comma in front.
std::string describeRest(const Argument& argument) {
  std::string text;
  if (argument.isBuffer && argument.type != Element::U32)
    text += fmt::format(", type = \"{}\"", nameOf(argument.type));
  if (argument.role == Argument::Role::Variable)
    text += ", name = " + quote(argument.variable);
  if (argument.address != 0)
    text += fmt::format(", address = {:#x}", argument.address);
  for (const auto& [key, isMap] : {std::pair("pointers", false), {"tensor_maps", true}}) {
    Words entries;
    for (const Relocation& pointer : argument.pointers) {
      const auto map = std::ranges::find(argument.tensorMaps, pointer.offset, &TensorMap::offset);
      if ((map != argument.tensorMaps.end()) == isMap)
        entries.push_back(fmt::format("{{ at = {}, {}{} }}", pointer.offset,
                                      describeTarget(pointer),
                                      isMap ? describeTensorMap(*map) : ""));
    }
    if (!entries.empty())
      text += fmt::format(", {} = [{}]", key, llvm::join(entries, ", "));
  }
  return text;
}

std::string describe(const Argument& argument, size_t position, Files& files) {
  const std::string_view type = nameOf(argument.type);
  const Blob& bytes = argument.bytes;
  if (argument.isBuffer) {
    const std::string content =
        bytes.allZeros() ? fmt::format("zeros = {}", bytes.size())
                         : "file = " + quote(add(files, fmt::format("in{}.bin", position), bytes));
    return fmt::format("{{ {}{} }},", content, describeRest(argument));
  }
  if (argument.isPointer() && argument.type == Element::U64 && bytes.allZeros())
    return fmt::format("{{ pointer = \"arg{}\", plus = {} }},", argument.pointers[0].target,
                       argument.pointers[0].addend);
  if (!argument.tensorMaps.empty() && bytes.size() == TensorMap::kSize)
    return fmt::format("{{ tensor_map = {{ {}{} }} }},",
                       describeTarget(*argument.tensorOf(argument.tensorMaps[0])),
                       describeTensorMap(argument.tensorMaps[0]));
  if (bytes.size() != bytesOf(argument.type) || !argument.pointers.empty())
    return fmt::format("{{ bytes = \"{}\"{} }},", llvm::toHex(bytes.view(), /*LowerCase=*/true),
                       describeRest(argument));
  const uint64_t bits = toBits(bytes.view());
  const std::string value = formatElement(argument.type, bits);
  if (isFloat(argument.type))
    return fmt::format("{{ {} = \"{:#x}\" }},  # {}", type, bits, value);
  return fmt::format("{{ {} = {} }},", type, value.starts_with("0x") ? quote(value) : value);
}

std::string describe(const Launch& launch, Files& files) {
  using Role = Argument::Role;
  std::string text = "\n[launch]\n";
  if (!launch.kernel.empty())
    text += fmt::format("kernel = {}\n", quote(launch.kernel));
  if (!launch.producer.empty())
    text += fmt::format("producer = {}\n", quote(launch.producer));
  text += fmt::format("grid = {}\nblock = {}\n", describe(launch.grid), describe(launch.block));
  if (launch.cluster != Dim3())
    text += fmt::format("cluster = {}\n", describe(launch.cluster));
  if (launch.sharedBytes > 0)
    text += fmt::format("shared = {}\n", launch.sharedBytes);
  if (launch.isCooperative)
    text += "cooperative = true\n";
  for (const auto& [key, bytes] : {std::pair("stack", launch.limits.stack),
                                   {"printf", launch.limits.prints},
                                   {"heap", launch.limits.heap}})
    if (bytes != 0)
      text += fmt::format("limits.{} = {}\n", key, bytes);
  for (const auto& [key, role] : {std::pair("args", Role::Parameter),
                                  {"memory", Role::Memory},
                                  {"variables", Role::Variable}}) {
    std::string list;
    for (size_t i = 0; i < launch.arguments.size(); ++i)
      if (launch.arguments[i].role == role)
        list += fmt::format("  {}\n", describe(launch.arguments[i], i, files));
    if (!list.empty() || role == Role::Parameter)
      text += fmt::format("{} = [\n{}]\n", key, list);
  }
  return text;
}

std::string describeProgram(const Case& of, const Identity& identity) {
  const Setup& setup = *of.setup;
  const Invocation& invocation = setup.invocation;
  Words files, arguments;
  for (const auto& [name, file] : invocation.files)
    if (name != invocation.input && std::ranges::count(of.sources, name, &Source::path) == 0)
      files.push_back(normal(setup.directory / name));
  for (const std::string& argument : invocation.arguments)
    arguments.push_back(identity.withPlaceholders(argument));
  std::string text;
  if (!invocation.launcher.empty())
    text += fmt::format("launcher = {}\n",
                        quote(identity.withPlaceholders(joinCommandLine(invocation.launcher))));
  if (!arguments.empty())
    text += fmt::format("args = {}\n", listOf(arguments));
  if (!invocation.input.empty())
    text += fmt::format("stdin = {}\n", quote(normal(setup.directory / invocation.input)));
  if (!files.empty())
    text += fmt::format("files = {}\n", listOf(files));
  return text.empty() ? text : "\n[program]\n" + text;
}

std::string describe(const Expected& expected, Files& files) {
  const std::string folder = freeFolder(files, "expected");
  for (const auto& [position, bytes] : expected.buffers)
    files[fmt::format("{}/arg{}.bin", folder, position)] = {bytes};
  for (const auto& [path, file] : expected.files.value_or(Files()))
    files[fmt::format("{}/files/{}", folder, path)] = file;
  if (expected.errors)
    files[folder + "/stderr.txt"] = {Blob(*expected.errors)};
  files[folder + "/stdout.txt"] = {Blob(expected.output.value_or(""))};
  return fmt::format("expected = {}\n", quote(folder));
}

std::string describe(const Side& side, const Identity& identity, Files& files) {
  std::string text = fmt::format("\n[{}]\n", side.name);
  if (side.expected)
    return text + describe(*side.expected, files);
  const auto hide = [&](const std::string& word) { return identity.withPlaceholders(word); };
  Words lines;
  for (const std::string& line : side.compile)
    lines.push_back(rewriteWords(line, hide));
  if (!lines.empty())
    text += fmt::format("compile = {}\n", lines.size() == 1 ? quote(lines[0]) : listOf(lines));
  if (!side.executable.empty())
    text += fmt::format("executable = {}\n", quote(side.executable));
  if (side.run)
    text += fmt::format("run = \"{}\"\n", nameOf(*side.run));
  for (const auto& [name, value] : side.environment)
    text += fmt::format("env.{} = {}\n", quote(name), quote(hide(value)));
  return text;
}

std::string describeSymptom(const Case& of) {
  const Setup& setup = *of.setup;
  const Tolerance tolerance = of.hasNoFloats() ? Tolerance() : setup.tolerance;
  std::string text;
  if (tolerance.relative > 0)
    text += fmt::format("rtol = {}\n", tolerance.relative);
  if (tolerance.absolute > 0)
    text += fmt::format("atol = {}\n", tolerance.absolute);
  if (tolerance.ulps > 0)
    text += fmt::format("ulps = {}\n", tolerance.ulps);
  if (!setup.ignoredFiles.empty())
    text += fmt::format("ignore_files = {}\n", listOf(setup.ignoredFiles));
  if (!setup.ignoredLines.empty())
    text += fmt::format("ignore_lines = {}\n", listOf(setup.ignoredLines));
  if (!setup.message.empty())
    text += fmt::format("message = {}\n", quote(setup.message));
  if (setup.compileTimeLimit > 0)
    text += fmt::format("compile_time_limit = {}\n", setup.compileTimeLimit);
  if (!setup.emits.empty())
    text += fmt::format("emits = {}\n", quote(setup.emits));
  return text.empty() ? text : "\n[symptom]\n" + text;
}

/// Where the real files and folders that {case} leads to lie in a layout. Those outside the tree
/// keep as much of their paths as tells them apart.
class Places {
 public:
  Places(const Setup& setup, const Files& tree)
      : folder_(setup.folder),
        top_(isBelow(setup.root, setup.folder) ? setup.root : setup.folder),
        outside_(freeFolder(tree, "tools")) {
    std::vector<fs::path> all{top_ / "*"};
    llvm::append_range(all, llvm::make_first_range(setup.tools));
    above_ = commonFolder(all);
  }

  fs::path of(const fs::path& real) const {
    return normal(isBelow(top_, real) ? relativeTo(top_, real)
                                      : outside_ / relativeTo(above_, real));
  }

  Side relocate(Side side) const {
    for (std::string& line : side.compile)
      line = rewriteWords(line, [&](const std::string& word) { return relocate(word); });
    for (auto& [name, value] : side.environment)
      value = relocate(value);
    return side;
  }

 private:
  std::string relocate(llvm::StringRef word) const {
    std::string result;
    for (size_t at = 0; (at = word.find(kCaseFolder)) != word.npos;) {
      result += word.take_front(at + kCaseFolder.size());
      word = word.drop_front(at + kCaseFolder.size());
      fs::path real = folder_;
      while (word.consume_front("/.."))
        real = real.parent_path();
      if (const fs::path place = of(real); place != ".")
        result += "/" + place.native();
    }
    return result + word.str();
  }

  fs::path folder_, top_, outside_, above_;
};

}  // namespace

Layout::Layout(const Case& of) {
  const Setup& setup = *of.setup;
  for (const Files* part : {&setup.included, &setup.invocation.files})
    for (const auto& [path, file] : *part)
      files[normal(setup.directory / path)] = file;
  for (const Source& source : of.sources)
    files[normal(setup.directory / source.path)] = {source.text};
  const Places places(setup, files);
  for (const auto& [path, file] : setup.tools)
    files.emplace(places.of(path), file);
  good = places.relocate(setup.good);
  bad = places.relocate(setup.bad);
}

Files filesOf(const Case& of) {
  const Setup& setup = *of.setup;
  const Identity identity = Identity::ours();
  Layout layout(of);
  Words sources;
  for (const Source& source : of.sources)
    sources.push_back(normal(setup.directory / source.path));
  std::string text = "version = 1\n";
  if (!setup.directory.empty())
    text += fmt::format("directory = {}\n", quote(setup.directory));
  text += fmt::format("sources = {}\n", listOf(sources));
  if (of.launch)
    text += describe(*of.launch, layout.files);
  text += describeProgram(of, identity);
  for (const Side* side : {&layout.good, &layout.bad})
    if (side == &layout.bad || !setup.lacksGoodSide())
      text += describe(*side, identity, layout.files);
  layout.files["case.toml"] = {Blob(text + describeSymptom(of))};
  return std::move(layout.files);
}

}  // namespace gpu_reduce
