// The part of GlobalHistory that judges an access against other launches, and against copies.
#include <algorithm>
#include <utility>

#include "model/check/race/global/global_history.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {
namespace {

// As if it had the system's scope, where that of a device is enough.
Style widened(Style style, bool needs_system_scope) {
  if (needs_system_scope) return style;
  if (style.reach == Scope::device) style.reach = Scope::system;
  if (style.declared == Scope::device) style.declared = Scope::system;
  return style;
}

}  // namespace

// Between two GPUs, the one that holds the memory is coherent with it as it is.
bool GlobalHistory::needs_system_scope(const Current& current, const PastLaunch& other,
                                       const PastLaunch& accessor) const {
  return other.device != device_.running().device && device_.shows_system_scope() &&
         accessor.device != current.access.allocation->device;
}

GlobalHistory::Fate GlobalHistory::meet_other_launch(const Current& current, Line& line,
                                                     const Stamp& other, u64 bytes) {
  const Style style = current.stamp.style;
  const Fate if_ordered =
      replaces_in_other_launch(style, other.style) ? Fate::replaced : Fate::stays;
  if (!device_.has_concurrent_work()) return if_ordered;
  const PastLaunch& launch = device_.launch_of(other);
  const Order order = device_.order_of(launch);
  if (order == Order::before) return if_ordered;

  const Conflict in_device = conflict_of(style, other.style, Scope::device);
  const Conflict conflict =
      conflict_of(widened(style, needs_system_scope(current, launch, device_.running())),
                  widened(other.style, needs_system_scope(current, launch, launch)), Scope::system);
  const bool reads_flag = in_device == Conflict::none && current.note.acquires_globally &&
                          other.style.kind != AccessKind::read;
  if (reads_flag) device_.hear_from(launch);
  if (conflict == Conflict::none) {
    if (reads_flag) return if_ordered;
    if (may_settle(other.style)) ++line.in_other_streams;
    return Fate::stays;
  }

  std::optional<Gap> gap = in_device == Conflict::none ? Gap::devices_scope : Gap::streams;
  if (order == Order::signalled && !reads_flag) gap = gap_to_signalled(current, launch, other);
  if (!gap) return if_ordered;
  report_conflict(current, line, other, bytes, conflict, *gap);
  return Fate::stays;
}

// The current work has read a flag of that launch, or follows work that has. Returns what is still
// missing between the two accesses.
std::optional<Gap> GlobalHistory::gap_to_signalled(const Current& current, const PastLaunch& launch,
                                                   const Stamp& other) {
  const Style style = current.stamp.style;
  const u32 wave = current.stamp.wave;
  if (other.style.kind != AccessKind::read && other.style.reach < Scope::system &&
      launch.write_back_scope == Scope::device && needs_system_scope(current, launch, launch))
    return Gap::devices_scope;
  if (!launch.has_links()) return std::nullopt;
  if (order_.comes_after(wave, other)) {
    if (style.kind != AccessKind::read) return std::nullopt;
    const bool is_narrow = style.reach < Scope::system &&
                           flags_.use().of_invalidations == Scope::device &&
                           needs_system_scope(current, launch, device_.running());
    if (!is_narrow && order_.sees(wave, other, style.reach)) return std::nullopt;
    if (!device_.was_acquired_before(order_.links(), launch, other))
      return is_narrow ? Gap::devices_scope : Gap::streams_acquire;
  } else if (!device_.was_acquired_before(order_.links(), launch, other)) {
    return Gap::streams_release;
  }
  return std::nullopt;
}

void GlobalHistory::set_crowd_aside(const Current& current, const Line& line) {
  for (AccessEntry** link = &line.head; *link != nullptr;) {
    const AccessEntry& entry = **link;
    if (!may_settle(entry.stamp.style) || device_.running().holds(entry.stamp)) {
      link = &(*link)->next;
      continue;
    }
    device_.crowded_lines.add(current.line_address(line.number), entry,
                              device_.launch_of(entry.stamp).mark->work);
    remove_bytes(accesses_, *link, kWholeLine);
  }
}

void GlobalHistory::meet_crowd(const Current& current, Line& line) {
  const Style style = current.stamp.style;
  for (const AccessKind kind : {AccessKind::read, AccessKind::atomic}) {
    const bool may_read_flag = kind == AccessKind::atomic && current.note.acquires_globally;
    if (style.kind == kind && (kind == AccessKind::read || may_settle(style)) && !may_read_flag)
      continue;
    device_.crowded_lines.meet(
        current.line_address(line.number), line.bytes, kind,
        [&](const AccessEntry& entry) { return meet(current, line, entry) != Fate::stays; });
  }
}

// False only if none can conflict. It looks at a few, so that its cost is bounded.
bool GlobalHistory::may_meet_transfers(const memory::Allocation& allocation) {
  constexpr int kMostLooks = 16;
  auto& [known, may] = with_transfers_[(allocation.address >> 12) % with_transfers_.size()];
  if (std::exchange(known, &allocation) == &allocation) return may;
  int looks = 0;
  return may = device_.transfers.find(AccessKind::write, allocation.address, allocation.size,
                                      [&](const Transfer& each) {
                                        return ++looks > kMostLooks || device_.is_concurrent(each);
                                      });
}

void GlobalHistory::check_transfers(const Current& current) {
  const wave::Access& access = current.access;
  if (!may_meet_transfers(*access.allocation)) return;
  const Transfer* transfer = nullptr;
  const Transfers::Visit is_concurrent = [&](const Transfer& each) {
    return device_.is_concurrent(*(transfer = &each));
  };
  u32 lowest = ~0U, highest = 0;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    lowest = std::min(lowest, access.offsets[lane]);
    highest = std::max(highest, access.offsets[lane]);
  });
  if (!device_.transfers.find(access.kind, access.base + lowest,
                              u64{highest} - lowest + access.bytes, is_concurrent))
    return;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    const u64 address = access.base + access.offsets[lane];
    if (!device_.transfers.find(access.kind, address, access.bytes, is_concurrent)) return;
    // A kernel may wait for a flag that a copy sets.
    if (current.stamp.style.polls) return device_.hear_from(*transfer);
    reporter_.report(current.site, {.kind = access.kind,
                                    .bytes = access.bytes,
                                    .lanes = wave::lane_bit(lane),
                                    .allocation = access.allocation,
                                    .offset = address - access.allocation->address,
                                    .gap = Gap::streams,
                                    .other = Stamp{.style = Style{.kind = transfer->kind}},
                                    .transfer = transfer});
  });
}

}  // namespace wavecheck::check::race
