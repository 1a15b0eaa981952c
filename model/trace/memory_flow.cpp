// A lane's accesses, joined in their order, are as long as its data registers. That holds for the
// instructions with two addresses too, and for a swizzled buffer's one access for each dword.
#include "model/trace/memory_flow.hpp"

#include <algorithm>
#include <bit>

#include "model/trace/value_text.hpp"
#include "model/wave/access/transpose.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::trace {
namespace {

using Role = wave::MemoryEffect::Role;
using wave::AccessKind;

u64 bits_of_bytes(u32 first, u32 count) { return ~u64{0} >> (64 - 8 * count) << 8 * first; }

// One event of a recording.
class Instruction {
 public:
  Instruction(const Recording& recording, Time time)
      : wave_(recording.event(time).wave),
        operation_(*recording.event(time).operation),
        accesses_(recording.accesses(time)) {}

  // The bytes from `offset` on of all that the lane read. A load of less than a dword may put them
  // anywhere in its register, and extend their sign, so all of them count.
  void add_read(Flow& flow, u32 lane, u32 offset, u32 bytes) const {
    for (const RecordedAccess* access : accesses_) {
      if (access->kind == AccessKind::write || !wave::has_lane(access->lanes, lane)) continue;
      if (access->bytes < 4) offset = 0, bytes = access->bytes;
      if (offset >= access->bytes) {
        offset -= access->bytes;
        continue;
      }
      const u32 here = std::min(bytes, access->bytes - offset);
      flow.memory.push_back(
          {{access->space, access->address(lane) + offset, wave_, lane},
           here,
           word_in(std::span(access->data).subspan(lane * access->bytes + offset, here))});
      bytes -= here;
      if (bytes == 0) return;
      offset = 0;
    }
  }

  // Where this byte lies among all that the lane wrote. The last access to it has won.
  [[nodiscard]] u32 offset_written(const Value& stored) const {
    u32 before = 0, offset = 0;
    for (const RecordedAccess* access : accesses_) {
      if (access->kind == AccessKind::read || !wave::has_lane(access->lanes, stored.lane)) continue;
      const u64 within = stored.address - access->address(stored.lane);
      if (access->space == stored.space && within < access->bytes)
        offset = before + static_cast<u32>(within);
      before += access->bytes;
    }
    return offset;
  }

  void add_stored_data(Flow& flow, u32 lane, u32 offset, u32 bytes) const {
    for (const wave::RegisterRange& data : operation_.effects.stored) {
      if (offset >= 4U * data.count) {
        offset -= 4U * data.count;
        continue;
      }
      if (data.halves == wave::Halves::high) offset += 2;
      while (bytes != 0 && offset < 4U * data.count) {
        const u32 here = std::min(bytes, 8 - offset % 4);
        flow.registers.push_back({Register{data.file, data.first}.plus(offset / 4), lane,
                                  bits_of_bytes(offset % 4, here)});
        offset += here;
        bytes -= here;
      }
      if (bytes == 0) return;
      offset = 0;
    }
  }

  // What was in memory, and the operands of those of the lanes that update the same address.
  void add_atomic(Flow& flow, u32 lane, wave::LaneMask lanes) const {
    std::span operands = std::span(operation_.reads).subspan(operation_.effects.address_reads);
    // Data in the very registers of the address is listed only once.
    if (operands.empty()) operands = std::span(operation_.reads).last(1);
    for (const RecordedAccess* access : accesses_) {
      if (!wave::has_lane(access->lanes, lane)) continue;
      add_read(flow, lane, 0, access->bytes);
      wave::for_each_lane(access->lanes & lanes, [&](u32 other) {
        if (access->address(other) != access->address(lane)) return;
        for (const wave::RegisterRange& range : operands)
          for (u32 i = 0; i < range.count; i += access->bytes / 4)
            flow.registers.push_back({Register{range.file, range.first}.plus(i),
                                      range.file == RegisterFile::scalar ? 0 : other,
                                      bits_of_bytes(0, access->bytes)});
      });
      return;
    }
  }

  [[nodiscard]] const wave::Operation& operation() const { return operation_; }

 private:
  u32 wave_;
  const wave::Operation& operation_;
  std::vector<const RecordedAccess*> accesses_;
};

// Bytes that no row covers were filled with zeros.
Flow flow_of_tensor_mover(const Recording& recording, const Value& stored) {
  Flow flow;
  const wave::Space other =
      stored.space == wave::Space::lds ? wave::Space::global : wave::Space::lds;
  for (const RecordedCopy& row : recording.copies(stored.time))
    if (const u64 offset = stored.address - row.to; offset < row.bytes)
      flow.memory = {{{other, row.from + offset, stored.wave},
                      static_cast<u32>(std::min<u64>(stored.bits / 8, row.bytes - offset)),
                      stored.word}};
  return flow;
}

}  // namespace

Flow flow_into_memory(const Recording& recording, const Value& stored) {
  const Instruction instruction(recording, stored.time);
  const wave::MemoryEffect& memory = instruction.operation().effects.memory;
  if (memory.addressing == wave::Addressing::tensor) return flow_of_tensor_mover(recording, stored);
  Flow flow;
  if (memory.role == Role::atomic)
    instruction.add_atomic(flow, stored.lane, ~wave::LaneMask{0});
  else if (memory.is_transfer())
    instruction.add_read(flow, stored.lane, instruction.offset_written(stored), stored.bits / 8);
  else
    instruction.add_stored_data(flow, stored.lane, instruction.offset_written(stored),
                                stored.bits / 8);
  return flow;
}

Flow flow_into_register(const Recording& recording, const Value& loaded) {
  const Instruction instruction(recording, loaded.time);
  const wave::Operation& operation = instruction.operation();
  Flow flow;
  if (operation.effects.memory.role == Role::atomic) {
    instruction.add_atomic(flow, loaded.lane, wave::lane_bit(loaded.lane) - 1);
    return flow;
  }
  const Piece& piece = loaded.piece;
  const auto range =
      std::ranges::find_if(operation.writes, [&](auto& each) { return piece.first.is_in(each); });
  if (range == operation.writes.end()) return flow;
  const u32 first_bit =
      32U * (piece.first.index - range->first) + static_cast<u32>(std::countr_zero(piece.bits));
  const auto add_bits = [&](u32 lane, u32 first, u32 count) {
    instruction.add_read(flow, lane, first / 8, (first + count + 7) / 8 - first / 8);
  };
  const wave::Transpose* transpose = operation.effects.transpose;
  if (transpose == nullptr) {
    add_bits(loaded.lane, first_bit, loaded.bits);
    return flow;
  }
  const u32 width = transpose->element_bits;
  for (u32 element = first_bit / width; element * width < first_bit + loaded.bits; ++element)
    add_bits(transpose->source_lane(loaded.lane, element), loaded.lane % transpose->count() * width,
             width);
  return flow;
}

}  // namespace wavecheck::trace
