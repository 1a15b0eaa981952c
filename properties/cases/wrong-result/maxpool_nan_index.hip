// arch: gfx942
// Max pooling starts from the lowest finite float and only takes strictly greater values,
// so NaN is lost and a window of NaN or -inf reports index -1.
#include <hip/hip_runtime.h>

#include <cmath>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64, W = 4;

__global__ void max_pool(const float* in, float* out, int* where) {
  const int t = __builtin_amdgcn_workitem_id_x();
#ifdef FIXED
  float best = in[t * W];
  int at = t * W;
  for (int i = t * W + 1; i < (t + 1) * W; ++i)
    if (in[i] > best || __builtin_isnan(in[i])) best = in[i], at = i;
#else
  float best = -__FLT_MAX__;
  int at = -1;
  for (int i = t * W; i < (t + 1) * W; ++i)
    if (in[i] > best) best = in[i], at = i;  // fault
#endif
  out[t] = best;
  where[t] = at;
}

int main() {
  float in[N * W], out[N], *d_in, *d_out;
  int where[N], *d_where;
  for (int i = 0; i < N * W; ++i) in[i] = float(i * 7 % 11 - 5);
  for (int i = 0; i < W; ++i) in[i] = NAN, in[W + i] = -INFINITY;
  in[2 * W + 1] = NAN;
  CHECK(hipMalloc(&d_in, sizeof in));
  CHECK(hipMemcpy(d_in, in, sizeof in, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, sizeof out));
  CHECK(hipMalloc(&d_where, sizeof where));
  max_pool<<<1, N>>>(d_in, d_out, d_where);
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(out, d_out, sizeof out, hipMemcpyDeviceToHost));
  CHECK(hipMemcpy(where, d_where, sizeof where, hipMemcpyDeviceToHost));
  CHECK(hipFree(d_in));
  CHECK(hipFree(d_out));
  CHECK(hipFree(d_where));
  for (int n = 0; n < N; ++n) {
    int at = n * W;  // the last NaN wins, otherwise the first maximum
    for (int i = at + 1; i < (n + 1) * W; ++i)
      if (std::isnan(in[i]) || in[i] > in[at]) at = i;
    if (where[n] != at || (std::isnan(in[at]) ? !std::isnan(out[n]) : out[n] != in[at])) return 1;
  }
  return 0;
}
