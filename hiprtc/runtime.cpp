#include "hiprtc/runtime.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "toolchain/files.hpp"

namespace wavecheck::toolchain {

// This library lies in the support directory, wherever that has been moved.
const char* linked_support_directory();
const char* linked_support_directory() {
  static const std::string directory = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&linked_support_directory), &self);
    return std::filesystem::canonical(self.dli_fname).parent_path();
  }();
  return directory.c_str();
}

}  // namespace wavecheck::toolchain

namespace wavecheck::hiprtc {

std::string device_target() {
  const auto path = std::filesystem::path(toolchain::linked_support_directory()) / "libamdhip64.so";
  void* const runtime = dlopen(path.c_str(), RTLD_NOW);  // it is never unloaded
  if (runtime == nullptr) throw std::runtime_error(dlerror());
  const auto get_properties =
      reinterpret_cast<int (*)(void*, int)>(dlsym(runtime, "hipGetDevicePropertiesR0600"));

  // hipDeviceProp_t of HIP 6. All devices of a run have one target.
  struct alignas(8) {
    std::array<char, 1160> earlier;
    std::array<char, 256> target;
    std::array<char, 56> later;
  } properties{};
  if (get_properties(&properties, 0) != 0)
    throw std::runtime_error("there is no device to compile for; give --offload-arch");
  return properties.target.data();
}

std::vector<std::string> options_in(const char* variable) {
  const char* text = std::getenv(variable);
  std::istringstream words(text == nullptr ? "" : text);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace wavecheck::hiprtc
