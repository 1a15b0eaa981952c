#include "model/wave/translate/footprint.hpp"

#include <algorithm>
#include <bit>

#include "model/wave/state/chain.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

namespace {

// A step of a guard holds its registers itself, as a list elsewhere would miss the host's cache.
// Its constants are rows and slots to check, `dst` and `carry` rows to define, and `src` slots.
using Four = std::array<u16, 4>;

template <bool Checks, bool Defines>
WAVECHECK_INLINE const Step* check_undefined(Wave& wave, const Step* step) {
  Shadow& shadow = *wave.shadow;
  const LaneMask active = wave.exec();
  if constexpr (Checks) {
    LaneMask lanes = 0;
    u32 bits = 0;
    for (const Row row : std::bit_cast<Four>(step->constant[0])) lanes |= shadow.tainted(row);
    for (const Slot slot : std::bit_cast<Four>(step->constant[1])) bits |= shadow.slots[slot];
    if (((lanes & active) | bits) != 0) return &step->payload<Step>();
  }
  if constexpr (Defines) {
    shadow.define(step->dst, 1, active);
    shadow.define(step->carry, 1, active);
    for (const Slot slot : step->src) shadow.slots[slot] = 0;
  }
  return step + 1;
}

// For a wave that has made or loaded a NaN or an infinity.
[[gnu::noinline]] const Step* check_with_marks(Wave& wave, const Step* step) {
  FloatMarks& floats = wave.shadow->floats;
  const LaneMask active = wave.exec();
  LaneMask lanes = 0;
  u32 bytes = 0;
  for (const Row row : std::bit_cast<Four>(step->constant[0])) lanes |= floats.lanes(row);
  for (const Slot slot : std::bit_cast<Four>(step->constant[1])) bytes |= floats.scalar(slot).bytes;
  if (((lanes & active) | bytes) != 0 || check_undefined<true, true>(wave, step) != step + 1)
    return &step->payload<Step>();
  floats.clear(step->dst, 1, active);
  floats.clear(step->carry, 1, active);
  for (const Slot slot : step->src) floats.set_scalar(slot, {});
  return step + 1;
}

template <bool Checks, bool Defines>
WAVECHECK_INLINE const Step* check(Wave& wave, const Step* step) {
  if (wave.shadow->floats.any()) [[unlikely]]
    return check_with_marks(wave, step);
  return check_undefined<Checks, Defines>(wave, step);
}

// Takes the last few from the list. The rest are `filler`.
template <std::size_t Count>
std::array<u16, Count> take(std::vector<u16>& list, u16 filler) {
  std::array<u16, Count> taken;
  for (u16& index : taken) {
    index = list.empty() ? filler : list.back();
    if (!list.empty()) list.pop_back();
  }
  return taken;
}

bool holds(const std::vector<u16>& list, u32 index) {
  return std::ranges::find(list, index) != list.end();
}

}  // namespace

void Footprint::add(std::span<const Step> steps, std::span<const Role> roles) {
  // Constants are always defined, and temporaries live within one instruction.
  const auto note = [this](bool in_rows, bool writes, u32 first, Type type) {
    if (in_rows ? first < kVgprRows : first >= kZeroSlots) return;
    Registers& registers = in_rows ? rows_ : slots_;
    std::vector<u16>& list = writes ? registers.written : registers.read;
    for (u32 index = first; index < first + dwords_of(type); ++index)
      if (!holds(registers.written, index) && !holds(list, index))
        list.push_back(static_cast<u16>(index));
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

std::vector<Step> Footprint::guard(const Step* tracked, const Operation* operation) const {
  Registers rows = rows_, slots = slots_;
  std::vector<Step> steps;
  for (bool done = false; !done;) {
    const bool checks = !rows.read.empty() || !slots.read.empty();
    Step& step = steps.emplace_back(
        Step{.run = kChained<check<true, false>>, .data = tracked, .operation = operation});
    step.constant = {std::bit_cast<u64>(take<4>(rows.read, kZeroRow)),
                     std::bit_cast<u64>(take<4>(slots.read, kZeroSlots))};
    // Idle writes go to temporaries. On the constants, they would hold up the next step's reads.
    step.dst = step.carry = kTemporaryRows;
    step.src.fill(kTemporarySlots);
    // Nothing is defined until all has been checked.
    if (!rows.read.empty() || !slots.read.empty()) continue;
    step.run = checks ? kChained<check<true, true>> : kChained<check<false, true>>;
    const auto [dst, carry] = take<2>(rows.written, kTemporaryRows);
    step.dst = dst;
    step.carry = carry;
    step.src = take<4>(slots.written, kTemporarySlots);
    done = rows.written.empty() && slots.written.empty();
  }
  return steps;
}

}  // namespace wavecheck::wave
