// Which HIP this is, and entry points by name.
#include <dlfcn.h>

#include <string>

#include "model/hip/call.hpp"

namespace wavecheck::hip {
namespace {

const char* own_path() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&own_path), &self);
  return self.dli_fname;
}

// The last minor version whose entry points exports.txt has, in HIP_VERSION's form.
int version() {
  const int minor = abi_major() == 5 ? 7 : abi_major() == 6 ? 4 : 2;
  return abi_major() * 10'000'000 + minor * 100'000;
}

}  // namespace

int abi_major() {
  static const int major = [] {
    const std::string_view path = own_path();
    const std::string_view file = path.substr(path.rfind('/') + 1);
    if (file.find(".so.5") != std::string_view::npos) return 5;
    return file.find(".so.6") != std::string_view::npos ? 6 : 7;
  }();
  return major;
}

WAVECHECK_HIP_API Error hipRuntimeGetVersion(int* result) {
  return call(__func__, [&](ProcessState&) { at(result) = version(); });
}

WAVECHECK_HIP_API Error hipDriverGetVersion(int* result) {
  return call_as(__func__, hipRuntimeGetVersion, result);
}

WAVECHECK_HIP_API Error hipGetProcAddress(const char* symbol, void** function, int hip_version,
                                          u64 flags, int* status) {
  std::string name = symbol != nullptr ? symbol : "";
  if (hip_version >= 600 && (name == "hipGetDeviceProperties" || name == "hipChooseDevice")) {
    name += "R0600";
  }
  // Outside the lock, as the loader holds its own while a library registers its kernels.
  static void* const self = dlopen(own_path(), RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&](const char* suffix) {
    return name.starts_with("hip") ? dlsym(self, (name + suffix).c_str()) : nullptr;
  };
  void* const plain = find("");
  void* const per_thread = find("_spt");
  return call(__func__, [&](ProcessState& hip) {
    constexpr u64 kAsCompiled = 0, kPerThread = 2;
    require(flags <= kPerThread, "the flags are not valid");
    const bool wants_per_thread =
        flags == kAsCompiled ? hip.call.null_stream_is_per_thread : flags == kPerThread;
    void* const address = wants_per_thread && per_thread != nullptr ? per_thread : plain;
    at(function) = address;
    constexpr int kFound = 0, kNotFound = 1;
    store_if_wanted(status, address != nullptr ? kFound : kNotFound);
    probe(address != nullptr, Answer::no_such_feature);
  });
}

WAVECHECK_HIP_API Error hipGetDriverEntryPoint(const char* symbol, void** function, u64 flags,
                                               int* status) {
  return call_as(__func__, hipGetProcAddress, symbol, function, version(), flags, status);
}

}  // namespace wavecheck::hip
