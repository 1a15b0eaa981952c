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
  wave::MatrixModifiers modifiers{};

  u64 operator()(const std::vector<double>& a, const std::vector<double>& b, double c) const {
    const auto at_k = [](const std::vector<double>& values, int k) {
      return u64(k) < values.size() ? values[u64(k)] : 0;
    };
    Operands operands(MatrixCase(target, mnemonic, modifiers));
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

constexpr Dot kGfx11{"gfx1100", "v_wmma_f32_16x16x16_bf16"};
constexpr Dot kGfx12{"gfx1201", "v_wmma_f32_16x16x16_bf16"};

TEST_CASE("gfx1100 adds a term whose sign is not C's as its ones' complement") {
  CHECK(kGfx11({3, 8}, {8, 4}, 1) == f32(57));
  CHECK(kGfx11({3, 8}, {8, 4}, -1) == 0x425c0001);
  CHECK(kGfx11({-0.0}, {1}, 0) == f32(0));
  // The negative zero takes one unit, of 2^-24, from the sum.
  CHECK(kGfx11({1, -0.0}, {1, 1}, 0) == f32(1 - 0x1p-24));
}

TEST_CASE("gfx1100 flushes the subnormals of bf16 and of f32, but not those of f16") {
  CHECK(kGfx11({0x1p-130}, {0x1p100}, 0) == f32(0));
  CHECK(kGfx11({0x1p-70}, {0x1p-70}, 0) == f32(0));
  CHECK(kGfx11({}, {}, 0x1p-130) == f32(0));
  CHECK(kGfx11({0x1p-130}, {kInfinity}, 0) == kNan);
  CHECK(Dot{"gfx1100", "v_wmma_f32_16x16x16_f16"}({0x1p-24}, {2}, 0) == f32(0x1p-23));
}

TEST_CASE("gfx1201 floors products in pairs, and drops a C below the unit") {
  CHECK(kGfx12({1, -0x1p-40}, {1, 1}, 0) == f32(1 - 0x1p-24));
  CHECK(kGfx12({1, 0x1p-25, 0x1p-25, 0}, {1, 1, 1, 1}, -1) == f32(0));
  CHECK(kGfx12({1, 0, 0x1p-25, 0x1p-25}, {1, 1, 1, 1}, -1) == f32(0x1p-24));
  CHECK(kGfx12({1}, {1}, -0x1p-25) == f32(1));
  CHECK(kGfx12({1}, {1}, -0x1.8p-24) == f32(1 - 0x1p-23));
  CHECK(kGfx12({0x1p-70}, {0x1p-70}, 0x1p-149) == f32(0x1p-140 + 0x1p-149));
  // At a unit of 2^-126 or less, a tiny negative C still takes one.
  CHECK(kGfx12({0x1p-51}, {0x1p-51}, -0x1p-149) == f32(0x1p-102 - 0x1p-126));
  // 8-bit products come in fours.
  const Dot bytes{"gfx1201", "v_wmma_f32_16x16x16_bf8_bf8"};
  CHECK(bytes({1, 0, 0x1p-12, 0x1p-12}, {1, 1, 0x1p-13, 0x1p-13}, -1) == f32(0));
  CHECK(bytes({1, 0, 0, 0, 0x1p-12, 0x1p-12}, {1, 0, 0, 0, 0x1p-13, 0x1p-13}, -1) == f32(0x1p-24));
  CHECK(bytes({kInfinity}, {0}, 0) == 0xffc00a3d);
}

TEST_CASE("RDNA tells a NaN in A or B from an invalid product and from a NaN in C") {
  for (const Dot& dot : {kGfx11, kGfx12}) {
    CHECK(dot({NAN}, {1}, NAN) == 0xffc00a3d);
    CHECK(dot({kInfinity}, {0}, NAN) == kNan);
    CHECK(dot({kInfinity}, {1}, NAN) == 0x7fc00000);
    CHECK(dot({kInfinity}, {1}, -kInfinity) == kNan);
    CHECK(dot({0x1p100}, {-0x1p100}, 1) == f32(-kInfinity));
    CHECK(Dot{dot.target, "v_wmma_f16_16x16x16_f16"}({NAN}, {1}, 0) == 0xfe3d);
    CHECK(Dot{dot.target, "v_wmma_bf16_16x16x16_bf16"}({NAN}, {1}, 0) == 0xfffd);
  }
  CHECK(kGfx12({0x1p100, -0x1p100}, {0x1p100, 0x1p100}, 0) == f32(0));
}

TEST_CASE("RDNA narrows a 16-bit result after every step, and gfx1250 once") {
  const std::vector<double> halves{0.5, 0, 0, 0, 0.5, 0, 0, 0, 0.5};
  const std::vector<double> ones(9, 1);
  for (const char* target : {"gfx1100", "gfx1201"}) {
    const Dot f16{target, "v_wmma_f16_16x16x16_f16"};
    CHECK(f16(halves, ones, 1024) == 0x6400);
    CHECK(f16({0.5, 0x1p-14}, {1, 0.25}, 1024) == 0x6401);
    CHECK(f16({256}, {256}, 0) == 0x7c00);
    CHECK(Dot{target, "v_wmma_bf16_16x16x16_bf16"}({0.75}, {1}, 128) == 0x4300);
  }
  CHECK(Dot{"gfx1100", "v_wmma_f16_16x16x16_f16"}({1024, 1.5}, {1, 1}, -0x1p-24) == 0x6402);
  CHECK(Dot{"gfx1201", "v_wmma_f16_16x16x16_f16"}({1024, 1.5}, {1, 1}, -0x1p-24) == 0x6401);
  CHECK(Dot{"gfx1250", "v_wmma_f16_16x16x32_f16"}(halves, ones, 1024) == 0x6402);
  CHECK(Dot{"gfx1250", "v_wmma_bf16f32_16x16x32_bf16"}({0.5}, {1}, 128.25) == 0x4301);
}

TEST_CASE("an integer WMMA with clamp saturates after each step") {
  const auto up_then_down = [](const char* target, const char* mnemonic, std::size_t k) {
    std::vector<double> a(k + 1);
    a.front() = 5;
    a.back() = -5;
    return Dot{target, mnemonic, {.neg = 3, .clamp = true}}(a, std::vector<double>(k + 1, 1),
                                                            0x7fffffff);
  };
  const auto check_step = [&](const char* target, const char* mnemonic, std::size_t step) {
    CHECK(up_then_down(target, mnemonic, step - 1) == 0x7fffffff);
    CHECK(up_then_down(target, mnemonic, step) == 0x7ffffffa);
  };
  check_step("gfx1100", "v_wmma_i32_16x16x16_iu8", 2);
  check_step("gfx1100", "v_wmma_i32_16x16x16_iu4", 4);
  check_step("gfx1201", "v_wmma_i32_16x16x16_iu8", 8);
  check_step("gfx1201", "v_wmma_i32_16x16x32_iu4", 16);
  CHECK(up_then_down("gfx1250", "v_wmma_i32_16x16x64_iu8", 63) == 0x7fffffff);
  CHECK(Dot{"gfx1201", "v_wmma_i32_16x16x16_iu8", {.neg = 1, .clamp = true}}(
            {-1}, {255}, -0x1p31) == 0x80000000);
  CHECK(Dot{"gfx1201", "v_wmma_i32_16x16x16_iu8"}({255}, {255}, 0x7fffffff) ==
        0x7fffffffU + 255 * 255);
}

}  // namespace
}  // namespace wavecheck::test
