// What one workgroup has left out of the history of global memory, since the history's other
// entries show the same races. Where such a race proves harmless, these decide after all.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "model/check/race/line_table.hpp"
#include "model/check/race/release.hpp"

namespace wavecheck::check::race {

// Reads that were never added, or that another read replaced. They matter if that one is unused.
class DisplacedReads {
 public:
  struct Read {
    u64 line;  // its address
    u64 bytes;
    Stamp stamp;
  };

  void clear();
  void add(const Read& read) {
    if (is_complete()) reads_.push_back(read);
  }
  [[nodiscard]] bool is_complete() const { return reads_.size() < kMostReads; }
  // The latest from each instruction of each wave, until the next call.
  std::span<const Read> in_line(u64 line);

 private:
  static constexpr std::size_t kMostReads = 1 << 14;

  std::vector<Read> reads_;
  // Made only when there is a race.
  std::unordered_map<u64, std::vector<Read>> by_line_;
  std::size_t indexed_ = 0;
};

// Stores of the value that two other waves or workgroups had stored already. A read that comes
// after one of them, and gets its value, would get that value on any schedule.
class RepeatedStores {
 public:
  struct Store {
    u64 bytes;
    Stamp stamp;
    std::array<std::byte, kLineBytes> value{};
  };

  void clear();
  // `data` is where the line lies. Its value is taken by `finish`, once the store is done.
  void add(const std::byte* data, u64 bytes, const Stamp& stamp);
  void finish() {
    if (!unfinished_.empty()) take_values();
  }
  // The latest of each wave.
  [[nodiscard]] std::span<const Store> in_line(const std::byte* data) const;

 private:
  static constexpr std::size_t kMostLines = 1 << 14;

  void take_values();

  std::unordered_map<const std::byte*, std::vector<Store>> by_line_;
  std::vector<std::pair<const std::byte*, Store>> unfinished_;
};

}  // namespace wavecheck::check::race
