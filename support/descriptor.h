// File descriptors that close themselves, and pipes made of them.
#pragma once

#include <utility>

namespace gpu_reduce {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

/// No child inherits either end unless it is handed one.
struct Pipe {
  Pipe();
  Descriptor reader, writer;
};

/// Closes all of this process's descriptors from that number on. glibc has closefrom only
/// from 2.34.
void closeFrom(int first);

}  // namespace gpu_reduce
