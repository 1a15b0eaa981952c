// arch: gfx942 gfx1201
// says: scalar read of 4 bytes at offset 2 of hipMalloc #1
// A length is read from a packed header through a cast. The address is the same in all lanes, so
// this becomes a scalar load, which ignores the low bits. Each lane's own word may lie anywhere.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 32;

__global__ void add_length(const char* __restrict__ packet, int header, int* __restrict__ out) {
  const int* const words = reinterpret_cast<const int*>(packet + header);
#ifdef FIXED
  int length;
  __builtin_memcpy(&length, packet + header, sizeof length);
#else
  const int length = words[0];  // fault
#endif
  out[threadIdx.x] = length + words[threadIdx.x + 1];
}

int main() {
  int words[N + 1], *d_out;
  char* d_packet;
  for (int i = 0; i <= N; ++i) words[i] = i + 1;
  CHECK(hipMalloc(&d_packet, 2 + sizeof words));
  CHECK(hipMemset(d_packet, 0, 2));
  CHECK(hipMemcpy(d_packet + 2, words, sizeof words, hipMemcpyHostToDevice));
  CHECK(hipMalloc(&d_out, N * sizeof(int)));
  add_length<<<1, N>>>(d_packet, 2, d_out);
  CHECK(hipMemcpy(words, d_out, N * sizeof(int), hipMemcpyDeviceToHost));
  return words[3] != 6;
}
