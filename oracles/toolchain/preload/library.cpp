// Preloaded into a build or a program, it logs each process that starts and each file that one
// reads. It calls nothing that it wraps, and never the allocator, which may not be ready.
#include <dlfcn.h>
#include <link.h>
#include <linux/fcntl.h>
#include <linux/limits.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <span>

#include "oracles/toolchain/preload/protocol.h"

namespace gpu_reduce::preload {
namespace {

/// Copies, since a shell takes its environment apart.
struct Settings {
  char log[PATH_MAX], folders[4 * PATH_MAX], name[kNameLength + 1];
} settings;

char* variable(const char* name) {
  const size_t length = strlen(name);
  for (char** entry = environ; entry && *entry; ++entry)
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
      return *entry + length + 1;
  return nullptr;
}

/// In one write, so that the records of several processes do not mingle.
void append(Event event, std::span<const char* const> fields, std::span<char*> more = {}) {
  size_t size = kNameLength + 2;
  for (const char* field : fields)
    size += strlen(field) + 1;
  for (const char* field : more)
    size += strlen(field) + 1;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return;
  char* end = static_cast<char*>(memory);
  *end++ = event;
  end = stpcpy(end, settings.name) + 1;
  for (const char* field : fields)
    end = stpcpy(end, field) + 1;
  for (const char* field : more)
    end = stpcpy(end, field) + 1;
  if (const long log = syscall(SYS_openat, AT_FDCWD, settings.log, O_WRONLY | O_APPEND); log >= 0) {
    syscall(SYS_write, log, memory, size);
    syscall(SYS_close, log);
  }
  munmap(memory, size);
}

void readLink(const char* link, std::span<char> target) {
  const ssize_t length = readlink(link, target.data(), target.size() - 1);
  target[length > 0 ? length : 0] = '\0';
}

bool isOfInterest(const char* path) {
  for (const char* folder = settings.folders; *folder != '\0';) {
    const size_t length = strcspn(folder, "\n");
    if (strncmp(path, folder, length) == 0)
      return true;
    folder += length + (folder[length] == '\n');
  }
  return false;
}

void note(Event event, int folder, const char* path) {
  if (settings.log[0] == '\0' || !path || path[0] == '\0')
    return;
  const int error = errno;
  char start[PATH_MAX] = "", whole[2 * PATH_MAX];
  if (path[0] != '/') {
    snprintf(whole, sizeof whole, folder == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d",
             folder);
    readLink(whole, start);
  }
  snprintf(whole, sizeof whole, "%s%s%s", start, path[0] == '/' ? "" : "/", path);
  if (const char* const fields[] = {whole}; isOfInterest(whole))
    append(event, fields);
  errno = error;
}

[[gnu::constructor]] void start(int count, char** arguments) {
  const char *log = variable(kLog), *folders = variable(kFolders);
  char* caller = variable(kCaller);
  if (!log || !folders || !caller || strlen(caller) != kNameLength)
    return;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  snprintf(settings.name, sizeof settings.name, "%08x%08x", getpid(), unsigned(now.tv_nsec));
  snprintf(settings.folders, sizeof settings.folders, "%s", folders);
  snprintf(settings.log, sizeof settings.log, "%s", log);

  char folder[PATH_MAX], binary[PATH_MAX], number[16];
  readLink("/proc/self/cwd", folder);
  readLink("/proc/self/exe", binary);
  snprintf(number, sizeof number, "%d", count);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* executed = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const char* const fields[] = {caller, folder, executed ? executed : "", binary, number};
  append(Started, fields, {arguments, static_cast<size_t>(count)});
  memcpy(caller, settings.name, kNameLength);

  note(Opened, AT_FDCWD, executed);
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void*) {
        note(Opened, AT_FDCWD, library->dlpi_name);
        return 0;
      },
      nullptr);
}

/// Every function that is wrapped takes at most five integers or pointers, and returns one.
using Word = long;
using Function = Word (*)(Word, Word, Word, Word, Word);

// NOLINTNEXTLINE(performance-no-int-to-ptr)
const char* text(Word word) { return reinterpret_cast<const char*>(word); }

void noteCall(Event event, bool succeeded, Word folder, Word path) {
  if (succeeded || errno == ENOENT)
    note(succeeded ? event : Missed, static_cast<int>(folder), text(path));
}

void noteOpen(Word result, Word folder, Word path, Word flags) {
  if ((flags & O_ACCMODE) != O_WRONLY && (flags & O_TRUNC) == 0)
    noteCall(Opened, static_cast<int>(result) >= 0, folder, path);
  if ((flags & O_CREAT) != 0)
    note(Written, static_cast<int>(folder), text(path));
}

void noteStream(Word result, Word path, Word mode) {
  if (text(mode)[0] == 'r')
    noteCall(Opened, result != 0, AT_FDCWD, path);
  else
    note(Written, AT_FDCWD, text(path));
}

void noteLook(Word result, Word folder, Word path) {
  noteCall(LookedAt, static_cast<int>(result) == 0, folder, path);
}

}  // namespace

// The symbol is named apart from the function, which thus need not have the C library's type.
#define GPU_REDUCE_WRAP(name, afterwards)                                         \
  Word wrap##name(Word a, Word b, Word c, Word d, Word e) asm(#name);             \
  Word wrap##name(Word a, Word b, Word c, Word d, Word e) {                       \
    static const auto real = reinterpret_cast<Function>(dlsym(RTLD_NEXT, #name)); \
    const Word result = real(a, b, c, d, e);                                      \
    afterwards;                                                                   \
    return result;                                                                \
  }
#define GPU_REDUCE_WRAP_BOTH(name, afterwards) \
  GPU_REDUCE_WRAP(name, afterwards) GPU_REDUCE_WRAP(name##64, afterwards)

GPU_REDUCE_WRAP_BOTH(open, noteOpen(result, AT_FDCWD, a, b))
GPU_REDUCE_WRAP(__open_2, noteOpen(result, AT_FDCWD, a, b))
GPU_REDUCE_WRAP(__open64_2, noteOpen(result, AT_FDCWD, a, b))
GPU_REDUCE_WRAP_BOTH(openat, noteOpen(result, a, b, c))
GPU_REDUCE_WRAP(__openat_2, noteOpen(result, a, b, c))
GPU_REDUCE_WRAP(__openat64_2, noteOpen(result, a, b, c))
GPU_REDUCE_WRAP_BOTH(fopen, noteStream(result, a, b))
GPU_REDUCE_WRAP_BOTH(freopen, noteStream(result, a, b))
GPU_REDUCE_WRAP(opendir, noteCall(LookedAt, result != 0, AT_FDCWD, a))
GPU_REDUCE_WRAP(chdir, noteLook(result, AT_FDCWD, a))
GPU_REDUCE_WRAP(access, noteLook(result, AT_FDCWD, a))
GPU_REDUCE_WRAP(faccessat, noteLook(result, a, b))
GPU_REDUCE_WRAP_BOTH(stat, noteLook(result, AT_FDCWD, a))
GPU_REDUCE_WRAP_BOTH(lstat, noteLook(result, AT_FDCWD, a))
GPU_REDUCE_WRAP_BOTH(fstatat, noteLook(result, a, b))
GPU_REDUCE_WRAP(statx, noteLook(result, a, b))

}  // namespace gpu_reduce::preload
