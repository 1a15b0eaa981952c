#include "model/trace/slice.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <tuple>

#include "model/trace/memory_flow.hpp"
#include "model/trace/slice_summary.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::trace {
namespace {

using Kind = Value::Kind;
using wave::Space;

Kind kind_of_result(const wave::Effects& effects) {
  if (effects.memory.is_access()) return Kind::loaded;
  if (effects.unit == wave::Unit::matrix) return Kind::product;
  return effects.crossing != wave::LaneCrossing::none ? Kind::moved : Kind::computed;
}

// The bits of the register that the event may have written in this lane.
u32 bits_written(const Event& event, Register written, u32 lane) {
  const wave::Effects& effects = event.operation->effects;
  if (!written.is_scalar() && !wave::has_lane(event.exec, lane) && !effects.ignores_exec() &&
      effects.transpose == nullptr)
    return 0;
  u32 bits = 0;
  for (const wave::RegisterRange& range : event.operation->writes)
    if (written.is_in(range))
      bits |= range.halves == wave::Halves::both  ? ~0U
              : range.halves == wave::Halves::low ? 0xffff
                                                  : 0xffff0000;
  return bits != 0 ? bits : ~0U;
}

class Slicer {
 public:
  Slicer(const Recording& recording, Dependence& dependence)
      : recording_(recording), dependence_(dependence) {}

  Slice make(const MemoryPiece& root, std::size_t most_values) && {
    slice_.roots = find(root, kAtEnd);
    data_.assign(slice_.roots.begin(), slice_.roots.end());
    // Nearer values come first, and data before conditions.
    for (std::deque<u32>* pending : {&data_, &conditions_})
      for (; !pending->empty() && slice_.values.size() < most_values; pending->pop_front())
        follow(pending->front(), *pending);
    slice_.is_cut = !data_.empty();
    slice_.lacks_conditions = !conditions_.empty();
    return std::move(slice_);
  }

 private:
  using Key = std::tuple<Time, u32, u32, Piece, Space, u64, u32>;

  u32 add(const Value& value) {
    const bool is_shared = value.kind == Kind::input && value.space == Space::global;
    const Key key{value.time,
                  is_shared ? 0 : value.wave,
                  is_shared ? 0 : value.lane,
                  value.piece,
                  value.space,
                  value.address,
                  value.bits};
    const auto [entry, is_new] = known_.try_emplace(key, static_cast<u32>(slice_.values.size()));
    if (is_new) slice_.values.push_back(value);
    return entry->second;
  }

  // The values that make up these bytes, just before that time.
  std::vector<u32> find(const MemoryPiece& piece, Time time) {
    std::vector<u32> found;
    const auto store_to = [&](u32 byte) {
      MemoryByte place = piece.first;
      place.address += byte;
      const auto store = recording_.last_store(place, time);
      return store ? std::pair(store->access->time, store->lane) : std::pair(kAtLaunch, 0U);
    };
    for (u32 first = 0, end = 0; first < piece.bytes; first = end) {
      const auto [when, lane] = store_to(first);
      for (end = first + 1; end < piece.bytes && store_to(end) == std::pair(when, lane);) ++end;
      const bool is_input = when == kAtLaunch;
      const u32 bits = 8 * (end - first);
      found.push_back(add({.kind = is_input ? Kind::input : Kind::stored,
                           .time = when,
                           .wave = is_input ? piece.first.wave : recording_.event(when).wave,
                           .lane = is_input ? piece.first.lane : lane,
                           .word = piece.word >> 8 * first & ~u64{0} >> (64 - bits),
                           .bits = bits,
                           .space = piece.first.space,
                           .address = piece.first.address + first}));
    }
    return found;
  }

  // Whether the instruction left these bits as they were, as v_writelane does in other lanes.
  bool passes_through(u32 wave, RegisterWrite write, const Piece& piece) {
    const u32 change = recording_.value(piece.first, write, piece.lane) ^
                       recording_.value_before(wave, piece.first, piece.lane, write.time);
    if ((change & piece.bits) != 0 ||
        recording_.event(write.time).operation->effects.memory.is_access())
      return false;
    const std::vector<Piece> sources = dependence_.sources_of(write.time, piece);
    return sources == std::vector{piece};
  }

  // `passed_over` gets the last time at which the register was written while the lane was off.
  std::vector<u32> find(u32 wave, const Piece& piece, Time time, Time* passed_over = nullptr) {
    std::map<Time, u64> bits_by_writer;
    u64 word = 0;
    for (u32 half = 0; half < 2; ++half) {
      const Register read = piece.first.plus(half);
      auto left = static_cast<u32>(piece.bits >> 32 * half);
      if (left != 0)
        word |= u64{recording_.value_before(wave, read, piece.lane, time)} << 32 * half;
      for (std::span writes = recording_.writes(wave, read, time);
           left != 0 && !writes.empty() && writes.back().time != kAtLaunch;
           writes = writes.first(writes.size() - 1)) {
        const RegisterWrite write = writes.back();
        const u32 bits = left & bits_written(recording_.event(write.time), read, piece.lane);
        if (bits == 0 && passed_over != nullptr && !read.is_scalar() &&
            !wave::has_lane(recording_.event(write.time).exec, piece.lane))
          *passed_over = std::max(*passed_over, write.time);
        if (bits == 0 || passes_through(wave, write, {read, piece.lane, bits})) continue;
        bits_by_writer[write.time] |= u64{bits} << 32 * half;
        left &= ~bits;
      }
      if (left != 0) bits_by_writer[kAtLaunch] |= u64{left} << 32 * half;
    }

    std::vector<u32> found;
    for (const auto [when, bits] : bits_by_writer) {
      const int low = std::countr_zero(bits);
      const bool is_high = low >= 32;
      found.push_back(add(
          {.kind = when == kAtLaunch ? Kind::initial
                                     : kind_of_result(recording_.event(when).operation->effects),
           .time = when,
           .wave = wave,
           .lane = piece.lane,
           .word = (word & bits) >> low,
           .bits = static_cast<u32>(std::bit_width(bits >> low)),
           .piece = {piece.first.plus(is_high ? 1 : 0), piece.lane, is_high ? bits >> 32 : bits}}));
    }
    return found;
  }

  [[nodiscard]] bool is_condition(const Value& result, const Piece& source) const {
    const wave::Operation& operation = *recording_.event(result.time).operation;
    const wave::Effects& effects = operation.effects;
    if (source.first.is_in(effects.lane_mask) || source.first.is_in(effects.lane_select))
      return true;
    // All but DPP move a value unchanged, so what holds another one has chosen the lane.
    if (result.kind != Kind::moved || effects.crossing == wave::LaneCrossing::dpp) return false;
    const u32 moved =
        recording_.value_before(result.wave, result.piece.first, result.lane, result.time + 1);
    const u32 given = recording_.value_before(result.wave, source.first, source.lane, result.time);
    return ((moved ^ given) & result.piece.bits) != 0 || source.bits != result.piece.bits;
  }

  // A constant under a branch, and an old value that a branch has left alone, were chosen by it.
  void add_branch(Value& value, u32 lane, Time time) {
    const Piece on{{RegisterFile::scalar, isa::scalar::kExec}, 0, wave::lane_bit(lane)};
    for (const u32 found : find(value.wave, on, time))
      if (std::ranges::count(value.conditions, found) == 0) value.conditions.push_back(found);
  }

  void follow(u32 index, std::deque<u32>& pending) {
    // A copy, since finding its sources adds values.
    Value value = slice_.values[index];
    if (value.is_followed) return;
    if (value.kind == Kind::stored && !recording_.wave(value.wave).is_traced) {
      slice_.missing_workgroups.insert(workgroup_of(recording_.wave(value.wave).id));
      return;
    }
    value.is_followed = true;
    Flow flow;
    if (value.kind == Kind::stored)
      flow = flow_into_memory(recording_, value);
    else if (value.kind == Kind::loaded)
      flow = flow_into_register(recording_, value);
    else if (value.time != kAtLaunch)
      flow.registers = dependence_.sources_of(value.time, value.piece);

    for (const MemoryPiece& piece : flow.memory)
      for (const u32 found : find(piece, value.time)) value.sources.push_back(found);
    if (value.kind == Kind::loaded && !flow.memory.empty()) {
      value.space = flow.memory[0].first.space;
      value.address = flow.memory[0].first.address;
    }
    for (const Piece& piece : flow.registers) {
      Time passed_over = kAtLaunch;
      for (const u32 found : find(value.wave, piece, value.time, &passed_over))
        (is_condition(value, piece) ? value.conditions : value.sources).push_back(found);
      if (passed_over != kAtLaunch) add_branch(value, piece.lane, passed_over);
    }
    if (value.kind == Kind::computed && value.sources.empty() && !value.piece.first.is_scalar())
      add_branch(value, value.lane, value.time);

    pending.insert(pending.end(), value.sources.begin(), value.sources.end());
    conditions_.insert(conditions_.end(), value.conditions.begin(), value.conditions.end());
    slice_.values[index] = std::move(value);
  }

  const Recording& recording_;
  Dependence& dependence_;
  Slice slice_;
  std::map<Key, u32> known_;
  std::deque<u32> data_, conditions_;
};

}  // namespace

Slice slice_of(const saved::Launch& launch, const Recording& recording, Dependence& dependence,
               u64 address, u32 bytes, u64 word, std::size_t most_values) {
  Slice slice =
      Slicer(recording, dependence).make({{Space::global, address}, bytes, word}, most_values);
  drop_conditions_without_data(slice, launch);
  infer_formats(slice, recording, dependence);
  return slice;
}

}  // namespace wavecheck::trace
