#include "support/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "support/error.h"
#include "support/files.h"

namespace gpu_reduce {

Descriptor::~Descriptor() {
  if (number_ >= 0)
    close(number_);
}

Pipe::Pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    throw Error("cannot make a pipe: {}; try fewer jobs", strerror(errno));
  reader = Descriptor(ends[0]);
  writer = Descriptor(ends[1]);
}

void closeFrom(int first) {
  std::vector<int> numbers;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd", absent))
    numbers.push_back(std::stoi(entry.path().filename()));
  for (const int number : numbers)
    if (number >= first)
      close(number);
}

}  // namespace gpu_reduce
