// The vectorised kernels against the plain models.
#include <algorithm>
#include <cmath>

#include "model/number/rounding.hpp"
#include "model/wave/matrix/lane_dot.hpp"
#include "model/wave/matrix/staging.hpp"
#include "properties/matrix/checker.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

namespace matrix = wave::matrix;

// Of the inputs, and of C.
const std::pair<Mix, Mix> kMixes[] = {
    {{-3, 6}, {-8, 24}},                    // ordinary
    {{-24, 40, 24}, {-60, 120, 8}},         // wide and sparse
    {{-80, 40, 8}, {-150, 60, 16}},         // underflowing
    {{50, 16, 8}, {100, 28}},               // overflowing
    {{-3, 6, 8, 2}, {-8, 24, 8, 16}},       // special values here and there
    {{0, 1, 60, 1, true}, {0, 1, 40, 24}},  // nearly all zeros
};

TEST_CASE("every matrix kernel gives the bits of its plain model at every CPU level") {
  std::mt19937_64 random(1);
  for (const MatrixCase& instruction : all_matrix_cases()) {
    const Checker checker(instruction);
    Operands operands(instruction);
    for (const auto& [inputs, c] : kMixes) {
      fill(operands, inputs, c, random);
      const u32 scale_bits = inputs.edges_in_64 != 0 ? 0xff : 0x07;
      for (Rows* scales : {&operands.scale_a, &operands.scale_b})
        for (u32 word = 0; word < 2 * wave::kMaxLanes; ++word)
          (*scales)[word] = 0x7f7f7f7f ^ (static_cast<u32>(random()) & scale_bits * 0x01010101);
      checker.require_the_models_bits(operands);
    }
  }
  SUCCEED();
}

TEST_CASE("the kernels that align their terms round as their models do at every distance from C") {
  std::mt19937_64 random(2);
  std::vector<MatrixCase> instructions{
      {"gfx908", "v_mfma_f32_16x16x16f16"},      {"gfx942", "v_mfma_f32_32x32x8_f16"},
      {"gfx942", "v_mfma_f32_32x32x8_bf16"},     {"gfx942", "v_mfma_f32_32x32x4_xf32"},
      {"gfx942", "v_mfma_f32_32x32x16_bf8_fp8"}, {"gfx1201", "v_wmma_f32_16x16x16_bf8_fp8"}};
  for (const char* target : {"gfx1100", "gfx1201"})
    for (const char* form :
         {"f32_16x16x16_f16", "f32_16x16x16_bf16", "f16_16x16x16_f16", "bf16_16x16x16_bf16"})
      instructions.emplace_back(target, std::string("v_wmma_") + form);
  for (const MatrixCase& instruction : instructions) {
    const Checker checker(instruction);
    Operands operands(instruction);
    const bool wide = instruction.shape.a.exponent_bits == 8;
    for (int round = 0; round < 160; ++round) {
      const int centre = wide && round % 2 == 1 ? static_cast<int>(random() % 130) - 70 : 0;
      const int spread = 1 + static_cast<int>(random() % 14);
      const Mix inputs{centre - spread, spread, random() % 40, 0, random() % 2 == 0};
      const int distance = static_cast<int>(random() % 76) - 40;
      fill(operands, inputs, {2 * centre + distance, 4, 2, 0, random() % 2 == 0}, random);
      checker.require_the_models_bits(operands);

      // A C that cancels the result leaves only the low bits.
      if (round % 4 != 0) continue;
      operands.c.fill(0);
      operands.multiply();
      const u32 signs = instruction.shape.d.bits == 16 ? 0x80008000 : 0x80000000;
      std::ranges::transform(operands.d, operands.c.begin(), [&](u32 d) { return d ^ signs; });
      checker.require_the_models_bits(operands);
    }
  }
  SUCCEED();
}

using Summation = MatrixCores::Summation;

void check_lane_dot(Summation summation, const number::Format& a, const number::Format& b,
                    const number::Format& result, std::mt19937_64& random) {
  const auto packed = [&](const number::Format& format, const Mix& mix) {
    u32 word = 0;
    for (int bit = 0; bit < 32; bit += format.bits)
      word |= static_cast<u32>(draw(format, mix, random) & ((1U << format.bits) - 1)) << bit;
    return word;
  };
  constexpr u32 kLanes = 32;
  for (int round = 0; round < 300; ++round) {
    const auto& [inputs, addends] = kMixes[random() % std::size(kMixes)];
    std::array<u32, kLanes> x{}, y{}, c{}, d{};
    for (u32 lane = 0; lane < kLanes; ++lane) {
      x[lane] = packed(a, inputs);
      y[lane] = packed(b, inputs);
      const double addend = number::decode(result, draw(result, addends, random));
      c[lane] = static_cast<u32>(number::encode(number::kFp32, addend));
    }
    for (const wave::CpuLevel level : host_levels()) {
      const matrix::LaneDot dot(summation, a, b, result, level);
      dot.multiply({x.data(), y.data(), c.data(), d.data()});
      for (u32 lane = 0; lane < kLanes; ++lane)
        if (d[lane] != dot.multiply_plainly(x[lane], y[lane], c[lane]))
          FAIL(a.name << " to " << result.name << std::hex << ": " << x[lane] << " " << y[lane]
                      << " " << c[lane] << " gives " << d[lane]);
    }
  }
}

TEST_CASE("RDNA's dot products give the bits of their plain models at every CPU level") {
  std::mt19937_64 random(5);
  for (const Summation summation : {Summation::complement, Summation::floored})
    for (const number::Format& input : {number::kFp16, number::kBf16})
      for (const number::Format& result : {number::kFp32, input})
        check_lane_dot(summation, input, input, result, random);
  check_lane_dot(Summation::floored, number::kFp8, number::kBf8, number::kFp32, random);
  check_lane_dot(Summation::floored, number::kBf8, number::kBf8, number::kFp32, random);
  SUCCEED();
}

TEST_CASE("zeros and tiny inputs do not send a matrix instruction to its plain model") {
  std::mt19937_64 random(3);
  for (const MatrixCase& instruction : all_matrix_cases()) {
    INFO(instruction.name());
    const Checker checker(instruction);
    const auto kernel = checker.arithmetic.kernel[host_levels().back()];
    Operands operands(instruction);
    matrix::Staging staging(checker.plan, wave::CpuLevel::baseline);
    CHECK(kernel(checker.plan, staging.widen_c(operands.registers()), staging.result()));
    // Their exact sums would not fit into a double.
    if (instruction.shape.cores.summation == Summation::exact) continue;
    fill(operands, {-25, 30, 32}, {-20, 34, 32}, random);
    CHECK(kernel(checker.plan, staging.widen_c(operands.registers()), staging.result()));
  }
}

TEST_CASE("every float matrix instruction stays within the bound that its fidelity states") {
  std::mt19937_64 random(4);
  for (const MatrixCase& instruction : all_matrix_cases()) {
    const layout::MatrixInstruction& shape = instruction.shape;
    if (shape.d.is_integer()) continue;
    INFO(instruction.name());
    Operands operands(instruction);
    // No input is subnormal.
    fill(operands, {shape.a.bits < 8 || shape.b.bits < 8 ? 0 : -6, shape.d.bits == 16 ? 9 : 13, 4},
         {-10, 24}, random);
    operands.multiply();
    const std::vector<Operands::Sum> sums = operands.textbook_product();
    long double worst = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const double d = operands.value(Operand::d, operands.placements(Operand::d)[i]);
      if (!std::isfinite(d)) FAIL("an element of D is " << d);
      worst = std::max(worst, std::abs(d - sums[i].value) / sums[i].magnitude);
    }
    CHECK(worst <= std::ldexp(shape.k + 1, -shape.d.mantissa_bits));
  }
}

}  // namespace
}  // namespace wavecheck::test
