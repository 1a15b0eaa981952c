// Launches a kernel as Triton does: it opens the runtime itself, and asks it for each function.
// Usage: open_runtime CODE-OBJECT
#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace {

void* runtime = nullptr;

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  using Getter = int (*)(const char*, void**, int, std::uint64_t, void*);
  void* function = nullptr;
  const auto get = reinterpret_cast<Getter>(dlsym(runtime, "hipGetProcAddress"));
  if (get(name, &function, 600, 0, nullptr) != 0 ||
      reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) != 0)
    std::exit(1);
}

}  // namespace

int main(int, char** argv) {
  runtime = dlopen("libamdhip64.so", RTLD_LAZY | RTLD_LOCAL);
  // The interposed dlsym must still look on from its caller.
  if (runtime == nullptr || dlsym(RTLD_NEXT, "hipMalloc") == nullptr) return 1;
  void *module = nullptr, *function = nullptr, *to = nullptr;
  call("hipModuleLoad", &module, argv[1]);
  call("hipModuleGetFunction", &function, module, "first_lanes");
  call("hipMalloc", &to, std::size_t{256});
  std::array<void*, 1> arguments{static_cast<void*>(&to)};
  call("hipModuleLaunchKernel", function, 1U, 1U, 1U, 128U, 1U, 1U, 0U, nullptr, arguments.data(),
       nullptr);
  call("hipDeviceSynchronize");
}
