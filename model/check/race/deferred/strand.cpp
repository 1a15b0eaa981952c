#include "model/check/race/deferred/strand.hpp"

#include <array>
#include <bit>
#include <memory>
#include <utility>

namespace wavecheck::check::race {
namespace {

constexpr u32 kFirstBatch = 4, kLargestBatch = 64;  // in accesses

using Batch = std::span<const LoggedAccess>;
using Words = std::array<u64, sizeof(LoggedAccess) / sizeof(u64)>;

Words words_of(const LoggedAccess& access) { return std::bit_cast<Words>(access); }

u64 shift_of(Batch batch, const LoggedAccess* pattern) {
  return u64{batch[0].address} - u64{pattern[0].address};
}

bool repeats(Batch batch, const Series* series) {
  if (series == nullptr || series->length != batch.size()) return false;
  const u32 workgroup = batch[0].stamp.workgroup;
  const u64 shift = shift_of(batch, series->pattern);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Words own = words_of(batch[i]);
    const Words expected = words_of(series->pattern[i].moved(workgroup, shift));
    u64 differences = 0;
    for (std::size_t word = 0; word < own.size(); ++word) differences |= own[word] ^ expected[word];
    if (differences != 0) return false;
  }
  return true;
}

// It is the same for batches that repeat one another.
u64 hash_of(Batch batch) {
  constexpr u64 kSpread = 0x9e3779b97f4a7c15;
  const u64 shift = 0 - u64{batch[0].address};
  u64 hash = 0;
  for (const LoggedAccess& access : batch) {
    for (const u64 word : words_of(access.moved(0, shift))) hash = std::rotl(hash, 23) + word;
    hash *= kSpread;
  }
  return (hash ^ hash >> 32) * kSpread >> 32;
}

bool extend(Series& series, u32 workgroup, u64 shift) {
  if (series.times == 1) {
    series.workgroup_step = workgroup - series.workgroup;
    series.shift_step = shift - series.shift;
  } else if (workgroup != series.workgroup + series.times * series.workgroup_step ||
             shift != series.shift + series.times * series.shift_step || series.times == ~0U) {
    return false;
  }
  ++series.times;
  return true;
}

}  // namespace

std::size_t Strand::make_room_for(u32 workgroup, StrandStore& store) {
  std::size_t taken = 0;
  if (count_ != 0 && (workgroup != workgroup_ || count_ == kLargestBatch))
    taken = close_batch(store);
  if (std::exchange(workgroup_, workgroup) != workgroup) before_workgroup_ = in_series_;
  if (count_ < capacity_) return taken;

  // Most launches are small, and their ledgers may be kept for long.
  capacity_ = capacity_ == 0 ? kFirstBatch : 4 * capacity_;
  const std::size_t bytes = capacity_ * sizeof(LoggedAccess);
  auto* const larger = static_cast<LoggedAccess*>(store.memory.take(bytes));
  std::uninitialized_copy_n(std::exchange(batch_, larger), count_, larger);
  return taken + bytes;
}

std::size_t Strand::close_batch(StrandStore& store) {
  const Batch batch(batch_, count_);
  const Series* like = last_;
  const Series** known = nullptr;
  if (!repeats(batch, like)) {
    known = &store.latest_with(hash_of(batch));
    like = repeats(batch, *known) ? *known : nullptr;
  }
  const LoggedAccess* pattern = like != nullptr ? like->pattern : store.memory.copy(batch).data();
  const u64 shift = shift_of(batch, pattern);
  std::size_t taken = like != nullptr ? 0 : batch.size_bytes();
  if (known != nullptr || !extend(*last_, workgroup_, shift)) {
    auto* const added =
        store.memory.make<Series>(pattern, count_, 1U, workgroup_, 0U, shift, u64{0}, nullptr);
    (last_ != nullptr ? last_->next : first_) = added;
    last_ = added;
    if (known != nullptr) *known = added;
    taken += sizeof(Series);
  }
  in_series_ += std::exchange(count_, 0);
  return taken;
}

}  // namespace wavecheck::check::race
