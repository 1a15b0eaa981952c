// Faults that must each give one finding, at the right line. Each kernel runs as one workgroup.
#include <tile.h>

#include "kernel_basics.hpp"

__attribute__((device)) inline void set(int* to, int at) { to[at] = 1; }  // at: helper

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

// The wave reads its register too early, and the next round's store overtakes the same load.
KERNEL wait_missing_for_both(int* to) {
  SHARED volatile int table[128];
  table[thread()] = 1;
  sync();
  int value;
  asm volatile("ds_read_b32 %0, %1\n v_add_u32 %0, 1, %0\n s_barrier"
               : "=v"(value)
               : "v"(4 * (127 - thread()))
               : "memory");
  table[thread()] = 2;
  to[thread()] = value;
}

// The same, but the store overtakes an older load of that line, which the same wait would serve.
KERNEL wait_missing_for_older_load(int* to) {
  SHARED volatile int table[256];
  table[thread()] = table[thread() + 128] = 1;
  sync();
  int older, value;
  asm volatile(
      "ds_read_b32 %0, %2\n ds_read_b32 %1, %2 offset:512\n v_add_u32 %1, %0, %1\n s_barrier"
      : "=&v"(older), "=&v"(value)
      : "v"(4 * (127 - thread()))
      : "memory");
  table[thread()] = 2;
  to[thread()] = value;
}

KERNEL atomic_flag_in_no_loop(int* to) {
  SHARED int flag;
  if (thread() == 0) flag = 0;
  sync();
  if (thread() == 64) __hip_atomic_store(&flag, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  if (thread() == 0) *to = __hip_atomic_load(&flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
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

// One lane loads its index from outside the buffer. The others overrun with good indices.
KERNEL stray_index_in_one_lane(int* data) { data[data[thread() + 1] + 1000] = 1; }

// A lane's pointer comes from the lane whose load has strayed.
KERNEL stray_load_through_other_lane(int* data) {
  const int index = __builtin_amdgcn_readlane(data[thread() + 1], 63);
  if (thread() >= 64) data[index + thread() - 1000] = 1;
}

KERNEL many_racing_lines(int*) {
  SHARED int tile[128];
  auto* slots = (volatile __attribute__((address_space(3))) int*)tile;
#include "racing_lines.h"
}
