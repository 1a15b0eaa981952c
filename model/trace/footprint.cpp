#include "model/trace/footprint.hpp"

#include <algorithm>
#include <functional>

#include "model/saved/replay.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::trace {
namespace {

// Beyond this many, more of those that touch one element add nothing to a picture.
constexpr std::size_t kMostTouchers = 1024;

// Hands each access of a replay to a function, until that asks for its workgroup to be the last.
class AccessWatcher : public wave::Observer {
 public:
  struct IsDone {};
  using Visit = std::function<bool(const wave::Site&, const wave::Access&)>;

  explicit AccessWatcher(Visit visit) : visit_(std::move(visit)) {}

  static void run(saved::Replay& replay) {
    try {
      replay.run();
    } catch (const IsDone&) {  // NOLINT(bugprone-empty-catch): it has seen enough
    }
  }

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    if (!operation.effects.memory.is_access()) return nullptr;
    auto note = std::make_unique<wave::Note>();
    note->accesses = true;
    return note;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(visit_);
  }

 private:
  class Follower : public wave::WorkgroupObserver {
   public:
    explicit Follower(const Visit& visit) : visit_(visit) {}

    void access(const wave::Site& site, const wave::Note&, const wave::Access& access) override {
      is_last_ |= visit_(site, access);
    }
    void ends() override {
      if (is_last_) throw IsDone{};
    }

   private:
    const Visit& visit_;
    bool is_last_ = false;
  };

  Visit visit_;
};

bool counts(const wave::Access& access, bool of_reads) {
  return access.space == wave::Space::global &&
         access.kind != (of_reads ? wave::AccessKind::write : wave::AccessKind::read);
}

}  // namespace

Footprint footprint_of(const saved::Launch& launch, const Tile& tile, bool of_reads) {
  Footprint footprint;
  footprint.touchers.resize(tile.rows * tile.columns);
  const u64 span = ((tile.rows - 1) * tile.stride + tile.columns) * tile.element_bytes;
  const auto add = [&](u64 element, const Toucher& toucher) {
    if (element % tile.stride >= tile.columns) return;
    auto& touchers =
        footprint.touchers[element / tile.stride * tile.columns + element % tile.stride];
    if (touchers.size() < kMostTouchers && std::ranges::find(touchers, toucher) == touchers.end())
      touchers.push_back(toucher);
  };
  AccessWatcher watcher([&](const wave::Site& site, const wave::Access& access) {
    wave::for_each_lane(counts(access, of_reads) ? access.lanes : 0, [&](u32 lane) {
      const u64 address = access.base + access.offsets[lane];
      const u64 end = std::min(address + access.bytes, tile.address + span);
      if (end <= std::max(address, tile.address)) return;
      for (u64 element = (std::max(address, tile.address) - tile.address) / tile.element_bytes;
           tile.address + element * tile.element_bytes < end; ++element)
        add(element, {workgroup_of(site.wave), site.wave.wave, lane});
    });
    return false;
  });
  saved::Replay replay(launch, saved::Replay::watched_by(watcher));
  AccessWatcher::run(replay);
  footprint.wave_size = replay.kernel().descriptor.wave_size();
  footprint.waves = static_cast<u32>((launch.shape.workgroup.volume() + footprint.wave_size - 1) /
                                     footprint.wave_size);
  return footprint;
}

std::map<u64, u64> first_workgroups_bytes(const saved::Launch& launch, const saved::Buffer& buffer,
                                          bool of_reads) {
  std::optional<Workgroup> first;
  std::map<u64, u64> pieces;
  AccessWatcher watcher([&](const wave::Site& site, const wave::Access& access) {
    if (!counts(access, of_reads) || !buffer.holds(access.allocation->address)) return false;
    if (!first) first = workgroup_of(site.wave);
    if (*first != workgroup_of(site.wave)) return false;
    wave::for_each_lane(access.lanes, [&](u32 lane) {
      const u64 address = access.base + access.offsets[lane];
      pieces[address] = std::max(pieces[address], address + access.bytes);
    });
    return true;
  });
  saved::Replay replay(launch, saved::Replay::watched_by(watcher));
  AccessWatcher::run(replay);

  std::map<u64, u64> runs;
  for (const auto& [begin, end] : pieces) {
    if (runs.empty() || begin > runs.rbegin()->second)
      runs.emplace(begin, end);
    else
      runs.rbegin()->second = std::max(runs.rbegin()->second, end);
  }
  return runs;
}

std::vector<LdsUse> lds_uses_of(const saved::Launch& launch, const finding::Filter& filter) {
  std::optional<Workgroup> first;
  std::map<std::vector<u64>, LdsUse> uses;
  AccessWatcher watcher([&](const wave::Site& site, const wave::Access& access) {
    if (access.space != wave::Space::lds || site.operation.effects.memory.is_transfer())
      return false;
    if (!first) first = workgroup_of(site.wave);
    if (*first != workgroup_of(site.wave)) return false;
    LdsUse& use = uses[site.path()];
    use.writes = access.kind != wave::AccessKind::read;
    use.bytes = std::max(use.bytes, access.bytes);
    std::vector<i64> addresses(wave::kMaxLanes, -1);
    wave::for_each_lane(access.lanes, [&](u32 lane) {
      addresses[lane] = static_cast<i64>(access.base + access.offsets[lane]);
    });
    ++use.patterns[addresses];
    return true;
  });
  saved::Replay replay(launch, saved::Replay::watched_by(watcher, filter));
  AccessWatcher::run(replay);

  std::vector<LdsUse> located;
  for (auto& [path, use] : uses) {
    use.location = replay.locate(path);
    located.push_back(std::move(use));
  }
  return located;
}

}  // namespace wavecheck::trace
