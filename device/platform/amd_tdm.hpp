// The instructions of gfx1250's Tensor Data Mover. Each acts once for a wave, on a descriptor that
// all its lanes agree on, and is still in flight when it returns.
#pragma once

#include "device/platform/amd.hpp"

#ifdef __gfx1250__

namespace wavecheck::device {

template <int kCount>
WAVECHECK_DEVICE Registers<int, kCount> descriptor_group(const unsigned* words) {
  Registers<int, kCount> group;
  __builtin_memcpy(&group, words, sizeof group);
  return group;
}

// After LLVM 22, the builtins take a fifth group, which is reserved.
#if __clang_major__ > 22
#define WAVECHECK_TDM_TAIL Registers<int, 8>{}, 0
#else
#define WAVECHECK_TDM_TAIL 0
#endif

WAVECHECK_DEVICE void start_tensor_load(const unsigned (&words)[20]) {
  __builtin_amdgcn_tensor_load_to_lds(descriptor_group<4>(words), descriptor_group<8>(words + 4),
                                      descriptor_group<4>(words + 12),
                                      descriptor_group<4>(words + 16), WAVECHECK_TDM_TAIL);
}

WAVECHECK_DEVICE void start_tensor_store(const unsigned (&words)[20]) {
  __builtin_amdgcn_tensor_store_from_lds(descriptor_group<4>(words), descriptor_group<8>(words + 4),
                                         descriptor_group<4>(words + 12),
                                         descriptor_group<4>(words + 16), WAVECHECK_TDM_TAIL);
}

#undef WAVECHECK_TDM_TAIL

// Waits for this wave's transfers. Other waves need a barrier after it.
WAVECHECK_DEVICE void wait_for_tensors() { __builtin_amdgcn_s_wait_tensorcnt(0); }

// The same in all lanes, and known to the compiler to be: these instructions ignore EXEC.
WAVECHECK_DEVICE unsigned wave_id() {
  return __builtin_amdgcn_readfirstlane(thread_id()) / kWaveSize;
}

// The LDS whose size the launch gives.
WAVECHECK_DEVICE unsigned char* dynamic_lds() {
  extern WAVECHECK_LDS __attribute__((aligned(16))) unsigned char bytes[];
  return bytes;
}

WAVECHECK_DEVICE unsigned lds_address(const void* pointer) {
  // The low half of a flat address into LDS is the offset.
  return static_cast<unsigned>(reinterpret_cast<unsigned long long>(pointer));
}

}  // namespace wavecheck::device

#endif
