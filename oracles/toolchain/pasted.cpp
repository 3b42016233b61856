#include "oracles/toolchain/pasted.h"

#include <llvm/ADT/STLExtras.h>

#include <fstream>

#include "oracles/toolchain/families.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

using llvm::StringRef;
using Role = CompilerLine::Role;
using Part = CompilerLine::Part;

/// It needs the rest of its installation, so it is never copied.
bool isInstalledCompiler(const fs::path& path) {
  if (!familyOf(path.native()))
    return false;
  std::string magic(4, '\0');
  std::ifstream(path).read(magic.data(), 4);
  return magic == "\177ELF";
}

class Anchor {
 public:
  Anchor(const Side& side, const Case& subject)
      : subject_(subject),
        setup_(*subject.setup),
        typedIn_(side.typedIn.empty() ? setup_.folder : side.typedIn) {}

  /// `earlier` is what the stage before wrote, by the name that its line gave it.
  Words command(Words words, bool isLast, std::string& earlier) const {
    if (words.size() > 1 &&
        llvm::is_contained({"ccache", "sccache"}, fs::path(words[0]).filename()))
      words.erase(words.begin());
    const bool isKnown = familyOf(words[0]) != nullptr;
    if (isKnown)
      words = withOptionFiles(words, [&](const std::string& name) { return realPath(name); });
    CompilerLine line =
        isKnown ? withoutFiles(CompilerLine(words), isLast, earlier) : CompilerLine(words);
    for (Part& part : line.parts)
      anchor(part, &part == line.parts.data());
    return line.words();
  }

  /// A build runs in a copy of the project, which lacks the programs beside that.
  std::string wordOfBuild(const std::string& word) const {
    const size_t start = word.find('=') + 1;
    const std::string name = word.substr(start, word.find(' ', start) - start);
    const fs::path path = realPath(name);
    std::error_code absent;
    if (!StringRef(name).contains('/') || !fs::is_regular_file(path, absent))
      return word;
    const bool stays = isBelow(setup_.folder, path)
                           ? fs::path(name).is_relative() && !isInstalledCompiler(path)
                           : fs::path(name).is_absolute() || !isExecutable(path);
    return stays ? word : std::string(word).replace(start, name.size(), byCase(path));
  }

 private:
  fs::path realPath(const std::string& name) const {
    return normal(typedIn_ / substitute(name, kCaseFolder, setup_.folder.native()));
  }

  std::string byCase(const fs::path& path) const {
    if (isInstalledCompiler(path))
      return path;
    return fs::path(kCaseFolder) / relativeTo(setup_.folder, path);
  }

  bool isSource(const std::string& name) const {
    return llvm::any_of(subject_.sources, [&](const Source& source) {
      std::error_code absent;
      return source.path == name ||
             fs::equivalent(setup_.workingFolder() / source.path, realPath(name), absent);
    });
  }

  CompilerLine withoutFiles(const CompilerLine& given, bool isLast, std::string& earlier) const {
    const std::string input = std::exchange(earlier, "");
    const auto isOurs = [&](const Part& part) {
      return part.role == Role::Input && (part.value == input || isSource(part.value));
    };
    // -c came with the line of one file, and a side is to end in something that runs.
    const bool runs = !setup_.lacksGoodSide() && setup_.message.empty();
    const bool losesStop =
        isLast && (subject_.launch || (runs && llvm::any_of(given.parts, isOurs)));
    CompilerLine line = given;
    line.parts.clear();
    for (const Part& part : given.parts) {
      if (part.role == Role::Output && !StringRef(part.value).contains("{out}"))
        earlier = part.value;
      else if (part.role == Role::Modules)
        line.parts.push_back(Part{Role::Include, {}, "-I"}.with(part.value));
      else if (part.role == Role::Stop && losesStop && part.option == "-dc" && !subject_.launch)
        line.parts.push_back({.words = {"-rdc=true"}});
      else if (part.role != Role::Dependency && !isOurs(part) &&
               !(part.role == Role::Stop && losesStop))
        line.parts.push_back(part);
    }
    return line;
  }

  void anchor(Part& part, bool isFirst) const {
    if (llvm::is_contained({Role::Macro, Role::Output, Role::Dependency, Role::Modules}, part.role))
      return;
    const bool isJoined = part.words.size() == 1 && !part.option.empty();
    if (isJoined && !part.isPath() && part.option != "--cuda-path=")
      return;
    const std::string sign = part.value.starts_with('@') ? "@" : "",
                      name = part.value.substr(sign.size());
    const fs::path path = realPath(name);
    const bool looksLikePath = StringRef(name).contains('/') ||
                               (!isFirst && StringRef(name).contains('.')) || part.isPath() ||
                               !sign.empty();
    std::error_code absent;
    if (name.empty() || !looksLikePath || !fs::exists(path, absent) ||
        (name.starts_with('/') && !isBelow(setup_.folder, path)))
      return;
    const std::string inTree = relativeTo(setup_.workingFolder(), path);
    const bool isInTree = !isFirst && !name.starts_with(kCaseFolder) &&
                          (isSource(name) || setup_.invocation.files.contains(inTree));
    const std::string value = sign + (isInTree ? inTree : byCase(path));
    if (isJoined && value != part.value)
      part = part.with(value);
    else if (!isJoined)
      part.words.back() = value;
  }

  const Case& subject_;
  const Setup& setup_;
  fs::path typedIn_;
};

/// Whether a folder that is named in full lies near enough to the sources to be of their project.
bool isUsers(const fs::path& folder, const Setup& setup) {
  const fs::path common = commonFolder({folder / "*", setup.workingFolder() / "*"});
  const char* home = std::getenv("HOME");
  std::error_code absent;
  return (std::distance(common.begin(), common.end()) > 2 ||
          (home && common == home && common != "/")) &&
         !fs::exists(folder / "cuda_runtime.h", absent);
}

}  // namespace

Side anchored(Side side, const Case& subject) try {
  const Anchor anchor(side, subject);
  const bool builds = isBuild(side);
  std::string earlier;
  for (std::string& line : side.compile) {
    if (builds) {
      line = rewriteWords(line, [&](const std::string& word) { return anchor.wordOfBuild(word); });
      continue;
    }
    if (splitCommandLine(line).empty())
      throw Error("the command is empty; name a compiler, or leave it out to run PTX as it is");
    const Words before = splitCommandLine(line),
                after = anchor.command(before, &line == &side.compile.back(), earlier);
    if (after != before)
      line = joinCommandLine(after);
  }
  if (!builds && !side.compile.empty() && familyOf(splitCommandLine(side.compile.back())[0]))
    side.executable.clear();
  return side;
} catch (const Error& error) {
  throw Error("{}: {}", side.origin, error.what());
}

bool moveIncludesIntoTree(Side& side, Setup& setup) {
  bool moved = false;
  for (std::string& text : side.compile) {
    const CompilerLine before(splitCommandLine(text)),
        after = before.withPaths([&](const Part& part) {
          const fs::path path = normal(substitute(part.value, kCaseFolder, setup.folder.native()));
          if (part.role != Role::Include || !path.is_absolute() ||
              !(part.value.starts_with(kCaseFolder) || isUsers(path, setup)))
            return part.value;
          const std::string name = relativeTo(setup.workingFolder(), path);
          setup.makeRoomFor(name);
          return name;
        });
    if (after.parts != before.parts) {
      text = joinCommandLine(after.words());
      moved = true;
    }
  }
  return moved;
}

}  // namespace gpu_reduce
