// The sequence that compilers emit for a correctly rounded division, against the host's.
#include <cmath>
#include <random>

#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

// v8 = v0 / v2
constexpr const char* kDivide32 = R"(
  v_div_scale_f32 v4, s[4:5], v2, v2, v0
  v_rcp_f32 v5, v4
  v_fma_f32 v6, -v4, v5, 1.0
  v_fmac_f32 v5, v6, v5
  v_div_scale_f32 v6, vcc, v0, v2, v0
  v_mul_f32 v7, v6, v5
  v_fma_f32 v8, -v4, v7, v6
  v_fmac_f32 v7, v8, v5
  v_fma_f32 v4, -v4, v7, v6
  v_div_fmas_f32 v4, v4, v5, v7
  v_div_fixup_f32 v8, v4, v2, v0
)";

// v[8:9] = v[0:1] / v[2:3]
constexpr const char* kDivide64 = R"(
  v_div_scale_f64 v[4:5], s[4:5], v[2:3], v[2:3], v[0:1]
  v_rcp_f64 v[6:7], v[4:5]
  v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0
  v_fmac_f64 v[6:7], v[6:7], v[8:9]
  v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0
  v_fmac_f64 v[6:7], v[6:7], v[8:9]
  v_div_scale_f64 v[8:9], vcc, v[0:1], v[2:3], v[0:1]
  v_mul_f64 v[10:11], v[8:9], v[6:7]
  v_fma_f64 v[4:5], -v[4:5], v[10:11], v[8:9]
  v_div_fmas_f64 v[4:5], v[4:5], v[6:7], v[10:11]
  v_div_fixup_f64 v[8:9], v[4:5], v[2:3], v[0:1]
)";

// Often at the ends of the exponent's range, and often with a short or empty mantissa.
template <class T>
u64 edgy_bits(std::mt19937_64& random) {
  constexpr u64 kMantissaBits = std::numeric_limits<T>::digits - 1;
  constexpr u64 kExponents = 2 * std::numeric_limits<T>::max_exponent;
  const std::array<u64, 4> exponents{random() % kExponents, random() % 4,
                                     kExponents - 1 - random() % 4,
                                     kExponents / 2 - 30 + random() % 60};
  const u64 mantissa = random() >> (64 - kMantissaBits);
  const u64 cut = random() % (kMantissaBits + 1);
  const std::array<u64, 3> mantissas{mantissa, mantissa >> cut, mantissa >> cut << cut};
  const u64 sign_and_exponent = random() % 2 * kExponents + exponents[random() % exponents.size()];
  return sign_and_exponent << kMantissaBits | mantissas[random() % mantissas.size()];
}

template <class T, class Bits>
void check_division(const char* code) {
  std::mt19937_64 random(1);
  Rig rig;
  for (int round = 0; round < 200; ++round) {
    for (u32 lane = 0; lane < kMaxLanes; ++lane) {
      for (const u32 first : {0U, 2U}) {
        const u64 bits = edgy_bits<T>(random);
        rig.in.v[first][lane] = static_cast<u32>(bits);
        rig.in.v[first + 1][lane] = static_cast<u32>(bits >> 32);
      }
    }
    const Registers out = rig.run(code);
    for (u32 lane = 0; lane < kMaxLanes; ++lane) {
      const auto value = [&](u32 first) {
        return std::bit_cast<T>(
            static_cast<Bits>(out.v[first][lane] | u64{out.v[first + 1][lane]} << 32));
      };
      const T want = value(0) / value(2);
      if (std::isnan(want) && std::isnan(value(8))) continue;
      CAPTURE(std::bit_cast<Bits>(value(0)), std::bit_cast<Bits>(value(2)));
      REQUIRE(std::bit_cast<Bits>(value(8)) == std::bit_cast<Bits>(want));
    }
  }
}

}  // namespace

TEST_CASE("float division is correctly rounded over the whole range") {
  check_division<float, u32>(kDivide32);
}
TEST_CASE("double division is correctly rounded over the whole range") {
  check_division<double, u64>(kDivide64);
}

}  // namespace wavecheck::wave
