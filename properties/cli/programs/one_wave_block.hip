// A block of 64 threads lacks its barrier. That is one wave on gfx942, and two on gfx1100.
// With an argument, the program launches only where waves have 64 lanes.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void reverse(int* values) {
  __shared__ int tile[64];
  tile[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = tile[63 - threadIdx.x];
}

int main(int argc, char** /*argv*/) {
  hipDeviceProp_t device{};
  int* values = nullptr;
  if (hipGetDeviceProperties(&device, 0) != hipSuccess || hipMalloc(&values, 256) != hipSuccess ||
      hipMemset(values, 0, 256) != hipSuccess)
    return 1;
  std::printf("%d lanes\n", device.warpSize);
  if (argc == 1 || device.warpSize == 64) reverse<<<1, 64>>>(values);
  return hipDeviceSynchronize();
}
