// What only some targets, or only RDNA's waves of 64 lanes, do.
#include <algorithm>

#include "model/wave/instructions/repertoire.hpp"
#include "properties/support/catch.hpp"
#include "properties/wave/rig.hpp"

namespace wavecheck::wave {
namespace {

u32 itself(u32 lane) { return lane; }

// v0 holds the number of the lane, and v8 the result.
Lanes in_wave64(const char* target, const std::string& code, u64 exec = ~u64{0}) {
  Rig rig(target_named(target), 64);
  rig.in.v[0] = lanes_of(itself);
  rig.in.exec = exec;
  return rig.run(code).v[8];
}

TEST_CASE("ds_bpermute stays within half of a wave of 64 lanes on gfx10 and gfx11 only") {
  const auto permuted = [](const char* target, const std::string& mnemonic) {
    return in_wave64(target,
                     "v_xor_b32 v1, 33, v0\n v_lshlrev_b32 v1, 2, v1\n" + mnemonic + " v8, v1, v0");
  };
  for (const char* mnemonic : {"ds_bpermute_b32", "ds_permute_b32"}) {
    for (const char* target : {"gfx1030", "gfx1151"})
      CHECK(permuted(target, mnemonic) == lanes_of([](u32 lane) { return lane ^ 1; }));
    for (const char* target : {"gfx906", "gfx1200"})
      CHECK(permuted(target, mnemonic) == lanes_of([](u32 lane) { return lane ^ 33; }));
  }
}

TEST_CASE("v_permlane64 exchanges the halves of a wave, and v_permlanex16 the rows of each half") {
  CHECK(in_wave64("gfx1100", "v_permlane64_b32 v8, v0") ==
        lanes_of([](u32 lane) { return lane ^ 32; }));
  CHECK(in_wave64("gfx1201", "v_permlane64_b32 v8, v0", 2) ==
        lanes_of([](u32 lane) { return lane == 1 ? 33U : 0U; }));
  CHECK(in_wave64("gfx1030", "v_permlanex16_b32 v8, v0, 0, 0") ==
        lanes_of([](u32 lane) { return (lane & 48) ^ 16; }));
}

TEST_CASE("a float dot product serves all 64 lanes") {
  CHECK(in_wave64("gfx1201",
                  "v_cvt_f32_u32 v1, v0\n v_mov_b32 v2, 0x40003c00\n"
                  "v_dot2_f32_f16 v8, v2, v2, v1\n v_cvt_u32_f32 v8, v8") ==
        lanes_of([](u32 lane) { return lane + 1 * 1 + 2 * 2; }));
}

// Dword i of the buffer holds i. The upper lanes' addresses lie far outside it.
TEST_CASE("in a wave of 64 lanes, the lower half gives a transposing load its addresses") {
  Rig rig(target_named("gfx1201"), 64);
  Recorder recorder;
  rig.observers = {&recorder};
  rig.in.v[0] = lanes_of([](u32 lane) { return lane < 32 ? 16 * lane : 1 << 30; });
  const Registers out = rig.run("global_load_tr_b128 v[8:9], v0, s[42:43]");
  CHECK(recorder.strays.empty());
  CHECK(out.v[8][2] == (1 | 5 << 16));
  CHECK(out.v[9][2] == (9 | 13 << 16));
  CHECK(out.v[8][32 + 2] == (17 | 21 << 16));
  CHECK(out.v[9][32 + 10] == (57 | 61 << 16));
}

TEST_CASE("gfx908 sums each four products with C exactly, and rounds once") {
  // Only k = 0 to 3 have factors, which are halves.
  const auto product = [](u32 first_two, u32 last_two, u32 c) {
    Rig rig("gfx908");
    std::fill_n(rig.in.v[0].begin(), 16, first_two);
    std::fill_n(rig.in.v[1].begin(), 16, last_two);
    rig.in.v[2].fill(0x3c003c00);
    rig.in.v[3].fill(0x00013c00);
    rig.in.v[4].fill(c);
    return rig
        .run(
            "v_accvgpr_write_b32 a0, v4\n v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]\n"
            "v_accvgpr_read_b32 v8, a0")
        .v[8][0];
  };
  constexpr u32 kTwoTo24 = 0x4b800000;
  CHECK(product(0x3c00, 0, kTwoTo24) == kTwoTo24);               // a tie goes to the even side,
  CHECK(product(0x3c00, 0x00010000, kTwoTo24) == kTwoTo24 + 1);  // and 2^-48 breaks it
  CHECK(product(0xfbff7bff, 0x00010000, 0) == (127 - 48) << 23);
}

TEST_CASE("gfx1030 has float atomics and legacy multiply-adds under names of its own") {
  Rig rig("gfx1030");
  rig.in.exec = 1;
  rig.in.v[1].fill(0x40000000);  // 2
  rig.in.v[2].fill(0x7f800000);  // infinity
  const Registers out = rig.run(
      "global_atomic_fmax v0, v1, s[42:43]\n global_atomic_fcmpswap v0, v[0:1], s[42:43] offset:4\n"
      "v_fma_legacy_f32 v8, v2, 0, v1");
  CHECK(rig.buffer()[0] == 0x40000000);
  CHECK(rig.buffer()[1] == 1);
  CHECK(out.v[8][0] == 0x40000000);
}

TEST_CASE("M0 indexes both operands of a relative swap or move") {
  Rig rig("gfx1100");
  rig.in.v[3].fill(3);
  rig.in.v[10].fill(10);
  rig.in.s[3] = 33;
  const Registers out =
      rig.run("s_mov_b32 m0, 0x20001\n v_swaprel_b32 v8, v2\n s_movrelsd_2_b32 s8, s2");
  CHECK(out.v[3][0] == 10);
  CHECK(out.v[10][0] == 3);
  CHECK(out.s[10] == 33);
}

TEST_CASE("ds_condxchg32 writes the dwords whose top bit is set") {
  Rig rig("gfx1100");
  rig.in.exec = 1;
  for (u32 i = 0; const u32 value : {1U, 2U, 3U, 0x80000004U}) rig.in.v[2 + i++].fill(value);
  const Registers out = rig.run(
      "ds_store_b64 v0, v[2:3]\n ds_condxchg32_rtn_b64 v[8:9], v0, v[4:5]\n ds_load_b64 v[10:11], "
      "v0");
  CHECK(std::array{out.v[8][0], out.v[9][0], out.v[10][0], out.v[11][0]} ==
        std::array{1U, 2U, 1U, 4U});
}

TEST_CASE("an LDS atomic that returns nothing ignores a result register in its encoding") {
  Rig rig("gfx1100");
  rig.in.exec = 1;
  rig.in.v[1].fill(5);
  rig.in.v[8].fill(77);
  // The second is ds_add_u32 v0, v1, with v8 in that field.
  const Registers out =
      rig.run("ds_store_b32 v0, v1\n .long 0xd8000000, 0x08000100\n ds_load_b32 v9, v0");
  CHECK(out.v[8][0] == 77);
  CHECK(out.v[9][0] == 10);
}

TEST_CASE("scalar stores and atomics go through a buffer resource, and keep to its range") {
  Rig rig("gfx906");
  rig.set_pair(0, rig.buffer_address());
  rig.in.s[2] = 8;
  rig.in.s[3] = 0x20000;
  rig.in.s[4] = 70;
  rig.run(
      "s_buffer_store_dword s4, s[0:3], 0\n s_buffer_atomic_add s4, s[0:3], 4\n"
      "s_buffer_store_dword s4, s[0:3], 8");
  CHECK(std::ranges::equal(rig.buffer().first(3), std::array{70U, 71U, 2U}));
}

}  // namespace
}  // namespace wavecheck::wave
