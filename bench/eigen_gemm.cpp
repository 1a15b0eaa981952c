// Usage: eigen_gemm [SCALE]
// mfma_gemm's product in Eigen, in float, on one core.
#include <Eigen/Core>

#include "workloads.hpp"

int main(int argc, char** argv) {
  using namespace wavecheck::bench;
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto matrix = [](std::vector<float>& values, size_t rows, size_t columns) {
    return Matrix::Map(values.data(), Eigen::Index(rows), Eigen::Index(columns));
  };
  MfmaGemm p(parse_scale(argc, argv));
  return p.report(timed(
      [&] { matrix(p.out, p.m, p.n).noalias() = matrix(p.a, p.m, p.k) * matrix(p.b, p.k, p.n); }));
}
