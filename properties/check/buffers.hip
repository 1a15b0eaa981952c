// Each lane loads through a buffer resource, at `stride * lane + first` and at `scalar` beyond.
#include "kernel_basics.hpp"

KERNEL load_through_resource(char* base, int* out, unsigned limit, int first, int stride,
                             int scalar) {
#ifdef __gfx1100__
  constexpr int kRawBuffer = 0x31014000;
#else
  constexpr int kRawBuffer = 0x00020000;
#endif
  const auto resource = __builtin_amdgcn_make_buffer_rsrc(base, 0, limit, kRawBuffer);
  const int offset = stride * static_cast<int>(thread()) + first;
  out[thread()] =
      static_cast<int>(__builtin_amdgcn_raw_buffer_load_b32(resource, offset, scalar, 0));
}
