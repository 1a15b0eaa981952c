#include "model/wave/matrix/elementwise.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cmath>

#include "model/wave/base/lanes.hpp"
#include "model/wave/matrix/kernel.hpp"

namespace wavecheck::wave::matrix {
namespace {

// Reads an element, which may continue in the same lane of the next register.
u64 read_bits(const u32* word, u32 shift, u32 bits) {
  const u64 pair = word[0] | (shift + bits > 32 ? u64{word[kMaxLanes]} << 32 : 0);
  return pair >> shift & ~u64{0} >> (64 - bits);
}

u64 read_result(const Plan& plan, const u32* word) {
  return read_bits(word, 0, static_cast<u32>(plan.result.bits));
}

// A kernel that leaves elements to the plain model sums in f32 or f64.
bool is_nan_result(const Plan& plan, const u32* word) {
  return plan.result.bits == 64 ? std::isnan(std::bit_cast<double>(read_result(plan, word)))
                                : std::isnan(std::bit_cast<float>(*word));
}

void write_result(const Plan& plan, u32* word, u64 value) {
  word[0] = static_cast<u32>(value);
  if (plan.result.bits == 64) word[kMaxLanes] = static_cast<u32>(value >> 32);
}

struct Source {
  const Operand& operand;
  const u32* registers;
  const u32* scales;

  [[nodiscard]] bool scaled() const { return !operand.scale_runs.empty(); }

  [[nodiscard]] u64 code(u32 line, u32 k) const {
    const Run run = operand.runs[operand.run_of(line, k)];
    return read_bits(registers + run.word + line % kRunLanes, run.shift, operand.bits)
           << operand.format.ignored_bits;
  }

  [[nodiscard]] u64 scale_code(u32 line, u32 k) const {
    const Run run = operand.scale_runs[operand.run_of(line, k)];
    return read_bits(scales + run.word + line % kRunLanes, run.shift, 8);
  }

  [[nodiscard]] Factor factor(u32 line, u32 k) const {
    Factor factor = factor_of(operand.format, code(line, k));
    if (scaled()) factor.value *= operand.scale_values[scale_code(line, k)];
    return factor;
  }
};

// Decodes each line when it is first needed.
class Lines {
 public:
  explicit Lines(const Source& source) : source_(source) {}

  Factors operator[](u32 line) {
    const u32 depth = source_.operand.depth;
    const std::span factors = std::span(factors_).subspan(line * depth, depth);
    if (!decoded_[line])
      for (u32 k = 0; k < depth; ++k) factors[k] = source_.factor(line, k);
    decoded_[line] = true;
    return factors;
  }

 private:
  Source source_;
  std::bitset<kMaxLanes> decoded_;
  std::array<Factor, kMaxOperandRuns * kRunLanes> factors_;
};

// Bit i is set if line i has an undefined bit.
u64 undefined_lines(const Source& shadow) {
  const Operand& operand = shadow.operand;
  u64 undefined = 0;
  for (u32 first = 0; operand.run_of(first, 0) < operand.runs.size(); first += kRunLanes) {
    Words bits{};
    for (u32 run = operand.run_of(first, 0); run < operand.run_of(first, operand.depth); ++run) {
      const Run place = operand.runs[run];
      const u32 width = std::min(operand.bits, 32U);
      bits |= load_at_top(shadow.registers, place, width) >> (32 - width);
      if (operand.bits == 64) bits |= load(shadow.registers + place.word + kMaxLanes);
      if (shadow.scaled()) bits |= load_at_top(shadow.scales, operand.scale_runs[run], 8) >> 24;
    }
    for (u32 lane = 0; lane < kRunLanes; ++lane)
      undefined |= u64{bits[lane] != 0} << (first + lane);
  }
  return undefined;
}

}  // namespace

void multiply_plainly(const Plan& plan, DotProduct* model, const MatrixRegisters& registers,
                      Elements elements, u32* result) {
  Lines a({plan.a, registers.a, registers.scale_a});
  Lines b({plan.b, registers.b, registers.scale_b});
  for (const Strip& strip : plan.strips)
    for (u32 lane = strip.first_lane; lane < strip.first_lane + strip.lanes; ++lane) {
      u32* const word = result + strip.word + lane;
      if (elements == Elements::nan_in_result && !is_nan_result(plan, word)) continue;
      const u64 c = read_result(plan, registers.c + strip.word + lane);
      write_result(plan, word, model(a[strip.a_line], b[strip.b_line + lane], c));
    }
}

void find_undefined(const Plan& plan, const MatrixRegisters& shadows, u32* result) {
  const u64 a = undefined_lines({plan.a, shadows.a, shadows.scale_a});
  const u64 b = undefined_lines({plan.b, shadows.b, shadows.scale_b});
  const bool is_wide = plan.result.bits == 64;
  for (const Strip& strip : plan.strips) {
    const u32 lanes = has_lane(a, strip.a_line) ? ~0U : static_cast<u32>(b >> strip.b_line);
    Words inputs = (load(kLaneBits.data()) & lanes) | load(shadows.c + strip.word);
    if (is_wide) inputs |= load(shadows.c + kMaxLanes + strip.word);
    const auto undefined = bits_as<Words>(inputs != 0);
    store(strip, undefined, result);
    if (is_wide) store(strip, undefined, result + kMaxLanes);
  }
}

}  // namespace wavecheck::wave::matrix
