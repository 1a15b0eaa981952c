// Names for what frequent steps compute, by which the translator finds their fused forms and the
// idioms that they are part of. Sources are in the order of the comments.
#pragma once

#include <cstddef>
#include <type_traits>

#include "model/wave/base/types.hpp"

namespace wavecheck::wave {

enum class Op : u8 {
  other,  // it has no fused form

  copy,
  bit_and,
  bit_or,
  bit_xor,
  and_or,
  or3,
  select,      // if_clear, if_set, mask
  shift_left,  // count, value; as are the next three
  shift_left16,
  shift_right,
  shift_right_signed,
  shift_or,         // value, count, other
  bit_field,        // value, offset, width
  insert,           // value, rest, a constant mask of the field
  permute_bytes,    // high, low, selectors
  count_below_low,  // mask, addend, lane; as is the next
  count_below_high,

  add,
  subtract,
  add3,
  xor_add,
  shift_add,  // value, count, addend
  add_shift,  // value, addend, count
  multiply,
  multiply_high,
  multiply24,
  multiply_add,
  multiply_add24,
  min_signed,
  max_signed,
  min_unsigned,
  max_unsigned,
  add_carry_out,
  add_carry_in,  // and out

  // Only idioms make these.
  magnitude,
  signs_differ,  // all ones if so
  xor_subtract,
  subtract_product,  // factor, factor, minuend
  add_multiply_add,
  sum_less_signed,       // the two terms, then the bound
  subtract_if,           // value, amount, mask
  subtract_if_at_least,  // the two that are compared, amount, value

  // On pairs of registers. A scale is a constant shift of less than 32.
  copy_pair,
  add_pair,
  shift_left_pair,  // count, value
  scale_pair,       // value, scale
  scale_add_pair,   // value, scale, addend
  index_pair,       // the same for a signed value of one register
  multiply_add_pair,
  multiply_add_pair_carry_out,
  multiply_add_signed_pair_carry_out,

  less_signed,
  at_least_unsigned,
  equal,
  equal16,
  less_signed_pair,
  less_unsigned_pair,
  equal_pair,
  less_float,
  at_most_float,
  equal_float,
  unordered,

  add_float,
  subtract_float,
  multiply_float,
  fma,
  fma_negated_product,
  fma_negated_addend,
  fma_negated_both,
  min_float,
  max_float,
  min3_float,
  max3_float,
  quieten,  // the greater of a float and itself
  round_to_even,
  ldexp,
  exp2,
  reciprocal,
  division_scale,
  division_fma,
  division_fixup,

  float_from_signed,
  float_from_unsigned,
  float_to_signed,
  float_to_unsigned,
  float_from_half,  // value, a constant shift, and constant bits to flip after it
  float_to_half,
  floats_to_halves,
  floats_to_bfloats,
  pack_halves,

  // Fusing turns these into some of the above.
  bit_not,
  reverse_bits,
  extract,
  change_sign,
  subtract_reversed,
  shift_add_pair,
  less_unsigned,

  // Steps of memory instructions: see translate/accesses.hpp.
  locate_global,
  locate_lds,
  load_dwords,
  store_dwords,

  // These run in sequences: see fused/scalar_sequence.hpp.
  scalar_move,
  scalar_and,
  scalar_or,
  scalar_and_not,
  scalar_and_save_exec,
  branch_past_join,  // it also does the s_or to EXEC at its target, whose mask is its `carry`
  branch,
};

constexpr std::size_t kOps = static_cast<std::size_t>(Op::branch) + 1;

// For a template of which only the instance for 32-bit floats is fused.
template <class T>
constexpr Op if_float(Op op) {
  return std::is_same_v<T, float> ? op : Op::other;
}

}  // namespace wavecheck::wave
