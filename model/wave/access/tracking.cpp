#include "model/wave/access/tracking.hpp"

#include <algorithm>
#include <cstring>

#include "model/memory/host_writes.hpp"
#include "model/wave/state/chain.hpp"
#include "model/wave/state/origins.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

WAVECHECK_INLINE memory::MemoryShadow* shadow_of(const Wave& wave, Space space,
                                                 const memory::Allocation* allocation) {
  if (space == Space::global) return allocation->shadow;
  return space == Space::lds ? wave.shadow->lds : wave.shadow->scratch;
}

WAVECHECK_INLINE u64 offset_of(const Wave& wave, Space space, const memory::Allocation* allocation,
                               const std::byte* data) {
  return static_cast<u64>(data - (space == Space::global ? allocation->data
                                  : space == Space::lds  ? wave.lds.data
                                                         : wave.scratch.data));
}

// The greatest offset of the group's lanes; in scratch, within the lane's own.
WAVECHECK_INLINE u32 last_offset(Wave& wave, const LaneGroup& group) {
  const u32* offsets = wave.worker->located.offsets.data();
  const u32* numbers = wave.row(kLaneRow);
  const u32 stride = group.space == Space::scratch ? wave.scratch.lane_stride : 0;
  u32 last = 0;
  for_all_lanes(wave.lane_count, group.lanes,
                [&](std::size_t lane, u32 on) WAVECHECK_INLINE_LAMBDA {
                  last = std::max(last, (offsets[lane] - numbers[lane] * stride) & on);
                });
  return last;
}

// The marks of what the located lanes access, if that is simple: `Bytes` each, in one piece of
// memory. Null if they are all known to say "defined".
template <u32 Bytes>
WAVECHECK_INLINE std::byte* marks_in_doubt(Wave& wave, const LaneGroup& group,
                                           const memory::MemoryShadow& shadow) {
  const u64 defined = shadow.defined_below();
  if (defined == shadow.size()) return nullptr;
  const u64 start = offset_of(wave, group.space, group.allocation, group.data);
  if (defined > start && group.space != Space::scratch &&
      start + last_offset(wave, group) + Bytes <= defined)
    return nullptr;
  return shadow.marks() + start;
}

// Calls `visit` with the offset of each lane's marks.
template <class Visit>
WAVECHECK_INLINE void for_each_offset(const Wave& wave, const LaneGroup& group, Visit visit) {
  const u32* offsets = wave.worker->located.offsets.data();
  if (group.lanes != wave.all_lanes)
    return for_each_lane(group.lanes,
                         [&](u32 lane) WAVECHECK_INLINE_LAMBDA { visit(offsets[lane]); });
  for (std::size_t lane = 0; lane < wave.lane_count; lane += 8)
    for (std::size_t i = lane; i < lane + 8; ++i) visit(offsets[i]);
}

template <u32 Bytes>
WAVECHECK_INLINE bool reads_defined(Wave& wave, const Located& located) {
  const LaneGroup& group = located.storage[0];
  memory::MemoryShadow* shadow = shadow_of(wave, group.space, group.allocation);
  if (shadow == nullptr) return true;
  if (shadow->made_floats().any()) return false;
  if (group.space == Space::lds) shadow->look_ahead();
  const std::byte* marks = marks_in_doubt<Bytes>(wave, group, *shadow);
  if (marks == nullptr) return true;

  using Word = std::conditional_t<Bytes % 8 == 0, u64, std::conditional_t<Bytes % 4 == 0, u32, u8>>;
  const auto defined = static_cast<Word>(shadow->defined_marks());
  Word undefined = 0;
  const auto look = [&](std::size_t offset) WAVECHECK_INLINE_LAMBDA {
    for (std::size_t i = 0; i < Bytes; i += sizeof(Word)) {
      Word word;
      std::memcpy(&word, marks + offset + i, sizeof word);
      undefined |= word ^ defined;
    }
  };
  if (located.run != nullptr && group.lanes == wave.all_lanes)
    for_all_lanes(wave.lane_count, [&, first = std::size_t{located.offsets[0]}](std::size_t lane)
                                       WAVECHECK_INLINE_LAMBDA { look(first + lane * Bytes); });
  else
    for_each_offset(wave, group, look);
  return undefined == 0;
}

// One dword of each lane of a group, with neighbours that are alike set together.
void load_taints(Wave& wave, const Step* step, const LaneGroup& group, u32 dword) {
  const u32* offsets = wave.worker->located.offsets.data();
  const u32 bytes = std::min(group.bytes - 4 * dword, 4U);
  const bool sign_extends = step->constant[0] != 0;
  ShadowView view(wave, step, group);
  Taint pending{};
  LaneMask pending_lanes = 0;
  for_each_lane(group.lanes, [&](u32 lane) {
    const u64 offset = u64{offsets[lane]} + 4 * dword;
    auto bits = static_cast<u32>(view.undefined_bits(offset, bytes));
    if (bits == 0) return;
    const memory::Origin origin = view.origin(offset, bits);
    if (sign_extends && bits >> (8 * bytes - 1) != 0) bits |= ~0U << 8 * bytes;
    if (const Taint taint{bits, origin}; taint != pending)
      wave.shadow->set(step->dst + dword, std::exchange(pending_lanes, 0),
                       std::exchange(pending, taint));
    pending_lanes |= lane_bit(lane);
  });
  wave.shadow->set(step->dst + dword, pending_lanes, pending);

  if (view.shadow() == nullptr || !view.shadow()->made_floats().any()) return;
  MarkRow marks;
  for_each_lane(group.lanes, [&](u32 lane) {
    marks.add(lane, view.mark(u64{offsets[lane]} + 4 * dword, bytes));
  });
  wave.shadow->floats.set(step->dst + dword, group.lanes, marks);
}

[[gnu::noinline]] void load_taints(Wave& wave, const Step* step) {
  for (const LaneGroup& group : wave.worker->located.groups())
    for (u32 dword = 0; 4 * dword < group.bytes; ++dword) load_taints(wave, step, group, dword);
}

template <u32 Bytes>
WAVECHECK_INLINE const Step* track_lane_load(Wave& wave, const Step* step) {
  const Located& located = wave.worker->located;
  wave.shadow->define(step->dst, (Bytes + 3) / 4, wave.exec());
  wave.shadow->floats.clear(step->dst, (Bytes + 3) / 4, wave.exec());
  if (located.group_count != 1 || located.storage[0].bytes != Bytes ||
      !reads_defined<Bytes>(wave, located))
    load_taints(wave, step);
  return step + 1;
}

template <u32 Bytes>
WAVECHECK_INLINE void write_defined(Wave& wave, const Located& located,
                                    const memory::MemoryShadow* shadow) {
  const LaneGroup& group = located.storage[0];
  std::byte* marks = shadow != nullptr ? marks_in_doubt<Bytes>(wave, group, *shadow) : nullptr;
  if (marks == nullptr) return;
  if (u32& written = wave.shadow->scratch_written; group.space == Space::scratch)
    written = std::max(written, last_offset(wave, group) + Bytes);

  const std::array defined{shadow->defined_marks(), shadow->defined_marks()};
  if (located.run == nullptr || group.lanes != wave.all_lanes)
    return for_each_offset(wave, group, [&](u32 offset) WAVECHECK_INLINE_LAMBDA {
      std::memcpy(marks + offset, defined.data(), Bytes);
    });
  marks += located.offsets[0];
  for (u32 lane = 0; lane < wave.lane_count; lane += kLaneBlock)
    std::memset(marks + lane * Bytes, static_cast<u8>(defined[0]), kLaneBlock * Bytes);
}

// The marks of the bytes that a lane stores from a row.
Mark stored_mark(Wave& wave, Row row, u32 lane, u32 bytes) {
  const Mark mark = wave.shadow->floats.at(row, lane);
  u32 stored = 0;
  for_each_lane(mark.bytes & ((1U << bytes) - 1), [&](u32 byte) {
    if (may_top_invalid_float(static_cast<u8>(wave.row(row)[lane] >> 8 * byte)))
      stored |= 1U << byte;
  });
  return mark.moved_to(stored);
}

[[gnu::noinline]] void store_taints(Wave& wave, const Step* step) {
  const Located& located = wave.worker->located;
  for (const LaneGroup& group : located.groups()) {
    const ShadowView view(wave, step, group);
    view.note_store(group.bytes);
    for_each_lane(group.lanes, [&](u32 lane) {
      for (u32 done = 0; done < group.bytes; done += 4) {
        const u32 bytes = std::min(group.bytes - done, 4U);
        const auto row = static_cast<Row>(step->src[0] + done / 4);
        const u64 offset = u64{located.offsets[lane]} + done;
        const Taint taint = wave.shadow->taint(row, lane);
        view.write(lane, offset, bytes, taint.bits & ~0U >> (32 - 8 * bytes), taint.origin);
        view.write_mark(lane, offset, bytes, stored_mark(wave, row, lane, bytes));
      }
    });
  }
}

template <u32 Bytes>
WAVECHECK_INLINE bool stores_defined(const Shadow& shadow, Row source, LaneMask lanes) {
  if ((lanes & shadow.floats.lanes(source, (Bytes + 3) / 4)) != 0) return false;
  lanes &= shadow.tainted(source, (Bytes + 3) / 4);
  if constexpr (Bytes < 4)
    for (LaneMask alike = lanes; lanes != 0; alike = lanes &= ~alike)
      if (shadow.take_alike(source, alike).bits << (32 - 8 * Bytes) != 0) return false;
  return lanes == 0;
}

template <u32 Bytes>
WAVECHECK_INLINE const Step* track_lane_store(Wave& wave, const Step* step) {
  const Located& located = wave.worker->located;
  const LaneGroup& group = located.storage[0];
  if (located.group_count == 1 && group.bytes == Bytes &&
      stores_defined<Bytes>(*wave.shadow, step->src[0], group.lanes)) {
    const memory::MemoryShadow* shadow = shadow_of(wave, group.space, group.allocation);
    if (shadow == nullptr || (shadow->widest_store() >= Bytes && !shadow->made_floats().any())) {
      write_defined<Bytes>(wave, located, shadow);
      return step + 1;
    }
  }
  store_taints(wave, step);
  return step + 1;
}

const Step* track_slots(Wave& wave, const Step* step) {
  const Located& located = wave.worker->located;
  FloatMarks& floats = wave.shadow->floats;
  for (u32 i = 0; i < step->constant[0]; ++i) wave.shadow->slots[step->dst + i] = 0;
  for (u32 i = 0; floats.any() && i < step->constant[0]; ++i) floats.set_scalar(step->dst + i, {});
  if (located.group_count == 0 || located.storage[0].allocation->shadow == nullptr) return step + 1;
  const LaneGroup& group = located.storage[0];
  ShadowView view(wave, step, group);
  for (u32 done = 0; done < group.bytes; done += 4) {
    const u64 offset = u64{located.offsets[0]} + done;
    const u32 bytes = std::min(group.bytes - done, 4U);
    if (const u64 bits = view.undefined_bits(offset, bytes); bits != 0)
      wave.shadow->set_scalar(step->dst + done / 4,
                              {static_cast<u32>(bits), view.origin(offset, bits)});
    if (const Mark mark = view.mark(offset, bytes)) floats.set_scalar(step->dst + done / 4, mark);
  }
  return step + 1;
}

using AddressSlots = std::array<Slot, 8>;

template <u32 Slots>
const Step* check_address(Wave& wave, const Step* step) {
  const Shadow& shadow = *wave.shadow;
  const auto slots = std::bit_cast<AddressSlots>(step->constant);
  u32 scalar_bits = 0;
  for (u32 i = 0; i < Slots; ++i) scalar_bits |= shadow.slots[slots[i]];
  LaneMask lanes = (shadow.tainted(step->src[0]) | shadow.tainted(step->src[1])) & wave.exec();
  if (scalar_bits != 0) lanes = step->masked ? wave.exec() : 1;
  if (lanes != 0) [[unlikely]]
    report_undefined(wave, step, {UndefinedUse::Kind::address, lanes});
  return step + 1;
}

struct Trackers {
  u32 bytes;
  PerLevel<Step::Run> load;
  PerLevel<Step::Run> store;
};

template <u32... Bytes>
const Trackers& trackers_among(u32 bytes) {
  static constexpr std::array kAll{
      Trackers{Bytes, kPerLevel<track_lane_load<Bytes>>, kPerLevel<track_lane_store<Bytes>>}...};
  return *std::ranges::find(kAll, bytes, &Trackers::bytes);
}

const Trackers& trackers_for(Element element) {
  return trackers_among<1, 2, 4, 8, 12, 16>(element.bytes);
}

}  // namespace

ShadowView::ShadowView(Wave& wave, const Step* step, Space space,
                       const memory::Allocation* allocation, const std::byte* data)
    : wave_(wave),
      step_(step),
      space_(space),
      allocation_(allocation),
      shadow_(shadow_of(wave, space, allocation)),
      start_(offset_of(wave, space, allocation, data)) {}

memory::Origin ShadowView::origin(u64 offset, u64 undefined) {
  if (const memory::Origin stored = shadow_->origin(start_ + offset, undefined);
      stored != memory::kOwnMemory)
    return stored;
  if (unwritten_ == memory::kOwnMemory)
    unwritten_ =
        read_unwritten(wave_, step_, space_, allocation_,
                       start_ + offset + static_cast<u64>(std::countr_zero(undefined)) / 8);
  return unwritten_;
}

void ShadowView::write(u32 lane, u64 offset, u32 bytes, u64 undefined,
                       memory::Origin origin) const {
  if (u32& written = wave_.shadow->scratch_written; space_ == Space::scratch)
    written =
        std::max(written, static_cast<u32>(offset) - lane * wave_.scratch.lane_stride + bytes);
  if (!host_can_see())
    return shadow_->set(start_ + offset, bytes, undefined,
                        space_ == Space::scratch ? origin : origin & ~memory::kEchoed);
  define(offset, bytes);
  if (undefined != 0 && memory::is_garbage(origin))
    report_undefined(
        wave_, step_,
        {UndefinedUse::Kind::host, lane_bit(lane), origin, allocation_, start_ + offset});
}

bool ShadowView::host_can_see() const {
  return shadow_ == nullptr || (space_ == Space::global && allocation_->is_on_host());
}

bool ShadowView::notice_host_writes(u64 offset, u64 bytes) const {
  if (shadow_ == nullptr || !host_can_see()) return false;
  memory::notice_host_writes(*allocation_, start_ + offset, bytes);
  return true;
}

Mark ShadowView::mark(u64 offset, u32 bytes) const {
  Mark mark{};
  if (shadow_ == nullptr || !shadow_->made_floats().any()) return mark;
  for (u32 byte = 0; byte < bytes; ++byte)
    if (const memory::MadeFloat made = shadow_->made_floats().at(start_ + offset + byte))
      mark.add({made.birth, static_cast<u8>(1U << byte), false});
  return mark;
}

void ShadowView::write_mark(u32 lane, u64 offset, u32 bytes, Mark mark) const {
  if (shadow_ != nullptr && shadow_->made_floats().any())
    shadow_->made_floats().clear(start_ + offset, bytes);
  for_each_lane(mark.bytes, [&](u32 byte) {
    const u64 at = start_ + offset + byte;
    if (host_can_see())
      return wave_.worker->tell_observers([&](Observer& observer) {
        observer.invalid_float_shared(site_of(wave_, step_),
                                      {lane_bit(lane), mark.birth, allocation_, at});
      });
    shadow_->made_floats().set(
        at, {mark.birth, space_ == Space::global ? record_float_store(wave_, step_) : u16{0}});
  });
}

void ShadowView::note_store(u32 bytes) const {
  if (shadow_ != nullptr && shadow_->widest_store() < bytes)
    shadow_->note_store({bytes, step_->operation->address, wave_.worker->launch->entry});
}

void ShadowView::define(u64 offset, u64 bytes) const {
  if (shadow_ != nullptr) shadow_->define(start_ + offset, bytes);
}

void ShadowView::copy_from(ShadowView source, u64 bytes) const {
  constexpr u32 kWidestStore = 16;  // the size of the elements is not known
  note_store(kWidestStore);
  const memory::MemoryShadow* from = source.shadow_;
  const u64 end = source.start_ + bytes;
  if (from == nullptr || host_can_see()) define(0, bytes);
  if (from == nullptr) return;
  source.notice_host_writes(0, bytes);
  if (!host_can_see()) {
    const auto name = [&](u64 at) { return source.origin(at - source.start_, 1); };
    shadow_->copy(start_, *from, source.start_, bytes, std::cref(name));
  } else if (const u64 at = from->find_computed(source.start_, end); at != end) {
    write(0, at - source.start_, 1, 1, from->origin(at, 1));
  }
  // Written again, so that this step is the store that they remember.
  for (u64 at = source.start_; (at = from->made_floats().find(at, end)) != end; ++at)
    write_mark(0, at - source.start_, 1, source.mark(at - source.start_, 1));
}

void track_address(Lowering& lowering, std::span<const Row> rows,
                   std::span<const std::pair<Slot, u32>> scalars) {
  AddressSlots slots;
  slots.fill(kZeroSlots);
  u32 used = 0;
  for (const auto& [first, count] : scalars)
    for (u32 i = 0; first != kZeroSlots && i < count; ++i)
      slots.at(used++) = static_cast<Slot>(first + i);
  Step step{.run = used <= 2 ? kChained<check_address<2>>
                             : kChained<check_address<AddressSlots{}.size()>>,
            .masked = !rows.empty(),
            .constant = std::bit_cast<decltype(Step::constant)>(slots)};
  for (std::size_t i = 0; i < rows.size(); ++i) step.src.at(i) = rows[i];
  lowering.track(step);
}

void track_load(Lowering& lowering, Row dst, Element element) {
  lowering.track({.run = trackers_for(element).load[lowering.level()],
                  .dst = dst,
                  .constant = {element.sign_extends ? 1U : 0U}});
}

void track_store(Lowering& lowering, Row source, Element element) {
  lowering.track({.run = trackers_for(element).store[lowering.level()], .src = {source}});
}

void track_scalar_load(Lowering& lowering, Slot dst, u32 bytes) {
  lowering.track({.run = kChained<track_slots>, .dst = dst, .constant = {(bytes + 3) / 4}});
}

}  // namespace wavecheck::wave
