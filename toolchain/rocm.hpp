// The ROCm whose HIP a source is built against. It is chosen at the time of use.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace wavecheck::toolchain {

struct Rocm {
  std::filesystem::path root;  // absolute; holds include/hip
  int major = 0, minor = 0;    // HIP's version
};

// The last --rocm-path among the compiler's arguments, else $ROCM_PATH, else the ROCm that the
// build found, else /opt/rocm. Throws std::invalid_argument if it has no HIP of 5.2 or later.
Rocm find_rocm(const std::vector<std::string>& arguments = {});

// The options that make clang take this ROCm's headers and runtime library over the configured
// ones.
std::vector<std::string> folder_options(const Rocm& rocm);

// The same for its device libraries. There are none if clang 22 cannot use those for all of the
// processors, and wavecheck's own copy then serves.
std::vector<std::string> device_library_options(const Rocm& rocm,
                                                const std::vector<std::string>& processors);

}  // namespace wavecheck::toolchain
