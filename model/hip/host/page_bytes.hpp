#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "model/number/integers.hpp"

namespace wavecheck::hip {

constexpr u64 kPageSize = 4096;

constexpr u64 page_of(u64 address) { return address & ~(kPageSize - 1); }

// Calls `visit(page, begin, end)` for each page of the range, with offsets into it.
template <class Visit>
void for_each_page(u64 address, u64 bytes, Visit visit) {
  for (const u64 end = address + bytes; address < end; address = page_of(address) + kPageSize) {
    const u64 page = page_of(address);
    visit(page, address - page, std::min(end - page, kPageSize));
  }
}

// A set of the bytes of one page, by their offsets.
class PageBytes {
 public:
  PageBytes() = default;
  constexpr PageBytes(u64 begin, u64 end) { add(begin, end); }

  constexpr void add(u64 begin, u64 end) {
    for (; begin < end; begin = (begin | 63) + 1) {
      words_[begin / 64] |= bits_from(begin, end);
      used_words_ |= u64{1} << begin / 64;
    }
  }
  void add(const PageBytes& other) {
    for (u64 left = other.used_words_; left != 0; left &= left - 1)
      words_[lowest(left)] |= other.words_[lowest(left)];
    used_words_ |= other.used_words_;
  }
  void remove(const PageBytes& other) {
    for (u64 left = used_words_ & other.used_words_; left != 0; left &= left - 1) {
      const u64 index = lowest(left);
      words_[index] &= ~other.words_[index];
      if (words_[index] == 0) used_words_ &= ~(u64{1} << index);
    }
  }

  [[nodiscard]] bool has(u64 offset) const { return (words_[offset / 64] >> offset % 64 & 1) != 0; }
  // The first member in the range, or its end.
  [[nodiscard]] u64 first_in(u64 begin, u64 end) const {
    for (; begin < end; begin = (begin | 63) + 1)
      if (const u64 found = words_[begin / 64] & bits_from(begin, end); found != 0)
        return begin / 64 * 64 + lowest(found);
    return end;
  }
  [[nodiscard]] bool is_empty() const { return used_words_ == 0; }
  [[nodiscard]] bool may_overlap(const PageBytes& other) const {
    return (used_words_ & other.used_words_) != 0;
  }
  [[nodiscard]] bool is_full() const {
    return used_words_ == ~u64{0} &&
           std::ranges::all_of(words_, [](u64 word) { return word == ~u64{0}; });
  }
  [[nodiscard]] bool includes(PageBytes other) const {
    other.remove(*this);
    return other.is_empty();
  }

 private:
  static u64 lowest(u64 bits) { return static_cast<u64>(std::countr_zero(bits)); }

  // Of the word that holds `begin`.
  static constexpr u64 bits_from(u64 begin, u64 end) {
    const u64 count = std::min(end, (begin | 63) + 1) - begin;
    return ~u64{0} >> (64 - count) << begin % 64;
  }

  u64 used_words_ = 0;  // a bit for each that is not zero
  std::array<u64, kPageSize / 64> words_{};
};

}  // namespace wavecheck::hip
