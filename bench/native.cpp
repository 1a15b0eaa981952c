// Usage: native WORKLOAD [SCALE]
// Each workload as one would write it for one core of a CPU.
#include <Eigen/Core>
#include <array>
#include <map>
#include <numeric>
#include <string_view>

#include "workloads.hpp"

#ifdef __clang__
#define WAVECHECK_ITERATIONS_ARE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define WAVECHECK_ITERATIONS_ARE_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace wavecheck::bench {
namespace {

void saxpy(Saxpy& p) {
  const float a = p.a;
  for (size_t i = 0; i < p.n; ++i) p.out[i] += a * p.x[i];
}

// Eight rows at a time make the stores contiguous.
void transpose(Transpose& p) {
  const size_t rows = p.rows, cols = p.cols;
  const float* __restrict in = p.in.data();
  float* __restrict out = p.out.data();
  for (size_t first = 0; first < rows; first += 8)
    for (size_t c = 0; c < cols; ++c)
      for (size_t r = first; r < first + 8; ++r) out[c * rows + r] = in[r * cols + c];
}

void reduce(Reduce& p) { p.out[0] = std::accumulate(p.in.begin(), p.in.end(), 0U); }

// Clamping to the edge repeats an element of the window, which leaves its maximum as it is.
void maxpool(Maxpool& p) {
  const auto clamped = [](size_t center, size_t tap, size_t size) {
    return std::clamp<size_t>(center + tap, 1, size) - 1;
  };
  float* __restrict out = p.out.data();
  const size_t channels = p.c;
  for (size_t n = 0; n < p.batch; ++n)
    for (size_t oy = 0; oy < p.oh; ++oy)
      for (size_t ox = 0; ox < p.ow; ++ox, out += channels) {
        std::array<const float*, 9> taps{};
        for (size_t j = 0; j < taps.size(); ++j) {
          const size_t y = clamped(2 * oy, j / 3, p.h), x = clamped(2 * ox, j % 3, p.w);
          taps[j] = &p.in[((n * p.h + y) * p.w + x) * channels];
        }
        WAVECHECK_ITERATIONS_ARE_INDEPENDENT
        for (size_t k = 0; k < channels; ++k) {
          float best = taps[0][k];
          for (const float* tap : taps) best = std::max(best, tap[k]);
          out[k] = best;
        }
      }
}

// Neither expf nor a sum of floats would vectorise without Eigen.
void softmax(Softmax& p) {
  const auto cols = static_cast<Eigen::Index>(p.cols);
  for (size_t r = 0; r < p.rows; ++r) {
    const Eigen::Map<Eigen::ArrayXf> in(&p.in[r * p.cols], cols);
    Eigen::Map<Eigen::ArrayXf> out(&p.out[r * p.cols], cols);
    out = (in - in.maxCoeff()).exp();
    out *= 1 / out.sum();
  }
}

// A 4x16 tile of the output stays in registers, and 16 columns of b are packed to fit into L1.
void sgemm(Sgemm& p) {
  using Row = Eigen::Array<float, 16, 1>;
  std::vector<Row> panel(p.k);
  for (size_t column = 0; column < p.n; column += 16) {
    for (size_t q = 0; q < p.k; ++q) panel[q] = Row::Map(&p.b[q * p.n + column]);
    for (size_t first = 0; first < p.m; first += 4) {
      std::array<Row, 4> sums;
      sums.fill(Row::Zero());
      for (size_t q = 0; q < p.k; ++q)
        for (size_t i = 0; i < 4; ++i) sums[i] += p.a[(first + i) * p.k + q] * panel[q];
      for (size_t i = 0; i < 4; ++i) Row::Map(&p.out[(first + i) * p.n + column]) = sums[i];
    }
  }
}

void mfma_gemm(MfmaGemm& p) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto matrix = [](std::vector<float>& values, size_t rows, size_t columns) {
    return Matrix::Map(values.data(), Eigen::Index(rows), Eigen::Index(columns));
  };
  matrix(p.out, p.m, p.n).noalias() = matrix(p.a, p.m, p.k) * matrix(p.b, p.k, p.n);
}

template <class Workload, void (*Compute)(Workload&)>
int run(size_t scale) {
  Workload p(scale);
  return p.report(timed([&] { Compute(p); }));
}

}  // namespace
}  // namespace wavecheck::bench

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  const std::map<std::string_view, int (*)(size_t)> workloads{
      {"saxpy", run<Saxpy, saxpy>},           {"transpose", run<Transpose, transpose>},
      {"reduce", run<Reduce, reduce>},        {"maxpool", run<Maxpool, maxpool>},
      {"softmax", run<Softmax, softmax>},     {"sgemm", run<Sgemm, sgemm>},
      {"mfma_gemm", run<MfmaGemm, mfma_gemm>}};
  const auto found = workloads.find(argc > 1 ? argv[1] : "");
  if (found != workloads.end()) return found->second(parse_scale(argc, argv, 2));
  std::fprintf(stderr, "usage: native WORKLOAD [SCALE]\n");
  return kCannotRun;
}
