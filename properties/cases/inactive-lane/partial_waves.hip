// arch: gfx90a gfx1100
// Correct code that moves values between lanes while some lanes are off.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int ON = 20;

// NOLINTBEGIN(bugprone-reserved-identifier): the device library's names
extern "C" __device__ int __ockl_wfred_add_i32(int);
extern "C" __device__ int __ockl_wfred_min_i32(int);
extern "C" __device__ double __ockl_wfred_add_f64(double);
// NOLINTEND(bugprone-reserved-identifier)

// A call under a partial EXEC spills scalar registers to lanes that are off.
__device__ __noinline__ int digit_sum(int n) { return n == 0 ? 0 : n % 10 + digit_sum(n / 10); }

__global__ void in_part_of_a_wave(int* out) {
  const int t = threadIdx.x;
  if (t >= ON) return;

  // The compiler turns this into one atomic for the wave.
  atomicAdd(out, digit_sum(t));

  int sum = t;
  for (int step = 16; step > 0; step /= 2) {
    const int other = __shfl_down(sum, step);
    if (t + step < ON) sum += other;
  }

  // Lanes 4 to 7 read lanes that are off, but lane 0 never sees what they compute.
  int best = t * 5 % 8, where = t;
  if (t < 8)
    for (int step = 4; step > 0; step /= 2) {
      const int other = __shfl_down(best, step), its_place = __shfl_down(where, step);
      if (other > best || (other == best && its_place < where)) best = other, where = its_place;
    }

  // The device library gives DPP an identity for the lanes that are off.
  const int total = __ockl_wfred_add_i32(t), least = __ockl_wfred_min_i32(t + 3);
  const int halves = static_cast<int>(__ockl_wfred_add_f64(0.5 * t));
  if (t != 0) return;
  out[1] = sum;
  out[2] = where;
  out[3] = total;
  out[4] = least;
  out[5] = halves;
}

int main() {
  int got[6], *out;
  CHECK(hipMalloc(&out, sizeof got));
  CHECK(hipMemset(out, 0, sizeof got));
  in_part_of_a_wave<<<1, 32>>>(out);
  CHECK(hipMemcpy(got, out, sizeof got, hipMemcpyDeviceToHost));
  return got[0] != 100 || got[1] != 190 || got[2] != 3 || got[3] != 190 || got[4] != 3 ||
         got[5] != 95;
}
