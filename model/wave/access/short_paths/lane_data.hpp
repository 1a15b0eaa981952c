// Moves the data of one host vector of lanes between rows and memory.
//
// In memory a lane's dwords follow one another; in registers each has a row. So wide accesses are
// transposed, in blocks of four lanes by four dwords, for which every CPU level has cheap shuffles.
// Each lane is one access of the host, so that another thread never sees half of it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>

#include "model/wave/access/short_paths/short_path.hpp"

namespace wavecheck::wave {

// Keeps the compiler from splitting the load that gave the value, or the store that takes it.
WAVECHECK_INLINE Dwords4 in_one_piece(Dwords4 quad) {
  asm("" : "+x"(quad));
  return quad;
}

using Qwords2 [[gnu::vector_size(16)]] = u64;

template <class T>
WAVECHECK_INLINE T value_at(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

// The bytes of one lane, with zeros after them.
template <u32 Bytes>
WAVECHECK_INLINE Dwords4 load_lane(const std::byte* from) {
  if constexpr (Bytes == 12)
    return in_one_piece(Dwords4(Qwords2{value_at<u64>(from), value_at<u32>(from + 8)}));
  Dwords4 quad{};
  std::memcpy(&quad, from, Bytes);
  return in_one_piece(quad);
}

// Stores one lane of the rows that begin at `in`.
template <u32 Bytes>
WAVECHECK_INLINE void store_lane(std::byte* to, const u32* in) {
  if constexpr (Bytes <= 4) {
    std::memcpy(to, in, Bytes);
  } else {
    Dwords4 quad{};
    for (u32 i = 0; i < Bytes / 4; ++i) quad[i] = in[i * kMaxLanes];
    quad = in_one_piece(quad);
    std::memcpy(to, &quad, Bytes);
  }
}

// Whether each lane of a vector lies `Bytes` after the one before it.
template <class V, u32 Bytes>
WAVECHECK_INLINE bool are_consecutive(const u32* offsets) {
  return is_zero<V>((V::load(offsets) - offsets[0]) ^ V::numbers() * Bytes);
}

// The same of each vector of the wave, as where it accesses a few rows of a tile.
template <class V, u32 Bytes>
WAVECHECK_INLINE bool are_consecutive_in_each(const u32* offsets) {
  if (offsets[1] - offsets[0] != Bytes) return false;
  typename V::Vector astray{};
  V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
    astray |= (V::load(offsets + first) - offsets[first]) ^ V::numbers() * Bytes;
  });
  return is_zero<V>(astray);
}

// Scalar loads of offsets are cheaper than taking them out of a vector register. This makes the
// compiler forget that it has them in one.
WAVECHECK_INLINE void reload_offsets() { std::atomic_signal_fence(std::memory_order_seq_cst); }

// A lane moves Count values of type Unit. Less than a dword is extended in the register.
template <class V, class Unit, u32 Count>
class LaneData {
 public:
  static constexpr u32 kBytes = sizeof(Unit) * Count;
  using Vector = typename V::Vector;
  using Values = std::array<Vector, Count>;  // a part of each row

  WAVECHECK_INLINE static Values load_consecutive(const std::byte* from) {
    if constexpr (Count == 1) {
      return {__builtin_convertvector(value_at<Units>(from), Vector)};
    } else if constexpr (Count == 2) {
      return from_pairs([=](u32 lane) WAVECHECK_INLINE_LAMBDA {
        return value_at<Dwords4>(from + lane * kBytes);
      });
    } else {
      return from_lanes([=](u32 lane) WAVECHECK_INLINE_LAMBDA { return from + lane * kBytes; });
    }
  }

  WAVECHECK_INLINE static Values load(const std::byte* data, const u32* offsets) {
    const auto place = [=](u32 lane) WAVECHECK_INLINE_LAMBDA { return data + offsets[lane]; };
    if constexpr (Count == 1) {
      const auto unit = [=](u32 lane) WAVECHECK_INLINE_LAMBDA {
        return static_cast<u32>(static_cast<i64>(value_at<Unit>(place(lane))));
      };
      const u32 step = offsets[1] - offsets[0];
      if (step == kBytes && are_consecutive<V, kBytes>(offsets)) return load_consecutive(place(0));
      if (step == 0 && is_zero<V>(V::load(offsets) ^ offsets[0])) return {Vector{} + unit(0)};
      reload_offsets();
      // Loads that broadcast, and blends, are cheaper than inserting each element.
      const auto two = [=](u32 lane) WAVECHECK_INLINE_LAMBDA {
        return __builtin_shufflevector(in_one_piece(Dwords4{} + unit(lane)),
                                       in_one_piece(Dwords4{} + unit(lane + 1)), 0, 5, 2, 7);
      };
      return {of_quads([=](u32 lane) WAVECHECK_INLINE_LAMBDA {
        return __builtin_shufflevector(two(lane), two(lane + 2), 0, 1, 6, 7);
      })};
    } else if constexpr (Count == 2) {
      return from_pairs([=](u32 lane) WAVECHECK_INLINE_LAMBDA {
        return in_one_piece(
            Dwords4(Qwords2{value_at<u64>(place(lane)), value_at<u64>(place(lane + 1))}));
      });
    } else {
      // The lanes of a row of a tile often read the same operand of a product.
      if (offsets[0] != offsets[V::kWidth - 1] || !is_zero<V>(V::load(offsets) ^ offsets[0]))
        return from_lanes(place);
      const Dwords4 quad = load_lane<kBytes>(place(0));
      Values values{};
      for (u32 i = 0; i < Count; ++i) values[i] = Vector{} + quad[i];
      return values;
    }
  }

  WAVECHECK_INLINE static void store_consecutive(std::byte* to, const u32* in) {
    if constexpr (Count == 1) {
      const auto units = __builtin_convertvector(V::load(in), Units);
      std::memcpy(to, &units, sizeof units);
    } else if constexpr (Count == 2) {
      for_each_pair(in, [=](u32 lane, Dwords4 pair) WAVECHECK_INLINE_LAMBDA {
        std::memcpy(to + lane * kBytes, &pair, sizeof pair);
      });
    } else {
      to_lanes(in, [=](u32 lane) WAVECHECK_INLINE_LAMBDA { return to + lane * kBytes; });
    }
  }

  // Of several lanes that write one address, the highest wins.
  WAVECHECK_INLINE static void store(std::byte* data, const u32* offsets, const u32* in) {
    const auto place = [=](u32 lane) WAVECHECK_INLINE_LAMBDA { return data + offsets[lane]; };
    if constexpr (Count == 1) {
      if (offsets[1] - offsets[0] == kBytes && are_consecutive<V, kBytes>(offsets))
        return store_consecutive(place(0), in);
      reload_offsets();
      for (u32 lane = 0; lane < V::kWidth; ++lane) store_lane<kBytes>(place(lane), in + lane);
    } else if constexpr (Count == 2) {
      for_each_pair(in, [=](u32 lane, Dwords4 pair) WAVECHECK_INLINE_LAMBDA {
        const auto both = Qwords2(in_one_piece(pair));
        const u64 first = both[0], second = both[1];
        std::memcpy(place(lane), &first, kBytes);
        std::memcpy(place(lane + 1), &second, kBytes);
      });
    } else {
      to_lanes(in, place);
    }
  }

 private:
  using Units [[gnu::vector_size(V::kWidth * sizeof(Unit))]] = Unit;

  // The vector whose four elements from `lane` on are `quad(lane)`.
  template <class Quad>
  WAVECHECK_INLINE static Vector of_quads(Quad quad) {
    const auto eight = [&](u32 lane) WAVECHECK_INLINE_LAMBDA {
      return __builtin_shufflevector(quad(lane), quad(lane + 4), 0, 1, 2, 3, 4, 5, 6, 7);
    };
    if constexpr (V::kWidth == 4)
      return quad(0);
    else if constexpr (V::kWidth == 8)
      return eight(0);
    else
      return __builtin_shufflevector(eight(0), eight(8), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,
                                     13, 14, 15);
  }

  WAVECHECK_INLINE static Dwords4 quad_of(Vector vector, u32 lane) {
    return Dwords4{vector[lane], vector[lane + 1], vector[lane + 2], vector[lane + 3]};
  }

  // Makes each four elements from the same four of `a`, numbered 0 to 3, and of `b`, 4 to 7.
  template <u32... Picks>
  WAVECHECK_INLINE static Vector mixed(Vector a, Vector b) {
    return mixed_elements<Picks...>(a, b, std::make_integer_sequence<u32, V::kWidth>{});
  }
  template <u32... Picks, u32... I>
  WAVECHECK_INLINE static Vector mixed_elements(Vector a, Vector b,
                                                std::integer_sequence<u32, I...>) {
    constexpr std::array kPicks{Picks...};
    return __builtin_shufflevector(
        a, b, (I / 4 * 4 + kPicks[I % 4] % 4 + kPicks[I % 4] / 4 * V::kWidth)...);
  }

  WAVECHECK_INLINE static std::array<Vector, 4> transposed(const std::array<Vector, 4>& in) {
    const Vector a = mixed<0, 4, 1, 5>(in[0], in[1]), b = mixed<2, 6, 3, 7>(in[0], in[1]);
    const Vector c = mixed<0, 4, 1, 5>(in[2], in[3]), d = mixed<2, 6, 3, 7>(in[2], in[3]);
    return {mixed<0, 1, 4, 5>(a, c), mixed<2, 3, 6, 7>(a, c), mixed<0, 1, 4, 5>(b, d),
            mixed<2, 3, 6, 7>(b, d)};
  }

  // `pair(lane)` gives the two dwords of that lane, and those of the next.
  template <class Pair>
  WAVECHECK_INLINE static Values from_pairs(Pair pair) {
    const Vector a = of_quads(pair);
    const Vector b = of_quads([&](u32 lane) WAVECHECK_INLINE_LAMBDA { return pair(lane + 2); });
    return {mixed<0, 2, 4, 6>(a, b), mixed<1, 3, 5, 7>(a, b)};
  }

  template <class Visit>
  WAVECHECK_INLINE static void for_each_pair(const u32* in, Visit visit) {
    const Vector low = V::load(in), high = V::load(in + kMaxLanes);
    const Vector a = mixed<0, 4, 1, 5>(low, high), b = mixed<2, 6, 3, 7>(low, high);
#pragma GCC unroll 4
    for (u32 lane = 0; lane < V::kWidth; lane += 4) {
      visit(lane, quad_of(a, lane));
      visit(lane + 2, quad_of(b, lane));
    }
  }

  template <class Place>
  WAVECHECK_INLINE static Values from_lanes(Place place) {
    const auto every_fourth = [&](u32 first) WAVECHECK_INLINE_LAMBDA {
      return of_quads(
          [&](u32 lane) WAVECHECK_INLINE_LAMBDA { return load_lane<kBytes>(place(lane + first)); });
    };
    const std::array<Vector, 4> rows =
        transposed({every_fourth(0), every_fourth(1), every_fourth(2), every_fourth(3)});
    Values values{};
    for (u32 i = 0; i < Count; ++i) values[i] = rows[i];
    return values;
  }

  template <class Place>
  WAVECHECK_INLINE static void to_lanes(const u32* in, Place place) {
    std::array<Vector, 4> rows{};
    for (u32 i = 0; i < Count; ++i) rows[i] = V::load(in + i * kMaxLanes);
    const std::array<Vector, 4> lanes = transposed(rows);
#pragma GCC unroll 16
    for (u32 lane = 0; lane < V::kWidth; ++lane) {
      const Dwords4 quad = in_one_piece(quad_of(lanes[lane % 4], lane / 4 * 4));
      std::memcpy(place(lane), &quad, kBytes);
    }
  }
};

// Calls `body` with the first lane of each vector. Unlike WaveVectors::for_each it stays a loop,
// since the bodies here are long.
template <class V, class Body>
WAVECHECK_INLINE void for_each_vector(Body body) {
#pragma GCC unroll 1
  for (std::size_t first = 0; first < V::kLanes; first += V::kWidth) body(first);
}

// Likewise, for the vectors that hold any of `lanes`.
template <class V, class Body>
WAVECHECK_INLINE void for_each_vector(LaneMask lanes, Body body) {
  while (lanes != 0) {
    const std::size_t first = first_lane(lanes) / V::kWidth * V::kWidth;
    body(first);
    lanes &= ~(LaneMask{(1U << V::kWidth) - 1} << first);
  }
}

}  // namespace wavecheck::wave
