#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/runtime/arguments.hpp"
#include "model/runtime/device.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::runtime {

// A device with one of the suite's code objects loaded.
struct Rig {
  explicit Rig(const std::string& code = "kernels_v5", const std::string& target = "gfx942",
               Device::Options options = {})
      : device(target_named(target), std::move(options)),
        module(
            device.load_module(test::fixture("runtime_" + code + "." + target + ".hsaco").span)) {}

  const Kernel& kernel(std::string_view name) {
    const Kernel* found = device.find_kernel(module, name);
    REQUIRE(found != nullptr);
    return *found;
  }

  template <class... Arguments>
  void launch(std::string_view name, const LaunchShape& shape, const Arguments&... arguments) {
    const std::array<const void*, sizeof...(Arguments)> pointers{
        static_cast<const void*>(&arguments)...};
    const runtime::Kernel& launched = kernel(name);
    device.launch(launched, shape, runtime::arguments_at(launched, pointers.data()));
  }

  u64 buffer(u64 bytes) { return device.allocate(MemoryKind::device, bytes, "the buffer"); }

  template <class Value>
  std::vector<Value> read(u64 address, std::size_t count = 1) {
    std::vector<Value> values(count);
    device.read(std::as_writable_bytes(std::span(values)), address);
    return values;
  }

  Device device;
  Module& module;
};

// Matches a refusal by its cause and a part of its message.
template <class Call>
void check_refused(Refused::Cause cause, const std::string& part, Call call) {
  try {
    call();
    FAIL_CHECK("not refused: " << part);
  } catch (const Refused& refusal) {
    CHECK(refusal.cause == cause);
    CHECK_THAT(refusal.what(), test::contains(part));
  }
}

}  // namespace wavecheck::runtime
