#include "model/wave/alu/marks/float_codes.hpp"

#include <array>
#include <utility>

#include "model/wave/base/lanes.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

constexpr FloatCodes integer_codes(Type type) {
  const auto kind = is_signed(type) ? number::Kind::signed_integer : number::Kind::unsigned_integer;
  return FloatCodes({"integer", kind, static_cast<int>(bits_of(type))});
}

constexpr FloatCodes codes_for(Type type) {
  switch (type) {
    case Type::fp8_quad: return FloatCodes(number::kFp8);
    case Type::bf8_quad: return FloatCodes(number::kBf8);
    case Type::f16:
    case Type::f16_pair: return FloatCodes(number::kFp16);
    case Type::bf16:
    case Type::bf16_pair: return FloatCodes(number::kBf16);
    case Type::f32: return FloatCodes(number::kFp32);
    case Type::f64: return FloatCodes(number::kFp64);
    default: return integer_codes(type);
  }
}

constexpr auto kByType = []<std::size_t... Types>(std::index_sequence<Types...>) {
  return std::array{codes_for(static_cast<Type>(Types))...};
}(std::make_index_sequence<static_cast<std::size_t>(Type::f64) + 1>());

WAVECHECK_INLINE LaneMask find_passing(const u32* row, u32 lane_count, const FloatTest* given) {
  const FloatTest test = *given;
  u32 any = 0;
  for_all_lanes(lane_count,
                [&](std::size_t lane) WAVECHECK_INLINE_LAMBDA { any |= test(row[lane]); });
  LaneMask lanes = 0;
  for (u32 block = 0; any != 0 && block < lane_count; block += kLaneBlock) {
    u32 passing = 0;
    for_all_lanes(kLaneBlock, [&](std::size_t i) WAVECHECK_INLINE_LAMBDA {
      passing |= test(row[block + i]) != 0 ? kLaneBits[i] : 0;
    });
    lanes |= LaneMask{passing} << block;
  }
  return lanes;
}

}  // namespace

const FloatCodes& codes_of(Type type) { return kByType[static_cast<std::size_t>(type)]; }

LaneMask lanes_passing(const Wave& wave, const u32* row, const FloatTest& test) {
  if (test.tops == 0) return 0;
  return kPerLevel<find_passing>[wave.worker->level](row, wave.lane_count, &test);
}

}  // namespace wavecheck::wave
