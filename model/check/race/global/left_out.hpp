// What one workgroup has left out of the history of global memory, since the history's other
// entries show the same races. Where such a race proves harmless, these decide after all.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "model/check/race/access_lines.hpp"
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
  // Hands those of a line back: the latest from each instruction of each wave.
  std::vector<Read> take(u64 line);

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
    LineValues values;
  };

  void clear();
  void add(u64 line, const Store& store);  // by its address, as is the next
  // The latest from each instruction of each wave.
  [[nodiscard]] std::span<const Store> in_line(u64 line) const;

 private:
  static constexpr std::size_t kMostLines = 1 << 14;

  std::unordered_map<u64, std::vector<Store>> by_line_;
};

}  // namespace wavecheck::check::race
