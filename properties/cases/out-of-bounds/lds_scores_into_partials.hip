// arch: gfx942 gfx1201
// says: write outside its __shared__ array
// A row has more scores than its LDS array holds. The surplus lands in the next array, which is not
// in use yet, so the sum is right.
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

constexpr int THREADS = 256;
#ifdef FIXED
constexpr int CAPACITY = 640;
#else
constexpr int CAPACITY = 512;  // fault
#endif

__global__ void row_sum(const int* in, int n, int* out) {
  __shared__ int scores[CAPACITY];
  __shared__ int partial[THREADS];
  const int t = threadIdx.x;
  for (int i = t; i < n; i += THREADS) scores[i] = in[i] * 2;  // fault
  __syncthreads();
  int sum = 0;
  for (int i = t; i < n; i += THREADS) sum += scores[n - 1 - i];  // fault
  __syncthreads();
  partial[t] = sum;
  for (int step = THREADS / 2; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) *out = partial[0];
}

int main() {
  const int n = 600;
  std::vector<int> in(n);
  int want = 0, got;
  for (int i = 0; i < n; ++i) want += 2 * (in[i] = i % 13);
  int* out = upload(std::vector<int>(1));
  row_sum<<<1, THREADS>>>(upload(in), n, out);
  CHECK(hipMemcpy(&got, out, sizeof got, hipMemcpyDeviceToHost));
  return got != want;
}
