// Where nothing looks at what is located, a locating step can move the data itself, and skip the
// step that would. Its `carry` is the first row of the data.
#pragma once

#include <array>
#include <bit>

#include "model/wave/access/short_paths/locating.hpp"

namespace wavecheck::wave {

// Consecutive dwords, at the addresses that `Mode` finds for a load or a store.
template <class Mode, AccessKind Kind, class V>
class DwordRuns {
 public:
  static constexpr AccessTraits kTraits = Mode::kTraits;
  static constexpr bool kIsGlobal = kTraits.form == Form::global;
  static constexpr u32 kBytes = sizeof(u32);

  WAVECHECK_INLINE DwordRuns(Wave& wave, const Step* step) : wave_(wave), step_(step) {
    PlainAccess access{};
    Mode::find(wave, step, access);
    addresses_ = access.addresses;
    if constexpr (kTraits.is_indexed) addresses_.scale = std::countr_zero(kBytes);
  }

  [[nodiscard]] WAVECHECK_INLINE bool may_be_run(u32 first, u32 last) const {
    return may_follow<kTraits>(addresses_, first, last, kBytes);
  }

  // Not zero in those lanes of the vector at `first` that are not in a run with `leader`.
  [[nodiscard]] WAVECHECK_INLINE typename V::Vector astray(u32 first, u32 leader) const {
    const auto ahead = (V::numbers() + (first - leader)) * pitch_of<kTraits>(addresses_, kBytes);
    auto bits = V::load(addresses_.low + first) ^ (ahead + addresses_.low[leader]);
    if constexpr (kTraits.has_high)
      bits |= V::load(addresses_.high + first) ^ addresses_.high[leader];
    return bits;
  }

  // Finds the memory that may be accessed: LDS, or the step's usual allocation.
  WAVECHECK_INLINE bool find_memory() {
    if constexpr (kIsGlobal) {
      const memory::Allocation* allocation = wave_.worker->usual_allocation(step_);
      if (allocation == nullptr || allocation->is_freed() ||
          (Kind == AccessKind::write && !allocation->writable))
        return false;
      addresses_.base -= allocation->address;
      data_ = allocation->data;
      size_ = allocation->size;
    } else {
      data_ = wave_.lds.data;
      size_ = wave_.lds.bytes;
    }
    return true;
  }

  // Of the lanes from `begin` to `end` in a run with `leader`. False unless all lie in that memory.
  WAVECHECK_INLINE bool find_place(u32 begin, u32 end, u32 leader, std::byte*& place) const {
    const u64 sum = address_of<kTraits>(addresses_, leader) - (leader - begin) * kBytes;
    const u64 offset = kIsGlobal ? sum : static_cast<u32>(sum);
    if (static_cast<i64>(offset) < 0 || offset + (end - begin) * kBytes > size_) return false;
    place = data_ + offset;
    return true;
  }

  WAVECHECK_INLINE static void move(u32* in_row, std::byte* in_memory) {
    if constexpr (Kind == AccessKind::read)
      V::store(in_row, V::load(in_memory));
    else
      V::store(in_memory, V::load(in_row));
  }

 private:
  Wave& wave_;
  const Step* step_;
  LaneAddresses addresses_{};  // from the start of the memory, once that is found
  std::byte* data_ = nullptr;
  u64 size_ = 0;
};

// All lanes are active, and each block of 32 is a run, as where a wave covers two rows of a tile.
template <class Mode, AccessKind Kind>
struct MoveWholeRuns {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    using Runs = DwordRuns<Mode, Kind, V>;
    constexpr u32 kBlock = kLaneBlock;
    if (V::exec(wave) != V::kAll) [[unlikely]]
      return false;
    Runs runs(wave, step);
    if (!runs.find_memory()) [[unlikely]]
      return false;
    std::array<std::byte*, V::kLanes / kBlock> places{};
#pragma GCC unroll 2
    for (u32 first = 0; first < V::kLanes; first += kBlock)
      if (!runs.may_be_run(first, first + kBlock - 1) ||
          !runs.find_place(first, first + kBlock, first, places[first / kBlock])) [[unlikely]]
        return false;
    typename V::Vector astray{};
    V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      astray |= runs.astray(static_cast<u32>(first), static_cast<u32>(first / kBlock * kBlock));
    });
    if (!is_zero<V>(astray)) [[unlikely]]
      return false;

    u32* const row = wave.row(step->carry);
    if constexpr (Runs::kIsGlobal) wave.worker->prefetcher.see_blocks(wave, step, places);
    V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      Runs::move(row + first, places[first / kBlock] + first % kBlock * Runs::kBytes);
    });
    return true;
  }
};

// Some lanes are active, and lie in one run. Only the vectors from the first to the last count.
template <class Mode, AccessKind Kind>
struct MovePartOfRun {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    using Runs = DwordRuns<Mode, Kind, V>;
    const LaneMask lanes = V::exec(wave);
    if (lanes == V::kAll || lanes == 0) return false;
    Runs runs(wave, step);
    const u32 leader = first_lane(lanes), last = static_cast<u32>(std::bit_width(lanes)) - 1;
    const u32 begin = leader / V::kWidth * V::kWidth, end = (last / V::kWidth + 1) * V::kWidth;
    std::byte* place = nullptr;
    if (!runs.may_be_run(leader, last) || !runs.find_memory() ||
        !runs.find_place(begin, end, leader, place))
      return false;
    typename V::Vector astray{};
#pragma GCC unroll 1
    for (u32 first = begin; first < end; first += V::kWidth)
      astray |= runs.astray(first, leader) & V::spread(lanes >> first, 0);
    if (!is_zero<V>(astray)) [[unlikely]]
      return false;

    u32* const row = wave.row(step->carry);
    if constexpr (Runs::kIsGlobal)
      wave.worker->prefetcher.see_run(wave, step, place, (end - begin) * Runs::kBytes);
#pragma GCC unroll 1
    for (u32 first = begin; first < end; first += V::kWidth, place += V::kWidth * Runs::kBytes) {
      if (V::part(~lanes, first) == 0)
        Runs::move(row + first, place);
      else if constexpr (Kind == AccessKind::read)
        V::blend(row + first, 0, V::load(place), lanes >> first);
      else
        for_each_lane(V::part(lanes, first), [&](u32 lane) WAVECHECK_INLINE_LAMBDA {
          store_lane<Runs::kBytes>(place + lane * Runs::kBytes, row + first + lane);
        });
    }
    return true;
  }
};

// All lanes are active, and each has `Count` dwords anywhere in LDS. The row of their addresses
// then serves as their offsets.
template <class Mode, AccessKind Kind, u32 Count>
struct MoveInLds {
  template <class V>
  WAVECHECK_INLINE static bool attempt(Wave& wave, const Step* step) {
    using Data = LaneData<V, u32, Count>;
    PlainAccess access{};
    Mode::find(wave, step, access);
    const u64 base = static_cast<u32>(access.addresses.base);
    if (V::exec(wave) != V::kAll || base + Data::kBytes > wave.lds.bytes) return false;
    const u32* const offsets = access.addresses.low;
    typename V::Vector furthest{};
    V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      const auto some = V::load(offsets + first);
      furthest = furthest < some ? some : furthest;
    });
    const auto last = static_cast<u32>(wave.lds.bytes - Data::kBytes - base);
    if (!is_zero<V>(typename V::Vector(furthest > last))) return false;

    std::byte* const data = wave.lds.data + base;
    u32* const rows = wave.row(step->carry);
    if constexpr (Kind == AccessKind::read && Count > 1)
      if (load_if_repeated<V>(data, offsets, rows)) return true;
    for_each_vector<V>([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      if constexpr (Kind == AccessKind::read) {
        const auto values = Data::load(data, offsets + first);
        for (u32 i = 0; i < Count; ++i) V::store(rows + i * kMaxLanes + first, values[i]);
      } else {
        Data::store(data, offsets + first, rows + first);
      }
    });
    return true;
  }

 private:
  // In a product of tiles, each row of 16 lanes reads the same elements of one factor.
  template <class V>
  WAVECHECK_INLINE static bool load_if_repeated(const std::byte* data, const u32* offsets,
                                                u32* rows) {
    constexpr u32 kPeriod = 16;
    if (offsets[0] != offsets[kPeriod]) return false;
    typename V::Vector astray{};
    V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      astray |= V::load(offsets + first) ^ V::load(offsets + first % kPeriod);
    });
    if (!is_zero<V>(astray)) return false;
#pragma GCC unroll 1
    for (u32 first = 0; first < kPeriod; first += V::kWidth) {
      const auto values = LaneData<V, u32, Count>::load(data, offsets + first);
      for (u32 i = 0; i < Count; ++i)
        for (u32 lane = 0; lane < V::kLanes; lane += kPeriod)
          V::store(rows + i * kMaxLanes + first + lane, values[i]);
    }
    return true;
  }
};

template <class Mode, AccessKind Kind, u32 Count>
inline constexpr u32 kStepsOf<MoveInLds<Mode, Kind, Count>> = 2;
template <class Mode, AccessKind Kind>
inline constexpr u32 kStepsOf<MoveWholeRuns<Mode, Kind>> = 2;
template <class Mode, AccessKind Kind>
inline constexpr u32 kStepsOf<MovePartOfRun<Mode, Kind>> = 2;

}  // namespace wavecheck::wave
