// Does what its argument says, at the line that is marked with that word.
#include <hip/hip_runtime.h>

#include <cassert>
#include <string>

#define REQUIRE(condition) \
  if (!(condition)) __builtin_trap()

enum Deed { neighbour, beyond, assertion, trap, macro };

__global__ void act(Deed deed, unsigned one, int* out) {
  __shared__ int first[64], second[64];
  const unsigned t = threadIdx.x;
  first[t] = second[t] = static_cast<int>(t * one);
  __syncthreads();
  if (deed == neighbour) out[t] = first[t + one] + second[t + one - 1];  // neighbour
  if (deed == beyond) second[t + 1000 * one] = 1;                        // beyond
  if (deed == assertion) assert(first[t * one] < 0);                     // assertion
  if (deed == trap && first[t / one] > 0) __builtin_trap();              // trap
  if (deed == macro) REQUIRE(second[t * one] < 0);                       // macro
  __threadfence();  // beside __syncthreads, this must not cost the source its checks
}

int main(int, char** argv) {
  int* out = nullptr;
  if (hipMalloc(&out, 64 * sizeof(int)) != hipSuccess) return 2;
  int deed = 0;
  for (const std::string name : {"neighbour", "beyond", "assertion", "trap", "macro"}) {
    if (name == argv[1]) act<<<1, 64>>>(static_cast<Deed>(deed), 1, out);
    ++deed;
  }
  return hipDeviceSynchronize() == hipSuccess ? 0 : 2;
}
