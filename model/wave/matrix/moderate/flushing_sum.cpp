// flushing_sum() of dot_product.hpp. Only its inputs need flushing, as no sum of moderate terms is
// subnormal.
#include "model/wave/matrix/moderate/ranges.hpp"

namespace wavecheck::wave::matrix {
namespace {

// Products are then multiples of 2^-102, and a C that can cancel their sum is one of 2^-126.
constexpr i32 kLeastExponent = -44;
constexpr std::size_t kMostDepth = 16;

template <u32 Width, u32 Step>
struct FlushingSum {
  using Host = HostVectors<Width>;
  using Words = Host::Words;
  using Ints = Host::Ints;
  using Floats = Host::Floats;
  using Values = float[kMostDepth][kMostLines];

  WAVECHECK_INLINE static void read(const Operand& operand, const u32* registers, std::size_t lines,
                                    Values& values) {
    const i32 gap = 8 - operand.format.exponent_bits;
    const i32 rebias = (127 - operand.format.bias) << 23;
    const std::size_t depth = operand.depth;
    for (std::size_t line = 0; line < lines; line += Width) {
      const Run* const runs = &operand.runs[line / kRunLanes * depth];
      for (std::size_t k = 0; k < depth; k += 2) {
        const auto pair = load_as<Words>(registers + runs[k].word + line % kRunLanes);
#pragma GCC unroll 2
        for (std::size_t i = 0; i < 2; ++i) {
          const Words code = i == 0 ? pair << 16 : pair & 0xffff0000;
          const Ints fields = bits_as<Ints>(code & 0x7fffffff) >> gap;
          const Words normal = bits_as<Words>(fields + rebias) | (code & 0x80000000);
          store_at(&values[k + i][line],
                   fields < 1 << 23 ? (fields == 0 ? code : Words{}) : normal);
        }
      }
    }
  }

  WAVECHECK_INLINE static Floats flushed_addends(const u32* c) {
    const auto bits = load_as<Words>(c);
    const Words is_subnormal = bits_as<Words>((bits & 0x7fffffff) - 1 < 0x7fffff);
    return bits_as<Floats>(bits & ~is_subnormal);
  }

  WAVECHECK_INLINE static void multiply_quad(const Values& a, const Values& b, std::size_t depth,
                                             std::size_t row, std::size_t column, const u32* c,
                                             u32* d) {
    Floats sums[kQuadRows];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kQuadRows; ++i) sums[i] = flushed_addends(c + i * kMaxLanes);
    for (std::size_t first = 0; first < depth; first += Step) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kQuadRows; ++i) {
        const auto pair = [&](std::size_t k) WAVECHECK_INLINE_LAMBDA {
          return a[k][row + i] * load_as<Floats>(&b[k][column]) +
                 a[k + 1][row + i] * load_as<Floats>(&b[k + 1][column]);
        };
        sums[i] += Step == 2 ? pair(first) : pair(first) + pair(first + 2);
      }
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kQuadRows; ++i) store_at(d + i * kMaxLanes, sums[i]);
  }

  WAVECHECK_INLINE static bool multiply(const Plan& plan, const MatrixRegisters& registers) {
    const std::size_t lines = plan.lines();
    if (std::max(range_of<Width>(plan.a, registers.a, kMaxLanes, {kLeastExponent}),
                 range_of<Width>(plan.b, registers.b, kMaxLanes, {kLeastExponent})) >=
            FactorRange::extreme ||
        !are_finite<Width>(registers.c, lines * lines) ||
        overlap_in_part(registers.c, registers.d, lines * lines))
      return false;

    alignas(64) Values a;
    alignas(64) Values b;
    read(plan.a, registers.a, lines, a);
    read(plan.b, registers.b, lines, b);
    const std::size_t depth = plan.a.depth;
    const u32* const c = registers.c;
    u32* const d = registers.d;
    std::size_t row = 0;
    for (const std::size_t word : plan.quad_words) {
      for (std::size_t column = 0; column < lines; column += Width)
        multiply_quad(a, b, depth, row, column, c + word + column, d + word + column);
      row += kQuadRows;
    }
    return true;
  }
};

template <u32 Width>
using FlushingPairs = FlushingSum<Width, 2>;
template <u32 Width>
using FlushingFours = FlushingSum<Width, 4>;

}  // namespace

const PerLevel<ModerateKernel> kModerateFlushingSum2 = kInHostWidth<FlushingPairs>;
const PerLevel<ModerateKernel> kModerateFlushingSum4 = kInHostWidth<FlushingFours>;

}  // namespace wavecheck::wave::matrix
