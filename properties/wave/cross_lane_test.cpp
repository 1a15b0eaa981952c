#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kKept = 999;

// v0 holds 100 + lane, and v1 kKept.
void number_lanes(Rig& rig) {
  rig.in.v[0] = lanes_of([](u32 lane) { return 100 + lane; });
  rig.in.v[1].fill(kKept);
}

// What some lanes of v1 hold afterwards.
std::vector<u32> seen(const std::string& code, std::initializer_list<u32> lanes,
                      LaneMask exec = ~LaneMask{0}) {
  Rig rig("gfx950");
  number_lanes(rig);
  rig.in.exec = exec;
  const Registers out = rig.run(code);
  CHECK(out.exec == exec);
  std::vector<u32> values;
  for (const u32 lane : lanes) values.push_back(out.v[1][lane]);
  return values;
}

using Values = std::vector<u32>;

}  // namespace

TEST_CASE("each DPP control reads the lane that it names") {
  const std::string move = "v_mov_b32_dpp v1, v0 ";
  CHECK(seen(move + "quad_perm:[3,0,0,1]", {4, 5, 6, 7}) == Values{107, 104, 104, 105});
  CHECK(seen(move + "row_shl:2", {0, 13, 14, 16}) == Values{102, 115, kKept, 118});
  CHECK(seen(move + "row_shr:2", {1, 2, 17, 63}) == Values{kKept, 100, kKept, 161});
  CHECK(seen(move + "row_ror:2", {0, 2, 17}) == Values{114, 100, 131});
  CHECK(seen(move + "wave_shl:1", {15, 63}) == Values{116, kKept});
  CHECK(seen(move + "wave_shr:1", {0, 16}) == Values{kKept, 115});
  CHECK(seen(move + "wave_rol:1", {0, 63}) == Values{101, 100});
  CHECK(seen(move + "wave_ror:1", {0, 63}) == Values{163, 162});
  CHECK(seen(move + "row_mirror", {0, 17}) == Values{115, 130});
  CHECK(seen(move + "row_half_mirror", {0, 9}) == Values{107, 114});
  CHECK(seen(move + "row_bcast:15 row_mask:0xa", {15, 16, 32, 63}) ==
        Values{kKept, 115, kKept, 147});
  CHECK(seen(move + "row_bcast:31 row_mask:0xc", {31, 32, 63}) == Values{kKept, 131, 131});
  CHECK(seen(move + "row_newbcast:3", {0, 31}) == Values{103, 119});
}

TEST_CASE("a DPP lane with nothing to read is skipped, or takes zero under bound_ctrl") {
  const std::string add = "v_add_u32_dpp v1, v0, v0 row_shr:1 ";
  CHECK(seen(add, {0, 1, 2, 3, 4}, 0b11011) == Values{kKept, 201, kKept, kKept, 207});
  CHECK(seen(add + "bound_ctrl:1", {0, 1, 2, 3, 4}, 0b11011) == Values{100, 201, kKept, 103, 207});
  // A lane that the bank mask turns off can still be read.
  CHECK(seen(add + "bank_mask:0xe", {3, 4}) == Values{kKept, 207});
  CHECK(seen("v_mov_b32 v1, v0\n v_mov_b32_dpp v1, v1 row_shr:1", {1, 2, 3}) ==
        Values{100, 101, 102});
}

TEST_CASE("ds_swizzle has four kinds of pattern") {
  const std::string swizzle = "ds_swizzle_b32 v1, v0 offset:";
  CHECK(seen(swizzle + "swizzle(SWAP,16)", {0, 17, 32}) == Values{116, 101, 148});
  CHECK(seen(swizzle + "swizzle(BROADCAST,8,5)", {0, 41}) == Values{105, 145});
  CHECK(seen(swizzle + "swizzle(QUAD_PERM,3,0,0,1)", {36, 39}) == Values{139, 137});
  CHECK(seen(swizzle + "0xc020", {0, 31, 32}) == Values{101, 100, 133});
  CHECK(seen(swizzle + "0xc420", {0, 1}) == Values{131, 100});
  CHECK(seen(swizzle + "0xe000", {1, 2, 3}) == Values{116, 108, 124});
  CHECK(seen(swizzle + "0xe010", {1, 2, 17}) == Values{108, 104, 124});
}

TEST_CASE("permutes go by byte address, and get nothing from a lane that is off") {
  const std::string addresses = "v_lshlrev_b32 v2, 2, v40\n";
  CHECK(seen(addresses + "ds_bpermute_b32 v1, v2, v0 offset:8", {0, 63}) == Values{102, 101});
  CHECK(seen(addresses + "ds_permute_b32 v1, v2, v0 offset:8", {0, 63}) == Values{162, 161});
  CHECK(seen(addresses + "ds_bpermute_b32 v1, v2, v0 offset:4", {0, 1, 2}, 0b011) ==
        Values{101, 0, kKept});
  CHECK(seen("ds_permute_b32 v1, v2, v0", {0, 1}) == Values{163, 0});
}

TEST_CASE("permlane swaps trade blocks between two registers") {
  CHECK(seen("v_permlane32_swap_b32 v0, v1", {0, 31, 32}) == Values{132, 163, kKept});
  CHECK(seen("v_permlane16_swap_b32 v1, v0", {0, 16, 32, 49}) == Values{kKept, 100, kKept, 133});
}

TEST_CASE("readlane and writelane ignore EXEC") {
  Rig rig;
  number_lanes(rig);
  rig.in.exec = 0b1000;
  rig.in.s[0] = 64 + 9;
  const Registers out = rig.run(
      "v_readlane_b32 s1, v0, s0\n v_readfirstlane_b32 s2, v0\n v_writelane_b32 v1, s1, 50\n"
      "s_mov_b64 exec, 0\n v_readfirstlane_b32 s3, v0");
  CHECK(Values{out.s[1], out.s[2], out.s[3], out.v[1][50], out.v[1][49]} ==
        Values{109, 103, 100, 109, kKept});
}

TEST_CASE("mbcnt counts the mask's bits below each lane") {
  CHECK(seen("v_mbcnt_lo_u32_b32 v1, -1, 0\n v_mbcnt_hi_u32_b32 v1, 5, v1", {0, 31, 32, 33, 63}) ==
        Values{0, 31, 32, 33, 34});
}

}  // namespace wavecheck::wave
