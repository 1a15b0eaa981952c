// arch: gfx90a gfx950 gfx1201
// NaNs and infinities that are masked away, were given, are constants, or only pass through a
// division or a library function; and integers that look like them.
#include <hip/hip_runtime.h>

#include <cmath>
#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64, ROWS = 16;

// Lane 0 gets zero, lane 1 -inf, lane 2 inf, lane 3 a NaN, and the others ordinary numbers.
template <class T>
__global__ void evaluate(const float* in, T* out) {
  const T x = in[threadIdx.x], size = fabs(x);
  const bool is_number = isfinite(x);
  const T results[ROWS] = {x * 2 + 1,
                           x / 3,
                           x != 0 ? 1 / x : 0,
                           x != 0 && is_number ? x / x : T(NAN),
                           x > 0 ? log(x) : -T(INFINITY),
                           sqrt(size),
                           exp(x),
                           1 / (1 + exp(1000 * x)),
                           tanh(1000 * x),
                           pow(size, T(1.5)),
                           fmin(1 / size, T(100)),
                           erf(x),
                           atan2(x, T(0)),
                           log1p(size),
                           cbrt(x),
                           hypot(x, T(1e30F))};
  for (int row = 0; row < ROWS; ++row) out[row * N + threadIdx.x] = results[row];
}

__global__ void masked_softmax(const float* in, float* out, int length) {
  const float score = threadIdx.x < length ? in[N - 1 - threadIdx.x] : -INFINITY;
  float top = score;
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor(top, step));
  const float share = expf(score - top);
  float sum = share;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor(sum, step);
  out[threadIdx.x] = top == -INFINITY ? 0 : share / sum;
}

__global__ void integers(const float* in, unsigned* out) {
  out[threadIdx.x] = (0x7f7f'ffffU + threadIdx.x) | (1 / in[threadIdx.x] > 0 ? 1U << 31 : 0);
}

int main() {
  std::vector<float> in{0, -INFINITY, INFINITY, NAN};
  while (in.size() < N) in.push_back(0.5F * (in.size() - 20.5F));
  std::vector<double> got(ROWS * N);
  float* d_in;
  void* out;
  CHECK(hipMalloc(&d_in, N * sizeof(float)));
  CHECK(hipMalloc(&out, got.size() * sizeof(double)));
  CHECK(hipMemcpy(d_in, in.data(), N * sizeof(float), hipMemcpyHostToDevice));
  const auto fetch = [&](size_t bytes) {
    return hipMemcpy(got.data(), out, bytes, hipMemcpyDeviceToHost);
  };

  evaluate<<<1, N>>>(d_in, static_cast<float*>(out));
  CHECK(fetch(got.size() * sizeof(float)));
  masked_softmax<<<1, N>>>(d_in, static_cast<float*>(out), 20);
  CHECK(fetch(N * sizeof(float)));
  integers<<<1, N>>>(d_in, static_cast<unsigned*>(out));
  CHECK(fetch(N * sizeof(unsigned)));
  evaluate<<<1, N>>>(d_in, static_cast<double*>(out));
  CHECK(fetch(got.size() * sizeof(double)));
  return got[2] != INFINITY || !std::isnan(got[3 * N]) || got[4 * N] != -INFINITY;
}
