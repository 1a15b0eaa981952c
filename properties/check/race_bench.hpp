#pragma once

#include <set>
#include <string>

#include "model/runtime/arguments.hpp"
#include "model/runtime/system.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {

using Kinds = std::set<finding::Kind>;

// A device that checks for races, with one code object loaded.
class RaceBench {
 public:
  struct Grid {
    u32 workgroups, threads;
  };

  RaceBench(const std::string& fixture, const Target& target, u32 threads, u64 seed,
            wave::CpuLevel level = wave::best_cpu_level())
      : device(target, {.threads = threads,
                        .seed = seed,
                        .checks = Selection::parse("lds-race,global-race,missing-wait"),
                        .cpu_level = level}),
        module_(device.load_module(
            test::fixture(fixture + "." + std::string(target.name) + ".hsaco").span)) {}

  u64 zeros() {
    constexpr u64 kBufferBytes = 64 << 10;
    const u64 address = device.allocate(memory::MemoryKind::device, kBufferBytes, "a buffer");
    device.write(address, std::vector<std::byte>(kBufferBytes));
    return address;
  }

  template <class... Arguments>
  void launch(const std::string& name, Grid grid, const Arguments&... arguments) {
    const std::array<const void*, sizeof...(Arguments)> pointers{&arguments...};
    const runtime::Kernel& launched = *device.find_kernel(module_, name);
    device.launch(launched, {{grid.workgroups}, {grid.threads}},
                  runtime::arguments_at(launched, pointers.data()));
  }

  Kinds take_kinds() {
    Kinds kinds;
    for (const finding::Finding& finding : device.take_findings()) {
      UNSCOPED_INFO(to_text(finding));
      kinds.insert(finding.kind);
    }
    return kinds;
  }

  [[nodiscard]] std::vector<std::string> kernel_names() const {
    return device.kernel_names(module_);
  }

  runtime::Device device;

 private:
  runtime::Module& module_;
};

}  // namespace wavecheck::check
