#include <random>

#include "model/wave/alu/spread.hpp"
#include "properties/wave/examples.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {
namespace {

// v50 to v59 and s60 to s69 are never written. v1 has an undefined high half.
constexpr const char* kHalfDefined = "v_lshl_or_b32 v1, v50, 16, 5\n";

// The undefined bits of v8 in one lane, as a store leaves them in memory.
u32 undefined_bits(const std::string& code, u32 lane = 0) {
  Rig rig;
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  rig.run(kHalfDefined + code +
          "\n s_mov_b64 exec, -1\n v_lshlrev_b32 v9, 2, v40\n global_store_dword v9, v8, s[42:43]");
  CHECK(recorder.uses.empty());
  return undefined_in(buffer_of(rig), lane);
}

std::vector<Recorder::Use> uses_in(const std::string& code) {
  Rig rig;
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  rig.run_bare(code + "\n end: s_endpgm");
  return recorder.uses;
}

constexpr u32 kAll = ~0U;

}  // namespace

TEST_CASE("masks, shifts and permutes carry undefined bits one by one") {
  CHECK(undefined_bits("v_mov_b32 v8, v1") == 0xffff0000);
  CHECK(undefined_bits("v_and_b32 v8, 0xff00ff, v1") == 0x00ff0000);
  CHECK(undefined_bits("v_or_b32 v8, 0xff000000, v1") == 0x00ff0000);
  CHECK(undefined_bits("v_xor_b32 v8, v1, v50") == kAll);
  CHECK(undefined_bits("v_lshrrev_b32 v8, 8, v1") == 0x00ffff00);
  CHECK(undefined_bits("v_lshlrev_b32 v8, v50, 1") == kAll);
  CHECK(undefined_bits("v_mov_b32 v2, 0x0c030100\n v_perm_b32 v8, v50, v1, v2") == 0x00ff0000);
  CHECK(undefined_bits("s_and_b32 s0, s60, 0xf0\n v_mov_b32 v8, s0") == 0xf0);
}

TEST_CASE("a scale that lanes share is defined, whether or not its lane is active") {
  const auto with_scale = [](const std::string& scale) {
    return undefined_in_v8(
        "gfx1250", "s_mov_b32 exec_lo, 1\n v_cvt_scale_pk8_f32_fp8 v[8:15], v[0:1], " + scale +
                       " scale_sel:1");
  };
  CHECK(with_scale("s0") == 0);
  CHECK(with_scale("0x7f") == 0);
  CHECK(with_scale("s60") == kAll);
  CHECK(with_scale("v50") == kAll);
}

TEST_CASE("sums and products carry undefined bits upward only") {
  CHECK(undefined_bits("v_and_b32 v2, 0x100, v50\n v_add_u32 v8, 0x100, v2") == 0xffffff00);
  CHECK(undefined_bits("v_and_b32 v2, 0xff00ff, v50\n v_add_u32 v8, 0x200, v2") == 0xffff00ff);
  CHECK(undefined_bits("v_and_b32 v2, 3, v50\n v_mul_lo_u32 v8, 3, v2") == kAll);
  CHECK(undefined_bits("v_mul_lo_u32 v8, v1, 3") == 0xffff0000);
  CHECK(undefined_bits("v_mul_lo_u32 v8, v50, 0") == 0);
  CHECK(undefined_bits("v_mov_b32 v50, 1\n v_mad_u64_u32 v[8:9], s[0:1], v0, 3, v[50:51]") == 0);
}

TEST_CASE(
    "no value of its undefined bits changes a bit of a sum or product that counts as defined") {
  using Arithmetic = u64 (*)(u64, u64);
  const std::array<Arithmetic, 3> operations{[](u64 a, u64 b) { return a + b; },
                                             [](u64 a, u64 b) { return b - a; },
                                             [](u64 a, u64 b) { return a * b; }};
  std::minstd_rand random(1);
  u64 missed = 0;
  for (int round = 0; round < 100000; ++round) {
    const Arithmetic apply = operations.at(random() % operations.size());
    const u64 undefined = random() % 128, least = random() % 128 & ~undefined, b = random() % 256;
    const u64 changed = apply(least, b) ^ apply(least | undefined, b);
    const u64 spoilt =
        carried_upward(changed, undefined, (apply(least, b) & lowest_field(changed)) == 0);
    for (u64 some = undefined; some != 0; some = (some - 1) & undefined)
      missed |= (apply(least | some, b) ^ apply(least, b)) & ~spoilt;
  }
  CHECK(missed == 0);
}

TEST_CASE("other instructions spoil their whole result, but only by the bits that they read") {
  CHECK(undefined_bits("v_add_f32 v8, v1, 1.0") == kAll);
  CHECK(undefined_bits("v_add_f16 v8, v1, 1.0") == 0);
  CHECK(undefined_bits("v_pk_add_f16 v8, v1, 1.0") == 0xffff0000);
  CHECK(undefined_bits("v_cvt_pkrtz_f16_f32 v8, v50, v0") == 0xffff);
  CHECK(undefined_bits("v_cvt_f32_ubyte1 v8, v1") == 0);
  CHECK(undefined_bits("v_cvt_f32_ubyte2 v8, v1") == kAll);
  CHECK(undefined_bits("v_cvt_f32_u32_sdwa v8, v1 src0_sel:WORD_0") == 0);
}

TEST_CASE("a search for a bit looks no further than the one that it finds") {
  const std::string low_undefined = "v_lshrrev_b32 v2, 16, v50\n v_or_b32 v2, 0x10000, v2\n";
  const std::string scalar = "v_readfirstlane_b32 s0, v1\n";
  CHECK(undefined_bits("v_ffbl_b32 v8, v1") == 0);
  CHECK(undefined_bits("v_ffbh_u32 v8, v1") == kAll);
  CHECK(undefined_bits(low_undefined + "v_ffbl_b32 v8, v2") == kAll);
  CHECK(undefined_bits(low_undefined + "v_ffbh_u32 v8, v2") == 0);
  CHECK(undefined_bits(scalar + "s_ff1_i32_b32 s0, s0\n v_mov_b32 v8, s0") == 0);
  CHECK(undefined_bits(scalar + "s_flbit_i32_b32 s0, s0\n v_mov_b32 v8, s0") == kAll);
}

TEST_CASE("the classes of a half are a 16-bit operand") {
  CHECK(undefined_bits("v_cmp_class_f16 vcc, v1, v1\n v_cndmask_b32 v8, 0, 1, vcc") == 0);
}

TEST_CASE("a shift looks only at the low bits of its count") {
  CHECK(undefined_bits("v_lshlrev_b32 v8, v1, 1") == 0);
  CHECK(undefined_bits("v_lshl_or_b32 v2, v50, 4, 1\n v_lshlrev_b32 v8, v2, 1") == kAll);
  CHECK(undefined_bits("v_perm_b32 v8, v0, v0, v1") == kAll);
}

TEST_CASE("a comparison is defined if the defined bits decide it") {
  const auto undefined = [](const std::string& comparison) {
    return undefined_bits("v_lshrrev_b32 v2, 1, v50\n s_and_b32 s0, s60, 0x30\n" + comparison +
                          "\n v_cndmask_b32 v8, 0, 1, vcc\n s_mov_b64 vcc, 0") != 0;
  };
  CHECK_FALSE(undefined("v_cmp_gt_i32 vcc, 0, v2"));
  CHECK(undefined("v_cmp_gt_i32 vcc, 5, v2"));
  CHECK(undefined("v_cmp_gt_i32 vcc, 5, v50"));
  CHECK_FALSE(undefined("v_cmp_eq_u32 vcc, 4, v1"));
  CHECK(undefined("v_cmp_eq_u32 vcc, 0x10005, v1"));
  CHECK(undefined("v_cmp_eq_u32 vcc, v50, v51"));
  CHECK(undefined("s_cmp_eq_u32 s0, 0x10\n s_cselect_b64 vcc, -1, 0"));
  CHECK_FALSE(undefined("s_cmpk_eq_i32 s0, 0xff10\n s_cselect_b64 vcc, -1, 0"));
}

TEST_CASE("a select is as defined as what it chooses") {
  const std::string select = "s_mov_b64 vcc, 1\n v_cndmask_b32 v8, v50, v0, vcc";
  CHECK(undefined_bits(select, 0) == 0);
  CHECK(undefined_bits(select, 1) == kAll);
  CHECK(undefined_bits("v_cmp_eq_u32 vcc, v50, v0\n v_cndmask_b32 v8, 0, 3, vcc") == kAll);
  CHECK(undefined_bits("v_cmp_eq_u32 vcc, v50, v0\n v_cndmask_b32 v8, 0, 4, vcc") == 4);
  CHECK(undefined_bits("v_cmp_eq_u32 vcc, v50, v0\n v_cndmask_b32 v8, v0, v0, vcc") == 0);
  CHECK(undefined_bits("s_cmp_eq_u32 0, 0\n s_cselect_b32 s0, 1, s60\n v_mov_b32 v8, s0") == 0);
}

TEST_CASE("definedness is kept for each lane, and moves between lanes") {
  const std::string first_lane_only = "s_mov_b64 exec, 1\n v_mov_b32 v50, 0\n s_mov_b64 exec, -1\n";
  CHECK(undefined_bits(first_lane_only + "v_mov_b32 v8, v50", 0) == 0);
  CHECK(undefined_bits(first_lane_only + "v_mov_b32 v8, v50", 1) == kAll);
  CHECK(undefined_bits(first_lane_only + "v_mov_b32_dpp v8, v50 row_shr:1", 1) == 0);
  CHECK(undefined_bits(first_lane_only + "v_mov_b32_dpp v8, v50 row_shr:1", 2) == kAll);
  CHECK(undefined_bits(first_lane_only + "ds_bpermute_b32 v8, v0, v50", 9) == 0);
  CHECK(undefined_bits(
            "v_writelane_b32 v50, 7, 3\n v_readlane_b32 s0, v50, 3\n v_mov_b32 v8, s0") == 0);
  CHECK(undefined_bits("v_readfirstlane_b32 s0, v1\n v_mov_b32 v8, s0") == 0xffff0000);
}

TEST_CASE("definedness travels through LDS, scratch and atomics") {
  CHECK(undefined_bits("ds_read_b32 v8, v0") == kAll);
  CHECK(undefined_bits("ds_write_b8 v0, v0 offset:1\n ds_read_b32 v8, v0") == 0xffff00ff);
  CHECK(undefined_bits(
            "scratch_store_dword v0, v1, off\n scratch_load_sbyte v8, v0, off offset:2") == kAll);
  CHECK(undefined_bits(
            "scratch_store_dword v0, v1, off\n scratch_load_ushort v8, v0, off offset:1") ==
        0xff00);
  CHECK(undefined_bits("ds_add_u32 v0, v0\n ds_read_b32 v8, v0") == kAll);
  CHECK(undefined_bits("ds_wrxchg_rtn_b32 v2, v0, v0\n ds_add_u32 v0, v0\n ds_read_b32 v8, v0") ==
        0);
}

TEST_CASE("an atomic spoils only the bits that it can") {
  const auto after = [](const std::string& atomic) {
    return undefined_bits("v_mov_b32 v2, 0xff000005\n v_mov_b32 v3, 5\n ds_write_b32 v0, v1\n" +
                          atomic + "\n ds_read_b32 v8, v0");
  };
  CHECK(after("ds_or_b32 v0, v2") == 0x00ff0000);
  CHECK(after("ds_and_b32 v0, v2") == 0xff000000);
  CHECK(after("ds_xor_b32 v0, v2") == 0xffff0000);
  CHECK(after("ds_add_u32 v0, v2") == 0xffff0000);
  CHECK(after("ds_max_u32 v0, v2") == kAll);
  CHECK(after("ds_cmpst_b32 v0, v0, v2") == 0xffff0000);  // the defined half differs
  CHECK(after("ds_cmpst_b32 v0, v3, v2") == kAll);
  CHECK(after("ds_cmpst_b32 v0, v1, v2") == 0);  // it expects what it loaded
}

TEST_CASE("a matrix product spoils the rows that an undefined element of A is in") {
  const std::string code =
      "s_mov_b64 exec, 1\n v_mov_b32 v0, v50\n s_mov_b64 exec, -1\n"
      "v_mfma_f32_16x16x4_f32 v[8:11], v0, v2, 0";
  CHECK(undefined_bits(code, 15) == kAll);
  CHECK(undefined_bits(code, 16) == 0);
}

TEST_CASE("an undefined value is reported when it decides a branch or an address") {
  using enum UndefinedUse::Kind;
  const auto only_use = [](const std::string& code) {
    const auto uses = uses_in(code);
    REQUIRE(uses.size() == 1);
    return uses[0];
  };
  CHECK(only_use("s_cmp_eq_u32 s60, 0\n s_cbranch_scc1 end").use == branch);
  CHECK(only_use("s_and_b32 s4, s60, 4\n s_load_dword s5, s[0:1], s4").use == address);
  const Recorder::Use lanes =
      only_use("v_and_b32 v1, 4, v50\n v_writelane_b32 v1, 0, 1\n ds_read_b32 v2, v1");
  CHECK((lanes.use == address && lanes.lanes == ~LaneMask{2}));
  CHECK(only_use("v_cmp_eq_u32 vcc, 0, v50\n s_and_saveexec_b64 s[4:5], vcc\n s_cbranch_execz end")
            .mnemonic == "s_and_saveexec_b64");

  CHECK(uses_in("s_or_b64 vcc, s[60:61], 1\n s_cbranch_vccnz end").empty());
  CHECK(uses_in("v_add_f32 v1, v50, v51\n v_mov_b32 v2, 0\n global_store_dword v2, v1, s[0:1]")
            .empty());
}

}  // namespace wavecheck::wave
