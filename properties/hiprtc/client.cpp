// Usage: hiprtc_client LIBRARY SOURCE
// Compiles the source with that library's hipRTC, and runs 65 threads of `kernel` on 64 ints.
#include <dlfcn.h>

#include <cstdlib>
#include <vector>

namespace {

template <class... Arguments>
void call(const char* library, const char* name, Arguments... arguments) {
  void* const handle = dlopen(library, RTLD_NOW);
  if (handle == nullptr) std::exit(3);
  if (reinterpret_cast<int (*)(Arguments...)>(dlsym(handle, name))(arguments...) != 0) std::exit(4);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const char *hiprtc = argv[1], *hip = "libamdhip64.so";
  void *program = nullptr, *module = nullptr, *kernel = nullptr, *ints = nullptr;
  void* const none = nullptr;
  std::size_t size = 0;
  call(hiprtc, "hiprtcCreateProgram", &program, argv[2], "fill.cu", 0, none, none);
  call(hiprtc, "hiprtcCompileProgram", program, 0, none);
  call(hiprtc, "hiprtcGetCodeSize", program, &size);
  std::vector<char> code(size);
  call(hiprtc, "hiprtcGetCode", program, code.data());
  call(hip, "hipModuleLoadData", &module, code.data());
  call(hip, "hipModuleGetFunction", &kernel, module, "kernel");
  call(hip, "hipMalloc", &ints, 64 * sizeof(int));
  void** argument = &ints;
  call(hip, "hipModuleLaunchKernel", kernel, 1, 1, 1, 65, 1, 1, 0, none, &argument, none);
  call(hip, "hipDeviceSynchronize");
}
