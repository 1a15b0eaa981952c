// Which registers and words of scratch may depend on a loaded value, at one place in the code.
#pragma once

#include <bitset>
#include <span>
#include <utility>
#include <vector>

#include "model/check/race/uses/reconvergence.hpp"

namespace wavecheck::check::race {

// How one value depends on the load.
struct Taint {
  wave::LaneMask lanes = 0;  // of the load
  // Overwritten unless they were off, so they come back into view when EXEC changes.
  wave::LaneMask hidden = 0;
  bool has_crossed = false;     // otherwise each lane depends only on what it loaded itself
  bool is_accumulated = false;  // a sum or a product lies on the way

  bool operator==(const Taint&) const = default;

  void join(const Taint& other) {
    if ((other.lanes | other.hidden) == 0) return;
    *this = {lanes | other.lanes, hidden | other.hidden, has_crossed || other.has_crossed,
             is_accumulated || other.is_accumulated};
  }
  // What is left of it if only these lanes take the value.
  [[nodiscard]] Taint in(wave::LaneMask takers) const {
    return {has_crossed && takers != 0 ? lanes : lanes & takers, 0, has_crossed, is_accumulated};
  }
};

class Dependence {
 public:
  // A register, or a word of scratch.
  using Place = u32;
  static constexpr u32 kFileSize = 1024;
  static constexpr u32 kRegisters = 3 * kFileSize;  // the places below this
  static Place place_of(wave::RegisterRange range, u32 index);
  static Place place_in_scratch(u64 offset);

  [[nodiscard]] Taint at(Place place) const;
  void add(Place place, const Taint& taint);
  // The place certainly gets another value in the lanes `on`, and perhaps in others that are on.
  void overwrite(Place place, wave::LaneMask on, bool may_hide);
  // The place gets another value in just these lanes.
  void clear(Place place, wave::LaneMask lanes);
  void show_hidden();
  // The load's lanes on which anything still depends.
  [[nodiscard]] wave::LaneMask live_lanes() const;

  // Follows the `if`s that the value decides. `input` is the taint of what the instruction reads.
  // Returns whether the instruction closes such an `if`.
  bool follow_exec(const wave::Operation& operation, const Taint& input);
  // Not 0 within such an `if`: the load's lanes that decide it.
  [[nodiscard]] wave::LaneMask deciding_lanes() const { return deciding_lanes_; }

  // Returns whether that changed it.
  bool join(const Dependence& other);
  bool operator==(const Dependence&) const = default;

  wave::LaneMask lanes_on = ~wave::LaneMask{0};  // certainly; at first, all that loaded

 private:
  using Scalars = std::bitset<isa::scalar::kCount>;
  static Scalars scalars_but_exec(std::span<const wave::RegisterRange> ranges);
  void follow_saved_exec(const wave::Operation& operation);

  std::vector<std::pair<Place, Taint>> places_;  // sorted
  Reconvergence reconvergence_;
  Scalars saved_exec_;  // these can restore EXEC at the end of an `if`
  Scalars rewritten_;   // since the load; any other may hold an EXEC that was saved before it
  wave::LaneMask deciding_lanes_ = 0;
  bool is_past_branch_ = false;  // that skips the body of the `if`
};

}  // namespace wavecheck::check::race
