// The vectorised conversions against model/number, which LLVM's APFloat stands witness for.
#include "model/wave/matrix/conversion.hpp"

#include <cmath>

#include "model/number/rounding.hpp"
#include "properties/matrix/operands.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

using namespace number;
using wave::kMaxLanes;
using wave::matrix::Conversion;

u64 expected_code(const Conversion& conversion, u32 code, u32 scale, const u32* random) {
  double value = decode(conversion.from, code);
  const double factor = decode(kE8m0, scale >> 23);
  value = std::copysign(conversion.divides ? value / factor : value * factor, value);
  if (std::isnan(value) && !conversion.to.has_nan()) value = std::copysign(HUGE_VAL, value);
  return encode(conversion.to, value,
                random != nullptr ? Rounding::stochastic : Rounding::nearest_even,
                conversion.saturates ? Overflow::saturate_finite : Overflow::propagate,
                random != nullptr ? *random : 0);
}

// Short mantissas make ties, and most exponents are near 0, where small formats have their range.
u32 draw_code(const Format& format, std::mt19937_64& random) {
  const auto any = static_cast<u32>(random() >> (64 - format.bits));
  if (format.bits < 32 || random() % 8 == 0) return any;
  if (random() % 16 == 0) return any & (random() % 2 == 0 ? 0xff800000 : 0x807fffff);
  const u32 exponent = random() % 16 == 0 ? 255 : static_cast<u32>(100 + random() % 48);
  return (any & 0x807fffff & ~0U << random() % 24) | exponent << 23;
}

void check_conversion(const Format& from, const Format& to, std::mt19937_64& random) {
  for (int round = 0; round < 128; ++round) {
    const Conversion conversion{from, to, {{0, 0, 0}}, to.bits < from.bits, (round & 1) != 0};
    const bool stochastic = (round & 2) != 0;
    std::array<u32, kMaxLanes> codes{}, scales{}, words{}, results{};
    for (u32 lane = 0; lane < kMaxLanes; ++lane) {
      codes[lane] = draw_code(from, random);
      words[lane] = static_cast<u32>(random());
      scales[lane] = (round & 4) != 0 ? static_cast<u32>(random()) : 0x3f800000;
    }
    for (const wave::CpuLevel level : host_levels()) {
      wave::matrix::kConvert[level](conversion, {{codes.data()},
                                                 scales.data(),
                                                 stochastic ? words.data() : nullptr,
                                                 results.data(),
                                                 kMaxLanes});
      for (u32 lane = 0; lane < kMaxLanes; ++lane)
        if (results[lane] != expected_code(conversion, codes[lane], scales[lane],
                                           stochastic ? &words[lane] : nullptr))
          FAIL(from.name << " to " << to.name << ", round " << round << std::hex << ": "
                         << codes[lane] << " by " << scales[lane] << " gives " << results[lane]);
    }
  }
}

TEST_CASE("a scaled conversion rounds once, between any two formats and at every CPU level") {
  std::mt19937_64 random(1);
  for (const Format& wide : {kFp32, kFp16, kBf16})
    for (const Format& small : {kFp8, kBf8, kFp8Fnuz, kBf8Fnuz, kE5m3, kFp6, kBf6, kFp4}) {
      check_conversion(wide, small, random);
      check_conversion(small, wide, random);
    }
  check_conversion(kFp32, kFp16, random);
  check_conversion(kFp32, kBf16, random);
  SUCCEED();
}

}  // namespace
}  // namespace wavecheck::test
