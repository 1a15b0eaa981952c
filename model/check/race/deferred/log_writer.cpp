#include "model/check/race/deferred/log_writer.hpp"

#include <algorithm>
#include <utility>

#include "model/memory/heap.hpp"

namespace wavecheck::check::race {
namespace {

// The shadow does not grow when the same bytes are touched again, but a ledger does. So one that
// has outgrown the memory that it is about is transcribed, if the log is large.
bool is_too_large(u64 ledger_bytes, u64 span, u64 log_bytes, bool is_gathering) {
  constexpr u64 kSmallLedger = 1 << 20, kLargestLedger = 256 << 20, kLargeLog = 64 << 20;
  // Scattered reads of a small table cost far more to transcribe than to check as they come.
  constexpr u64 kMostGrowthByGathers = 16;
  if (ledger_bytes <= kSmallLedger) return false;
  return (log_bytes > kLargeLog && ledger_bytes > std::min(span, kLargestLedger)) ||
         (is_gathering && ledger_bytes > kMostGrowthByGathers * span);
}

// The reverse of a scoped_lock.
class Unlocked {
 public:
  explicit Unlocked(SpinLock& lock) : lock_(lock) { lock_.unlock(); }
  ~Unlocked() { lock_.lock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  SpinLock& lock_;
};

}  // namespace

void LogWriter::catch_up(u64 turn) {
  turn_ = turn;
  store_.catch_up();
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

Ledger::State LogWriter::change(Tail& tail, State wanted) {
  for (;;) {
    {
      const Unlocked meanwhile(lock_);
      log_.change(*tail.ledger, wanted);
    }
    const State state = tail.ledger->state.load(std::memory_order_acquire);
    if (state == State::transcribed || admits(state, wanted)) return state;
  }
}

void LogWriter::keep_runs_of(const Shape& shape) {
  shape.logged_runs = store_.memory.copy<Run>(shape.runs).data();
  shape.logged_in_turn = turn_;
}

std::span<const Run> LogWriter::keep_runs_of(Tail& tail, const wave::Access& access, u32 lowest) {
  std::array<Run, wave::kMaxLanes> storage;
  const std::span<const Run> runs = runs_of(access, lowest, storage);
  tail.scattered_bytes += runs.size_bytes();
  return store_.memory.copy(runs);
}

bool LogWriter::make_room(Tail& tail, u32 workgroup, u64 address) {
  constexpr u64 kAccessesPerUpdate = 64;  // of the ledger's size, which all threads share
  Ledger& ledger = *tail.ledger;
  if (tail.strand == nullptr) {
    tail.strand = store_.memory.make<Strand>();
    const std::scoped_lock lock(ledger.mutex);
    ledger.strands.push_back(tail.strand);
  }
  Strand& strand = *tail.strand;
  tail.strand_bytes += strand.make_room_for(workgroup, store_);
  const u64 added = strand.size() - tail.size_then;
  if (added < kAccessesPerUpdate && strand.size() != 0) return true;

  tail.size_then = strand.size();
  const std::scoped_lock lock(ledger.mutex);
  const bool is_gathering =
      tail.scattered_bytes > added * sizeof(LoggedAccess) && ledger.state == State::reads;
  ledger.bytes += std::exchange(tail.strand_bytes, 0) + std::exchange(tail.scattered_bytes, 0);
  ledger.lowest = std::min(ledger.lowest, address);
  ledger.highest = std::max(ledger.highest, address);
  // OwnAccesses holds a workgroup's accesses without compression.
  const u64 own_bytes = strand.size_of_workgroup() * sizeof(LoggedAccess);
  return !is_too_large(std::max(ledger.bytes, own_bytes), ledger.highest - ledger.lowest,
                       std::max<u64>(log_.arena.bytes_taken(), own_bytes), is_gathering);
}

// Gives `own_` the reads that the workgroup had logged before the ledger got its map.
void LogWriter::adopt_reads(Tail& tail, u32 workgroup) {
  tail.has_adopted_reads = true;
  if (tail.strand == nullptr || tail.strand->workgroup() != workgroup) return;
  tail.strand->for_each([&](u32 other) { return other == workgroup; },
                        [&](const LoggedAccess& read) { own_.add(read); });
}

}  // namespace wavecheck::check::race
