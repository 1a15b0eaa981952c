// The trackers' short paths: for loads and stores of defined data, without made floats.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "model/memory/memory_shadow.hpp"
#include "model/wave/access/short_paths/lane_data.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

WAVECHECK_INLINE memory::MemoryShadow* shadow_of(const Wave& wave, Space space,
                                                 const memory::Allocation* allocation) {
  if (space == Space::global) return allocation->shadow;
  return space == Space::lds ? wave.shadow->lds : wave.shadow->scratch;
}

WAVECHECK_INLINE u64 offset_of(const Wave& wave, Space space, const memory::Allocation* allocation,
                               const std::byte* data) {
  return static_cast<u64>(data - (space == Space::global ? allocation->data
                                  : space == Space::lds  ? wave.lds.data
                                                         : wave.scratch.data));
}

// Whether no load of the memory can bring an undefined bit or a made float.
WAVECHECK_INLINE bool is_all_plain(const memory::MemoryShadow* shadow) {
  return shadow == nullptr ||
         (shadow->defined_below() == shadow->size() && !shadow->made_floats().any());
}

template <u32 Dwords>
WAVECHECK_INLINE void define_loaded(Wave& wave, const Step* step, LaneMask lanes) {
  Shadow& shadow = *wave.shadow;
  const Row dst = step->dst;
  shadow.define(dst, Dwords, lanes);
  shadow.floats.clear(dst, Dwords, lanes);
}

// The marks of a whole access.
template <class V, u32 Bytes>
class LocatedMarks {
 public:
  WAVECHECK_INLINE LocatedMarks(const Wave& wave, const memory::MemoryShadow& shadow)
      : located_(wave.worker->located),
        group_(located_.storage[0]),
        start_(offset_of(wave, group_.space, group_.allocation, group_.data)),
        marks_(shadow.marks() + start_),
        defined_(shadow.defined_marks()) {}

  // Where the lanes of a run end in the memory, whether they are active or not.
  [[nodiscard]] WAVECHECK_INLINE u64 end_of_run() const { return start_ + run() + kRunBytes; }

  // Where the last lane ends in the memory; with the stride of scratch, in its own.
  [[nodiscard]] WAVECHECK_INLINE u64 end(u32 lane_stride = 0) const {
    Vector last{};
    V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      const Vector own = V::load(&located_.offsets[first]) -
                         (V::numbers() + static_cast<u32>(first)) * lane_stride;
      last = last < own ? own : last;
    });
    u32 greatest = 0;
    for (u32 i = 0; i < V::kWidth; ++i) greatest = std::max<u32>(greatest, last[i]);
    return start_ + greatest + Bytes;
  }

  // Inactive lanes count too.
  [[nodiscard]] WAVECHECK_INLINE bool is_run_defined() const {
    return undefined_in<kRunBytes>(marks_ + run()) == 0;
  }
  WAVECHECK_INLINE void define_run() const { define_at<kRunBytes>(marks_ + run()); }

  [[nodiscard]] WAVECHECK_INLINE bool are_defined() const {
    if constexpr (std::has_single_bit(Bytes) && Bytes <= sizeof(u64)) {
      // As in a column of a tile in LDS. Where defined marks are ones, a lane takes two
      // instructions.
      const u32* const offsets = located_.offsets.data();
      if (defined_ != 0 && group_.lanes == V::kAll && offsets[1] - offsets[0] != Bytes) {
        auto common = static_cast<Word<Bytes>>(defined_);
        reload_offsets();
        for_each_vector<V>([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
          for (std::size_t lane = first; lane < first + V::kWidth; ++lane)
            common &= value_at<Word<Bytes>>(marks_ + offsets[lane]);
        });
        return common == static_cast<Word<Bytes>>(defined_);
      }
    }
    u64 undefined = 0;
    for_each_piece([&]<u32 Size>(const std::byte* marks)
                       WAVECHECK_INLINE_LAMBDA { undefined |= undefined_in<Size>(marks); });
    return undefined == 0;
  }
  WAVECHECK_INLINE void define() const {
    if constexpr (Bytes == 4) {
      // As in a few rows of a tile.
      const u32* const offsets = located_.offsets.data();
      if (group_.lanes == V::kAll && are_consecutive_in_each<V, Bytes>(offsets)) {
        reload_offsets();
        return V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
          define_at<V::kWidth * Bytes>(marks_ + offsets[first]);
        });
      }
    }
    for_each_piece([&]<u32 Size>(std::byte* marks)
                       WAVECHECK_INLINE_LAMBDA { define_at<Size>(marks); });
  }

 private:
  using Vector = typename V::Vector;
  static constexpr u32 kRunBytes = V::kLanes * Bytes;

  // The widest word that the marks of `Size` bytes divide into.
  template <u32 Size>
  using Word = std::conditional_t<
      Size % 8 == 0, u64,
      std::conditional_t<Size % 4 == 0, u32, std::conditional_t<Size % 2 == 0, u16, u8>>>;

  [[nodiscard]] WAVECHECK_INLINE u64 run() const {
    return static_cast<u64>(located_.run - group_.data);
  }

  // Not zero if any of the bytes has an undefined bit.
  template <u32 Size>
  WAVECHECK_INLINE u64 undefined_in(const std::byte* marks) const {
    if constexpr (Size % sizeof(Vector) == 0) {
      Vector undefined{};
      for (u32 done = 0; done < Size; done += sizeof(Vector))
        undefined |= V::load(marks + done) ^ static_cast<u32>(defined_);
      return is_zero<V>(undefined) ? 0 : 1;
    } else {
      u64 undefined = 0;
      for (u32 done = 0; done < Size; done += sizeof(Word<Size>))
        undefined |= static_cast<Word<Size>>(value_at<Word<Size>>(marks + done) ^ defined_);
      return undefined;
    }
  }

  template <u32 Size>
  WAVECHECK_INLINE void define_at(std::byte* marks) const {
    const Vector defined = Vector{} + static_cast<u32>(defined_);
    if constexpr (Size % sizeof(Vector) == 0) {
      for (u32 done = 0; done < Size; done += sizeof(Vector)) V::store(marks + done, defined);
    } else {
      for (u32 done = 0; done < Size; done += sizeof(Word<Size>))
        std::memcpy(marks + done, &defined_, sizeof(Word<Size>));
    }
  }

  // Calls `visit<Size>(marks)` for each vector of lanes that follow one another, or else each lane.
  template <class Visit>
  WAVECHECK_INLINE void for_each_piece(Visit visit) const {
    const LaneMask lanes = group_.lanes;
    const u32* const offsets = located_.offsets.data();
    const auto one = [&](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      visit.template operator()<Bytes>(marks_ + offsets[lane]);
    };
    for_each_vector<V>(lanes, [&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      if (V::part(~lanes, first) != 0)
        return for_each_lane(LaneMask{V::part(lanes, first)} << first, one);
      if (are_consecutive<V, Bytes>(offsets + first))
        return visit.template operator()<V::kWidth * Bytes>(marks_ + offsets[first]);
      reload_offsets();
      for (std::size_t i = 0; i < V::kWidth; ++i) one(first + i);
    });
  }

  const Located& located_;
  const LaneGroup& group_;
  u64 start_;
  std::byte* marks_;
  u64 defined_;
};

// From a run, or from memory that is known to be defined.
template <u32 Bytes>
struct LoadsDefinedRun {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    const Located& located = wave.worker->located;
    if (!located.whole) return false;
    const LaneGroup& group = located.storage[0];
    const memory::MemoryShadow* shadow = shadow_of(wave, group.space, group.allocation);
    if (!is_all_plain(shadow)) {
      if (located.run == nullptr || shadow->made_floats().any()) return false;
      const LocatedMarks<V, Bytes> marks(wave, *shadow);
      if (marks.end_of_run() > shadow->defined_below() && !marks.is_run_defined()) return false;
    }
    define_loaded<(Bytes + 3) / 4>(wave, step, V::exec(wave));
    return true;
  }
};

// Comes after LoadsDefinedRun, so the memory has a shadow.
template <u32 Bytes>
struct LoadsDefined {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    const Located& located = wave.worker->located;
    if (!located.whole) return false;
    const LaneGroup& group = located.storage[0];
    memory::MemoryShadow& shadow = *shadow_of(wave, group.space, group.allocation);
    if (shadow.made_floats().any()) return false;
    const LocatedMarks<V, Bytes> marks(wave, shadow);
    const u64 end = group.space != Space::scratch ? marks.end() : ~u64{0};
    if (end > shadow.defined_below()) {
      if (group.space == Space::lds && shadow.undefined_bits(shadow.defined_below(), 1) == 0)
        shadow.look_ahead();
      if (end > shadow.defined_below() && !marks.are_defined()) return false;
    }
    define_loaded<(Bytes + 3) / 4>(wave, step, V::exec(wave));
    return true;
  }
};

// Whether a store of defined data leaves nothing to record but the marks.
template <u32 Bytes>
WAVECHECK_INLINE bool needs_only_marks(const memory::MemoryShadow& shadow) {
  return shadow.widest_store() >= Bytes && !shadow.made_floats().any();
}

// To a run of all lanes, or to memory that is known to be defined.
template <u32 Bytes>
struct StoresDefinedRun {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    constexpr u32 kDwords = (Bytes + 3) / 4;
    const Located& located = wave.worker->located;
    if (!located.whole) return located.group_count == 0;
    const LaneGroup& group = located.storage[0];
    const Shadow& registers = *wave.shadow;
    if (((registers.tainted(step->src[0], kDwords) |
          registers.floats.lanes(step->src[0], kDwords)) &
         group.lanes) != 0)
      return false;
    const memory::MemoryShadow* shadow = shadow_of(wave, group.space, group.allocation);
    if (shadow == nullptr) return true;
    if (!needs_only_marks<Bytes>(*shadow)) return false;
    const u64 defined_below = shadow->defined_below();
    if (defined_below == shadow->size()) return true;
    if (located.run == nullptr || group.lanes != V::kAll) return false;
    const LocatedMarks<V, Bytes> marks(wave, *shadow);
    if (marks.end_of_run() > defined_below) marks.define_run();
    return true;
  }
};

template <u32 Bytes>
struct StoresDefined {
  // The bits of a register that a narrow store leaves out may be undefined.
  WAVECHECK_INLINE static bool is_defined(const Shadow& shadow, Row source, LaneMask lanes) {
    if ((lanes & shadow.floats.lanes(source, (Bytes + 3) / 4)) != 0) return false;
    lanes &= shadow.tainted(source, (Bytes + 3) / 4);
    if constexpr (Bytes < 4)
      for (LaneMask alike = lanes; lanes != 0; alike = lanes &= ~alike)
        if (shadow.take_alike(source, alike).bits << (32 - 8 * Bytes) != 0) return false;
    return lanes == 0;
  }

  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    const Located& located = wave.worker->located;
    const LaneGroup& group = located.storage[0];
    if (!located.whole || !is_defined(*wave.shadow, step->src[0], group.lanes)) return false;
    const memory::MemoryShadow* shadow = shadow_of(wave, group.space, group.allocation);
    if (shadow == nullptr) return true;
    if (!needs_only_marks<Bytes>(*shadow)) return false;
    const LocatedMarks<V, Bytes> marks(wave, *shadow);
    if (group.space == Space::scratch) {
      u32& written = wave.shadow->scratch_written;
      written = std::max(written, static_cast<u32>(marks.end(wave.scratch.lane_stride)));
    } else if (shadow->defined_below() != 0 && marks.end() <= shadow->defined_below()) {
      return true;
    }
    marks.define();
    return true;
  }
};

}  // namespace wavecheck::wave
