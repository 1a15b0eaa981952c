#include "model/check/race/displaced_reads.hpp"

#include <algorithm>
#include <utility>

namespace wavecheck::check::race {

void DisplacedReads::clear() {
  reads_.clear();
  if (std::exchange(indexed_, 0) != 0) by_line_.clear();
}

std::span<const DisplacedReads::Read> DisplacedReads::in_line(u64 line) {
  for (; indexed_ < reads_.size(); ++indexed_) {
    const Read& read = reads_[indexed_];
    std::vector<Read>& known = by_line_[read.line];
    std::erase_if(known, [&](const Read& older) {
      return (older.bytes & ~read.bytes) == 0 && older.stamp.code == read.stamp.code &&
             older.stamp.workgroup == read.stamp.workgroup && older.stamp.wave == read.stamp.wave;
    });
    known.push_back(read);
  }
  const auto found = by_line_.find(line);
  return found == by_line_.end() ? std::span<const Read>() : found->second;
}

}  // namespace wavecheck::check::race
