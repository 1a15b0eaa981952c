#include "model/wave/matrix/staging.hpp"

#include "model/wave/alu/floats.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/matrix/dot_product.hpp"

namespace wavecheck::wave::matrix {
namespace {

using Place = Packing::Place;

const u32* with_signs(const u32* rows, u32 count, SignChange change, u32* copy) {
  if (!change) return rows;
  for (u32 row = 0; row < count; ++row) {
    const auto cleared = static_cast<u32>(change.cleared >> row % 2 * 32);
    const auto flipped = static_cast<u32>(change.flipped >> row % 2 * 32);
    for (u32 word = row * kMaxLanes; word < (row + 1) * kMaxLanes; ++word)
      copy[word] = (rows[word] & ~cleared) ^ flipped;
  }
  return copy;
}

// Where a row of accumulators is kept in 16 bits.
Run half_of(const Packing& packing, u32 row) {
  if (packing.place == Place::both_halves) return {row / 2 * kMaxLanes, row % 2 * 16};
  return {row * kMaxLanes, packing.place == Place::high_half ? 16U : 0U};
}

WAVECHECK_INLINE void widen(const Plan& plan, const u32* c, u32* wide) {
  for (u32 row = 0; row < plan.result_rows; ++row, wide += kMaxLanes) {
    const Run half = half_of(plan.c, row);
    const u32* const words = c + half.word;
    if (narrowing_to(plan.c.format) == Narrowing::f16)
      for_all_lanes(plan.lanes, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
        wide[lane] = to_bits<float>(from_bits<Half>(words[lane] >> half.shift));
      });
    else
      for_all_lanes(plan.lanes, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
        wide[lane] = words[lane] >> half.shift << 16;
      });
  }
}

WAVECHECK_INLINE void write(const Plan& plan, const u32* result, u32* d) {
  const u32 lanes = plan.lanes;
  const u32 rows = plan.result_rows;
  if (plan.d.place == Place::whole) {
    for (u32 row = 0; row < rows; ++row, result += kMaxLanes, d += kMaxLanes)
      for_all_lanes(lanes,
                    [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA { d[lane] = result[lane]; });
    return;
  }
  for (u32 row = 0; row < rows; ++row, result += kMaxLanes) {
    const Run half = half_of(plan.d, row);
    u32* const words = d + half.word;
    const auto put = [=](auto narrow) WAVECHECK_INLINE_LAMBDA {
      for_all_lanes(lanes, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
        words[lane] = (words[lane] & ~(0xffffU << half.shift)) | narrow(result[lane]) << half.shift;
      });
    };
    if (narrowing_to(plan.d.format) == Narrowing::f16)
      put([](u32 bits) WAVECHECK_INLINE_LAMBDA { return u32{Half(from_bits<float>(bits)).bits}; });
    else
      put([](u32 bits)
              WAVECHECK_INLINE_LAMBDA { return u32{nearest_bfloat(from_bits<float>(bits)).bits}; });
  }
}

}  // namespace

MatrixRegisters Staging::change_signs(MatrixRegisters registers) {
  registers.a = with_signs(registers.a, plan_.a.registers, plan_.a.signs, a_);
  registers.b = with_signs(registers.b, plan_.b.registers, plan_.b.signs, b_);
  registers.c = with_signs(registers.c, plan_.c.registers, plan_.c_signs, c_);
  return registers;
}

MatrixRegisters Staging::widen_c(MatrixRegisters registers) {
  if (plan_.c.place == Place::whole) return registers;
  kPerLevel<widen>[level_](plan_, registers.c, wide_c_);
  registers.c = wide_c_;
  return registers;
}

void Staging::write_result(u32* d) const { kPerLevel<write>[level_](plan_, result_, d); }

}  // namespace wavecheck::wave::matrix
