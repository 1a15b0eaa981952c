#include "model/wave/translate/footprint.hpp"

#include <bit>

#include "model/wave/state/chain.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

bool Footprint::Registers::holds(bool is_row, u32 index) const {
  return is_row ? rows_[index] : slots_[index];
}

void Footprint::Registers::add(bool is_row, u32 index) {
  if (holds(is_row, index)) return;
  constexpr std::size_t kInGroup = Group{}.rows.size();
  const std::size_t place = is_row ? row_count_++ : slot_count_++;
  if (place / kInGroup == groups_.size()) groups_.emplace_back();
  Group& group = groups_[place / kInGroup];
  (is_row ? group.rows : group.slots)[place % kInGroup] = static_cast<u16>(index);
  if (is_row)
    rows_.set(index);
  else
    slots_.set(index);
}

void Footprint::add(std::span<const Step> steps, std::span<const Role> roles) {
  // Constants are always defined, and temporaries live within one instruction.
  const auto note = [this](bool in_rows, bool writes, u32 first, Type type) {
    if (in_rows ? first < kVgprRows : first >= kZeroSlots) return;
    for (u32 index = first; index < first + dwords_of(type); ++index)
      if (!written_.holds(in_rows, index)) (writes ? written_ : read_).add(in_rows, index);
  };
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const Step& step = steps[i];
    const Role& role = roles[i];
    if (role.kind == Role::Kind::tracks) continue;
    for (std::size_t source = 0; source < role.sources.size(); ++source)
      note(role.reads_rows(), false, step.src[source], role.sources[source]);
    note(!role.writes_slots(), true, step.dst, role.result);
    if (role.carries) note(!role.writes_slots(), true, step.carry, Type::flag);
    changes_exec_ |= role.writes_exec(step);
  }
}

const Step* Footprint::check(Wave& wave, const Step* step) {
  const auto& footprint = step->payload<Footprint>();
  Shadow& shadow = *wave.shadow;
  const LaneMask active = wave.exec();
  WAVECHECK_SHORT_LOOP
  for (const auto& [rows, slots] : footprint.read_.groups()) {
    LaneMask lanes = 0;
    u32 bits = 0;
    for (const Row row : rows) lanes |= shadow.tainted(row);
    for (const Slot slot : slots) bits |= shadow.slots[slot];
    if (((lanes & active) | bits) != 0) return std::bit_cast<const Step*>(step->constant[0]);
  }
  WAVECHECK_SHORT_LOOP
  for (const auto& [rows, slots] : footprint.written_.groups()) {
    shadow.define(rows, active);
    for (const Slot slot : slots) shadow.slots[slot] = 0;
  }
  return step + 1;
}

Step Footprint::guard(const Step* tracked) const {
  return {.run = kChained<check>, .constant = {std::bit_cast<u64>(tracked)}, .data = this};
}

}  // namespace wavecheck::wave
