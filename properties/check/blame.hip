// Faults that must each give one finding, at the right line. Each kernel runs as one workgroup.
#include <tile.h>

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device)) inline
#define SHARED __attribute__((shared))

DEVICE int thread() { return int(__builtin_amdgcn_workitem_id_x()); }
DEVICE void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
DEVICE void set(int* to, int at) { to[at] = 1; }  // at: helper

KERNEL known_bad(int* a) { set(a, thread() + 1); }  // at: known_bad
KERNEL new_bug(int* b) { set(b, thread() - 1); }    // at: new_bug

KERNEL race_inside_library(int* to) {
  SHARED int a[128], b[128];
  put(a, thread(), thread());
  sync();
  put(b, thread(), get(a, 127 - thread()));  // at: put
  to[thread()] = get(b, 127 - thread());     // at: get
}

// The first read's destination is the second one's address.
KERNEL result_in_flight_as_address(int* to) {
  SHARED volatile int table[256];
  table[thread()] = 1000000;
  table[thread() + 128] = 7;
  int first = thread() * 4, both = first + 512, second;
  asm volatile("ds_read_b32 %0, %2\n ds_read_b32 %1, %0\n s_waitcnt lgkmcnt(0)"
               : "+v"(both), "=&v"(second)
               : "v"(first)
               : "memory");
  to[thread()] = second;
}

KERNEL race_before_first_write(int* to) {
  SHARED int slots[128];
  slots[thread()] = to[thread()] + thread();
  asm volatile("" ::: "memory");
  to[slots[127 - thread()] & 127] = 0;
}

KERNEL stray_load_as_pointer(int** pointers) { *pointers[64 + thread()] = 1; }

KERNEL unwritten_index(int* to) {
  SHARED volatile int never_written[128];
  to[never_written[thread()] - 1] = 1;
}

KERNEL stray_load_and_stray_store(int* data) {
  const int value = data[thread() + 1];
  data[thread() + 200] = value;
}

KERNEL many_racing_lines(int*) {
  SHARED int tile[128];
  auto* slots = (volatile __attribute__((address_space(3))) int*)tile;
#include "racing_lines.h"
}
