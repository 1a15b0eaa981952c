// Compiled with -O0. Each kernel runs as 4 workgroups of 256.
#include "kernel_basics.hpp"

constexpr int kWorkgroup = __HIP_MEMORY_SCOPE_WORKGROUP, kDevice = __HIP_MEMORY_SCOPE_AGENT;

KERNEL ok_flag_in_lds(int*, int* out) {
  SHARED int flag, data;
  if (thread() == 0) flag = 0;
  sync();
  if (thread() == 192) {
    data = 5;
    __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, kWorkgroup);
  }
  if (thread() == 0) {
    while (!__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, kWorkgroup)) {
    }
    out[block()] = data;
  }
}

KERNEL ok_flag_between_workgroups(int* flag, int* out) {
  if (thread() != 0) return;
  if (block() == 0) {
    out[64] = 5;
    __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, kDevice);
  } else {
    while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, kDevice) != 1) __builtin_amdgcn_s_sleep(1);
    out[block()] = out[64];
  }
}

KERNEL ok_spin_lock(int* lock, int* total) {
  if (thread() != 0) return;
  while (__hip_atomic_exchange(lock, 1, __ATOMIC_ACQUIRE, kDevice)) {
  }
  *total += 1;
  __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, kDevice);
}

KERNEL ok_compare_and_swap_lock(int* lock, int* total) {
  if (thread() != 0) return;
  for (int free = 0; !__hip_atomic_compare_exchange_strong(lock, &free, 1, __ATOMIC_ACQUIRE,
                                                           __ATOMIC_RELAXED, kDevice);)
    free = 0;
  *total += 1;
  __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, kDevice);
}

__attribute__((device)) int exchange(int* place, int value) {
  return __hip_atomic_exchange(place, value, __ATOMIC_ACQUIRE, kDevice);
}

KERNEL ok_lock_that_a_function_takes(int* lock, int* total) {
  if (thread() != 0) return;
  while (exchange(lock, 1)) {
  }
  *total += 1;
  __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, kDevice);
}

KERNEL ok_lock_in_lds_that_a_function_takes(int*, int* totals) {
  SHARED int lock;
  if (thread() == 0) lock = 0;
  sync();
  if (thread() % 64 != 0) return;
  while (exchange(&lock, 1)) {
  }
  totals[block()] += 1;
  __hip_atomic_store(&lock, 0, __ATOMIC_RELEASE, kDevice);
}

KERNEL racy_search_is_no_poll(int*, int* out) {
  SHARED int tile[256];
  tile[thread()] = 1;
  for (int i = 0; i < 256; ++i) {
    const int value = tile[255 - i];
    if (value == 1) break;
  }
  out[256 * block() + thread()] = 1;
}

KERNEL racy_list_walk_is_no_poll(int*, int* out) {
  SHARED int next[256];
  next[thread()] = 0;
  int at = 255 - thread();
  do {
    at = next[at & 255];
  } while (at != 0);
  out[256 * block() + thread()] = at;
}
