// From the function of one lane to a vectorised step for a whole wave.
#pragma once

#include <utility>

#include "model/wave/base/lanes.hpp"
#include "model/wave/lowering/function.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

template <class T>
WAVECHECK_INLINE T read_lane(const u32* row, std::size_t lane, Constants constants) {
  if constexpr (std::is_same_v<T, Constants>)
    return constants;
  else if constexpr (std::is_same_v<T, Words>)
    return {row[lane], row[kMaxLanes + lane]};
  else if constexpr (sizeof(T) == 8)
    return from_bits<T>(row[lane] | u64{row[kMaxLanes + lane]} << 32);
  else
    return from_bits<T>(row[lane]);
}

template <class T>
WAVECHECK_INLINE void write_lane(u32* row, std::size_t lane, T value) {
  row[lane] = static_cast<u32>(to_bits(value));
  if constexpr (sizeof(T) == 8) row[kMaxLanes + lane] = static_cast<u32>(to_bits(value) >> 32);
}

WAVECHECK_INLINE void write_lane(u32* row, std::size_t lane, Words value) {
  row[lane] = value.low;
  row[kMaxLanes + lane] = value.high;
}

template <class Body, class Result, class... Parameters>
struct LaneApplier {
  static_assert(kTypeOf<Result> != Type::none);

  template <std::size_t... I>
  WAVECHECK_INLINE static void apply(Wave& wave, const Step* step, u32* out,
                                     std::index_sequence<I...>) {
    const std::array<const u32*, sizeof...(I)> in{wave.row(step->src[I])...};
    const Constants constants{step->constant[0], step->constant[1]};
    u32* const carries = wave.row(step->carry);
    for_all_lanes(wave.lane_count, [=](std::size_t lane) WAVECHECK_INLINE_LAMBDA {
      Result result;
      WAVECHECK_INLINE_CALLS result = Body{}(read_lane<Parameters>(in[I], lane, constants)...);
      if constexpr (kCarries<Result>) {
        write_lane(out, lane, result.value);
        write_lane(carries, lane, result.carry);
      } else {
        static_cast<void>(carries);
        write_lane(out, lane, result);
      }
    });
  }

  WAVECHECK_INLINE static const Step* run(Wave& wave, const Step* step) {
    const bool stages = step->masked && wave.exec() != wave.all_lanes;
    apply(wave, step, wave.row(stages ? kStagingRows : step->dst),
          std::index_sequence_for<Parameters...>{});
    return stages ? wave.merge(wave, step, dwords_of(kTypeOf<Result>)) : step + 1;
  }

  static constexpr Function function(Spread spread) {
    return {kPerLevel<run>, kTypeOf<Result>, kCarries<Result>, {kTypeOf<Parameters>...}, spread};
  }
};

template <class Body>
constexpr Function lane_function(Body, Spread spread = {}) {
  Function function = ApplierFor<LaneApplier, Body>::function(spread);
  function.op = kOpOf<Body>;
  return function;
}

}  // namespace wavecheck::wave
