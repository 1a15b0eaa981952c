// arch: gfx950
// run: --check default,dropped-access
// The output's buffer resource is always 2 GiB long, the same constant that masks a lane. Honest
// stores to a larger output fail the range check and vanish.
#include <hip/hip_runtime.h>

#include <vector>
#define CHECK(e) \
  if ((e) != hipSuccess) exit(3)

constexpr int WIDTH = 64, ROWS = 3;
constexpr unsigned PITCH = 1u << 30;

__global__ void write_rows(char* out) {
  const unsigned t = threadIdx.x, row = blockIdx.x;
#ifdef FIXED
  char* base = out + (size_t)row * PITCH;
  const unsigned offset = t * 4;
#else
  char* base = out;
  const unsigned offset = row * PITCH + t * 4;
#endif
  const auto resource =
      __builtin_amdgcn_make_buffer_rsrc(base, 0, 0x80000000u, 0x00020000);  // fault
  __builtin_amdgcn_raw_buffer_store_b32(row + 1, resource, offset, 0, 0);   // fault
}

int main() {
  char* out;
  CHECK(hipMalloc(&out, (size_t)(ROWS - 1) * PITCH + WIDTH * 4));
  write_rows<<<ROWS, WIDTH>>>(out);
  for (int row = 0; row < ROWS; ++row) {
    std::vector<int> got(WIDTH);
    CHECK(hipMemcpy(got.data(), out + (size_t)row * PITCH, WIDTH * 4, hipMemcpyDeviceToHost));
    if (got != std::vector<int>(WIDTH, row + 1)) return 1;
  }
  return 0;
}
