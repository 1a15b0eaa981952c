// Uses what toolchain/hip_compat.h supplies, and prints the results.
#include <hip/hip_runtime.h>
// The cooperative groups of HIP 5.2 do not include the runtime's header themselves.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include <cfenv>
#include <cstdio>

constexpr unsigned kGroups = 5, kThreads = 128, kItems = kGroups * kThreads, kRounds = 3;

// In each round every work-item takes the value of one in the next workgroup.
__global__ void rotate(unsigned* values) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
  values[me] = me;
  for (unsigned round = 0; round < kRounds; ++round) {
    grid.sync();
    const unsigned taken = values[(me + kThreads) % kItems];
    grid.sync();
    values[me] = taken;
  }
}

__global__ void count(unsigned* results) {
  const int odd = __syncthreads_count(static_cast<int>(threadIdx.x % 2));
  const int any = __syncthreads_or(threadIdx.x == 77);
  const int all = __syncthreads_and(threadIdx.x != 77);
  atomicInc(&results[0], 99U);
  if (threadIdx.x != 0) return;
  results[1] = odd * 100 + any * 10 + all;
  results[2] = warpSize;
  const __half half = __float2half(static_cast<float>(odd) / 128);
  const float sines = __half2float(hsin(half)) + __high2float(h2sin(__half2half2(half)));
  results[3] = static_cast<unsigned>(500 * sines);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names that HIP 5.3 and later call
extern "C" __device__ float __ocml_cvtrtp_f32_s64(long), __ocml_cvtrtn_f32_s64(long),
    __ocml_cvtrtz_f32_s64(long), __ocml_cvtrtp_f32_f64(double), __ocml_cvtrtn_f32_f64(double),
    __ocml_cvtrtz_f32_f64(double);
// NOLINTEND(bugprone-reserved-identifier)

struct Conversion {
  long integer;
  double real;
  float from_integer[3], from_real[3];  // up, down and toward zero
};

__global__ void convert(Conversion* all) {
  Conversion& one = all[threadIdx.x];
  one.from_integer[0] = __ocml_cvtrtp_f32_s64(one.integer);
  one.from_integer[1] = __ocml_cvtrtn_f32_s64(one.integer);
  one.from_integer[2] = __ocml_cvtrtz_f32_s64(one.integer);
  one.from_real[0] = __ocml_cvtrtp_f32_f64(one.real);
  one.from_real[1] = __ocml_cvtrtn_f32_f64(one.real);
  one.from_real[2] = __ocml_cvtrtz_f32_f64(one.real);
}

// How many results are those of the host under the same rounding mode.
int conversions_like_the_hosts() {
  const Conversion inputs[] = {
      {0, 0.0},     {16777217, 0.1},     {-16777217, -0.1},    {16777219, 1e300},
      {-7, -1e300}, {INT64_MAX, 1e-300}, {INT64_MIN, -1e-300}, {INT64_MIN + 1, 0.5}};
  Conversion* all = nullptr;
  if (hipMallocManaged(&all, sizeof inputs) != hipSuccess) return 0;
  std::copy(std::begin(inputs), std::end(inputs), all);
  convert<<<1, std::size(inputs)>>>(all);
  if (hipDeviceSynchronize() != hipSuccess) return 0;
  int same = 0;
  const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int mode = 0; mode < 3; ++mode) {
    std::fesetround(modes[mode]);
    for (const volatile Conversion* one = all; one != all + std::size(inputs); ++one) {
      same += static_cast<float>(one->integer) == one->from_integer[mode];
      same += static_cast<float>(one->real) == one->from_real[mode];
    }
  }
  std::fesetround(FE_TONEAREST);
  return same;
}

int main() {
  unsigned* values = nullptr;
  if (hipMallocManaged(&values, kItems * sizeof *values) != hipSuccess) return 1;
  void* arguments[] = {static_cast<void*>(&values)};
  if (hipLaunchCooperativeKernel(rotate, dim3(kGroups), dim3(kThreads), arguments, 0, nullptr) !=
          hipSuccess ||
      hipDeviceSynchronize() != hipSuccess)
    return 1;
  unsigned rotated = 0;
  for (unsigned i = 0; i < kItems; ++i) rotated += values[i] == (i + kRounds * kThreads) % kItems;

  values[0] = 0;
  count<<<1, kThreads>>>(values);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("%u rotated, wrapped to %u, votes %u, wave of %u\n", rotated, values[0], values[1],
              values[2]);
  std::printf("sin(0.5) is 0.%u\n", values[3]);
  std::printf("%d of 48 conversions\n", conversions_like_the_hosts());
}
