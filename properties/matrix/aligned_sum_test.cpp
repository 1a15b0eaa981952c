// The quick kernel of the aligned sum, at the borders between its ways of reading factors.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "properties/matrix/checker.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

std::vector<MatrixCase> aligned_cases() {
  return {{"gfx942", "v_mfma_f32_32x32x8_f16"},
          {"gfx942", "v_mfma_f32_32x32x8_bf16"},
          {"gfx942", "v_mfma_f32_16x16x16_f16"},
          {"gfx950", "v_mfma_f32_32x32x16_bf16"},
          {"gfx950", "v_mfma_f32_16x16x32_bf16"}};
}

// The exponents of normal factors that the kernel holds in bytes.
std::pair<int, int> moderate_exponents(const MatrixCase& instruction) {
  return {instruction.shape.a == number::kBf16 ? -48 : -14, 15};
}

// A C that is about as large as the products shows every bit that they lose.
Mix addends_near(int product_exponent) { return {product_exponent - 6, 16, 8}; }

TEST_CASE("the aligned sum is right for factors among which is no zero") {
  std::mt19937_64 random(21);
  for (const MatrixCase& instruction : aligned_cases()) {
    const Checker checker(instruction);
    Operands operands(instruction);
    const auto [least, largest] = moderate_exponents(instruction);
    for (const int spread : {1, 4, 14, largest + 1 - least})
      for (const int first : {least, largest + 1 - spread}) {
        fill(operands, {first, spread}, addends_near(2 * (first + spread)), random);
        checker.require_accepted_and_right(operands);
      }
  }
  SUCCEED();
}

TEST_CASE("the aligned sum notices a single factor of another kind") {
  std::mt19937_64 random(22);
  for (const MatrixCase& instruction : aligned_cases()) {
    const Checker checker(instruction);
    Operands operands(instruction);
    const auto [least, largest] = moderate_exponents(instruction);
    struct Outlier {
      double value;
      int others;  // their exponent
    };
    std::vector<Outlier> outliers{{0.0, least},
                                  {-0.0, largest},
                                  {std::ldexp(0x1.fp-1, least), least},
                                  {std::ldexp(-1, least - 10), least}};
    if (instruction.shape.a == number::kBf16)
      outliers.insert(outliers.end(), {{std::ldexp(1, largest + 1), largest}, {0x1p-130, least}});
    for (const auto& [value, others] : outliers)
      for (const Operand operand : {Operand::a, Operand::b}) {
        const Mix mix{others, 1};
        fill(operands, mix, addends_near(2 * others), random);
        const Operands drawn = operands;
        const std::vector<Placement>& places = operands.placements(operand);
        const Placement& odd_one = places[random() % places.size()];
        operands.fill_values(operand, [&](const Placement& at) {
          const bool is_odd = at.row == odd_one.row && at.column == odd_one.column;
          return is_odd ? value : drawn.value(operand, at);
        });
        checker.require_accepted_and_right(operands);
      }
  }
  SUCCEED();
}

// A zero times the largest factor must still rank below the product of the two least.
TEST_CASE("the aligned sum is right where few or no products are left beside zeros") {
  std::mt19937_64 random(23);
  for (const MatrixCase& instruction : aligned_cases()) {
    const Checker checker(instruction);
    Operands operands(instruction);
    const auto [least, largest] = moderate_exponents(instruction);
    for (const Mix& c : {Mix{-149, 60, 16}, addends_near(2 * least), Mix{-149, 270, 16}})
      for (const int round : {0, 1, 2}) {
        fill(operands, {0, 1}, c, random);
        for (const Operand operand : {Operand::a, Operand::b})
          operands.fill_codes(operand, [&](const Placement&) {
            const bool is_all_zero = round == (operand == Operand::a ? 1 : 2);
            const int exponents[] = {least, least, least - 4, largest};
            const int exponent = std::max(exponents[random() % 4], -48);
            return draw(instruction.shape.a, {exponent, 1, is_all_zero ? 64U : 40U}, random);
          });
        checker.require_accepted_and_right(operands);
      }
  }
  SUCCEED();
}

TEST_CASE("zeros do not hide an infinite factor from the aligned sum") {
  std::mt19937_64 random(24);
  const MatrixCase instruction = aligned_cases().front();
  const Checker checker(instruction);
  Operands operands(instruction);
  for (const Operand operand : {Operand::a, Operand::b, Operand::c}) {
    fill(operands, {0, 1, 64}, {0, 4}, random);
    operands.fill_values(
        operand, [](const Placement& at) { return at.row == 3 && at.column == 5 ? HUGE_VAL : 0; });
    CHECK_FALSE(instruction.unit()->multiply_if_moderate(operands.registers()));
    checker.require_the_models_bits(operands);
  }
}

}  // namespace
}  // namespace wavecheck::test
