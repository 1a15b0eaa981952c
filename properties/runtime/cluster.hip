#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static inline __attribute__((device))

KERNEL plain() {}

#ifdef __gfx1250__
using Global = __attribute__((address_space(1))) int*;
using Shared = __attribute__((address_space(3))) int*;

DEVICE unsigned thread() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE unsigned workgroup() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE int own() { return static_cast<int>(workgroup() * 64 + thread()); }
// In the other wave of the other workgroup of a pair.
DEVICE int partner() { return own() ^ 96; }

DEVICE void fenced_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "cluster");
  __builtin_amdgcn_s_cluster_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "cluster");
}

// For a grid of 4 by 6 by 2 workgroups. One hexadecimal digit for each id.
DEVICE void store_ids(unsigned* out) {
  out += 3 * ((__builtin_amdgcn_workgroup_id_z() * 6 + __builtin_amdgcn_workgroup_id_y()) * 4 +
              workgroup());
  out[0] = __builtin_amdgcn_cluster_id_x() << 8 | __builtin_amdgcn_cluster_id_y() << 4 |
           __builtin_amdgcn_cluster_id_z();
  out[1] = __builtin_amdgcn_cluster_workgroup_flat_id() << 12 |
           __builtin_amdgcn_cluster_workgroup_id_x() << 8 |
           __builtin_amdgcn_cluster_workgroup_id_y() << 4 |
           __builtin_amdgcn_cluster_workgroup_id_z();
  out[2] = __builtin_amdgcn_cluster_workgroup_max_flat_id() << 12 |
           __builtin_amdgcn_cluster_workgroup_max_id_x() << 8 |
           __builtin_amdgcn_cluster_workgroup_max_id_y() << 4 |
           __builtin_amdgcn_cluster_workgroup_max_id_z();
}

KERNEL ids(unsigned* out) { store_ids(out); }
__attribute__((cluster_dims(2, 3, 2))) KERNEL fixed_ids(unsigned* out) { store_ids(out); }

KERNEL multicast(int* in, int* out, int mask) {
  __attribute__((shared)) int tile[64];
  __builtin_amdgcn_cluster_load_async_to_lds_b32((Global)(in + thread()), (Shared)(tile + thread()),
                                                 0, 0, mask);
  __builtin_amdgcn_s_wait_asynccnt(0);
  out[own()] =
      tile[thread()] + __builtin_amdgcn_cluster_load_b32((Global)(in + 64 + thread()), 0, mask);
}

KERNEL tensor_multicast(int* in, int* out, int mask) {
  using Group0 = int __attribute__((ext_vector_type(4)));
  using Group1 = int __attribute__((ext_vector_type(8)));
  __attribute__((shared)) int tile[64];
  const auto address = __builtin_bit_cast(unsigned long, in);
  const Group0 where{1, __builtin_bit_cast(int, (Shared)tile), static_cast<int>(address),
                     static_cast<int>(address >> 32 | 2U << 30)};
  // Elements of 4 bytes; the tensor and the tile are both one row of 64.
  const Group1 shape{2 << 16 | mask, 64 << 16, 1 << 16, 64 << 16, 1, 64, 0, 0};
  if (__builtin_amdgcn_readfirstlane(int(thread())) == 0) {
    __builtin_amdgcn_tensor_load_to_lds_d2(where, shape, 0);
    __builtin_amdgcn_s_wait_tensorcnt(0);
  }
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  out[own()] = tile[63 - thread()];
}

KERNEL waits_without_signal() { __builtin_amdgcn_s_barrier_wait(-3); }

// The rest run in pairs of workgroups of 64 threads, on zeros. Only those named ok_* have no race.

KERNEL ok_exchange(int* data, int* out) {
  int value = own();
  for (int round = 0; round < 5; ++round) {
    data[own()] = value;
    fenced_barrier();
    value = data[partner()] + 1000;
    fenced_barrier();
  }
  out[own()] = value;
}

KERNEL ok_partner_ends_early(int* data, int* out) {
  data[own()] = own() + 1;
  fenced_barrier();
  if (workgroup() % 2 == 0) return;
  fenced_barrier();
  out[own()] = data[partner()];
}

KERNEL ok_atomics_of_the_cluster(int* data, int*) {
  __scoped_atomic_fetch_add(data + workgroup() / 2, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_CLUSTR);
}

// One workgroup releases to the device what the other has written.
KERNEL ok_release_for_the_cluster(int* data, int* out) {
  int* flag = data + 1024;
  data[own()] = own() + 1;
  fenced_barrier();
  if (own() == 0) __scoped_atomic_store_n(flag, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
  if (workgroup() != 2) return;
  while (__scoped_atomic_load_n(flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE) == 0) {
  }
  out[own()] = data[64 + thread()];
}

// The reader acquires only from its own cluster.
KERNEL acquires_from_the_cluster(int* data, int* out) {
  int* flag = data + 1024;
  data[own()] = own() + 1;
  fenced_barrier();
  if (own() == 0) __scoped_atomic_store_n(flag, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
  if (workgroup() != 2) return;
  while (__scoped_atomic_load_n(flag, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) == 0) {
  }
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "cluster");
  out[own()] = data[64 + thread()];
}

// Only the reader's cluster writes its cache back.
KERNEL releases_to_the_cluster(int* data, int* out) {
  int* flag = data + 1024;
  data[own()] = own() + 1;
  fenced_barrier();
  if (own() == 0) __scoped_atomic_store_n(flag, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  if (workgroup() != 2) return;
  while (__scoped_atomic_load_n(flag, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) == 0) {
  }
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent");
  out[own()] = data[64 + thread()];
}

KERNEL no_barrier_after_the_read(int* data, int* out) {
  int value = own() + 1;
  for (int round = 0; round < 2; ++round) {
    data[own()] = value;
    fenced_barrier();
    value = data[partner()] + 1000;
  }
  out[own()] = value;
}

KERNEL no_release(int* data, int* out) {
  data[own()] = own() + 1;
  __builtin_amdgcn_s_cluster_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "cluster");
  out[own()] = data[partner()];
}

KERNEL no_acquire(int* data, int* out) {
  data[own()] = own() + 1;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "cluster");
  __builtin_amdgcn_s_cluster_barrier();
  out[own()] = data[partner()];
}

KERNEL reads_another_cluster(int* data, int* out) {
  data[own()] = own() + 1;
  fenced_barrier();
  out[own()] = data[own() ^ 128];
}

KERNEL atomics_of_the_workgroup(int* data, int*) {
  __scoped_atomic_fetch_add(data + workgroup() / 2, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
}

KERNEL atomics_beyond_the_cluster(int* data, int*) {
  __scoped_atomic_fetch_add(data, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_CLUSTR);
}
#endif
