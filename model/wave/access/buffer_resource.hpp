// The four dwords that describe a buffer, in one form for all targets.
//
// A buffer is an array of records of `stride` bytes, addressed by an index and an offset. Swizzling
// cuts the records into elements, and interleaves those of `index_stride` records. With elements
// of 4 bytes and an index stride of 8, the dwords in memory are, as (index, offset):
//
//   (0,0) (1,0) ... (7,0)  (0,4) (1,4) ... (7,4)  ...  (8,0) (9,0) ...
#pragma once

#include <algorithm>
#include <utility>

#include "model/target/target.hpp"
#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

class BufferResource {
 public:
  static constexpr u32 kReservedElement = 8;

  u64 base = 0;
  u64 records = 0;
  u32 stride = 0;
  bool bound = true;        // otherwise nothing passes
  bool adds_lane = false;   // the lane's number is the index, if the instruction has none
  bool is_scratch = false;  // the one that a wave starts with, without architected scratch
  u32 element_bytes = 0;    // 0 if swizzling is off
  u32 index_stride = 0;

  [[gnu::always_inline]] BufferResource(const u32* words, BufferLayout layout) : words_(words) {
    switch (layout) {
      case BufferLayout::check_by_instruction: read_check_by_instruction(); break;
      case BufferLayout::check_by_field: read_check_by_field(); break;
      case BufferLayout::one_swizzle_bit:
        read_check_by_field();
        bound = adds_lane || field(3, 12, 7) != 0;
        read_swizzle_bit();
        break;
      case BufferLayout::scaled_stride:
        read_check_by_field();
        stride *= stride_scale(field(3, 18, 2));
        swizzles_scalar_offset_ = true;
        break;
      case BufferLayout::wide_records: read_wide_records(); break;
    }
  }

  // Cards ignore the swizzle bit when there is no index; gfx1250 takes that for the index 0.
  [[nodiscard]] bool swizzles(bool indexed) const {
    return element_bytes != 0 && (indexed || adds_lane || counts_bytes());
  }

  // From `base`, with the scalar offset.
  [[nodiscard]] u64 swizzled_offset(u32 index, u64 offset, u32 scalar_offset) const {
    if (swizzles_scalar_offset_) offset += std::exchange(scalar_offset, 0);
    if (!counts_bytes()) offset = static_cast<u32>(offset);
    const u64 within = offset % element_bytes;
    return (u64{index / index_stride} * stride + offset - within) * index_stride +
           index % index_stride * element_bytes + within + scalar_offset;
  }

  // A dword passes the range check if it ends within this many bytes of where its record starts.
  [[nodiscard, gnu::always_inline]] u64 limit(u32 index, bool indexed, u32 scalar_offset) const {
    const auto after = [](u64 bytes, u64 used) { return bytes - std::min(bytes, used); };
    const u64 if_indexed = index < records ? kNoLimit : 0;
    const u64 of_total = after(records, u64{index} * stride + scalar_offset);
    if (counts_bytes() && element_bytes != 0) return kNoLimit;
    switch (check_) {
      case Check::record: return std::min<u64>(if_indexed, stride);
      case Check::index: return if_indexed;
      case Check::not_empty: return records != 0 ? kNoLimit : 0;
      case Check::bytes:
        if (swizzles(indexed) && stride != 0)
          return index < after(records, scalar_offset) ? stride : 0;
        break;
      case Check::total: return of_total;
      case Check::total_and_record: return std::min(of_total, after(stride, scalar_offset));
      case Check::by_instruction:
        if (adds_lane && !indexed) return kNoLimit;
        if (indexed && stride != 0) return if_indexed;
    }
    return after(records, scalar_offset);
  }

  // What a scalar load may reach.
  [[nodiscard]] u64 scalar_limit() const {
    return counts_bytes() ? records : records * std::max(stride, 1U);
  }

 private:
  // The first four are RDNA's field OOB_SELECT, the next two gfx1250's, and the last is gfx9's.
  enum class Check { record, index, not_empty, bytes, total, total_and_record, by_instruction };
  static constexpr u64 kNoLimit = ~u64{0};

  static u32 stride_scale(u32 code) { return code == 0 ? 1 : code == 3 ? 32 : 4 * code; }

  // `records` is the size of the whole buffer.
  [[nodiscard]] bool counts_bytes() const {
    return check_ == Check::total || check_ == Check::total_and_record;
  }

  [[nodiscard]] u32 field(u32 word, u32 first, u32 width) const {
    return words_[word] >> first & ((1U << width) - 1);
  }

  void read_narrow_records() {
    base = words_[0] | u64{field(1, 0, 16)} << 32;
    records = words_[2];
    stride = field(1, 16, 14);
    index_stride = 8U << field(3, 21, 2);
    adds_lane = field(3, 23, 1) != 0;
  }

  void read_check_by_instruction() {
    read_narrow_records();
    // With the lane added, the format's bits extend the stride.
    const u32 format = field(3, 15, 4);
    bound = adds_lane || format != 0;
    stride |= adds_lane ? format << 14 : 0;
    read_swizzle_bit();
  }

  // Bit 62 only changes how the cache picks its banks.
  void read_swizzle_bit() {
    element_bytes = 4 * field(1, 31, 1);
    is_scratch = element_bytes != 0 && adds_lane && index_stride >= 32 && base >> 32 == 0;
  }

  void read_check_by_field() {
    read_narrow_records();
    bound = adds_lane || field(3, 12, 6) != 0;
    if (const u32 code = field(1, 30, 2); code != 0) element_bytes = 2U << code;
    check_ = static_cast<Check>(field(3, 28, 2));
  }

  void read_wide_records() {
    base = words_[0] | u64{field(1, 0, 25)} << 32;
    records = field(1, 25, 7) | u64{words_[2]} << 7 | u64{field(3, 0, 6)} << 39;
    stride = field(3, 12, 14) * stride_scale(field(3, 26, 2));
    element_bytes = 16 * field(3, 28, 1);
    index_stride = 32;
    swizzles_scalar_offset_ = true;
    check_ = field(3, 29, 1) != 0 ? Check::total_and_record : Check::total;
  }

  const u32* words_;
  Check check_ = Check::by_instruction;
  bool swizzles_scalar_offset_ = false;
};

}  // namespace wavecheck::wave
