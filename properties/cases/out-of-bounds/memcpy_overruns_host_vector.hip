// arch: gfx942
// says: of a block of the host's heap, which has 256 bytes
// run: --allow-empty
// flags: -Xarch_host -fsanitize=address
// A copy to the host is twice as long as the std::vector that receives it.
#include <hip/hip_runtime.h>

#include <cstdio>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

#include <vector>
int main() {
  std::vector<int> h(64), after(1024);
  int* p;
  CHECK(hipMalloc(&p, 512));
  CHECK(hipMemset(p, 0, 512));
#ifdef FIXED
  CHECK(hipMemcpy(p, h.data(), 256, hipMemcpyHostToDevice));
#else
  CHECK(hipMemcpy(p, h.data(), 512, hipMemcpyHostToDevice));  // fault
#endif
}
