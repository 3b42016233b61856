// Saves each cubin that NVRTC, nvJitLink or ptxas makes, with its PTX. Python's packages find those
// libraries with dlsym, which a preloaded library does not see. An auditor of the dynamic linker
// does: see rtld-audit(7).
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "capture/protocol.h"

namespace gpu_reduce::capture {
namespace {

using Handle = void*;

/// Of several copies in one process, the first that is used is watched.
struct Library {
  std::string path;

  /// Whether it succeeds.
  template <typename... Arguments>
  bool call(const std::string& name, Arguments... arguments) const {
    void* library = dlmopen(LM_ID_BASE, path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    const auto function =
        reinterpret_cast<int (*)(Arguments...)>(library ? dlsym(library, name.c_str()) : nullptr);
    return function && function(arguments...) == 0;
  }

  /// Through the pair of functions that give a result's size and its bytes.
  std::string get(const std::string& name, Handle handle) const {
    std::string bytes(sizeOf(name, handle), '\0');
    return !bytes.empty() && call(name, handle, bytes.data()) ? bytes : "";
  }

  size_t sizeOf(const std::string& name, Handle handle) const {
    size_t size = 0;
    return call(name + "Size", handle, &size) ? size : 0;
  }
};

struct Link {
  static constexpr int kPtx = 2;  ///< NVJITLINK_INPUT_PTX

  std::vector<std::string> options;
  std::vector<std::pair<int, std::string>> inputs;
};

struct State {
  Library nvrtc, linker;
  std::mutex mutex;
  std::map<Handle, Link> links;
  std::map<void*, uintptr_t> wrapped;  ///< The real function, by its wrapper.
};

State& state() {
  static auto* const the = new State;
  return *the;
}

template <typename... Arguments>
int callReal(int (*wrapper)(Arguments...), Arguments... arguments) {
  std::unique_lock lock(state().mutex);
  const uintptr_t real = state().wrapped[reinterpret_cast<void*>(wrapper)];
  lock.unlock();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the dynamic linker gives addresses as numbers.
  return reinterpret_cast<decltype(wrapper)>(real)(arguments...);
}

std::string readAll(const char* path) {
  std::string bytes;
  std::array<char, 1 << 14> buffer;
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  for (ssize_t done = 0; (done = read(file, buffer.data(), buffer.size())) > 0;)
    bytes.append(buffer.data(), done);
  close(file);
  return bytes;
}

void writeAll(const std::string& path, std::string_view bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  for (ssize_t done = 0; !bytes.empty() && (done = write(file, bytes.data(), bytes.size())) > 0;)
    bytes.remove_prefix(done);
  close(file);
}

void save(std::string_view cubin, const std::vector<std::string>& units,
          std::string_view program = {}) {
  const char* top = std::getenv(kJitVariable);
  std::string folder = std::string(top ? top : "") + "/XXXXXX";
  if (!top || cubin.empty() || !mkdtemp(folder.data()))
    return;
  for (size_t index = 0; index < units.size(); ++index)
    writeAll(folder + "/" + std::to_string(index) + ".ptx", units[index].c_str());
  writeAll(folder + "/" + kJitProgram, program);
  writeAll(folder + "/" + kJitCubin, cubin);
}

int getCubin(Handle program, char* cubin) {
  const Library& nvrtc = state().nvrtc;
  const int result = callReal(getCubin, program, cubin);
  if (result == 0)
    save({cubin, nvrtc.sizeOf("nvrtcGetCUBIN", program)}, {nvrtc.get("nvrtcGetPTX", program)});
  return result;
}

int createLink(Handle* link, uint32_t count, const char** options) {
  const int result = callReal(createLink, link, count, options);
  const std::lock_guard lock(state().mutex);
  if (result == 0)
    state().links[*link] = {{options, options + count}};
  return result;
}

void noteInput(Handle link, int type, std::string bytes) {
  const std::lock_guard lock(state().mutex);
  state().links[link].inputs.emplace_back(type, std::move(bytes));
}

int addData(Handle link, int type, const char* data, size_t size, const char* name) {
  noteInput(link, type, {data, size});
  return callReal(addData, link, type, data, size, name);
}

int addFile(Handle link, int type, const char* path) {
  noteInput(link, type, readAll(path));
  return callReal(addFile, link, type, path);
}

/// A link with -lto gives either a cubin or PTX, so it is done once more.
std::string optimisedPtxOf(const Link& link) {
  const Library& linker = state().linker;
  std::vector<const char*> options{"-ptx"};
  for (const std::string& option : link.options)
    options.push_back(option.c_str());
  Handle twin = nullptr;
  if (!linker.call("nvJitLinkCreate", &twin, static_cast<uint32_t>(options.size()), options.data()))
    return {};
  for (const auto& [type, bytes] : link.inputs)
    if (type != Link::kPtx)
      linker.call("nvJitLinkAddData", twin, type, bytes.data(), bytes.size(), "input");
  std::string ptx =
      linker.call("nvJitLinkComplete", twin) ? linker.get("nvJitLinkGetLinkedPtx", twin) : "";
  linker.call("nvJitLinkDestroy", &twin);
  return ptx;
}

int getLinkedCubin(Handle handle, char* cubin) {
  std::unique_lock lock(state().mutex);
  const Link link = std::exchange(state().links[handle], {});
  lock.unlock();
  std::vector<std::string> units;
  if (std::ranges::count(link.options, "-lto") > 0)
    units.push_back(optimisedPtxOf(link));
  for (const auto& [type, bytes] : link.inputs)
    if (type == Link::kPtx)
      units.push_back(bytes);
  const int result = callReal(getLinkedCubin, handle, cubin);
  if (result == 0 && !units.empty())
    save({cubin, state().linker.sizeOf("nvJitLinkGetLinkedCubin", handle)}, units);
  return result;
}

[[gnu::destructor]] void saveIfPtxas() {
  std::array<char, PATH_MAX> program{};
  if (readlink("/proc/self/exe", program.data(), program.size() - 1) < 0 ||
      !std::string_view(program.data()).ends_with("/ptxas"))
    return;
  const std::string line = readAll("/proc/self/cmdline");
  std::string cubin;
  std::vector<std::string> units;
  for (size_t end = 0, at = 0; (end = line.find('\0', at)) + 1 < line.size(); at = end + 1) {
    const std::string_view before = line.c_str() + at;
    std::string content = readAll(line.c_str() + end + 1);
    if (before == "-o" || before == "--output-file")
      cubin = std::move(content);
    else if (content.find(".version") != std::string::npos)
      units.push_back(std::move(content));
  }
  save(cubin, units, program.data());
}

/// nvJitLink's header turns `name` into `__name_13_0`.
std::pair<Library*, void*> wrapperOf(std::string_view name) {
  if (name.starts_with("__nvJitLink"))
    name = name.substr(2, name.find('_', 2) - 2);
  if (!name.starts_with("nv"))
    return {};
  const std::tuple<std::string_view, Library*, void*> wrappers[] = {
      {"nvrtcGetCUBIN", &state().nvrtc, reinterpret_cast<void*>(getCubin)},
      {"nvJitLinkCreate", &state().linker, reinterpret_cast<void*>(createLink)},
      {"nvJitLinkAddData", &state().linker, reinterpret_cast<void*>(addData)},
      {"nvJitLinkAddFile", &state().linker, reinterpret_cast<void*>(addFile)},
      {"nvJitLinkGetLinkedCubin", &state().linker, reinterpret_cast<void*>(getLinkedCubin)}};
  for (const auto& [wrapped, library, wrapper] : wrappers)
    if (name == wrapped)
      return {library, wrapper};
  return {};
}

}  // namespace
}  // namespace gpu_reduce::capture

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): <link.h> has these.
unsigned la_version(unsigned) { return 1; }

unsigned la_objopen(link_map* object, Lmid_t, uintptr_t*) {
  const bool isOfNvidia = std::string_view(object->l_name).find("/libnv") != std::string_view::npos;
  return LA_FLG_BINDFROM | (isOfNvidia ? LA_FLG_BINDTO : 0);
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned, uintptr_t* caller, uintptr_t* owner, unsigned*,
                       const char* name) {
  using namespace gpu_reduce::capture;
  const auto [library, wrapper] = wrapperOf(name);
  if (!wrapper || *caller == *owner)
    return symbol->st_value;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an object's cookie is its link_map.
  const char* path = reinterpret_cast<const link_map*>(*owner)->l_name;
  const std::lock_guard lock(state().mutex);
  if (library->path.empty())
    library->path = path;
  if (library->path != path)
    return symbol->st_value;
  state().wrapped[wrapper] = symbol->st_value;
  return reinterpret_cast<uintptr_t>(wrapper);
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
