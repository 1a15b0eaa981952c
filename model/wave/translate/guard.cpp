#include "model/wave/translate/guard.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include "model/wave/state/chain.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {
namespace {

bool has_marks(const FloatMarks& floats, const Guard& guard, LaneMask active) {
  return std::ranges::any_of(guard.rows.read,
                             [&](Row row) { return (floats.lanes(row) & active) != 0; }) ||
         std::ranges::any_of(guard.slots.read,
                             [&](Slot slot) { return bool{floats.scalar(slot)}; });
}

const Step* run_any_guard(Wave& wave, const Step* step) {
  const auto& guard = step->payload<Guard>();
  Shadow& shadow = *wave.shadow;
  const LaneMask active = wave.exec();
  LaneMask lanes = 0;
  u32 bits = 0;
  for (const Row row : guard.rows.read) lanes |= shadow.tainted(row);
  for (const Slot slot : guard.slots.read) bits |= shadow.slots[slot];
  if (((lanes & active) | bits) != 0 || (guard.needs_all_lanes && active != wave.all_lanes))
    return guard.tracked;
  if (shadow.floats.any()) [[unlikely]] {
    if (has_marks(shadow.floats, guard, active)) return guard.tracked;
    // A select may take its mark from a comparison in an earlier stretch. And a comparison that
    // meets no mark must forget those of its last run.
    if (guard.uses_nan_tests && !shadow.floats.nan_tests().empty()) return guard.tracked;
    for (const Row row : guard.rows.written) shadow.floats.clear(row, 1, active);
    for (const Slot slot : guard.slots.written) shadow.floats.set_scalar(slot, {});
  }
  shadow.define_each(guard.rows.written, 0, guard.blocks, active);
  for (const Slot slot : guard.slots.written) shadow.slots[slot] = 0;
  WAVECHECK_GO_ON(wave, step + 1);
}

// Most guards are small. Such a guard keeps its lists in its own step, where they cause no miss of
// the host's cache. A register's number takes one byte: `constant[0]` has the rows, counted from
// the first VGPR, and `constant[1]` the slots. `src` holds Guard::blocks.
struct Packed {
  static constexpr std::size_t kMost = 4;
  std::array<u8, kMost> read, written;
};

// Read in place, so that each byte is one load.
template <std::size_t Count>
WAVECHECK_INLINE std::span<const u8, Count> bytes_at(const u64& packed, std::size_t offset) {
  return std::span<const u8, Count>(reinterpret_cast<const u8*>(&packed) + offset, Count);
}

template <std::size_t RowsRead, std::size_t RowsWritten, std::size_t SlotsRead,
          std::size_t SlotsWritten>
const Step* run_small_guard(Wave& wave, const Step* step) {
  Shadow& shadow = *wave.shadow;
  const auto& [rows, slots] = step->constant;
  const LaneMask active = RowsRead + RowsWritten != 0 ? wave.exec() : 0;
  LaneMask lanes = 0;
  u32 bits = shadow.floats.any() ? 1 : 0;  // only the general guard looks at marks
  for (const u32 row : bytes_at<RowsRead>(rows, 0)) lanes |= shadow.tainted(kVgprRows + row);
  for (const u32 slot : bytes_at<SlotsRead>(slots, 0)) bits |= shadow.slots[slot];
  if (((lanes & active) | bits) != 0) [[unlikely]]
    WAVECHECK_TAIL_CALL return run_any_guard(wave, step);
  if constexpr (RowsWritten != 0)
    shadow.define_each(bytes_at<RowsWritten>(rows, Packed::kMost), kVgprRows,
                       std::bit_cast<u64>(step->src), active);
  for (const u32 slot : bytes_at<SlotsWritten>(slots, Packed::kMost)) shadow.slots[slot] = 0;
  WAVECHECK_GO_ON(wave, step + 1);
}

// Each count is rounded up to an even number.
template <std::size_t... Counts>
Step::Run* small_guard_for(const std::array<std::size_t, 4>& counts) {
  if constexpr (sizeof...(Counts) == 4) {
    return run_small_guard<Counts...>;
  } else {
    const std::size_t count = counts[sizeof...(Counts)];
    if (count == 0) return small_guard_for<Counts..., 0>(counts);
    return count <= 2 ? small_guard_for<Counts..., 2>(counts)
                      : small_guard_for<Counts..., Packed::kMost>(counts);
  }
}

bool can_pack(const Guard::Registers& registers, u32 first) {
  const auto fits = [&](const std::vector<u16>& list) {
    return list.size() <= Packed::kMost &&
           std::ranges::all_of(list, [&](u32 index) { return index - first <= 0xff; });
  };
  return fits(registers.read) && fits(registers.written);
}

// Spare places repeat a register.
u64 packed(const Guard::Registers& registers, u32 first) {
  const auto bytes_of = [&](const std::vector<u16>& list) {
    std::array<u8, Packed::kMost> bytes{};
    for (std::size_t i = 0; !list.empty() && i < bytes.size(); ++i)
      bytes[i] = static_cast<u8>(list[i % list.size()] - first);
    return bytes;
  };
  return std::bit_cast<u64>(Packed{bytes_of(registers.read), bytes_of(registers.written)});
}

// Lists the registers of one file, each once.
class Lister {
 public:
  explicit Lister(Guard::Registers& lists) : lists_(lists) {}

  void read(u16 index) {
    if (!seen_[index]) lists_.read.push_back(index);
    seen_[index] = true;
  }
  void write(u16 index, bool matters) {
    if (matters && !listed_[index]) lists_.written.push_back(index);
    listed_[index] = listed_[index] || matters;
    seen_[index] = true;
  }

 private:
  Guard::Registers& lists_;
  std::bitset<kRows> seen_, listed_;
};

}  // namespace

Guard::Guard(const Stretch& stretch, u32 lane_count) {
  const bool changes_exec = std::ranges::any_of(stretch.steps, &TypedStep::changes_exec);
  // A wave that leaves the shortcut goes on to track values that are dead at the stretch's end.
  const bool may_be_left = std::ranges::any_of(stretch.steps, &TypedStep::is_watched);
  const StepOperand exec = StepOperand::in_slots(kExec, lane_count / 32);  // always defined
  Lister in_rows(rows), in_slots(slots);
  const auto for_each_dword = [&](StepOperand operand, auto visit) {
    for (u32 i = 0; i < operand.dwords; ++i)
      if (const StepOperand dword = operand.dword(i); !dword.overlaps(exec))
        visit(dword, dword.is_rows() ? in_rows : in_slots);
  };
  const auto read = [](StepOperand dword, Lister& lister) { lister.read(dword.first); };

  for (const TypedStep& step : stretch.steps) {
    needs_all_lanes |= step.crosses_lanes;
    uses_nan_tests |= step.uses_nan_tests;
    for (const StepOperand source : step.sources)
      if (source.is_register()) for_each_dword(source, read);
    if (step.keeps_lanes) for_each_dword(step.result, read);
    for (const StepOperand result : step.results())
      for_each_dword(result, [&](StepOperand dword, Lister& lister) {
        if (!dword.is_register())
          return lister.write(dword.first, may_be_left && dword.is_uniform());
        lister.write(dword.first, may_be_left || step.is_observed ||
                                      stretch.live_after.has(dword, changes_exec));
      });
  }
  for (const Row row : rows.written) blocks |= Shadow::block_of(row);
}

bool Guard::has_work() const {
  return needs_all_lanes || !rows.read.empty() || !rows.written.empty() || !slots.read.empty() ||
         !slots.written.empty();
}

Step Guard::step(const Operation* operation) const {
  Step step{.run = run_any_guard, .data = this, .operation = operation};
  if (needs_all_lanes || !can_pack(rows, kVgprRows) || !can_pack(slots, 0)) return step;
  step.run = small_guard_for(
      {rows.read.size(), rows.written.size(), slots.read.size(), slots.written.size()});
  step.src = std::bit_cast<decltype(step.src)>(blocks);
  step.constant = {packed(rows, kVgprRows), packed(slots, 0)};
  return step;
}

}  // namespace wavecheck::wave
