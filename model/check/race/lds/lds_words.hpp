// Walks over the lanes and the bytes of an access to LDS, a word at a time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "model/check/race/access_lines.hpp"
#include "model/check/race/lds/lds_history.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {

template <class Word>
Word word_at(const u8* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

template <class Word, class Visit>
void for_each_word_of_lanes(const LdsHistory::Record& record, Visit visit) {
  if (record.bytes == sizeof(Word))
    return visit_lanes(record.lanes, [&](u32 lane) { visit(record.offsets[lane], Word{}); });
  visit_lanes(record.lanes, [&](u32 lane) {
    for (u32 at = 0; at < record.bytes; at += sizeof(Word))
      visit(record.offsets[lane] + at, Word{});
  });
}

// Calls visit(offset, Word{}) for words that together are the bytes of the access.
template <class Visit>
void for_each_word(const LdsHistory::Record& record, Visit visit) {
  const u32 first = wave::first_lane(record.lanes);
  const LaneMask run = record.lanes >> first;
  const u32 run_bytes = static_cast<u32>(std::popcount(run)) * record.bytes;
  if (record.contiguous && (run & (run + 1)) == 0 && run_bytes % 8 == 0) {
    const u32 start = record.offsets[first];
    for (std::size_t at = start; at < std::size_t{start} + run_bytes; at += 8) visit(at, u64{});
  } else if (record.bytes % 8 == 0) {
    for_each_word_of_lanes<u64>(record, visit);
  } else if (record.bytes % 4 == 0) {
    for_each_word_of_lanes<u32>(record, visit);
  } else if (record.bytes % 2 == 0) {
    for_each_word_of_lanes<u16>(record, visit);
  } else {
    for_each_word_of_lanes<u8>(record, visit);
  }
}

constexpr u64 repeated(u8 byte) { return byte * (~u64{0} / 0xff); }

// Says whether a byte of the access has a bit outside `mark`.
inline bool meets_others(const LdsHistory::Record& record, const u8* map, u8 mark) {
  u64 found = 0;
  for_each_word(record, [&found, map]<class Word>(std::size_t offset, Word) {
    found |= word_at<Word>(map + offset);
  });
  return (found & ~repeated(mark)) != 0;
}

inline void set_bounds(LdsHistory::Record& record) {
  const u32 first = record.offsets[wave::first_lane(record.lanes)];
  u32 low = first;
  u32 high = first;
  if (record.contiguous) {
    high = record.offsets[static_cast<u32>(std::bit_width(record.lanes) - 1)];
  } else {
    // An offset fits into an i32, for which every x86-64 has vectorised comparisons.
    auto least = static_cast<i32>(first), greatest = least;
    wave::for_all_lanes(wave::kMaxLanes, record.lanes, [&](std::size_t lane, u32 on) {
      const auto offset = static_cast<i32>((record.offsets[lane] & on) | (first & ~on));
      least = std::min(least, offset);
      greatest = std::max(greatest, offset);
    });
    low = static_cast<u32>(least);
    high = static_cast<u32>(greatest);
  }
  record.low = low;
  record.high = high + record.bytes;
}

}  // namespace wavecheck::check::race
