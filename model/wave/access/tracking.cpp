#include "model/wave/access/tracking.hpp"

#include <algorithm>
#include <cstring>

#include "model/memory/host_writes.hpp"
#include "model/wave/access/short_paths/defined_data.hpp"
#include "model/wave/access/short_paths/short_path.hpp"
#include "model/wave/state/origins.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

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

// The general way for a load: lane by lane, in any number of groups.
template <u32 Dwords>
[[gnu::noinline]] const Step* load_all_taints(Wave& wave, const Step* step) {
  define_loaded<Dwords>(wave, step, wave.exec());
  for (const LaneGroup& group : wave.worker->located.groups())
    for (u32 dword = 0; 4 * dword < group.bytes; ++dword) load_taints(wave, step, group, dword);
  return step + 1;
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

[[gnu::noinline]] const Step* store_taints(Wave& wave, const Step* step) {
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
  return step + 1;
}

struct Trackers {
  u32 bytes;
  PerShape<Step::Run> load;
  PerShape<Step::Run> store;
};

template <u32... Bytes>
const Trackers& trackers_among(u32 bytes) {
  static constexpr std::array kAll{
      Trackers{Bytes,
               kWithShortPaths<load_all_taints<(Bytes + 3) / 4>, LoadsDefinedRun<Bytes>,
                               LoadsDefined<Bytes>>,
               kWithShortPaths<store_taints, StoresDefinedRun<Bytes>, StoresDefined<Bytes>>}...};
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

void report_undefined_addresses(const Wave& wave, const Step* step, LaneMask lanes) {
  if (lanes != 0) report_undefined(wave, step, {UndefinedUse::Kind::address, lanes});
}

void track_load(Lowering& lowering, Row dst, Element element) {
  lowering.track({.run = for_shape(lowering, trackers_for(element).load),
                  .dst = dst,
                  .constant = {element.sign_extends ? 1U : 0U}});
}

void track_store(Lowering& lowering, Row source, Element element) {
  lowering.track({.run = for_shape(lowering, trackers_for(element).store), .src = {source}});
}

void load_scalar_taints(Wave& wave, const Step* step, u32 dwords) {
  const Located& located = wave.worker->located;
  FloatMarks& floats = wave.shadow->floats;
  for (u32 i = 0; i < dwords; ++i) wave.shadow->slots[step->dst + i] = 0;
  for (u32 i = 0; floats.any() && i < dwords; ++i) floats.set_scalar(step->dst + i, {});
  const LaneGroup& group = located.storage[0];
  if (located.group_count == 0 || is_all_plain(group.allocation->shadow)) return;
  ShadowView view(wave, step, group);
  for (u32 done = 0; done < group.bytes; done += 4) {
    const u64 offset = u64{located.offsets[0]} + done;
    const u32 bytes = std::min(group.bytes - done, 4U);
    if (const u64 bits = view.undefined_bits(offset, bytes); bits != 0)
      wave.shadow->set_scalar(step->dst + done / 4,
                              {static_cast<u32>(bits), view.origin(offset, bits)});
    if (const Mark mark = view.mark(offset, bytes)) floats.set_scalar(step->dst + done / 4, mark);
  }
}

}  // namespace wavecheck::wave
