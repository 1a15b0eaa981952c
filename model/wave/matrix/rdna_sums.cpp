// The float WMMA of RDNA 3 and 4, as chains of their steps.
#include "model/wave/matrix/kernel.hpp"
#include "model/wave/matrix/rdna_steps.hpp"

namespace wavecheck::wave::matrix {
namespace {

constexpr u32 kDepth = 16;
constexpr u32 kMostRuns = 4 * kDepth;  // with RDNA 3's four copies in a wave of 64 lanes

template <class Step>
struct Chain {
  static constexpr DotProduct* model = Step::model;

  WAVECHECK_INLINE static void unpack(const Operand& operand, const u32* registers,
                                      Ranked<Ints>* factors) {
    const Decoder decode(operand);
    for (const Run run : operand.runs) *factors++ = Step::ranked(decode(registers, run));
  }

  // Strips are the inner loop: they are independent, while each step needs the one before. A NaN
  // from any step reaches the result.
  WAVECHECK_INLINE static bool multiply(const Plan& plan, const MatrixRegisters& registers,
                                        u32* result) {
    Ranked<Ints> a[kMostRuns];
    Ranked<Ints> b[kMostRuns];
    unpack(plan.a, registers.a, a);
    unpack(plan.b, registers.b, b);
    const std::span<const Strip> strips = plan.strips;
    Words largest{};
    for (u32 first = 0; first < kDepth; first += Step::kDepth) {
      const u32* const c = first == 0 ? registers.c : result;
      for (const Strip& strip : strips) {
        const Ranked<Ints>* const a_runs = a + strip.a_element / kRunLanes + first;
        const u32 lane = strip.a_element % kRunLanes;
        Ranked<i32> row[Step::kDepth];
#pragma GCC unroll 8
        for (u32 k = 0; k < Step::kDepth; ++k)
          row[k] = {element(&a_runs[k].significand, lane), element(&a_runs[k].rank, lane),
                    element(&a_runs[k].is_negative, lane)};
        const Words d = Step::step(row, b + strip.b_line + first, load(c + strip.word));
        largest = larger(largest, d);
        std::memcpy(result + strip.word, &d, sizeof d);
      }
    }
    return none(largest == bits_as<u32>(kNan));
  }
};

static_assert(kDepth == kRunLanes, "a line of B is also the index of its first run");

template <Narrowing To>
constexpr Arithmetic kComplementSum = kArithmeticOf<Chain<ComplementStep<To>>>;
template <Narrowing To>
constexpr Arithmetic kFlooredSum4 = kArithmeticOf<Chain<FlooredStep<2, 2, To>>>;

}  // namespace

const std::array<Arithmetic, 3> kComplementSums{
    kArithmeticOf<Chain<ComplementStep<Narrowing::none>>, &kModerateComplementSum>,
    kComplementSum<Narrowing::f16>, kComplementSum<Narrowing::bf16>};
const std::array<Arithmetic, 3> kFlooredSums4{
    kArithmeticOf<Chain<FlooredStep<2, 2, Narrowing::none>>, &kModerateFlooredSum4>,
    kFlooredSum4<Narrowing::f16>, kFlooredSum4<Narrowing::bf16>};
const Arithmetic kFlooredSum8 = kArithmeticOf<Chain<FlooredStep<4, 2, Narrowing::none>>>;

}  // namespace wavecheck::wave::matrix
