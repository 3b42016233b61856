#include "languages/cxx/unit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "support/process.h"

namespace gpu_reduce::cxx {
namespace {

using llvm::StringRef;

constexpr StringRef kPathFlags[] = {"-I",         "-iquote",    "-isystem",
                                    "-idirafter", "--include=", "--cuda-path="};
constexpr StringRef kOtherFlags[] = {"-D",
                                     "-U",
                                     "-std=",
                                     "--cuda-gpu-arch=",
                                     "-nocudainc",
                                     "-fgpu-approx-transcendentals",
                                     "-fgpu-flush-denormals-to-zero",
                                     "-fno-strict-aliasing",
                                     "-fpack-struct",
                                     "-fshort-enums",
                                     "-fshort-wchar",
                                     "-fsigned-char",
                                     "-funsigned-char",
                                     "-fwrapv"};

bool changesMeaning(std::string_view flag) {
  return llvm::any_of(llvm::concat<const StringRef>(kPathFlags, kOtherFlags),
                      [&](StringRef option) { return flag.starts_with(option); });
}

std::string withFullPath(StringRef flag, const fs::path& base) {
  for (const StringRef option : kPathFlags) {
    if (!flag.consume_front(option))
      continue;
    const fs::path path = base / flag.str();
    std::error_code absent;
    if (option == "-I" && fs::exists(path / "cuda_runtime.h", absent))
      return "-isystem" + path.string();
    // A forced include that is not in that folder is found on the search path.
    return option.str() +
           (option != "--include=" || fs::exists(path, absent) ? path.string() : flag.str());
  }
  return flag.str();
}

/// One command may compile several languages.
bool suits(StringRef flag, Lang language) {
  static const llvm::Regex ofC("^-std=(c|gnu|iso)[0-9]"), ofCuda("^(--cuda-|-nocudainc|-fgpu-)");
  if (flag.starts_with("-std="))
    return language == Lang::C ? ofC.match(flag) : flag.contains("++");
  return language == Lang::Cuda || !ofCuda.match(flag);
}

/// Empty if it is absent.
std::string askGcc(const char* flag) {
  return findProgram("gcc").empty()
             ? ""
             : StringRef(runToEnd({{"gcc", flag}}, Seconds(10)).output).trim().str();
}

/// Where GCC keeps openacc.h and omp.h, which Clang does not bring along.
std::string gccHeaders() {
  static const std::string folder = askGcc("-print-file-name=include");
  return folder;
}

/// Clang says that it is GCC 4, which some projects refuse under nvcc. See poseAsNvcc().
Words gccVersions() {
  static const std::string major = StringRef(askGcc("-dumpversion")).split('.').first.str();
  return {"-D__GPU_REDUCE_GCC_MAJOR=" + (major.empty() ? "4" : major),
          "-D__GPU_REDUCE_CLANGS_GCC_MAJOR=4"};
}

/// A header is read as the last of C, C++ and CUDA that any unit is in.
Lang languageOf(const Source& source, const std::vector<Source>& all) {
  if (source.isUnit() || source.is(Lang::Cuda))
    return source.kind->language;
  Lang language = Lang::Text;
  for (const Source& other : all)
    if (other.isUnit() && other.isCFamily())
      language = std::max(language, other.kind->language);
  return language == Lang::Text ? Lang::Cxx : language;
}

Words cudaFlags(const fs::path& toolkit) {
  // With -nocudalib the driver leaves the version out, and <<<>>> then calls what CUDA 10 removed.
  Words flags{"--cuda-device-only", "-nocudalib", "--no-cuda-version-check", "-Xclang",
              "-target-sdk-version=12.0"};
  // Without a toolkit, the driver would pick PTX 4.2, which the back end refuses.
  flags.push_back(toolkit.empty() ? "--cuda-feature=+ptx90" : "--cuda-path=" + toolkit.string());
  return flags;
}

Words flagsFor(const Flags& given, Lang language, const fs::path& base) {
  const bool isCuda = language == Lang::Cuda;
  Words flags{"-x", isCuda ? "cuda" : language == Lang::C ? "c" : "c++", "-Wno-c++11-narrowing"};
  for (const std::string& flag : given.words) {
    if (flag == "-fopenacc" || flag == "-fopenmp")
      flags.emplace_back(flag == "-fopenacc" ? "-D_OPENACC=201711" : "-D_OPENMP=201511");
    else if (changesMeaning(flag) && suits(flag, language))
      flags.push_back(withFullPath(flag, base));
  }
  // GCC's omp.h gives this attribute an argument, which Clang does not take.
  llvm::append_values(flags, "-idirafter" + gccHeaders(), "-D__malloc__(...)=__malloc__");
  const bool namesToolkit = !given.valueOf("--cuda-path=").empty();
  const fs::path toolkit = isCuda || namesToolkit ? toolkitOf(given, base) : fs::path();
  if (isCuda)
    llvm::append_range(flags, cudaFlags(toolkit));
  if (isCuda && given.has("-D__NVCC__"))
    llvm::append_range(flags, gccVersions());
  if (isCuda && given.valueOf("--cuda-gpu-arch=").empty())
    flags.emplace_back("--cuda-gpu-arch=sm_75");
  // From CUDA 13 on, nvcc looks in the second for Thrust, CUB and libcu++.
  if (!toolkit.empty())
    for (const char* folder : {"include", "include/cccl"})
      flags.push_back("-idirafter" + (toolkit / folder).string());
  return flags;
}

bool isUsersHeader(const Unit& unit, StringRef name) {
  return std::ranges::any_of(unit.flags, [&](StringRef flag) {
    std::error_code absent;
    return flag.consume_front("-I") && fs::exists(fs::path(flag.str()) / name.str(), absent);
  });
}

}  // namespace

fs::path toolkitOf(const Flags& flags, const fs::path& base) {
  if (const std::string named = flags.valueOf("--cuda-path="); !named.empty())
    return base / named;
  static const fs::path onPath = [] {
    std::error_code absent;
    const fs::path toolkit = fs::canonical(findProgram("nvcc"), absent).parent_path().parent_path();
    return !absent && fs::exists(toolkit / "nvvm", absent) ? toolkit : fs::path();
  }();
  return onPath;
}

Unit unitOf(const std::vector<Source>& sources, size_t index, const fs::path& base) {
  const Source& source = sources[index];
  const auto fileOf = [&](const Source& any) {
    return File{(base / any.path).lexically_normal(), std::string(any.text.view())};
  };
  Unit unit{{fileOf(source)}, flagsFor(source.flags, languageOf(source, sources), base)};
  for (const Source& other : sources)
    if (&other != &source && source.mayInclude(other))
      unit.files.push_back(fileOf(other));
  return unit;
}

std::string leadingIncludes(const Unit& unit) {
  std::string includes;
  int conditionals = 0;
  for (StringRef rest = unit.files.front().text; !(rest = rest.ltrim()).empty();) {
    if (rest.consume_front("/*")) {
      rest = rest.split("*/").second;
      continue;
    }
    auto [line, next] = rest.split('\n');
    rest = next;
    if (!line.consume_front("#"))
      continue;
    const StringRef keyword = line.ltrim().take_while(llvm::isAlpha);
    const StringRef operand = line.ltrim().drop_front(keyword.size()).ltrim();
    conditionals += keyword.starts_with("if") - (keyword == "endif");
    // A macro like _GNU_SOURCE changes what the headers after it declare.
    if (keyword == "define" && operand.starts_with("_"))
      break;
    const StringRef name = operand.substr(1).split('>').first;
    if (keyword == "include" && conditionals == 0 && operand.starts_with("<") &&
        !isUsersHeader(unit, name))
      includes += "#include <" + name.str() + ">\n";
  }
  return includes;
}

}  // namespace gpu_reduce::cxx
