// Marks an instruction as so common that it is worth the time to compile its FusedForms.
#pragma once

#include <tuple>

#include "model/wave/alu/lane_function.hpp"
#include "model/wave/lowering/fused_forms.hpp"
#include "model/wave/state/wave_vectors.hpp"

namespace wavecheck::wave {

// The result of a fast form. If it is in doubt, as after a NaN, the unfused steps run instead.
template <class T>
struct Likely {
  T value;
  bool doubt;
};

template <class T>
inline constexpr bool kDoubts = false;
template <class T>
inline constexpr bool kDoubts<Likely<T>> = true;

template <class V, class T, bool Uniform>
class FusedSource {
 public:
  WAVECHECK_INLINE FusedSource(Wave& wave, const Step* step, std::size_t index) {
    if constexpr (Uniform) {
      using Word = std::conditional_t<kIsFlag, typename V::Mask,
                                      std::conditional_t<sizeof(T) == 8, u64, u32>>;
      bits_ = wave.scalar<Word>(step->src[index]) |
              static_cast<Word>(std::bit_cast<FusedConstants>(step->constant)[index]);
    } else {
      row_ = wave.row(step->src[index]);
    }
  }

  [[nodiscard]] WAVECHECK_INLINE T at(std::size_t block, std::size_t lane) const {
    if constexpr (!Uniform)
      return read_lane<T>(row_, block + lane, {});
    else if constexpr (kIsFlag)
      return (static_cast<u32>(bits_ >> block) & kLaneBits[lane]) != 0;
    else if constexpr (std::is_same_v<T, Words>)
      return {static_cast<u32>(bits_), static_cast<u32>(bits_ >> 32)};
    else
      return from_bits<T>(bits_);
  }

 private:
  static constexpr bool kIsFlag = std::is_same_v<T, bool>;

  const u32* row_ = nullptr;
  u64 bits_ = 0;
};

// Whether an active lane of a row of floats has a magnitude whose bits are greater than `limit`,
// which is at least that of the largest number.
template <class V>
WAVECHECK_INLINE bool exceeds(const u32* row, u32 limit, LaneMask active) {
  using Vector = typename V::Vector;
  using Floats [[gnu::vector_size(sizeof(Vector))]] = float;
  constexpr u32 kExponent = 0x7f80'0000, kMagnitude = 0x7fff'ffff;
  // A sum is finite only if all its terms are, and costs one instruction for each vector.
  auto sum = Floats(V::load(row));
  V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
    if (first != 0) sum += Floats(V::load(row + first));
  });
  if (V::top_bits(Vector((Vector(sum) & kExponent) == kExponent)) == 0) [[likely]]
    return false;
  LaneMask lanes = 0;
  V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
    lanes |= LaneMask{V::top_bits(limit - (V::load(row + first) & kMagnitude))} << first;
  });
  return (lanes & active) != 0;
}

template <u32 Uniform, class Body, class Result, class... Parameters>
struct FusedStep {
  static constexpr bool kIsFlag = std::is_same_v<Result, bool>;

  // These stay in the host's registers.
  struct Results {
    alignas(64) u32 rows[2 * kMaxLanes];
    alignas(64) u32 flags[kMaxLanes];

    template <class T>
    WAVECHECK_INLINE void set(std::size_t lane, T result) {
      if constexpr (kIsFlag) {
        flags[lane] = result ? ~0U : 0U;
      } else if constexpr (kCarries<T> || kDoubts<T>) {
        const auto [value, flag] = result;
        write_lane(rows, lane, value);
        flags[lane] = flag ? ~0U : 0U;
      } else {
        write_lane(rows, lane, result);
      }
    }
  };

  template <class V, class... Sources>
  WAVECHECK_INLINE static void compute(Results& results, std::size_t block, Sources... sources) {
    WAVECHECK_LANES_ARE_ONE_VECTOR
    for (std::size_t lane = 0; lane < kLaneBlock; ++lane) {
      Result result;
      WAVECHECK_INLINE_CALLS result = Body{}(sources.at(block, lane)...);
      results.set(block + lane, result);
    }
  }

  template <class V, std::size_t... I>
  WAVECHECK_INLINE static void compute(Wave& wave, const Step* step, Results& results,
                                       std::index_sequence<I...>) {
    const std::tuple sources{FusedSource<V, Parameters, (Uniform >> I & 1) != 0>(wave, step, I)...};
    compute<V>(results, 0, std::get<I>(sources)...);
    if constexpr (V::kLanes > kLaneBlock) compute<V>(results, kLaneBlock, std::get<I>(sources)...);
  }

  template <class V>
  WAVECHECK_INLINE static const Step* run(Wave& wave, const Step* step) {
    const LaneMask active = V::exec(wave);
    Results results;
    compute<V>(wave, step, results, std::index_sequence_for<Parameters...>{});
    if constexpr (kDoubts<Result>)
      if (V::any_in(results.flags) && (V::mask_of(results.flags) & active) != 0)
        return run_unfused(wave, step);
    if constexpr (std::is_same_v<Result, float>) {
      const i32 limit = std::bit_cast<FusedConstants>(step->constant).back();
      if (exceeds<V>(results.rows, static_cast<u32>(limit), active)) return run_unfused(wave, step);
    }
    if constexpr (kIsFlag || kCarries<Result>) {
      const LaneMask flags = V::mask_of(results.flags) ^ (step->inverted ? V::kAll : 0);
      wave.set_scalar(step->carry, static_cast<typename V::Mask>(flags & active));
    }
    if constexpr (!kIsFlag) {
      constexpr std::size_t kEnd = kMaxLanes * dwords_of_result();
      u32* const dst = wave.row(step->dst);
      if (active == V::kAll) [[likely]]
        for (std::size_t row = 0; row < kEnd; row += kMaxLanes)
          V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
            V::store(dst + row + first, V::load(results.rows + row + first));
          });
      else
        for (std::size_t row = 0; row < kEnd; row += kMaxLanes)
          V::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
            V::blend(dst + row, first, V::load(results.rows + row + first), active);
          });
    }
    return step + 1;
  }

  static constexpr u32 dwords_of_result() {
    if constexpr (kDoubts<Result>)
      return dwords_of(kTypeOf<decltype(Result::value)>);
    else
      return dwords_of(kTypeOf<Result>);
  }
};

template <class Body, class Result, class... Parameters>
struct Fusing {
  static_assert(sizeof...(Parameters) <= FusedForms::kMostSources);
  static constexpr u32 kAll = (1U << sizeof...(Parameters)) - 1;
  static constexpr u32 kFlags = [] {
    u32 flags = 0, bit = 1;
    ((flags |= std::is_same_v<Parameters, bool> ? bit : 0, bit <<= 1), ...);
    return flags;
  }();

  // Compilers leave to the scalar unit what has several sources and only uniform ones.
  template <CpuLevel Level, u32 Lanes, u32 Uniform>
  static constexpr Step::Run* form() {
    if constexpr (Uniform > kAll || (Uniform & kFlags) != kFlags ||
                  (Uniform == kAll && kAll != 1 && kFlags == 0))
      return nullptr;
    else
      return kShaped<FusedStep<Uniform, Body, Result, Parameters...>, Level, Lanes>;
  }

  template <CpuLevel Level, u32... Uniform>
  static constexpr std::array<FusedForms::ByUniform, 2> forms(
      std::integer_sequence<u32, Uniform...>) {
    return {{{form<Level, kLaneBlock, Uniform>()...}, {form<Level, kMaxLanes, Uniform>()...}}};
  }

  using Masks = std::make_integer_sequence<u32, FusedForms::ByUniform{}.size()>;
  static constexpr FusedForms kForms{forms<CpuLevel::avx2>(Masks{}),
                                     forms<CpuLevel::avx512>(Masks{}),
                                     kDoubts<Result> || std::is_same_v<Result, float>};
};

// Wraps `Body`, and can be used wherever the function of one lane is expected.
template <class Body, class Usual>
struct Common : Body {
  template <class Other>
  using Like = Common<Other, Other>;

  static constexpr const FusedForms* fused_forms() { return &ApplierFor<Fusing, Usual>::kForms; }
};

// `Usual` is an optional fast form of `Body` that skips the rules for NaNs. A result that is NaN is
// always in doubt; see Likely for others.
template <class Body, class Usual = Body>
constexpr Common<Body, Usual> common(Body, Usual = {}) {
  return {};
}

// For a template of which only some types are common.
template <bool IsCommon, class Body, class Usual = Body>
constexpr auto common_if(Body body, Usual usual = {}) {
  if constexpr (IsCommon)
    return common(body, usual);
  else
    return body;
}

}  // namespace wavecheck::wave
