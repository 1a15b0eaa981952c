#include "model/wave/matrix/conversion.hpp"

#include "model/wave/matrix/run_vectors.hpp"

namespace wavecheck::wave::matrix {
namespace {

u32 to_u32(int value) { return static_cast<u32>(value); }

WAVECHECK_INLINE Words read_codes(const u32* rows, u32 bit, u32 bits) {
  return load_at_top(rows, {bit / 32 * kMaxLanes, bit % 32}, bits) >> (32 - bits);
}

WAVECHECK_INLINE void replace(u32* words, u32 mask, const Words& bits) {
  const Words merged = (load(words) & ~mask) | bits;
  std::memcpy(words, &merged, sizeof merged);
}

WAVECHECK_INLINE void write_codes(u32* rows, u32 bit, u32 bits, const Words& codes) {
  u32* const words = rows + bit / 32 * kMaxLanes;
  const u32 shift = bit % 32;
  const u32 mask = ~0U >> (32 - bits);
  replace(words, mask << shift, codes << shift);
  if (shift + bits > 32) replace(words + kMaxLanes, mask >> (32 - shift), codes >> (32 - shift));
}

// A finite value is significand * 2^(exponent - 23), and has bit 23 set unless it is zero.
struct Values {
  Words significand;
  Ints exponent;
  Ints is_negative, is_infinite, is_nan;
};

// The masks and codes with which vector code encodes and decodes a number format.
struct Codec {
  u32 bits, mantissa_bits, sign, largest;
  i32 least_exponent;
  u32 infinity, overflow, nan;  // magnitudes; FNUZ has its sign in their place
  bool has_infinity, fnuz;

  WAVECHECK_INLINE Codec(const number::Format& format, bool saturates)
      : bits(to_u32(format.bits)),
        mantissa_bits(to_u32(format.mantissa_bits)),
        sign(format.has_sign() ? 1U << (bits - 1) : 0),
        largest(static_cast<u32>(number::largest_code(format))),
        least_exponent(1 - format.bias),
        infinity(largest + (format.has_nan() ? 1 : 0)),
        overflow(saturates ? largest : infinity),
        nan(infinity | (format.has_infinity() ? 1U << (mantissa_bits - 1) : 0)),
        has_infinity(format.has_infinity()),
        fnuz(format.kind == number::Kind::fnuz) {}

  [[nodiscard]] WAVECHECK_INLINE Values decode(const Words& codes) const {
    const Words magnitude = codes & ~sign;
    const Words field = larger(magnitude >> mantissa_bits, splat<Words>(1U));
    const auto units = bits_as<Ints>(magnitude - ((field - 1) << mantissa_bits));
    const auto normalized = bits_as<Words>(convert<Floats>(units));
    const Ints is_infinite = magnitude == (has_infinity ? infinity : ~0U);
    return {.significand = units == 0 ? Words{} : (normalized & 0x7fffff) | 0x800000,
            .exponent =
                bits_as<Ints>((normalized >> 23) + field - mantissa_bits) + (least_exponent - 128),
            .is_negative = (codes & sign) != 0,
            .is_infinite = is_infinite,
            .is_nan = fnuz ? codes == sign : (magnitude > largest) & ~is_infinite};
  }

  // Rounds by adding to the discarded bits, taken as a 32-bit fraction. A carry rounds up.
  [[nodiscard]] WAVECHECK_INLINE Words encode(const Values& value, const Words* random) const {
    const Ints exponent = larger(value.exponent, splat<Ints>(least_exponent));
    const Words shift = bits_as<Words>(exponent - value.exponent) + (23 - mantissa_bits);
    const auto most = splat<Words>(31U);
    const Words whole = value.significand >> smaller(shift, most);
    const Words cut = shift < 32 ? value.significand << 1 << (31 - smaller(shift, most))
                                 : value.significand >> smaller(shift - 32, most);
    const Words addend = random != nullptr ? *random : (whole & 1) + 0x7fffffff;
    const Words field = smaller(bits_as<Words>(exponent - least_exponent), splat<Words>(255U));
    const Words rounded = (field << mantissa_bits) + whole - bits_as<Words>(cut + addend < cut);

    Words magnitude = rounded > largest ? splat<Words>(overflow) : rounded;
    magnitude = value.significand == 0 ? Words{} : magnitude;
    magnitude = value.is_infinite ? splat<Words>(infinity) : magnitude;
    magnitude = value.is_nan ? splat<Words>(nan) : magnitude;
    const Ints is_negative = fnuz ? value.is_negative & (magnitude != 0) : value.is_negative;
    return magnitude | (bits_as<Words>(is_negative) & sign);
  }
};

WAVECHECK_INLINE void convert_values(const Conversion& conversion, const ConvertedRows& rows) {
  const Codec from(conversion.from, false);
  const Codec to(conversion.to, conversion.saturates);
  for (u32 lane = 0; lane < rows.lanes; lane += kRunLanes) {
    const auto scale = rows.scale != nullptr ? bits_as<Ints>(load(rows.scale + lane) << 1 >> 24)
                                             : splat<Ints>(127);
    const Ints doublings = conversion.divides ? 127 - scale : scale - 127;
    Words random = rows.random != nullptr ? load(rows.random + lane) : Words{};
    for (const Conversion::Element& element : conversion.elements) {
      Values value =
          from.decode(read_codes(rows.sources[element.source] + lane, element.from_bit, from.bits));
      value.exponent += doublings;
      value.is_nan |= scale == 255;
      write_codes(rows.result + lane, element.to_bit, to.bits,
                  to.encode(value, rows.random != nullptr ? &random : nullptr));
      random = random << 1 ^ (bits_as<Words>(bits_as<Ints>(random) >> 31) & 197);
    }
  }
}

WAVECHECK_INLINE void convert_shadows(const Conversion& conversion, const ConvertedRows& rows) {
  const u32 bits = to_u32(conversion.to.bits);
  for (u32 lane = 0; lane < rows.lanes; lane += kRunLanes) {
    Words shared{};
    if (rows.scale != nullptr) shared |= load(rows.scale + lane) & 0x7f800000;
    if (rows.random != nullptr) shared |= load(rows.random + lane);
    for (const Conversion::Element& element : conversion.elements) {
      const Words own = read_codes(rows.sources[element.source] + lane, element.from_bit,
                                   to_u32(conversion.from.bits));
      write_codes(rows.result + lane, element.to_bit, bits,
                  bits_as<Words>((own | shared) != 0) >> (32 - bits));
    }
  }
}

}  // namespace

const PerLevel<Converter> kConvert = kPerLevel<convert_values>;
const PerLevel<Converter> kConvertShadows = kPerLevel<convert_shadows>;

}  // namespace wavecheck::wave::matrix
