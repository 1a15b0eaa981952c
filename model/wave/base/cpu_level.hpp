// Lane loops are compiled once for each level of x86-64. All levels give the same bits.
#pragma once

#include <array>
#include <cstddef>

namespace wavecheck::wave {

enum class CpuLevel { baseline, avx2, avx512 };

CpuLevel best_cpu_level();

// One function, compiled for each level.
template <class Signature>
struct PerLevel {
  std::array<Signature*, 3> functions{};

  Signature* operator[](CpuLevel level) const { return functions[static_cast<std::size_t>(level)]; }
  explicit operator bool() const { return functions[0] != nullptr; }
};

#define WAVECHECK_AVX2 "avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt"
#define WAVECHECK_AVX512 WAVECHECK_AVX2 ",avx512f,avx512vl,avx512bw,avx512dq,avx512cd"

namespace detail {

template <auto Function, class Signature>
struct Levels;

template <auto Function, class Result, class... Arguments>
struct Levels<Function, Result (*)(Arguments...)> {
  [[gnu::flatten]] static Result baseline(Arguments... arguments) { return Function(arguments...); }
  [[gnu::flatten, gnu::target(WAVECHECK_AVX2)]] static Result avx2(Arguments... arguments) {
    return Function(arguments...);
  }
  [[gnu::flatten, gnu::target(WAVECHECK_AVX512)]] static Result avx512(Arguments... arguments) {
    return Function(arguments...);
  }
  static constexpr PerLevel<Result(Arguments...)> kAll{{baseline, avx2, avx512}};
};

}  // namespace detail

template <auto Function>
using AtLevels = detail::Levels<Function, decltype(Function)>;

// What Function calls is compiled for the level only if it is inlined: mark it WAVECHECK_INLINE.
template <auto Function>
constexpr auto kPerLevel = AtLevels<Function>::kAll;

// One function for each level, and for waves of 32 and of 64 lanes.
template <class Signature>
using PerShape = std::array<PerLevel<Signature>, 2>;

#define WAVECHECK_INLINE [[gnu::always_inline]] inline

}  // namespace wavecheck::wave
