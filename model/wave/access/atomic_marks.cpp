#include "model/wave/access/atomic_marks.hpp"

#include "model/wave/access/atomic.hpp"
#include "model/wave/access/tracking.hpp"
#include "model/wave/alu/marks/float_element.hpp"
#include "model/wave/state/lane_operand.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

bool computes_floats(const Atomic& atomic) { return atomic.on_floats && atomic.operands == 1; }

u32 dword_of(u64 value, u32 index) { return static_cast<u32>(value >> 32 * index); }

// The mark, on those of its bytes where `value` may have a NaN or an infinity.
Mark where_invalid(Mark mark, u32 value) {
  u32 bytes = 0;
  for_each_lane(mark.bytes, [&](u32 byte) {
    if (may_top_invalid_float(static_cast<u8>(value >> 8 * byte))) bytes |= 1U << byte;
  });
  return mark.moved_to(bytes);
}

}  // namespace

bool AtomicMarks::begin(const LaneGroup& group) {
  if (!wave_.worker->needs.invalid_floats) return false;
  const memory::MemoryShadow* shadow = ShadowView(wave_, step_, group).shadow();
  suspects_ = group.lanes;
  if (wave_.shadow->floats.any() || (shadow != nullptr && shadow->made_floats().any())) return true;
  const auto& atomic = step_->payload<Atomic>();
  if (!computes_floats(atomic)) return false;
  is_large_ = codes_of(atomic.type).invalid;
  is_large_.addend *= 2;
  top_shift_ = 8 * atomic.bytes - 32;
  suspects_ = large_lanes(step_->src[0]);
  return true;
}

LaneMask AtomicMarks::large_lanes(Row rows) const {
  const u32* tops = wave_.row(rows) + top_shift_ / 32 * kMaxLanes;
  return may_any_pass(wave_, tops, 1, is_large_) ? lanes_passing(wave_, tops, is_large_) : 0;
}

void AtomicMarks::follow_all(const LaneGroup& group) {
  const u32 dwords = step_->payload<Atomic>().bytes / 4;
  for_each_lane((suspects_ | large_lanes(kStagingRows)) & group.lanes, [&](u32 lane) {
    follow_suspect(group, lane, lane_value(wave_, kStagingRows, lane, dwords));
  });
}

// This takes no lock, so another thread's later atomic may have marked the bytes already. Only a
// mark that fits `old` is read, and only such a one is replaced.
void AtomicMarks::follow_suspect(const LaneGroup& group, u32 lane, u64 old) {
  const auto& atomic = step_->payload<Atomic>();
  const u32 dwords = atomic.bytes / 4;
  const u64 updated = atomic.update(old, lane_value(wave_, step_->src[0], lane, dwords),
                                    lane_value(wave_, step_->src[1], lane, dwords));
  const ShadowView view(wave_, step_, group);
  const u64 offset = wave_.worker->located.offsets[lane];
  const u32 bytes = std::min(group.bytes, 4U);  // a dword may straddle the end of the memory
  Marks stored{};
  for (u32 i = 0; i < dwords; ++i) {
    stored[i] = where_invalid(view.mark(offset + 4 * i, bytes), dword_of(old, i));
    returned_[i].add(lane, stored[i]);
  }
  if (updated == old && atomic.rule != Atomic::Rule::replaces) return;
  const Marks marks = computes_floats(atomic) ? after_arithmetic(lane, old, updated, stored)
                                              : after_choice(lane, old, updated, stored);
  for (u32 i = 0; i < dwords; ++i)
    if (marks[i] || stored[i])
      view.write_mark(lane, offset + 4 * i, bytes,
                      marks[i].moved_to(marks[i].bytes & ((1U << bytes) - 1)));
}

// The rule works on rows, so the old and the new value are put into some.
AtomicMarks::Marks AtomicMarks::after_arithmetic(u32 lane, u64 old, u64 updated,
                                                 Marks stored) const {
  constexpr Row kOld = kProbeRows, kNew = kProbeRows + 2;
  const Type type = step_->payload<Atomic>().type;
  Shadow& shadow = *wave_.shadow;
  for (u32 i = 0; i < dwords_of(type); ++i) {
    wave_.row(kOld)[i * kMaxLanes + lane] = dword_of(old, i);
    wave_.row(kNew)[i * kMaxLanes + lane] = dword_of(updated, i);
    shadow.floats.set(kOld + i, lane_bit(lane), stored[i]);
    shadow.set(kNew + i, lane_bit(lane), shadow.taint(step_->src[0] + i, lane));
  }
  const FloatCodes& codes = codes_of(type);
  std::array<MarkRow, 2> marks;
  for (u32 bit = 0; bit < bits_of(type); bit += static_cast<u32>(codes.format.bits)) {
    const auto place = [&](Row row) { return FloatPlace{&codes, wave_.row(row), row, bit}; };
    const std::array operands{place(kOld), place(step_->src[0])};
    FloatElement{FloatElement::Operation::computes, place(kNew), operands}.mark(
        wave_, step_, lane_bit(lane), marks);
  }
  return {marks[0].at(lane), marks[1].at(lane)};
}

// A swap, a compare-and-swap or an integer minimum leaves bytes of an operand or of the old value.
AtomicMarks::Marks AtomicMarks::after_choice(u32 lane, u64 old, u64 updated, Marks stored) const {
  const auto& atomic = step_->payload<Atomic>();
  const Row data = step_->src[atomic.rule == Atomic::Rule::expects_first ? 1 : 0];
  Marks marks{};
  for (u32 i = 0; i < atomic.bytes / 4; ++i) {
    const auto take = [&](Mark mark, u32 value) {
      for_each_lane(mark.bytes, [&](u32 byte) {
        if (static_cast<u8>((value ^ dword_of(updated, i)) >> 8 * byte) == 0)
          marks[i].add(mark.moved_to(1U << byte));
      });
    };
    take(wave_.shadow->floats.at(data + i, lane), wave_.row(data)[i * kMaxLanes + lane]);
    if (atomic.rule != Atomic::Rule::replaces) take(stored[i], dword_of(old, i));
  }
  return marks;
}

void AtomicMarks::set_returned() const {
  if (!wave_.worker->needs.invalid_floats) return;
  for (u32 i = 0; i < step_->payload<Atomic>().bytes / 4; ++i)
    wave_.shadow->floats.set(step_->dst + i, wave_.exec(), returned_[i]);
}

}  // namespace wavecheck::wave
