#include "model/check/race/deferred/log_writer.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "model/check/race/access_lines.hpp"
#include "model/check/race/global/entries.hpp"
#include "model/memory/heap.hpp"

namespace wavecheck::check::race {
namespace {

constexpr u32 kFirstChunk = 4, kLargestChunk = 63;  // in accesses; four of those fill a block

// The shadow does not grow when the same bytes are touched again, but a ledger does. So one that
// has outgrown the memory that it is about is transcribed, if the log is large.
bool is_too_large(const Ledger& ledger, u64 log_bytes, bool is_gathering) {
  constexpr u64 kSmallLedger = 1 << 20, kLargestLedger = 256 << 20, kLargeLog = 64 << 20;
  // Scattered reads of a small table cost far more to transcribe than to check as they come.
  constexpr u64 kMostGrowthByGathers = 16;
  if (ledger.bytes <= kSmallLedger) return false;
  const u64 span = ledger.highest - ledger.lowest;
  return (log_bytes > kLargeLog && ledger.bytes > std::min(span, kLargestLedger)) ||
         (is_gathering && ledger.bytes > kMostGrowthByGathers * span);
}

}  // namespace

void LogWriter::catch_up(u64 turn) {
  turn_ = turn;
  memory_.catch_up();
  map_memory_.catch_up();
  if (tails_.empty()) return;
  tails_.clear();
  recent_.fill({});
  searches_ = 0;
  own_.clear();
}

// A block of the kernels' heap may be freed, and its address used again, while waves run.
LogWriter::Tail& LogWriter::find_tail(const memory::Allocation& allocation) {
  const auto [found, is_new] = tails_.try_emplace(&allocation);
  if (is_new && !memory::Heap::spans(allocation.address))
    found->second.ledger = &log_.ledger_of(allocation);
  recent_[searches_++ % recent_.size()] = {&allocation, &found->second};
  return found->second;
}

const Run* LogWriter::keep(std::span<const Run> runs) {
  auto* kept = static_cast<Run*>(memory_.take(runs.size_bytes()));
  std::ranges::copy(runs, kept);
  return kept;
}

std::span<const Run> LogWriter::keep_runs_of(const wave::Access& access, u32 lowest) {
  std::array<Run, wave::kMaxLanes> runs;
  std::size_t count = 0;
  for_each_run(access, [&](u32 begin, u32 end) { runs[count++] = {begin - lowest, end - lowest}; });
  return {keep(std::span(runs).first(count)), count};
}

WAVECHECK_INLINE LoggedAccess LogWriter::described(Tail& tail, const wave::Access& access,
                                                   const Extent& extent, Stamp stamp) {
  constexpr u64 kAddressBits = memory::kDeviceEnd - 1;
  const Shape* shape = extent.shape;
  const Run* runs = nullptr;
  std::size_t count = extent.bytes;
  if (shape != nullptr && shape->runs.size() > 1) {
    if (std::exchange(shape->logged_in_turn, turn_) != turn_)
      shape->logged_runs = keep(shape->runs);
    runs = shape->logged_runs;
    count = shape->runs.size();
  } else if (!extent.is_known() || count > LoggedAccess::kMostCount) {
    const std::span<const Run> own = keep_runs_of(access, extent.lowest);
    tail.scattered_bytes += own.size_bytes();
    runs = own.data();
    count = own.size();
  }
  const u32 unreleased = std::min(order_.unreleased(stamp), LoggedAccess::kMostUnreleased);
  return {stamp, (access.base + extent.lowest) & kAddressBits, static_cast<u16>(count),
          std::bit_cast<u64>(runs) & kAddressBits, static_cast<u16>(unreleased)};
}

WAVECHECK_INLINE std::optional<Ledger::State> LogWriter::try_to_add(Tail& tail,
                                                                    const wave::Access& access,
                                                                    const Extent& extent,
                                                                    Stamp stamp) {
  const Style style = stamp.style;
  const State wanted = style.kind == AccessKind::read    ? State::reads
                       : style.kind == AccessKind::write ? State::mapped
                       : may_settle(style)               ? State::atomics
                                                         : State::transcribed;
  const State state = tail.ledger->state.load(std::memory_order_acquire);
  const bool is_mapped = state == State::mapped && style.kind != AccessKind::atomic;
  if (wanted == State::transcribed || (state != wanted && !is_mapped)) return wanted;
  if ((tail.chunk == nullptr || tail.chunk->count == tail.chunk->capacity) &&
      !add_chunk(tail, access.base + access.offsets[wave::first_lane(access.lanes)]))
    return State::transcribed;
  LoggedAccess& logged = tail.chunk->accesses[tail.chunk->count];
  logged = described(tail, access, extent, stamp);
  if (!is_mapped)
    ++tail.chunk->count;
  else if (!add_mapped(tail, logged, access.stored != nullptr && !access.changes_nothing))
    return State::transcribed;
  return std::nullopt;
}

bool LogWriter::add(const wave::Access& access, const Extent& extent, Stamp stamp) {
  Tail& tail = tail_in(*access.allocation);
  if (tail.ledger == nullptr) return false;
  while (tail.ledger->state.load(std::memory_order_acquire) != State::transcribed) {
    std::unique_lock held(lock_);
    const std::optional<State> needed = try_to_add(tail, access, extent, stamp);
    held.unlock();
    if (!needed) [[likely]]
      return true;
    log_.change(*tail.ledger, *needed);
  }
  return false;
}

// Returns false if the ledger is too large.
bool LogWriter::add_chunk(Tail& tail, u64 address) {
  const u32 capacity =
      tail.chunk == nullptr ? kFirstChunk : std::min(4 * tail.chunk->capacity, kLargestChunk);
  const std::size_t bytes = capacity * sizeof(LoggedAccess);
  Ledger& ledger = *tail.ledger;
  const std::scoped_lock lock(ledger.mutex);
  const bool is_gathering = tail.scattered_bytes > bytes && ledger.state == State::reads;
  ledger.bytes += bytes + std::exchange(tail.scattered_bytes, 0);
  ledger.lowest = std::min(ledger.lowest, address);
  ledger.highest = std::max(ledger.highest, address);
  if (is_too_large(ledger, log_.arena.bytes_taken(), is_gathering)) return false;
  tail.chunk = memory_.make<LogChunk>(static_cast<LoggedAccess*>(memory_.take(bytes)), 0U, capacity,
                                      tail.chunk);
  ledger.chunks.push_back(tail.chunk);
  return true;
}

// Gives `own_` the reads that the workgroup had logged before the ledger got its map.
void LogWriter::adopt_reads(Tail& tail, u32 workgroup) {
  tail.has_adopted_reads = true;
  std::vector<LoggedAccess*> newest_first;
  for (const LogChunk* chunk = tail.chunk; chunk != nullptr; chunk = chunk->previous) {
    for (LoggedAccess& read : chunk->filled() | std::views::reverse)
      if (read.stamp.workgroup == workgroup) newest_first.push_back(&read);
    if (chunk->count != 0 && chunk->accesses[0].stamp.workgroup != workgroup) break;
  }
  for (LoggedAccess* read : newest_first | std::views::reverse) own_.add(*read);
}

bool LogWriter::add_mapped(Tail& tail, LoggedAccess& logged, bool changes_memory) {
  own_.turn_to(logged.stamp.workgroup);
  if (!tail.has_adopted_reads) adopt_reads(tail, logged.stamp.workgroup);
  TouchMap& map = *tail.ledger->map;
  if (logged.stamp.style.kind == AccessKind::read) {
    if (!map.read(logged, own_, map_memory_)) return false;
  } else if (LoggedAccess* nearby = own_.find_nearby(logged)) {
    return add_update(tail, logged, nearby, changes_memory);
  } else if (map.write(logged, map_memory_).anything()) {
    return add_update(tail, logged, own_.find(logged), changes_memory);
  }
  own_.add(logged);
  ++tail.chunk->count;
  return true;
}

// Of the writes to bytes that have been touched, the log takes only an update in place: one that
// follows its wave's read of just those bytes. For any other, only the shadow can tell which
// earlier accesses the write stands for (see Absorbed), as that depends on each byte's values.
bool LogWriter::add_update(Tail& tail, LoggedAccess& write, LoggedAccess* read,
                           bool changes_memory) {
  Stamp stamp = write.stamp;
  Style& style = stamp.style;
  if (read == nullptr || read->stamp.style.kind != AccessKind::read ||
      !style.is_plain(AccessKind::write))
    return false;
  const TouchMap::Found found = tail.ledger->map->overwrite(write, map_memory_);
  if (found.read_by_several || (found.written && !changes_memory)) return false;
  if (changes_memory) style.absorbed = absorbed_level(order_, stamp, read->stamp);
  const std::span<LoggedAccess> filled = tail.chunk->filled();
  if (!filled.empty() && &filled.back() == read && replaces(style, read->stamp.style)) {
    read->stamp = stamp;
    return true;
  }
  write.stamp = stamp;
  own_.add(write);
  ++tail.chunk->count;
  return true;
}

}  // namespace wavecheck::check::race
