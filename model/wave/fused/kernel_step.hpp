// From a kernel (see shape.hpp) to the fused steps that apply it to a whole wave.
#pragma once

#include <bit>

#include "model/wave/fused/forms.hpp"
#include "model/wave/fused/shape.hpp"

namespace wavecheck::wave {

WAVECHECK_INLINE i32 fused_constant(const Step* step, std::size_t index) {
  return std::bit_cast<FusedConstants>(step->constant)[index];
}

// Moves the bit of each lane from `first` on to the top of its element.
template <class S>
WAVECHECK_INLINE typename S::I lanes_in(LaneMask mask, std::size_t first) {
  const auto block = static_cast<u32>(S::kLanes > kLaneBlock ? mask >> (first & kLaneBlock) : mask);
  return typename S::I(S::all(block) << (31 - static_cast<u32>(first % kLaneBlock) - S::numbers()));
}

template <class S, class T>
class RowSource {
 public:
  WAVECHECK_INLINE RowSource(Wave& wave, const Step* step, std::size_t index)
      : row_(wave.row(step->src[index])) {}

  [[nodiscard]] WAVECHECK_INLINE T at(std::size_t first) const {
    if constexpr (std::is_same_v<T, typename S::Pair>)
      return {S::load(row_ + first), S::load(row_ + kMaxLanes + first)};
    else
      return T(S::load(row_ + first));
  }

 private:
  const u32* row_;
};

// A row whose lanes all hold the same value. The compiler then applies a kernel just once.
template <class S, class T>
class AlikeSource {
 public:
  WAVECHECK_INLINE AlikeSource(Wave& wave, const Step* step, std::size_t index)
      : values_(T(S::load(wave.row(step->src[index])))) {}

  [[nodiscard]] WAVECHECK_INLINE T at(std::size_t) const { return values_; }

 private:
  T values_;
};

template <class S, class T>
class UniformSource {
 public:
  WAVECHECK_INLINE UniformSource(Wave& wave, const Step* step, std::size_t index) {
    const Slot slot = step->src[index];
    const i32 constant = index + 1 < FusedConstants{}.size() ? fused_constant(step, index) : 0;
    if constexpr (kIsMask) {
      mask_ = wave.scalar<typename S::Mask>(slot) | static_cast<LaneMask>(constant);
    } else {
      low_ = wave.slots[slot] | static_cast<u32>(constant);
      if constexpr (kIsPair) high_ = wave.slots[slot + 1U] | static_cast<u32>(constant >> 31);
    }
  }

  [[nodiscard]] WAVECHECK_INLINE T at(std::size_t first) const {
    if constexpr (kIsMask)
      return {lanes_in<S>(mask_, first)};
    else if constexpr (kIsPair)
      return {S::all(low_), S::all(high_)};
    else
      return T(S::all(low_));
  }

 private:
  static constexpr bool kIsMask = std::is_same_v<T, typename S::Flags>;
  static constexpr bool kIsPair = std::is_same_v<T, typename S::Pair>;

  LaneMask mask_ = 0;
  u32 low_ = 0, high_ = 0;
};

// What the type of a kernel's result says about its step: what it writes, and if it may give up.
template <class S, class Result>
struct ResultOf {
  using U = S::U;
  using I = S::I;
  using F = S::F;

  static constexpr bool kIsPair = requires(Result result) { result.high; };
  static constexpr bool kHasValue = !std::is_same_v<Result, typename S::Flags>;
  static constexpr bool kHasFlags = requires(Result result) { result.set; };
  static constexpr bool kHasDoubt = requires(Result result) { result.doubt; };

  WAVECHECK_INLINE static auto value(Result result) {
    if constexpr (kIsPair)
      return result.low;
    else if constexpr (requires { result.value; })
      return result.value;
    else
      return result;
  }

  static constexpr bool kIsFloat = std::is_same_v<decltype(value(Result{})), F>;
  static constexpr bool kGivesUp = kHasDoubt || kIsFloat;

  // Sets the top bit for each float on which the step gives up: see FusedConstants.
  WAVECHECK_INLINE static U is_refused(U bits, const Step* step) {
    return static_cast<u32>(fused_constant(step, 3)) - U(S::magnitude(F(bits)));
  }
};

// Bit i of `Uniform` says that source i comes from a slot, and not from a row.
template <class S, auto Kernel, u32 Uniform, class Result, class... Parameters>
class KernelStep {
 public:
  using General = KernelStep;

  // With all lanes active, and alike in each source.
  struct Alike {
    using General = KernelStep;
    static constexpr bool kComesInRuns = false;

    WAVECHECK_INLINE static const Step* run_whole(Wave& wave, const Step* step) {
      return run<true, AlikeSource>(wave, step, std::index_sequence_for<Parameters...>{});
    }
  };

  // A product of matrices has long runs of multiply-adds. None of them changes EXEC.
  static constexpr bool kComesInRuns =
      ResultOf<S, Result>::kIsFloat && Uniform == 0 && sizeof...(Parameters) == 3;

  // For a wave with all lanes active, and for any other.
  WAVECHECK_INLINE static const Step* run_whole(Wave& wave, const Step* step) {
    return run<true, RowSource>(wave, step, std::index_sequence_for<Parameters...>{});
  }
  WAVECHECK_INLINE static const Step* run_part(Wave& wave, const Step* step) {
    return run<false, RowSource>(wave, step, std::index_sequence_for<Parameters...>{});
  }

 private:
  using U = S::U;
  using F = S::F;
  using R = ResultOf<S, Result>;

  template <template <class, class> class InRows, class T, std::size_t Index>
  using Source = std::conditional_t<(Uniform >> Index & 1) != 0, UniformSource<S, T>, InRows<S, T>>;

  template <bool IsWhole, template <class, class> class InRows, std::size_t... Index>
  WAVECHECK_INLINE static const Step* run(Wave& wave, const Step* step,
                                          std::index_sequence<Index...>) {
    if constexpr (IsWhole)
      return in_all_lanes(wave, step, Source<InRows, Parameters, Index>(wave, step, Index)...);
    else
      return in_some_lanes(wave, step, Source<InRows, Parameters, Index>(wave, step, Index)...);
  }

  WAVECHECK_INLINE static const Step* give_up(Wave& wave, const Step* step) {
    wave.next = step;
    return &kGiveUp;
  }

  WAVECHECK_INLINE static void set_flags(Wave& wave, const Step* step, LaneMask flags,
                                         LaneMask active) {
    flags ^= 0 - LaneMask{step->inverted};
    wave.set_scalar(step->carry, static_cast<typename S::Mask>(flags & active));
  }

  // Tests their sum first. That costs one addition for each vector, and is finite only if all are.
  WAVECHECK_INLINE static bool any_is_refused(const u32* values, const Step* step) {
    F sum = F(S::load(values));
    S::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      if (first != 0) sum += F(S::load(values + first));
    });
    constexpr u32 kLeastNormal = 1U << 23;  // carries an exponent of all ones into the top bit
    if (S::top_bits(U(S::magnitude(sum)) + kLeastNormal) == 0) [[likely]]
      return false;
    U refused{};
    S::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      refused |= R::is_refused(S::load(values + first), step);
    });
    return S::top_bits(refused) != 0;
  }

  template <class... Sources>
  WAVECHECK_INLINE static const Step* in_all_lanes(Wave& wave, const Step* step,
                                                   Sources... sources) {
    [[maybe_unused]] u32* const dst = wave.row(step->dst);
    // These stay in the host's registers.
    [[maybe_unused]] u32 held[S::kLanes], flags[S::kLanes];
    [[maybe_unused]] U doubt{};
    S::for_each([&](std::size_t first) WAVECHECK_INLINE_LAMBDA {
      const Result result = Kernel(sources.at(first)...);
      if constexpr (R::kHasValue) S::store((R::kGivesUp ? held : dst) + first, U(R::value(result)));
      if constexpr (R::kIsPair) S::store(dst + kMaxLanes + first, result.high);
      if constexpr (R::kHasFlags) S::store(flags + first, U(result.set));
      if constexpr (R::kHasDoubt) doubt |= U(result.doubt);
    });
    if constexpr (R::kHasDoubt)
      if (S::top_bits(doubt) != 0) [[unlikely]]
        return give_up(wave, step);
    if constexpr (R::kIsFloat)
      if (any_is_refused(held, step)) return give_up(wave, step);
    if constexpr (R::kGivesUp)
      S::for_each([&](std::size_t first)
                      WAVECHECK_INLINE_LAMBDA { S::store(dst + first, S::load(held + first)); });
    if constexpr (R::kHasFlags) set_flags(wave, step, S::mask_of(flags), S::kAll);
    return step + 1;
  }

  // Visits only the vectors from the first active lane to the last.
  template <class... Sources>
  WAVECHECK_INLINE static const Step* in_some_lanes(Wave& wave, const Step* step,
                                                    Sources... sources) {
    const LaneMask active = S::exec(wave);
    const std::size_t begin = first_lane(active) / S::kWidth * S::kWidth;
    const auto end = static_cast<std::size_t>(std::bit_width(active));
    [[maybe_unused]] u32* const dst = wave.row(step->dst);
    [[maybe_unused]] u32* const held = wave.row(kStagingRows);
    [[maybe_unused]] LaneMask flags = 0;
    [[maybe_unused]] U doubts{};
#pragma GCC unroll 1
    for (std::size_t first = begin; first < end; first += S::kWidth) {
      const Result result = Kernel(sources.at(first)...);
      if constexpr (R::kGivesUp) {
        S::store(held + first, U(R::value(result)));
        U doubt{};
        if constexpr (R::kHasDoubt) doubt = U(result.doubt);
        if constexpr (R::kIsFloat) doubt |= R::is_refused(U(R::value(result)), step);
        doubts |= doubt & U(lanes_in<S>(active >> first, 0));
      } else if constexpr (R::kHasValue) {
        S::blend(dst + first, 0, U(R::value(result)), active >> first);
      }
      if constexpr (R::kIsPair) S::blend(dst + kMaxLanes + first, 0, result.high, active >> first);
      if constexpr (R::kHasFlags) flags |= LaneMask{S::top_bits(U(result.set))} << first;
    }
    if constexpr (R::kGivesUp) {
      if (S::top_bits(doubts) != 0) return give_up(wave, step);
#pragma GCC unroll 1
      for (std::size_t first = begin; first < end; first += S::kWidth)
        S::blend(dst + first, 0, S::load(held + first), active >> first);
    }
    if constexpr (R::kHasFlags) set_flags(wave, step, flags, active);
    return step + 1;
  }
};

// Compiles a KernelStep for its CPU level. The loop over some lanes is a function of its own, so
// that the usual case saves none of the host's registers.
template <class S, class Form, CpuLevel Level = S::kLevel>
struct Compiled {
  [[gnu::noinline, gnu::target(WAVECHECK_AVX2)]] static const Step* part(Wave& wave,
                                                                         const Step* step) {
    const Step* next = Form::run_part(wave, step);
    WAVECHECK_GO_ON(wave, next);
  }
  [[gnu::target(WAVECHECK_AVX2)]] static const Step* run(Wave& wave, const Step* step) {
    if (S::exec(wave) != S::kAll) [[unlikely]]
      WAVECHECK_TAIL_CALL return Compiled<S, typename Form::General>::part(wave, step);
    do step = Form::run_whole(wave, step);
    while (Form::kComesInRuns && step->run == run);
    WAVECHECK_GO_ON(wave, step);
  }
};

template <class S, class Form>
struct Compiled<S, Form, CpuLevel::avx512> {
  [[gnu::noinline, gnu::target(WAVECHECK_AVX512)]] static const Step* part(Wave& wave,
                                                                           const Step* step) {
    const Step* next = Form::run_part(wave, step);
    WAVECHECK_GO_ON(wave, next);
  }
  [[gnu::target(WAVECHECK_AVX512)]] static const Step* run(Wave& wave, const Step* step) {
    if (S::exec(wave) != S::kAll) [[unlikely]]
      WAVECHECK_TAIL_CALL return Compiled<S, typename Form::General>::part(wave, step);
    do step = Form::run_whole(wave, step);
    while (Form::kComesInRuns && step->run == run);
    WAVECHECK_GO_ON(wave, step);
  }
};

constexpr bool kCommutes = true;

template <class S>
class FormAdder {
 public:
  explicit FormAdder(FusedTable& table) : table_(table) {}

  // Compiles a form for each of `Uniform`, in which bit i says that source i is uniform. The
  // translator broadcasts the sources that no form takes so.
  template <auto Kernel, u32... Uniform>
  void add(Op op, bool commutes = false) const {
    table_[op].commutes = commutes;
    (add_form<Kernel, Uniform>(table_[op], Kernel), ...);
  }

  // After `add`: compiles one of those forms once more, for sources that are alike in all lanes.
  template <auto Kernel, u32 Uniform>
  void add_alike(Op op) const {
    table_[op].alike = alike_form<Kernel, Uniform>(Kernel);
    table_[op].alike_uniform = Uniform;
  }

 private:
  template <auto Kernel, u32 Uniform, class Result, class... Parameters>
  static Step::Run* alike_form(Result (*)(Parameters...)) {
    return Compiled<S, typename KernelStep<S, Kernel, Uniform, Result, Parameters...>::Alike>::run;
  }

  template <auto Kernel, u32 Uniform, class Result, class... Parameters>
  static void add_form(FusedForms& forms, Result (*)(Parameters...)) {
    using Form = KernelStep<S, Kernel, Uniform, Result, Parameters...>;
    forms.by_uniform[Uniform] = Compiled<S, Form>::run;
    forms.gives_up = ResultOf<S, Result>::kGivesUp;
  }

  FusedTable& table_;
};

template <template <class> class Kernels, CpuLevel Level>
void add_kernels_at(FusedTable& table, u32 lane_count) {
  using Narrow = Shape<Level, kLaneBlock>;
  using Wide = Shape<Level, kMaxLanes>;
  if (lane_count == kMaxLanes)
    Kernels<Wide>::add_all(FormAdder<Wide>(table));
  else
    Kernels<Narrow>::add_all(FormAdder<Narrow>(table));
}

template <template <class> class Kernels>
void add_kernels(FusedTable& table, CpuLevel level, u32 lane_count) {
  if (level == CpuLevel::avx512)
    return add_kernels_at<Kernels, CpuLevel::avx512>(table, lane_count);
  add_kernels_at<Kernels, CpuLevel::avx2>(table, lane_count);
}

}  // namespace wavecheck::wave
