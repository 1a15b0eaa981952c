// The doubles at which the sums of aligned_sum.cpp start.
//
// Only two parts of such a "start" matter: its exponent, and its last four bits, which count the
// negative products. So each element of D gets just 16 bits, with an exponent above and a count
// below, and its start is loaded as the 64 bits that end there. The bits between belong to its
// neighbours. They keep the start well clear of a power of two, and so its sums in one binade.
//
// An element's count must thus lie three places before its exponent. The places go through the four
// rows of one column and then on to the next, and wrap around at the end of a vector.
#pragma once

#include <array>
#include <type_traits>

#include "model/wave/matrix/moderate/factor_groups.hpp"

namespace wavecheck::wave::matrix {

// A "block" is Width columns of a quad. Each half of its columns fills a vector of doubles.
template <u32 Width>
class BlockStarts {
 public:
  using Host = HostVectors<Width>;

  WAVECHECK_INLINE void set(std::size_t half, const Host::Halves& places) {
    store_at(places_[half], places);
    store_at(places_[half] + kPlaces, places);
  }
  [[nodiscard]] WAVECHECK_INLINE Host::Longs get(std::size_t row, std::size_t half) const {
    return load_as<typename Host::Longs>(places_[half] + kPlaces + row - (kQuadRows - 1));
  }

 private:
  static constexpr std::size_t kPlaces = 2 * Width;
  alignas(64) u16 places_[2][2 * kPlaces];  // twice each, to wrap around
};

// The next three are shuffles of a vector of B's ranks or signs.

// A column's rank, of the even or the odd k, serves all four rows. 16-bit ranks take two vectors.
template <class Rank, std::size_t Odd, std::size_t Half>
constexpr std::size_t rank_of_place(std::size_t place) {
  if (sizeof(Rank) == 1) return place / 4 * 4 + 2 * Odd;
  return place / 8 * 8 + Half * 4 + place / 4 % 2 * 2 + Odd;
}

// Each 16 bytes have two columns of the first half, and then two of the second.
template <u32 Width>
constexpr std::size_t next_column(std::size_t lane) {
  return lane % 2 == 0 ? lane + 1 : (lane + 3) % Width;
}

// A column's first place counts for its own last row, and the other three for the next column.
template <std::size_t Odd>
constexpr std::size_t signs_of_place(std::size_t place) {
  return place / 4 * 4 + 2 * Odd + (place % 4 == 0 ? 0 : 1);
}

// Holds Width columns of B, and finds their starts with one quad of A after another.
template <u32 Width, class Rank>
class StartFinder {
 public:
  using Host = HostVectors<Width>;
  using Halves = Host::Halves;

  WAVECHECK_INLINE StartFinder(const FactorGroup& b, std::size_t column) {
#pragma GCC unroll 4
    for (std::size_t pair = 0; pair < kGroupPairs; ++pair) {
      const Ranks ranks = load_as<Ranks>(&b.ranks[pair][column]) + kOffset;
      if constexpr (kParts == 2) {
        ranks_[2 * pair][1] = shuffled<rank_of_place<Rank, 0, 1>>(ranks);
        ranks_[2 * pair + 1][1] = shuffled<rank_of_place<Rank, 1, 1>>(ranks);
      }
      ranks_[2 * pair][0] = shuffled<rank_of_place<Rank, 0, 0>>(ranks);
      ranks_[2 * pair + 1][0] = shuffled<rank_of_place<Rank, 1, 0>>(ranks);
    }
    const auto own = load_as<Words>(&b.signs[column]);
    const auto own_and_next = bits_as<Bytes>(own | shuffled<next_column<Width>>(own) << 8);
    even_signs_ = shuffled<signs_of_place<0>>(own_and_next);
    odd_signs_ = shuffled<signs_of_place<1>>(own_and_next);
  }

  // Returns, for each place, the larger of what the two halves have there.
  WAVECHECK_INLINE Halves find(const FactorGroup& a, std::size_t row,
                               BlockStarts<Width>& starts) const {
    const Bytes counts_above =
        Host::count_bits_above(repeated<u32, Bytes>(&a.signs[row]) ^ even_signs_,
                               repeated<u32, Bytes>(&a.signs[row + 1]) ^ odd_signs_);
    const std::array<Ranks, kParts> largest = largest_ranks(a, row);
    Halves first;
    Halves second;
    if constexpr (kParts == 1) {
      const auto ranks = bits_as<Bytes>(largest[0]);
      first = widened(zip<0>(counts_above, ranks));
      second = widened(zip<1>(counts_above, ranks));
    } else {
      const auto counts = bits_as<Bytes>(bits_as<Halves>(counts_above) >> 4);
      first = largest[0] | bits_as<Halves>(zip<0>(counts, Bytes{}));
      second = largest[1] | bits_as<Halves>(zip<1>(counts, Bytes{}));
    }
    starts.set(0, first);
    starts.set(1, second);
    return larger(first, second);
  }

 private:
  using Bytes = Host::Bytes;
  using Shorts = Host::Shorts;
  using Words = Host::Words;
  using Ranks = Host::template Of<Rank>;

  // The ranks of a block fill one vector if they are bytes, and otherwise one for each half.
  static constexpr std::size_t kParts = sizeof(Rank);
  using QuadRanks = std::conditional_t<kParts == 1, u32, u64>;

  // Added to the sum of two ranks. A u16 is then the top of an anchor. An i8 is 0 for the least
  // moderate product, and negative for a zero.
  static constexpr auto kOffset =
      static_cast<Rank>(kParts == 2 ? anchor_top(0) - 2 * top_of(0) : -2 * (kModerate.least - 1));

  // Takes the places' counts in the even bytes and their ranks in the odd ones. A negative rank is
  // lowered by 128, so that where all products are zero, the anchor cuts nothing off C.
  WAVECHECK_INLINE static Halves widened(const Bytes& places) {
    constexpr u16 kLowering = 128 << 4;
    return (bits_as<Halves>(bits_as<Shorts>(places) >> 4) & static_cast<u16>(~kLowering)) +
           anchor_top(2 * kModerate.least);
  }

  template <class Element, class Vector>
  WAVECHECK_INLINE static Vector repeated(const u32* from) {
    return bits_as<Vector>(splat<typename Host::template Of<Element>>(load_as<Element>(from)));
  }

  [[nodiscard]] WAVECHECK_INLINE std::array<Ranks, kParts> largest_ranks(const FactorGroup& a,
                                                                         std::size_t row) const {
    std::array<Ranks, kParts> largest{};
#pragma GCC unroll 8
    for (std::size_t k = 0; k < kGroupDepth; ++k) {
      const auto of_rows = repeated<QuadRanks, Ranks>(&a.ranks[k / 2][row + k % 2 * kParts]);
#pragma GCC unroll 2
      for (std::size_t part = 0; part < kParts; ++part) {
        const Ranks sums = of_rows + ranks_[k][part];
        largest[part] = k == 0 ? sums : larger(largest[part], sums);
      }
    }
    return largest;
  }

  Ranks ranks_[kGroupDepth][kParts];
  Bytes even_signs_, odd_signs_;
};

}  // namespace wavecheck::wave::matrix
