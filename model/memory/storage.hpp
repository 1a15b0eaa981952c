#pragma once

#include <cstddef>
#include <memory>

#include "model/number/integers.hpp"

namespace wavecheck::memory {

class Poison;

// The host memory behind an allocation: zeroed, aligned to a cache line, and mapped on first touch.
class Storage {
 public:
  enum class Use { dense, sparse };  // only the former is given huge pages

  // No other memory of the process lies within `guard` bytes. Throws std::bad_alloc.
  explicit Storage(u64 size, u64 guard = 0, Use use = Use::dense);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

  // Makes the first `size` bytes read as NaNs, for memory that nobody has written: see poison.hpp.
  void poison(u64 size);

  // Says that every byte of the range is about to be written, so that huge pages waste nothing.
  // What the range holds may be lost.
  void will_write(std::byte* first, u64 bytes) const;
  // Writes zeros; a long run of them gives its pages back instead.
  void zero(std::byte* first, u64 bytes) const;
  // Writes zeros by giving whole pages back, for a range that is unlikely to be touched again.
  void give_back(std::byte* first, u64 bytes) const;
  // Gives all pages back but keeps their addresses. For storage with a guard.
  void discard() const;

 private:
  [[nodiscard]] bool is_file_mapping() const;

  std::byte* block_ = nullptr;
  u64 mapped_bytes_ = 0;  // 0 if the block is from the heap
  std::byte* data_ = nullptr;
  std::unique_ptr<Poison> poison_;
};

}  // namespace wavecheck::memory
