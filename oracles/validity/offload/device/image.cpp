#include "oracles/validity/offload/device/image.h"

#include <link.h>

#include <fstream>
#include <span>
#include <string>

namespace gpu_reduce::offload {
namespace {

/// Empty if there is none. The program is not position-independent.
Bytes sectionNamed(std::string_view wanted) {
  std::ifstream file("/proc/self/exe", std::ios::binary);
  const auto read = [&](auto value, size_t offset) {
    file.seekg(offset).read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  };
  const Elf64_Ehdr head = read(Elf64_Ehdr(), 0);
  const auto section = [&](size_t index) {
    return read(Elf64_Shdr(), head.e_shoff + index * head.e_shentsize);
  };
  const size_t names = section(head.e_shstrndx).sh_offset;
  for (size_t index = 0; index < head.e_shnum; ++index) {
    const Elf64_Shdr header = section(index);
    if (std::string name; getline(file.seekg(names + header.sh_name), name, '\0') && name == wanted)
      return Bytes::at(header.sh_addr, header.sh_size);
  }
  return {};
}

}  // namespace

std::vector<Bytes> segments(bool areWritable) {
  struct Search {
    bool areWritable;
    std::vector<Bytes> found;
  } search{areWritable};
  const auto add = [](dl_phdr_info* object, size_t, void* data) {
    Search& search = *static_cast<Search*>(data);
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
      if (((segment.p_flags & PF_W) != 0) == search.areWritable)
        search.found.push_back(Bytes::at(object->dlpi_addr + segment.p_vaddr, segment.p_memsz));
    return 0;
  };
  dl_iterate_phdr(add, &search);
  return search.found;
}

std::vector<Bytes> declaredVariables() {
  struct Entry {
    Address address;
    size_t size;
  };
  constexpr size_t kLinked = size_t{1} << 63;  // `declare link` leaves it to data clauses.
  const Bytes table = sectionNamed(kDeclaredSection);
  std::vector<Bytes> variables;
  for (const Entry& entry :
       std::span(reinterpret_cast<const Entry*>(table.data()), table.size() / sizeof(Entry)))
    if (entry.size != 0 && (entry.size & kLinked) == 0)
      variables.push_back(Bytes::at(entry.address, entry.size));
  return variables;
}

}  // namespace gpu_reduce::offload
