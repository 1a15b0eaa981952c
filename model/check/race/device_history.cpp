#include "model/check/race/device_history.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "model/check/race/race.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check::race {
namespace {

// A program that never waits cannot make the history grow beyond these.
constexpr std::size_t kMostLaunches = 4096;
constexpr std::size_t kMostTransfers = 4096;  // for each stream
constexpr u64 kCallsAlwaysTraced = 1000;

bool conflicts(const Transfer& transfer, AccessKind kind, u64 address, u64 bytes) {
  return (transfer.kind != AccessKind::read || kind != AccessKind::read) &&
         transfer.first_byte_in(address, bytes).has_value();
}

}  // namespace

bool Transfer::add_row(const Transfer& row) {
  if (row.work.number != work.number || row.kind != kind || row.width != width ||
      row.address < address + bytes || row.call != call)
    return false;
  if (rows == 1) {
    pitch = row.address - address;
  } else if (row.address != row_at(rows)) {
    if (rows > rows_in_slice) return false;
    rows_in_slice = rows;
    slice_pitch = row.address - address;
  }
  ++rows;
  bytes = row.address + width - address;
  return true;
}

std::optional<u64> Transfer::first_byte_in(u64 start, u64 count) const {
  if (start + count <= address || address + bytes <= start) return std::nullopt;
  if (start <= address) return address;
  const u64 offset = start - address;
  u64 row = offset / slice_pitch * rows_in_slice +
            std::min(offset % slice_pitch / pitch, rows_in_slice - 1);
  if (row_at(row) + width <= start) ++row;
  if (row_at(row) >= start + count) return std::nullopt;
  return std::max(start, row_at(row));
}

void DeviceHistory::drop_finished_work() {
  std::erase_if(latest_launches_, [&](const auto& latest) {
    return streams_.is_finished({latest.first, latest.second});
  });
  for (auto& [stream, transfers] : transfers_)
    while (!transfers.empty() && streams_.is_finished(transfers.front().work))
      transfers.pop_front();
  std::erase_if(transfers_, [](const auto& stream) { return stream.second.empty(); });
}

bool DeviceHistory::follows_all_launches() const {
  return std::ranges::all_of(latest_launches_, [&](const auto& latest) {
    return streams_.is_before_current({latest.first, latest.second});
  });
}

bool DeviceHistory::find_concurrent_launches() {
  if (follows_all_launches()) return false;
  for (PastLaunch& launch : launches_)
    launch.concurrent.store(!streams_.is_before_current(launch.work), std::memory_order_relaxed);
  return true;
}

template <class Visit>
void DeviceHistory::for_each_concurrent_transfer(Visit visit) const {
  for (const auto& [stream, transfers] : transfers_)
    for (auto at = transfers.rbegin();
         at != transfers.rend() && !streams_.is_before_current(at->work); ++at)
      visit(*at);
}

void DeviceHistory::begin_launch(const wave::PreparedLaunch& launch) {
  ++launch_number_;
  drop_finished_work();
  const wave::Dim3 grid = workgroups_of(launch);
  if (latest_launches_.empty() || launches_.size() == kMostLaunches ||
      next_workgroup_ + grid.volume() > std::numeric_limits<u32>::max()) {
    accesses.clear();
    launches_.clear();
    latest_launches_.clear();
    next_workgroup_ = 0;
  }
  flags.clear();
  links.clear();
  links.add_launch(static_cast<u32>(next_workgroup_), grid.volume());
  grid_barriers.clear();

  has_concurrent_launches_ = find_concurrent_launches();
  PastLaunch& added = launches_.emplace_back();
  added.first_workgroup = static_cast<u32>(next_workgroup_);
  added.grid = grid;
  added.entry = launch.entry;
  added.work = streams_.current();
  next_workgroup_ += grid.volume();
  latest_launches_[added.work.stream] = added.work.number;

  concurrent_transfers_.clear();
  for_each_concurrent_transfer(
      [&](const Transfer& transfer) { concurrent_transfers_.push_back(&transfer); });
  std::ranges::sort(concurrent_transfers_, {}, &Transfer::address);
  furthest_ends_.clear();
  u64 end = 0;
  for (const Transfer* transfer : concurrent_transfers_)
    furthest_ends_.push_back(end = std::max(end, transfer->address + transfer->bytes));
}

const PastLaunch& DeviceHistory::launch_of(const Stamp& stamp) const {
  return *std::prev(
      std::ranges::upper_bound(launches_, stamp.workgroup, {}, &PastLaunch::first_workgroup));
}

const Transfer* DeviceHistory::conflicting_transfer(AccessKind kind, u64 address, u64 bytes) const {
  for (auto i = static_cast<std::size_t>(std::ranges::upper_bound(furthest_ends_, address) -
                                         furthest_ends_.begin());
       i < concurrent_transfers_.size() && concurrent_transfers_[i]->address < address + bytes; ++i)
    if (conflicts(*concurrent_transfers_[i], kind, address, bytes)) return concurrent_transfers_[i];
  return nullptr;
}

void DeviceHistory::host_access(AccessKind kind, u64 address, u64 bytes, std::string_view call) {
  const memory::Allocation* allocation = setup_.memory.find(address);
  if (allocation == nullptr || bytes == 0) return;
  drop_finished_work();
  Transfer transfer{address, bytes, kind, streams_.current(), std::string(call)};
  for_each_concurrent_transfer([&](const Transfer& other) {
    if (!conflicts(other, kind, address, bytes)) return;
    report_transfer(setup_.sink, *allocation, transfer,
                    other.first_byte_in(address, bytes).value_or(address), other);
  });
  if (find_concurrent_launches()) check_against_kernels(*allocation, transfer);
  std::deque<Transfer>& own = transfers_[transfer.work.stream];
  // The rows of a 2D copy's source and destination come alternately, so look at the last two.
  for (std::size_t back = 1; back <= std::min<std::size_t>(own.size(), 2); ++back) {
    Transfer& earlier = own[own.size() - back];
    if (allocation->holds(earlier.address, 1) && earlier.add_row(transfer)) return;
  }
  if (own.size() == kMostTransfers) own.pop_front();
  transfer.path = path_of_call(own, transfer);
  own.push_back(std::move(transfer));
}

// Tracing the host's stack takes longer than a small copy. So in a long run it is done only while
// another stream has work that is not ordered before this, and a later race is likely.
std::vector<u64> DeviceHistory::path_of_call(const std::deque<Transfer>& own,
                                             const Transfer& transfer) {
  if (!own.empty() && own.back().work.number == transfer.work.number &&
      own.back().call == transfer.call)
    return own.back().path;
  bool others_are_busy = !follows_all_launches();
  for_each_concurrent_transfer([&](const Transfer&) { others_are_busy = true; });
  if (++host_calls_ > kCallsAlwaysTraced && !others_are_busy) return {Sink::kHost};
  return setup_.sink.host_path();
}

void DeviceHistory::check_against_kernels(const memory::Allocation& allocation,
                                          const Transfer& transfer) {
  const auto* slots = accesses.find(allocation);
  if (slots == nullptr) return;
  std::vector<std::pair<u64, i32>> reported;  // kernels and their instructions
  const u64 end = transfer.address - allocation.address + transfer.bytes;
  for (u64 at = transfer.address - allocation.address; at < end;
       at += kLineBytes - at % kLineBytes) {
    const auto* page = slots[at / kLineBytes / kPageLines].load();
    if (page == nullptr) continue;
    for (const AccessEntry* entry = page->lines[at / kLineBytes % kPageLines]; entry != nullptr;
         entry = entry->next) {
      const u64 both = entry->bytes & bytes_in_line(at, end - at);
      const Stamp& stamp = entry->stamp;
      if (both == 0 || (transfer.kind == AccessKind::read && stamp.style.kind == AccessKind::read))
        continue;
      const PastLaunch& launch = launch_of(stamp);
      const std::pair code(launch.entry, stamp.code);
      if (!launch.concurrent || std::ranges::count(reported, code) != 0) continue;
      reported.push_back(code);
      report_transfer(
          setup_.sink, allocation, transfer,
          allocation.address + at - at % kLineBytes + static_cast<u64>(std::countr_zero(both)),
          *this, stamp);
    }
  }
}

void DeviceHistory::forget(u64 allocation_address) {
  accesses.forget(allocation_address);
  const memory::Allocation* allocation = setup_.memory.starting_at(allocation_address);
  if (allocation == nullptr) return;
  for (auto& [stream, transfers] : transfers_)
    std::erase_if(transfers,
                  [&](const Transfer& transfer) { return allocation->holds(transfer.address, 1); });
}

}  // namespace wavecheck::check::race
