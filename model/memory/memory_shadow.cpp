#include "model/memory/memory_shadow.hpp"

#include <algorithm>
#include <bit>

namespace wavecheck::memory {
namespace {

constexpr u64 kWord = 8;

// Threads share the flag's cache line, so it is written only once.
void raise(std::atomic<bool>& flag) {
  if (!flag.load(std::memory_order_relaxed)) flag = true;
}

void invert(std::byte* first, u64 bytes) {
  std::transform(first, first + bytes, first, std::bit_not{});
}

}  // namespace

MemoryShadow::MemoryShadow(u64 size, Storage::Use use)
    : size_(size), marks_(size, 0, use), origins_(size * sizeof(Origin), 0, Storage::Use::sparse) {}

Origin MemoryShadow::origin(u64 offset, u64 undefined) const {
  Origin greatest = kOwnMemory;
  if (!has_origins_) return greatest;
  for (; undefined != 0; undefined >>= 8, ++offset)
    if ((undefined & 0xff) != 0) greatest = std::max(greatest, origins()[offset]);
  return greatest;
}

void MemoryShadow::set(u64 offset, u64 bytes, u64 undefined, Origin origin) {
  if (undefined != 0) {
    u64 limit = defined_below();
    while (offset < limit && !defined_below_.compare_exchange_weak(limit, offset)) {
    }
    raise(has_origins_);
    if (is_computed(origin)) raise(has_computed_);
    std::fill_n(origins() + offset, bytes, origin);
  }
  const u64 word = undefined ^ defined_marks_;
  std::memcpy(marks() + offset, &word, bytes);
}

u64 MemoryShadow::find_undefined(u64 offset, u64 end) const {
  for (offset = std::max(offset, defined_below()); offset < end; offset += kWord)
    if (const u64 undefined = undefined_bits(offset, kWord); undefined != 0)
      return std::min(offset + static_cast<u64>(std::countr_zero(undefined)) / 8, end);
  return end;
}

u64 MemoryShadow::find_computed(u64 offset, u64 end) const {
  if (!has_computed_) return end;
  while ((offset = find_undefined(offset, end)) < end && !is_computed(origins()[offset])) ++offset;
  return offset;
}

void MemoryShadow::define(u64 offset, u64 bytes) const {
  if (offset + bytes > defined_below())
    std::memset(marks() + offset, static_cast<u8>(defined_marks_), bytes);
}

void MemoryShadow::copy(u64 offset, const MemoryShadow& from, u64 from_offset, u64 bytes,
                        const std::function<Origin(u64)>& name_unwritten) {
  const bool backwards = &from == this && offset > from_offset && offset < from_offset + bytes;
  Origin unwritten = kOwnMemory;
  for (u64 done = 0; done < bytes; ++done) {
    if (!backwards) {
      const u64 next = from.find_undefined(from_offset + done, from_offset + bytes) - from_offset;
      if (next != done) define(offset + done, next - done);
      done = next;
      if (done == bytes) return;
    }
    const u64 i = backwards ? bytes - 1 - done : done;
    const u64 undefined = from.undefined_bits(from_offset + i, 1);
    const Origin origin = from.origin(from_offset + i, undefined);
    if (undefined != 0 && origin == kOwnMemory && unwritten == kOwnMemory)
      unwritten = name_unwritten(from_offset + i);
    set(offset + i, 1, undefined, origin == kOwnMemory ? unwritten : origin);
  }
}

void MemoryShadow::define_for_host(u64 offset, u64 bytes) {
  const u64 end = offset + bytes;
  if (end <= defined_below()) return;
  if (bytes > size_ / 2 && defined_marks_ != 0) {
    invert(marks(), offset);
    invert(marks() + end, size_ - end);
    defined_marks_ = 0;
  }
  if (defined_marks_ == 0)
    marks_.give_back(marks() + offset, bytes);
  else
    define(offset, bytes);
  if (offset <= defined_below()) defined_below_ = end;
}

void MemoryShadow::forget(u64 bytes, u64 stride, u64 count) {
  for (u64 first = 0; count-- != 0; first += stride) {
    std::memset(marks() + first, static_cast<u8>(~defined_marks_), bytes);
    if (has_origins_) std::fill_n(origins() + first, bytes, kOwnMemory);
  }
  defined_below_.store(0, std::memory_order_relaxed);
  has_origins_.store(false, std::memory_order_relaxed);
  has_computed_.store(false, std::memory_order_relaxed);
}

}  // namespace wavecheck::memory
