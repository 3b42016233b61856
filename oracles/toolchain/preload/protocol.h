// What the library that watches a process is told, and what it logs.
#pragma once

namespace gpu_reduce::preload {

/// Variables of the environment. The first names the log, and the second the folders whose files
/// are of interest, one on a line. Each process writes its own name over the value of the third.
constexpr const char *kLog = "GPU_REDUCE_WATCH_LOG", *kFolders = "GPU_REDUCE_WATCH_FOLDERS",
                     *kCaller = "GPU_REDUCE_WATCH_CALLER";
constexpr unsigned kNameLength = 16;

/// A record is strings that each end in a zero byte. The first is one of these, and the name of the
/// process. A path follows, but for a start: the caller's name, the working folder, the file that
/// was executed, the binary that runs, the number of arguments, and those.
enum Event : char { Started = 'S', Opened = 'O', LookedAt = 'L', Missed = 'M', Written = 'W' };

}  // namespace gpu_reduce::preload
