#include "model/check/race/reporter.hpp"

#include <bit>
#include <cstring>

#include "model/check/common/access.hpp"

namespace wavecheck::check::race {
namespace {

using finding::Kind;

// All that tells the race from others of the same later instruction.
u64 variety_of(const Race& race, u64 other_entry) {
  const u64 buffer = race.allocation != nullptr ? race.allocation->address : 0;
  const auto kind = static_cast<u64>(race.kind),
             other_kind = static_cast<u64>(race.other.style.kind);
  if (race.transfer != nullptr)
    return check::variety_of(
        {buffer, kind, other_kind, std::hash<std::string>()(race.transfer->call)},
        race.transfer->path);
  return check::variety_of(
      {buffer, kind, other_kind, other_entry, static_cast<u64>(race.other.code)});
}

}  // namespace

void Reporter::begin(u32 workgroup, u32 waves) {
  workgroup_ = workgroup;
  waves_.resize(waves);
  for (Wave& wave : waves_) {
    wave.stores.clear();
    wave.unused.clear();
  }
}

Kind Reporter::kind_of(const Race& race) const {
  if (race.allocation != nullptr) return Kind::global_race;
  const bool unfinished_transfer = race.gap == Gap::wait && race.other.channel >= channel::kLdsFill;
  return unfinished_transfer && setup_.selection.contains(Kind::missing_wait) ? Kind::missing_wait
                                                                              : Kind::lds_race;
}

// Null unless one of the two loads into registers, in this launch.
const Load* Reporter::load_in(const wave::Site& site, const Race& race) {
  if (race.kind == AccessKind::read) return loads_.at(site.operation.address);
  if (race.other.style.kind != AccessKind::read || race.gap == Gap::streams) return nullptr;
  return loads_.at(device_.path_of(race.other)[0]);
}

Reporter::Verdict Reporter::report(const wave::Site& site, const Race& race) {
  if (!setup_.selection.contains(kind_of(race))) return Verdict::hidden;
  // What the waves of other workgroups have stored is not known here.
  const bool within = race.transfer == nullptr && race.other.workgroup == workgroup_;
  const Load* load = within && race.reading_lanes != 0 ? load_in(site, race) : nullptr;
  if (load != nullptr) {
    Wave& reader = waves_[race.kind == AccessKind::read ? site.wave.wave : race.other.wave];
    if (!reader.stores.use(*load, race.reading_lanes)) {
      const u64 key = check::variety_of(
          {variety_of(race, 0), site.operation.address, race.lanes, race.reading_lanes},
          site.calls);
      Unused& unused = reader.unused[key];
      if (unused.times == 0)
        unused = {race, load, site.wave, &site.operation, {site.calls.begin(), site.calls.end()}};
      ++unused.times;
      return Verdict::load_is_unused;
    }
  }
  return send(site, race) ? Verdict::shown : Verdict::hidden;
}

void Reporter::report_used_loads(Wave& wave) {
  std::erase_if(wave.unused, [&](const auto& entry) {
    const Unused& unused = entry.second;
    if (!wave.stores.use(*unused.load, unused.race.reading_lanes)) return false;
    for (u64 i = 0; i < unused.times; ++i)
      send({unused.wave, *unused.operation, unused.calls}, unused.race);
    return true;
  });
}

bool Reporter::send(const wave::Site& site, const Race& race) {
  const bool of_waves = race.transfer == nullptr;
  const auto describe = [&] {
    Sink::Description description = description_of(setup_.target, device_, race,
                                                   of_waves && race.other.workgroup == workgroup_);
    if (const Load* load = load_in(site, race))
      description.wrong_value = {load->operation, race.kind == AccessKind::read
                                                      ? site.path()
                                                      : device_.path_of(race.other)};
    return description;
  };
  return setup_.sink.report(
      {.kind = kind_of(race),
       .site = site,
       .lanes = race.lanes,
       .variety = variety_of(race, of_waves ? device_.launch_of(race.other).entry : 0)},
      std::cref(describe));
}

void Reporter::report_if_changed(const Race& race, const std::byte* data, u64 bytes) {
  Suspect& suspect = suspects_.emplace_back(Suspect{race, data, bytes, {}});
  std::memcpy(suspect.before.data(), data, static_cast<std::size_t>(std::bit_width(bytes)));
}

void Reporter::judge_suspects(const wave::Site& site) {
  const auto has_changed = [](const Suspect& suspect) {
    for (u64 left = suspect.bytes; left != 0; left &= left - 1) {
      const auto byte = static_cast<std::size_t>(std::countr_zero(left));
      if (suspect.data[byte] != suspect.before[byte]) return true;
    }
    return false;
  };
  // Lanes that race with the same earlier store make one report, which is about the lowest.
  std::optional<Race> gathered;
  for (const Suspect& suspect : suspects_) {
    if (!has_changed(suspect)) continue;
    const Race& race = suspect.race;
    if (gathered && gathered->other.code == race.other.code &&
        gathered->other.wave == race.other.wave &&
        gathered->other.workgroup == race.other.workgroup &&
        gathered->allocation == race.allocation) {
      const LaneMask all = gathered->lanes | race.lanes;
      if (std::countr_zero(race.lanes) < std::countr_zero(gathered->lanes)) gathered = race;
      gathered->lanes = all;
      continue;
    }
    if (gathered) report(site, *gathered);
    gathered = race;
  }
  if (gathered) report(site, *gathered);
  suspects_.clear();
}

}  // namespace wavecheck::check::race
