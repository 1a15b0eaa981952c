// The library as HIP 6 and 7 see it. The offsets and numbers are those of ROCm 6.3's headers.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <set>
#include <sstream>

#include "properties/support/catch.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::test {
namespace {

std::string library(const std::string& suffix = "") {
  return toolchain::support_directory() / ("libamdhip64.so" + suffix);
}

// "NAME@@VERSION" for each function.
std::set<std::string> exports_of(const std::string& path) {
  const toolchain::Captured nm = toolchain::capture({{NM, "--dynamic", "--defined-only", path}});
  REQUIRE(nm.status == 0);
  std::set<std::string> symbols;
  std::istringstream lines(nm.output);
  for (std::string address, type, name; lines >> address >> type >> name;) {
    if (type != "A") symbols.insert(name);
  }
  return symbols;
}

template <class... Arguments>
int call(void* handle, const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(handle, name))(arguments...);
}

// A process keeps the first soname that it opens, so each is tried in a child.
int in_child(const std::string& suffix, int (*question)(void* handle)) {
  const pid_t child = fork();
  if (child == 0) _exit(question(dlopen(library(suffix).c_str(), RTLD_NOW)));
  int status = 0;
  waitpid(child, &status, 0);
  REQUIRE(WIFEXITED(status));
  return WEXITSTATUS(status);
}

TEST_CASE("the library exports all that the installed one does, and of its own only its hooks") {
  const std::set<std::string> ours = exports_of(library());
  const std::set<std::string> theirs = exports_of(REAL_LIBRARY);
  REQUIRE(theirs.size() > 300);
  for (const std::string& symbol : theirs) {
    CAPTURE(symbol);
    CHECK(ours.contains(symbol));
  }
  for (const std::string& symbol : ours) {
    CAPTURE(symbol);
    const bool is_hook = symbol.ends_with("@@WAVECHECK") && symbol.starts_with("wavecheck");
    CHECK((is_hook || symbol.find("@@hip_") != std::string::npos));
  }
  CHECK(ours.contains("hipGetDevicePropertiesR0600@@hip_6.0"));
}

TEST_CASE("the soname decides the version and the numbers of memory types") {
  const auto major = [](void* handle) {
    int version = 0;
    call(handle, "hipDriverGetVersion", &version);
    return version / 10'000'000;
  };
  const auto device_type = [](void* handle) {
    void* memory = nullptr;
    std::array<int, 8> attributes{};
    call(handle, "hipMalloc", &memory, size_t{4});
    call(handle, "hipPointerGetAttributes", &attributes, memory);
    return attributes[0];
  };
  const auto error_for_host_memory = [](void* handle) {
    std::array<int, 8> attributes{};
    return call(handle, "hipPointerGetAttributes", &attributes, &attributes);
  };
  CHECK(in_child(".5", major) == 5);
  CHECK(in_child(".6", major) == 6);
  CHECK(in_child(".7", major) == 7);
  CHECK(in_child(".5", device_type) == 1);
  CHECK(in_child(".6", device_type) == 2);
  CHECK(in_child(".5", error_for_host_memory) == 1);
  CHECK(in_child(".7", error_for_host_memory) == 0);
}

TEST_CASE("only HIP 7 refuses to register the same address again") {
  const auto is_refused = [](void* handle) {
    int memory = 0;
    call(handle, "hipHostRegister", &memory, sizeof memory, 0);
    return int{call(handle, "hipHostRegister", &memory, sizeof memory, 0) != 0};
  };
  CHECK(in_child(".6", is_refused) == 0);
  CHECK(in_child(".7", is_refused) == 1);
}

TEST_CASE("hipGetProcAddress gives the properties in the layout of the version asked for") {
  void* handle = dlopen(library(".6").c_str(), RTLD_NOW);
  REQUIRE(handle != nullptr);
  const auto find = [&](const char* name, int version) {
    void* function = nullptr;
    int status = -1;
    const int error =
        call(handle, "hipGetProcAddress", name, &function, version, std::uint64_t{0}, &status);
    CHECK(error == int{function == nullptr});
    CHECK(status == error);
    return function;
  };
  CHECK(find("malloc", 600) == nullptr);
  CHECK(find("hipGetDeviceProperties", 500) == dlvsym(handle, "hipGetDeviceProperties", "hip_4.2"));

  alignas(8) std::array<char, 1473> bytes{};
  bytes.back() = 'x';
  REQUIRE(reinterpret_cast<int (*)(void*, int)>(find("hipGetDeviceProperties", 600))(&bytes, 0) ==
          0);
  const auto int_at = [&](size_t offset) {
    int value = 0;
    std::memcpy(&value, &bytes.at(offset), sizeof value);
    return value;
  };
  CHECK(int_at(296) == 65536);  // sharedMemPerBlock
  CHECK(int_at(308) == 64);     // warpSize
  CHECK(int_at(388) == 304);    // multiProcessorCount
  CHECK(int_at(624) == 2048);   // maxThreadsPerMultiProcessor
  CHECK(int_at(696) == 65536);  // sharedMemPerBlockOptin
  CHECK(std::string(&bytes[1160]) == "gfx942:sramecc+:xnack-");
  CHECK(bytes.back() == 'x');

  size_t stack = 0;
  CHECK(call(handle, "hipDeviceSetLimit", 0, size_t{4096}) == 0);
  CHECK(call(handle, "hipDeviceGetLimit", &stack, 0) == 0);
  CHECK(stack == 4096);
}

TEST_CASE("hipGetProcAddress gives the per-thread form of a call if there is one") {
  void* handle = dlopen(library(".6").c_str(), RTLD_NOW);
  REQUIRE(handle != nullptr);
  const auto find = [&](const char* name) {
    constexpr std::uint64_t kPerThread = 2;
    void* function = nullptr;
    CHECK(call(handle, "hipGetProcAddress", name, &function, 600, kPerThread, nullptr) == 0);
    return function;
  };
  CHECK(find("hipMemcpy") == dlsym(handle, "hipMemcpy_spt"));
  CHECK(find("hipMemcpy") != dlsym(handle, "hipMemcpy"));
  CHECK(find("hipMalloc") == dlsym(handle, "hipMalloc"));
}

TEST_CASE("the linker of HIP 7 refuses bitcode, as ROCm's does") {
  constexpr int kBitcode = 100, kInvalidValue = 1, kInvalidConfiguration = 9;
  void* handle = dlopen(library(".7").c_str(), RTLD_NOW);
  REQUIRE(handle != nullptr);
  void *linker = nullptr, *code = nullptr;
  std::size_t size = 2;
  REQUIRE(call(handle, "hipLinkCreate", 0, nullptr, nullptr, &linker) == 0);
  CHECK(call(handle, "hipLinkAddData", linker, kBitcode, "BC", size, "", 0, nullptr, nullptr) ==
        kInvalidValue);
  CHECK(call(handle, "hipLinkComplete", linker, &code, &size) == kInvalidConfiguration);
  CHECK(call(handle, "hipLinkDestroy", linker) == 0);
  CHECK(call(handle, "hipLinkDestroy", linker) == kInvalidValue);
}

}  // namespace
}  // namespace wavecheck::test
