// The four dwords that describe a buffer, in one form for all generations.
#pragma once

#include <algorithm>

#include "model/target/target.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

class BufferResource {
 public:
  u64 base = 0;
  u64 records = 0;
  u32 stride = 0;
  bool bound = true;  // otherwise nothing passes
  bool swizzled = false;
  bool adds_lane = false;   // to the index
  bool is_scratch = false;  // the one that a wave of gfx90a starts with

  BufferResource(const u32* words, BufferLayout layout) : words_(words) {
    switch (layout) {
      case BufferLayout::check_by_instruction: read_check_by_instruction(); break;
      case BufferLayout::check_by_field:
      case BufferLayout::scaled_stride: read_check_by_field(); break;
      case BufferLayout::wide_records: read_wide_records(); break;
    }
  }

  // A dword passes the range check if it ends within this many bytes of where its record starts.
  [[nodiscard]] u64 limit(u32 index, bool indexed, u32 scalar_offset) const {
    const auto after = [](u64 bytes, u64 used) { return bytes - std::min(bytes, used); };
    const u64 if_indexed = index < records ? kNoLimit : 0;
    const u64 of_total = after(records, u64{index} * stride + scalar_offset);
    switch (check_) {
      case Check::record: return std::min<u64>(if_indexed, stride);
      case Check::index: return if_indexed;
      case Check::not_empty: return records != 0 ? kNoLimit : 0;
      case Check::bytes: break;
      case Check::total: return of_total;
      case Check::total_and_record: return std::min(of_total, after(stride, scalar_offset));
      case Check::by_instruction:
        if (adds_lane) return kNoLimit;
        if (indexed && stride != 0) return if_indexed;
    }
    return after(records, scalar_offset);
  }

  // What a scalar load may reach.
  [[nodiscard]] u64 scalar_limit() const {
    return check_ == Check::total || check_ == Check::total_and_record
               ? records
               : records * std::max(stride, 1U);
  }

 private:
  // The first four are RDNA's field OOB_SELECT, the next two gfx1250's, and the last is gfx9's.
  enum class Check { record, index, not_empty, bytes, total, total_and_record, by_instruction };
  static constexpr u64 kNoLimit = ~u64{0};

  [[nodiscard]] u32 field(u32 word, u32 first, u32 width) const {
    return words_[word] >> first & ((1U << width) - 1);
  }

  void read_narrow_records() {
    base = words_[0] | u64{field(1, 0, 16)} << 32;
    records = words_[2];
    stride = field(1, 16, 14);
    adds_lane = field(3, 23, 1) != 0;
  }

  void read_check_by_instruction() {
    read_narrow_records();
    // With the lane added, the format's bits extend the stride.
    const u32 format = field(3, 15, 4);
    bound = adds_lane || format != 0;
    stride |= adds_lane ? format << 14 : 0;
    swizzled = field(1, 31, 1) != 0;
    is_scratch = swizzled && adds_lane && field(3, 21, 2) == 3 && base >> 32 == 0;
  }

  void read_check_by_field() {
    read_narrow_records();
    bound = field(3, 12, 6) != 0;
    swizzled = field(1, 30, 2) != 0;
    check_ = static_cast<Check>(field(3, 28, 2));
  }

  void read_wide_records() {
    base = words_[0] | u64{field(1, 0, 25)} << 32;
    records = field(1, 25, 7) | u64{words_[2]} << 7 | u64{field(3, 0, 6)} << 39;
    stride = field(3, 12, 14) << (0x5320 >> 4 * field(3, 26, 2) & 15);  // times 1, 4, 8 or 32
    swizzled = field(3, 28, 1) != 0;
    check_ = field(3, 29, 1) != 0 ? Check::total_and_record : Check::total;
  }

  const u32* words_;
  Check check_ = Check::by_instruction;
};

}  // namespace wavecheck::wave
