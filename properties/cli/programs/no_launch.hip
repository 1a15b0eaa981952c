// Uses the device, but launches its faulty kernel only if it is given an argument.
#include <hip/hip_runtime.h>

__global__ void overrun(int* value) { value[1000] = 1; }

int main(int argc, char** /*argv*/) {
  int* value = nullptr;
  if (hipMalloc(&value, sizeof *value) != hipSuccess) return 1;
  if (argc > 1) overrun<<<1, 1>>>(value);
  return 0;
}
