#include "model/check/race/reporter.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/check/common/access.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {
namespace {

using finding::Kind;

// All that tells the race from others of the same later instruction.
u64 variety_of(const Race& race, u64 other_entry) {
  const u64 buffer = race.allocation != nullptr ? race.allocation->address : 0;
  const auto kind = static_cast<u64>(race.kind),
             other_kind = static_cast<u64>(race.other.style.kind);
  if (race.dispute) return check::variety_of({buffer}, race.dispute->path);
  if (race.transfer != nullptr)
    return check::variety_of(
        {buffer, kind, other_kind, std::hash<std::string>()(race.transfer->call)},
        race.transfer->path);
  return check::variety_of(
      {buffer, kind, other_kind, other_entry, static_cast<u64>(race.other.code)});
}

u64 pair_of(const Race& race, const wave::Operation& operation, std::span<const u64> calls) {
  return check::variety_of(
      {variety_of(race, 0), static_cast<u64>(race.conflict), operation.address}, calls);
}

// As much of it as a finding needs.
std::unique_ptr<const memory::Allocation> copy_of(const memory::Allocation* allocation) {
  if (allocation == nullptr) return nullptr;
  return std::make_unique<const memory::Allocation>(memory::Allocation{
      allocation->address, allocation->size, allocation->kind, allocation->name});
}

bool is_between_waves(const Race& race) { return race.transfer == nullptr && !race.dispute; }

}  // namespace

Kind Outlet::kind_of(const Race& race) const {
  if (race.conflict == Conflict::rounding) return Kind::nondeterministic;
  if (race.conflict == Conflict::race_unless_same_value) return Kind::same_value_race;
  if (race.allocation != nullptr) return Kind::global_race;
  const bool unfinished_transfer = race.gap == Gap::wait && race.other.channel >= channel::kLdsFill;
  return unfinished_transfer && setup.selection.contains(Kind::missing_wait) ? Kind::missing_wait
                                                                             : Kind::lds_race;
}

bool Outlet::send(const wave::Site& site, const Race& race) const {
  const auto describe = [&] {
    Sink::Description description = description_of(setup.target, device, race);
    if (race.dispute) {
      const wave::Space space = race.allocation != nullptr ? wave::Space::global : wave::Space::lds;
      const u64 start = race.allocation != nullptr ? race.allocation->address : 0;
      description.remarks.push_back(
          {site.path(), "the value that won is read here",
           access_at(race.kind, space, race.allocation, start + race.offset, race.bytes)});
    }
    const bool reads = race.kind == AccessKind::read;
    if (!reads && (!is_between_waves(race) || race.other.style.kind != AccessKind::read ||
                   is_between_streams(race.gap)))
      return description;
    std::vector<u64> path = reads ? site.path() : device.path_of(race.other);
    const wave::Operation* load = reads ? &site.operation : loads.operation_at(path[0]);
    if (load != nullptr && load->effects.memory.role == MemoryEffect::Role::load)
      description.wrong_value = {load, std::move(path)};
    return description;
  };
  return setup.sink.report(
      {.kind = kind_of(race),
       .site = site,
       .lanes = race.lanes,
       .variety =
           variety_of(race, is_between_waves(race) ? device.launch_of(race.other).entry : 0)},
      std::cref(describe));
}

bool Outlet::send_if_in_doubt(const wave::Site& site, const Race& race) const {
  if (race.reading_lanes != 0) return false;
  const auto describe = [&] {
    Sink::Description description = description_of(setup.target, device, race);
    description.remarks[0].message +=
        " (that value is not used, but these bytes had other reads: if none of those is used, this "
        "is no fault)";
    description.symptom = finding::Symptom::use_unknown;
    description.yields_to_others = true;
    return description;
  };
  setup.sink.report({.kind = kind_of(race),
                     .site = site,
                     .lanes = race.lanes,
                     .variety = ~variety_of(race, device.launch_of(race.other).entry)},
                    std::cref(describe));
  return true;
}

bool Outlet::is_used(const Reader& reader, const WorkgroupActivity* activity) const {
  return activity == nullptr || activity->empty() ||
         (loads.used_lanes(reader.load, &(*activity)[reader.wave]) & reader.lanes) != 0;
}

bool Outlet::settle(const PendingRaces::Pending& pending, const WorkgroupActivity* activity) const {
  const wave::Site site{pending.wave, *pending.operation, pending.calls};
  if (!is_used(pending.reader, activity)) {
    send_if_in_doubt(site, pending.race);
    return false;
  }
  for (u64 i = 0; i < pending.times; ++i) send(site, pending.race);
  return true;
}

void Reporter::begin_launch(PendingRaces& pending, u64 entry) {
  pending_ = &pending;
  if (std::exchange(entry_, entry) != entry) {
    for (Activity& wave : *activity_) {
      wave.clear();
      wave.drop_spare_entries();
    }
  }
  last_kept_ = nullptr;
  if (!harmful_.empty()) harmful_.clear();
}

void Reporter::begin(u32 workgroup, u32 waves) {
  workgroup_ = workgroup;
  activity_->resize(waves);
  for (Activity& wave : *activity_) wave.clear();
}

void Reporter::end() {
  if (last_kept_ == nullptr || (!last_kept_->empty() && *last_kept_ != *activity_))
    last_kept_ = pending_->keep(*activity_);
  PendingRaces::OfWorkgroup own = pending_->end(workgroup_, last_kept_);
  if (own.races.empty()) return;
  // In the order in which they were met, so that a finding is about its first occurrence.
  std::vector<PendingRaces::Pending*> races;
  races.reserve(own.races.size());
  for (auto& [key, pending] : own.races) races.push_back(&pending);
  std::ranges::sort(races, {}, &PendingRaces::Pending::position);
  for (PendingRaces::Pending* pending : races) {
    if (outlet_.settle(*pending, activity_.get()))
      harmful_.insert(pair_of(pending->race, *pending->operation, pending->calls));
  }
}

LaneMask Reporter::lanes_of(const Stamp& read, u64 line, u64 bytes) const {
  if (read.has_lanes == 0) return Race::kAnyLane;
  const u64 size = note_on(*outlet_.loads.operation_at({entry_, read.code}))->lane_bytes;
  LaneMask lanes = 0;
  for (; bytes != 0; bytes &= bytes - 1) {
    const u64 element = (line * kLineBytes + static_cast<u64>(std::countr_zero(bytes))) / size;
    lanes |= wave::lane_bit((element - read.first_element) % wave::kMaxLanes);
  }
  return lanes;
}

// Empty unless one of the two is a read whose use can be followed.
std::optional<Reader> Reporter::reader_of(const wave::Site& site, const Race& race) {
  if (race.transfer != nullptr || is_between_streams(race.gap)) return std::nullopt;
  const LaneMask lanes = race.reading_lanes != 0 ? race.reading_lanes : Race::kAnyLane;
  if (race.kind == AccessKind::read || race.dispute)
    return Reader{workgroup_, site.wave.wave, {entry_, code_of(site)}, lanes};
  const Stamp& other = race.other;
  if (other.style.kind != AccessKind::read) return std::nullopt;
  return Reader{other.workgroup, other.wave, {entry_, other.code}, lanes};
}

Reporter::Verdict Reporter::report(const wave::Site& site, const Race& race) {
  if ((race.lanes & excused_) != 0 && is_between_waves(race) &&
      race.other.style.kind == AccessKind::write) {
    contested_ |= race.lanes & excused_;
    Race rest = race;
    rest.lanes &= ~excused_;
    return rest.lanes != 0 ? report(site, rest) : Verdict::hidden;
  }
  if (!outlet_.setup.selection.contains(outlet_.kind_of(race))) return Verdict::hidden;
  const std::optional<Reader> reader = reader_of(site, race);
  return reader ? report_if_used(site, race, *reader) : send(site, race);
}

Reporter::Verdict Reporter::report_if_used(const wave::Site& site, const Race& race,
                                           const Reader& reader) {
  const u64 pair = pair_of(race, site.operation, site.calls);
  if (harmful_.contains(pair) ||
      (outlet_.loads.used_lanes(reader.load, nullptr) & reader.lanes) != 0)
    return send(site, race);
  if (race.allocation != nullptr && !has_pending_global_races()) pending_->has_global_races = true;

  const auto add = [&](PendingRaces::OfWorkgroup& its) {
    if (reader.workgroup == workgroup_) its.activity = activity_;
    PendingRaces::Pending& pending =
        its.races[check::variety_of({pair, reader.wave, race.lanes, race.reading_lanes})];
    if (pending.times++ != 0) return;
    pending = {reader,
               race,
               copy_of(race.allocation),
               site.wave,
               &site.operation,
               {site.calls.begin(), site.calls.end()},
               1,
               its.races.size()};
    pending.race.allocation = pending.allocation.get();
  };
  if (pending_->add(reader.workgroup, std::cref(add))) return Verdict::pending;
  if (!outlet_.is_used(reader, pending_->activity_of_ended(reader.workgroup)))
    return outlet_.send_if_in_doubt(site, race) ? Verdict::pending : Verdict::load_is_unused;
  harmful_.insert(pair);
  return send(site, race);
}

Reporter::Verdict Reporter::send(const wave::Site& site, const Race& race) {
  return outlet_.send(site, race) ? Verdict::shown : Verdict::hidden;
}

}  // namespace wavecheck::check::race
