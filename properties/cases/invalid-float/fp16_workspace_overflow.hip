// arch: gfx942 gfx1201
// A sum made in float is handed to the next kernel in an fp16 workspace. It passes 65504 and
// becomes inf, which a gate of zero then turns into NaN. says: makes a NaN from says: (0 * inf)
// says: makes inf from 131072 (an overflow in narrowing to fp16)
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

constexpr int N = 64, STEPS = 32;
#ifdef FIXED
using Workspace = float;
#else
using Workspace = _Float16;  // fault
#endif

__global__ void accumulate(const float* in, Workspace* state) {
  float sum = 0;
  for (int step = 0; step < STEPS; ++step) sum += in[step * N + threadIdx.x];
  state[threadIdx.x] = sum;  // fault
}

__global__ void apply_gate(const Workspace* state, const float* gate, float* out) {
  out[threadIdx.x] = state[threadIdx.x] * gate[threadIdx.x];  // fault
}

int main() {
  std::vector<float> in(STEPS * N, 1), gate(N, 1), got(N);
  for (int step = 0; step < STEPS; ++step) in[step * N + N - 1] = 4096;
  gate[N - 1] = 0;
  Workspace* state;
  CHECK(hipMalloc(&state, N * sizeof *state));
  float* out = upload(got);
  accumulate<<<1, N>>>(upload(in), state);
  apply_gate<<<1, N>>>(state, upload(gate), out);
  CHECK(hipMemcpy(got.data(), out, N * sizeof(float), hipMemcpyDeviceToHost));
  for (int i = 0; i < N; ++i)
    if (got[i] != STEPS * gate[i]) return 1;
  return 0;
}
