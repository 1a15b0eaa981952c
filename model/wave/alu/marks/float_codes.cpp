#include "model/wave/alu/marks/float_codes.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "model/wave/state/wave_vectors.hpp"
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

WAVECHECK_INLINE bool find_any(const u32* rows, u32 count, u32 lane_count, const FloatTest* given) {
  using Vector = Dwords8;
  constexpr u32 kWidth = sizeof(Vector) / sizeof(u32);
  const FloatTest test = *given;
  Vector sums{};
  for (const u32* row = rows; row != rows + count * kMaxLanes; row += kMaxLanes)
    for (const u32* block = row; block != row + lane_count; block += kLaneBlock)
      for (u32 lane = 0; lane < kLaneBlock; lane += kWidth) {
        Vector words;
        std::memcpy(&words, block + lane, sizeof words);
        sums |= ((words ^ test.flipped) & test.mask) + test.addend;
      }
  u32 any = 0;
  for (u32 i = 0; i < kWidth; ++i) any |= sums[i];
  return (any & test.tops) != 0;
}

WAVECHECK_INLINE LaneMask find_passing(const u32* row, u32 lane_count, const FloatTest* given) {
  if (!find_any(row, 1, lane_count, given)) return 0;
  const FloatTest test = *given;
  LaneMask lanes = 0;
  for (u32 block = 0; block < lane_count; block += kLaneBlock) {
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

bool may_any_pass(const Wave& wave, const u32* rows, u32 count, const FloatTest& test) {
  return kPerLevel<find_any>[wave.worker->level](rows, count, wave.lane_count, &test);
}

LaneMask lanes_passing(const Wave& wave, const u32* row, const FloatTest& test) {
  if (test.tops == 0) return 0;
  return kPerLevel<find_passing>[wave.worker->level](row, wave.lane_count, &test);
}

}  // namespace wavecheck::wave
