#include "model/wave/alu/rows.hpp"

#include "model/wave/alu/definedness.hpp"
#include "model/wave/alu/lane_function.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/lowering/op.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave_vectors.hpp"

namespace wavecheck::wave {
namespace {

WAVECHECK_INLINE const Step* merge(Wave& wave, const Step* step, u32 rows) {
  const LaneMask active = wave.exec();
  for (u32 i = 0; i < rows; ++i) {
    const u32* staged = wave.row(kStagingRows) + i * kMaxLanes;
    u32* dst = wave.row(step->dst) + i * kMaxLanes;
    if (active == wave.all_lanes)
      for_all_lanes(wave.lane_count,
                    [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA { dst[lane] = staged[lane]; });
    else
      for_all_lanes(wave.lane_count, active, [=](std::size_t lane, u32 on) WAVECHECK_INLINE_LAMBDA {
        dst[lane] = (staged[lane] & on) | (dst[lane] & ~on);
      });
  }
  return step + 1;
}

template <class T>
WAVECHECK_INLINE const Step* fill(Wave& wave, const Step* step) {
  const T value = read_scalar<T>(wave, step, 0);
  const bool stages = step->masked && wave.exec() != wave.all_lanes;
  u32* out = wave.row(stages ? kStagingRows : step->dst);
  for_all_lanes(wave.lane_count,
                [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA { write_lane(out, lane, value); });
  return stages ? wave.merge(wave, step, sizeof(T) / 4) : step + 1;
}

LaneMask filled_lanes(const Wave& wave, const Step& fill) {
  return fill.masked ? wave.exec() : wave.all_lanes;
}

[[gnu::noinline]] const Step* fill_taints(Wave& wave, const Step* next, u32 dwords) {
  Shadow& shadow = *wave.shadow;
  const LaneMask lanes = filled_lanes(wave, *next);
  shadow.define(next->dst, dwords, lanes);
  for (u32 i = 0; i < dwords; ++i) {
    shadow.set(next->dst + i, lanes, shadow.scalar_taint(next->src[0] + i));
    shadow.floats.set(next->dst + i, lanes, shadow.floats.scalar(next->src[0] + i));
  }
  return next;
}

template <u32 Dwords>
const Step* track_fill(Wave& wave, const Step* step) {
  const Step& next = step[1];
  if (wave.shadow->scalar_bits(next.src[0], Dwords) != 0 || wave.shadow->floats.any())
    return fill_taints(wave, &next, Dwords);
  wave.shadow->define(next.dst, Dwords, filled_lanes(wave, next));
  WAVECHECK_GO_ON(wave, step + 1);
}

WAVECHECK_INLINE const Step* expand(Wave& wave, const Step* step) {
  u32* out = wave.row(step->dst);
  for_all_lanes(wave.lane_count, read_scalar<u64>(wave, step, 0),
                [=](std::size_t lane, u32 on) WAVECHECK_INLINE_LAMBDA { out[lane] = on & 1; });
  return step + 1;
}

const Step* track_expand(Wave& wave, const Step* step) {
  const Step& next = step[1];
  Shadow& shadow = *wave.shadow;
  shadow.define(next.dst, 1, wave.all_lanes);
  if (const LaneMask lanes = shadow.scalar_bits(next.src[0], 2) & wave.exec(); lanes != 0)
    shadow.set(next.dst, lanes, {1, shadow.scalar_origin(next.src[0], wave.lane_count / 32)});
  WAVECHECK_GO_ON(wave, step + 1);
}

struct Pack {
  template <class V>
  WAVECHECK_INLINE static const Step* run(Wave& wave, const Step* step) {
    const u32* row = wave.row(step->src[0]);
    LaneMask flags = 0;
    V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      flags |= LaneMask{V::top_bits(V::load(row + first) << 31)} << first;
    });
    wave.set_mask(step->dst, (step->inverted ? ~flags : flags) & V::exec(wave));
    return step + 1;
  }
};

const Step* track_pack(Wave& wave, const Step* step) {
  const Step& next = step[1];
  Shadow& shadow = *wave.shadow;
  const LaneMask lanes = shadow.tainted(next.src[0]) & wave.exec();
  shadow.set_scalar_bits(next.dst, wave.lane_count / 32, lanes,
                         lanes != 0 ? shadow.origin_in(next.src[0], 1, lanes) : memory::kOwnMemory);
  WAVECHECK_GO_ON(wave, step + 1);
}

bool is_register(Row row) { return row >= kVgprRows; }

constexpr Function kCopy = lane_function(fused_as<Op::copy>([](u32 a) { return a; }));
constexpr Function kCopyPair = lane_function(fused_as<Op::copy_pair>([](Words a) { return a; }));

Type mask_type(const Lowering& lowering) {
  return lowering.mask_dwords() == 2 ? Type::u64 : Type::u32;
}

Step applying(const Lowering& lowering, Row dst, const Function& function, const Sources& sources,
              Constants constants) {
  return {.run = function.run[lowering.level()],
          .dst = dst,
          .carry = kStagingRows,
          .src = sources,
          .masked = is_register(dst),
          .constant = {constants.first, constants.second}};
}

// Emits the step alone. The caller has emitted the tracking of undefined bits.
void emit_applying(Lowering& lowering, Row dst, const Function& function, const Sources& sources,
                   Constants constants = {}) {
  lowering.emit(applying(lowering, dst, function, sources, constants),
                Role::of(Role::Kind::lanes, function));
}

}  // namespace

Row compute_into(Lowering& lowering, Row dst, const Function& function, const Sources& sources,
                 Constants constants) {
  Step step = applying(lowering, dst, function, sources, constants);
  if (function.carries) step.carry = lowering.temporary_rows();
  Role role = Role::of(Role::Kind::lanes, function);
  role.watched = track_lane_function(lowering, function, step);
  lowering.emit(step, role);
  return step.carry;
}

Row compute(Lowering& lowering, const Function& function, const Sources& sources,
            Constants constants) {
  const Row dst = lowering.temporary_rows(dwords_of(function.result));
  compute_into(lowering, dst, function, sources, constants);
  return dst;
}

void copy_rows(Lowering& lowering, Row dst, Row source, u32 count) {
  for (u32 done = 0; done < count; ++done) {
    const u32 i = dst > source ? count - 1 - done : done;  // the two may overlap
    const auto to = static_cast<Row>(dst + i), from = static_cast<Row>(source + i);
    track_bit_route(lowering, to, from, {});
    emit_applying(lowering, to, kCopy, {from});
  }
}

void broadcast_into(Lowering& lowering, Row dst, ScalarSource source, u32 dwords) {
  lowering.track({.run = dwords == 2 ? track_fill<2> : track_fill<1>});
  lowering.emit(
      {.run = (dwords == 2 ? kPerLevel<fill<Words>> : kPerLevel<fill<u32>>)[lowering.level()],
       .dst = dst,
       .src = {source.slot},
       .masked = is_register(dst),
       .constant = {source.constant}},
      Role::of(Role::Kind::broadcast, dwords == 2 ? kCopyPair : kCopy));
}

Row broadcast(Lowering& lowering, ScalarSource source, u32 dwords) {
  if (source.slot == kZeroSlots && source.constant == 0 && dwords == 1) return kZeroRow;
  const Row dst = lowering.temporary_rows(dwords);
  broadcast_into(lowering, dst, source, dwords);
  return dst;
}

Row operand_rows(Lowering& lowering, const isa::Operand& operand, Type type) {
  if (type == Type::flag)
    return expand_mask(lowering, lowering.read_scalar(operand, mask_type(lowering)));
  if (operand.is_vector()) return lowering.read_rows(operand, dwords_of(type));
  return broadcast(lowering, lowering.read_scalar(operand, type), dwords_of(type));
}

Row expand_mask(Lowering& lowering, ScalarSource mask) {
  const Row dst = lowering.temporary_rows();
  lowering.track({.run = track_expand});
  lowering.emit({.run = kPerLevel<expand>[lowering.level()],
                 .dst = dst,
                 .src = {mask.slot},
                 .constant = {mask.constant}},
                {Role::Kind::expand, {mask_type(lowering)}, Type::flag});
  return dst;
}

void pack_mask(Lowering& lowering, Slot dst, Row flags, bool inverted) {
  lowering.track({.run = track_pack});
  lowering.emit({.run = for_shape(lowering, kPerShape<Pack>),
                 .dst = dst,
                 .src = {flags},
                 .inverted = inverted},
                {Role::Kind::pack, {Type::flag}, mask_type(lowering)});
  watch_exec(lowering, dst);
}

Row extract(Lowering& lowering, Row source, Field field, bool sign_extend) {
  static constexpr Function kUnsigned = lane_function(fused_as<Op::extract>(
      [](u32 a, Constants shift) { return a << u32(shift.first) >> u32(shift.second); }));
  static constexpr Function kSigned = lane_function(
      [](i32 a, Constants shift) { return a << u32(shift.first) >> u32(shift.second); });
  const BitRoute route{static_cast<u8>(32 - field.offset - field.width),
                       static_cast<u8>(32 - field.width), sign_extend};
  const Row dst = lowering.temporary_rows();
  track_bit_route(lowering, dst, source, route);
  emit_applying(lowering, dst, sign_extend ? kSigned : kUnsigned, {source},
                {route.left, route.right});
  return dst;
}

void insert(Lowering& lowering, Row dst, Row source, Field field, Row around) {
  static constexpr Function kInsert =
      lane_function(fused_as<Op::insert>([](u32 a, u32 rest, Constants place) {
        const auto mask = static_cast<u32>(place.second);
        return (a << u32(place.first) & mask) | (rest & ~mask);
      }));
  const auto mask = static_cast<u32>(((u64{1} << field.width) - 1) << field.offset);
  track_bit_route(lowering, dst, source, {.left = static_cast<u8>(field.offset), .mask = mask},
                  around);
  emit_applying(lowering, dst, kInsert, {source, around}, {field.offset, mask});
}

Row change_sign(Lowering& lowering, Row source, Type type, bool abs, bool neg) {
  static constexpr Function kNarrow =
      lane_function(fused_as<Op::change_sign>([](u32 a, Constants bits) {
                      return (a & ~u32(bits.first)) ^ u32(bits.second);
                    }),
                    bitwise());
  static constexpr Function kWide = lane_function(
      [](u64 a, Constants bits) { return (a & ~bits.first) ^ bits.second; }, bitwise());
  if (!abs && !neg) return source;
  const bool pair = type == Type::f16_pair || type == Type::bf16_pair;
  const u64 sign = pair ? 0x80008000 : u64{1} << (bits_of(type) - 1);
  return compute(lowering, bits_of(type) == 64 ? kWide : kNarrow, {source},
                 {abs ? sign : 0, neg ? sign : 0});
}

Step::Merge* merger_for(CpuLevel level) { return kPerLevel<merge>[level]; }

}  // namespace wavecheck::wave
