#include "model/wave/access/transpose.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <type_traits>
#include <utility>

#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kMostDwords = 4;
using Rows = std::array<u32, kMostDwords * kMaxLanes>;

// For any width. Elements of six bits may straddle two rows.
void transpose_elements(const Transpose& transpose, u32 lane_count, const u32* in, u32* out) {
  const u32 bits = transpose.element_bits;
  const u32 count = transpose.count();
  for (u32 lane = 0; lane < lane_count; ++lane) {
    const u32 first_bit = lane % count * bits;
    const u32* low = in + first_bit / 32 * kMaxLanes;
    const u32* high = in + (first_bit + bits - 1) / 32 * kMaxLanes;
    const u32 first_source = transpose.source_lane(lane, 0);
    u64 pending = 0;
    for (u32 index = 0, filled = 0, row = 0; index < count; ++index) {
      const u32 source = first_source + transpose.source_lane(0, index);
      const u64 pair = low[source] | u64{high[source]} << 32;
      pending |= (pair >> first_bit % 32 & ((1U << bits) - 1)) << filled;
      filled += bits;
      if (filled < 32) continue;
      out[row++ * kMaxLanes + lane] = static_cast<u32>(pending);
      pending >>= 32;
      filled -= 32;
    }
  }
}

template <const Transpose& Kind>
const Step* transpose_narrow(Wave& wave, const Step* step) {
  if (wave.exec() != 0)
    transpose_elements(Kind, wave.lane_count, wave.row(step->src[0]), wave.row(step->dst));
  return step + 1;
}

// Whole bytes stay within 16 lanes. The rows of those lanes, end to end, are shuffled as a vector.
constexpr u32 kBlockLanes = 16;

consteval u32 source_in_block(const Transpose& transpose, u32 place) {
  const u32 per_dword = 32 / transpose.element_bits;
  const u32 lane = place / per_dword % kBlockLanes;
  const u32 index = place / per_dword / kBlockLanes * per_dword + place % per_dword;
  const u32 element = lane % transpose.count();
  return (element / per_dword * kBlockLanes + transpose.source_lane(lane, index)) * per_dword +
         element % per_dword;
}

template <const Transpose& Kind, u32... Places>
WAVECHECK_INLINE void shuffle_block(const u32* in, u32* out,
                                    std::integer_sequence<u32, Places...>) {
  constexpr std::size_t kRowBytes = kBlockLanes * sizeof(u32);
  using Unit = std::conditional_t<Kind.element_bits == 8, u8, u16>;
  using Block [[gnu::vector_size(kRowBytes * Kind.dwords)]] = Unit;
  Block block;
  auto* rows = reinterpret_cast<std::byte*>(&block);
  for (u32 i = 0; i < Kind.dwords; ++i)
    std::memcpy(rows + i * kRowBytes, in + i * kMaxLanes, kRowBytes);
  block = __builtin_shufflevector(block, block, source_in_block(Kind, Places)...);
  for (u32 i = 0; i < Kind.dwords; ++i)
    std::memcpy(out + i * kMaxLanes, rows + i * kRowBytes, kRowBytes);
}

template <const Transpose& Kind>
WAVECHECK_INLINE const Step* transpose_wide(Wave& wave, const Step* step) {
  if (wave.exec() == 0) return step + 1;
  for (u32 lane = 0; lane < wave.lane_count; lane += kBlockLanes)
    shuffle_block<Kind>(wave.row(step->src[0]) + lane, wave.row(step->dst) + lane,
                        std::make_integer_sequence<u32, kBlockLanes * Kind.count()>());
  return step + 1;
}

// Elements of less than a byte have no NaNs. Those of one birth are transposed together.
[[gnu::noinline]] void transpose_marks(Wave& wave, const Step* step) {
  const auto& transpose = step->payload<Transpose>();
  FloatMarks& floats = wave.shadow->floats;
  std::map<memory::Birth, Rows> by_birth;
  for (u32 i = 0; transpose.element_bits >= 8 && i < transpose.dwords; ++i)
    for_each_lane(floats.lanes(step->src[0] + i), [&](u32 lane) {
      const Mark mark = floats.at(step->src[0] + i, lane);
      for_each_lane(mark.bytes, [&](u32 byte) {
        by_birth[mark.birth][i * kMaxLanes + lane] |= 1U << 8 * byte;
      });
    });
  std::array<MarkRow, kMostDwords> marks;
  for (const auto& [birth, in] : by_birth) {
    Rows out{};
    transpose_elements(transpose, wave.lane_count, in.data(), out.data());
    for (u32 word = 0; word < out.size(); ++word)
      for_each_lane(out[word], [&, of = birth](u32 bit) {
        marks[word / kMaxLanes].add(word % kMaxLanes, {of, static_cast<u8>(1U << bit / 8), false});
      });
  }
  for (u32 i = 0; i < transpose.dwords; ++i) floats.set(step->dst + i, wave.all_lanes, marks[i]);
}

const Step* track_transpose(Wave& wave, const Step* step) {
  const auto& transpose = step->payload<Transpose>();
  Shadow& shadow = *wave.shadow;
  if (wave.exec() == 0) return step + 1;
  if (shadow.floats.any()) transpose_marks(wave, step);
  shadow.define(step->dst, transpose.dwords, wave.all_lanes);
  if ((shadow.tainted(step->src[0], transpose.dwords) & wave.all_lanes) == 0) return step + 1;
  const memory::Origin origin = shadow.origin_in(step->src[0], transpose.dwords, wave.all_lanes);
  Rows in{};
  Rows out{};
  for (u32 i = 0; i < transpose.dwords; ++i)
    for (u32 lane = 0; lane < wave.lane_count; ++lane)
      in[i * kMaxLanes + lane] = shadow.bits(step->src[0] + i, lane);
  transpose_elements(transpose, wave.lane_count, in.data(), out.data());
  for (u32 i = 0; i < transpose.dwords; ++i)
    for (u32 lane = 0; lane < wave.lane_count; ++lane)
      shadow.set_bits(step->dst + i, lane, out[i * kMaxLanes + lane], origin);
  return step + 1;
}

template <const Transpose& Kind>
std::pair<const Transpose*, Step::Run*> compiled(CpuLevel level) {
  if constexpr (Kind.element_bits < 8)
    return {&Kind, transpose_narrow<Kind>};
  else
    return {&Kind, kPerLevel<transpose_wide<Kind>>[level]};
}

template <const Transpose&... Kinds>
auto compiled_among(const Transpose& transpose, CpuLevel level) {
  const std::array all{compiled<Kinds>(level)...};
  return *std::ranges::find_if(all, [&](const auto& one) { return *one.first == transpose; });
}

}  // namespace

void emit_transpose(Lowering& lowering, Row dst, Row source, const Transpose& transpose) {
  const auto [kind, run] =
      compiled_among<kWave64Transpose16, kWave64Transpose8, kWave64Transpose6, kWave64Transpose4,
                     kWave32Transpose16, kWave32Transpose8, kWave32Transpose6, kWave32Transpose4>(
          transpose, lowering.level());
  lowering.effects().crossing = LaneCrossing::among_active;
  lowering.effects().transpose = kind;
  lowering.track({.run = track_transpose, .dst = dst, .src = {source}, .data = kind});
  lowering.emit({.run = run, .dst = dst, .src = {source}});
}

}  // namespace wavecheck::wave
