// Decides which of one workgroup's races do harm, and reports those. Two kinds have to wait for
// their verdict: two stores are harmless if they store the same value, and a load if its value is
// never used.
#pragma once

#include <map>
#include <vector>

#include "model/check/race/load_uses.hpp"
#include "model/check/race/race.hpp"

namespace wavecheck::check::race {

class Reporter {
 public:
  enum class Verdict {
    shown,
    hidden,          // suppressed, or not checked
    load_is_unused,  // so far; the race is reported if its wave goes on to use the value
  };

  Reporter(const CheckerSetup& setup, const DeviceHistory& device, Loads& loads)
      : setup_(setup), device_(device), loads_(loads) {}

  void begin(u32 workgroup, u32 waves);
  // Whether the user might hide one pair of accesses and want to see another.
  [[nodiscard]] bool may_hide_races() const { return setup_.sink.has_own_suppressions(); }

  Verdict report(const wave::Site& site, const Race& race);
  // For two stores. It waits for `finish`, to see if the second changes these bytes after `data`.
  void report_if_changed(const Race& race, const std::byte* data, u64 bytes);
  void finish(const wave::Site& site) {
    if (!suspects_.empty()) judge_suspects(site);
  }
  // For each store and atomic.
  void wave_stores(u32 wave, StoreNumber store, LaneMask lanes) {
    waves_[wave].stores.add(store, lanes);
    if (!waves_[wave].unused.empty()) report_used_loads(waves_[wave]);
  }

 private:
  struct Suspect {
    Race race;
    const std::byte* data;
    u64 bytes;
    std::array<std::byte, kLineBytes> before;
  };
  // A race whose load has not been used yet.
  struct Unused {
    Race race;
    const Load* load;
    wave::WaveId wave;  // this and the next two make the Site of the later access
    const wave::Operation* operation;
    std::vector<u64> calls;
    u64 times = 0;
  };
  struct Wave {
    ExecutedStores stores;
    std::map<u64, Unused> unused;  // by a hash of the two instructions and the lanes
  };

  [[nodiscard]] finding::Kind kind_of(const Race& race) const;
  const Load* load_in(const wave::Site& site, const Race& race);
  bool send(const wave::Site& site, const Race& race);
  void judge_suspects(const wave::Site& site);
  void report_used_loads(Wave& wave);

  CheckerSetup setup_;
  const DeviceHistory& device_;
  Loads& loads_;
  u32 workgroup_ = 0;
  std::vector<Wave> waves_;
  std::vector<Suspect> suspects_;
};

}  // namespace wavecheck::check::race
