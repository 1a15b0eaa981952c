#include "model/check/race/device_history.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>
#include <set>
#include <unordered_set>

#include "model/check/race/race.hpp"
#include "model/target/unsupported.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check::race {
namespace {

// Concurrent launches keep their links, but no more than this between one launch and the next.
constexpr std::size_t kMostKeptLinkBytes = std::size_t{32} << 20;
constexpr std::size_t kLaunchesBeforeSweep = 1 << 15;
constexpr std::size_t kShadowGrowthBeforeSweep = std::size_t{64} << 20;
constexpr u64 kCallsAlwaysTraced = 1000;

// Erases entries from the front for as long as they pass the test. So each costs constant time,
// however many streams there are.
template <class Test>
void erase_while(std::map<StreamId, u64>& frontier, const Test& test) {
  while (!frontier.empty() && test(Work{frontier.begin()->first, frontier.begin()->second}))
    frontier.erase(frontier.begin());
}

}  // namespace

void DeviceHistory::begin_turn() {
  ++turn_;
  ++epoch_;
  if (!frontier_.empty()) {
    erase_while(frontier_, [&](Work work) { return order_.is_settled(work); });
    if (frontier_.empty() && under_way_.empty()) clear();
  }
  erase_while(frontier_, [&](Work work) { return order_.order_of(work) == Order::before; });
  has_concurrent_work_ = !frontier_.empty();
  if (has_concurrent_work_) log.transcribe_all();
  const Work own = order_.current()->work;
  frontier_[own.stream] = std::max(frontier_[own.stream], own.number);
}

void DeviceHistory::clear() {
  drop_links();
  log.clear();
  accesses.clear();
  crowded_lines.clear();
  transfers.clear();
  launches_.clear();
  launches_at_next_sweep_ = shadow_at_last_sweep_ = 0;
  next_workgroup_ = 0;
}

void DeviceHistory::drop_links() {
  for (const PastLaunch* launch : with_links_) launch->is_heard_as_whole = true;
  with_links_.clear();
  acquirers_.clear();
  flag_log.clear();
  flags.clear();
  links.clear();
}

// A program that never waits would otherwise keep a record of every launch.
void DeviceHistory::drop_launches_without_accesses() {
  drop_links();
  log.transcribe_all();
  std::unordered_set<const PastLaunch*> used;
  std::size_t entries = 0;
  const PastLaunch* latest = nullptr;
  const auto keep = [&](const Stamp& stamp) {
    ++entries;
    if (latest == nullptr || !latest->holds(stamp)) used.insert(latest = &launch_of(stamp));
  };
  accesses.for_each([&](const AccessEntry& entry) { keep(entry.stamp); });
  crowded_lines.for_each(keep);
  std::erase_if(launches_, [&](const auto& launch) { return !used.contains(launch.get()); });
  launches_at_next_sweep_ = 2 * launches_.size() + entries / 16;
}

void DeviceHistory::begin_launch(const wave::PreparedLaunch& launch) {
  transfers.close();
  begin_turn();
  const wave::Dim3 grid = workgroups_of(launch);
  if (next_workgroup_ != 0 && next_workgroup_ + grid.volume() > std::numeric_limits<u32>::max()) {
    if (!under_way_.empty()) throw Unsupported("over 2^32 workgroups run while one launch waits");
    clear();
  }
  if (under_way_.empty()) {
    if (launches_.size() >= launches_at_next_sweep_ + kLaunchesBeforeSweep)
      drop_launches_without_accesses();
    else if (!has_concurrent_work_ || links.arena.bytes_taken() > kMostKeptLinkBytes)
      drop_links();
    if (accesses.bytes_taken() > 2 * shadow_at_last_sweep_ + kShadowGrowthBeforeSweep) {
      accesses.compact([](const AccessEntry& entry) { return entry.stamp.style.generation != 0; });
      shadow_at_last_sweep_ = accesses.bytes_taken();
    }
  }

  PastLaunch& added = *launches_.emplace_back(std::make_unique<PastLaunch>());
  added.first_workgroup = static_cast<u32>(next_workgroup_);
  added.grid = grid;
  added.entry = launch.entry;
  added.number = ++launches_begun_;
  added.device = launch.device;
  added.mark = order_.current();
  next_workgroup_ += grid.volume();
  with_links_.push_back(&added);
  links.add_launch(added.first_workgroup, grid.volume());
  running_ = &under_way_[launch.dispatch_id];
  running_->launch = &added;
  if (!has_concurrent_work_ && under_way_.size() == 1) {
    log.open(added);
    flag_log.open();
  }
}

void DeviceHistory::resume_launch(const wave::PreparedLaunch& launch) {
  transfers.close();
  begin_turn();
  running_ = &under_way_.at(launch.dispatch_id);
}

void DeviceHistory::end_launch(const wave::PreparedLaunch& launch) {
  const auto ended = under_way_.find(launch.dispatch_id);
  PastLaunch& own = *ended->second.launch;
  own.is_under_way = false;
  log.close();
  if (!ended->second.acquired.empty()) {
    own_links_.begin(own.first_workgroup);
    for (const Link* link : ended->second.acquired | std::views::values)
      own.acquired = own_links_.join(link, own.acquired);
    acquirers_.push_back(&own);
  }
  under_way_.erase(ended);
  running_ = nullptr;
}

const PastLaunch& DeviceHistory::launch_of(const Stamp& stamp) const {
  return **std::prev(
      std::ranges::upper_bound(launches_, stamp.workgroup, {}, &PastLaunch::first_workgroup));
}

Order DeviceHistory::order_of(const PastLaunch& launch) const {
  constexpr u64 kOrders = 4;
  const u64 epoch = epoch_.load(std::memory_order_acquire);
  const u64 known = launch.order_and_epoch.load(std::memory_order_relaxed);
  if (known / kOrders == epoch) return static_cast<Order>(known % kOrders);
  const Order order = order_.order_of(launch.mark->work);
  launch.order_and_epoch.store(epoch * kOrders + static_cast<u64>(order),
                               std::memory_order_relaxed);
  return order;
}

// Once in each turn, since that launch may have heard from others while this one was suspended.
void DeviceHistory::hear_from(const PastLaunch& launch) {
  if (launch.heard_in_turn.load(std::memory_order_acquire) == turn_) return;
  order_.hear_from(*launch.mark);
  ++epoch_;
  if (running_ != nullptr) running_->has_heard = true;
  launch.heard_in_turn.store(turn_, std::memory_order_release);
}

void DeviceHistory::hear_from(const Transfer& transfer) {
  order_.hear_from(*transfer.mark);
  ++epoch_;
}

// For a reader that is no wave, and so cannot hold links.
void DeviceHistory::hear_all_of(const PastLaunch& launch) {
  launch.is_heard_as_whole = true;
  order_.hear_from(*launch.mark);
  ++epoch_;
}

void DeviceHistory::note_acquired(const FlagEntry& flag) {
  if (!running_->has_heard.load(std::memory_order_relaxed)) return;
  const std::scoped_lock lock(acquiring_);
  running_->acquired[&flag] = flag.link;
}

bool DeviceHistory::was_acquired_before(Links& searcher, const PastLaunch& launch,
                                        const Stamp& access) const {
  const Links::Question question{access, false, needs_write_back(setup_.target, access), false};
  for (const PastLaunch* acquirer : acquirers_ | std::views::reverse) {
    if (order_of(*acquirer) == Order::before &&
        acquirer->mark->order_of(launch.mark->work) == Order::signalled &&
        searcher.knows(acquirer->acquired, question))
      return true;
  }
  return false;
}

// Calls visit(stamp, address) for the kernels' accesses to the range, with the first byte of each.
template <class Visit>
void DeviceHistory::for_each_access(const memory::Allocation& allocation, u64 address, u64 bytes,
                                    bool with_reads, const Visit& visit) {
  const auto* slots = accesses.find(allocation);
  if (slots == nullptr) return;
  const u64 end = address - allocation.address + bytes;
  for (u64 at = address - allocation.address; at < end; at += kLineBytes - at % kLineBytes) {
    const auto* page = slots[at / kLineBytes / kPageLines].load();
    if (page == nullptr) {
      at |= kLineBytes * kPageLines - 1;
      continue;
    }
    const u64 line = allocation.address + at - at % kLineBytes;
    const u64 wanted = bytes_in_line(at, end - at);
    const auto meet = [&](const AccessEntry& entry) {
      if ((entry.bytes & wanted) != 0 && (with_reads || entry.stamp.style.kind != AccessKind::read))
        visit(entry.stamp, line + static_cast<u64>(std::countr_zero(entry.bytes & wanted)));
      return false;
    };
    for (const AccessEntry* entry = page->lines[at / kLineBytes % kPageLines]; entry != nullptr;
         entry = entry->next)
      meet(*entry);
    if (crowded_lines.is_empty()) continue;
    crowded_lines.meet(line, wanted, AccessKind::atomic, meet);
    if (with_reads) crowded_lines.meet(line, wanted, AccessKind::read, meet);
  }
}

void DeviceHistory::host_access(AccessKind kind, u64 address, u64 bytes, std::string_view call) {
  const memory::Allocation* allocation = setup_.memory.find(address);
  if (allocation == nullptr || bytes == 0) return;
  const Transfer* latest = transfers.latest();
  if (latest != nullptr && latest->mark != order_.current()) transfers.close();
  begin_turn();
  Transfer transfer{address, bytes, kind, order_.current(), std::string(call)};
  if (has_concurrent_work_) {
    transfers.find(kind, address, bytes, [&](const Transfer& other) {
      if (is_concurrent(other))
        report_transfer(setup_.sink, *allocation, transfer,
                        other.first_byte_in(address, bytes).value_or(address), other);
      return false;
    });
    check_against_kernels(*allocation, transfer);
  }
  if (transfers.add_row(transfer, *allocation)) return;
  transfer.path = path_of_call(transfer);
  transfers.add(std::move(transfer));
}

// Tracing the host's stack takes longer than a small copy. So in a long run it is done only while
// another stream has work that is not ordered before this, and a later race is likely.
std::vector<u64> DeviceHistory::path_of_call(const Transfer& transfer) {
  const Transfer* latest = transfers.latest();
  if (latest != nullptr && latest->call == transfer.call) return latest->path;
  if (++host_calls_ > kCallsAlwaysTraced && !has_concurrent_work_) return {Sink::kHost};
  return setup_.sink.host_path();
}

void DeviceHistory::check_against_kernels(const memory::Allocation& allocation,
                                          const Transfer& transfer) {
  const bool writes = transfer.kind != AccessKind::read;
  std::set<std::pair<u64, i32>> reported;  // kernels and their instructions
  own_links_.begin(0);
  const auto meet = [&](const Stamp& stamp, u64 address) {
    const PastLaunch& launch = launch_of(stamp);
    const Order order = order_of(launch);
    if (order == Order::before) return;
    // A copy may set the flag that a kernel is waiting for, or fetch one that it sets.
    const Style style = stamp.style;
    if (writes && style.polls && launch.is_under_way) return;
    if (!writes && transfer.bytes <= Race::kWidestFlag && style.declared >= Scope::device &&
        launch.is_under_way)
      return hear_all_of(launch);
    if (order == Order::signalled &&
        (!launch.has_links() || was_acquired_before(own_links_, launch, stamp)))
      return;
    if (reported.emplace(launch.entry, stamp.code).second)
      report_transfer(setup_.sink, allocation, transfer, address, *this, stamp);
  };
  for_each_access(allocation, transfer.address, transfer.bytes, writes, meet);
}

void DeviceHistory::value_awaited(u64 address, u64 bytes) {
  const memory::Allocation* allocation = setup_.memory.find(address);
  if (allocation == nullptr) return;
  ++turn_;
  log.transcribe_all();
  transfers.close();
  transfers.find(AccessKind::read, address, bytes, [&](const Transfer& writer) {
    if (is_concurrent(writer)) hear_from(writer);
    return false;
  });
  ++epoch_;
  for_each_access(*allocation, address, bytes, false, [&](const Stamp& stamp, u64) {
    if (order_of(launch_of(stamp)) != Order::before) hear_all_of(launch_of(stamp));
  });
}

void DeviceHistory::forget(u64 allocation_address) {
  ++turn_;
  log.forget(allocation_address);
  accesses.forget(allocation_address);
  flag_log.forget(allocation_address);
  flags.forget(allocation_address);
  const memory::Allocation* allocation = setup_.memory.starting_at(allocation_address);
  if (allocation == nullptr) return;
  crowded_lines.forget(allocation->address, allocation->size);
  transfers.forget(*allocation);
}

}  // namespace wavecheck::check::race
