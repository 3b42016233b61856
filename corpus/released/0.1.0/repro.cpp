// Runs the kernel once. Exits with 1 if it goes wrong, and with 2 if it cannot run.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

unsigned arg0 = 0xffffffff;
unsigned arg1[1] = {};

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

int main(int argc, char** argv) {
  if (argc != 2) return puts("usage: repro CUBIN|PTX"), 2;
  if (tryCu("cuInit", 0)) return puts("there is no GPU"), 2;
  void *context, *module, *kernel;
  cu("cuDevicePrimaryCtxRetain", &context, 0);
  cu("cuCtxSetCurrent", context);
  cu("cuModuleLoad", &module, argv[1]);
  cu("cuModuleGetFunction", &kernel, module, "k");
  void* device1 = upload(arg1, sizeof arg1);
  void* args[] = {&arg0, &device1};
  cu("cuLaunchKernel", kernel, /*grid*/ 1, 1, 1, /*block*/ 1, 1, 1, /*shared*/ 0, nullptr, args, nullptr);
  alarm(20);  // Ends the process if the kernel hangs.
  int error = tryCu("cuCtxSynchronize");
  if (error) return printf("expected no error, actual error %d\n", error), 1;

  bool wrong = false;
  cu("cuMemcpyDtoH_v2", arg1, device1, sizeof arg1);
  printf("arg1[0]: expected 0, actual %#x\n", arg1[0]);
  wrong |= arg1[0] != 0;
  return wrong;
}
