// Lanes of one wave store to one place. Each kernel runs as 2 workgroups of 256, and then the host
// reads `out`, but not `data`.
#include "kernel_basics.hpp"

DEVICE int item() { return 256 * block() + thread(); }
DEVICE bool in_first_lanes() { return block() == 0 && thread() < 32; }
DEVICE bool is_masked() { return kept(thread()) % 4 != 0; }

KERNEL racy_values_reach_the_host(int*, int* out) {
  if (in_first_lanes()) out[kept(thread() / 2)] = thread();
}

KERNEL racy_values_are_read(int* data, int* out) {
  if (!in_first_lanes()) return;
  data[kept(0)] = thread();
  out[thread()] = data[kept(0)];
}

KERNEL racy_values_are_read_from_lds(int*, int* out) {
  SHARED int word;
  if (thread() < 32) word = thread();
  sync();
  out[item()] = word;
}

KERNEL racy_vectors_overlap_in_part(int*, int* out) {
  using Pair __attribute__((ext_vector_type(2), aligned(4))) = int;
  if (in_first_lanes()) *(Pair*)(out + thread()) = Pair{thread(), thread()};
}

KERNEL racy_updates_are_lost(int*, int* out) {
  if (in_first_lanes()) out[kept(thread() % 4)] += 1;
}

KERNEL racy_updates_of_one_counter_are_lost(int*, int* out) {
  if (in_first_lanes()) *out += 1;
}

KERNEL racy_updates_of_lds_are_lost(int*, int* out) {
  SHARED int bins[256];
  bins[thread()] = 0;
  sync();
  if (thread() < 32) bins[kept(thread() % 4)] += 1;
  sync();
  out[item()] = bins[thread()];
}

KERNEL racy_earlier_read_of_a_slot_that_nobody_reads_again(int* data, int* out) {
  if (block() == 0 && thread() == 0) out[0] = data[kept(0)];
  if (block() == 1 && thread() < 32) data[kept(0)] = thread();
}

KERNEL ok_same_value(int*, int* out) { out[kept(item() / 32)] = item() / 32; }

KERNEL ok_vectors_agree_where_they_overlap(int*, int* out) {
  using Pair __attribute__((ext_vector_type(2), aligned(4))) = int;
  if (in_first_lanes()) *(Pair*)(out + thread()) = Pair{thread(), thread() + 1};
}

KERNEL ok_updates_that_may_be_repeated(int*, int* out) {
  if (in_first_lanes()) out[kept(thread() % 4)] |= 4;
}

KERNEL ok_overwritten_before_any_use(int*, int* out) {
  if (!in_first_lanes()) return;
  out[kept(0)] = thread();
  if (thread() == 0) out[kept(0)] = 5;
}

KERNEL ok_dummy_slot(int* data, int* out) { *(is_masked() ? data : out + item()) = item(); }

KERNEL ok_dummy_slot_behind_the_results(int* data, int*) {
  data[kept(is_masked() ? 512 : item())] = item();
}

KERNEL ok_dummy_slot_in_lds(int*, int* out) {
  SHARED int tile[257];
  const int place = is_masked() ? 256 : thread();
  tile[place] = thread();
  sync();
  const int value = kept(tile[kept(place)]);
  if (!is_masked()) out[item()] = value;
}

KERNEL ok_dummy_slot_that_is_updated(int*, int* out) {
  SHARED int sums[257];
  sums[thread()] = 0;
  if (thread() == 0) sums[256] = 0;
  sync();
  for (int round = 0; round < 3; ++round) sums[kept(is_masked() ? 256 : thread())] += round + 1;
  sync();
  out[item()] = sums[thread()];
}

DEVICE float from_lane(int lane, float value) {
  return __builtin_bit_cast(float,
                            __builtin_amdgcn_ds_bpermute(4 * lane, __builtin_bit_cast(int, value)));
}

// The sum of each 8 lanes. Each starts from another one, so the copies differ in rounding.
DEVICE float sum_of_eight() {
  const float own = 1.0F / float(3 + kept(thread()));
  float sum = 0;
  for (int i = 0; i < 8; ++i) sum += from_lane((thread() & ~7) | ((thread() + i) & 7), own);
  return sum;
}

KERNEL ok_all_lanes_store_their_sum(int*, float* out) { out[item() / 8] = sum_of_eight(); }

KERNEL ok_all_lanes_add_their_sum(int*, float* out) {
  out[kept(item() / 8)] += from_lane(thread() & ~7, float(thread() + 1));
}

KERNEL racy_lanes_store_two_sums(int*, float* out) { out[item() / 16] = sum_of_eight(); }

KERNEL racy_updates_after_a_sum(int*, float* out) {
  const float sum = from_lane(0, float(thread() + 1));
  if (in_first_lanes()) out[kept(thread() % 3)] += sum;
}

KERNEL ok_update_of_a_snapshot(int*, int* out) {
  SHARED int total;
  if (thread() == 0) total = 5;
  sync();
  const int scaled = 3 * total + 1;
  sync();
  total = scaled;
  sync();
  out[item()] = total;
}

using Vector __attribute__((ext_vector_type(4))) = int;

DEVICE void read_of_shared_vector(int* out, int element) {
  SHARED Vector shared;
  if (thread() < 32) shared = Vector{kept(1), kept(2), thread(), kept(4)};
  sync();
  out[item()] = ((int*)&shared)[kept(element)];
}

KERNEL ok_element_on_which_lanes_agree(int*, int* out) { read_of_shared_vector(out, 1); }
KERNEL racy_element_on_which_lanes_differ(int*, int* out) { read_of_shared_vector(out, 2); }

KERNEL ok_dummy_vector(Vector* data, Vector* out) {
  *(is_masked() ? data : out + item()) = Vector{item(), kept(0), kept(block()), 1};
}
