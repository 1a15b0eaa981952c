// Several waves store to the same bytes, and read them. Each kernel runs as 6 workgroups of 256.
#include "kernel_basics.hpp"

DEVICE int slot() { return kept(thread() % 32); }
DEVICE void put_out(int* out, int value) { out[256 * block() + thread()] = value; }

KERNEL ok_every_wave_fills_the_table(int* table, int* out) {
  table[slot()] = slot() + 1;
  put_out(out, table[31 - slot()]);
}

KERNEL ok_every_workgroup_fills_the_table(int* table, int* out) {
  if (thread() < 32) table[slot()] = slot() + 1;
  sync();
  put_out(out, table[31 - slot()]);
}

KERNEL ok_every_wave_fills_lds(int*, int* out) {
  SHARED int table[32];
  table[slot()] = slot() + 1;
  put_out(out, table[31 - slot()]);
}

KERNEL racy_one_wave_differs(int* table, int* out) {
  table[slot()] = block() == 4 && thread() >= 192 ? 7 : slot();
  put_out(out, table[31 - slot()]);
}

KERNEL racy_one_wave_differs_in_lds(int*, int* out) {
  SHARED int table[32];
  table[slot()] = thread() >= 192 ? 7 : slot();
  put_out(out, table[31 - slot()]);
}

KERNEL racy_one_workgroup_only_reads(int* table, int* out) {
  if (block() != 3) table[slot()] = slot() + 1;
  put_out(out, table[31 - slot()]);
}

KERNEL racy_one_wave_only_reads_lds(int*, int* out) {
  SHARED int table[32];
  if (thread() / 64 != 2) table[slot()] = slot() + 1;
  put_out(out, table[31 - slot()]);
}

KERNEL racy_read_before_its_own_equal_store_in_lds(int*, int* out) {
  SHARED int table[32];
  if (thread() < 32) put_out(out, table[slot()]);
  table[slot()] = 1;
}

KERNEL racy_although_the_data_is_constant(int* data, int* out) {
  data[256 * block() + thread()] = data[2048 + thread()];
  put_out(out, data[kept(256 * block() + 255 - thread())]);
}

KERNEL racy_update_after_equal_stores(int* data, int* out) {
  int* table = data + 32 * block();
  table[slot()] = 1;
  sync();
  if (thread() < 32) table[slot()] = 2;
  if (thread() >= 192) put_out(out, table[slot()]);
}

KERNEL racy_update_after_equal_stores_in_lds(int*, int* out) {
  SHARED int table[32];
  table[slot()] = 1;
  sync();
  if (thread() < 32) table[slot()] = 2;
  if (thread() >= 192) put_out(out, table[slot()]);
}

KERNEL racy_read_before_its_own_equal_store(int* table, int* out) {
  if (block() != 0) return;
  if (thread() < 32) put_out(out, table[slot()]);
  table[slot()] = 1;
}

KERNEL racy_read_before_the_equal_store_of_another_workgroup(int* table, int* out) {
  if (block() == 0 && thread() < 32) put_out(out, table[slot()]);
  sync();
  if (thread() < 32) table[slot()] = 1;
}

// The other waves may read back the 9.
KERNEL racy_other_value_before_the_equal_store(int* table, int* out) {
  if (block() == 0 && thread() < 32) table[slot()] = 9;
  table[slot()] = 1;
  put_out(out, table[31 - slot()]);
}

KERNEL racy_other_value_before_the_equal_store_in_lds(int*, int* out) {
  SHARED int table[32];
  if (thread() < 32) table[slot()] = 9;
  table[slot()] = 1;
  put_out(out, table[31 - slot()]);
}

KERNEL ok_marks_are_set_again_and_again(int* marks, int*) {
  for (int round = 0; round < 4; ++round) marks[kept(thread() % 32 + round)] = 1;
}

KERNEL ok_cleared_and_then_marked(int* marks, int*) {
  if (thread() == 0) marks[block()] = 2;
  sync();
  marks[block()] = 1;
}

DEVICE void rewrite_beside_reads(int* data, int* out, int change) {
  int* table = data + 32 * block();
  if (thread() < 32) table[slot()] = slot();
  sync();
  if (thread() / 32 == 4) table[slot()] = slot() + change;
  put_out(out, table[31 - slot()]);
}

KERNEL ok_rewritten_with_the_same_values(int* data, int* out) {
  rewrite_beside_reads(data, out, 0);
}
KERNEL racy_rewritten_with_other_values(int* data, int* out) { rewrite_beside_reads(data, out, 1); }

KERNEL ok_zeros_are_cleared_again(int* data, int* out) {
  data[256 * block() + thread()] = 0;
  put_out(out, data[kept(256 * block() + 255 - thread())]);
}

// Each round lacks its second barrier.
template <class Value>
DEVICE void refill_lds(int* out, Value value) {
  SHARED int tile[256];
  int sum = 0;
  for (int round = 0; round < kept(3); ++round) {
    tile[thread()] = value(round);
    sync();
    sum += kept(tile[255 - thread()]);
  }
  put_out(out, sum);
}

KERNEL ok_lds_is_filled_with_the_same_table(int*, int* out) {
  refill_lds(out, [](int) { return thread() * thread(); });
}

KERNEL racy_lds_is_filled_with_another_table(int*, int* out) {
  refill_lds(out, [](int round) { return thread() * round; });
}

KERNEL racy_although_the_tiles_repeat(int* data, int* out) {
  refill_lds(out, [=](int round) { return data[256 * round + thread()] + thread(); });
}

KERNEL racy_first_of_two_equal_stores_to_lds(int*, int* out) {
  SHARED int tile[256];
  for (int round = 0; round < kept(2); ++round) tile[kept(thread())] = 0;
  put_out(out, tile[kept(255 - thread())]);
}
