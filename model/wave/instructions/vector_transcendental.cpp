// Reciprocals, roots, exponentials, logarithms, sines and tanh. The hardware's tables are not
// public: but for a few known cases these round the true value, and the hardware is within the
// stated bound of that.
#include <numbers>

#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

// A Taylor series rather than the host's exp2, because it vectorises. Op::exp2 has the same terms.
WAVECHECK_INLINE double two_to(double x) {
  const double bounded = x > -200 ? (x < 200 ? x : 200) : -200;
  const double whole = std::nearbyint(bounded);
  const double r = (bounded - whole) * std::numbers::ln2;
  const double r2 = r * r;
  const double low = 1 + r + r2 * (1.0 / 2 + r * (1.0 / 6));
  const double middle = 1.0 / 24 + r * (1.0 / 120) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const double high = 1.0 / 40320 + r * (1.0 / 362880);
  return (low + r2 * r2 * (middle + r2 * r2 * high)) *
         power_of_two<double>(static_cast<i32>(whole));
}

// sin(2 pi x) for |x| <= 1/2, folded so that the zeros are exact.
double sine_near_zero(double turns) {
  const double folded = std::abs(turns) > 0.25 ? std::copysign(0.5, turns) - turns : turns;
  return std::sin(2 * std::numbers::pi * folded);
}

// Near zero, cards multiply by a constant that is six ulps short of 2 pi.
double sine(double turns) {
  if (std::abs(turns) < 0x1.8p-12) return turns * 0x1.921faap2;
  return sine_near_zero(turns - std::nearbyint(turns));
}
double cosine(double turns) {
  return sine_near_zero(0.25 - std::abs(turns - std::nearbyint(turns)));
}

// `Body` need not care for NaN. A result that will be rounded again, to 16 bits, is rounded to odd.
template <class Body, bool ToOdd = false>
WAVECHECK_INLINE float evaluate(float x) {
  const auto exact = Body{}(x);
  const float result = ToOdd ? narrow_to_odd(exact) : static_cast<float>(exact);
  return is_nan(x) ? quieted(x) : is_nan(exact) ? invalid<float>() : result;
}

// 32-bit forms drop denormals if `Flushes`; 16-bit ones follow MODE.
template <bool Flushes, Op Fused = Op::other, class Body>
void add_function(const Lanewise& lanewise, const std::string& name, Body, std::string_view bound) {
  const VectorTraits traits{
      .bound = bound, .own_rounding = true, .kind = VectorKind::transcendental};
  // MODE.FP16_OVFL keeps even a pole finite.
  lanewise(name + "_f16",
           [](Half x, Constants k) {
             return kept_finite<Half>(evaluate<Body, true>(x),
                                      Setting(k).mode.saturates_small_floats() && !is_infinite(x));
           },
           {.bound = bound,
            .own_rounding = true,
            .sees_setting = true,
            .kind = VectorKind::transcendental});
  lanewise(
      name + "_bf16", [](Bfloat x) { return nearest_bfloat(evaluate<Body, true>(x)); }, traits);
  lanewise(name + "_f32 " + name + (name == "v_rcp" ? "_iflag_f32" : "_legacy_f32"),
           fused_as<Fused>([](float x) {
             return Flushes ? flushed(evaluate<Body>(flushed(x))) : evaluate<Body>(x);
           }),
           traits);
}

// The first 1184 bits of 2/pi: cards have no more, though the manuals say 1201.
constexpr std::array<u64, 19> kTwoOverPi{
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x5603304600000000};

// The 53 bits of 2/pi that segment `index` of a range reduction of x needs.
double two_over_pi_segment(double x, u32 index) {
  const int skipped = static_cast<int>(index % 32) * 53 + greater(0, exponent_field(x) - 1077);
  u64 segment = 0;
  for (auto bit = static_cast<u32>(skipped); bit < static_cast<u32>(skipped) + 53; ++bit)
    segment = segment << 1 |
              (bit / 64 < kTwoOverPi.size() ? kTwoOverPi[bit / 64] >> (63 - bit % 64) & 1 : 0);
  const int exponent = -53 - skipped + (exponent_field(x) >= 1968 ? 128 : 0);
  // A denormal result is cut, not rounded.
  const int cut = median(-1074 - exponent, 0, 63);
  return std::ldexp(static_cast<double>(segment >> cut), exponent + cut);
}

}  // namespace

void add_vector_transcendental(InstructionSet& set) {
  const Lanewise lanewise(set);
  constexpr std::string_view kOneUlp = "within 1 ulp";
  add_function<true, Op::reciprocal>(lanewise, "v_rcp", [](float x) { return 1 / x; }, kOneUlp);
  add_function<true>(lanewise, "v_sqrt", [](float x) { return std::sqrt(x); }, kOneUlp);
  add_function<true>(lanewise, "v_rsq", [](double x) { return 1 / std::sqrt(x); }, kOneUlp);
  add_function<true, Op::exp2>(
      lanewise, "v_exp",
      [](double x) WAVECHECK_INLINE_LAMBDA { return two_to(std::abs(x) < 0x1p-24 ? 0 : x); },
      kOneUlp);
  add_function<true>(lanewise, "v_log", [](double x) { return std::log2(x); }, kOneUlp);
  constexpr std::string_view kSeen =
      "no bound is published; AMD's model of RDNA cards is within 10 ulp";
  constexpr std::string_view kUnstated =
      "the true value, rounded; the hardware's error is not stated";
  add_function<false>(lanewise, "v_sin", [](double x) { return sine(x); }, kSeen);
  add_function<false>(lanewise, "v_cos", [](double x) { return cosine(x); }, kSeen);
  add_function<false>(lanewise, "v_tanh", [](double x) { return std::tanh(x); }, kUnstated);

  constexpr VectorTraits kSeed{
      .bound = "within 2^29 ulp", .own_rounding = true, .kind = VectorKind::transcendental};
  lanewise("v_rcp_f64", [](double x) { return 1 / x; }, kSeed);
  lanewise("v_sqrt_f64", [](double x) { return std::sqrt(x); }, kSeed);
  lanewise("v_rsq_f64", [](double x) { return 1 / std::sqrt(x); }, kSeed);
  lanewise("v_trig_preop_f64", [](double x, u32 index) { return two_over_pi_segment(x, index); },
           {.own_rounding = true});
}

}  // namespace wavecheck::wave
