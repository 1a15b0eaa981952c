// Opens a plugin, calls it from several threads and closes it, three times over. Another thread
// launches this program's own kernels all the while.
#include <dlfcn.h>

#include <cstdio>
#include <thread>
#include <vector>

#include "properties/hip/kernels.hpp"

int main(int /*count*/, char** arguments) {
  int* values = nullptr;
  if (hipMalloc(&values, 4) != hipSuccess) return 1;
  const std::jthread launcher([values](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      wavecheck::test::launch_iota(values, 0, 1, 1, hipStreamPerThread);
      std::this_thread::yield();
    }
  });
  for (int round = 0; round < 3; ++round) {
    void* plugin = dlopen(arguments[1], RTLD_NOW);
    if (plugin == nullptr) return 1;
    const auto add = reinterpret_cast<void (*)(int)>(dlsym(plugin, "add"));
    {
      std::vector<std::jthread> threads(4);
      for (std::jthread& thread : threads) thread = std::jthread(add, round + 1);
    }
    std::printf("%d\n", reinterpret_cast<int (*)()>(dlsym(plugin, "sum"))());
    dlclose(plugin);
  }
  return 0;
}
