#include "model/wave/translate/liveness.hpp"

#include <algorithm>
#include <ranges>

#include "model/wave/state/wave_values.hpp"

namespace wavecheck::wave {
namespace {

using File = StepOperand::File;

bool holds(const std::vector<RegisterRange>& ranges, Slot first, u32 count) {
  return std::ranges::any_of(ranges, [&](const RegisterRange& range) {
    return range.file == isa::Operand::Kind::scalar && range.first < first + count &&
           first < range.first + range.count;
  });
}

// M0 may index registers, and a hardware register may tell whether VCC is zero.
bool may_read_any_register(const Lowered& lowered) {
  const Effects& effects = lowered.effects;
  return (holds(lowered.reads, kM0, 1) && !effects.memory.is_access()) ||
         effects.hardware_register.kind == Effects::HardwareRegisterUse::Kind::reads;
}

}  // namespace

bool is_plain_access(const Effects& effects) {
  return effects.memory.is_access() && !effects.memory.is_transfer() &&
         effects.transpose == nullptr && effects.crossing == LaneCrossing::none;
}

LiveRegisters LiveRegisters::all() {
  LiveRegisters live;
  live.active_.set();
  live.inactive_.set();
  live.slots_.set();
  return live;
}

bool LiveRegisters::has(StepOperand dword, bool in_any_lane) const {
  if (!dword.is_register()) return false;
  if (dword.is_uniform())
    return (dword.first >= kVcc + 2 && dword.first != kScc) || slots_[dword.first];
  const u32 vgpr = u32{dword.first} - kVgprRows;
  return vgpr >= kVgprs || active_[vgpr] || (in_any_lane && inactive_[vgpr]);
}

void LiveRegisters::add(const LiveRegisters& others) {
  active_ |= others.active_;
  inactive_ |= others.inactive_;
  slots_ |= others.slots_;
}

void LiveRegisters::set(File file, u32 first, u32 count, bool is_live, bool in_any_lane) {
  for (u32 index = first; index < first + count; ++index) {
    if (file == File::slots && index < slots_.size()) slots_[index] = is_live;
    if (file != File::rows || index - kVgprRows >= kVgprs) continue;
    active_[index - kVgprRows] = is_live;
    if (in_any_lane) inactive_[index - kVgprRows] = is_live;
  }
}

RegisterUse::RegisterUse(std::span<const TypedStep> shortcut, bool is_observed) {
  std::array<TypedStep, 1> low_word;
  if (shortcut.size() == 1 && shortcut[0].is_wide_product() && !is_observed) {
    TypedStep& product = low_word[0] = shortcut[0];
    high_word_ = {product.sources[2].dword(1), product.result.dword(1), product.flags};
    product.sources[2] = product.sources[2].dword(0);
    shortcut = low_word;
  }
  for (const auto& step : shortcut | std::views::reverse) {
    for (const StepOperand result : step.results()) {
      overwritten_.set(result.file, result.first, result.dwords, true);
      read_.set(result.file, result.first, result.dwords, step.keeps_lanes && result.is_rows());
    }
    for (const StepOperand source : step.sources)
      read_.set(source.file, source.first, source.dwords, true, step.crosses_lanes);
    changes_exec_ |= step.changes_exec();
  }
}

RegisterUse::RegisterUse(const Lowered& lowered) : changes_exec_(holds(lowered.writes, kExec, 2)) {
  const bool is_plain = is_plain_access(lowered.effects);
  if (may_read_any_register(lowered)) read_ = LiveRegisters::all();
  for (const RegisterRange& range : lowered.reads) {
    if (range.file == isa::Operand::Kind::scalar)
      read_.set(File::slots, range.first, range.count, true);
    else
      read_.set(File::rows, row_of(range.file, range.first), range.count, true, !is_plain);
  }
  // A load gives every active lane a value, even where it finds no memory.
  if (!is_plain || lowered.effects.memory.role != MemoryEffect::Role::load) return;
  for (const RegisterRange& range : lowered.writes)
    if (range.file == isa::Operand::Kind::vgpr && range.halves == Halves::both)
      overwritten_.set(File::rows, row_of(range.file, range.first), range.count, true);
}

LiveRegisters RegisterUse::outliving(LiveRegisters after) const {
  after.active_ &= ~overwritten_.active_;
  after.slots_ &= ~overwritten_.slots_;
  return after;
}

LiveRegisters RegisterUse::live_before(LiveRegisters after) const {
  if (changes_exec_) {  // so any lane may have been active before, or inactive
    after.active_ |= after.inactive_;
    after.inactive_ = after.active_;
  }
  const auto& [source, result, carry] = high_word_;
  const bool reads_high_word =
      source.is_register() &&
      (after.has(result) || after.has(carry.dword(0)) || after.has(carry.dword(carry.dwords / 2)));
  after = outliving(after);
  after.add(read_);
  if (reads_high_word) after.set(source.file, source.first, 1, true);
  return after;
}

bool Stretch::is_read_after(std::size_t index, StepOperand operand) const {
  const auto is_read = [&](StepOperand dword) {
    bool exec_changed = steps[index].changes_exec();
    for (const TypedStep& step : std::span(steps).subspan(index + 1)) {
      if (step.reads(dword)) return true;
      // No step of a stretch writes rows after EXEC has changed.
      if (step.writes(dword)) return false;
      exec_changed |= step.changes_exec();
    }
    return live_after.has(dword, exec_changed);
  };
  for (u32 i = 0; i < operand.dwords; ++i)
    if (is_read(operand.dword(i))) return true;
  return false;
}

}  // namespace wavecheck::wave
