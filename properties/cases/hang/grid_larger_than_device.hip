// arch: gfx1201
// says: deadlock
// says: had not started, as the device holds no more
// All workgroups wait for each other, but there are more than the device holds at once.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

__global__ void meet(unsigned* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1U);
    while (__hip_atomic_load(arrived, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) <  // fault
           gridDim.x)                                                                // fault
      __builtin_amdgcn_s_sleep(1);                                                   // fault
  }
  __syncthreads();
}

int main() {
  constexpr int kThreads = 1024;
  int per_unit, units;
  CHECK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, meet, kThreads, 0));
  CHECK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  unsigned* arrived;
  CHECK(hipMalloc(&arrived, sizeof *arrived));
  CHECK(hipMemset(arrived, 0, sizeof *arrived));
#ifdef FIXED
  meet<<<per_unit * units, kThreads>>>(arrived);
#else
  meet<<<100 * per_unit * units, kThreads>>>(arrived);
#endif
  CHECK(hipDeviceSynchronize());
}
