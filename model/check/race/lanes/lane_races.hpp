// Races between the lanes of one store, for one workgroup. Lanes that store different values to one
// place, or that all add to it, make its bytes disputed. A use of disputed bytes is the finding, so
// a slot to which masked lanes send their stores is none.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "model/check/race/lanes/global_disputes.hpp"
#include "model/check/race/lanes/overlaps.hpp"
#include "model/check/race/reporter.hpp"

namespace wavecheck::check::race {

class LaneRaces {
 public:
  LaneRaces(const CheckerSetup& setup, Reporter& reporter, Loads& loads, GlobalDisputes& global)
      : setup_(setup), reporter_(reporter), loads_(loads), global_(global) {}

  void begin(u64 entry, u32 waves, bool has_one_cache);

  void note_exchange(const wave::Site& site) { waves_[site.wave.wave].has_exchanged = true; }
  // What all lanes loaded before a barrier is a snapshot, and they may all store what they make of
  // it.
  void note_barrier(const wave::Site& site) { waves_[site.wave.wave].count = 0; }
  void note_barrier_of_all() {
    for (Wave& wave : waves_) wave.count = 0;
  }

  [[nodiscard]] bool has_disputes_in(wave::Space space) const {
    return !(space == wave::Space::lds ? in_lds_.is_empty() : global_.is_empty());
  }

  // For a load or an atomic. The second is needed only if its space has disputes.
  WAVECHECK_INLINE void note_read(u32 wave, i32 code, const AccessNote& note,
                                  const wave::Access& access) {
    if (!note.may_begin_update) return;
    const RecentLoad load{
        access.lanes, access.base + access.offsets[wave::first_lane(access.lanes)],
        access.base + access.offsets[static_cast<u32>(std::bit_width(access.lanes)) - 1],
        access.bytes, code};
    Wave& own = waves_[wave];
    own.loads[own.count++ % own.loads.size()] = load;
  }
  void check_read(const wave::Site& site, const AccessNote& note, const wave::Access& access);

  // In place of the next two, if the store's lanes share no byte and its space has no disputes.
  WAVECHECK_INLINE void pass_store(const wave::Site& site, const wave::Access& access) {
    if (access.space == wave::Space::global) notice_dummy_buffer(site, access);
  }
  // Returns the lanes that store to disputed bytes. Their races with other waves' stores change
  // nothing, since those bytes are in doubt anyway.
  LaneMask begin_store(const wave::Site& site, Style style, const wave::Access& access);
  // `contested` are those of them that did race in that way. Returns the lanes whose bytes stay
  // disputed, and whose data is thus not used yet.
  LaneMask end_store(const wave::Site& site, const wave::Access& access, LaneMask contested);

 private:
  // The ends of a load tell well enough whether a later store goes to the same places.
  struct RecentLoad {
    LaneMask lanes = 0;
    u64 first_address = 0, last_address = 0;  // of the lowest lane and of the highest
    u32 bytes = 0;
    i32 code = 0;
  };
  struct Wave {
    std::array<RecentLoad, 8> loads;
    std::size_t count = 0;       // since a barrier; the latest are kept
    bool has_exchanged = false;  // values between its lanes: see copies.hpp
  };

  struct RecentStore {
    const wave::Operation* operation = nullptr;
    const memory::Allocation* allocation = nullptr;
    LaneMask lanes = 0;
  };

  Disputes& disputes_of(const wave::Access& access) {
    return access.space == wave::Space::lds ? in_lds_ : global_;
  }
  bool is_update(const wave::Site& site, const wave::Access& store, u32 lane);
  bool is_tritons(const wave::Site& site);
  // The lanes of one execution come as one access for each allocation.
  WAVECHECK_INLINE void notice_dummy_buffer(const wave::Site& site, const wave::Access& store) {
    if (last_store_.operation == &site.operation && last_store_.allocation != store.allocation &&
        (last_store_.lanes & store.lanes) == 0)
      global_.add_diverting_store(site.operation.address);
    last_store_ = {&site.operation, store.allocation, store.lanes};
  }
  void judge(const wave::Site& site, const wave::Access& store, const Overlap& overlap);
  void add_dispute(const wave::Site& site, const wave::Access& store, const Overlap& overlap,
                   Dispute::Cause cause);

  CheckerSetup setup_;
  Reporter& reporter_;
  Loads& loads_;
  GlobalDisputes& global_;
  Disputes in_lds_;
  OverlapFinder overlaps_;
  u64 entry_ = 0;
  std::optional<bool> is_tritons_;  // of the kernel at `entry_`, once that has been asked
  bool has_one_cache_ = false;
  std::vector<Wave> waves_;
  RecentStore last_store_;  // to global memory
  // Of the current store.
  Disputes::Lanes on_earlier_;
  LaneMask in_dispute_ = 0;
  std::vector<std::pair<Overlap, u32>> partly_disputed_;  // with the words that differ
};

}  // namespace wavecheck::check::race
