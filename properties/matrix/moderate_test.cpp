// The kernels for moderate numbers: what they accept, and that they give their models' bits.
#include <algorithm>
#include <cmath>

#include "model/number/rounding.hpp"
#include "properties/matrix/checker.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

struct ModerateCase {
  MatrixCase instruction;
  int least_exponent;  // of a moderate factor
  int largest_exponent;
};

std::vector<ModerateCase> moderate_cases() {
  std::vector<ModerateCase> cases;
  const auto add = [&](const char* target, int least_bf16, const std::vector<std::string>& forms) {
    for (const std::string& form : forms) {
      const MatrixCase instruction(target, form);
      const bool wide = instruction.shape.a == number::kBf16;
      cases.push_back({instruction, wide ? least_bf16 : -24, wide ? 39 : 15});
    }
  };
  add("gfx942", -62,
      {"v_mfma_f32_32x32x8_f16", "v_mfma_f32_32x32x8_bf16", "v_mfma_f32_16x16x16_f16"});
  add("gfx950", -62, {"v_mfma_f32_32x32x16_f16", "v_mfma_f32_16x16x32_bf16"});
  add("gfx90a", -44,
      {"v_mfma_f32_32x32x8f16", "v_mfma_f32_16x16x16bf16_1k", "v_mfma_f32_16x16x8bf16"});
  for (const char* target : {"gfx1100", "gfx1201"}) {
    add(target, -38, {"v_wmma_f32_16x16x16_f16", "v_wmma_f32_16x16x16_bf16"});
    cases.push_back(ModerateCase(cases.back()));
    cases.back().instruction.shape.wave_size = 64;
  }
  return cases;
}

bool takes_extreme_factors(const MatrixCase& instruction) {
  return instruction.shape.cores.summation == MatrixCores::Summation::aligned;
}

int between(int least, int most, std::mt19937_64& random) {
  return least + static_cast<int>(random() % static_cast<u64>(most - least + 1));
}

TEST_CASE("the kernels for moderate numbers are right in all of their range") {
  std::mt19937_64 random(6);
  for (const auto& [instruction, least, largest] : moderate_cases()) {
    const Checker checker(instruction);
    Operands operands(instruction);
    for (int round = 0; round < 90; ++round) {
      // A third of the rounds lie at the bottom of the range, and a third at the top.
      const int spread = between(1, round % 5 == 0 ? largest - least + 1 : 12, random);
      const int firsts[] = {least, largest + 1 - spread,
                            between(least, largest + 1 - spread, random)};
      const int first = firsts[round % 3];
      const u64 zeros = round % 7 == 0 ? 56 : random() % 16;
      const int c_exponent = std::max(2 * (first + spread) + between(-36, 32, random), -100);
      fill(operands, {first, spread, zeros, 0, random() % 2 == 0},
           {std::min(c_exponent, 100), 6, 4, 0, random() % 2 == 0}, random);
      checker.require_accepted_and_right(operands);

      // A C that cancels the result leaves only the low bits, or nothing.
      if (round % 4 != 0) continue;
      operands.c.fill(0);
      operands.multiply();
      std::ranges::transform(operands.d, operands.c.begin(), [](u32 d) { return d ^ 1U << 31; });
      checker.require_the_models_bits(operands);
    }
  }
  SUCCEED();
}

TEST_CASE("the kernels for moderate numbers keep a tiny or a huge C beside zeros") {
  std::mt19937_64 random(7);
  for (const auto& [instruction, least, largest] : moderate_cases()) {
    const Checker checker(instruction);
    Operands operands(instruction);
    for (const Mix& inputs : {Mix{least, 4, 44}, Mix{largest - 3, 4, 44}, Mix{0, 1, 64}}) {
      for (const Mix& c : {Mix{-100, 210, 8}, Mix{0, 1, 64}}) {
        fill(operands, inputs, c, random);
        checker.require_accepted_and_right(operands);
      }
      for (const Mix& c : {Mix{-149, 60, 8}, Mix{120, 8, 32}}) {
        fill(operands, inputs, c, random);
        checker.require_the_models_bits(operands);
      }
    }
  }
  SUCCEED();
}

// The products are as large as they can be, but for one whose low bits can break a tie. C is so
// large that their sum is about half of its last place.
TEST_CASE("the aligned sum of moderate numbers is right where a double cannot hold the total") {
  std::mt19937_64 random(8);
  const MatrixCase instruction("gfx942", "v_mfma_f32_32x32x8_f16");
  const Checker checker(instruction);
  Operands operands(instruction);
  for (int round = 0; round < 60; ++round) {
    const int small_exponent = -between(0, 14, random);
    const int shortfall = 1 << between(1, 9, random);
    const auto factor = [&](int line, int k) {
      const double value = (line % 2 == 0 ? 1 : -1) * (2 - between(1, shortfall, random) * 0x1p-10);
      return k == round % 8 ? std::ldexp(value, small_exponent) : value;
    };
    operands.fill_values(Operand::a,
                         [&](const Placement& at) { return factor(at.row, at.column); });
    operands.fill_values(Operand::b,
                         [&](const Placement& at) { return factor(at.column, at.row); });
    operands.fill_values(Operand::c, [&](const Placement&) {
      const double sign = random() % 2 == 0 ? 1 : -1;
      return std::ldexp(sign * (1 + between(-2, 2, random) * 0x1p-23), between(25, 32, random));
    });
    checker.require_accepted_and_right(operands);
  }
  SUCCEED();
}

TEST_CASE("the aligned sum takes extreme factors until a product nears overflow") {
  std::mt19937_64 random(11);
  for (const MatrixCase& instruction : {MatrixCase("gfx942", "v_mfma_f32_32x32x8_bf16"),
                                        MatrixCase("gfx950", "v_mfma_f32_16x16x32_bf16")}) {
    const Checker checker(instruction);
    Operands operands(instruction);
    for (int round = 0; round < 240; ++round) {
      // Most sums are near the least f32s. Each k splits its products' exponent in its own way.
      const int products = round % 4 == 0 ? between(-262, 85, random) : between(-172, -128, random);
      const u64 seed = random();
      const auto a_exponent = [&](int k) {
        std::mt19937_64 of_k(seed + static_cast<u64>(k));
        return between(std::max(-133, products - 121), std::min(121, products + 133), of_k);
      };
      const Mix mix{0, 7, random() % 24, 0, random() % 2 == 0};
      const auto factor = [&](int exponent) {
        Mix moved = mix;
        moved.least_exponent = exponent;
        return draw(number::kBf16, moved, random);
      };
      fill(operands, mix, {std::max(products + between(-20, 30, random), -151), 8, 16}, random);
      std::vector<int> exponents;
      exponents.reserve(static_cast<std::size_t>(instruction.shape.k));
      for (int k = 0; k < instruction.shape.k; ++k) exponents.push_back(a_exponent(k));
      operands.fill_codes(Operand::a, [&](const Placement& at) {
        return factor(exponents[static_cast<std::size_t>(at.column)]);
      });
      operands.fill_codes(Operand::b, [&](const Placement& at) {
        return factor(products - exponents[static_cast<std::size_t>(at.row)]);
      });
      if (products < 80)
        checker.require_accepted_and_right(operands);
      else
        checker.require_the_models_bits(operands);
    }

    operands.c.fill(0);
    for (int k = 0; k < instruction.shape.k; ++k) {
      operands.fill_values(Operand::a, [&](const Placement& at) {
        return at.column == k && at.row == k % 16 ? 0x1p120 : 1;
      });
      operands.fill_values(Operand::b, [&](const Placement& at) {
        return at.row == k && at.column == 15 ? 0x1p-22 : 0x1p-30;
      });
      CHECK_FALSE(instruction.unit()->multiply_if_moderate(operands.registers()));
    }
  }
}

TEST_CASE("one number that is not moderate makes those kernels refuse, and leave D alone") {
  std::mt19937_64 random(9);
  for (const auto& [instruction, least, largest] : moderate_cases()) {
    INFO(instruction.name());
    Operands operands(instruction);
    for (const Operand operand : {Operand::a, Operand::b, Operand::c}) {
      std::vector<double> values{HUGE_VAL, -HUGE_VAL, NAN};
      if (operands.format(operand) == number::kBf16 && !takes_extreme_factors(instruction))
        values.insert(values.end(), {std::ldexp(-1, largest + 1), std::ldexp(0x1.fep-1, least)});
      const std::vector<Placement>& places = operands.placements(operand);
      for (std::size_t round = 0; round < 30; ++round) {
        operands.fill_exact_values(random);
        const Placement& odd_one = round == 0 ? places.back() : places[random() % places.size()];
        operands.fill_values(operand, [&](const Placement& at) {
          const bool is_odd = at.row == odd_one.row && at.column == odd_one.column;
          return is_odd ? values[round % values.size()] : 1;
        });
        for (const wave::CpuLevel level : host_levels())
          REQUIRE_FALSE(instruction.unit(level)->multiply_if_moderate(operands.registers()));
        REQUIRE(operands.d == Rows{});
      }
    }
  }
}

TEST_CASE("D may lie over any source of a product of moderate numbers") {
  constexpr std::size_t kLongest = 16;  // of the sources, in rows
  std::mt19937_64 random(10);
  for (const ModerateCase& each : moderate_cases()) {
    INFO(each.instruction.name());
    Operands operands(each.instruction);
    fill(operands, {-3, 6}, {-8, 24}, random);
    operands.multiply();
    const std::size_t rows = each.instruction.unit()->facts().c_registers;
    for (const Operand under : {Operand::a, Operand::b, Operand::c})
      for (const std::size_t shift : {0U, 1U, 2U}) {
        Operands copy = operands;
        wave::MatrixRegisters registers = copy.registers();
        const u32*& source =
            *std::array{&registers.a, &registers.b, &registers.c}[static_cast<std::size_t>(under)];
        // The source starts in the second row of D's array, and D in one of its first three.
        source = std::copy_backward(source, source + kLongest * wave::kMaxLanes,
                                    copy.d.data() + (kLongest + 1) * wave::kMaxLanes);
        registers.d += shift * wave::kMaxLanes;
        each.instruction.unit()->multiply(registers);
        for (std::size_t row = 0; row < rows; ++row)
          REQUIRE(std::equal(registers.d + row * wave::kMaxLanes,
                             registers.d + row * wave::kMaxLanes + each.instruction.shape.wave_size,
                             operands.d.data() + row * wave::kMaxLanes));
      }
  }
}

}  // namespace
}  // namespace wavecheck::test
