#include "properties/matrix/checker.hpp"

#include <algorithm>
#include <cmath>

#include "model/number/rounding.hpp"
#include "model/wave/matrix/elementwise.hpp"
#include "model/wave/matrix/numerics.hpp"
#include "model/wave/matrix/staging.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

namespace matrix = wave::matrix;

u64 edge_code(const number::Format& format, std::mt19937_64& random) {
  const u64 one = u64{1} << format.ignored_bits;
  const u64 largest = number::largest_code(format);
  const u64 least_normal = one << format.mantissa_bits;
  const std::array codes{u64{0},  one,           least_normal - one, least_normal,
                         largest, largest + one, largest + 2 * one,  u64{random()}};
  return codes[random() % codes.size()] ^ (random() % 2) << (format.bits - 1);
}

}  // namespace

u64 draw(const number::Format& format, const Mix& mix, std::mt19937_64& random) {
  // An accumulator is near one end of its range, where sums saturate.
  if (format.bits == 32 && format.is_integer()) return 0x7fff'0000 + random() % 0x20000;
  if (format.is_integer()) return random();
  const u64 kind = random() % 64;
  if (kind < mix.edges_in_64) return edge_code(format, random);
  const double sign = random() % 2 == 0 ? 1 : -1;
  if (kind < mix.edges_in_64 + mix.zeros_in_64) return number::encode(format, sign * 0);
  const u64 mantissa = mix.short_mantissas ? random() & u64{3} << 62 : random();
  const int exponent = mix.least_exponent + static_cast<int>(random() % u64(mix.exponents));
  const double value = std::ldexp(sign * (1 + static_cast<double>(mantissa) * 0x1p-64), exponent);
  return number::encode(format, value, number::Rounding::toward_zero, number::Overflow::saturate);
}

void fill(Operands& operands, const Mix& inputs, const Mix& c, std::mt19937_64& random) {
  for (const Operand operand : {Operand::a, Operand::b, Operand::c})
    operands.fill_codes(operand, [&](const Placement&) {
      return draw(operands.format(operand), operand == Operand::c ? c : inputs, random);
    });
}

Checker::Checker(const MatrixCase& checked)
    : instruction(checked),
      plan(matrix::make_plan(checked.shape, checked.modifiers)),
      arithmetic(matrix::arithmetic_of(checked.shape, checked.modifiers)) {}

void Checker::require_the_models_bits(Operands& operands) const {
  Rows expected{};
  matrix::Staging staging(plan, wave::CpuLevel::baseline);
  const wave::MatrixRegisters sources = staging.widen_c(operands.registers());
  multiply_plainly(plan, arithmetic.model, sources, matrix::Elements::all, staging.result());
  staging.write_result(expected.data());

  for (const wave::CpuLevel level : host_levels()) {
    const auto require_expected = [&](const char* whose) {
      if (operands.d == expected) return;
      const auto [got, wanted] = std::ranges::mismatch(operands.d, expected);
      FAIL(instruction.name() << ", " << whose << " at level " << static_cast<int>(level)
                              << ", word " << got - operands.d.begin() << ": " << std::hex << *got
                              << " for " << *wanted);
    };
    operands.d.fill(0);
    instruction.unit(level)->multiply(operands.registers());
    require_expected("the unit");

    if (arithmetic.moderate == nullptr) continue;
    if (!arithmetic.kernel[level](plan, sources, staging.result()))
      multiply_plainly(plan, arithmetic.model, sources, matrix::Elements::nan_in_result,
                       staging.result());
    staging.write_result(operands.d.data());
    require_expected("the general kernel");
  }
}

void Checker::require_accepted_and_right(Operands& operands) const {
  for (const wave::CpuLevel level : host_levels())
    if (!instruction.unit(level)->multiply_if_moderate(operands.registers()))
      FAIL(instruction.name() << " refuses moderate numbers");
  require_the_models_bits(operands);
}

}  // namespace wavecheck::test
