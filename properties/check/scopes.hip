// Scopes and caches. Each kernel runs as 2 workgroups of 256; see scope_test.cpp for which race.
#include "kernel_basics.hpp"

constexpr int kWave = __HIP_MEMORY_SCOPE_WAVEFRONT, kWorkgroup = __HIP_MEMORY_SCOPE_WORKGROUP,
              kDevice = __HIP_MEMORY_SCOPE_AGENT;

template <int Scope, class T>
DEVICE void add(T* place) {
  __hip_atomic_fetch_add(place, T(kept(thread())), __ATOMIC_RELAXED, Scope);
}

KERNEL device_scope_across_workgroups(int* data, int*) { add<kDevice>(data + thread()); }
KERNEL workgroup_scope_across_workgroups(int* data, int*) { add<kWorkgroup>(data + thread()); }
KERNEL workgroup_scope_across_waves(int* data, int*) {
  add<kWorkgroup>(data + 32 * block() + thread() % 32);
}
KERNEL wave_scope_across_waves(int* data, int*) { add<kWave>(data + 32 * block() + thread() % 32); }

KERNEL floats_meet(float* data, int*) { add<kDevice>(data + thread()); }
KERNEL floats_meet_in_lds(int*, float* out) {
  SHARED float sums[32];
  if (thread() < 32) sums[thread()] = 0;
  sync();
  add<kWorkgroup>(sums + thread() % 32);
  sync();
  out[256 * block() + thread()] = sums[thread() % 32];
}
KERNEL floats_take_turns(float* data, int*) {
  for (int turn = 0; turn < 8; ++turn) {
    if (thread() / 32 == turn) add<kDevice>(data + 32 * block() + thread() % 32);
    sync();
  }
}
KERNEL float_maxima_meet(float* data, int*) {
  __hip_atomic_fetch_max(data + thread(), float(block()), __ATOMIC_RELAXED, kDevice);
}

KERNEL equal_stores(int* data, int*) { data[thread()] = 1; }
KERNEL equal_stores_of_lanes(int* data, int*) { data[kept(128 * block() + thread() / 2)] = 1; }

DEVICE void bare_barrier() {
#if defined(__GFX12__)
  asm volatile("s_barrier_signal -1\n s_barrier_wait -1" ::: "memory");
#else
  asm volatile("s_barrier" ::: "memory");
#endif
}

KERNEL bare_barrier_between_waves(int* data, int* out) {
  data[256 * block() + thread()] = 1;
  bare_barrier();
  out[256 * block() + thread()] = data[kept(256 * block() + 255 - thread())];
}

KERNEL fenced_barrier_between_waves(int* data, int* out) {
  data[256 * block() + thread()] = 1;
  sync();
  out[256 * block() + thread()] = data[kept(256 * block() + 255 - thread())];
}

// One wave stores, and another releases that after a barrier.
template <class Barrier, class Acquire>
DEVICE void hand_over(int* data, int* out, Barrier barrier, Acquire acquire) {
  int* flag = data + 64;
  if (block() == 0) {
    if (thread() == 64) data[kept(0)] = 1;
    barrier();
    if (thread() == 0) __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, kDevice);
  } else if (thread() == 0) {
    while (!__hip_atomic_load(flag, __ATOMIC_RELAXED, kDevice)) {
    }
    acquire();
    *out = data[kept(0)];
  }
}

DEVICE void acquire() { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent"); }

KERNEL release_after_fenced_barrier(int* data, int* out) { hand_over(data, out, sync, acquire); }
KERNEL release_after_bare_barrier(int* data, int* out) {
  hand_over(data, out, bare_barrier, acquire);
}

#if defined(__GFX11__)
KERNEL acquire_of_l1_alone(int* data, int* out) {
  hand_over(data, out, sync, [] { asm volatile("buffer_gl1_inv" ::: "memory"); });
}
KERNEL acquire_of_l0_alone(int* data, int* out) {
  hand_over(data, out, sync, [] { asm volatile("buffer_gl0_inv" ::: "memory"); });
}
KERNEL acquire_as_in_older_compilers(int* data, int* out) {
  hand_over(data, out, sync, [] { asm volatile("buffer_gl0_inv\n buffer_gl1_inv" ::: "memory"); });
}
#endif
