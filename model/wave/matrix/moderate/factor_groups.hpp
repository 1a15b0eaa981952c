// The factors of aligned_sum.cpp, as doubles, with their exponents and signs apart.
#pragma once

#include <span>
#include <type_traits>

#include "model/wave/matrix/moderate/ranges.hpp"

namespace wavecheck::wave::matrix {

constexpr std::size_t kGroupDepth = 8;
constexpr std::size_t kGroupPairs = kGroupDepth / 2;
constexpr std::size_t kMostGroups = 4;

// The aligned sum's moderate factors, among which are all of f16. The sum of two such exponents
// takes seven bits, which leaves the eighth of a byte to mark a product of zero.
constexpr Exponents kModerate{.least = -48, .limit = 16};

// The eight k whose products are aligned together, for each row of A or each column of B.
//
// A factor's "rank" stands for its exponent. If all factors of an instruction are moderate, it is
// an i8: the exponent less one. Otherwise it is a u16: top_of(exponent).
struct alignas(64) FactorGroup {
  double values[kGroupDepth * kMostLines];  // GroupReader says where each one is
  u32 ranks[kGroupPairs][kMostLines];       // of two k
  u32 signs[kMostLines];                    // four bits for the even k, and four for the odd
};

template <FactorRange Range>
using RankFor = std::conditional_t<Range == FactorRange::extreme, u16, i8>;

// The top 16 bits of a double with this exponent.
constexpr u16 top_of(i32 exponent) { return static_cast<u16>((exponent + 1023) * 16); }
// Those of a double whose last place is 24 bits below this exponent.
constexpr u16 anchor_top(i32 exponent) { return top_of(exponent + 52 - 24); }

// Shuffles pairs of B's columns so that zip<0> takes the first half and zip<1> the second.
template <u32 Width>
constexpr std::size_t unzipped(std::size_t pair) {
  return pair / 2 + pair % 2 * Width / 4;
}

// Shuffles the ranks or signs of each quad of A: first the even k of its four rows, and then the
// odd k. A byte takes the low half of 16 bits.
template <class Element, std::size_t FirstRow>
constexpr std::size_t by_k(std::size_t lane) {
  constexpr std::size_t kInQuad = 16 / sizeof(Element);
  const std::size_t half = (lane + FirstRow) % kQuadRows * 2 + lane / kQuadRows % 2;
  return lane / kInQuad * kInQuad + half * kInQuad / 8;
}

template <u32 Width>
class GroupReader {
 public:
  WAVECHECK_INLINE GroupReader(const Operand& operand, const u32* registers)
      : operand_(operand), registers_(registers) {}

  // Where the values of a quad of A start, and where those of a row and a k lie from there. This
  // order needs no shuffle that reaches beyond 16 bytes.
  static constexpr std::size_t quad_start(std::size_t quad) {
    return quad / kQuads * Width * kGroupDepth + quad % kQuads * 2;
  }
  static constexpr std::size_t place_in_quad(std::size_t row, std::size_t k) {
    return k / 2 * 2 * Width + row * Host::kDoubles + k % 2;
  }
  // B has Width columns at a time, k by k.
  static constexpr std::size_t panel_start(std::size_t column) { return column * kGroupDepth; }

  // A is negated, and each of its values is made larger by 2^-30 of its leading bit.
  template <FactorRange Range, bool IsA>
  WAVECHECK_INLINE void read(std::size_t lines, FactorGroup* groups) const {
    const std::size_t depth = operand_.depth;
    const Run* const runs = operand_.runs.data();
    const number::Format format = operand_.format;
    for (std::size_t group = 0; group < depth / kGroupDepth; ++group)
      for (std::size_t line = 0; line < lines; line += Width)
        read_lines<Range, IsA>(format, &runs[line / kRunLanes * depth + group * kGroupDepth], line,
                               groups[group]);
  }

  // A subnormal is read as if it had an implicit one. This takes that away, and doubles the rest.
  WAVECHECK_INLINE void mend_subnormals(std::size_t lines, FactorGroup* groups) const {
    const auto one = bits_as<double>(u64{top_of(-operand_.format.bias)} << 48);
    for (FactorGroup& group : std::span(groups, operand_.depth / kGroupDepth))
#pragma GCC unroll 4
      for (std::size_t i = 0; i < lines * kGroupDepth; i += Host::kDoubles) {
        const auto value = load_as<Doubles>(&group.values[i]);
        const auto binade = bits_as<Doubles>(bits_as<Longs>(value) & u64{0x7ff} << 52);
        const auto implicit = bits_as<Doubles>(bits_as<Longs>(value) & u64{0xfff} << 52);
        // A choice between two values would become a masked store, which is slow on AMD's CPUs.
        const auto is_subnormal = bits_as<Longs>(binade == one);
        const Longs change = bits_as<Longs>(value - implicit * 2) & is_subnormal;
        store_at(&group.values[i], value + bits_as<Doubles>(change));
      }
  }

 private:
  using Host = HostVectors<Width>;
  using Words = Host::Words;
  using Halves = Host::Halves;
  using Shorts = Host::Shorts;
  using Longs = Host::Longs;
  using Doubles = Host::Doubles;

  static constexpr std::size_t kQuads = Width / kQuadRows;

  // A zero is read as a tiny number of its sign. Its rank puts its product below every other, and
  // is yet so far above its value that the product is truncated to nothing.
  static constexpr i32 kZeroRank = -380, kZeroValue = kZeroRank - 27;
  static_assert(kZeroRank + 127 < 2 * -126);
  static constexpr i32 kZeroByteRank = 2 * kModerate.least - kModerate.limit;

  template <class Element, bool IsA, std::size_t FirstRow = 0>
  WAVECHECK_INLINE static void store_halves(u32* to, const Halves& halves) {
    const auto elements = bits_as<typename Host::template Of<Element>>(halves);
    store_at(to, IsA ? shuffled<by_k<Element, FirstRow>>(elements) : elements);
  }

  // Each 64-bit lane of `highs` has the high words of one line's two values.
  WAVECHECK_INLINE static void store_rows(double* to, const Words& highs) {
    const auto nudge = splat<Words>(1U << 22);
    store_at(to, zip<0>(nudge, highs));
    store_at(to + Host::kDoubles, zip<1>(nudge, highs));
  }
  WAVECHECK_INLINE static void store_columns(double* to, const Words& highs) {
    store_at(to, bits_as<Longs>(highs) << 32);
    store_at(to + Width, bits_as<Longs>(highs) >> 32 << 32);
  }

  // Works on two k at once, in 16-bit lanes: `top` and `rest` make the high word of a double.
  template <FactorRange Range, bool IsA>
  WAVECHECK_INLINE void read_lines(const number::Format& format, const Run* runs, std::size_t line,
                                   FactorGroup& group) const {
    constexpr bool kIsWide = sizeof(RankFor<Range>) == 2;
    const i32 gap = format.mantissa_bits - 4;
    const auto kept = static_cast<u16>(0x8000 | 0x7fff >> gap);
    const auto rebias = static_cast<u16>(top_of(-format.bias) + (IsA ? 0x8000 : 0));
    const u16 least_rank = top_of(1 - format.bias);
    Halves signs{};
#pragma GCC unroll 4
    for (std::size_t pair = 0; pair < kGroupPairs; ++pair) {
      const auto words = load_as<Longs>(registers_ + runs[2 * pair].word + line % kRunLanes);
      const auto codes = bits_as<Halves>(IsA ? words : shuffled<unzipped<Width>>(words));
      Halves top = (bits_as<Halves>(bits_as<Shorts>(codes) >> gap) & kept) + rebias;
      const Halves rest = codes << (16 - gap);
      signs = signs >> 1 | (top & 0x8000);

      Halves ranks = top;
      if constexpr (Range != FactorRange::normal) {
        const auto is_zero = bits_as<Halves>(codes + codes == 0);
        ranks = larger(top & 0x7ff0, splat<Halves>(least_rank));
        ranks -=
            is_zero & static_cast<u16>(least_rank - top_of(kIsWide ? kZeroRank : kZeroByteRank));
        top -= is_zero & static_cast<u16>(top_of(-format.bias) - top_of(kZeroValue));
      }
      store_halves<RankFor<Range>, IsA>(&group.ranks[pair][line], kIsWide ? ranks : ranks >> 4);

      double* const values = &group.values[line * kGroupDepth + 2 * pair * Width];
      if constexpr (IsA) {
        store_rows(values, bits_as<Words>(zip<0>(rest, top)));
        store_rows(values + Width, bits_as<Words>(zip<1>(rest, top)));
      } else {
        store_columns(values, bits_as<Words>(zip<0>(rest, top)));
        store_columns(values + Host::kDoubles, bits_as<Words>(zip<1>(rest, top)));
      }
    }
    // The signs of a quad begin with its last row, for the reason that starts.hpp gives.
    store_halves<u8, IsA, kQuadRows - 1>(&group.signs[line], signs >> 12);
  }

  const Operand& operand_;
  const u32* registers_;
};

}  // namespace wavecheck::wave::matrix
