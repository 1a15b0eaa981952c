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
#include <span>

#include "model/wave/matrix/moderate/factor_groups.hpp"
#include "model/wave/matrix/moderate/rounding_mode.hpp"

namespace wavecheck::wave::matrix {
namespace {

// With factors no smaller than this, every total is a multiple of the least f32.
constexpr i32 kLeastExponent = -62;
// Eight products with no larger exponent add less than half a last place to the largest f32.
constexpr i32 kLargestProductExponent = 97;

template <u32 Width>
struct AlignedSum {
  using Host = HostVectors<Width>;
  using Words = Host::Words;
  using Longs = Host::Longs;
  using Doubles = Host::Doubles;
  using FewFloats = Host::FewFloats;
  using Reader = GroupReader<Width>;
  static constexpr std::size_t kDoubles = Host::kDoubles;

  // A "panel" is Width columns of all rows. Each of its rows takes two vectors of doubles.
  static constexpr std::size_t kQuadVectors = 2 * kQuadRows;
  static constexpr std::size_t word_in_quad(std::size_t vector) {
    return vector / 2 * kMaxLanes + vector % 2 * kDoubles;
  }

  struct Memory {
    FactorGroup a[kMostGroups], b[kMostGroups];
    Doubles starts[2 * kMostLines];                      // of a panel
    Doubles totals[kMostLines * kMostLines / kDoubles];  // panel by panel
  };

  // Below an anchor's exponent lie other ranks, which keep its sums clear of a power of two. Its
  // last four bits are zero, and so have room for the count of negative products.
  WAVECHECK_INLINE static void find_starts(const FactorGroup& a, const FactorGroup& b,
                                           std::size_t rows, std::size_t column, Doubles* starts) {
    using Ranks = Host::template Of<i16>;
    constexpr std::size_t kPairs = kGroupDepth / 2;
    Words b_ranks[kPairs];
    for (std::size_t pair = 0; pair < kPairs; ++pair)
      b_ranks[pair] = load_as<Words>(&b.ranks[pair][column]);
    const Longs b_signs[] = {load_as<Longs>(&b.signs[column]),
                             load_as<Longs>(&b.signs[column + kDoubles])};

    for (std::size_t first = 0; first < rows; first += Width)
#pragma GCC unroll 16
      for (std::size_t i = 0; i < Width; ++i) {
        const std::size_t place = first + Host::interleaved_place(i);
        auto largest = bits_as<Ranks>(b_ranks[0] + a.ranks[0][place]);
#pragma GCC unroll 4
        for (std::size_t pair = 1; pair < kPairs; ++pair)
          largest = larger(largest, bits_as<Ranks>(b_ranks[pair] + a.ranks[pair][place]));
        const auto anchors =
            bits_as<Longs>(larger(largest, bits_as<Ranks>(bits_as<Words>(largest) << 16)));
        const auto a_signs = splat<Longs>(a.signs[first + i]);
        *starts++ = bits_as<Doubles>((anchors << 32) + Host::byte_distances(a_signs, b_signs[0]));
        *starts++ = bits_as<Doubles>(anchors + Host::byte_distances(a_signs, b_signs[1]));
      }
  }

  // `a` and `b` point to the values of k = 0. Since A is negated, a sum ends as its anchor less the
  // truncated products. Adding the same anchor to C floors that to the unit, as the model does.
  //
  // The last subtraction is exact up to 2^53 units, and makes a total of zero +0. Twice as high, it
  // would cut an odd total. But then one product is small, and the other seven cannot reach a tie.
  WAVECHECK_INLINE static void add_quad(const double* a, const double* b, const u32* c,
                                        const Doubles* starts, Doubles* totals) {
    // The two asm statements keep the compiler from holding B and `starts`, for which there are no
    // registers left.
    asm("" : : : "memory");
    Doubles sums[kQuadVectors];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kQuadVectors; ++i) sums[i] = starts[i];
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kGroupDepth; ++k)
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kQuadVectors; ++i)
        sums[i] +=
            a[k * kMostLines + i / 2] * load_as<Doubles>(b + k * kMostLines + i % 2 * kDoubles);
    asm volatile("" : "+r"(starts));
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kQuadVectors; ++i) {
      const auto anchor = bits_as<Doubles>(bits_as<Longs>(starts[i]) & ~u64{15});
      totals[i] = (convert<Doubles>(load_as<FewFloats>(c + word_in_quad(i))) + anchor) - sums[i];
    }
  }

  // Floors each total to 32 bits, and rounds it to the nearest f32. The model also floors the sum
  // of the products, but wherever that cuts anything, this floor is at least as coarse.
  WAVECHECK_INLINE static void round_quad(const Doubles* totals, u32* d) {
    constexpr u64 kCut = (u64{1} << (53 - 32)) - 1;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kQuadVectors; ++i) {
      const Doubles total = totals[i];
      const auto further_from_zero = bits_as<Doubles>(bits_as<Longs>(total) + kCut);
      const Longs floored = bits_as<Longs>(smaller(total, further_from_zero)) & ~kCut;
      store_at(d + word_in_quad(i), convert<FewFloats>(bits_as<Doubles>(floored)));
    }
  }

  WAVECHECK_INLINE static void add_step(std::span<const u32> quads, std::size_t step, const u32* c,
                                        Memory& memory) {
    const std::size_t lines = kQuadRows * quads.size();
    const FactorGroup& a = memory.a[step];
    const FactorGroup& b = memory.b[step];
    Doubles* totals = memory.totals;
    for (std::size_t column = 0; column < lines; column += Width) {
      find_starts(a, b, lines, column, memory.starts);
      for (std::size_t quad = 0; quad < quads.size(); ++quad, totals += kQuadVectors)
        add_quad(a.values + quad * kQuadRows, b.values + column, c + quads[quad] + column,
                 memory.starts + quad * kQuadVectors, totals);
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

  WAVECHECK_INLINE static void round_step(std::span<const u32> quads, const Doubles* totals,
                                          u32* d) {
    for (std::size_t column = 0; column < kQuadRows * quads.size(); column += Width)
      for (const u32 word : quads) {
        round_quad(totals, d + word + column);
        totals += kQuadVectors;
      }
  }

  WAVECHECK_INLINE static bool multiply(const Plan& plan, const MatrixRegisters& registers) {
    const std::size_t lines = plan.lines();
    const FactorRange a = range_of<Width>(plan.a, registers.a, kMaxLanes, kLeastExponent);
    const FactorRange b = range_of<Width>(plan.b, registers.b, kMaxLanes, kLeastExponent);
    if (std::max(a, b) == FactorRange::not_finite || !are_finite<Width>(registers.c, lines * lines))
      return false;

    Memory memory;
    const RoundingMode rounding(&memory);
    Reader(plan.a, registers.a).template read<true>(a, lines, memory.a);
    Reader(plan.b, registers.b).template read<false>(b, lines, memory.b);
    const std::size_t steps = plan.a.depth / kGroupDepth;
    const bool is_extreme = std::max(a, b) == FactorRange::extreme;
    for (std::size_t step = 0; is_extreme && step < steps; ++step)
      if (Reader::largest_exponent(memory.a[step], memory.b[step], lines) > kLargestProductExponent)
        return false;

    // All of C is read before D is written.
    const u32* c = registers.c;
    for (std::size_t step = 0; step < steps; ++step, c = registers.d) {
      rounding.set_toward_zero();
      add_step(plan.quad_words, step, c, memory);
      if (is_extreme) floor_subnormal_totals({memory.totals, lines * lines / kDoubles});
      rounding.set_nearest();
      round_step(plan.quad_words, memory.totals, registers.d);
    }
    return true;
  }
};

}  // namespace

const PerLevel<ModerateKernel> kModerateAlignedSum8 = kInHostWidth<AlignedSum>;

}  // namespace wavecheck::wave::matrix
