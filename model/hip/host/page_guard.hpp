// Takes pages away from the host, by mprotect, so that its accesses to them trap.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "model/hip/host/page_bytes.hpp"

namespace wavecheck::hip {

// Pages are in tiers, by how likely a correct program is to touch them. All tiers up to a level are
// closed, and the rest are open.
enum class Tier : u8 {
  none,     // as a level
  whole,    // every access that traps is a race
  partial,  // it has other bytes of the allocation too, or a flag
  shared,   // it has other data of the process too, perhaps that of this library
};

struct PageRange {
  u64 begin, end;
};

// Only `add` and `remove` allocate memory. While shared pages are closed, nothing but `lower_to`
// may be called, and the guard itself must be in static storage.
class PageGuard {
 public:
  // The range must have no page in the guard. Past a limit for each tier, it is left out.
  void add(PageRange range, Tier tier, bool may_read);
  // Opens and forgets the guarded pages of the range, and appends them to `removed`.
  void remove(PageRange range, std::vector<PageRange>& removed);

  void lower_to(Tier level);
  void raise_to(Tier level);
  // Chooses the shared pages that raise_to closes.
  void choose_shared_pages(const std::function<bool(PageRange)>& may_close);

  [[nodiscard]] Tier level() const { return level_; }
  [[nodiscard]] bool has(Tier tier) const;
  // Whether a page has been left out or not chosen, since the guard was last empty.
  [[nodiscard]] bool has_left_out_pages() const;
  // Its tier, or none.
  [[nodiscard]] Tier tier_of(u64 address) const;
  // Whether such an access would meet a closed page of Tier::whole.
  [[nodiscard]] bool refuses(u64 address, u64 bytes, bool writes) const;
  // Grows whenever pages are opened.
  [[nodiscard]] u64 openings() const { return openings_; }
  // About how many calls of mprotect it is worth to open and close all of it.
  [[nodiscard]] u64 weight() const;

  // For a single instruction: opens a page, and gives it back what the level says.
  static void open_page(u64 page);
  void restore_page(u64 page) const;

 private:
  struct Run {
    u64 end;
    int protection;
  };
  using Runs = std::map<u64, Run>;
  static constexpr std::size_t kMostShared = 32;

  [[nodiscard]] Runs& runs_of(Tier tier) const;
  [[nodiscard]] const Run* run_at(Tier tier, u64 address) const;

  std::array<Runs, 3>* runs_ = nullptr;  // never freed, since HIP is called until the very end
  std::array<std::pair<u64, Run>, kMostShared> chosen_{};
  std::size_t chosen_count_ = 0;
  Tier level_ = Tier::none;
  bool has_overflowed_ = false;
  u64 openings_ = 0;
};

}  // namespace wavecheck::hip
