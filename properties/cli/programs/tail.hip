// The tests of --coverage find their lines by the marks at the right.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cstdlib>

__device__ inline void store(int* out, unsigned index, int value) {
  out[index] = value;  // inlined
}

__global__ void fill(int* out, unsigned count) {
  store(out, threadIdx.x, 1);  // call
  if (threadIdx.x >= count)    // condition
    out[64] = 2;               // tail
#ifdef __gfx1100__
  atomicAdd(&out[65], 1);  // one target
#endif
}

int main(int, char** argv) {
  int* out = nullptr;
  if (hipMalloc(&out, 66 * sizeof(int)) != hipSuccess) return 1;
  if (hipMemset(out, 0, 66 * sizeof(int)) != hipSuccess) return 1;
  const auto count = static_cast<unsigned>(std::strtoul(argv[1], nullptr, 10));
  for (int launch = 0; launch < 3; ++launch) fill<<<1, 32>>>(out, count);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  if (argv[2] != nullptr) _exit(0);
}
