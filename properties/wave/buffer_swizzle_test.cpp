// Buffer resources that swizzle, scale their stride or add the lane's number.
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using Values = std::vector<u32>;

constexpr u32 kSwizzled = 0x8000;  // as a part of the stride's half; on RDNA, the next two
constexpr u32 kElementsOf4 = 0x4000, kElementsOf16 = 0xc000;
constexpr u32 kAddsLane = 1 << 23;
constexpr u32 kGfx9Format = 0x20000, kRdnaFormat = 0x4000;

constexpr u32 index_stride(u32 indices) {
  return static_cast<u32>(std::countr_zero(indices / 8)) << 21;
}

// The rig's buffer holds the number of each dword. v0 is the lane's number, and v1 an offset.
struct Bench : Rig {
  Bench(const char* target, u32 stride, u32 records, u32 flags) : Rig(target) {
    set_pair(0, buffer_address() | u64{stride} << 48);
    in.s[2] = records;
    in.s[3] = flags;
    in.v[0] = lanes_of([](u32 lane) { return lane; });
  }

  // The dwords that lanes 0, 1, 7 and 9 get.
  Values load(const std::string& addressing, u32 offset = 0, u32 scalar_offset = 0) {
    in.v[1].fill(offset);
    in.s[4] = scalar_offset;
    const Lanes got = run("buffer_load_dword v8, " + addressing).v[8];
    return {got[0], got[1], got[7], got[9]};
  }
};

constexpr const char* kIndexed = "v[0:1], s[0:3], s4 idxen offen";
constexpr const char* kRaw = "v1, s[0:3], s4 offen";

TEST_CASE("the swizzle bit changes nothing without an index, as HipKittens expects") {
  Bench gfx950("gfx950", 0xc000 | 1024, 256, 0x110000);
  CHECK(gfx950.load(kRaw, 252) == Values(4, 63));
  CHECK(gfx950.load(kRaw, 256) == Values(4, 0));
  Bench rdna(GENERATE("gfx1100", "gfx1201"), kElementsOf4 | 8, 256, 3 << 28 | kRdnaFormat);
  CHECK(rdna.load(kRaw, 48) == Values(4, 12));
}

TEST_CASE("a swizzled buffer interleaves the elements of its records") {
  Bench bench(GENERATE("gfx90a", "gfx950"), kSwizzled | 16, 64, kGfx9Format);
  CHECK(bench.load(kIndexed, 4) == Values{8, 9, 15, 41});
  CHECK(bench.load(kIndexed, 4, 400) == Values{108, 109, 115, 141});
  bench.in.s[3] |= index_stride(32);
  CHECK(bench.load(kIndexed, 4) == Values{32, 33, 39, 41});
  bench.in.s[2] = 9;
  CHECK(bench.load(kIndexed, 4) == Values{32, 33, 39, 0});

  bench.in.v[2].fill(kBefore);
  bench.run("buffer_store_dword v2, v0, s[0:3], 0 idxen offset:8");
  CHECK(Values{bench.buffer()[64], bench.buffer()[72], bench.buffer()[73]} ==
        Values{kBefore, kBefore, 73});
}

TEST_CASE("the lane's number is the index, unless the instruction has one") {
  Bench linear("gfx942", 40, 0, kAddsLane);
  CHECK(linear.load(kRaw, 4) == Values{1, 11, 71, 91});
  linear.in.s[2] = 8;
  linear.in.v[0].fill(2);
  CHECK(linear.load(kIndexed, 4) == Values(4, 21));

  Bench swizzled("gfx942", kSwizzled | 16, 0, kAddsLane | index_stride(64));
  CHECK(swizzled.load(kRaw, 8) == Values{128, 129, 135, 137});
  CHECK_THROWS_WITH(swizzled.run("buffer_load_dwordx2 v[8:9], off, s[0:3], 0"),
                    test::contains("narrower than this access"));
}

TEST_CASE("RDNA swizzles elements of 4 or 16 bytes, and checks the index and the offset") {
  const char* target = GENERATE("gfx1100", "gfx1201");
  constexpr u32 kFlags = 3 << 28 | kRdnaFormat;
  CHECK(Bench(target, kElementsOf4 | 16, 9, kFlags).load(kIndexed, 4) == Values{8, 9, 15, 0});
  CHECK(Bench(target, kElementsOf4 | 16, 64, kFlags).load(kIndexed, 16) == Values(4, 0));
  CHECK(Bench(target, kElementsOf16 | 32, 64, kFlags).load(kIndexed, 20) ==
        Values{33, 37, 61, 101});
  CHECK_THROWS_WITH(Bench(target, kSwizzled | 16, 64, kFlags).load(kIndexed),
                    test::contains("reserved"));
}

TEST_CASE("gfx12 swizzles the scalar offset too, and can scale the stride") {
  constexpr u32 kFlags = 1 << 28 | kRdnaFormat, kTimes8 = 2 << 18;
  CHECK(Bench("gfx1100", kElementsOf4 | 16, 64, kFlags).load(kIndexed, 0, 4) ==
        Values{1, 2, 8, 34});
  CHECK(Bench("gfx1201", kElementsOf4 | 16, 64, kFlags).load(kIndexed, 0, 4) ==
        Values{8, 9, 15, 41});
  CHECK(Bench("gfx1201", 5, 64, kFlags | kTimes8).load(kIndexed) == Values{0, 10, 70, 90});

  Bench gfx1250("gfx1250", 0, 64, 1 << 28 | 32 << 12);
  CHECK(gfx1250.load(kIndexed, 4, 16) == Values{129, 133, 157, 165});
}

}  // namespace
}  // namespace wavecheck::wave
