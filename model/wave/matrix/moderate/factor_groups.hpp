// The factors of aligned_sum.cpp, as doubles, with their exponents and signs apart.
#pragma once

#include "model/wave/matrix/moderate/ranges.hpp"

namespace wavecheck::wave::matrix {

constexpr std::size_t kGroupDepth = 8;
constexpr std::size_t kMostGroups = 4;

// The eight k whose products are aligned together, for each row of A or each column of B.
struct alignas(64) FactorGroup {
  double values[kGroupDepth * kMostLines];  // k by k
  u64 signs[kMostLines];                    // a byte for each k, 1 if the value is negative
  // Two to a word, with the lines of each vector interleaved. The ranks of two factors add up to
  // the top 16 bits of a double whose last place is 24 bits below their product's exponent.
  u32 ranks[kGroupDepth / 2][kMostLines];
};

template <u32 Width>
class GroupReader {
 public:
  WAVECHECK_INLINE GroupReader(const Operand& operand, const u32* registers)
      : operand_(operand), registers_(registers) {}

  // A is negated, and each of its values is made larger by 2^-30 of its leading bit.
  template <bool IsA>
  WAVECHECK_INLINE void read(FactorRange range, std::size_t lines, FactorGroup* groups) const {
    const std::size_t count = operand_.depth / kGroupDepth;
    for (std::size_t group = 0; group < count; ++group) {
      for (std::size_t line = 0; line < lines; line += Width)
        read_lines<IsA>(&operand_.runs[line / kRunLanes * operand_.depth + group * kGroupDepth],
                        line, groups[group]);
      if (range != FactorRange::normal) mend_subnormals(lines, groups[group]);
    }
  }

  // The largest exponent of any product of a row of A and a column of B.
  WAVECHECK_INLINE static i32 largest_exponent(const FactorGroup& a, const FactorGroup& b,
                                               std::size_t lines) {
    const auto largest_rank = [=](const FactorGroup& group, std::size_t k) WAVECHECK_INLINE_LAMBDA {
      u32 rank = 0;
      for (std::size_t line = 0; line < lines; ++line)
        rank = std::max(rank, group.ranks[k / 2][line] >> k % 2 * 16 & 0xffff);
      return static_cast<i32>(rank);
    };
    i32 largest = 0;
    for (std::size_t k = 0; k < kGroupDepth; ++k)
      largest = std::max(largest, largest_rank(a, k) + largest_rank(b, k));
    return (largest - 2 * rank_of(0)) / 16;
  }

 private:
  using Host = HostVectors<Width>;
  using Words = Host::Words;
  using Halves = Host::Halves;
  using Longs = Host::Longs;
  using Doubles = Host::Doubles;

  static constexpr u64 kLowWord = 0xffffffff;

  // The top 16 bits of a double with this exponent, and the rank of a factor with it.
  static constexpr u16 top_of(i32 exponent) { return static_cast<u16>((exponent + 1023) * 16); }
  static constexpr u16 rank_of(i32 exponent) {
    return static_cast<u16>(exponent * 16 + top_of(52 - 24) / 2);
  }

  // A zero is read as a tiny number of its sign. Its rank puts its product below every other, and
  // is yet so far above its value that the product is truncated to nothing.
  static constexpr i32 kZeroRank = -380, kZeroValue = kZeroRank - 27;
  static_assert(kZeroRank + 127 < 2 * -126);

  // Works on two k at once, in 16-bit lanes. A subnormal is read as if it had an implicit one.
  template <bool IsA>
  WAVECHECK_INLINE void read_lines(const Run* runs, std::size_t line, FactorGroup& group) const {
    const i32 fraction_bits = operand_.format.mantissa_bits;
    const u16 rebias = top_of(-operand_.format.bias);
    constexpr u64 kNudge = IsA ? 1U << 22 : 0;
    Words signs[2]{};
#pragma GCC unroll 4
    for (std::size_t pair = 0; pair < kGroupDepth / 2; ++pair) {
      const u32* const words = registers_ + runs[2 * pair].word + line % kRunLanes;
      const auto codes = bits_as<Halves>(Host::interleaved(load_as<Words>(words)));
      const Halves sign = (IsA ? ~codes : codes) & 0x8000;
      const Halves magnitude = codes & 0x7fff;
      const Halves top = magnitude == 0 ? splat<Halves>(top_of(kZeroValue))
                                        : (magnitude >> (fraction_bits - 4)) + rebias;
      const Halves rank = (top & 0x7ff0) + static_cast<u16>(rank_of(0) - top_of(0));
      store_at(&group.ranks[pair][line], larger(rank, splat<Halves>(rank_of(kZeroRank))));
      signs[pair / 2] |= bits_as<Words>(sign) >> (pair % 2 == 0 ? 15 : 7);

      const auto tops = bits_as<Words>(top | sign);
      const auto rests = bits_as<Words>(codes << (20 - fraction_bits));
      const Words high_words[] = {tops << 16 | (rests & 0xffff), (tops & 0xffff0000) | rests >> 16};
#pragma GCC unroll 2
      for (std::size_t i = 0; i < 2; ++i) {
        const auto both = bits_as<Longs>(high_words[i]);
        double* const values = &group.values[(2 * pair + i) * kMostLines + line];
        store_at(values, both << 32 | kNudge);
        store_at(values + Host::kDoubles, (both & ~kLowWord) | kNudge);
      }
    }
    const Longs first = bits_as<Longs>(signs[0]);
    const Longs second = bits_as<Longs>(signs[1]);
    store_at(&group.signs[line], (first & kLowWord) | second << 32);
    store_at(&group.signs[line + Host::kDoubles], first >> 32 | (second & ~kLowWord));
  }

  // Takes the implicit one away, and gives them the exponent of the least normal number.
  WAVECHECK_INLINE void mend_subnormals(std::size_t lines, FactorGroup& group) const {
    const i32 exponent = -operand_.format.bias;
    const auto one = bits_as<double>(u64{top_of(exponent)} << 48);
    for (std::size_t line = 0; line < lines; line += Host::kDoubles)
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kGroupDepth; ++k) {
        double* const values = &group.values[k * kMostLines + line];
        const auto value = load_as<Doubles>(values);
        const auto binade = bits_as<Doubles>(bits_as<Longs>(value) & u64{0x7ff} << 52);
        const auto implicit = bits_as<Doubles>(bits_as<Longs>(value) & u64{0xfff} << 52);
        // A choice between two values would become a masked store, which is slow on AMD's CPUs.
        const auto is_subnormal = bits_as<Longs>(binade == one);
        const Longs change = bits_as<Longs>(value - implicit * 2) & is_subnormal;
        store_at(values, value + bits_as<Doubles>(change));
      }
    for (std::size_t line = 0; line < lines; line += Width)
      for (auto& ranks : group.ranks) {
        const auto rank = load_as<Halves>(&ranks[line]);
        store_at(&ranks[line],
                 rank == rank_of(exponent) ? splat<Halves>(rank_of(exponent + 1)) : rank);
      }
  }

  const Operand& operand_;
  const u32* registers_;
};

}  // namespace wavecheck::wave::matrix
