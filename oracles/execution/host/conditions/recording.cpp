// Chooses which executions of a program's regions are recorded, and where.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "oracles/execution/host/conditions/protocol.h"

namespace gpu_reduce::conditions {
namespace {

constexpr int kMostSites = 1 << 16, kLongestPath = 4096;
constexpr long kBytesOfSite = 4 << 20, kBytesOfAll = 1L << 30;

struct Progress {
  long executions, bytes;
  bool isRecording;
};

/// The first always, then all as long as they are small, and after that ever fewer.
bool isWanted(const Progress& site, long total) {
  const bool isPowerOfTwo = (site.executions & (site.executions - 1)) == 0;
  return total < kBytesOfAll && site.bytes < (isPowerOfTwo ? 4 : 1) * kBytesOfSite;
}

}  // namespace

/// Before a region, `part` is 0, and after it 1. The length is 0 if nothing is to be written.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void gpu_reduce_record_(const int* number, const int* part, char* path, int* length) {
  static Progress sites[kMostSites];
  static long total = 0;
  const char* folder = std::getenv(kRecordings);
  *length = 0;
  if (!folder || *number >= kMostSites)
    return;
  Progress& site = sites[*number];
  if (*part == 0 && ++site.executions == 1) {
    std::snprintf(path, kLongestPath, "%s/order", folder);
    const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    dprintf(file, "%d.%d\n", *number, getpid());
    close(file);
  }
  if (*part == 0) {
    site.isRecording = isWanted(site, total);
  } else if (site.isRecording) {
    std::snprintf(path, kLongestPath, "%s/%d.%d.0", folder, *number, getpid());
    struct stat status{};
    stat(path, &status);
    total += status.st_size - site.bytes;
    site.bytes = status.st_size;
  }
  if (site.isRecording)
    *length = std::snprintf(path, kLongestPath, "%s/%d.%d.%d", folder, *number, getpid(), *part);
}

}  // namespace gpu_reduce::conditions
