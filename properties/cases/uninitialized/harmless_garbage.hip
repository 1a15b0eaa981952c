// arch: all
// Ways to handle undefined values that are all correct.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64, VALID = 40;

struct Padded {
  char tag;
  short count;
  double value;
};

// Padding is moved through registers, LDS and scratch to the host.
__global__ void reverse_structs(Padded* items, int rotation) {
  __shared__ Padded tile[N];
  const int t = threadIdx.x;
  Padded own[3];
  own[rotation] = items[t];
  own[rotation].tag = char(t);
  own[rotation].count = 1;
  own[rotation].value = t;
  tile[t] = own[rotation];
  __syncthreads();
  items[t] = tile[N - 1 - t];
}

// Computes with the unset part of a tile, and selects around the result.
__global__ void masked_tail(float* out, int valid) {
  __shared__ float tile[N];
  const int t = threadIdx.x;
  if (t < valid) tile[t] = t;
  __syncthreads();
  const float doubled = 2 * tile[t];
  float sum = t < valid ? doubled : 0;
  for (int step = 1; step < 32; step *= 2) sum += __shfl_xor(sum, step);
  out[t] = sum;
}

// Uses the defined halves and bits of words that are partly undefined.
__global__ void parts_of_words(unsigned* words, _Float16* halves) {
  using Pair = _Float16 __attribute__((ext_vector_type(2)));
  const int t = threadIdx.x;
  const unsigned flags = (words[t] & ~0xfU) | (t & 3);
  if ((flags & 7) == 2) words[t] = flags;
  halves[2 * t] = t;
  __syncthreads();
  Pair pair = reinterpret_cast<const Pair*>(halves)[t];
  pair = pair * pair + pair;
  __syncthreads();
  halves[2 * t] = pair.x;
}

// Narrow atomics work on the dword around them, whose other bytes were never written.
__global__ void narrow_atomics(unsigned char* bytes) {
  unsigned char* const own = bytes + 4 * (threadIdx.x / 2) + 1;
  *own = 0;
  __syncthreads();
  __hip_atomic_fetch_add(own, 2, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __syncthreads();
  __hip_atomic_fetch_or(own, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T>
T* fresh(int count) {
  T* memory = nullptr;
  return hipMalloc(&memory, count * sizeof(T)) == hipSuccess ? memory : nullptr;
}

template <class T, int Count>
hipError_t fetch(T (&to)[Count], const T* from) {
  return hipMemcpy(to, from, sizeof to, hipMemcpyDeviceToHost);
}

int main() {
  Padded items[N], *d_items = fresh<Padded>(N);
  float sums[N], *d_sums = fresh<float>(N);
  unsigned word, *d_words = fresh<unsigned>(N);
  _Float16 half, *d_halves = fresh<_Float16>(2 * N);
  unsigned char byte, *d_bytes = fresh<unsigned char>(2 * N);
  reverse_structs<<<1, N>>>(d_items, 1);
  masked_tail<<<1, N>>>(d_sums, VALID);
  parts_of_words<<<1, N>>>(d_words, d_halves);
  narrow_atomics<<<1, N>>>(d_bytes);
  CHECK(fetch(items, d_items));
  CHECK(fetch(sums, d_sums));
  CHECK(hipMemcpy(&word, d_words + 2, sizeof word, hipMemcpyDeviceToHost));
  CHECK(hipMemcpy(&half, d_halves + 6, sizeof half, hipMemcpyDeviceToHost));
  CHECK(hipMemcpy(&byte, d_bytes + 5, sizeof byte, hipMemcpyDeviceToHost));
  return items[0].tag != N - 1 || sums[0] != 992 || (word & 7) != 2 || half != 12 || byte != 5;
}
