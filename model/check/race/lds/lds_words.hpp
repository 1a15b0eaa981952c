// Walks over the lanes and the bytes of an access to LDS, a word at a time.
#pragma once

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

}  // namespace wavecheck::check::race
