// arch: gfx1250
// flags: -mcode-object-version=6
// Pairs of workgroups swap their sums through global memory. The cluster's barrier alone neither
// waits for the stores nor refreshes the reader's cache.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

constexpr int N = 64, WORKGROUPS = 4;

__device__ void swap_sums(int* sums, int* out) {
  const int own = blockIdx.x * N + threadIdx.x;
  sums[own] = own + 1;  // fault
#ifdef __gfx1250__
#ifdef FIXED
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "cluster");
#endif
  __builtin_amdgcn_s_cluster_barrier();
#ifdef FIXED
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "cluster");
#endif
#endif
  out[own] = sums[own ^ N];  // fault
}

__global__ __attribute__((cluster_dims(2))) void in_pairs(int* sums, int* out) {
  swap_sums(sums, out);
}
__global__ void in_any_cluster(int* sums, int* out) { swap_sums(sums, out); }

// HIP has these from 6.5 on.
struct Attribute {
  int id;
  alignas(8) unsigned value[16];
};
struct Config {
  dim3 grid, workgroup;
  size_t lds_bytes;
  hipStream_t stream;
  Attribute* attributes;
  unsigned attribute_count;
};
template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...);
}

bool are_swapped(int* out) {
  int got[WORKGROUPS * N];
  if (hipMemcpy(got, out, sizeof got, hipMemcpyDeviceToHost) != hipSuccess) return false;
  for (int i = 0; i < WORKGROUPS * N; ++i)
    if (got[i] != (i ^ N) + 1) return false;
  return hipMemset(out, 0, sizeof got) == hipSuccess;
}

int main() {
  int *sums, *out;
  for (int** buffer : {&sums, &out})
    if (hipMalloc(buffer, WORKGROUPS * N * sizeof(int)) != hipSuccess) return 3;
  in_pairs<<<WORKGROUPS, N>>>(sums, out);
  if (!are_swapped(out)) return 1;

  Attribute cluster_size{4, {WORKGROUPS, 1, 1}};
  const Config config{WORKGROUPS, N, 0, nullptr, &cluster_size, 1};
  const auto* kernel = reinterpret_cast<const void*>(in_any_cluster);
  int largest = 0;
  if (call("hipOccupancyMaxPotentialClusterSize", &largest, kernel, &config) != 0 || largest != 16)
    return 3;
  void* arguments[] = {static_cast<void*>(&sums), static_cast<void*>(&out)};
  return call("hipLaunchKernelExC", &config, kernel, arguments) == 0 && are_swapped(out) ? 0 : 1;
}
