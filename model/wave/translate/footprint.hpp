#pragma once

#include <array>
#include <bitset>
#include <span>
#include <vector>

#include "model/wave/state/registers.hpp"
#include "model/wave/translate/role.hpp"

namespace wavecheck::wave {

// The registers that a stretch of instructions reads before it writes them, and those that it
// writes. The instructions only compute, and none but the last may change EXEC.
class Footprint {
 public:
  void add(std::span<const Step> steps, std::span<const Role> roles);
  [[nodiscard]] bool changes_exec() const { return changes_exec_; }

  // A step that goes on at `tracked` if any bit that is read is undefined. Otherwise it defines all
  // that will be written, and falls through. The footprint must stay where it is.
  [[nodiscard]] Step guard(const Step* tracked) const;

 private:
  // Padded with constants, so that the guard's loops mostly run once.
  class Registers {
   public:
    struct Group {
      std::array<Row, 4> rows{kZeroRow, kZeroRow, kZeroRow, kZeroRow};
      std::array<Slot, 4> slots{kZeroSlots, kZeroSlots, kZeroSlots, kZeroSlots};
    };

    [[nodiscard]] bool holds(bool is_row, u32 index) const;
    void add(bool is_row, u32 index);
    [[nodiscard]] std::span<const Group> groups() const { return groups_; }

   private:
    std::vector<Group> groups_;
    std::bitset<kRows> rows_;
    std::bitset<kSlots> slots_;
    std::size_t row_count_ = 0, slot_count_ = 0;
  };

  static const Step* check(Wave& wave, const Step* step);

  Registers read_, written_;
  bool changes_exec_ = false;
};

}  // namespace wavecheck::wave
