#include "model/wave/access/data_format.hpp"

#include "model/wave/access/locate.hpp"
#include "model/wave/alu/lane_function.hpp"

namespace wavecheck::wave {
namespace {

constexpr std::array<DataFormat, 14> kLoads{{
    {"load_ubyte load_u8", "read_u8 load_u8", {1}},
    {"load_sbyte load_i8", "read_i8 load_i8", {1, true}},
    {"load_ushort load_u16", "read_u16 load_u16", {2}},
    {"load_sshort load_i16", "read_i16 load_i16", {2, true}},
    {"load_dword load_b32", "read_b32 load_b32", {4}},
    {"load_dwordx2 load_b64", "read_b64 load_b64", {8}},
    {"load_dwordx3 load_b96", "read_b96 load_b96", {12}},
    {"load_dwordx4 load_b128", "read_b128 load_b128", {16}},
    {"load_ubyte_d16 load_d16_u8", "read_u8_d16 load_u8_d16", {1}, kLowHalf},
    {"load_ubyte_d16_hi load_d16_hi_u8", "read_u8_d16_hi load_u8_d16_hi", {1}, kHighHalf},
    {"load_sbyte_d16 load_d16_i8", "read_i8_d16 load_i8_d16", {1, true}, kLowHalf},
    {"load_sbyte_d16_hi load_d16_hi_i8", "read_i8_d16_hi load_i8_d16_hi", {1, true}, kHighHalf},
    {"load_short_d16 load_d16_b16", "read_u16_d16 load_u16_d16", {2}, kLowHalf},
    {"load_short_d16_hi load_d16_hi_b16", "read_u16_d16_hi load_u16_d16_hi", {2}, kHighHalf},
}};

constexpr std::array<DataFormat, 8> kStores{{
    {"store_byte store_b8", "write_b8 store_b8", {1}},
    {"store_short store_b16", "write_b16 store_b16", {2}},
    {"store_dword store_b32", "write_b32 store_b32", {4}},
    {"store_dwordx2 store_b64", "write_b64 store_b64", {8}},
    {"store_dwordx3 store_b96", "write_b96 store_b96", {12}},
    {"store_dwordx4 store_b128", "write_b128 store_b128", {16}},
    {"store_byte_d16_hi store_d16_hi_b8", "write_b8_d16_hi store_b8_d16_hi", {1}, kHighHalf},
    {"store_short_d16_hi store_d16_hi_b16", "write_b16_d16_hi store_b16_d16_hi", {2}, kHighHalf},
}};

Halves halves_of(Field half) { return half.offset == 0 ? Halves::low : Halves::high; }

}  // namespace

std::span<const DataFormat> load_formats() { return kLoads; }
std::span<const DataFormat> store_formats() { return kStores; }

void load_register(Lowering& lowering, const isa::Operand& dst, const DataFormat& format) {
  const bool keeps_rest = format.half && !lowering.register_ecc();
  const Row target = lowering.write_rows(dst, format.element.dwords(),
                                         keeps_rest ? halves_of(*format.half) : Halves::both);
  const Row loaded = format.half ? lowering.temporary_rows() : target;
  emit_load(lowering, loaded, format.element);
  if (format.half) insert(lowering, target, loaded, *format.half, keeps_rest ? target : kZeroRow);
}

void store_register(Lowering& lowering, const isa::Operand& source, const DataFormat& format) {
  const Halves used =
      format.element.bytes < 4 ? halves_of(format.half.value_or(kLowHalf)) : Halves::both;
  const Row rows = lowering.read_rows(source, format.element.dwords(), used);
  const bool high = format.half || source.half == isa::Operand::Half::high;
  lowering.effects().stored[0] = {source.kind, source.index, source.count,
                                  high ? Halves::high : used};
  emit_store(lowering, high ? extract(lowering, rows, kHighHalf) : rows, format.element);
}

void load_to_lds(Lowering& lowering, const DataFormat& format, i64 offset) {
  static constexpr Function kSlotOfLane = lane_function(
      [](u32 m0, u32 lane, Constants k) { return (m0 & u32(k.first)) + lane * u32(k.second); },
      carry());
  if (format.half) not_modelled("a d16 load to LDS");
  // LLVM pads a buffer's load too, but the manuals' tables leave it out, and so does AMD's
  // assembly.
  lowering.effects().reads_m0_early = lowering.effects().memory.addressing != Addressing::buffer;
  const u32 dwords = format.element.dwords();
  const Row data = lowering.temporary_rows(dwords);
  emit_load(lowering, data, format.element);
  // Less than a dword fills one, and three dwords leave a gap of one.
  const Row addresses =
      compute(lowering, kSlotOfLane, {broadcast(lowering, {lowering.read_slots(kM0, 1)}), kLaneRow},
              {std::bit_ceil(lowering.target().lds_bytes) - 1, 4 * std::bit_ceil(dwords)});
  emit_locate(lowering, Addresses{.form = Addresses::Form::lds, .low = addresses, .offset = offset},
              {AccessKind::write, 4 * dwords});
  emit_store(lowering, data, {4 * dwords});
}

}  // namespace wavecheck::wave
