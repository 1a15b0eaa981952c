// NAME_spt, which programs built with -fgpu-default-stream=per-thread call in place of NAME.
#include "model/hip/call.hpp"

extern "C" [[gnu::used, gnu::visibility("hidden")]] void wavecheck_use_per_thread_stream() {
  wavecheck::hip::use_per_thread_stream();
}

// In assembly, since that can pass on any arguments without knowing them. None is a float.
asm(R"(
  .pushsection .text
.Lnote_per_thread:
  .irp register, rdi, rsi, rdx, rcx, r8, r9
  push %\register
  .endr
  call wavecheck_use_per_thread_stream
  .irp register, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .endr
  ret

  .macro per_thread name
  .globl \name\()_spt
  .type \name\()_spt, @function
\name\()_spt:
  endbr64
  call .Lnote_per_thread
  jmp \name@PLT
  .endm
  .popsection
)"
#define WAVECHECK_PER_THREAD(name) ".pushsection .text\nper_thread " #name "\n.popsection\n"
#include "per_thread.inc"
);
