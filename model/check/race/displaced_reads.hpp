// The reads that one workgroup has left out of the history of global memory, or removed from it,
// because another read of the same bytes would show the same races. If that other read turns out
// to be unused, these have to be looked at after all.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "model/check/race/release.hpp"

namespace wavecheck::check::race {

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

}  // namespace wavecheck::check::race
