// device_name CODE_OBJECT FLAGS...: loads a copy of the code object with each of these ELF flags,
// and prints how that went; then what the device says of itself.
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>

int main(int count, char** arguments) {
  constexpr size_t kFlagsOffset = 48;
  std::ifstream file(arguments[1]);
  std::string image(std::istreambuf_iterator<char>(file), {});
  for (int i = 2; i < count; ++i) {
    const auto flags = static_cast<uint32_t>(std::stoul(arguments[i], nullptr, 0));
    std::memcpy(&image[kFlagsOffset], &flags, sizeof flags);
    hipModule_t module = nullptr;
    std::printf("%s ", hipGetErrorName(hipModuleLoadData(&module, image.data())));
  }
  hipDeviceProp_t device{};
  if (hipGetDeviceProperties(&device, 0) != hipSuccess) return 1;
  std::printf("%s %d %d", device.gcnArchName, device.multiProcessorCount,
              device.maxThreadsPerMultiProcessor);
}
