// arch: gfx1250
// says: an atomic may run twice
// An atomic follows a load whose address may not be translated yet. If the load is replayed after a
// page fault, so is the atomic, which then adds twice.
#include <hip/hip_runtime.h>

#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)
template <class T>
T* upload(const std::vector<T>& v) {
  T* p;
  CHECK(hipMalloc(&p, v.size() * sizeof(T)));
  CHECK(hipMemcpy(p, v.data(), v.size() * sizeof(T), hipMemcpyHostToDevice));
  return p;
}

constexpr int N = 32;
#ifdef FIXED
#define TRANSLATED "s_wait_xcnt 0\n"
#else
#define TRANSLATED ""
#endif

__global__ void accumulate(const int* bias, int* sums, int* out) {
  const int t = threadIdx.x;
  int loaded;
  asm volatile("global_load_b32 %0, %1, off\n" TRANSLATED  // fault
               "global_atomic_add_u32 %2, %3, off scope:SCOPE_DEV\n"
               "s_wait_loadcnt 0\n s_wait_storecnt 0\n"
               : "=&v"(loaded)
               : "v"(bias + t), "v"(sums + t), "v"(5)
               : "memory");
  out[blockIdx.x * N + t] = loaded;
}

int main() {
  std::vector<int> got(N);
  int *sums = upload(got), *out = upload(std::vector<int>(2 * N));
  accumulate<<<2, N>>>(upload(std::vector<int>(N, 4)), sums, out);
  CHECK(hipMemcpy(got.data(), sums, N * sizeof(int), hipMemcpyDeviceToHost));
  return got != std::vector<int>(N, 10);
}
