#include "reducer/case_table.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "support/error.h"
#include "support/output_folder.h"

namespace gpu_reduce {
namespace {

constexpr uint64_t kFileLimit = 1 << 20;
constexpr unsigned kMostKeyParts = 16;

/// toml++ limits the nesting of brackets, but follows a dotted key until the stack overflows.
bool hasDeepKey(llvm::StringRef text) {
  constexpr std::string_view kPart = "[-_[:alnum:]]+|\"([^\"\\\n]|\\\\.)*\"|'[^'\n]*'";
  const llvm::Regex deep(fmt::format("(\\.[ \t]*({})[ \t]*){{{}}}", kPart, kMostKeyParts));
  return deep.match(text);
}

toml::table parseFile(const fs::path& file) {
  std::error_code unreadable;
  if (fs::file_size(file, unreadable) > kFileLimit && !unreadable)
    throw Error("{} is larger than the limit of {} MiB for a case file; move its data to files",
                file.native(), kFileLimit >> 20);
  const std::string text = readFile(file);
  if (hasDeepKey(text))
    throw Error("{}: a dotted key may have at most {} parts", file.native(), kMostKeyParts);
  try {
    return toml::parse(text, file.native());
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: {}; mend the TOML there", file.native(), error.source().begin.line,
                error.description());
  }
}

/// Adds text from the command line as a number if it is one.
void append(toml::array& values, llvm::StringRef text, bool isUnsigned = false) {
  int64_t whole = 0;
  double real = 0;
  uint64_t large = 0;
  // TOML's integers have no -0, and end below 2^63.
  if (llvm::to_integer(text.trim(), whole, 10) && (whole != 0 || !text.contains('-')))
    values.push_back(whole);
  else if (llvm::to_integer(text.trim(), large, 10) && isUnsigned)
    values.push_back(text.trim().str());
  else if (!text.empty() && !text.starts_with_insensitive("0x") && llvm::to_float(text, real))
    values.push_back(real);
  else
    values.push_back(text.str());
}

/// FILE, FILE:TYPE, zeros:BYTES, zeros:BYTES:TYPE, TYPE:VALUE or bytes:HEX.
toml::table argumentFrom(llvm::StringRef text) {
  toml::table argument;
  if (const auto [rest, type] = text.rsplit(':'); elementNamed(type)) {
    argument.insert("type", type.str());
    text = rest;
  }
  const auto [key, value] = text.split(':');
  if (key == "bytes" && !value.empty()) {
    argument.insert("bytes", value.str());
  } else if ((key == "zeros" || elementNamed(key)) && !value.empty()) {
    toml::array number;
    append(number, value, key == "u64");
    argument.insert(key.str(), std::move(number[0]));
  } else {
    argument.insert("file", fs::absolute(text.str()).native());
  }
  return argument;
}

void applyFlag(toml::table& root, const CaseFlag& flag, const std::vector<std::string>& texts) {
  const std::string_view key = flag.key;
  toml::array values;
  for (const std::string& text : texts) {
    if (key == "stdin")
      values.push_back(fs::absolute(text).native());
    else if (flag.name == std::string_view("arg"))
      values.push_back(argumentFrom(text));
    else if (key == "grid" || key == "block")
      std::ranges::for_each(llvm::SmallVector<llvm::StringRef>(llvm::split(text, ',')),
                            [&](llvm::StringRef part) { append(values, part); });
    else if (key == "shared" || key == "rtol" || key == "atol" || key == "ulps" ||
             key == "compile_time_limit")
      append(values, text);
    else
      values.push_back(text);
  }
  toml::table* table = root.emplace<toml::table>(flag.table).first->second.as_table();
  if (table && values.size() == 1)
    table->insert_or_assign(key, std::move(values[0]));
  else if (table)
    table->insert_or_assign(key, std::move(values));
}

/// Returns the folder that holds them all.
fs::path addSources(toml::table& root, const std::vector<fs::path>& paths) {
  toml::array sources;
  std::vector<fs::path> files;
  for (const fs::path& given : paths) {
    const fs::path path =
        fs::is_directory(given)
            ? fs::canonical(given) / ""
            : fs::weakly_canonical(fs::absolute(given).parent_path()) / given.filename();
    sources.push_back(path.native());
    files.push_back(path.has_filename() ? path : path / "*");
  }
  root.insert("sources", std::move(sources));
  return commonFolder(files);
}

}  // namespace

const std::vector<CaseFlag>& caseFlags() {
  static const std::vector<CaseFlag> flags = {
      {"good", "good", "compile", "the good side's compiler command; repeat for a chain"},
      {"bad", "bad", "compile", "the bad side's compiler command; repeat for a chain"},
      {"good-run", "good", "run", "where the good side runs: gpu, interpreter or host"},
      {"bad-run", "bad", "run", "where the bad side runs"},
      {"executable", "good", "executable",
       "the program that the sides write, if they are builds such as make"},
      {"program-arg", "program", "args", "the program's next argument"},
      {"program-launcher", "program", "launcher", "what starts the program, such as 'mpirun -n 2'"},
      {"stdin", "program", "stdin", "the file that is the program's standard input"},
      {"kernel", "launch", "kernel", "the kernel's name, if there are several"},
      {"grid", "launch", "grid", "blocks: X, X,Y or X,Y,Z (default 1)"},
      {"block", "launch", "block", "threads in a block: X, X,Y or X,Y,Z"},
      {"shared", "launch", "shared", "bytes of dynamic shared memory"},
      {"arg", "launch", "args",
       "the next argument: FILE[:TYPE], zeros:BYTES[:TYPE], or a scalar such as i32:7"},
      {"rtol", "symptom", "rtol", "relative tolerance for floats"},
      {"atol", "symptom", "atol", "absolute tolerance for floats"},
      {"ulps", "symptom", "ulps", "tolerance for floats, in units of the last place"},
      {"ignore-file", "symptom", "ignore_files",
       "a pattern for files of a program that are not compared"},
      {"ignore-line", "symptom", "ignore_lines",
       "a regular expression for lines that are not compared"},
      {"message", "symptom", "message",
       "the symptom is this pattern in what the bad side's compiler prints"},
      {"compile-time-limit", "symptom", "compile_time_limit",
       "seconds after which the bad side's compiler hangs (default: from the good side's time)"},
      {"emits", "symptom", "emits", "the symptom is this pattern in the bad side's PTX"}};
  return flags;
}

CaseTable::CaseTable(const CaseFlags& flags) {
  if (flags.paths.empty())
    throw Error("no case was given; name a folder with a case.toml, or source files");
  const fs::path& first = flags.paths[0];
  if (!fs::exists(first))
    throw Error("{} does not exist; name a folder with a case.toml, or source files",
                first.native());

  const bool isFolder = fs::is_directory(first), isBuilt = flags.values.contains("executable");
  const bool hasSides = flags.values.contains("good") || flags.values.contains("bad");
  if (isFolder ? fs::exists(first / "case.toml") || !hasSides
               : llvm::StringRef(first.native()).ends_with_insensitive(".toml")) {
    if (flags.paths.size() > 1)
      throw Error("one case at a time, please: {} follows {}", flags.paths[1].native(),
                  first.native());
    file = isFolder ? first / "case.toml" : first;
    if (file.filename() == "case.toml")
      file = OutputFolder::wholeIn(file.parent_path()) / "case.toml";
    if (isFolder && !fs::exists(file))
      throw Error(
          "{} has no case.toml; for a project, give its builds with --good, --bad and --executable",
          first.native());
    root = parseFile(file);
    folder = fs::canonical(fs::absolute(file).parent_path());
  } else if (isFolder && isBuilt && flags.paths.size() == 1) {
    folder = fs::canonical(first);
  } else {
    folder = addSources(root, flags.paths);
    if (isBuilt)
      folder = fs::current_path();
  }
  for (const CaseFlag& flag : caseFlags())
    if (const auto given = flags.values.find(flag.name);
        given != flags.values.end() && (given->first != "executable" || root.contains("good")))
      applyFlag(root, flag, given->second);
  if (isBuilt)
    applyFlag(root, {"executable", "bad", "executable"}, flags.values.at("executable"));
}

std::string Field::origin() const {
  const toml::source_region& source = node_->source();
  return fromFile() ? fmt::format("{}:{}", *source.path, source.begin.line) : "the command line";
}

void Field::fail(std::string_view problem) const { throw Error("{}: {}", origin(), problem); }

std::string Field::string() const {
  if (!node_->is_string())
    fail(fmt::format("'{}' must be one string, in quotes", name_));
  return node_->as_string()->get();
}

uint64_t Field::count(uint64_t least, uint64_t most) const {
  const int64_t value = node_->value_exact<int64_t>().value_or(-1);
  if (value < 0 || std::cmp_less(value, least) || std::cmp_greater(value, most))
    fail(fmt::format("'{}' must be a whole number from {} to {}", name_, least, most));
  return value;
}

double Field::nonNegative() const {
  const double value = node_->value_or(-1.0);
  if (!(value >= 0))
    fail(fmt::format("'{}' must be a number, and not a negative one", name_));
  return value;
}

std::vector<Field> Field::list() const {
  if (!node_->is_array())
    return {*this};
  std::vector<Field> elements;
  for (const toml::node& element : *node_->as_array())
    elements.emplace_back(element, name_);
  return elements;
}

std::vector<Field> Field::entries() const {
  if (!node_->is_table())
    fail(fmt::format("'{}' must hold a table, such as {{ key = value }}", name_));
  std::vector<Field> fields;
  for (const auto& [key, value] : *node_->as_table())
    fields.emplace_back(value, std::string(key.str()));
  return fields;
}

void Field::allowOnly(const std::vector<std::string_view>& keys) const {
  for (const Field& entry : entries()) {
    if (std::ranges::find(keys, entry.name()) != keys.end())
      continue;
    const auto distance = [&](llvm::StringRef key) {
      return key.edit_distance_insensitive(entry.name());
    };
    const std::string_view nearest = *std::ranges::min_element(keys, {}, distance);
    entry.fail(distance(nearest) <= 2
                   ? fmt::format("unknown key '{}'; did you mean '{}'?", entry.name(), nearest)
                   : fmt::format("unknown key '{}'; the keys here are {}", entry.name(),
                                 fmt::join(keys, ", ")));
  }
}

std::optional<Field> Field::find(std::string_view key) const {
  const toml::node* value = node_->is_table() ? node_->as_table()->get(key) : nullptr;
  return value ? std::optional(Field(*value, std::string(key))) : std::nullopt;
}

}  // namespace gpu_reduce
