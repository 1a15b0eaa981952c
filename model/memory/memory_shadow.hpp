// Which bits of an allocation, of LDS or of scratch are undefined, and why; and what kernels have
// stored there that the host should not receive.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <mutex>

#include "model/memory/made_floats.hpp"
#include "model/memory/origin.hpp"
#include "model/memory/storage.hpp"

namespace wavecheck::memory {

// Keeps a byte of shadow bits ("marks") for each byte, and an origin for each undefined byte that
// was written. Untouched pages of marks are zeros and cost nothing, so zero means "undefined" at
// first, and "defined" once the host has written most bytes. Threads may work on different bytes.
class MemoryShadow {
 public:
  // The first of the widest stores that kernels have made to the memory.
  struct Writer {
    u32 widest = 0;  // in bytes for each lane; 0 if no kernel has stored to it
    u64 instruction = 0;
    u64 kernel_entry = 0;
  };

  // All of it starts undefined.
  explicit MemoryShadow(u64 size, Storage::Use use = Storage::Use::dense);

  [[nodiscard]] u64 size() const { return size_; }

  // For loops over lanes: bytes are defined if each of their marks is the low byte of this.
  [[nodiscard]] u64 defined_marks() const { return defined_marks_; }
  [[nodiscard]] std::byte* marks() const { return marks_.data(); }

  // No byte before this offset is undefined, so their marks need be neither read nor written.
  [[nodiscard]] u64 defined_below() const { return defined_below_.load(std::memory_order_relaxed); }
  // Advances defined_below() by a little, if it can. Only for memory that one thread has to itself.
  void look_ahead();

  // The undefined bits of at most eight bytes.
  [[nodiscard]] u64 undefined_bits(u64 offset, u64 bytes) const {
    u64 word = 0;
    std::memcpy(&word, marks() + offset, sizeof word);  // storage has room for this
    return (word ^ defined_marks_) & ~u64{0} >> (64 - 8 * bytes);
  }
  // The greatest origin among the bytes from `offset` that have a bit set in `undefined`.
  [[nodiscard]] Origin origin(u64 offset, u64 undefined) const;
  void set(u64 offset, u64 bytes, u64 undefined, Origin origin);

  // The first byte of the range that has an undefined bit, or its end.
  [[nodiscard]] u64 find_undefined(u64 offset, u64 end) const;
  // The first byte of the range that has a defined bit, or its end.
  [[nodiscard]] u64 find_defined(u64 offset, u64 end) const;
  // The first undefined byte of the range whose origin is_garbage, or its end.
  [[nodiscard]] u64 find_computed(u64 offset, u64 end) const;
  // False if every undefined byte has the origin kOwnMemory.
  [[nodiscard]] bool has_origins() const { return has_origins_; }

  [[nodiscard]] MadeFloats& made_floats() { return made_floats_; }
  [[nodiscard]] const MadeFloats& made_floats() const { return made_floats_; }

  [[nodiscard]] u32 widest_store() const { return widest_store_.load(std::memory_order_relaxed); }
  [[nodiscard]] Writer writer() const;
  void note_store(Writer store);

  // Whether the range is defined and has no made float, so that a copy of it carries nothing.
  [[nodiscard]] bool is_plain(u64 offset, u64 end) const;
  // False if no checker would report a copy of the range to the host.
  [[nodiscard]] bool may_be_reported(u64 offset, u64 end) const;

  // Also clears the marks of made floats.
  void define(u64 offset, u64 bytes);
  // The ranges may overlap. `name_unwritten` gives an origin to the offset of a byte without one.
  void copy(u64 offset, const MemoryShadow& from, u64 from_offset, u64 bytes,
            const std::function<Origin(u64)>& name_unwritten);

  // No kernel may be using the memory during a call of the next two.
  // As define, but touches the marks of the range or of the rest, whichever are fewer.
  void define_for_host(u64 offset, u64 bytes);
  // Makes the first `bytes` of each `stride` unwritten again. The rest must be so already.
  void forget(u64 bytes, u64 stride, u64 count = 1);

 private:
  [[nodiscard]] Origin* origins() const { return reinterpret_cast<Origin*>(origins_.data()); }
  void copy_undefined(u64 offset, const MemoryShadow& from, u64 from_offset, u64 bytes,
                      const std::function<Origin(u64)>& name_unwritten);

  u64 size_;
  Storage marks_;
  Storage origins_;
  u64 defined_marks_ = ~u64{0};
  std::atomic<u64> defined_below_ = 0;
  std::atomic<bool> has_origins_ = false;
  std::atomic<bool> has_computed_ = false;
  std::atomic<u32> widest_store_ = 0;
  MadeFloats made_floats_;
  mutable std::mutex writer_mutex_;
  Writer writer_;
};

}  // namespace wavecheck::memory
