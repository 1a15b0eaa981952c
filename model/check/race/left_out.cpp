#include "model/check/race/left_out.hpp"

#include <algorithm>
#include <bit>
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

void RepeatedStores::clear() {
  if (!by_line_.empty()) by_line_.clear();
}

void RepeatedStores::add(const std::byte* data, u64 bytes, const Stamp& stamp) {
  if (by_line_.size() < kMostLines) unfinished_.push_back({data, {bytes, stamp}});
}

void RepeatedStores::take_values() {
  for (const auto& [data, store] : unfinished_) {
    std::vector<Store>& known = by_line_[data];
    auto own =
        std::ranges::find(known, store.stamp.wave, [](const Store& one) { return one.stamp.wave; });
    if (own == known.end()) own = known.insert(own, store);
    own->bytes |= store.bytes;
    own->stamp = store.stamp;
    for (u64 left = store.bytes; left != 0; left &= left - 1) {
      const auto byte = static_cast<std::size_t>(std::countr_zero(left));
      own->value[byte] = data[byte];
    }
  }
  unfinished_.clear();
}

std::span<const RepeatedStores::Store> RepeatedStores::in_line(const std::byte* data) const {
  const auto found = by_line_.find(data);
  return found == by_line_.end() ? std::span<const Store>() : found->second;
}

}  // namespace wavecheck::check::race
