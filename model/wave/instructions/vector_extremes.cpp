// The least, the greatest and the median of floats, under three rules for NaN.
#include <fmt/core.h>

#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

WAVECHECK_INLINE bool keeps_bits(Constants setting) { return Setting(setting).extremes_keep_bits; }

// A rule says how its mnemonics spell "min" and "max", and what follows that.
struct ByMode {
  static constexpr std::string_view kMin = "min", kMax = "max", kSuffix{};
  static constexpr VectorTraits kOfTwo{
      .spread = passing(), .selects_number = true, .sees_setting = true};
  static constexpr VectorTraits kOfThree{
      .spread = passing(), .keeps_half = true, .selects_number = true, .sees_setting = true};
  WAVECHECK_INLINE static auto min(auto a, auto b, Constants k) {
    return min_number(a, b, keeps_bits(k));
  }
  WAVECHECK_INLINE static auto max(auto a, auto b, Constants k) {
    return max_number(a, b, keeps_bits(k));
  }
};

struct NanLoses {
  static constexpr std::string_view kMin = "min", kMax = "max", kSuffix = "_num";
  static constexpr VectorTraits kOfTwo{.spread = passing()};
  static constexpr VectorTraits kOfThree{.spread = passing(), .sees_setting = true};
  WAVECHECK_INLINE static auto min(auto a, auto b, Constants) { return minimum_number(a, b); }
  WAVECHECK_INLINE static auto max(auto a, auto b, Constants) { return maximum_number(a, b); }
};

struct NanWins {
  static constexpr std::string_view kMin = "minimum", kMax = "maximum", kSuffix{};
  static constexpr VectorTraits kOfTwo{.spread = passing()}, kOfThree = kOfTwo;
  WAVECHECK_INLINE static auto min(auto a, auto b, Constants) { return minimum(a, b); }
  WAVECHECK_INLINE static auto max(auto a, auto b, Constants) { return maximum(a, b); }
};

// RDNA tells -0 from +0 when it looks for the greatest source; CDNA's pseudocode does not.
template <class Rule, class T>
WAVECHECK_INLINE T median_by(T a, T b, T c, Constants k) {
  if (is_nan(a) || is_nan(b) || is_nan(c)) return Rule::min(Rule::min(a, b, k), c, k);
  const T top = greatest(greatest(a, b), c);
  const auto is_top = [&](T x) WAVECHECK_INLINE_LAMBDA {
    return keeps_bits(k) ? to_bits(x) == to_bits(top) : x == top;
  };
  return is_top(a) ? greatest(b, c) : greatest(a, is_top(b) ? c : b);
}

// The rules agree where there is no NaN, so they share their fused forms.
template <class Rule, class T>
void add_extremes(const Lanewise& lanewise) {
  const auto names = [](std::string_view first, std::string_view second = "") {
    return fmt::format("v_{0}{1}{2}_f{3} v_pk_{0}{1}{2}_f{3}", first, second, Rule::kSuffix,
                       kWidth<T>);
  };
  lanewise(names(Rule::kMin), fused_as<if_float<T>(Op::min_float)>([](T a, T b, Constants k) {
             return Rule::min(a, b, k);
           }),
           Rule::kOfTwo);
  lanewise(names(Rule::kMax), fused_as<if_float<T>(Op::max_float)>([](T a, T b, Constants k) {
             return Rule::max(a, b, k);
           }),
           Rule::kOfTwo);
  if constexpr (sizeof(T) < 8) {
    const auto of_three = [&](const std::string& spellings, auto body) {
      lanewise(spellings, body, Rule::kOfThree);
    };
    of_three(names(Rule::kMin, "3"),
             fused_as<if_float<T>(Op::min3_float)>(
                 [](T a, T b, T c, Constants k) { return Rule::min(Rule::min(a, b, k), c, k); }));
    of_three(names(Rule::kMax, "3"),
             fused_as<if_float<T>(Op::max3_float)>(
                 [](T a, T b, T c, Constants k) { return Rule::max(Rule::max(a, b, k), c, k); }));
    of_three(names(Rule::kMin, Rule::kMax),
             [](T a, T b, T c, Constants k) { return Rule::max(Rule::min(a, b, k), c, k); });
    of_three(names(Rule::kMax, Rule::kMin),
             [](T a, T b, T c, Constants k) { return Rule::min(Rule::max(a, b, k), c, k); });
    if constexpr (!std::is_same_v<Rule, NanWins>)
      of_three(names("med3"),
               [](T a, T b, T c, Constants k) { return median_by<Rule>(a, b, c, k); });
  }
}

template <class Rule>
void add_rule(const Lanewise& lanewise) {
  add_extremes<Rule, Half>(lanewise);
  add_extremes<Rule, float>(lanewise);
  add_extremes<Rule, double>(lanewise);
}

}  // namespace

void add_vector_extremes(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_rule<ByMode>(lanewise);
  add_rule<NanLoses>(lanewise);
  add_rule<NanWins>(lanewise);
}

}  // namespace wavecheck::wave
