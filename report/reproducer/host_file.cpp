#include "report/reproducer/host_file.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cmath>
#include <map>

#include "oracles/execution/symbols.h"
#include "report/reproducer/literals.h"
#include "report/reproducer/placement.h"

namespace gpu_reduce::report {
namespace {

constexpr size_t kElementsInline = 1024, kElementsChecked = 4;

constexpr std::string_view kDriver = R"(
// Calls the CUDA Driver API, with no need for its header or library at build time.
template <typename... Args>
int tryCu(const char* name, Args... args) {
  static void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver ? ((int (*)(Args...))dlsym(driver, name))(args...) : -1;
}

template <typename... Args>
void cu(const char* name, Args... args) {
  if (int error = tryCu(name, args...)) printf("%s: error %d\n", name, error), exit(2);
}

void* upload(const void* data, size_t size) {
  void* device;
  cu("cuMemAlloc_v2", &device, size);
  cu("cuMemcpyHtoD_v2", device, data, size);
  return device;
}
)";

constexpr std::string_view kRuntime = R"(
// Device memory, for a pointer of any type.
struct Buffer {
  void* address;
  Buffer(const void* data, size_t size) {
    cudaMalloc(&address, size);
    cudaMemcpy(address, data, size, cudaMemcpyHostToDevice);
  }
  template <typename T>
  operator T*() const { return (T*)address; }
};
)";

constexpr std::string_view kHash = R"(
// For the elements that are not shown.
bool differs(const char* name, const void* data, size_t size, unsigned expected) {
  unsigned hash = 0;
  for (size_t i = 0; i < size; ++i) hash = hash * 16777619 + ((const unsigned char*)data)[i];
  if (hash != expected) printf("%s: expected hash %#x, actual %#x\n", name, expected, hash);
  return hash != expected;
}
)";

constexpr std::string_view kComparePrints = R"(  rewind(prints);
  for (char line[4096]; fgets(line, sizeof line, prints);) ++lines[line].actual;
  for (auto& line : lines) {
    Count count = line.second;
    printf("expected %d times, actual %d: %s", count.expected, count.actual, line.first.c_str());
    wrong |= count.expected != count.actual;
  }
)";

std::string declareExpectedLines(llvm::StringRef output) {
  std::map<llvm::StringRef, unsigned> counts;
  for (size_t size = 0; !output.empty(); output = output.drop_front(size)) {
    size = std::min(output.find('\n'), output.size() - 1) + 1;
    ++counts[output.take_front(size)];
  }
  std::string text =
      "// How often the kernel prints each line, in any order.\n"
      "struct Count { int expected, actual; };\n"
      "std::map<std::string, Count> lines = {\n";
  for (const auto& [line, count] : counts)
    text += fmt::format("  {{{}, {{{}, 0}}}},\n", stringLiteral(line), count);
  return text + "};\n";
}

class Writer {
 public:
  Writer(const Case& subject, const Outcome& expected, const Difference& difference, bool isExact)
      : launch_(*subject.launch),
        expected_(expected),
        isExact_(isExact),
        prints_(difference.output && difference.elements.empty()),
        checked_(
            difference.elements.begin(),
            difference.elements.begin() + std::min(difference.elements.size(), kElementsChecked)) {}

  HostFile write(const std::optional<std::string>& source);

 private:
  Element typeOf(size_t position) const;
  std::string declare(size_t position);
  std::string launchByDriver() const;
  std::string launchByRuntime() const;
  std::string check(const DifferingElement& element) const;
  std::string checkHashes(bool byDriver) const;
  std::string checks(bool byDriver) const;

  const Launch& launch_;
  const Outcome& expected_;
  const bool isExact_;
  const bool prints_;  ///< Whether printed text is all that differs.
  const std::vector<DifferingElement> checked_;
  std::vector<Source> data_;
  std::string reads_;  ///< The statements that load the data.
};

/// Floats are written as their bits where a number would lose something: a NaN, or the sign of 0.
Element Writer::typeOf(size_t position) const {
  const Element type = launch_.arguments[position].type;
  const Blob& bytes = launch_.arguments[position].bytes;
  const size_t step = bytesOf(type);
  bool asBits = isFloat(type) && step == 2;
  for (size_t at = 0; isFloat(type) && !bytes.allZeros() && at < bytes.size() && !asBits;
       at += step)
    asBits = !std::isfinite(valueOf(type, toBits(bytes.view().substr(at, step))));
  for (const DifferingElement& element : checked_) {
    const double right = valueOf(element.type, element.expected);
    asBits |= element.argument == position && isFloat(type) &&
              (!std::isfinite(right) || right == valueOf(type, element.actual));
  }
  return asBits ? unsignedOf(step) : type;
}

std::string Writer::declare(size_t position) {
  const Argument& argument = launch_.arguments[position];
  const Element type = typeOf(position);
  const std::string_view bytes = argument.bytes.view();
  const size_t step = bytesOf(type), count = std::max<size_t>((bytes.size() + step - 1) / step, 1);
  const std::string head = fmt::format("{} arg{}", hostTypeOf(type).name, position);
  if (!argument.isBuffer && count == 1)
    return fmt::format("{} = {};\n", head, literal(type, toBits(bytes)));
  if (argument.bytes.allZeros())
    return fmt::format("{}[{}] = {{}};\n", head, count);

  const size_t used = bytes.find_last_not_of('\0') / step + 1;
  if (used > kElementsInline) {
    data_.push_back({fmt::format("in{}.bin", position), argument.bytes});
    reads_ += fmt::format(
        "  FILE* in{0} = fopen(\"in{0}.bin\", \"rb\");\n"
        "  if (!in{0} || !fread(arg{0}, 1, sizeof arg{0}, in{0})) return 2;\n",
        position);
    return fmt::format("{}[{}];  // from {}\n", head, count, data_.back().path);
  }
  std::vector<std::string> values;
  values.reserve(used);
  for (size_t i = 0; i < used; ++i)
    values.push_back(literal(type, toBits(bytes.substr(i * step, step))));
  return fmt::format("{}[{}] = {};\n", head, count, initialiser(values));
}

/// Above this, a kernel must ask for its dynamic shared memory.
constexpr uint32_t kFreeSharedBytes = 48 << 10;

std::string Writer::launchByDriver() const {
  std::string text = fmt::format(
      "  if (tryCu(\"cuInit\", 0)) return puts(\"{}\"), 2;\n"
      "  void *context, *module, *kernel;\n"
      "  cu(\"cuDevicePrimaryCtxRetain\", &context, 0);\n"
      "  cu(\"cuCtxSetCurrent\", context);\n"
      "  cu(\"cuModuleLoad\", &module, argv[1]);\n"
      "  cu(\"cuModuleGetFunction\", &kernel, module, {});\n",
      kNoGpu, stringLiteral(launch_.kernel));
  if (launch_.sharedBytes > kFreeSharedBytes)
    text += fmt::format("  cu(\"cuFuncSetAttribute\", kernel, /*dynamic shared bytes*/ 8, {});\n",
                        launch_.sharedBytes);
  std::vector<std::string> addresses;
  for (const auto& [i, argument] : llvm::enumerate(launch_.arguments)) {
    if (argument.isBuffer && launch_.isPlain())
      text += fmt::format("  void* device{0} = upload(arg{0}, sizeof arg{0});\n", i);
    if (argument.role == Argument::Role::Parameter)
      addresses.push_back(fmt::format("&{}{}", argument.isBuffer ? "device" : "arg", i));
  }
  if (!launch_.isPlain())
    text += placeBuffers(launch_);
  text += fmt::format("  void* args[] = {{{}}};\n",
                      addresses.empty() ? "nullptr" : llvm::join(addresses, ", "));
  if (launch_.cluster != Dim3())
    return text + launchInClusters(launch_);
  const Dim3 grid = launch_.grid, block = launch_.block;
  return text + fmt::format(
                    "  cu(\"cuLaunch{}Kernel\", kernel, /*grid*/ {}, {}, {}, /*block*/ {}, {}, {}, "
                    "/*shared*/ {}, nullptr, args, nullptr);\n",
                    launch_.isCooperative ? "Cooperative" : "", grid.x, grid.y, grid.z, block.x,
                    block.y, block.z, launch_.sharedBytes);
}

std::string Writer::launchByRuntime() const {
  const std::string name = nameInSource(launch_.kernel);
  std::string text = fmt::format("  if (cudaFree(nullptr)) return puts(\"{}\"), 2;\n", kNoGpu);
  if (launch_.sharedBytes > kFreeSharedBytes)
    text += fmt::format(
        "  cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {});\n", name,
        launch_.sharedBytes);
  std::vector<std::string> values;
  for (const auto& [i, argument] : llvm::enumerate(launch_.arguments)) {
    if (argument.isBuffer)
      text += fmt::format("  Buffer device{0}(arg{0}, sizeof arg{0});\n", i);
    values.push_back(fmt::format("{}{}", argument.isBuffer ? "device" : "arg", i));
  }
  const auto extent = [](Dim3 of) {
    return of.volume() == of.x ? fmt::to_string(of.x)
                               : fmt::format("dim3({}, {}, {})", of.x, of.y, of.z);
  };
  return text + fmt::format(
                    "  {}<<<{}, {}{}>>>({});\n"
                    "  if (cudaError_t error = cudaGetLastError()) return "
                    "puts(cudaGetErrorString(error)), 2;\n",
                    name, extent(launch_.grid), extent(launch_.block),
                    launch_.sharedBytes > 0 ? fmt::format(", {}", launch_.sharedBytes) : "",
                    llvm::join(values, ", "));
}

std::string Writer::check(const DifferingElement& element) const {
  const Element type = typeOf(element.argument);
  const std::string place =
      fmt::format("arg{}[{}]", element.argument, element.offset / bytesOf(type));
  const std::string right = literal(type, element.expected);
  std::string differs = fmt::format("{} != {}", place, right);
  if (isFloat(type)) {
    // A correct compiler may round in another way, but comes nearer than half the error seen.
    const double value = valueOf(type, element.expected);
    const double error = std::abs(valueOf(type, element.actual) - value);
    const double slack = std::isfinite(error) ? error / 2 : std::abs(value) / 1024;
    differs = fmt::format("!(fabs({} - {}) <= {:.3g})", place, right, slack);
  }
  return fmt::format("  printf(\"{0}: expected {1}, actual {2}\\n\", {0});\n  wrong |= {3};\n",
                     place, right, hostTypeOf(type).format, differs);
}

std::string download(size_t position, bool byDriver) {
  return byDriver ? fmt::format("  cu(\"cuMemcpyDtoH_v2\", arg{0}, device{0}, sizeof arg{0});\n",
                                position)
                  : fmt::format(
                        "  cudaMemcpy(arg{0}, device{0}, sizeof arg{0}, cudaMemcpyDeviceToHost);\n",
                        position);
}

/// Of the buffers that have more to them than the elements that are shown.
std::string Writer::checkHashes(bool byDriver) const {
  std::string text;
  for (const auto& [i, argument] : llvm::enumerate(launch_.arguments)) {
    const size_t shown = std::ranges::count(checked_, i, &DifferingElement::argument);
    if (!isExact_ || !argument.isBuffer || !argument.pointers.empty() ||
        shown * bytesOf(argument.type) >= argument.bytes.size())
      continue;
    uint32_t hash = 0;
    for (const unsigned char byte : expected_.buffers[i].flatten())
      hash = hash * 16777619 + byte;
    text += fmt::format("{0}  wrong |= differs(\"arg{1}\", arg{1}, {2}, {3:#x});\n",
                        shown == 0 ? download(i, byDriver) : "", i, argument.bytes.size(), hash);
  }
  return text;
}

std::string Writer::checks(bool byDriver) const {
  std::string text = fmt::format(
      "  int error = {};\n", byDriver ? "tryCu(\"cuCtxSynchronize\")" : "cudaDeviceSynchronize()");
  if (prints_)
    text += "  fflush(stdout);\n  dup2(terminal, 1);\n";
  if (!expected_.finished())
    return text + "  printf(\"expected a trap, actual error %d\\n\", error);\n  return !error;\n";
  text += "  if (error) return printf(\"expected no error, actual error %d\\n\", error), 1;\n";
  if (!prints_ && checked_.empty())
    return text + "  puts(\"the kernel ends without an error\");\n";

  text += "\n  bool wrong = false;\n";
  size_t copied = SIZE_MAX;
  for (const DifferingElement& element : checked_) {
    if (std::exchange(copied, element.argument) != element.argument)
      text += download(copied, byDriver);
    text += check(element);
  }
  if (prints_)
    text += kComparePrints;
  text += checkHashes(byDriver);
  return text + "  return wrong;\n";
}

HostFile Writer::write(const std::optional<std::string>& source) {
  std::string text =
      "// Runs the kernel once. Exits with 1 if it goes wrong, and with 2 if it cannot run.\n";
  std::vector<std::string> headers{"stdio.h", "stdlib.h", "unistd.h"};
  if (!source)
    headers.emplace_back("dlfcn.h");
  if (llvm::any_of(checked_, [](const DifferingElement& element) { return isFloat(element.type); }))
    headers.emplace_back("math.h");
  if (prints_)
    headers.insert(headers.end(), {"map", "string"});
  llvm::sort(headers);
  for (const std::string& header : headers)
    text += fmt::format("#include <{}>\n", header);
  text += source ? fmt::format("\n#include \"{}\"\n\n", *source) : "\n";
  for (size_t i = 0; i < launch_.arguments.size(); ++i)
    text += declare(i);
  if (prints_)
    text += declareExpectedLines(expected_.output);

  text += source ? kRuntime : kDriver;
  const std::string checking = checks(!source);
  if (checking.find("differs(") != checking.npos)
    text += kHash;
  text += source ? "\nint main() {\n"
                 : "\nint main(int argc, char** argv) {\n"
                   "  if (argc != 2) return puts(\"usage: repro CUBIN|PTX\"), 2;\n";
  text += reads_ + (source ? launchByRuntime() : launchByDriver());
  text += "  alarm(20);  // Ends the process if the kernel hangs.\n";
  if (prints_)
    text += "  FILE* prints = tmpfile();\n  int terminal = dup(1);\n  dup2(fileno(prints), 1);\n";
  return {text + checking + "}\n", data_};
}

}  // namespace

HostFile writeHostFile(const Case& subject, const Outcome& expected, const Difference& difference,
                       bool isExact, const std::optional<std::string>& source) {
  return Writer(subject, expected, difference, isExact).write(source);
}

}  // namespace gpu_reduce::report
