// One worked example for each rule of each arithmetic.
#include <bit>
#include <cmath>

#include "properties/matrix/operands.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

constexpr u64 kNan = 0xffc00000;
constexpr double kInfinity = HUGE_VAL;

u64 f32(double value) { return std::bit_cast<u32>(static_cast<float>(value)); }

// The code of an element of D whose factors begin as given and go on with zeros.
struct Dot {
  const char* target;
  const char* mnemonic;

  u64 operator()(const std::vector<double>& a, const std::vector<double>& b, double c) const {
    const auto at_k = [](const std::vector<double>& values, int k) {
      return u64(k) < values.size() ? values[u64(k)] : 0;
    };
    Operands operands(MatrixCase(target, mnemonic));
    operands.fill_values(Operand::a, [&](const Placement& at) { return at_k(a, at.column); });
    operands.fill_values(Operand::b, [&](const Placement& at) { return at_k(b, at.row); });
    operands.fill_values(Operand::c, [&](const Placement&) { return c; });
    operands.multiply();
    return operands.code(Operand::d, operands.placements(Operand::d).back());
  }
};

constexpr Dot kF16{"gfx942", "v_mfma_f32_16x16x16_f16"};
constexpr Dot kBf16{"gfx942", "v_mfma_f32_16x16x16_bf16"};
constexpr Dot kBf8{"gfx942", "v_mfma_f32_16x16x32_bf8_bf8"};

TEST_CASE("gfx942 chops products 24 bits below the largest of their step") {
  CHECK(kF16({1, -1, 0x1p-12}, {1, 1, 0x1p-12}, 0) == f32(0x1p-24));
  CHECK(kF16({1, -1, 0x1p-12}, {1, 1, 0x1p-13}, 0) == f32(0));
  CHECK(kF16({1, -1, -0x1p-12}, {1, 1, 0x1.8p-12}, 0) == f32(-0x1p-24));
  // The ninth product is in the next step.
  CHECK(kF16({1, -1, 0, 0, 0, 0, 0, 0, 0x1p-12}, {1, 1, 0, 0, 0, 0, 0, 0, 0x1p-13}, 0) ==
        f32(0x1p-25));
  // A zero product sets no alignment, and a subnormal factor counts as 2^-14.
  CHECK(kF16({0, 0x1p-14}, {0x1p15, 0x1p-14}, 0) == f32(0x1p-28));
  CHECK(kF16({0x1p-24, 0x1p-14}, {0x1p15, 0x1p-10}, 0) == f32(0x1p-9));
}

TEST_CASE("gfx942 floors C, so that negating the inputs need not negate D") {
  CHECK(kF16({1, -1}, {1, 1}, 0x1p-30) == f32(0));
  CHECK(kF16({1, -1}, {1, 1}, -0x1p-30) == f32(-0x1p-24));
  CHECK(kF16({1, -1}, {1, 1}, -0x1p-140) == f32(-0x1p-24));
}

TEST_CASE("gfx942 breaks a tie with the 31 bits below the result's first") {
  CHECK(kBf16({0x1p-24}, {1}, 1) == f32(1));
  CHECK(kBf16({0x1p-24, 0x1p-31}, {1, 1}, 1) == f32(1 + 0x1p-23));
  CHECK(kBf16({0x1p-24, 0x1p-32}, {1, 1}, 1) == f32(1));
  // The result's first bit is one above C's, and then one below.
  CHECK(kBf16({0x1p-22, 0x1p-30}, {1, 1}, 2 - 0x1p-23) == f32(2 + 0x1p-22));
  CHECK(kBf16({0x1p-22, 0x1p-31}, {1, 1}, 2 - 0x1p-23) == f32(2));
  CHECK(kBf16({-0x1.8p-24, 0x1p-32}, {1, 1}, 1) == f32(1 - 0x1p-24));
  CHECK(kBf16({-0x1.8p-24, 0x1p-33}, {1, 1}, 1) == f32(1 - 0x1p-23));
}

TEST_CASE("gfx942 adds even and odd 8-bit products apart, and drops a far C") {
  CHECK(kBf8({1, 0, -1, 0, -0x1p-13}, {1, 0, 1, 0, 0x1p-13}, 0) == f32(0));
  CHECK(kBf8({1, -0x1p-13, -1}, {1, 0x1p-13, 1}, 0) == f32(-0x1p-24));
  CHECK(kBf8({1, 0, -1}, {1, 0, 1}, -0x1p-25) == f32(-0x1p-24));
  CHECK(kBf8({1, 0, -1}, {1, 0, 1}, -0x1p-26) == f32(0));
}

TEST_CASE("gfx942 has one NaN and one zero, and keeps subnormal results") {
  CHECK(kF16({NAN}, {1}, 1) == kNan);
  CHECK(kF16({1}, {1}, NAN) == kNan);
  CHECK(kF16({kInfinity}, {0}, 1) == kNan);
  CHECK(kF16({kInfinity}, {1}, -kInfinity) == kNan);
  CHECK(kF16({kInfinity}, {-1}, 1) == f32(-kInfinity));
  CHECK(kBf16({0x1p64, -0x1p64}, {0x1p64, 0x1p64}, 0) == kNan);
  CHECK(kBf16({0x1p-70}, {0x1p-70}, 0x1p-149) == f32(0x1p-140 + 0x1p-149));
  CHECK(kF16({-0.0}, {1}, -0.0) == f32(0));
}

TEST_CASE("gfx942 counts products near the bottom of the f32 range") {
  const std::vector<double> a(8, 0x1.ep-51);
  const std::vector<double> b(8, 0x1.ep-52);
  CHECK(kBf16(a, b, 0) == f32(8 * 0x1.ep-51 * 0x1.ep-52));
  CHECK(kBf16(a, b, 0x1p-77) == f32(0x1p-77 + 4 * 0x1p-100));
  // A negative total that underflows is -0, which a further step without products makes +0.
  CHECK(Dot{"gfx942", "v_mfma_f32_32x32x8_bf16"}({0x1p-80}, {-0x1p-80}, 0) == f32(-0.0));
  CHECK(kBf16({0x1p-80}, {-0x1p-80}, 0) == f32(0));
}

TEST_CASE("xf32 ignores the low 13 bits of its inputs") {
  Operands operands(MatrixCase("gfx942", "v_mfma_f32_16x16x8_xf32"));
  operands.a.fill(0x3f801fff);
  operands.b.fill(0x3f803fff);
  operands.multiply();
  CHECK(operands.d[0] == f32(8 * (1 + 0x1p-10)));
}

TEST_CASE("fp8 is FNUZ on gfx942 and OCP on gfx950") {
  const auto sum_of_squares = [](const char* target, u32 codes) {
    Operands operands(MatrixCase(target, "v_mfma_f32_16x16x32_fp8_fp8"));
    operands.a.fill(codes);
    operands.b.fill(codes);
    operands.multiply();
    return operands.d[0];
  };
  CHECK(sum_of_squares("gfx942", 0x40404040) == f32(32));
  CHECK(sum_of_squares("gfx950", 0x40404040) == f32(32 * 4));
  CHECK(sum_of_squares("gfx942", 0x80808080) == kNan);
  CHECK(sum_of_squares("gfx950", 0x80808080) == f32(0));
  CHECK(sum_of_squares("gfx942", 0x7f7f7f7f) == f32(32 * 240 * 240));
  CHECK(sum_of_squares("gfx950", 0x7f7f7f7f) == kNan);
}

TEST_CASE("gfx90a adds products as a tree and flushes subnormals") {
  const Dot fours{"gfx90a", "v_mfma_f32_16x16x16bf16_1k"};
  const Dot twos{"gfx90a", "v_mfma_f32_16x16x8bf16"};
  CHECK(fours({1, 0, 0x1p-24, 0x1p-24}, {1, 1, 1, 1}, 0) == f32(1 + 0x1p-23));
  CHECK(fours({0x1p-24, 0, 0x1p-24}, {1, 1, 1}, 1) == f32(1 + 0x1p-23));
  CHECK(twos({0x1p-24, 0, 0x1p-24}, {1, 1, 1}, 1) == f32(1));
  CHECK(fours({0x1p-70}, {0x1p-70}, 0x1p-130) == f32(0));
  CHECK(Dot{"gfx90a", "v_mfma_f32_16x16x16f16"}({0x1p-15}, {1024}, 0) == f32(0));
}

TEST_CASE("f32 and f64 MFMA are chains of fused multiply-adds") {
  const Dot single{"gfx942", "v_mfma_f32_16x16x4_f32"};
  const Dot twice{"gfx942", "v_mfma_f64_16x16x4_f64"};
  CHECK(single({1 + 0x1p-23}, {1 - 0x1p-23}, -1) == f32(-0x1p-46));
  CHECK(single({0x1p-24, 0x1p-24}, {1, 1}, 1) == f32(1));
  CHECK(twice({1 + 0x1p-52}, {1 - 0x1p-52}, -1) == std::bit_cast<u64>(-0x1p-104));
  CHECK(twice({kInfinity}, {0}, 0) == 0xfff8000000000000);
}

TEST_CASE("i8 MFMA is signed and wraps") {
  const Dot dot{"gfx942", "v_mfma_i32_16x16x32_i8"};
  CHECK(dot({-128, 127}, {-128, -128}, 0) == 128);
  CHECK(dot({1}, {1}, 0x7fffffff) == 0x80000000);
  const std::vector<double> least(64, -128);
  CHECK(Dot{"gfx950", "v_mfma_i32_16x16x64_i8"}(least, least, 1) == (1 << 20) + 1);
}

}  // namespace
}  // namespace wavecheck::test
