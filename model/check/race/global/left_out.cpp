#include "model/check/race/global/left_out.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace wavecheck::check::race {

void DisplacedReads::clear() {
  reads_.clear();
  if (std::exchange(indexed_, 0) != 0) by_line_.clear();
}

std::vector<DisplacedReads::Read> DisplacedReads::take(u64 line) {
  for (; indexed_ < reads_.size(); ++indexed_) {
    const Read& read = reads_[indexed_];
    std::vector<Read>& known = by_line_[read.line];
    std::erase_if(known, [&](const Read& older) {
      return (older.bytes & ~read.bytes) == 0 && older.stamp.code == read.stamp.code &&
             older.stamp.workgroup == read.stamp.workgroup && older.stamp.wave == read.stamp.wave &&
             older.stamp.has_lanes == read.stamp.has_lanes &&
             older.stamp.first_element == read.stamp.first_element;
    });
    known.push_back(read);
  }
  auto node = by_line_.extract(line);
  return node ? std::move(node.mapped()) : std::vector<Read>();
}

void RepeatedStores::clear() {
  if (!by_line_.empty()) by_line_.clear();
}

void RepeatedStores::add(u64 line, const Store& store) {
  if (by_line_.size() >= kMostLines) return;
  std::vector<Store>& known = by_line_[line];
  const auto own = std::ranges::find_if(known, [&](const Store& one) {
    return one.stamp.wave == store.stamp.wave && one.stamp.code == store.stamp.code;
  });
  if (own == known.end()) return known.push_back(store);
  own->bytes |= store.bytes;
  own->stamp = store.stamp;
  for (u64 left = store.bytes; left != 0; left &= left - 1) {
    const auto byte = static_cast<std::size_t>(std::countr_zero(left));
    own->values[byte] = store.values[byte];
  }
}

std::span<const RepeatedStores::Store> RepeatedStores::in_line(u64 line) const {
  const auto found = by_line_.find(line);
  return found == by_line_.end() ? std::span<const Store>() : found->second;
}

}  // namespace wavecheck::check::race
