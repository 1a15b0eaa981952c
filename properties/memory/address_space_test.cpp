#include "model/memory/address_space.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "model/memory/heap.hpp"
#include "model/memory/memory_shadow.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::memory {
namespace {

constexpr u64 kGiB = u64{1} << 30;

// The memory that the process has to itself: what is resident, less what files back.
i64 private_bytes() {
  i64 all = 0, resident = 0, shared = 0;
  std::ifstream("/proc/self/statm") >> all >> resident >> shared;
  return 4096 * (resident - shared);
}

bool holds_only(const Allocation& allocation, u64 offset, u64 bytes, u8 value) {
  return std::ranges::count(std::span(allocation.data + offset, bytes), std::byte{value}) ==
         static_cast<i64>(bytes);
}

TEST_CASE("adopted memory is the program's own, undefined, and keeps its alignment") {
  AddressSpace memory(true);
  alignas(16) std::array<std::byte, 64> data{};
  const std::span part = std::span(data).subspan(4, 40);
  const bool keeps_address = GENERATE(false, true);
  const Allocation& allocation = memory.adopt(part, "x", keeps_address);
  const u64 address = allocation.address;
  CHECK(is_device_address(address) != keeps_address);
  CHECK(address % 16 == 4);
  CHECK(allocation.data == part.data());
  CHECK(allocation.shadow->find_undefined(0, 40) == 0);
  CHECK(memory.find(address - 1) == nullptr);
  memory.rename(address, "y");
  CHECK(memory.find(address + 39)->name == "y");
  memory.free(address);
  CHECK(memory.nearest(address).freed);
  CHECK_FALSE(memory.nearest(memory.adopt(part, "z", keeps_address).address).freed);
}

TEST_CASE("device addresses are deterministic, out of the host's reach and far apart") {
  AddressSpace memory;
  AddressSpace twin;
  u64 end = kDeviceBegin;
  for (u64 size = 0; size < 4000; size += 2) {
    const Allocation& allocation = memory.allocate(MemoryKind::device, size, "");
    REQUIRE(allocation.address == twin.allocate(MemoryKind::device, size, "").address);
    REQUIRE(allocation.address - end > 8 * kGiB);
    REQUIRE(allocation.address % 256 == 0);
    end = allocation.address + size;
    REQUIRE(memory.find(end - 1) == (size == 0 ? nullptr : &allocation));
    REQUIRE(memory.find(end) == nullptr);
  }
  CHECK(end < kDeviceEnd);
}

TEST_CASE("very many allocations can be live") {
  const auto [kind, count] =
      GENERATE(std::pair{MemoryKind::device, 300'000U}, std::pair{MemoryKind::pinned, 70'000U});
  AddressSpace memory;
  std::vector<u64> addresses(count);
  for (u64& address : addresses) address = memory.allocate(kind, 16, "").address;
  std::ranges::sort(addresses);
  CHECK(std::ranges::adjacent_find(addresses, [](u64 a, u64 b) { return b - a < (1 << 20); }) ==
        addresses.end());
  CHECK(memory.allocate(MemoryKind::device, 100 * kGiB, "").address + 100 * kGiB < kDeviceEnd);
}

TEST_CASE("allocating and freeing can go on for ever, and reuses addresses only after a wrap") {
  AddressSpace memory;
  const u64 kept = memory.allocate(MemoryKind::device, 64, "kept").address;
  // Allocations lie 16 GiB apart below the kernels' heap. `kept` and the ends take three places.
  constexpr u64 kLap = (Heap::kBegin - kDeviceBegin) / (16 * kGiB) - 3;
  std::set<u64> first_lap;
  bool all_well = true;
  for (u64 i = 0; i < 40'000; ++i) {
    const u64 address = memory.allocate(MemoryKind::device, 64, "").address;
    all_well &=
        address > kept + 8 * kGiB && address < Heap::kBegin && !memory.nearest(address).freed;
    if (i < kLap) first_lap.insert(address);
    memory.free(address);
    all_well &= memory.find(address) == nullptr && memory.nearest(address).freed;
  }
  CHECK(all_well);
  CHECK(first_lap.size() == kLap);
  CHECK(memory.find(kept)->name == "kept");
}

TEST_CASE("a huge tensor costs the pages that are touched") {
  AddressSpace memory;
  const i64 before = private_bytes();
  const Allocation& tensor = memory.allocate(MemoryKind::device, 16 * kGiB, "");
  for (u64 offset = 0; offset < tensor.size; offset += kGiB / 4) tensor.data[offset] = std::byte{1};
  CHECK(private_bytes() - before < 8 << 20);

  memory.fill(tensor.address + 1, std::array{std::byte{0}}, tensor.size - 1);
  CHECK(private_bytes() - before < 8 << 20);
  CHECK(tensor.data[0] == std::byte{1});
  CHECK(holds_only(tensor, kGiB, 8192, 0));
}

TEST_CASE("device memory reads as set bits until it is written, whatever its size") {
  AddressSpace memory(GENERATE(false, true));
  const u64 size = GENERATE(u64{100}, u64{1} << 20, kGiB + 5);
  const Allocation& first = memory.allocate(MemoryKind::device, size, "");
  const Allocation& second = memory.allocate(MemoryKind::device, size, "");
  const u64 written = std::min<u64>(size / 2, 6 << 20);
  memory.fill(first.address + 10, std::array{std::byte{7}}, written);
  CHECK(holds_only(first, 0, 10, 0xff));
  CHECK(holds_only(first, 10, written, 7));
  CHECK(holds_only(first, 10 + written, 10, 0xff));
  CHECK(holds_only(first, size - 10, 10, 0xff));
  CHECK(holds_only(second, 0, written, 0xff));

  memory.copy(first.address + 20, first.address + 10, written);
  CHECK(holds_only(first, 10, written + 10, 7));
}

TEST_CASE("the marks of made floats follow copies, and end where the host writes") {
  AddressSpace memory(true);
  const Allocation& a = memory.allocate(MemoryKind::device, 8192, "");
  const Allocation& b = memory.allocate(MemoryKind::device, 8192, "");
  memory.fill(a.address, std::array{std::byte{0}}, a.size);
  a.shadow->made_floats().set(5003, {7, 9});
  memory.copy(b.address + 100, a.address, 6000);
  const MadeFloats& copied = b.shadow->made_floats();
  CHECK(copied.find(0, b.size) == 5103);
  CHECK(copied.at(5103) == MadeFloat{7, 9});
  memory.copy(b.address + 4, b.address, 8000);
  CHECK(copied.find(0, b.size) == 5107);
  memory.fill(b.address + 5104, std::array{std::byte{0}}, 4);
  CHECK(copied.find(0, b.size) == b.size);
}

TEST_CASE("a fill repeats its pattern and nothing more") {
  AddressSpace memory;
  const u64 count = GENERATE(1U, 7U, 40'001U);
  const Allocation& a = memory.allocate(MemoryKind::managed, 3 * count + 2, "");
  memory.fill(a.address + 1, std::array{std::byte{1}, std::byte{2}, std::byte{3}}, count);
  std::vector<std::byte> expected(a.size);
  for (u64 i = 0; i < 3 * count; ++i) expected[i + 1] = static_cast<std::byte>(i % 3 + 1);
  CHECK(std::ranges::equal(std::span(a.data, a.size), expected));
}

TEST_CASE("the host's copies and fills keep definedness") {
  AddressSpace memory(true);
  const Allocation& a = memory.allocate(MemoryKind::device, 6, "");
  const Allocation& b = memory.allocate(MemoryKind::device, 6, "");
  const auto shadow = [](const Allocation& allocation) {
    std::string text;
    for (u64 offset = 0; offset < allocation.size; ++offset) {
      const u64 bits = allocation.shadow->undefined_bits(offset, 1);
      text += bits == 0 ? 'd' : bits == 0xff ? '-' : '?';
    }
    return text;
  };
  const std::array<std::byte, 2> host{};
  memory.copy(a.address + 1, reinterpret_cast<u64>(host.data()), 2);
  CHECK(shadow(a) == "-dd---");
  memory.fill(b.address, host, 3);
  CHECK(shadow(b) == "dddddd");
  memory.copy(b.address + 1, a.address, 4);
  CHECK(shadow(b) == "d-dd-d");
  CHECK(memory.allocate(MemoryKind::pinned, 6, "").shadow == nullptr);
  CHECK(AddressSpace().allocate(MemoryKind::device, 6, "").shadow == nullptr);
}

TEST_CASE("registered memory may not overlap, and is forgotten when it is released") {
  AddressSpace memory;
  std::array<std::byte, 64> own{};
  const u64 address = memory.register_host(&own[16], 16, "")->address;
  CHECK(memory.register_host(own.data(), 17, "") == nullptr);
  CHECK(memory.register_host(&own[31], 4, "") == nullptr);
  CHECK(memory.register_host(&own[32], 4, "") != nullptr);
  memory.free(address);
  CHECK_FALSE(memory.nearest(address).freed);
  CHECK(memory.is_program_memory(address));
}

}  // namespace
}  // namespace wavecheck::memory
