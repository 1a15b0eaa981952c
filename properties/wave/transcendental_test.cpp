// The transcendental instructions against values captured on RDNA cards.
#include <fmt/core.h>

#include <cmath>

#include "properties/support/oracles.hpp"
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

TEST_CASE("transcendentals are exact in the cases that need no table") {
  check_examples(
      {{"v_exp_f32 v8, v0", {f(-0x1.fp-25F)}, {f(1)}},
       {"v_exp_f32 v8, v0\n v_exp_f32 v9, v1", {f(128), f(-126.5F)}, {kInfinity, 0}},
       {"v_sin_f32 v8, v0", {f(0x1p-20F)}, {f(0x1.921faap-18F)}},
       {"v_sin_f32 v8, v0\n v_cos_f32 v9, v0", {kInfinity}, {kInvalid, kInvalid}},
       {"v_log_f32 v8, v0\n v_sqrt_f32 v9, v0", {f(-1)}, {kInvalid, kInvalid}},
       {"v_rsq_f32 v8, v0\n v_rcp_f32 v9, v1", {f(-1), 0x80000001}, {kInvalid, 0xff800000}},
       {"v_sin_f32 v8, v0\n v_exp_f32 v9, v0", {0x00000010}, {0x00000065, f(1)}},
       {"v_rsq_f32 v8, v0", {0xff800123}, {0xffc00123}}});
}

// The digests are those of the captures in AMD's rocjitsu: FNV-1a over one word for each result.
TEST_CASE("16-bit exp and log give what silicon gave for every input") {
  constexpr u32 kRegisters = 32;
  for (const auto& [name, want] : {std::pair{"v_log_f16", 0xab561022e31ba143},
                                   std::pair{"v_exp_f16", u64{0x7a49d8175530c589}}}) {
    Rig rig("gfx1201");
    std::string code;
    for (u32 i = 0; i < kRegisters; ++i) code += fmt::format("{0} v{1}.l, v{1}.l\n", name, i);
    u64 digest = 14695981039346656037U;
    for (u32 input = 0; input < 0x10000;) {
      for (Lanes& row : rig.in.v)
        for (u32 lane = 0; lane < rig.lane_count(); ++lane) row[lane] = input++;
      for (const Lanes& row : rig.run(code).v)
        for (u32 lane = 0; lane < rig.lane_count(); ++lane)
          digest = (digest ^ row[lane]) * 1099511628211U;
    }
    CAPTURE(name);
    CHECK(digest == want);
  }
}

TEST_CASE("transcendentals are within their stated bounds of what silicon gave") {
  const auto path = test::oracle("silicon_transcendental/values.csv");
  if (!path) return;
  const std::vector<test::CsvRow> rows = test::read_csv(*path);
  CHECK_FALSE(rows.empty());
  for (const test::CsvRow& row : rows) {
    const std::string& name = row.at("instruction");
    const auto input = static_cast<u32>(std::stoul(row.at("input"), nullptr, 16));
    const auto want = static_cast<u32>(std::stoul(row.at("output"), nullptr, 16));
    Rig rig(row.at("target"));
    rig.in.v[0].fill(input);
    const u32 got = rig.run(name + " v8, v0").v[8][0];

    const bool is_sine = name == "v_sin_f32";
    const bool is_special = !std::isnormal(std::bit_cast<float>(want)) ||
                            (is_sine && std::abs(std::bit_cast<float>(input)) < 0x1.8p-12F);
    const u32 bound = is_special ? 0 : is_sine || name == "v_cos_f32" ? 10 : 1;
    CAPTURE(name, input, got, want);
    CHECK(std::min(got - want, want - got) <= bound);
  }
}

}  // namespace
}  // namespace wavecheck::wave
