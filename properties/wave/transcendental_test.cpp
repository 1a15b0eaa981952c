// The transcendental instructions against values captured on RDNA cards.
#include <cmath>

#include "properties/support/oracles.hpp"
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

TEST_CASE("transcendentals are exact in the cases that need no table") {
  check_examples({{"v_exp_f32 v8, v0", {f(-0x1.fp-25F)}, {f(1)}},
                  {"v_exp_f32 v8, v0\n v_exp_f32 v9, v1", {f(128), f(-126.5F)}, {kInfinity, 0}},
                  {"v_sin_f32 v8, v0", {f(0x1p-20F)}, {f(0x1.921faap-18F)}},
                  {"v_sin_f32 v8, v0\n v_cos_f32 v9, v0", {kInfinity}, {kInvalid, kInvalid}},
                  {"v_log_f32 v8, v0\n v_sqrt_f32 v9, v0", {f(-1)}, {kInvalid, kInvalid}},
                  {"v_rsq_f32 v8, v0", {0xff800123}, {0xffc00123}}});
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
    const u32 bound = is_special ? 0 : is_sine || name == "v_cos_f32" ? 7 : 1;
    CAPTURE(name, input, got, want);
    CHECK(std::min(got - want, want - got) <= bound);
  }
}

}  // namespace
}  // namespace wavecheck::wave
