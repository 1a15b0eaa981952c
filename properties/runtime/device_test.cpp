// Memory and modules.
#include "model/runtime/device.hpp"

#include <sys/mman.h>

#include <bit>

#include "properties/runtime/rig.hpp"

namespace wavecheck::runtime {
namespace {

using enum Refused::Cause;

TEST_CASE("device memory is counted against the target's") {
  Device device(target_named("gfx90a"));
  const u64 total = device.free_bytes();
  const u64 address = device.allocate(MemoryKind::device, 1000, "a");
  CHECK(device.free_bytes() == total - 1000);
  check_refused(out_of_memory, "gfx90a has",
                [&] { device.allocate(MemoryKind::device, total, ""); });
  check_refused(out_of_memory, "cannot allocate",
                [&] { device.allocate(MemoryKind::pinned, ~u64{0}, ""); });
  check_refused(bad_pointer, "it points into a", [&] { device.free(address + 4); });
  device.free(address);
  CHECK(device.free_bytes() == total);
  check_refused(bad_pointer, "a has been freed already", [&] { device.free(address); });
  check_refused(bad_pointer, "no allocation starts there", [&] { device.free(16); });
}

TEST_CASE("a copy that overruns is a finding and moves nothing") {
  Rig rig;
  const u64 address = rig.buffer(8);
  const std::array<int, 3> host{1, 2, 3};
  CHECK_FALSE(rig.device.copy(address, reinterpret_cast<u64>(host.data()), 12, "hipMemcpy"));
  CHECK_FALSE(rig.device.fill(address, std::as_bytes(std::span(host)), u64{1} << 62, "hipMemset"));
  CHECK(rig.read<int>(address, 2) == std::vector{-1, -1});
  const auto findings = rig.device.take_findings();
  REQUIRE(findings.size() == 2);
  CHECK(to_text(findings[0]) ==
        "hipMemcpy: error: out-of-bounds: write of 12 bytes at offset 0 of the buffer, which has 8 "
        "bytes\n  on the host\n");
  check_refused(bad_pointer, "12 bytes", [&] { rig.read<int>(address, 3); });
}

TEST_CASE("kernels reach the host's memory once it is pinned or registered") {
  Rig rig;
  const LaunchShape four_lanes{.workgroup = {4}};
  const u64 pinned = rig.device.allocate(MemoryKind::pinned, 16, "pinned");
  rig.launch("number_lanes", four_lanes, pinned);
  CHECK(std::bit_cast<const u32*>(pinned)[3] == 3);

  std::array<u32, 4> own{};
  rig.launch("number_lanes", four_lanes, own.data());
  CHECK(own[3] == 0);
  CHECK(rig.device.take_findings().size() == 1);

  rig.device.register_host_memory(own.data(), 16, "own");
  check_refused(already_registered, "already",
                [&] { rig.device.register_host_memory(&own[1], 4, ""); });
  rig.launch("number_lanes", four_lanes, own.data());
  CHECK(own == std::array<u32, 4>{0, 1, 2, 3});
  CHECK(rig.device.findings().empty());
}

TEST_CASE("registered memory allows kernels no more than it allows the host") {
  constexpr std::size_t kPage = 4096;
  auto* const pages = static_cast<std::byte*>(
      mmap(nullptr, 4 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(pages + kPage, kPage, PROT_READ) == 0);
  REQUIRE(mprotect(pages + 2 * kPage, kPage, PROT_NONE) == 0);
  Rig rig;
  check_refused(bad_pointer, "no range",
                [&] { rig.device.register_host_memory(pages, 2 * kPage + 1, ""); });

  rig.device.register_host_memory(pages + 3 * kPage, kPage, "writable");
  rig.device.register_host_memory(pages, 2 * kPage, "partly read-only");
  const auto readable = reinterpret_cast<u64>(pages + kPage);
  CHECK(rig.device.copy(readable + 2 * kPage, readable, 16));
  CHECK(rig.device.findings().empty());
  CHECK_FALSE(rig.device.copy(readable, readable + 2 * kPage, 16));
  CHECK(rig.device.take_findings().size() == 1);
  rig.launch("number_lanes", {.workgroup = {4}}, readable);
  CHECK(rig.device.take_findings().size() == 1);
  munmap(pages, 4 * kPage);
}

TEST_CASE("no kind of memory can be overrun by a copy or a fill") {
  Rig rig;
  Device& device = rig.device;
  const MemoryKind kind =
      GENERATE(MemoryKind::device, MemoryKind::pinned, MemoryKind::managed, MemoryKind::registered);
  std::array<std::byte, 16> own{}, plain{};
  if (kind == MemoryKind::registered) device.register_host_memory(own.data(), 8, "a");
  const u64 address = kind == MemoryKind::registered ? reinterpret_cast<u64>(own.data())
                                                     : device.allocate(kind, 8, "a");
  const auto host = reinterpret_cast<u64>(plain.data());
  const u64 bytes = GENERATE(7U, 8U);
  const bool fits = bytes == 7;
  CHECK(device.copy(address + 1, host, bytes) == fits);
  CHECK(device.copy(host, address + 1, bytes) == fits);
  CHECK(device.fill(address + 1, std::span(plain).first(1), bytes) == fits);
  CHECK(device.findings().empty() == fits);
}

TEST_CASE("each loaded module has variables of its own") {
  Rig rig;
  const isa::Bytes file = test::fixture("runtime_kernels_v5.gfx942.hsaco");
  Module& second = rig.device.load_module_at(file.span.data());
  const int step = 2;
  rig.device.write(rig.device.find_global(rig.module, "step")->address,
                   std::as_bytes(std::span(&step, 1)));
  rig.launch("count", {});

  const Global counter = *rig.device.find_global(second, "counter");
  CHECK(counter.size == 4);
  CHECK(rig.read<int>(counter.address)[0] == 40);
  CHECK(rig.read<int>(rig.device.find_global(rig.module, "counter")->address)[0] == 42);
  CHECK_FALSE(rig.device.find_global(second, "absent"));
  CHECK(rig.device.find_kernel(second, "absent") == nullptr);
  CHECK(rig.device.kernel_names(second).front() == "empty");

  rig.device.unload_module(second);
  CHECK(rig.device.find(counter.address) == nullptr);
}

TEST_CASE("a managed variable lives where it is bound") {
  Rig rig("services");
  const u64 address = rig.device.allocate(MemoryKind::managed, 4, "shared_with_host");
  int& value = *std::bit_cast<int*>(address) = 21;
  REQUIRE(rig.device.bind_managed_variable(rig.module, "shared_with_host", address));
  rig.launch("double_it", {});
  CHECK(value == 42);
  CHECK_FALSE(rig.device.bind_managed_variable(rig.module, "absent", address));
}

TEST_CASE("a module that cannot be loaded is refused with the cause") {
  Device device(target_named("gfx950"));
  const isa::Bytes file = test::fixture("runtime_kernels_v5.gfx942.hsaco");
  check_refused(no_code_for_target, "no code for gfx950; it was built for gfx942",
                [&] { device.load_module(file.span); });
  check_refused(bad_image, "truncated", [&] { device.load_module(file.span.first(2000)); });
  check_refused(bad_image, "not a code object", [&] { device.load_module_at("text"); });
}

}  // namespace
}  // namespace wavecheck::runtime
