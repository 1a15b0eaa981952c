// Racing loads whose values go through selects, scratch and calls, or to other workgroups. Only the
// racy_* and unsure_* kernels use them. Each runs as 4 workgroups of 256, with and without
// optimisation.
#include "kernel_basics.hpp"

constexpr int kDevice = __HIP_MEMORY_SCOPE_AGENT;

DEVICE int item() { return 256 * block() + thread(); }

// The last lane of each workgroup reads what the next one writes.
DEVICE void take_neighbour(int* data, int* out, int last_user) {
  if (thread() == 0) data[item()] = 1 + block();
  if (thread() < 192) return;
  const int next = kept(data[item() + 1]);
  out[item()] = kept(thread()) <= last_user ? next : 7;
}

KERNEL ok_dropped_across_workgroups(int* data, int* out) { take_neighbour(data, out, 254); }
KERNEL racy_taken_across_workgroups(int* data, int* out) { take_neighbour(data, out, 255); }

__attribute__((device, noinline)) int twice(int value) { return kept(2 * value); }

DEVICE void pass_through_a_call(int* data, int* out, int users) {
  int* own = data + 32 * block();
  const int value = twice(own[thread() % 32]);
  if (thread() < 32) own[thread()] = 1 + thread();
  if (thread() < users) out[item()] = value;
}

KERNEL ok_unused_after_a_call(int* data, int* out) { pass_through_a_call(data, out, 32); }
KERNEL racy_used_after_a_call(int* data, int* out) { pass_through_a_call(data, out, 256); }

DEVICE void pass_through_scratch(int* data, int* out, int element) {
  int* own = data + 32 * block();
  int values[2];
  values[kept(0)] = own[thread() % 32];
  values[kept(1)] = thread();
  int* volatile hidden = values;
  if (thread() < 32) own[thread()] = 1 + thread();
  out[item()] = hidden[element];
}

KERNEL ok_left_in_scratch(int* data, int* out) { pass_through_scratch(data, out, 1); }
KERNEL racy_taken_from_scratch(int* data, int* out) { pass_through_scratch(data, out, 0); }

// As Triton does for a small tensor: all waves load, and the first stores.
DEVICE void add_under_a_lock(int* data, int* out, int user) {
  int* lock = data + 1024;
  if (thread() == 0)
    while (__hip_atomic_exchange(lock, 1, __ATOMIC_ACQUIRE, kDevice)) {
    }
  sync();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  const int sum = kept(data[thread() % 32]);
  if (thread() < 32) data[thread()] = sum + 1;
  if (thread() == 0) __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, kDevice);
  if (item() == user) out[0] = sum;
}

KERNEL ok_spare_waves_under_a_lock(int* data, int* out) { add_under_a_lock(data, out, -1); }
KERNEL racy_spare_wave_under_a_lock(int* data, int* out) { add_under_a_lock(data, out, 700); }

// The history keeps the reads of two workgroups, and then those are not the ones that matter.
KERNEL unsure_used_by_the_third_workgroup(int* data, int* out) {
  if (thread() >= 32) return;
  if (block() == 3) {
    data[thread()] = 1;
    return;
  }
  const int value = kept(data[thread()]);
  if (block() == 2) out[thread()] = value;
}

KERNEL unsure_used_by_the_third_wave_of_another_workgroup(int* data, int* out) {
  if (block() == 3 && thread() < 32) data[thread()] = 1;
  if (block() != 0) return;
  const int value = kept(data[thread() % 32]);
  if (thread() >= 224) out[thread()] = value;
}

DEVICE void read_in_three_workgroups(int* data, int* out, int users) {
  if (thread() >= 32) return;
  if (block() == 3) {
    data[thread()] = 1;
    return;
  }
  const int value = kept(data[thread()]);
  if (block() < kept(users)) out[item()] = value;
}

KERNEL unused_by_three_workgroups(int* data, int* out) { read_in_three_workgroups(data, out, 0); }
KERNEL racy_used_by_three_workgroups(int* data, int* out) {
  read_in_three_workgroups(data, out, 3);
}
