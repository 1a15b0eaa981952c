#include "model/memory/memory_shadow.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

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

// The first offset of the range at which the marks are not those of `usual`, or its end.
u64 find_other(const std::byte* marks, u64 offset, u64 end, u64 usual) {
  const auto difference_at = [&](u64 at) {
    u64 word = 0;
    std::memcpy(&word, marks + at, sizeof word);  // storage has room for this
    return word ^ usual;
  };
  constexpr u64 kBlock = 16 * kWord;
  for (; offset + kBlock <= end; offset += kBlock) {
    u64 difference = 0;
    for (u64 i = 0; i < kBlock; i += kWord) difference |= difference_at(offset + i);
    if (difference != 0) break;
  }
  for (; offset < end; offset += kWord)
    if (const u64 difference = difference_at(offset); difference != 0)
      return std::min(offset + static_cast<u64>(std::countr_zero(difference)) / 8, end);
  return end;
}

}  // namespace

MemoryShadow::MemoryShadow(u64 size, Storage::Use use)
    : size_(size),
      marks_(size, 0, use),
      origins_(size * sizeof(Origin), 0, Storage::Use::sparse),
      made_floats_(size) {}

void MemoryShadow::look_ahead() {
  constexpr u64 kMostBytes = 4096;
  const u64 first = defined_below();
  defined_below_.store(find_undefined(first, std::min(first + kMostBytes, size_)),
                       std::memory_order_relaxed);
}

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
    if (is_garbage(origin)) raise(has_computed_);
    std::fill_n(origins() + offset, bytes, origin);
  }
  const u64 word = undefined ^ defined_marks_;
  std::memcpy(marks() + offset, &word, bytes);
}

u64 MemoryShadow::find_undefined(u64 offset, u64 end) const {
  return find_other(marks(), std::max(offset, defined_below()), end, defined_marks_);
}

u64 MemoryShadow::find_defined(u64 offset, u64 end) const {
  return find_other(marks(), offset, end, ~defined_marks_);
}

u64 MemoryShadow::find_computed(u64 offset, u64 end) const {
  if (!has_computed_) return end;
  while ((offset = find_undefined(offset, end)) < end && !is_garbage(origins()[offset])) ++offset;
  return offset;
}

MemoryShadow::Writer MemoryShadow::writer() const {
  const std::scoped_lock lock(writer_mutex_);
  return writer_;
}

void MemoryShadow::note_store(Writer store) {
  const std::scoped_lock lock(writer_mutex_);
  if (store.widest <= writer_.widest) return;
  writer_ = store;
  widest_store_ = store.widest;
}

bool MemoryShadow::is_plain(u64 offset, u64 end) const {
  return find_undefined(offset, end) == end && made_floats_.find(offset, end) == end;
}

bool MemoryShadow::may_be_reported(u64 offset, u64 end) const {
  return (widest_store() != 0 || has_computed_ || made_floats_.any()) && !is_plain(offset, end);
}

void MemoryShadow::define(u64 offset, u64 bytes) {
  made_floats_.clear(offset, bytes);
  if (offset + bytes > defined_below())
    std::memset(marks() + offset, static_cast<u8>(defined_marks_), bytes);
}

void MemoryShadow::copy(u64 offset, const MemoryShadow& from, u64 from_offset, u64 bytes,
                        const std::function<Origin(u64)>& name_unwritten) {
  std::vector<std::pair<u64, MadeFloat>> floats;  // gathered first, since the ranges may overlap
  const u64 end = from_offset + bytes;
  for (u64 at = from_offset; (at = from.made_floats_.find(at, end)) != end; ++at)
    floats.emplace_back(offset + (at - from_offset), from.made_floats_.at(at));
  made_floats_.clear(offset, bytes);
  copy_undefined(offset, from, from_offset, bytes, name_unwritten);
  for (const auto& [at, made] : floats) made_floats_.set(at, made);
}

void MemoryShadow::copy_undefined(u64 offset, const MemoryShadow& from, u64 from_offset, u64 bytes,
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
  if (bytes == size_) made_floats_.reset();
  made_floats_.clear(offset, bytes);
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
  made_floats_.reset();
  defined_below_.store(0, std::memory_order_relaxed);
  has_origins_.store(false, std::memory_order_relaxed);
  has_computed_.store(false, std::memory_order_relaxed);
}

}  // namespace wavecheck::memory
