// Sizes, inputs and host reference of each workload. The scale multiplies the outermost
// dimension. Outputs that are only written start as NaN, so a missed store is a mismatch.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "measure.hpp"

namespace wavecheck::bench {

using std::size_t;

inline size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }

// Reproducible pseudo-random integers in [low, high], each multiplied by `step`.
template <class T>
std::vector<T> random_values(size_t count, std::uint64_t seed, int low, int high, T step = 1) {
  const auto range = static_cast<std::uint64_t>(high - low) + 1;
  std::vector<T> values(count);
  for (T& value : values) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<T>(low + static_cast<int>((seed >> 32) * range >> 32)) * step;
  }
  return values;
}

// out = a * x + out
struct Saxpy : Result<float> {
  size_t n;
  float a = 3;
  std::vector<float> x;

  explicit Saxpy(size_t scale) : n(750000 * scale), x(random_values<float>(n, 1, -999, 999)) {
    want = out = random_values<float>(n, 2, -999, 999);
    for (size_t i = 0; i < n; ++i) want[i] += a * x[i];
  }
};

// out[cols][rows] = in[rows][cols]
struct Transpose : Result<float> {
  size_t rows, cols = 1000;
  std::vector<float> in;

  explicit Transpose(size_t scale)
      : rows(600 * scale), in(random_values<float>(rows * cols, 1, 0, 999999)) {
    want = out = std::vector<float>(in.size(), NAN);
    for (size_t r = 0; r < rows; ++r)
      for (size_t c = 0; c < cols; ++c) want[c * rows + r] = in[r * cols + c];
  }
};

// out[0] = the sum of in, modulo 2^32
struct Reduce : Result<unsigned> {
  size_t n;
  std::vector<unsigned> in;

  explicit Reduce(size_t scale) : n(200000 * scale), in(random_values<unsigned>(n, 1, 1, 999)) {
    want = out = {0};
    for (const unsigned value : in) want[0] += value;
  }
};

// NHWC maximum over a 3x3 window, stride 2, padding 1
struct Maxpool : Result<float> {
  size_t batch, h = 55, w = 55, c = 64, oh = (h + 1) / 2, ow = (w + 1) / 2;
  size_t total = batch * oh * ow * c;
  std::vector<float> in;

  explicit Maxpool(size_t scale)
      : batch(2 * scale), in(random_values<float>(batch * h * w * c, 1, -9999, 999)) {
    out.assign(total, NAN);
    want.assign(total, -INFINITY);
    const auto window_start = [](size_t position) { return position == 0 ? 0 : 2 * position - 1; };
    float* pixel = want.data();
    for (size_t n = 0; n < batch; ++n)
      for (size_t oy = 0; oy < oh; ++oy)
        for (size_t ox = 0; ox < ow; ++ox, pixel += c)
          for (size_t y = window_start(oy); y < std::min(2 * oy + 2, h); ++y)
            for (size_t x = window_start(ox); x < std::min(2 * ox + 2, w); ++x)
              for (size_t k = 0; k < c; ++k)
                pixel[k] = std::max(pixel[k], in[((n * h + y) * w + x) * c + k]);
  }
};

// Softmax of each row of in[rows][cols]
struct Softmax : Result<float> {
  size_t rows, cols = 1000;
  std::vector<float> in;

  explicit Softmax(size_t scale)
      : rows(240 * scale), in(random_values<float>(rows * cols, 1, -512, 512, 1.0F / 128)) {
    relative_tolerance = 1e-5;
    want = out = std::vector<float>(in.size(), NAN);
    for (size_t row = 0; row < in.size(); row += cols) {
      double sum = 0;
      for (size_t i = row; i < row + cols; ++i) {
        want[i] = std::exp(in[i]);
        sum += want[i];
      }
      for (size_t i = row; i < row + cols; ++i) want[i] = static_cast<float>(want[i] / sum);
    }
  }
};

// Each element draws a ticket from one of many counters; out[bin] ends as the number drawn.
struct Tickets : Result<unsigned> {
  size_t n, bins = 65536;
  std::vector<unsigned> in;

  explicit Tickets(size_t scale)
      : n(100000 * scale), in(random_values<unsigned>(n, 1, 0, static_cast<int>(bins) - 1)) {
    want = out = std::vector<unsigned>(bins);
    for (const unsigned bin : in) ++want[bin];
  }
};

// Each thread counts its `steps` elements in bins of its own, and gives the fullest one's count.
struct PrivateBins : Result<unsigned> {
  static constexpr size_t kBins = 32;
  size_t threads, steps = 1024;
  std::vector<unsigned> in;

  explicit PrivateBins(size_t scale)
      : threads(512 * scale), in(random_values<unsigned>(steps * threads, 1, 0, kBins - 1)) {
    want = out = std::vector<unsigned>(threads);
    std::vector<unsigned> counts(threads * kBins);
    for (size_t i = 0; i < in.size(); ++i)
      want[i % threads] = std::max(want[i % threads], ++counts[i % threads * kBins + in[i]]);
  }
};

// Small integers, which make every summation order exact.
inline std::vector<float> small_integers(size_t count, std::uint64_t seed) {
  return random_values<float>(count, seed, -4, 4);
}

// Positive fp16 values with full significands and scattered exponents, so that sums must round.
inline std::vector<float> scattered_halves(size_t count, std::uint64_t seed) {
  std::vector<float> values = random_values<float>(count, seed, 1024, 2047);
  const std::vector<int> exponents = random_values<int>(count, seed + 100, -20, -8);
  for (size_t i = 0; i < count; ++i) values[i] = std::ldexp(values[i], exponents[i]);
  return values;
}

// out[m][n] = a[m][k] * b[k][n], with n = k
struct Gemm : Result<float> {
  size_t m, n, k;
  std::vector<float> a, b;

  Gemm(size_t rows, size_t width, std::vector<float> (*values)(size_t, std::uint64_t))
      : m(rows), n(width), k(width), a(values(m * k, 1)), b(values(k * n, 2)) {
    out.assign(m * n, NAN);
    want.assign(m * n, 0);
    for (size_t i = 0; i < m; ++i)
      for (size_t p = 0; p < k; ++p) {
        // Plain pointers keep this loop bearable at -O0.
        float* sums = &want[i * n];
        const float* row = &b[p * n];
        const float factor = a[i * k + p];
        for (size_t j = 0; j < n; ++j) sums[j] += factor * row[j];
      }
  }
};

// m and n are multiples of 64, k of 16.
struct Sgemm : Gemm {
  explicit Sgemm(size_t scale) : Gemm(64 * scale, 256, small_integers) {}
};

// m and n are multiples of 128, k of 32.
struct MfmaGemm : Gemm {
  explicit MfmaGemm(size_t scale) : Gemm(512 * scale, 512, scattered_halves) {
    relative_tolerance = 1e-4;
  }
};

}  // namespace wavecheck::bench
