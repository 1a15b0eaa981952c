// The forms that kernels are made of. Each is well-defined whatever fills its holes.
#pragma once

#include <span>
#include <string_view>

namespace wavecheck::differential {

// Which types a form can be written for, as a set of bits.
enum Types : unsigned {
  integer = 1,
  ieee = 2,  // f16, f32 and f64
  bfloat = 4,
  integer_vector = 8,
  ieee_vector = 16,
  bfloat_vector = 32,
};

// A form is written for one type T. The holes in its text are:
//
//   names      $T  T           $U  unsigned T   $E  T's element   $W  the element's bits
//   operands   $t  of T        $e  of $E        $u  of u32        $b  a condition
//              $i  any integer, and $f any float, with as many elements as T
//              $v  a vector of T                $z  integers of T's size in all
//              $c  a constant of T              $q  a u32 that the whole workgroup agrees on
//              $l  one $e for each element      $r  a function's result, from its `a` and `b`
//              $o  an input of T
//   numbers    $n  below $W    $k  below 256    $m  below 16      $x  an element's index for each
//              $d  a DPP control                $p  a ds_swizzle pattern
//              $w  24 random bits
//   places     $V  a variable of T              $A  a private array of 8 or more T
//              $I  this loop's counter          $S  a new slot of T
//   code       $B  statements  $P  steps
//   choices    $(one,another)  and $= for the last choice again
struct Form {
  unsigned types;
  unsigned weight;
  std::string_view text;
};

std::span<const Form> expression_forms();
std::span<const Form> condition_forms();
// What one thread does by itself.
std::span<const Form> statement_forms();
// What the threads of a workgroup do together.
std::span<const Form> step_forms();

}  // namespace wavecheck::differential
