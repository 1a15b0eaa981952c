#include "properties/differential/grammar.hpp"

#include <array>

namespace wavecheck::differential {
namespace {

constexpr unsigned kIntegers = integer | integer_vector;
constexpr unsigned kIeee = ieee | ieee_vector;
constexpr unsigned kBfloats = bfloat | bfloat_vector;
constexpr unsigned kFloats = kIeee | kBfloats;
constexpr unsigned kScalarFloats = ieee | bfloat;
constexpr unsigned kVectors = integer_vector | ieee_vector | bfloat_vector;
constexpr unsigned kAll = kIntegers | kFloats;

// The result is cast to T. Signed arithmetic wraps (-fwrapv).
constexpr auto kExpressions = std::to_array<Form>({
    {kIntegers | kIeee, 8, "$t $(+,*) $t"},
    {kAll, 4, "$b ? $t : $t"},
    {kAll, 3, "-$t"},
    {kAll, 1, "[](CONTEXT_PARAMETERS, $T a, $T b) NOINLINE { return $r; }(CONTEXT, $t, $t)"},
    {kAll, 1,
     "($b ? +[](CONTEXT_PARAMETERS, $T a, $T b) { return $r; }"
     " : +[](CONTEXT_PARAMETERS, $T a, $T b) { return $r; })(CONTEXT, $t, $t)"},

    {kIntegers, 4, "$t - $t"},
    {kIntegers, 6, "$t $(&,|,^) $(,,~)$t"},
    {kIntegers, 2, "~($t $(&,|,^) $t)"},
    {kIntegers, 5, "($T)($t $(+,*,&,|,^) $t) $(+,+,&,|,^) $t"},
    {kIntegers, 3, "$t >> $(($T)$n,($t & ($T)($W - 1)))"},
    {kIntegers, 3, "($U)$t << $(($U)$n,(($U)$t & ($U)($W - 1)))"},
    {kIntegers, 2, "($T)(($U)$t << ($U)$n) $(+,|) $t"},
    {kIntegers, 3, "__builtin_elementwise_$(min,max,add_sat,sub_sat)($t, $t)"},
    {kIntegers, 2,
     "__builtin_elementwise_$(min,max)(__builtin_elementwise_$(min,max)($t, $t), $t)"},
    {kIntegers, 1, "__builtin_elementwise_min(__builtin_elementwise_max($t, $c), $c)"},
    {kIntegers, 2, "__builtin_elementwise_$(popcount,bitreverse)($t)"},
    {kIntegers, 1, "insert_bits($t, $t, $t)"},
    {integer, 8, "$i"},
    {integer, 4, "$t $(/,%) divisor($($t,$t,$c))"},
    {integer, 2, "($T)$i * ($T)$i + $t"},
    {integer, 1, "(u64)($u & 0xffffff) * ($u & 0xffffff) >> $(0,32)"},
    {integer, 1, "(i64)((i32)$u >> 8) * ((i32)$u >> 8) >> $(0,32)"},
    {integer, 2, "($(u128,i128))$t * $t >> $W"},
    {integer, 1, "(((u128)$t << 64 | (u64)$i) $(+,-,*) (i128)$t) >> ($u & 127)"},
    {integer, 2, "$t >> $n & (1ULL << $($n,($u & 31))) - 1"},
    {integer, 1, "($T)(($U)$t << $n) >> $n"},
    {integer, 2, "__builtin_$(clzg,ctzg)(($U)$t, $W)"},
    // LLVM 22 counts 32 bits here for a narrower type too.
    {integer, 1, "__builtin_$(clzg,ctzg)(($(u32,u64))$t, -1)"},
    {integer, 1, "__builtin_clrsb$(,ll)($t)"},
    {integer, 1, "__builtin_bswap$(16,32,64)($t)"},
    {integer, 2, "rotate($t, $t, $($n,$u))"},
    {integer, 2, "distance($t, $($t,($T)0)) $(,+ $t)"},
    {integer, 2, "$t $(+,-) $b"},
    {integer, 2,
     "($u & $(0xff,0xff00,0xffff0000,0xff00ff)) | ($u >> $(8,16,24) & 0xff) << $(8,16,24)"},
    {integer, 5, "to_integer<$T>($f)"},
    {integer, 1, "__builtin_bit_cast(u16, unless_nan((f16)$f))"},
    {integer, 1, "__builtin_bit_cast(u64, unless_nan((f64)$f)) >> $(0,29,32)"},
    {integer, 1, "recurse($u & 3, $t, $t)"},

    {integer, 2, "BUILTIN($(lerp,sad_u8,msad_u8,sad_u16,sad_hi_u8))($u, $u, $u)"},
    {integer, 1, "BUILTIN(perm)($u, $u, $u & $(0x0f0f0f0f,0x87070707))"},
    {integer, 2, "buffer_words(in, $q % 64 * 4, $u % 64 * 4, $(0,16,$q % 8 * 4))[$(0,1)]"},
    {integer, 1, "BUILTIN(alignbyte)($u, $u, $u & 3)"},
    {integer, 1, "BUILTIN($(ubfe,sbfe))($u, $($u & 15,$m), $($u & 15,$m))"},
    {integer, 1, "__builtin_bit_cast(u32, BUILTIN(cvt_pk_$(u16,i16))($u, $u))"},
    {integer, 1,
     "$(BUILTIN(frexp_exp)((f64)$f),BUILTIN(frexp_expf)(F32((f32)$f)),BUILTIN(frexp_exph)((f16)$f)"
     ")"},

    {kIeee, 6, "$t $(+,*,/) $t"},
    {kBfloats, 8, "$t $(+,+,/) $t"},
    // LLVM 22 gives +0 for a bf16 product of -0 on gfx1250, so that sign is not looked at.
    {kBfloats, 6, "($T)($t * $t) + ($T)($E)0"},
    // LLVM 22 takes 0 - x for -x, so the minuend is never a constant.
    {kFloats, 5, "$o - $t"},
    {kFloats, 3, "$(,-)__builtin_elementwise_abs($t)"},
    {kFloats, 4, "$(MINIMUM,MAXIMUM)$(,_NUMBER,_NUMBER)($t, $t)"},
    {kIeee, 2, "$(MINIMUM,MAXIMUM)_NUMBER($(MINIMUM,MAXIMUM)_NUMBER($t, $t), $t)"},
    {kIeee, 1, "$(MINIMUM,MAXIMUM)($=($t, $t), $t)"},
    {kIeee, 2, "MINIMUM_NUMBER(MAXIMUM_NUMBER($t, ($T)($E)0), ($T)($E)$(1,1,6))"},
    {kIeee, 7, "FMA($t, $t, $t)"},
    {kIeee, 2, "__builtin_elementwise_sqrt($(,__builtin_elementwise_abs)($t))"},
    {kIeee, 4, "__builtin_elementwise_$(floor,ceil,trunc,roundeven,round)($t)"},
    {ieee, 6, "$f"},
    {ieee, 4, "$i"},
    {ieee, 2, "scale($t, $((i32)$u % 40,(i32)$u % 40,(i32)$u % 2200,(i32)$u))"},
    {ieee, 1, "F32(FMA((f32)(f16)$f, (f32)(f16)$f, F32((f32)$f)))"},
    {ieee, 1, "fraction($t)"},
    {ieee, 1,
     "$(BUILTIN(frexp_mant)((f64)$f),BUILTIN(frexp_mantf)(F32((f32)$f)),BUILTIN(frexp_manth)((f16)$"
     "f))"},
    {ieee, 1, "__builtin_bit_cast(f16x2, BUILTIN(cvt_pkrtz)(F32((f32)$f), F32((f32)$f)))[$(0,1)]"},
    {bfloat, 6, "(f32)$($f,$f,$i)"},
    {kScalarFloats, 2, "__builtin_elementwise_copysign($t, unless_nan($t))"},

    {integer | kScalarFloats, 4, "$v[$(0,1,$u & 1)]"},
    {kAll, 2, "__builtin_bit_cast($T, $z)"},
    {kVectors, 6, "$T{$l}"},
    {kVectors, 2, "$e"},
    {kVectors, 6, "__builtin_shufflevector($t, $t, $x)"},
    {kVectors, 2, "with_element($t, $($u,$m), $e)"},
    {integer_vector | ieee_vector, 2, "$t $(<,>=,==,!=) $t ? $t : $t"},
    {integer_vector | ieee_vector, 4, "__builtin_convertvector($i, $T)"},
    {ieee_vector, 4, "__builtin_convertvector($f, $T)"},
});

constexpr auto kConditions = std::to_array<Form>({
    {integer | kScalarFloats, 12, "$(,,!)($t $(<,<=,>,>=,<,>,==,!=) $t)"},
    {integer, 3, "($t >> $n & 1) $(==,!=) 0"},
    {integer, 4, "$b $(&&,||,!=) $b"},
    {integer, 2, "$(add,sub,mul)_overflows($t, $t)"},
    {ieee, 2, "$(,!)__builtin_$(isunordered,islessgreater)($t, $t)"},
    // Which kind of NaN a result is, is not defined.
    {ieee, 3, "__builtin_isfpclass($t, $k << 2 | $(0,3))"},
});

constexpr auto kStatements = std::to_array<Form>({
    {kAll, 30, "KEEP($T, $S, $t);"},
    {kAll, 12, "KEEP($T, $S, $V = $t);"},
    {kAll, 6, "$V = $t;"},
    {kAll, 5, "$A[$($u,$q,$m) & 7] = $t;"},
    {kAll, 3, "KEEP($T, $S, $A[$($u,$q) & 7]);"},
    {kAll, 3, "if ($b) {$B}"},
    {kAll, 3, "if ($b) {$B} else {$B}"},
    // LLVM 22 loses values where a divergent case falls through to the next, so none does.
    {kAll, 2,
     "switch ($($u,$q) % 6) { case 0: $B break; case 1: $B break; case 2: case 4: $B break; "
     "default: $B }"},
    {kAll, 2, "for ($I = $($u,$q) & 7; $I != 0; --$I) {$B}"},
    {kAll, 2, "for ($I = 0; $I < 5; ++$I) {$B if ($b) $(break,continue); $B}"},
    {kAll, 1, "[&]() NOINLINE {$B if ($b) return; $B}();"},
    {kAll, 1, "KEEP($T, $S, with_field(Record<$T>{{$t, $t}}, $u & 3, $t).field[$u & 3]);"},
    {integer, 2,
     "if ($b) __scoped_atomic_fetch_$(add,sub,or,xor,max,min)(SLOT($T, $S) + $($u,$q) % 5, "
     "$($t,$c), RELAXED);"},
});

// `cells` are in LDS, in global memory, or in either as the thread's number decides.
#define WITH_CELLS(...)                                                                     \
  "{ SHARED $T lds[THREADS]; $T* const far = SLOT($T, $S) + group * THREADS;"               \
  " const auto cell = [&](u32 i) { return $(true,false,i % 3 == 0) ? lds + i : far + i; };" \
  "\nEACH(*cell(thread) = " __VA_ARGS__ "\nBARRIER; EACH(KEEP($T, $S, *cell(thread));) BARRIER; }"

#define EXCHANGE(condition, ...)                                       \
  "{ VARIABLE(bool, on); VARIABLE(u32, sent); EACH(V(on) = " condition \
  "; V(sent) = $u;)"                                                   \
  "\nEACH(if (V(on)) KEEP($T, $S, $V = ($T)(" __VA_ARGS__ "));) }"

constexpr auto kSteps = std::to_array<Form>({
    {kAll, 40, "EACH($B)"},
    {kAll, 1, "for (u32 round = 0; round <= group; ++round) {$P}"},
    {kAll, 6,
     "{ SHARED $T lds[2 * THREADS];"
     "\nEACH(lds[(thread * $(1,1,3,127) + $(0,$k)) % THREADS] = $t; lds[THREADS + thread] = $t;)"
     "\nBARRIER; EACH(KEEP($T, $S, $V = lds[$($u,$q) % (2 * THREADS)]);"
     " KEEP($T, $S, lds[thread + $m]); KEEP($T, $S, lds[thread + $(64,$m)]);) BARRIER; }"},

    // Many threads to a cell, with operations that commute; then a cell each, with the old value.
    {integer, 4,
     WITH_CELLS("$t;) BARRIER;\nEACH(if ($b) __scoped_atomic_fetch_$(add,sub,and,or,xor,min,max)"
                "(cell($($u,$q) % 16), $t, RELAXED);)")},
    {ieee, 2,
     WITH_CELLS("($T)($u & 15);) BARRIER;\nEACH(if ($b) __scoped_atomic_fetch_$(add,add,min,max)"
                "(cell($($u,$q) % 16), ($T)($u & 7), RELAXED);)")},
    {integer, 3,
     WITH_CELLS("$t;) BARRIER;\nEACH(KEEP($T, $S, __scoped_atomic_$(fetch_add,fetch_sub,fetch_and,"
                "fetch_or,fetch_xor,fetch_min,fetch_max,fetch_nand,exchange_n)"
                "(cell(thread ^ 69), $t, RELAXED));)")},
    {integer, 1,
     WITH_CELLS("$t & 3;) BARRIER;\nEACH(KEEP($T, $S, "
                "compare_and_swap<$T>(cell(thread ^ 69), $t & 3, $t));)")},

    {integer, 1,
     "{ SHARED u32 lds[THREADS]; u32* const cells = $(lds,SLOT(u32, $S) + group * THREADS);"
     "\nEACH(cells[thread] = $u & 15;) BARRIER; EACH(KEEP($T, $S, COUNT_$(UP,DOWN)(cells + (thread "
     "^ 69), $u & 15));)"
     "\nBARRIER; EACH(KEEP($T, $S, cells[thread]);) BARRIER; }"},

    // What these read from an idle lane is not defined, so all lanes take part.
    {integer, 4, EXCHANGE("true", "$(SHUFFLE($u),PUSH_XOR($k),SWIZZLE($p),READ_LANE($q))")},
    {integer, 4, EXCHANGE("$b", "$(READ_FIRST_LANE,WAVE_MAXIMUM,BALLOT,LANES_BELOW(BALLOT))")},
    {integer, 4, EXCHANGE("$(true,$b)", "DPP($u, $d, $(15,$m), $(15,$m), $(true,false))")},
    {integer, 3, EXCHANGE("$(true,$b)", "DPP(0, $d, 15, 15, $(true,false)) $(+,-,&,|,^) $u")},
    {integer, 2, EXCHANGE("true", "$(DPP8($w),DPP8($w) + $u,ROW_PERMUTE($(,x), $($q,$w), $q))")},
    // row_bcast, for the rows that have a source; only gfx9 has it.
    {integer, 1,
     EXCHANGE("$(true,$b)",
              "$(DPP($u, ACROSS_ROWS ? 0x142 : 0x140, 14, 15, false),DPP($u, ACROSS_ROWS ? 0x143 : "
              "0x141, 12, 15, true))")},
});

}  // namespace

std::span<const Form> expression_forms() { return kExpressions; }
std::span<const Form> condition_forms() { return kConditions; }
std::span<const Form> statement_forms() { return kStatements; }
std::span<const Form> step_forms() { return kSteps; }

}  // namespace wavecheck::differential
