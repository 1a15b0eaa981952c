// Does what a table says: see tiled_race_test.cpp.
#include "kernel_basics.hpp"

// What one wave does in one step. Lane i is at first + i % 8 * stride + i / 8 * row_stride.
struct Order {
  enum Action : unsigned { nothing, read, write, update, add };

  Action action;
  unsigned first, stride, row_stride;
  unsigned long lanes;
};

template <class Value>
DEVICE unsigned act(Order order, char* memory, unsigned lane, unsigned value) {
  using Loose __attribute__((aligned(1))) = Value;
  char* place = memory + order.first + lane % 8 * order.stride + lane / 8 * order.row_stride;
  if ((order.lanes >> lane & 1) == 0) return 0;
  if (order.action == Order::read) return *(Loose*)place;
  if (order.action == Order::write) *(Loose*)place = Value(value);
  if (order.action == Order::update) *(Loose*)place = Value(~*(Loose*)place);
  if (order.action == Order::add)
    __hip_atomic_fetch_add((unsigned*)place, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  return 0;
}

template <class Value>
DEVICE void follow(const Order* table, int steps, int steps_per_barrier, char* memory,
                   unsigned* out) {
  constexpr unsigned kWaves = 4;
  const unsigned size = __builtin_amdgcn_wavefrontsize();
  const unsigned wave = unsigned(block()) * kWaves + unsigned(thread()) / size;
  const unsigned lane = unsigned(thread()) % size;
  unsigned sum = 0;
  for (int step = 0; step < steps; ++step) {
    // No two waves, and no two steps, store the same byte.
    const unsigned number = wave * unsigned(steps) + unsigned(step);
    sum += act<Value>(table[number], memory, lane, (number + 1) * 0x01010101U);
    if (step % steps_per_barrier == steps_per_barrier - 1) sync();
  }
  out[wave * size + lane] = sum;
}

KERNEL in_global_4(const Order* table, int steps, int per_barrier, char* memory, unsigned* out) {
  follow<unsigned>(table, steps, per_barrier, memory, out);
}

KERNEL in_global_1(const Order* table, int steps, int per_barrier, char* memory, unsigned* out) {
  follow<unsigned char>(table, steps, per_barrier, memory, out);
}

KERNEL in_lds_4(const Order* table, int steps, int per_barrier, char*, unsigned* out) {
  SHARED unsigned lds[8192];
  follow<unsigned>(table, steps, per_barrier, (char*)lds, out);
}

// Each lane reads, or adds to, `rounds` random elements of the first `count`. The last lane then
// writes one.
KERNEL scatter_then_write(unsigned* memory, unsigned count, unsigned rounds, unsigned adds,
                          unsigned written, unsigned* out) {
  const unsigned item = unsigned(block() * 64 + thread());
  unsigned state = item, sum = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    state = state * 1664525U + 1013904223U;
    unsigned* element = &memory[(state >> 8) % count];
    if (adds)
      __hip_atomic_fetch_add(element, 1U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    else
      sum += *element;
  }
  out[item] = sum;
  if (item == 255) memory[written] = sum;
}

// Each thread counts in random rows of its own column. In one round, one thread takes another's.
KERNEL count_in_columns(unsigned* out, int rounds, int stray_round, int stray, int column) {
  SHARED unsigned counts[16][256];
  for (auto& row : counts) row[thread()] = 0;
  unsigned state = unsigned(thread() + 256 * block()), sum = 0;
  for (int round = 0; round < rounds; ++round) {
    state = state * 1664525U + 1013904223U;
    const bool strays = round == stray_round && thread() == stray;
    sum += ++counts[state >> 28][strays ? column : thread()];
  }
  out[256 * block() + thread()] = sum;
}

// In each round all waves fill one table alike. In one round of one workgroup, one thread stores
// another value, or its wave stores at `shift` elements further on.
KERNEL fill_alike(const unsigned* in, unsigned* out, int odd_round, int odd, int change,
                  int shift) {
  SHARED unsigned short table[256];
  const int size = int(__builtin_amdgcn_wavefrontsize()), lane = thread() % size;
  unsigned sum = 0;
  for (int round = 0; round < kept(4); ++round) {
    const bool is_odd = 4 * block() + round == odd_round;
    const int place = 2 * (lane + (is_odd && thread() / size == odd / size ? shift : 0));
    const int value = lane + round + (is_odd && thread() == odd ? change : 0);
    table[place] = (unsigned short)(in[lane] + unsigned(value));
    sync();
    sum += table[2 * lane];
    sync();
  }
  out[256 * block() + thread()] = sum;
}

// Wave 0 loads its workgroup's row twice, and uses at most the first value. In one workgroup, wave
// 1 stores to that row.
KERNEL load_twice(int* rows, int* out, int users, int racing_workgroup) {
  const int element = block() * 64 + thread() % 64;
  if (thread() < 64) {
    const int first = kept(rows[element]);
    kept(rows[element]);
    if (thread() < users) out[element] = first;
  } else if (block() == racing_workgroup) {
    rows[element] = thread();
  }
}

// Wave 0 reads the elements of one line in turn, and the barrier follows the one at
// `barrier_after`. Wave 1 then stores to one. The ticket keeps the kernel out of lockstep.
KERNEL read_piecewise(int* line, int* out, int count, int barrier_after, int written) {
  int sum = __hip_atomic_fetch_add(&out[128], 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
#pragma nounroll
  for (int i = 0; i < count; ++i) {
    if (thread() == 0) sum = kept(sum + line[kept(i)]);
    if (i == barrier_after) sync();
  }
  // Time passes, so that the store comes last.
  for (int i = 0; thread() >= 64 && i < kept(20000); ++i) sum = kept(sum);
  if (thread() == 64) line[written] = 1 + written;
  out[thread()] = sum;
}

// Its code has no end on one path, which thus leads into the next kernel.
KERNEL with_unreachable_path(int* out, int mode) {
  if (mode == 3) {
    asm volatile("s_nop 1");
    __builtin_unreachable();
  }
  out[thread()] = mode;
}

KERNEL after_unreachable_path(int* out, int value) { out[thread()] = value; }

// Pairs of threads in different workgroups share a counter at a scattered place. Each stores a
// value and draws a ticket, and the second reads the value of the first.
template <bool Fenced>
DEVICE void meet_in_pairs(unsigned* values, unsigned* counters, unsigned* out) {
  const unsigned item = unsigned(block() * 64 + thread());
  values[item] = item + 1;
  if (Fenced) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  const unsigned ticket = __hip_atomic_fetch_add(&counters[item % 256 * 37 % 1024], 1U,
                                                 __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  if (ticket == 1) out[item] = values[item ^ 256];
}

KERNEL pairs(unsigned* values, unsigned* counters, unsigned* out) {
  meet_in_pairs<true>(values, counters, out);
}

KERNEL pairs_without_release(unsigned* values, unsigned* counters, unsigned* out) {
  meet_in_pairs<false>(values, counters, out);
}

// It reads from a workgroup with which it shares no counter.
KERNEL pairs_with_wrong_partner(unsigned* values, unsigned* counters, unsigned* out) {
  const unsigned item = unsigned(block() * 64 + thread());
  values[item] = item + 1;
  const unsigned ticket = __hip_atomic_fetch_add(&counters[item % 256 * 37 % 1024], 1U,
                                                 __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT);
  if (ticket == 1) out[item] = values[item ^ 256 ^ 64];
}
