// In each kernel a load races with another wave's store, and only the racy_* ones use its value.
// They run as one workgroup of 256 threads.
#include "kernel_basics.hpp"

DEVICE int copy_of(const int* data) { return kept(data[thread() % 32]); }
DEVICE void owner_stores(int* data, int value) {
  if (thread() < 32) data[thread()] = value;
}

KERNEL ok_unused_by_spare_waves(int* data, int*) { owner_stores(data, copy_of(data) + 1); }

KERNEL ok_unused_beside_other_stores(int* data, int* out) {
  const int own = kept(out[thread()]);
  const int copy = copy_of(data);
  out[thread()] = 2 * own + 1;
  owner_stores(data, copy + 1);
}

KERNEL ok_unused_twice(int* data, int*) {
  owner_stores(data, copy_of(data) + 1);
  owner_stores(data, copy_of(data) * 3);
}

KERNEL ok_unused_after_a_branch_on_it(int* data, int*) {
  int value = copy_of(data);
  if (value > 3)
    value = kept(value * 5);
  else
    value = kept(value + 9) + 1;
  owner_stores(data, kept(value));
}

DEVICE int after_a_scalar_branch(const int* data) {
  if (__builtin_amdgcn_readfirstlane(copy_of(data)) > 3) return kept(5);
  return kept(9) + 1;
}

KERNEL ok_unused_after_a_scalar_branch(int* data, int*) {
  owner_stores(data, kept(after_a_scalar_branch(data)));
}

KERNEL racy_used_through_a_scalar_branch(int* data, int* out) {
  out[thread()] = kept(after_a_scalar_branch(data));
  owner_stores(data, 1);
}

KERNEL ok_unused_in_the_racing_lane(int*, int* out) {
  SHARED int tile[257];
  tile[thread()] = kept(thread());
  const int next = kept(tile[kept(thread() + 1)]);
  if (thread() % 32 != 31) out[thread()] = next;
}

KERNEL racy_used_in_the_racing_lane(int*, int* out) {
  SHARED int tile[257];
  tile[thread()] = kept(thread());
  const int next = kept(tile[kept(thread() + 1)]);
  if (thread() % 32 == 31) out[thread()] = next;
}

KERNEL racy_used_by_another_lane(int*, int* out) {
  SHARED int tile[257];
  tile[thread()] = kept(thread());
  const int next = kept(tile[kept(thread() + 1)]);
  const int last = kept(__builtin_amdgcn_ds_bpermute(4 * 63, next));
  if (thread() % 32 == 0) out[thread()] = last;
}

#ifdef __gfx1250__
// Lane 6 gives the address, and lane 1 gets a part of the data.
KERNEL racy_used_by_another_lane_of_a_transposing_load(int*, int* out) {
  using Row = short __attribute__((ext_vector_type(8)));
  SHARED Row tile[256];
  if (thread() == 255) tile[6] = Row(short(kept(1)));
  Row row = __builtin_amdgcn_ds_load_tr16_b128_v8i16(
      (__attribute__((address_space(3))) Row*)&tile[kept(thread())]);
  asm volatile("" : "+v"(row));
  if (thread() == 1) *(Row*)out = row;
}
#endif

KERNEL racy_used_by_one_of_the_lanes_that_share_it(int*, int* out) {
  SHARED int word;
  if (thread() == 255) word = 1;
  const int value = kept(*(int*)((char*)&word + kept(0)));
  if (thread() == 0) out[0] = value;
}

// The history keeps the reads of two waves, and then those are not the ones that matter.
KERNEL racy_used_by_the_third_reader(int* data, int* out) {
  const int copy = copy_of(data);
  if (thread() / 64 == 2) out[thread()] = copy;
  if (thread() >= 224) data[thread() % 32] = 1;
}

KERNEL racy_used_before_an_unused_load(int* data, int* out) {
  if (thread() < 32) {
    out[thread()] = copy_of(data);
    kept(0);
    copy_of(data);
  }
  if (thread() >= 224) data[thread() % 32] = 1;
}

KERNEL racy_used_much_later(int* data, int* out) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  sync();
  if (thread() >= 224) out[thread()] = copy;
}

KERNEL racy_used_to_skip_a_store(int* data, int* out) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  if (copy > 100) out[thread()] = 1;
}

KERNEL racy_used_after_an_inner_branch(int* data, int* out) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  if (copy > 100) {
    int value = 1;
    if (kept(thread()) > 7) value = kept(2);
    out[thread()] = kept(value);
  }
}

KERNEL racy_used_after_an_inner_branch_on_an_older_condition(int* data, int* out) {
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

KERNEL racy_used_to_decide_a_trap(int* data, int*) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  if (copy > 100) __builtin_trap();
}

KERNEL racy_used_as_an_address(int* data, int* out) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  kept(out[copy]);
}

KERNEL racy_used_unless_overwritten(int* data, int* out) {
  int value = copy_of(data);
  owner_stores(data, 1);
  if (kept(thread()) % 2 == 0) value = kept(out[256 + thread()]);
  out[thread()] = value;
}

DEVICE int in_one_register(int value) {
  asm volatile("" : "+{v40}"(value)::"memory");
  return value;
}

// As Triton's masked load and change of layout leave it.
DEVICE int shuffled_copy_of(const int* data) {
  int copy = 0;
  if (kept(thread()) % 32 < 24) copy = copy_of(data);
  return in_one_register(__builtin_amdgcn_ds_bpermute(4 * (thread() ^ 1), copy));
}

DEVICE void store_after_an_if(int* out, int value) {
  if (kept(thread()) % 2 == 0) out[256 + thread()] = 1;
  out[thread()] = in_one_register(value);
}

KERNEL ok_unused_in_a_register_that_is_used_again(int* data, int* out) {
  owner_stores(data, shuffled_copy_of(data));
  store_after_an_if(out, in_one_register(thread()));
}

KERNEL ok_unused_in_a_register_that_is_used_again_after_an_else(int* data, int* out) {
  owner_stores(data, shuffled_copy_of(data));
  if (kept(thread()) % 3 == 0)
    out[512 + thread()] = kept(1);
  else
    kept(out[768 + thread()]);
  store_after_an_if(out, in_one_register(thread()));
}

KERNEL ok_unused_in_a_register_that_is_used_again_after_a_loop(int* data, int* out) {
  owner_stores(data, shuffled_copy_of(data));
  int rounds = thread() % 5;
  do rounds = kept(rounds - 1);
  while (rounds > 0);
  store_after_an_if(out, in_one_register(thread()));
}

KERNEL racy_used_by_the_lanes_that_an_inner_if_leaves_off(int* data, int* out) {
  int value = shuffled_copy_of(data);
  owner_stores(data, 1);
  if (kept(thread()) % 2 == 0) {
    if (kept(thread()) % 4 == 0) out[512 + thread()] = 1;
    value = in_one_register(thread());
  }
  store_after_an_if(out, in_one_register(value));
}

KERNEL racy_used_by_the_lanes_that_an_else_leaves_off(int* data, int* out) {
  int value = shuffled_copy_of(data);
  owner_stores(data, 1);
  if (kept(thread()) % 2 == 0)
    out[512 + thread()] = kept(1);
  else
    value = in_one_register(thread());
  store_after_an_if(out, in_one_register(value));
}

KERNEL racy_used_by_the_lanes_that_leave_a_loop_first(int* data, int* out) {
  int value = shuffled_copy_of(data);
  owner_stores(data, 1);
  for (int rounds = thread() % 3; kept(rounds) > 0; --rounds) value = in_one_register(thread());
  store_after_an_if(out, in_one_register(value));
}

#ifdef __GFX9__
#define WIDTH "_b64 "
#define EXEC "exec"
#define OUTER "s[20:21]"
#define OTHER "s[22:23]"
#define INNER "s[24:25]"
#else
#define WIDTH "_b32 "
#define EXEC "exec_lo"
#define OUTER "s20"
#define OTHER "s22"
#define INNER "s24"
#endif
#define MASK_OP(name, result, operands) name WIDTH result ", " operands "\n"

// Overwrites the loaded value in the lanes that `narrowing` leaves on.
#define STORE_AFTER_OVERWRITING(narrowing)                                                    \
  int value = shuffled_copy_of(data);                                                         \
  owner_stores(data, 1);                                                                      \
  asm volatile(narrowing "v_mov_b32 v40, 0\n" MASK_OP("s_mov", EXEC, OUTER)                   \
               : "+{v40}"(value)::"s20", "s21", "s22", "s23", "s24", "s25", "scc", "memory"); \
  store_after_an_if(out, in_one_register(value))

KERNEL racy_used_beside_a_part_of_the_saved_lanes(int* data, int* out) {
  STORE_AFTER_OVERWRITING(MASK_OP("s_mov", OUTER, EXEC)  //
                          MASK_OP("s_and", EXEC, OUTER ", 5"));
}

KERNEL racy_used_beside_the_lanes_of_an_else(int* data, int* out) {
  STORE_AFTER_OVERWRITING(MASK_OP("s_and_saveexec", OUTER, "5")     //
                          MASK_OP("s_xor", OTHER, EXEC ", " OUTER)  //
                          MASK_OP("s_mov", EXEC, OTHER));
}

KERNEL racy_used_after_an_inner_if_on_the_same_condition(int* data, int* out) {
  STORE_AFTER_OVERWRITING(MASK_OP("s_mov", OUTER, EXEC)            //
                          MASK_OP("s_mov", OTHER, "5")             //
                          MASK_OP("s_and", EXEC, EXEC ", " OTHER)  //
                          MASK_OP("s_and_saveexec", INNER, OTHER)  //
                          MASK_OP("s_or", EXEC, EXEC ", " INNER));
}

DEVICE void store_if_both(int* data, int* out, int user) {
  const int copy = copy_of(data);
  owner_stores(data, 1);
  if ((kept(thread()) == user) & (copy > 100)) out[0] = 1;
}

KERNEL ok_decides_a_store_that_is_masked_anyway(int* data, int* out) {
  store_if_both(data, out, 0);
}
KERNEL racy_decides_a_store_of_one_lane(int* data, int* out) { store_if_both(data, out, 200); }
