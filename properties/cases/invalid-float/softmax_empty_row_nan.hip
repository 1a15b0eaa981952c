// arch: gfx950
// In an online softmax over a sequence without keys, the running and the new maximum are both -inf.
// Their difference is NaN, and the guarded reciprocal only multiplies that by zero.
// says: makes a NaN from -inf and -inf (inf - inf)
// says: it is stored here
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
#include <cmath>
constexpr int TILE = 8, KEYS = 16, ROWS = 64;

__global__ void attend(const float* scores, const float* values, const int* lengths, float* out) {
  const int row = threadIdx.x, length = lengths[row];
  float top = -INFINITY, weight = 0, sum = 0;
  for (int first = 0; first < KEYS; first += TILE) {
    float s[TILE], next = top;
    for (int k = 0; k < TILE; ++k) {
      s[k] = first + k < length ? scores[first + k] : -INFINITY;
      next = fmaxf(next, s[k]);
    }
#ifdef FIXED
    next = fmaxf(next, -1e30f);
#endif
    const float shrink = __builtin_amdgcn_exp2f(top - next);  // fault
    weight *= shrink, sum *= shrink, top = next;
    for (int k = 0; k < TILE; ++k) {
      const float p = __builtin_amdgcn_exp2f(s[k] - top);  // fault
      weight += p, sum += p * values[first + k];
    }
  }
  out[row] = sum * (weight > 0 ? 1 / weight : 0);
}

int main() {
  std::vector<int> lengths(ROWS);
  std::vector<float> got(ROWS);
  for (int i = 0; i < ROWS; ++i) lengths[i] = i % (KEYS + 1);
  float* out = upload(got);
  attend<<<1, ROWS>>>(upload(std::vector<float>(KEYS, 1)), upload(std::vector<float>(KEYS, 5)),
                      upload(lengths), out);
  CHECK(hipMemcpy(got.data(), out, ROWS * sizeof(float), hipMemcpyDeviceToHost));
  for (int i = 0; i < ROWS; ++i)
    if (!(std::fabs(got[i] - (lengths[i] ? 5 : 0)) < 1e-4f)) return 1;
  return 0;
}
