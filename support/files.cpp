#include "support/files.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "support/error.h"
#include "support/out_of_space.h"

namespace gpu_reduce {

std::string readFile(const fs::path& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path.native(), /*IsText=*/false,
                                                  /*RequiresNullTerminator=*/false);
  if (!buffer)
    throw Error("cannot read {}: {}", path.native(), buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

void writeFile(const fs::path& path, std::string_view content, bool executable) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (isOutOfSpace(error))
    throw OutOfSpace(path);
  int descriptor = -1;
  error = llvm::sys::fs::openFileForWrite(path.native(), descriptor, llvm::sys::fs::CD_CreateAlways,
                                          llvm::sys::fs::OF_None, executable ? 0777 : 0666);
  if (!error) {
    llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
    stream << content;
    stream.close();
    error = stream.error();
    stream.clear_error();
  }
  if (isOutOfSpace(error))
    throw OutOfSpace(path);
  if (error)
    throw Error("cannot write {}: {}", path.native(), error.message());
}

void replaceFile(const fs::path& path, std::string_view content) {
  llvm::SmallString<128> draft;
  llvm::sys::fs::createUniquePath(path.native() + ".%%%%%%%%%%%%", draft, /*MakeAbsolute=*/false);
  try {
    writeFile(draft.c_str(), content);
    fs::permissions(draft.c_str(), fs::status(path).permissions());
    fs::rename(draft.c_str(), path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft.c_str(), ignored);
    throw;
  }
}

Hash hashOf(const Files& files) {
  Hasher hasher;
  for (const auto& [name, file] : files)
    hasher.add(name).add(file.content.hash());
  return hasher.finish();
}

bool isExecutable(const fs::path& path) {
  return (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none;
}

File loadFile(const fs::path& path) { return {Blob(readFile(path)), isExecutable(path)}; }

void writeFiles(const fs::path& folder, const Files& files) {
  for (const auto& [name, file] : files)
    writeFile(normal(folder / name), file.content.view(), file.executable);
}

fs::path normal(const fs::path& path) {
  const fs::path result = path.lexically_normal();
  return result.has_filename() ? result : result.parent_path();
}

fs::path relativeTo(const fs::path& folder, const fs::path& path) {
  return normal(path).lexically_relative(normal(folder));
}

bool isInside(const fs::path& path) {
  return !path.empty() && path.is_relative() && std::ranges::count(path, "..") == 0;
}

bool isBelow(const fs::path& folder, const fs::path& path) {
  return isInside(relativeTo(folder, path));
}

fs::path commonFolder(const std::vector<fs::path>& files) {
  fs::path folder = normal(files.at(0)).parent_path();
  for (const fs::path& file : files)
    while (!isBelow(folder, file) && folder.has_relative_path())
      folder = folder.parent_path();
  return folder;
}

}  // namespace gpu_reduce
