// aligned_sum() of dot_product.hpp, with one multiply-add of doubles for each product.
//
// The model truncates each product to a "unit", 24 bits below the largest product's exponent. Here
// the sum starts at an "anchor": a large positive double whose last place is that unit. While the
// host rounds toward zero, each multiply-add then floors its product to the unit and adds it
// exactly.
//
// Truncating a negative product gives one unit more than flooring it, unless it is a multiple of
// the unit. A is enlarged a little, so that no product is. The sum can then start with one unit for
// each negative product, and the signs of the factors tell how many those are.
#include <algorithm>
#include <span>

#include "model/wave/matrix/moderate/rounding_mode.hpp"
#include "model/wave/matrix/moderate/starts.hpp"

namespace wavecheck::wave::matrix {
namespace {

// Eight products with no larger exponent add less than half a last place to the largest f32.
constexpr i32 kLargestProductExponent = 97;

template <u32 Width>
struct AlignedSum {
  using Host = HostVectors<Width>;
  using Longs = Host::Longs;
  using Doubles = Host::Doubles;
  using FewFloats = Host::FewFloats;
  using Reader = GroupReader<Width>;
  using Starts = BlockStarts<Width>;
  static constexpr std::size_t kDoubles = Host::kDoubles;

  // Each row of a block takes two vectors of doubles.
  static constexpr std::size_t kBlockVectors = 2 * kQuadRows;
  static constexpr std::size_t word_in_block(std::size_t vector) {
    return vector / 2 * kMaxLanes + vector % 2 * kDoubles;
  }

  // So many quads are summed and then rounded. More would crowd the host's cache.
  static constexpr std::size_t kBandQuads = 2;

  // A wave's 32x32 elements have up to two steps, and its 16x16 up to four.
  static constexpr std::size_t kMostBlockSteps = 2 * kMostLines * kMostLines / (kQuadRows * Width);

  struct Memory {
    Doubles totals[kBandQuads * kQuadRows * kMostLines / kDoubles];
    Starts starts[kMostBlockSteps];  // step by step, then quad by quad
    FactorGroup a[kMostGroups], b[kMostGroups];
  };

  // Reads the factors and finds the starts. Returns false if a product is too near overflow, which
  // takes extreme factors.
  template <FactorRange Range>
  WAVECHECK_INLINE static bool prepare(const Plan& plan, const MatrixRegisters& registers,
                                       Memory& memory) {
    const std::size_t lines = plan.lines();
    const std::size_t steps = plan.a.depth / kGroupDepth;
    Reader(plan.a, registers.a).template read<Range, true>(lines, memory.a);
    Reader(plan.b, registers.b).template read<Range, false>(lines, memory.b);
    typename Host::Halves largest{};
    for (std::size_t step = 0; step < steps; ++step)
      for (std::size_t column = 0; column < lines; column += Width) {
        const StartFinder<Width, RankFor<Range>> finder(memory.b[step], column);
        Starts* starts = &memory.starts[(step * lines * lines / kQuadRows + column) / Width];
#pragma GCC unroll 1
        for (std::size_t row = 0; row < lines; row += kQuadRows, starts += lines / Width)
          largest = larger(largest, finder.find(memory.a[step], row, *starts));
      }
    return Range != FactorRange::extreme ||
           !Host::any(largest >= anchor_top(kLargestProductExponent + 1));
  }

  // Since A is negated, a sum ends as its anchor less the truncated products. Adding the same
  // anchor to C floors that to the unit, as the model does.
  //
  // The last subtraction is exact up to 2^53 units, and makes a total of zero +0. Twice as high, it
  // would cut an odd total. But then one product is small, and the other seven cannot reach a tie.
  WAVECHECK_INLINE static void add_block(const double* a, const double* b, const u32* c,
                                         const Starts* starts, Doubles* totals) {
    // The two asm statements keep the compiler from holding A and `starts`, for which there are no
    // registers left. Without a loop, it would also put off one sum and spill all its factors.
    asm("" : : : "memory");
    Doubles sums[kBlockVectors];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBlockVectors; ++i)
      sums[i] = bits_as<Doubles>(starts->get(i / 2, i % 2));
    constexpr std::size_t kHalfDepth = kGroupDepth / 2;
#pragma GCC unroll 1
    for (std::size_t half = 0; half < 2; ++half, a += kHalfDepth * Width, b += kHalfDepth * Width)
#pragma GCC unroll 4
      for (std::size_t k = 0; k < kHalfDepth; ++k)
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kBlockVectors; ++i)
          sums[i] += a[Reader::place_in_quad(i / 2, k)] *
                     load_as<Doubles>(b + k * Width + i % 2 * kDoubles);
    asm volatile("" : "+r"(starts));
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBlockVectors; ++i) {
      const auto anchor = bits_as<Doubles>(starts->get(i / 2, i % 2) & ~u64{15});
      totals[i] = (convert<Doubles>(load_as<FewFloats>(c + word_in_block(i))) + anchor) - sums[i];
    }
  }

  // Floors each total to 32 bits, and rounds it to the nearest f32. The model also floors the sum
  // of the products, but wherever that cuts anything, this floor is at least as coarse.
  WAVECHECK_INLINE static void round_block(const Doubles* totals, u32* d) {
    constexpr u64 kCut = (u64{1} << (53 - 32)) - 1;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBlockVectors; ++i) {
      const Doubles total = totals[i];
      const auto further_from_zero = bits_as<Doubles>(bits_as<Longs>(total) + kCut);
      const Longs floored = bits_as<Longs>(smaller(total, further_from_zero)) & ~kCut;
      store_at(d + word_in_block(i), convert<FewFloats>(bits_as<Doubles>(floored)));
    }
  }

  // The 32 bits of a subnormal total count from 2^-126. The host must be rounding toward zero.
  WAVECHECK_INLINE static void floor_subnormal_totals(std::span<Doubles> totals) {
    constexpr double kAnchor = 0x1.8p52 * 0x1p-157;
    for (Doubles& total : totals) {
      const auto magnitude = bits_as<Doubles>(bits_as<Longs>(total) << 1 >> 1);
      // Only a subnormal total is given an anchor, since a large one would lose a bit to it.
      const Doubles anchor = magnitude < 0x1p-126 ? splat<Doubles>(kAnchor) : Doubles{};
      total = (total + anchor) - anchor;
    }
  }

  WAVECHECK_INLINE static void sum_steps(const Plan& plan, const MatrixRegisters& registers,
                                         bool is_extreme, Memory& memory) {
    const RoundingMode rounding(&memory);
    const std::size_t lines = plan.lines();
    const std::size_t steps = plan.a.depth / kGroupDepth;
    const std::span<const u32> quads = plan.quad_words;
    const Starts* starts = memory.starts;
    const u32* c = registers.c;
    u32* const d = registers.d;
    for (std::size_t step = 0; step < steps; ++step, c = d)
      for (std::size_t first = 0; first < quads.size(); first += kBandQuads) {
        rounding.set_toward_zero();
        Doubles* totals = memory.totals;
#pragma GCC unroll 1
        for (std::size_t quad = first; quad < first + kBandQuads; ++quad) {
          const double* const a = memory.a[step].values + Reader::quad_start(quad);
          const u32* const addends = c + quads[quad];
          for (std::size_t column = 0; column < lines; column += Width, totals += kBlockVectors)
            add_block(a, memory.b[step].values + Reader::panel_start(column), addends + column,
                      starts++, totals);
        }
        if (is_extreme) floor_subnormal_totals({memory.totals, totals});

        rounding.set_nearest();
        totals = memory.totals;
        for (const u32 word : quads.subspan(first, kBandQuads))
          for (std::size_t column = 0; column < lines; column += Width, totals += kBlockVectors)
            round_block(totals, d + word + column);
      }
  }

  // Padding and masks often leave a whole operand zero. Adding zero changes only a -0.
  WAVECHECK_INLINE static void add_zero(const u32* c, u32* d, std::size_t words) {
    for (std::size_t word = 0; word < words; word += Width)
      store_at(d + word, load_as<typename Host::Floats>(c + word) + 0.0F);
  }

  WAVECHECK_INLINE static bool multiply(const Plan& plan, const MatrixRegisters& registers) {
    using enum FactorRange;
    const std::size_t lines = plan.lines();
    if (overlap_in_part(registers.c, registers.d, lines * lines) ||
        !are_finite<Width>(registers.c, lines * lines))
      return false;

    Memory memory;
    bool is_extreme = false;
    if (are_all_normal<Width>(plan.a, registers, kModerate)) {
      prepare<normal>(plan, registers, memory);
    } else {
      const FactorRange a = range_of<Width>(plan.a, registers.a, kMaxLanes, kModerate);
      const FactorRange b = range_of<Width>(plan.b, registers.b, kMaxLanes, kModerate);
      if (std::max(a, b) == not_finite) return false;
      if (a == all_zero || b == all_zero) {
        add_zero(registers.c, registers.d, lines * lines);
        return true;
      }
      is_extreme = std::max(a, b) == extreme;
      if (!is_extreme)
        prepare<with_subnormals>(plan, registers, memory);
      else if (!prepare<extreme>(plan, registers, memory))
        return false;
      if (a >= with_subnormals) Reader(plan.a, registers.a).mend_subnormals(lines, memory.a);
      if (b >= with_subnormals) Reader(plan.b, registers.b).mend_subnormals(lines, memory.b);
    }
    sum_steps(plan, registers, is_extreme, memory);
    return true;
  }
};

}  // namespace

const PerLevel<ModerateKernel> kModerateAlignedSum8 = kInHostWidth<AlignedSum>;

}  // namespace wavecheck::wave::matrix
