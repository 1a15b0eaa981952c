// arch: gfx942
// flags: -Xarch_host -fsanitize=thread
// The sanitizer replaces calloc, read and write, and must be able to start under `wavecheck run`.
#include <hip/hip_runtime.h>

__global__ void fill(int* out) { out[threadIdx.x] = 7; }

int main() {
  int* values;
  if (hipHostMalloc(&values, 64 * sizeof(int)) != hipSuccess) return 1;
  fill<<<1, 64>>>(values);
  return hipDeviceSynchronize() != hipSuccess || values[63] != 7;
}
