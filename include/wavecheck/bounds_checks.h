// The handler of clang's local-bounds sanitizer, for device code. `wavecheck cc` includes it by
// itself, and docs/reference/cc.md has the flags for hipcc.
//
// clang's own trap is the very instruction of a failed assert. This one has a mark in its high
// byte, by which wavecheck knows it, reports `out-of-bounds`, and goes on. A card reads only the
// low byte, which is that of an ordinary trap.
#pragma once

#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__)
// It is inlined, since a real call would give the kernel a stack and other registers. Without debug
// information of its own, it is located at the access.
extern "C" __attribute__((device, always_inline, nodebug, used)) inline void
__ubsan_handle_local_out_of_bounds() {  // NOLINT(bugprone-reserved-identifier): clang's name
  __asm__ volatile("s_trap 0xb002");
}
#endif
