// Compiles one kernel as the program runs, in three ways, and writes the cubins.
#include <dlfcn.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <fstream>
#include <string>

template <typename Handle, typename Measure, typename Get>
std::string resultOf(Handle handle, Measure measure, Get get) {
  size_t size = 0;
  measure(handle, &size);
  std::string bytes(size, '\0');
  get(handle, bytes.data());
  return bytes;
}

const char* options[] = {"-arch=sm_90", "-dlto"};
const char* linkOptions[] = {"-arch=sm_90", "-lto"};

nvrtcProgram compile(const std::string& factor, bool lto) {
  const std::string source = "extern \"C\" __global__ void k(int* in, int* out) {"
                             "  out[threadIdx.x] = in[threadIdx.x] * " + factor + "; }";
  nvrtcProgram program;
  nvrtcCreateProgram(&program, source.c_str(), "k.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, 1 + lto, options);
  return program;
}

std::string link(const std::string& input, bool lto) {
  nvJitLinkHandle handle;
  nvJitLinkCreate(&handle, 1 + lto, linkOptions);
  nvJitLinkAddData(handle, lto ? NVJITLINK_INPUT_LTOIR : NVJITLINK_INPUT_PTX, input.data(),
                   input.size(), "k");
  nvJitLinkComplete(handle);
  return resultOf(handle, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
}

int main() {
  // As Python's packages find it.
  auto* getCubin = (decltype(nvrtcGetCUBIN)*)dlsym(dlopen(nullptr, RTLD_LAZY), "nvrtcGetCUBIN");
  std::ofstream("1.cubin") << resultOf(compile("1001", false), nvrtcGetCUBINSize, getCubin);
  std::ofstream("2.cubin") << link(resultOf(compile("2001", false), nvrtcGetPTXSize, nvrtcGetPTX),
                                   false);
  std::ofstream("3.cubin") << link(
      resultOf(compile("3001", true), nvrtcGetLTOIRSize, nvrtcGetLTOIR), true);
}
