#include "reducer/tree_reader.h"

#include <llvm/ADT/STLExtras.h>

#include "reducer/paths.h"
#include "support/error.h"

namespace gpu_reduce {
namespace {

constexpr uint64_t kProjectLimit = uint64_t{2} << 30;

bool isOfCase(const fs::path& name) { return name == "case.toml" || name == "result.json"; }

}  // namespace

std::string TreeReader::load(const Field& field, const fs::path& path, uint64_t limit) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error)
    field.fail(fmt::format("cannot read {}: {}; correct the path{}", path.native(), error.message(),
                           field.fromFile() ? ", which is relative to the case file" : ""));
  if (size > limit)
    field.fail(fmt::format("{} is larger than the limit of {} MiB", path.native(), limit >> 20));
  setup_.inputs.push_back(path);
  return readFile(path);
}

/// Empty if it names one file, or nothing.
std::vector<fs::path> TreeReader::expand(const Field& field) const {
  const fs::path path = pathIn(field);
  std::error_code absent;
  if (!fs::is_directory(path, absent) && (fs::exists(path, absent) || !isPattern(field.string())))
    return {};
  std::vector<fs::path> paths = fs::is_directory(path, absent)
                                    ? filesBelow(path)
                                    : filesMatching(setup_.folder, field.string());
  std::erase_if(paths,
                [&](const fs::path& any) { return isOfCase(relativeTo(setup_.folder, any)); });
  if (paths.empty())
    field.fail(fmt::format("there is no file in {}; correct the path", path.native()));
  return paths;
}

std::vector<Source> TreeReader::readSources(const Field& list, bool isFixed) {
  std::vector<std::pair<Field, fs::path>> named;
  for (const Field& field : list.list()) {
    std::vector<fs::path> paths = expand(field);
    const auto isNoCode = [](const fs::path& path) {
      const SourceKind& kind = kindOf(path.native());
      return kind.language == Lang::Text && !kind.isHeader;
    };
    if (paths.empty())
      paths = {pathIn(field)};
    else if (std::erase_if(paths, isNoCode) > 0 && paths.empty())
      field.fail(fmt::format("there is no source in {}; name the files", pathIn(field).native()));
    std::ranges::stable_partition(
        paths, [](const fs::path& path) { return !kindOf(path.native()).isHeader; });
    for (const fs::path& path : paths)
      if (!llvm::is_contained(llvm::make_second_range(named), path))
        named.emplace_back(field, path);
  }

  const auto paths = llvm::make_second_range(named);
  if (!isFixed && llvm::none_of(paths, [&](auto& path) { return isBelow(setup_.folder, path); }))
    setup_.base = setup_.root = commonFolder({paths.begin(), paths.end()});
  std::vector<Source> sources;
  for (const auto& [field, path] : named) {
    const std::string text = load(field, path, kSourceLimit);
    if (text.find('\0') != std::string::npos)
      field.fail(fmt::format("{} is binary or UTF-16; save it as UTF-8 text", path.native()));
    sources.push_back(sourceFrom(relativeTo(setup_.workingFolder(), path), text));
    setup_.makeRoomFor(sources.back().path);
  }
  return sources;
}

std::string TreeReader::readFiles(const Field& field) {
  std::vector<fs::path> paths = expand(field);
  const bool isOne = paths.empty();
  if (isOne)
    paths = {pathIn(field)};
  const fs::path working = isBelow(setup_.folder, setup_.base) ? setup_.base : setup_.folder;
  std::string name;
  for (const fs::path& path : paths) {
    // One file from outside the case goes by its bare name.
    name = isOne && !isBelow(setup_.folder, path) ? path.filename() : relativeTo(working, path);
    if (isOfCase(name))
      field.fail(fmt::format("{} is the name of a file of the case; rename it", name));
    setup_.invocation.files[name] =
        path.filename() == kEmptyFolder
            ? File()
            : File{Blob(load(field, path, kBufferLimit)), isExecutable(path)};
    setup_.makeRoomFor(name);
  }
  return name;
}

void addProjectFiles(const std::vector<fs::path>& paths, Setup& setup) {
  const fs::path working = setup.workingFolder();
  uint64_t bytes = 0;
  for (const fs::path& path : paths)
    bytes += path.filename() == kEmptyFolder ? 0 : fs::file_size(path);
  if (bytes > kProjectLimit)
    throw Error(
        "{} holds more than the limit of {} GiB, and each build gets a copy of it; move its data "
        "away, or list 'sources' and 'files' in a case file",
        commonFolder(paths).native(), kProjectLimit >> 30);
  for (const fs::path& path : paths) {
    const std::string name = relativeTo(working, path);
    if (isOfCase(name) || setup.invocation.files.contains(name))
      continue;
    setup.invocation.files[name] = path.filename() == kEmptyFolder ? File() : loadFile(path);
    setup.inputs.push_back(path);
    setup.makeRoomFor(name);
  }
}

Source sourceFrom(std::string path, std::string_view text) {
  Source source(std::move(path), Blob(normalised(text)));
  source.hadByteOrderMark = text.starts_with(kByteOrderMark);
  source.hadCarriageReturns = text.find("\r\n") != text.npos;
  return source;
}

}  // namespace gpu_reduce
