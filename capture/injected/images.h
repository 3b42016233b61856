// Remembers what each module and library was loaded from.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "capture/injected/driver.h"

namespace gpu_reduce::capture {

class Images {
 public:
  struct Image {
    uint64_t number = 0;
    CUmodule module = nullptr;  ///< It has one of these two.
    CUlibrary library = nullptr;
    std::string copy;
    std::string_view resident;  ///< In place of a copy, where the program's own file holds it.

    std::vector<std::string_view> units;  ///< The fatbins that it was linked from.

    /// See Question::Kind::Image.
    std::string_view bytes(size_t index) const {
      if (index > 0)
        return index <= units.size() ? units[index - 1] : "";
      return resident.empty() ? copy : resident;
    }
  };

  void add(CUmodule module, const void* code) { fill(add(module, {.module = module}), code); }
  void add(CUlibrary library, const void* code) { fill(add(library, {.library = library}), code); }
  void remove(const void* handle) { images_.erase(handle); }

  /// Null if its loading went unseen. The function may also be a CUkernel.
  const Image* find(const Driver& driver, CUfunction function) const;

 private:
  Image& add(const void* handle, Image image);
  static void fill(Image& image, const void* code);

  std::map<const void*, Image> images_;
  uint64_t count_ = 0;
};

}  // namespace gpu_reduce::capture
