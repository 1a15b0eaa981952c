#include "crosscheck/card/runtime.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "model/hip/api/property_layouts.hpp"

namespace wavecheck::card {
namespace {

constexpr int kInferDirection = 4;  // hipMemcpyDefault

template <class Properties>
Runtime::Card card_of(const Runtime& runtime, const char* query) {
  int device = 0;
  runtime.require("hipGetDevice", &device);
  Properties properties{};
  runtime.require(query, &properties, device);
  return {properties.name, properties.arch_name};
}

}  // namespace

std::optional<Runtime> Runtime::with_a_card() {
  for (const std::string folder : {"", "/opt/rocm/lib/"}) {
    for (const char* version : {"", ".7", ".6", ".5"}) {
      const std::string path = folder + "libamdhip64.so" + version;
      // It may not be unloaded.
      const Runtime runtime(dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL), dlsym);
      int cards = 0;
      if (runtime.call("hipInit", 0U) == kSuccess &&
          runtime.call("hipGetDeviceCount", &cards) == kSuccess && cards > 0)
        return runtime;
    }
  }
  return std::nullopt;
}

void Runtime::fail(const char* name, int error) const {
  const auto name_of = reinterpret_cast<const char* (*)(int)>(find("hipGetErrorName"));
  throw std::runtime_error(fmt::format("{} gives {}", name, name_of(error)));
}

Runtime::Card Runtime::current_card() const {
  constexpr const char* kSinceHip6 = "hipGetDevicePropertiesR0600";
  return find(kSinceHip6) != nullptr
             ? card_of<hip::PropertiesR0600>(*this, kSinceHip6)
             : card_of<hip::PropertiesR0000>(*this, "hipGetDeviceProperties");
}

void Runtime::write(u64 address, std::span<const std::byte> bytes) const {
  require("hipMemcpy", address, bytes.data(), bytes.size(), kInferDirection);
}

void Runtime::read(u64 address, std::span<std::byte> bytes) const {
  require("hipMemcpy", bytes.data(), address, bytes.size(), kInferDirection);
}

void Runtime::read_blocks(u64 address, u64 size,
                          const std::function<bool(u64, std::span<const std::byte>)>& take) const {
  constexpr u64 kBlocksInCopy = 128;
  saved::Bytes bytes;
  for (u64 index = 0; index < saved::blocks_in(size); ++index) {
    const u64 offset = index * saved::kBlockBytes;
    if (index % kBlocksInCopy == 0) {
      bytes.resize(std::min(size - offset, kBlocksInCopy * saved::kBlockBytes));
      read(address + offset, bytes);
    }
    const u64 within = index % kBlocksInCopy * saved::kBlockBytes;
    if (!take(index, std::span(bytes).subspan(within, saved::size_of_block(index, size)))) return;
  }
}

}  // namespace wavecheck::card
