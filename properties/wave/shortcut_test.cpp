// Fused steps against the steps that they stand for, and stretches that skip their tracking.
#include <fmt/core.h>

#include <optional>
#include <random>
#include <utility>

#include "properties/wave/examples.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {
namespace {

// In a form, V is a VGPR and W a pair of them; S is any source and T a wide one; M is a lane mask.
// Few registers, so that operands often overlap.
class Generator {
 public:
  explicit Generator(u32 lane_count) : lane_count_(lane_count) {}

  u32 value() {
    constexpr std::array<u32, 10> kAwkward{0,          1,         31,        32,         ~0U,
                                           0x80000000, kQuietNan, kInfinity, 0xff800001, f(1)};
    return below(3) == 0 ? kAwkward[below(kAwkward.size())] : static_cast<u32>(random_());
  }

  // Floats of which few fused steps give up on any, and then only through one lane in many.
  u32 ordinary() {
    if (below(300) == 0) return value();
    return static_cast<u32>(random_() & 0x807fffff) | static_cast<u32>(118 + below(16)) << 23;
  }

  LaneMask exec() {
    const std::array<LaneMask, 6> masks{~u64{0},  ~u64{0}, 0, 0xffff, 1ULL << 31 | 1ULL << 63,
                                        random_()};
    return masks[below(masks.size())];
  }

  std::string instruction(std::string_view form) {
    // An instruction may read only so many scalars.
    has_scalar_ = lane_count_ == kMaxLanes && form.ends_with('M');
    std::string text;
    bool in_modifiers = false;
    for (const char letter : form) {
      in_modifiers |= letter == ':' && form.find("_sdwa") != std::string_view::npos;
      if (in_modifiers)
        text += letter;
      else if (letter == 'V' || letter == 'W')
        text += vgpr(letter == 'W');
      else if (letter == 'S' || letter == 'T')
        text += source(letter == 'T');
      else
        text += letter == 'M' ? sgpr(lane_count_ == kMaxLanes) : std::string(1, letter);
    }
    return text + "\n";
  }

 private:
  u64 below(u64 count) { return random_() % count; }

  std::string named(char file, bool wide) {
    const u64 index = below(8);
    return wide ? fmt::format("{}[{}:{}]", file, index & 6, index | 1)
                : fmt::format("{}{}", file, index);
  }
  std::string vgpr(bool wide) { return named('v', wide); }
  std::string sgpr(bool wide) { return named('s', wide); }

  std::string source(bool wide) {
    constexpr std::array kConstants{"0", "1", "4", "32", "-1", "-16", "0.5"};
    const u64 kind = below(3);
    if (kind == 0) return kConstants[below(kConstants.size())];
    return kind == 1 && !std::exchange(has_scalar_, true) ? sgpr(wide) : vgpr(wide);
  }

  std::mt19937_64 random_{1};
  u32 lane_count_;
  bool has_scalar_ = false;
};

std::vector<std::string> forms_for(std::string_view target) {
  if (target == "gfx1250")
    return {"v_add_nc_u64 W, T, T",     "v_mad_u32 V, S, S, S",      "v_mad_nc_u64_u32 W, S, S, T",
            "v_cvt_pk_f16_f32 V, S, S", "v_cvt_pk_bf16_f32 V, S, S", "s_add_f32 M, M, M",
            "s_sub_f32 M, 0.5, M",      "s_mul_f32 M, M, M",         "s_cvt_f32_i32 M, M",
            "s_cvt_f32_u32 M, M",       "s_cvt_i32_f32 M, M",        "s_cvt_u32_f32 M, M"};
  std::vector<std::string> forms{"v_mov_b32 V, S",
                                 "v_cndmask_b32 V, S, S, M",
                                 "v_and_b32 V, S, S",
                                 "v_or_b32 V, S, S",
                                 "v_xor_b32 V, S, S",
                                 "v_lshlrev_b32 V, S, S",
                                 "v_lshrrev_b32 V, S, S",
                                 "v_ashrrev_i32 V, S, S",
                                 "v_lshlrev_b64 W, S, T",
                                 "v_lshl_or_b32 V, S, S, S",
                                 "v_bfe_u32 V, S, S, S",
                                 "v_add_co_u32 V, M, S, S",
                                 "v_add3_u32 V, S, S, S",
                                 "v_lshl_add_u32 V, S, S, S",
                                 "v_mul_lo_u32 V, S, S",
                                 "v_mul_hi_u32 V, S, S",
                                 "v_mul_u32_u24 V, S, S",
                                 "v_mad_u64_u32 W, M, S, S, T",
                                 "v_cmp_gt_i32 M, S, S",
                                 "v_cmp_ge_u32 M, S, S",
                                 "v_cmp_ne_u32 M, S, S",
                                 "v_cmp_nlt_f32 M, S, S",
                                 "v_add_f32 V, S, S",
                                 "v_sub_f32 V, S, S",
                                 "v_mul_f32 V, S, S clamp",
                                 "v_fma_f32 V, S, S, S",
                                 "v_fma_f32 V, -V, S, |V|",
                                 "v_fmac_f32 V, S, V",
                                 "v_max_f32 V, S, S",
                                 "v_min_f32 V, S, S",
                                 "v_fmaak_f32 V, V, V, 0xff800001",
                                 "v_and_b32 V, 0x80000001, V"};
  forms.insert(forms.end(), {"v_not_b32 V, S",
                             "v_bfrev_b32 V, S",
                             "v_and_or_b32 V, S, S, S",
                             "v_or3_b32 V, S, S, S",
                             "v_perm_b32 V, S, S, S",
                             "v_and_b32 v8, 0x07070707, V\n v_perm_b32 V, S, S, v8",
                             "s_mov_b32 s8, 0x0c0d0702\n v_perm_b32 V, V, V, s8",
                             "v_xad_u32 V, S, S, S",
                             "v_add_lshl_u32 V, S, S, S",
                             "v_mad_u32_u24 V, S, S, S",
                             "v_mad_i64_i32 W, M, S, S, T",
                             "v_min_i32 V, S, S",
                             "v_max_i32 V, S, S",
                             "v_min_u32 V, S, S",
                             "v_max_u32 V, S, S",
                             "v_cmp_lt_i64 M, T, T",
                             "v_cmp_le_u64 M, T, T",
                             "v_cmp_ne_u64 M, T, T",
                             "v_cmp_le_f32 M, S, S",
                             "v_cmp_neq_f32 M, S, |V|",
                             "v_cmp_u_f32 M, S, S",
                             "v_add_f32 V, -V, S",
                             "v_add_f32 V, -V, -V",
                             "v_sub_f32 V, -V, S",
                             "v_sub_f32 V, S, -V",
                             "v_mul_f32 V, -s1, V",
                             "v_mul_f32 V, -V, -V",
                             "v_fma_f32 V, S, V, -V",
                             "v_fma_f32 V, V, -V, -s2",
                             "v_fma_f32 V, -|V|, -V, S",
                             "v_min3_f32 V, S, S, S",
                             "v_max3_f32 V, S, S, S",
                             "v_rndne_f32 V, S",
                             "v_ldexp_f32 V, S, S",
                             "v_ashrrev_i32 v8, 24, V\n v_ldexp_f32 V, S, v8",
                             "v_exp_f32 V, S",
                             "v_rcp_f32 V, S",
                             "v_div_scale_f32 V, M, S, S, S",
                             "v_div_fmas_f32 V, V, V, V",
                             "s_mov_b64 vcc, 0\n v_div_fmas_f32 V, V, 0.5, V",
                             "v_div_fixup_f32 V, S, S, S",
                             "v_cvt_f32_i32 V, S",
                             "v_cvt_f32_u32 V, S",
                             "v_cvt_i32_f32 V, S",
                             "v_cvt_u32_f32 V, S",
                             "v_cvt_u32_f32 V, |V|",
                             "v_fma_mix_f32 V, -V, S, V op_sel:[1,0,0] op_sel_hi:[1,0,1]",
                             "v_mov_b32 V, V row_shr:3 bound_ctrl:1",
                             "v_mov_b32 V, V row_ror:5 row_mask:0xa",
                             "v_add_f32 V, V, V quad_perm:[2,3,0,1]",
                             "v_max_f32 V, -V, V row_shl:1 bank_mask:0x7",
                             "ds_swizzle_b32 V, V offset:0x7c1f",
                             "ds_swizzle_b32 V, V offset:0xe000",
                             "ds_bpermute_b32 V, V, V"});
  if (target == "gfx942")
    forms.insert(forms.end(),
                 {"v_add_u32 V, S, S",
                  "v_sub_u32 V, S, S clamp",
                  "v_subrev_u32 V, S, S",
                  "v_addc_co_u32 V, M, S, S, M",
                  "v_lshl_add_u64 W, T, S, T",
                  "v_mov_b64 W, T",
                  "v_pk_fma_f32 W, W, T, W op_sel:[1,0,1] op_sel_hi:[0,1,0]",
                  "v_cmpx_ne_u32 M, S, S",
                  "s_or_saveexec_b64 M, M",
                  "s_andn2_saveexec_b64 M, M",
                  "v_cvt_f16_f32 V, S",
                  "v_cvt_f32_f16 V, -V",
                  "v_pack_b32_f16 V, S, S",
                  "v_lshlrev_b16 V, V, V",
                  "v_cmp_ne_u16 M, V, V",
                  "v_cvt_f32_f16_sdwa V, V src0_sel:WORD_1",
                  "v_cvt_f32_f16_sdwa V, -V src0_sel:WORD_0",
                  "v_or_b32_sdwa V, V, V dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src1_sel:BYTE_2",
                  "v_pk_mul_f32 W, W, W op_sel_hi:[0,1] neg_lo:[1,0] neg_hi:[0,1]",
                  "v_add_f32 V, V, V row_bcast:31"});
  else
    forms.insert(
        forms.end(),
        {"v_add_nc_u32 V, S, S", "v_sub_nc_u32 V, S, S", "v_add_co_ci_u32 V, M, S, V, M",
         "v_dual_fmac_f32 v0, v1, v2 :: v_dual_add_nc_u32 v1, s3, v0", "v_cmpx_ne_u32 S, S",
         "s_or_saveexec_b32 M, M", "v_dual_mul_f32 v0, v1, v2 :: v_dual_sub_f32 v3, v0, v1",
         "v_cvt_f16_f32 V.h, S", "v_cvt_f32_f16 V, V.h"});
  return forms;
}

u32 undefined_after(const std::string& code, u32 lane = 0) {
  Rig rig;
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  rig.run(code +
          "\n s_mov_b64 exec, -1\n v_lshlrev_b32 v9, 2, v40\n global_store_dword v9, v8, s[42:43]");
  return undefined_in(buffer_of(rig), lane);
}

}  // namespace

TEST_CASE("a fused step leaves what the unfused ones of baseline x86-64 leave") {
  for (const char* target : {"gfx942", "gfx1100", "gfx1250"}) {
    Rig rig(target);
    Generator generator(rig.lane_count());
    Recorder recorder({.definedness = true, .invalid_floats = true});
    u32 runs = 0;
    for (const std::string& form : forms_for(target))
      for (u32 round = 0; round < 3; ++round) {
        // Each result is added into v20 to v27, lest a later one hide it.
        std::string code;
        for (u32 i = 0; i < 8; ++i) {
          code += generator.instruction(form);
          for (u32 r = 0; r < 8; ++r)
            code += fmt::format("v_xad_u32 v{0}, v{0}, s{1}, v{1}\n", 20 + r, r);
        }
        const auto next_value = [&] {
          return round < 2 ? generator.ordinary() : generator.value();
        };
        for (Lanes& lanes : rig.in.v) lanes = lanes_of([&](u32) { return next_value(); });
        for (u32& scalar : rig.in.s) scalar = next_value();
        rig.in.exec = round == 0 ? ~u64{0} : generator.exec();
        rig.observers.assign(runs++ % 2, &recorder);
        std::optional<Registers> baseline;
        for (const CpuLevel level : cpu_levels_of_host()) {
          CAPTURE(target, code, level, rig.in.exec);
          rig.options.cpu_level = level;
          const Registers out = rig.run(code);
          CHECK(out == baseline.value_or(out));
          baseline = out;
        }
      }
    CHECK(recorder.uses.empty());
  }
}

TEST_CASE("fused steps agree with the plain ones at the ends of the ranges that they take") {
  const std::vector<std::pair<std::string, std::vector<u32>>> edges{
      {"v_exp_f32 v8, v0", {f(0x1p-24F), f(0.5F), f(126), f(127.5F), f(128), kInfinity}},
      {"v_rcp_f32 v8, v0", {f(0x1p-126F), f(0x1p126F)}},
      {"v_cvt_f16_f32 v8, v0", {f(65520), f(0x1p-14F), f(0x1p-25F)}},
      {"v_cvt_pk_bf16_f32 v8, v0, v0", {0x7f7f8000, kInfinity}},
      {"v_cvt_i32_f32 v8, v0", {f(0x1p31F), f(1)}},
      {"v_cvt_u32_f32 v8, v0", {f(0x1p31F), f(0x1p32F), f(1)}},
      {"v_ldexp_f32 v8, 0.5, v0", {127, i(-126)}},
      {"v_pack_b32_f16 v8, v0, v0", {0x7c00, 0xfc00}},
      {"v_div_scale_f32 v8, vcc, v0, v0, v1", {f(0x1p-47F), f(0x1p-48F), f(0x1p48F)}},
      {"v_div_fixup_f32 v8, 1.0, v0, v1", {f(0x1p-47F), f(0x1p48F)}}};
  Rig rig("gfx950");
  for (const auto& [instruction, values] : edges) {
    // One value for each instruction, since a step gives up in all lanes or in none.
    std::string code;
    u32 lane = 0;
    for (const u32 value : values)
      for (const u32 near : {value - 1, value, value + 1})
        for (const u32 sign : {0U, 1U << 31})
          code += fmt::format(
              "v_mov_b32 v0, {}\n v_sub_u32 v1, 0x7f000000, v0\n {}\n v_xor_b32 v8, vcc_lo, v8\n"
              "v_readfirstlane_b32 s0, v8\n v_writelane_b32 v9, s0, {}\n",
              near ^ sign, instruction, lane++);
    CAPTURE(instruction);
    rig.passes = kNoPasses;
    const Registers plain = rig.run(code);
    rig.passes = {};
    CHECK(rig.run(code) == plain);
  }
}

// The fused step sums in another order, which could show only in a result that is nearly a tie.
TEST_CASE("the fused v_exp_f32 gives the plain one's bits for four million fractions") {
  const std::string code = R"(
      v_mov_b32 v8, 0
      s_movk_i32 s0, 0
    again:
      v_exp_f32 v1, v0
      v_mad_u32_u24 v8, v8, 3, v1
      v_add_u32 v0, 0x2b, v0
      s_add_u32 s0, s0, 1
      s_cmp_lt_u32 s0, 0x10000
      s_cbranch_scc1 again
  )";
  Rig rig;
  rig.in.v[0] = lanes_of([](u32 lane) { return f(0x1p-10F) + lane / 2 * 0x2b0000 + (lane << 31); });
  const Registers fused = rig.run(code);
  rig.passes = kNoPasses;
  CHECK(rig.run(code) == fused);
}

// v50 to v59 and s60 to s69 are never written.
TEST_CASE("a stretch of instructions defines what it writes, and no more") {
  CHECK(undefined_after("v_mov_b32 v50, 1\n v_add_u32 v8, v50, v0") == 0);
  CHECK(undefined_after("v_add_u32 v8, v50, v0\n v_mov_b32 v50, 1") == ~0U);
  CHECK(undefined_after("v_add_u32 v50, v50, v0\n v_mov_b32 v8, v50") == ~0U);
  CHECK(undefined_after("s_mov_b32 s60, 1\n v_mov_b32 v8, s60") == 0);
  CHECK(undefined_after(
            "s_mov_b32 s60, 1\n v_lshl_add_u64 v[2:3], s[60:61], 0, 0\n v_mov_b32 v8, v3") == ~0U);
  CHECK(undefined_after("v_cndmask_b32 v8, 0, 1, s[60:61]") != 0);
  CHECK(undefined_after("v_add_co_u32 v1, s[60:61], v0, v0\n s_branch 0\n v_mov_b32 v8, s61") == 0);

  // More registers than one step of a guard holds. The first is checked last.
  const std::string many =
      "v_add3_u32 v8, v8, v0, v1\n v_add3_u32 v51, v2, v3, v4\n"
      "v_add3_u32 v52, v5, v6, v7\n v_mov_b32 v50, v8\n s_branch 0\n v_add3_u32 v8, v50, v51, v52";
  CHECK(undefined_after(many) == 0);
  CHECK(undefined_after("v_mov_b32 v8, v50\n" + many) == ~0U);

  const std::string in_lane_0 =
      "s_mov_b64 exec, 1\n v_mov_b32 v50, 1\n s_mov_b64 exec, -1\n v_mov_b32 v8, v50";
  CHECK(undefined_after(in_lane_0, 0) == 0);
  CHECK(undefined_after(in_lane_0, 1) == ~0U);
  const std::string after_cmpx =
      "v_cmpx_eq_u32 vcc, 0, v40\n v_mov_b32 v50, 1\n s_or_saveexec_b64 s[0:1], -1\n v_mov_b32 v8, "
      "v50";
  CHECK(undefined_after(after_cmpx, 0) == 0);
  CHECK(undefined_after(after_cmpx, 1) == ~0U);
}

TEST_CASE("a jump may lead into the middle of a stretch") {
  const std::string stretch = "v_mov_b32 v50, 1\n middle: v_mov_b32 v8, v50\n";
  CHECK(undefined_after("s_cbranch_scc1 middle\n" + stretch) == 0);
  CHECK(undefined_after("s_cbranch_scc0 middle\n" + stretch) == ~0U);
  // The translator has laid the stretch out before it learns of this jump.
  CHECK(undefined_after(
            "s_cbranch_scc1 top\n s_getpc_b64 s[0:1]\n here: s_add_u32 s0, s0, middle - here\n"
            "s_setpc_b64 s[0:1]\n top: " +
            stretch) == ~0U);
}

}  // namespace wavecheck::wave
