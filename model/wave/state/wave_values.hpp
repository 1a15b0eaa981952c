// What a wave's registers hold, for an observer that has its Site::state.
#pragma once

#include <span>

#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// `file` is vgpr or agpr.
constexpr Row row_of(isa::Operand::Kind file, u32 index) {
  return static_cast<Row>((file == isa::Operand::Kind::agpr ? kAgprRows : kVgprRows) + index);
}

inline std::span<const u32> lanes_of(const Wave& wave, Row row) {
  return std::span(wave.rows).subspan(std::size_t{row} * kMaxLanes, wave.lane_count);
}

// Every lane sees the same value in a scalar register.
inline u32 value_of(const Wave& wave, isa::Operand::Kind file, u32 index, u32 lane) {
  return file == isa::Operand::Kind::scalar ? wave.slots[index]
                                            : lanes_of(wave, row_of(file, index))[lane];
}

inline std::span<const std::byte> lds_of(const Wave& wave) {
  return {wave.lds.data, wave.lds.bytes};
}

inline std::span<const std::byte> scratch_of(const Wave& wave, u32 lane) {
  return {wave.scratch.data + std::size_t{lane} * wave.scratch.lane_stride, wave.scratch.bytes};
}

}  // namespace wavecheck::wave
