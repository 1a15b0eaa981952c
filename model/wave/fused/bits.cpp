// Fused moves, logic, shifts and bit fields.
#include "model/wave/fused/kernel_step.hpp"

namespace wavecheck::wave {
namespace {

// Within each 16 of the 32 bytes at `offset`. A place with its top bit set gives zero.
[[gnu::target(WAVECHECK_AVX2)]] inline void shuffle_bytes(void* bytes, const void* places,
                                                          u32 offset) {
  __m256i_u& part = static_cast<__m256i_u*>(bytes)[offset / sizeof(__m256i)];
  part = _mm256_shuffle_epi8(part, static_cast<const __m256i_u*>(places)[offset / sizeof(__m256i)]);
}

template <class S>
struct BitKernels {
  using U = S::U;
  using I = S::I;
  using Flags = S::Flags;
  template <class T>
  using Likely = S::template Likely<T>;

  WAVECHECK_INLINE static U copy(U a) { return a; }
  WAVECHECK_INLINE static U bit_and(U a, U b) { return a & b; }
  WAVECHECK_INLINE static U bit_or(U a, U b) { return a | b; }
  WAVECHECK_INLINE static U bit_xor(U a, U b) { return a ^ b; }
  WAVECHECK_INLINE static U and_or(U a, U b, U c) { return (a & b) | c; }
  WAVECHECK_INLINE static U or3(U a, U b, U c) { return a | b | c; }
  WAVECHECK_INLINE static U select(U a, U b, Flags second) { return second.set < 0 ? b : a; }

  WAVECHECK_INLINE static U shift_left(U n, U a) { return a << (n & 31); }
  WAVECHECK_INLINE static U shift_left16(U n, U a) { return a << (n & 15) & 0xffff; }
  WAVECHECK_INLINE static U shift_right(U n, U a) { return a >> (n & 31); }
  WAVECHECK_INLINE static I shift_right_signed(I n, I a) { return a >> (n & 31); }
  WAVECHECK_INLINE static U shift_or(U a, U n, U b) { return shift_left(n, a) | b; }

  WAVECHECK_INLINE static U bit_field(U a, U offset, U width) {
    return shift_right(offset, a) & (shift_left(width, S::all(1)) - 1);
  }
  WAVECHECK_INLINE static U insert(U a, U rest, U field) {
    return (a << static_cast<u32>(std::countr_zero(field[0])) & field) | (rest & ~field);
  }

  // Selectors 0 to 7 take a byte, 12 zeros and the greater ones ones. The others are rare.
  WAVECHECK_INLINE static Likely<U> permute_bytes(U high, U low, U selectors) {
    using Bytes = VectorOf<u8, sizeof(U)>::Type;
    const auto choice = Bytes(selectors);
    const U places = (selectors & 0x0303'0303) + (S::numbers() & 3) * 0x0404'0404;
    const U from_low = places | U(choice >= 4), from_high = places | U((choice & 0xfc) != 4);
    for (u32 done = 0; done < sizeof(U); done += sizeof(__m256i)) {
      shuffle_bytes(&low, &from_low, done);
      shuffle_bytes(&high, &from_high, done);
    }
    return {low | high | U(choice > 12), U((choice & 0xfc) == 8) != 0};
  }

  WAVECHECK_INLINE static U bit_count(U a) {
    a -= a >> 1 & 0x5555'5555;
    a = (a & 0x3333'3333) + (a >> 2 & 0x3333'3333);
    return ((a + (a >> 4)) & 0x0f0f'0f0f) * 0x0101'0101 >> 24;
  }
  WAVECHECK_INLINE static U bits_below(U lane) { return shift_left(lane, S::all(1)) - 1; }
  WAVECHECK_INLINE static U count_below_low(U mask, U b, U lane) {
    return bit_count(mask & (bits_below(lane) | U(I(lane) > 31))) + b;
  }
  WAVECHECK_INLINE static U count_below_high(U mask, U b, U lane) {
    return bit_count(mask & bits_below(lane) & U(I(lane) > 31)) + b;
  }

  static void add_all(FormAdder<S> forms) {
    forms.template add<copy, 0, 0b1>(Op::copy);
    forms.template add<bit_and, 0, 0b01>(Op::bit_and, kCommutes);
    forms.template add<bit_or, 0, 0b01>(Op::bit_or, kCommutes);
    forms.template add<bit_xor, 0, 0b01>(Op::bit_xor, kCommutes);
    forms.template add<and_or, 0, 0b001, 0b101>(Op::and_or, kCommutes);
    forms.template add<or3, 0, 0b001, 0b100>(Op::or3, kCommutes);
    forms.template add<select, 0b100, 0b101, 0b110, 0b111>(Op::select);
    forms.template add<shift_left, 0, 0b01, 0b10>(Op::shift_left);
    forms.template add<shift_left16, 0, 0b01>(Op::shift_left16);
    forms.template add<shift_right, 0, 0b01, 0b10>(Op::shift_right);
    forms.template add<shift_right_signed, 0, 0b01>(Op::shift_right_signed);
    forms.template add<shift_or, 0, 0b010, 0b011, 0b110>(Op::shift_or);
    forms.template add<bit_field, 0, 0b100, 0b110>(Op::bit_field);
    forms.template add<insert, 0b100, 0b110>(Op::insert);
    forms.template add<permute_bytes, 0, 0b100>(Op::permute_bytes);
    forms.template add<count_below_low, 0>(Op::count_below_low);
    forms.template add<count_below_high, 0>(Op::count_below_high);
  }
};

}  // namespace

void add_fused_bits(FusedTable& table, CpuLevel level, u32 lane_count) {
  add_kernels<BitKernels>(table, level, lane_count);
}

}  // namespace wavecheck::wave
