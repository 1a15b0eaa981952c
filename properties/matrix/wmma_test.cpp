// What WMMA has that MFMA has not: signs, halves, two copies, and gfx1250's scales.
#include <algorithm>
#include <cmath>

#include "model/target/unsupported.hpp"
#include "properties/matrix/operands.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

using wave::kMaxLanes;

TEST_CASE("neg_lo and neg_hi negate a WMMA's even and odd k, and negate C or take its magnitude") {
  std::mt19937_64 random(1);
  for (const MatrixCase& plain : std::vector<MatrixCase>{{"gfx1100", "v_wmma_f16_16x16x16_f16"},
                                                         {"gfx1201", "v_wmma_f32_16x16x16_bf16"},
                                                         {"gfx1250", "v_wmma_bf16_16x16x32_bf16"}})
    for (u32 bits = 1; bits < 64; ++bits) {
      const u32 low = bits % 8;
      const u32 high = bits / 8;
      Operands given(plain);
      given.fill_exact_values(random);
      Operands changed = given;
      MatrixCase(plain.target->name, plain.shape.mnemonic, {.neg = low, .neg_hi = high})
          .unit()
          ->multiply(given.registers());

      const auto factor = [&](Operand source, const Placement& at, int k) {
        const bool negated = ((k % 2 == 0 ? low : high) >> static_cast<u32>(source) & 1) != 0;
        return negated ? -given.value(source, at) : given.value(source, at);
      };
      changed.fill_values(Operand::a,
                          [&](const Placement& at) { return factor(Operand::a, at, at.column); });
      changed.fill_values(Operand::b,
                          [&](const Placement& at) { return factor(Operand::b, at, at.row); });
      changed.fill_values(Operand::c, [&](const Placement& at) {
        const double c = given.value(Operand::c, at);
        return (low >= 4 ? -1 : 1) * (high >= 4 ? std::abs(c) : c);
      });
      changed.multiply();
      CAPTURE(plain.name(), low, high);
      CHECK((given.d == changed.d));
    }
}

TEST_CASE("each half of a wave of gfx1100 multiplies its own copy of A and B") {
  Operands operands(MatrixCase("gfx1100", "v_wmma_i32_16x16x16_iu8"));
  for (u32 lane = 0; lane < 32; ++lane) {
    operands.a[lane] = lane + 1;
    operands.b[lane] = lane < 16 ? 1 : 100;
  }
  operands.multiply();
  CHECK(operands.d[2 * kMaxLanes + 7] == 5);                    // row 4, from lane 4
  CHECK(operands.d[2 * kMaxLanes + 16 + 7] == (16 + 6) * 100);  // row 5, from lane 21
}

TEST_CASE("gfx1250's scale of a block is byte k / 32, or k / 16, of its line's lane") {
  for (const char* mnemonic :
       {"v_wmma_scale_f32_16x16x128_f8f6f4", "v_wmma_scale16_f32_16x16x128_f8f6f4",
        "v_wmma_scale_f32_32x16x128_f4", "v_wmma_scale16_f32_32x16x128_f4"}) {
    INFO(mnemonic);
    const MatrixCase scaled("gfx1250", mnemonic, {.scale_b = {.select = 1}});
    const int block = scaled.shape.scale_block;
    Operands operands(scaled);
    // Only one k has a product in each row.
    const auto k_of = [](int row) { return row * 23 % 128; };
    operands.fill_values(Operand::a,
                         [&](const Placement& at) { return at.column == k_of(at.row) ? 1 : 0; });
    operands.fill_values(Operand::b, [](const Placement&) { return 1; });
    const auto exponent = [](int lane, int byte) { return (lane + 3 * byte) % 31 - 15; };
    operands.scale_a.fill(0);
    for (int lane = 0; lane < 32; ++lane)
      for (int byte = 0; byte < 8; ++byte)
        operands.scale_a[static_cast<u32>(byte / 4 * 64 + lane)] |=
            static_cast<u32>(127 + exponent(lane, byte)) << byte % 4 * 8;
    operands.scale_b = operands.scale_a;
    operands.multiply();
    CHECK(std::ranges::all_of(operands.placements(Operand::d), [&](const Placement& at) {
      const int byte = k_of(at.row) / block;
      return operands.value(Operand::d, at) ==
             std::ldexp(1, exponent(at.row, byte) + exponent(16 + at.column, byte));
    }));
  }
}

TEST_CASE("modifiers that AMD does not define for a WMMA are refused") {
  const auto refuses = [](const char* target, const char* mnemonic,
                          const wave::MatrixModifiers& modifiers) {
    CHECK_THROWS_AS(MatrixCase(target, mnemonic, modifiers).unit(), Unsupported);
  };
  refuses("gfx1201", "v_wmma_f32_16x16x16_fp8_fp8", {.neg = 1});
  refuses("gfx1201", "v_wmma_i32_16x16x16_iu8", {.neg = 4});
  refuses("gfx1201", "v_wmma_f16_16x16x16_f16", {.high_half = true});
  refuses("gfx1100", "v_wmma_f32_16x16x16_f16", {.clamp = true});
  refuses("gfx1250", "v_wmma_f32_16x16x4_f32", {.neg_hi = 1});
  refuses("gfx1250", "v_wmma_scale_f32_32x16x128_f4", {.scale_a = {.select = 1}});
}

}  // namespace
}  // namespace wavecheck::test
