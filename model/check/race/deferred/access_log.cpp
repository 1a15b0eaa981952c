#include "model/check/race/deferred/access_log.hpp"

#include <ranges>

#include "model/check/race/deferred/transcription.hpp"

namespace wavecheck::check::race {
namespace {

using State = Ledger::State;

// Unlike the shadow, the log grows with each launch that the host does not wait for.
constexpr std::size_t kMostKeptBytes = std::size_t{128} << 20;

State combined(State present, State wanted) {
  if (present == State::empty || present == wanted) return wanted;
  const auto fits_map = [](State state) { return state == State::reads || state == State::mapped; };
  return fits_map(present) && fits_map(wanted) ? State::mapped : State::transcribed;
}

}  // namespace

void AccessLog::open(const PastLaunch& launch) {
  if (ledgers_.size() * sizeof(Ledger) + arena.bytes_taken() > kMostKeptBytes) transcribe_all();
  launch_ = &launch;
}

void AccessLog::close() {
  launch_ = nullptr;
  for (const u64 address : mapped_)
    if (const auto after = ledgers_.upper_bound(address); after != ledgers_.begin())
      std::prev(after)->second.map.reset();
  mapped_.clear();
  map_arena.clear();
}

void AccessLog::transcribe_all() {
  for (const Ledger& ledger : ledgers_ | std::views::values)
    if (ledger.state != State::transcribed) transcribe(ledger, lines_, is_of_open_launch(ledger));
  clear();
}

void AccessLog::clear() {
  close();
  ledgers_.clear();
  arena.clear();
}

Ledger& AccessLog::ledger_of(const memory::Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  const auto after = ledgers_.upper_bound(allocation.address);
  if (after != ledgers_.begin()) {
    auto& [address, latest] = *std::prev(after);
    if (address == allocation.address && is_of_open_launch(latest)) return latest;
  }
  return ledgers_
      .emplace_hint(after, std::piecewise_construct, std::tuple(allocation.address),
                    std::tie(allocation, *launch_))
      ->second;
}

void AccessLog::change(Ledger& ledger, State wanted) {
  const std::scoped_lock lock(mutex_);
  const State present = ledger.state, next = combined(present, wanted);
  if (next == present) return;
  if (present != State::empty) {
    // Writers that come from now on see this state, and wait for `mutex_`.
    ledger.state = State::changing;
    for (SpinLock* writer : writers_) {
      const std::scoped_lock has_finished(*writer);
    }
  }
  if (next == State::mapped) make_map(ledger);
  if (next == State::transcribed) transcribe(ledger, lines_, true);
  ledger.state.store(next, std::memory_order_release);
}

// The ledger holds only reads so far. Those of a workgroup follow one another in one strand.
void AccessLog::make_map(Ledger& ledger) {
  map_memory_.catch_up();
  TouchMap& map = ledger.map.emplace(ledger.allocation.address, ledger.allocation.size);
  mapped_.push_back(ledger.allocation.address);
  earlier_reads_.clear();
  for (const Strand* strand : ledger.strands) {
    strand->for_each([](u32) { return true; },
                     [&](const LoggedAccess& read) {
                       earlier_reads_.turn_to(read.stamp.workgroup);
                       map.read(read, earlier_reads_, map_memory_);
                       earlier_reads_.add(read);
                     });
  }
}

void AccessLog::add_writer(SpinLock& lock) {
  const std::scoped_lock own(mutex_);
  writers_.push_back(&lock);
}

void AccessLog::remove_writer(SpinLock& lock) {
  const std::scoped_lock own(mutex_);
  std::erase(writers_, &lock);
}

}  // namespace wavecheck::check::race
