#include "reducer/case_reader.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "reducer/case_table.h"
#include "reducer/launch_reader.h"
#include "reducer/paths.h"
#include "reducer/privacy.h"
#include "reducer/tree_reader.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

Device readDevice(const Field& field) {
  for (const Device device : {Device::Gpu, Device::Interpreter, Device::Host})
    if (field.string() == nameOf(device))
      return device;
  field.fail("'run' must be \"gpu\", \"interpreter\" or \"host\"");
}

class CaseReader {
 public:
  explicit CaseReader(const CaseFlags& flags) : table_(flags) {
    setup_.base = setup_.root = setup_.folder = table_.folder;
  }

  Case read();

 private:
  void readDirectory(const Field& field);
  std::vector<Source> readSources(const Field& root);
  void readProgram(const Field& table);
  void readSide(const Field& root, Side& side);
  Expected readExpected(const Field& field);
  Files readWritten(const Field& field, const fs::path& folder);
  void readSymptom(const Field& table, const Case& subject);

  CaseTable table_;
  Setup setup_;
  TreeReader tree_{setup_};
  const Identity identity_ = Identity::ours();
};

Case CaseReader::read() {
  const Field root(table_.root, "the case");
  if (const auto version = root.find("version"); version && version->count(1, INT32_MAX) != 1)
    version->fail("this gpu-reduce reads cases of version 1; install a newer one");
  root.allowOnly(
      {"version", "directory", "sources", "launch", "program", "good", "bad", "symptom"});

  if (const auto directory = root.find("directory"))
    readDirectory(*directory);
  Case result{.sources = readSources(root)};
  if (const auto launch = root.find("launch")) {
    result.launch = readLaunch(*launch, tree_);
    setup_.launchOrigin = launch->find("args").value_or(*launch).origin();
    // The first source holds the kernel.
    std::ranges::stable_partition(result.sources,
                                  [](const Source& any) { return !any.kind->isHeader; });
  }
  if (const auto program = root.find("program")) {
    // The files may be those of a kernel's build.
    if (result.launch &&
        (program->find("args") || program->find("stdin") || program->find("launcher")))
      program->fail("a case is one kernel or a whole program; remove [launch] or [program]");
    readProgram(*program);
  }
  for (const Source& source : result.sources)
    setup_.invocation.files.erase(source.path);
  if (root.find("good") || !root.find("bad"))
    readSide(root, setup_.good);
  readSide(root, setup_.bad);
  if (const auto symptom = root.find("symptom"))
    readSymptom(*symptom, result);
  if (!table_.file.empty())
    setup_.inputs.push_back(fs::absolute(table_.file));
  result.setup = std::make_shared<Setup>(std::move(setup_));
  return result;
}

void CaseReader::readDirectory(const Field& field) {
  setup_.base = tree_.pathIn(field);
  if (!isBelow(setup_.folder, setup_.base))
    field.fail("'directory' must be a folder inside that of the case");
  if (setup_.base != setup_.folder)
    setup_.directory = relativeTo(setup_.folder, setup_.base);
}

/// None if a build is to say what they are.
std::vector<Source> CaseReader::readSources(const Field& root) {
  const bool isBuilt = table_.root["good"]["executable"] || table_.root["bad"]["executable"];
  const std::optional<Field> list = root.find("sources");
  if (list && !list->list().empty())
    return tree_.readSources(*list, /*isFixed=*/isBuilt || !setup_.directory.empty());
  if (!isBuilt)
    list.value_or(root).fail("there is nothing to shrink; add sources = [\"k.ptx\"]");
  addProjectFiles(filesBelow(setup_.folder), setup_);
  return {};
}

void CaseReader::readProgram(const Field& table) {
  table.allowOnly({"args", "stdin", "files", "launcher"});
  if (const auto launcher = table.find("launcher")) {
    const std::string line = identity_.expand(launcher->string());
    try {
      setup_.invocation.launcher = splitCommandLine(line);
    } catch (const Error& error) {
      launcher->fail(error.what());
    }
  }
  if (const auto arguments = table.find("args"))
    for (const Field& argument : arguments->list())
      setup_.invocation.arguments.push_back(identity_.expand(argument.string()));
  if (const auto input = table.find("stdin")) {
    if (!fs::exists(tree_.pathIn(*input)) || fs::is_directory(tree_.pathIn(*input)))
      tree_.load(*input, tree_.pathIn(*input), 0);  // Which says what is wrong with it.
    setup_.invocation.input = tree_.readFiles(*input);
  }
  if (const auto files = table.find("files"))
    for (const Field& file : files->list())
      tree_.readFiles(file);
}

void CaseReader::readSide(const Field& root, Side& side) {
  const std::optional<Field> table = root.find(side.name);
  if (!table)
    root.fail(
        fmt::format("there is no {0} side; add [{0}] with compile = \"COMMAND\", or --{0} COMMAND. "
                    "To take PTX as it is, give --{0}-run gpu or --{0}-run interpreter",
                    side.name));
  table->allowOnly({"compile", "executable", "run", "env", "expected"});
  const std::optional<Field> compile = table->find("compile");
  const std::string directory = table_.root["directory"].value_or("");
  side.origin = compile.value_or(*table).origin();

  for (const Field& stage : compile ? compile->list() : std::vector<Field>()) {
    const std::string command = stage.string();
    try {
      if (splitCommandLine(command).empty())
        throw Error("the command is empty; name a compiler, or leave it out to run PTX as it is");
      side.typedIn = stage.fromFile() ? normal(setup_.folder / directory) : fs::current_path();
      side.compile.push_back(
          rewriteWords(command, [&](const std::string& word) { return identity_.expand(word); }));
    } catch (const Error& error) {
      stage.fail(error.what());
    }
  }
  if (const auto executable = table->find("executable"))
    side.executable = executable->string();
  if (const auto run = table->find("run"))
    side.run = readDevice(*run);
  if (const auto environment = table->find("env"))
    for (const Field& variable : environment->entries())
      side.environment[variable.name()] = identity_.expand(variable.string());
  if (const auto expected = table->find("expected")) {
    if (table->entries().size() > 1)
      expected->fail("'expected' takes the place of 'compile', 'run' and 'env'; remove those");
    side.expected = readExpected(*expected);
  }
}

Files CaseReader::readWritten(const Field& field, const fs::path& folder) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    if (entry.is_regular_file())
      files[relativeTo(folder, entry)] = {Blob(tree_.load(field, entry, kBufferLimit))};
  return files;
}

Expected CaseReader::readExpected(const Field& field) {
  const fs::path folder = tree_.pathIn(field);
  Expected expected;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    const std::string name = path.filename();
    llvm::StringRef number = name;
    size_t position = 0;
    if (name == "stdout.txt")
      expected.output = normalised(tree_.load(field, path, kSourceLimit));
    else if (name == "stderr.txt")
      expected.errors = normalised(tree_.load(field, path, kSourceLimit));
    else if (name == "files" && fs::is_directory(path))
      expected.files = readWritten(field, path);
    else if (number.consume_front("arg") && number.consume_back(".bin") &&
             llvm::to_integer(number, position, 10))
      expected.buffers[position] = Blob(tree_.load(field, path, kBufferLimit));
  }
  if (expected.buffers.empty() && !expected.output)
    field.fail(fmt::format("found no argN.bin or stdout.txt in {}; 'gpu-reduce run' writes them",
                           folder.native()));
  return expected;
}

void CaseReader::readSymptom(const Field& table, const Case& subject) {
  table.allowOnly({"rtol", "atol", "ulps", "emits", "message", "compile_time_limit", "ignore_files",
                   "ignore_lines"});
  if (const auto relative = table.find("rtol"))
    setup_.tolerance.relative = relative->nonNegative();
  if (const auto absolute = table.find("atol"))
    setup_.tolerance.absolute = absolute->nonNegative();
  if (const auto ulps = table.find("ulps"))
    setup_.tolerance.ulps = ulps->count(0, INT64_MAX);
  if (const auto emits = table.find("emits")) {
    setup_.emits = emits->string();
    setup_.patternOrigin = emits->origin();
  }
  if (const auto message = table.find("message")) {
    if (message->string().empty() || !setup_.emits.empty())
      message->fail("'message' takes a pattern, and cannot stand beside 'emits'");
    setup_.message = message->string();
    setup_.patternOrigin = message->origin();
  }
  if (const auto limit = table.find("compile_time_limit"))
    setup_.compileTimeLimit = limit->nonNegative();
  for (const auto& [key, patterns] :
       {std::pair("ignore_files", &setup_.ignoredFiles), {"ignore_lines", &setup_.ignoredLines}}) {
    const std::optional<Field> list = table.find(key);
    if (list && subject.launch)
      list->fail(fmt::format("'{}' is for the output of a whole program; remove it", key));
    for (const Field& pattern : list ? list->list() : std::vector<Field>())
      patterns->push_back(pattern.string());
  }

  // A result of 0.1.0 kept its tolerance when it lost its floats.
  if (setup_.tolerance == Tolerance() || fs::exists(setup_.folder / "result.json"))
    return;
  if (!setup_.emits.empty() || !setup_.message.empty())
    table.fail(
        "with 'emits' or 'message' nothing runs, so a tolerance cannot apply; remove one of them");
  if (subject.hasNoFloats())
    table.fail(
        "a tolerance applies to buffers of floats, and the launch has none; give a buffer its "
        "type, "
        "as in type = \"f32\" or --arg zeros:64:f32, or remove the tolerance");
}

}  // namespace

std::string normalised(std::string_view text) {
  llvm::StringRef rest = text;
  rest.consume_front(kByteOrderMark);
  return llvm::join(llvm::split(rest, "\r\n"), "\n");
}

Case readCase(const CaseFlags& flags) { return CaseReader(flags).read(); }

}  // namespace gpu_reduce
