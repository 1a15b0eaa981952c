// arch: gfx90a gfx950 gfx1201
// Each kernel lets a NaN or an infinity out in another way, through what the compiler emits.
// says: in as_bfloat(
// says: in as_half_pairs(
// says: in by_atomic(
// says: in by_block_sum(
// says: in by_call(
// says: in by_exponential(
// says: in by_logarithm(
// says: in by_power(
// says: in by_sine(
// says: in by_sine_of_double(
// says: in divide(
// says: in into_pinned(
// says: in of_doubles(
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64;
#ifdef FIXED
constexpr float kLeast = 1, kLargest = 1;
#else
constexpr float kLeast = 0, kLargest = 40'000;
#endif

__global__ void as_bfloat(float x, void* out) {
  // NOLINTNEXTLINE(misc-redundant-expression): it is 0 / 0
  static_cast<__bf16*>(out)[threadIdx.x] = __bf16(x / x);  // fault
}

__global__ void as_half_pairs(float, void* out) {
  using Pair = _Float16 __attribute__((ext_vector_type(2)));
  const Pair pair{1, _Float16(kLargest + threadIdx.x)};
  static_cast<Pair*>(out)[threadIdx.x] = pair * pair;
}

__global__ void by_atomic(float x, void* out) { atomicAdd(static_cast<float*>(out), 1 / x); }

__global__ void by_block_sum(float x, void* out) {
  __shared__ float sums[2];
  float sum = sqrtf(x + threadIdx.x - 1);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor(sum, step);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  static_cast<float*>(out)[threadIdx.x] = sums[0] + sums[1];
}

__device__ __noinline__ float normalised(float x) { return x * rsqrtf(x * x); }
__global__ void by_call(float x, void* out) {
  static_cast<float*>(out)[threadIdx.x] = normalised(x);
}

__global__ void by_exponential(float x, void* out) {
  static_cast<float*>(out)[threadIdx.x] = expf(x + kLargest);
}

__global__ void by_logarithm(float x, void* out) {
  static_cast<float*>(out)[threadIdx.x] = logf(x);
}

__global__ void by_power(float x, void* out) {
  static_cast<float*>(out)[threadIdx.x] = powf(x * rsqrtf(x), x + 0.5F);
}

__global__ void by_sine(float x, void* out) {
  static_cast<float*>(out)[threadIdx.x] = sinf(x * rsqrtf(x));
}

__global__ void by_sine_of_double(float x, void* out) {
  static_cast<double*>(out)[threadIdx.x] = sin(double(x * rsqrtf(x)));
}

__global__ void of_doubles(float x, void* out) {
  static_cast<double*>(out)[threadIdx.x] = double(x) / x;
}

__global__ void into_pinned(float x, float* out) { out[threadIdx.x] = 2 / x; }

__global__ void divide(float x, float* scale) { *scale = 3 / x; }
__global__ void apply(const float* __restrict__ scale, float* __restrict__ out) {
  out[threadIdx.x] = *scale + threadIdx.x;
}

int main() {
  double got[N];
  float *out, *scale, *copy, *pinned;
  for (const auto kernel :
       {as_bfloat, as_half_pairs, by_atomic, by_block_sum, by_call, by_exponential, by_logarithm,
        by_power, by_sine, by_sine_of_double, of_doubles}) {
    CHECK(hipMalloc(&out, sizeof got));
    CHECK(hipMemset(out, 0, sizeof got));
    kernel<<<1, N>>>(kLeast, out);
    CHECK(hipMemcpy(got, out, sizeof got, hipMemcpyDeviceToHost));
  }

  CHECK(hipMalloc(&scale, sizeof(float)));
  CHECK(hipMalloc(&copy, sizeof(float)));
  divide<<<1, 1>>>(kLeast, scale);
  CHECK(hipMemcpy(copy, scale, sizeof(float), hipMemcpyDeviceToDevice));
  apply<<<1, N>>>(copy, out);
  CHECK(hipMemcpy(got, out, N * sizeof(float), hipMemcpyDeviceToHost));

  CHECK(hipHostMalloc(&pinned, N * sizeof(float)));
  into_pinned<<<1, N>>>(kLeast, pinned);
  CHECK(hipDeviceSynchronize());
}
