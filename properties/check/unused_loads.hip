// In each kernel a load races with another wave's store. Its value is used in those named used_*,
// and not in those named unused_*. They run as one workgroup of 256 threads, on zeros.
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))

DEVICE int thread() { return int(__builtin_amdgcn_workitem_id_x()); }
DEVICE void sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
// Keeps the compiler from moving a load, or a computation, into the branch that uses it.
DEVICE int kept(int value) {
  asm volatile("" : "+v"(value)::"memory");
  return value;
}
DEVICE int copy_of(const int* data) { return kept(data[thread() % 32]); }
DEVICE void owner_stores(int* data, int value) {
  if (thread() < 32) data[thread()] = value;
}

KERNEL unused_by_spare_waves(int* data, int*) { owner_stores(data, copy_of(data) + 1); }

KERNEL unused_beside_other_stores(int* data, int* out) {
  const int own = kept(out[thread()]);
  const int copy = copy_of(data);
  out[thread()] = 2 * own + 1;
  owner_stores(data, copy + 1);
}

KERNEL unused_twice(int* data, int*) {
  owner_stores(data, copy_of(data) + 1);
  owner_stores(data, copy_of(data) * 3);
}

KERNEL unused_after_a_branch_on_it(int* data, int*) {
  int value = copy_of(data);
  if (value > 3)
    value = kept(value * 5);
  else
    value = kept(value + 9) + 1;
  owner_stores(data, kept(value));
}

KERNEL unused_in_the_racing_lane(int*, int* out) {
  SHARED int tile[257];
  tile[thread()] = kept(thread());
  const int next = kept(tile[kept(thread() + 1)]);
  if (thread() % 32 != 31) out[thread()] = next;
}

KERNEL used_in_the_racing_lane(int*, int* out) {
  SHARED int tile[257];
  tile[thread()] = kept(thread());
  const int next = kept(tile[kept(thread() + 1)]);
  if (thread() % 32 == 31) out[thread()] = next;
}

KERNEL used_by_another_lane(int*, int* out) {
  SHARED int tile[257];
  tile[thread()] = kept(thread());
  const int next = kept(tile[kept(thread() + 1)]);
  const int last = kept(__builtin_amdgcn_ds_bpermute(4 * 63, next));
  if (thread() % 32 == 0) out[thread()] = last;
}

KERNEL used_by_one_of_the_lanes_that_share_it(int*, int* out) {
  SHARED int word;
  if (thread() == 255) word = 1;
  const int value = kept(*(int*)((char*)&word + kept(0)));
  if (thread() == 0) out[0] = value;
}

// The history keeps the reads of two waves, and then those are not the ones that matter.
KERNEL used_by_the_third_reader(int* data, int* out) {
  const int copy = copy_of(data);
  if (thread() / 64 == 2) out[thread()] = copy;
  if (thread() >= 224) data[thread() % 32] = 1;
}

KERNEL used_before_an_unused_load(int* data, int* out) {
  if (thread() < 32) {
    out[thread()] = copy_of(data);
    kept(0);
    copy_of(data);
  }
  if (thread() >= 224) data[thread() % 32] = 1;
}

KERNEL used_much_later(int* data, int* out) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  sync();
  if (thread() >= 224) out[thread()] = copy;
}

KERNEL used_to_skip_a_store(int* data, int* out) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  if (copy > 100) out[thread()] = 1;
}

KERNEL used_after_an_inner_branch(int* data, int* out) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  if (copy > 100) {
    int value = 1;
    if (kept(thread()) > 7) value = kept(2);
    out[thread()] = kept(value);
  }
}

KERNEL used_after_an_inner_branch_on_an_older_condition(int* data, int* out) {
  const bool inner = kept(thread()) > 7;
  if (inner) out[512 + thread()] = 1;
  const int copy = copy_of(data);
  owner_stores(data, 1);
  if (copy > 100) {
    int value = 1;
    if (inner) value = kept(2);
    out[thread()] = kept(value);
  }
}

KERNEL used_as_an_address(int* data, int* out) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  kept(out[copy]);
}

KERNEL used_unless_overwritten(int* data, int* out) {
  int value = copy_of(data);
  owner_stores(data, 1);
  if (kept(thread()) % 2 == 0) value = kept(out[256 + thread()]);
  out[thread()] = value;
}
