// Locates all lanes of a wave at once. Each function fails, with nothing located, unless they all
// fall into one segment, or into the step's usual allocation.
#pragma once

#include <algorithm>
#include <limits>

#include "model/wave/access/resolve.hpp"
#include "model/wave/access/short_paths/lane_data.hpp"

namespace wavecheck::wave {

// What is known of an access when its step is compiled.
struct AccessTraits {
  Form form;
  bool has_high;  // the lanes' addresses have a high word
  // Something besides the moving step looks at what is located: an observer, a tracker, an atomic.
  bool is_observed = true;
  bool is_indexed = false;  // lane i is at base + (low[i] << scale), where low[i] has a sign
};

// A buffer's range check, as a bound on each lane's low word plus its size.
constexpr u64 kNoRangeCheck = u64{1} << 33;

template <AccessTraits Traits>
WAVECHECK_INLINE bool find_usual_window(Wave& wave, const Step* step, u64 address, AccessKind kind,
                                        Window& window) {
  const auto usual = [&]() WAVECHECK_INLINE_LAMBDA { return wave.worker->usual_allocation(step); };
  if constexpr (Traits.form == Form::global) {
    const memory::Allocation* allocation = usual();
    if (!may_access(allocation, address, kind)) [[unlikely]]
      return false;
    window = window_around(*allocation, address);
  } else {
    window = window_at(wave, Traits.form, address, kind, usual);
  }
  return true;
}

template <AccessTraits Traits>
WAVECHECK_INLINE u64 address_of(LaneAddresses addresses, u32 lane) {
  if constexpr (Traits.is_indexed)
    return addresses.base +
           (static_cast<u64>(static_cast<i32>(addresses.low[lane])) << addresses.scale);
  return Traits.has_high ? addresses.of(lane) : addresses.base + addresses.low[lane];
}

// How far apart the low words are of lanes that follow one another, rounded down.
template <AccessTraits Traits>
WAVECHECK_INLINE u32 pitch_of(LaneAddresses addresses, u32 bytes) {
  return Traits.is_indexed ? bytes >> addresses.scale : bytes;
}

// A first look at whether the lanes from `first` to `last`, active or not, follow one another. If
// their low words then prove to rise evenly, none has wrapped.
template <AccessTraits Traits>
WAVECHECK_INLINE bool may_follow(LaneAddresses addresses, u32 first, u32 last, u32 bytes) {
  const u32 from = addresses.low[first], to = addresses.low[last];
  const u32 pitch = pitch_of<Traits>(addresses, bytes);
  if constexpr (Traits.is_indexed)
    return pitch << addresses.scale == bytes &&
           static_cast<i32>(to) == i64{static_cast<i32>(from)} + (last - first) * pitch;
  return to == u64{from} + (last - first) * pitch;
}

// For addresses that have passed may_follow in all lanes. `lanes` is not empty.
template <AccessTraits Traits, class V>
WAVECHECK_INLINE bool locate_run(Wave& wave, const Step* step, LaneAddresses addresses,
                                 LaneMask lanes, AccessShape shape, u64 range = kNoRangeCheck) {
  const u32 low = addresses.low[0], run_bytes = V::kLanes * shape.bytes;
  const u64 sum = address_of<Traits>(addresses, 0);
  const u64 address = is_narrow(Traits.form) ? static_cast<u32>(sum) : sum;
  Window window;
  if (!find_usual_window<Traits>(wave, step, address, shape.kind, window)) return false;
  const u64 first = static_cast<u32>(address - window.address);
  if (first + run_bytes > window.size || window.space == Space::scratch ||
      (range != kNoRangeCheck && u64{low} + run_bytes > range))
    return false;

  Located& located = wave.worker->located;
  const u32 high = Traits.has_high ? addresses.high[0] : 0,
            pitch = pitch_of<Traits>(addresses, shape.bytes);
  auto expected = V::numbers() * pitch + low;
  [[maybe_unused]] auto offsets = V::numbers() * shape.bytes + static_cast<u32>(first);
  typename V::Vector astray{};
  V::for_each([&](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
    astray |= V::load(addresses.low + lane) ^ expected;
    if constexpr (Traits.has_high) astray |= V::load(addresses.high + lane) ^ high;
    if constexpr (Traits.is_observed) V::store(&located.offsets[lane], offsets);
    expected += V::kWidth * pitch;
    offsets += V::kWidth * shape.bytes;
  });
  if (!is_zero<V>(astray)) return false;

  if constexpr (Traits.is_observed)
    located.set_whole(window.group(lanes, shape.bytes));
  else
    located.storage[0].lanes = lanes;
  located.run = window.data + first;
  if (window.space == Space::global)
    wave.worker->prefetcher.see_run(wave, step, window.data + first, run_bytes);
  return true;
}

// The low words that fit a window: those that are at most `span` above `least`, modulo 2^32.
struct LowWords {
  u32 least;
  u32 span;
  u32 first_offset;  // of `least` in the window
  bool is_empty = false;
};

// `shift` turns a lane's address into its offset, and `last` is the greatest offset that fits.
template <AccessTraits Traits>
WAVECHECK_INLINE LowWords low_words_in(u64 shift, u32 last, u32 bytes, u64 range, u32 scale) {
  // Here the sum wraps, or its carry is checked with the high words.
  if constexpr (is_narrow(Traits.form) || Traits.has_high)
    return {0 - static_cast<u32>(shift), last, 0};
  const auto distance = static_cast<i64>(shift);
  if constexpr (Traits.is_indexed) {
    using Index = std::numeric_limits<i32>;
    const i64 least = std::max<i64>(-(distance >> scale), Index::min());
    const i64 most = std::min<i64>((last - distance) >> scale, Index::max());
    return {static_cast<u32>(least), static_cast<u32>(most - least),
            static_cast<u32>((least << scale) + distance), most < least};
  }
  const i64 least = std::max<i64>(-distance, 0);
  const i64 most = std::min({last - distance, static_cast<i64>(range) - bytes, i64{~0U}});
  return {static_cast<u32>(least), static_cast<u32>(most - least),
          static_cast<u32>(least + distance), most < least};
}

// For any addresses. `lanes` is not empty.
template <AccessTraits Traits, class V>
WAVECHECK_INLINE bool locate_together(Wave& wave, const Step* step, LaneAddresses addresses,
                                      LaneMask lanes, AccessShape shape,
                                      u64 range = kNoRangeCheck) {
  using Vector = typename V::Vector;
  const u32 leader = first_lane(lanes);
  Window window;
  if (!find_usual_window<Traits>(wave, step, address_of<Traits>(addresses, leader), shape.kind,
                                 window) ||
      window.size < shape.bytes)
    return false;
  const u32 last = window.size - shape.bytes;
  const u64 shift = addresses.base - window.address;
  const u32 scale = Traits.is_indexed ? addresses.scale : 0,
            pitch = pitch_of<Traits>(addresses, shape.bytes);
  const LowWords fit = low_words_in<Traits>(shift, last, shape.bytes, range, scale);
  if (fit.is_empty) return false;

  // 64-bit sums in two words, which keeps sixteen lanes to a vector rather than eight.
  const auto shift_low = static_cast<u32>(shift);
  const Vector uncarried = Vector{} - static_cast<u32>(shift >> 32);  // the high word that fits
  const Vector carried = uncarried - 1;
  const u32 stride =
      Traits.form == Form::global || Traits.form == Form::lds ? 0 : window.lane_stride;
  Located& located = wave.worker->located;
  Vector highs{}, furthest{};
  // Returns how far the lanes lie above the least low word. The others lie at it.
  const auto place = [&](std::size_t lane, Vector on) WAVECHECK_INLINE_LAMBDA {
    const Vector low = V::load(addresses.low + lane) - fit.least;
    if constexpr (Traits.has_high)
      highs |= (V::load(addresses.high + lane) ^ (low < shift_low ? carried : uncarried)) & on;
    const Vector above = low & on;
    furthest = furthest < above ? above : furthest;
    V::store(&located.offsets[lane], (above << scale) + fit.first_offset +
                                         (V::numbers() + static_cast<u32>(lane)) * stride);
    return above;
  };

  // Inactive lanes may hide a run from may_follow.
  const u32 start = addresses.low[leader] - fit.least - leader * pitch;
  bool is_run = false;
  if (lanes == V::kAll) {
    V::for_each([&](std::size_t lane) WAVECHECK_INLINE_LAMBDA { place(lane, ~Vector{}); });
  } else {
    Vector expected = V::numbers() * pitch + start, astray{};
    for_each_vector<V>([&](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      const Vector on = V::spread(lanes, lane);
      astray |= (place(lane, on) ^ expected) & on;
      expected += V::kWidth * pitch;
    });
    is_run = stride == 0 && pitch << scale == shape.bytes && is_zero<V>(astray);
  }
  if (!is_zero<V>(Vector(furthest > fit.span) | highs)) return false;

  located.set_whole(window.group(lanes, shape.bytes));
  if (const u32 first = (start << scale) + fit.first_offset;
      is_run && u64{first} + (V::kLanes - 1) * shape.bytes <= last)
    located.run = window.data + first;
  if (window.space == Space::global)
    wave.worker->prefetcher.see<V::kLanes>(wave, step, window.data, located.offsets.data(), leader,
                                           shape.bytes);
  return true;
}

// The two short paths of a locating step. `Mode` says how it finds its addresses:
//   kTraits
//   static bool find(Wave&, const Step*, PlainAccess&): false if they need the general way
//   static LaneMask undefined_lanes(const Wave&, const Step*): those with an undefined address
struct PlainAccess {
  LaneAddresses addresses;
  AccessShape shape;
  u64 range = kNoRangeCheck;
};

template <class Mode>
WAVECHECK_INLINE bool has_defined_address(const Wave& wave, const Step* step) {
  return !Mode::kTraits.is_observed || wave.shadow == nullptr ||
         Mode::undefined_lanes(wave, step) == 0;
}

// `Bytes` is each lane's, or 0 if only the step knows that.
template <class Mode, u32 Bytes = 0>
struct LocateRun {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    const LaneMask lanes = V::exec(wave);
    PlainAccess access{};
    if (!Mode::find(wave, step, access)) return false;
    if constexpr (Bytes != 0) access.shape.bytes = Bytes;
    return may_follow<Mode::kTraits>(access.addresses, 0, V::kLanes - 1, access.shape.bytes) &&
           lanes != 0 && has_defined_address<Mode>(wave, step) &&
           locate_run<Mode::kTraits, V>(wave, step, access.addresses, lanes, access.shape,
                                        access.range);
  }
};

template <class Mode>
struct LocateTogether {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    const LaneMask lanes = V::exec(wave);
    PlainAccess access{};
    if (!Mode::find(wave, step, access)) return false;
    if (lanes == 0) {
      wave.worker->located.clear();
      return true;
    }
    return has_defined_address<Mode>(wave, step) &&
           locate_together<Mode::kTraits, V>(wave, step, access.addresses, lanes, access.shape,
                                             access.range);
  }
};

}  // namespace wavecheck::wave
