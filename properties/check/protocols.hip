// Ways in which waves hand data to each other. Each is here as NAME, which is right, and as
// NAME_without_PART. They run as 8 workgroups of 128 threads, on memory that starts as zeros.
#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))
#define LDS __attribute__((address_space(3)))
#define GLOBAL __attribute__((address_space(1)))

enum class Part { nothing, barrier, fence, release, acquire, wait, flag };

#define KERNEL(name, body) \
  extern "C" __attribute__((global)) void name(int* data, int* flags, int* out) { body; }
#define RIGHT(name) KERNEL(name, protocols::name<Part::nothing>(data, flags, out))
#define WITHOUT(name, part) \
  KERNEL(name##_without_##part, protocols::name<Part::part>(data, flags, out))
#define PROTOCOL(name)    \
  template <Part Missing> \
  DEVICE void name([[maybe_unused]] int* data, [[maybe_unused]] int* flags, int* out)

namespace protocols {

constexpr int kWorkgroups = 8, kThreads = 128, kHalf = 64;
constexpr int kWorkgroup = __HIP_MEMORY_SCOPE_WORKGROUP, kDevice = __HIP_MEMORY_SCOPE_AGENT;

DEVICE int thread() { return int(__builtin_amdgcn_workitem_id_x()); }
DEVICE int block() { return int(__builtin_amdgcn_workgroup_id_x()); }
DEVICE int item() { return block() * kThreads + thread(); }
DEVICE int mirror() { return kThreads - 1 - thread(); }
// Keeps the compiler from moving accesses across a gap that a fault leaves.
DEVICE void keep_order() { asm volatile("" ::: "memory"); }

template <bool Present = true>
DEVICE void sync() {
  if (Present) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  }
  keep_order();
}
template <Part Missing>
DEVICE void release() {
  if (Missing != Part::release) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  keep_order();
}
template <Part Missing>
DEVICE void acquire() {
  if (Missing != Part::acquire) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  keep_order();
}
DEVICE int load(int* flag) { return __hip_atomic_load(flag, __ATOMIC_RELAXED, kDevice); }
DEVICE void store(int* flag, int value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELAXED, kDevice);
}
DEVICE int add(int* counter, int value) {
  return __hip_atomic_fetch_add(counter, value, __ATOMIC_RELAXED, kDevice);
}

PROTOCOL(lds_tile) {
  SHARED int tile[kThreads];
  tile[thread()] = item();
  if (Missing == Part::wait) {
    asm volatile("" ::: "memory");
#if defined(__GFX12__)
    asm volatile("s_barrier_signal -1\n s_barrier_wait -1" ::: "memory");
#else
    __builtin_amdgcn_s_barrier();
#endif
    keep_order();
  } else {
    sync<Missing != Part::barrier>();
  }
  out[item()] = tile[mirror()];
}

// Neighbouring bytes belong to different waves.
PROTOCOL(lds_bytes) {
  SHARED char tile[kThreads];
  for (int round = 0; round < 3; ++round) {
    tile[thread() % kHalf * 2 + thread() / kHalf] = char(thread() + round);
    sync();
    out[item()] += tile[thread()];
    sync<Missing != Part::barrier>();
  }
}

PROTOCOL(lds_counter) {
  SHARED int count;
  if (thread() == kThreads - 1) count = 0;
  sync<Missing != Part::barrier>();
  out[item()] = __hip_atomic_fetch_add(&count, thread(), __ATOMIC_RELAXED, kWorkgroup);
}

// The first half fills a ring, which the second half empties, far more often than a list is long.
PROTOCOL(lds_ring) {
  SHARED int ring[2][kHalf], filled[2], emptied[2];
  const int lane = thread() % kHalf, part = lane / int(__builtin_amdgcn_wavefrontsize());
  if (thread() < 2) filled[thread()] = emptied[thread()] = 0;
  sync();
  int sum = 0;
  for (int round = 0; round < (block() == 0 ? 600 : 4); ++round) {
    if (thread() < kHalf) {
      while (Missing != Part::flag &&
             __hip_atomic_load(&emptied[part], __ATOMIC_ACQUIRE, kWorkgroup) < round - 1)
        __builtin_amdgcn_s_sleep(1);
      ring[round % 2][lane] = round;
      __hip_atomic_store(&filled[part], round + 1, __ATOMIC_RELEASE, kWorkgroup);
    } else {
      while (Missing != Part::flag &&
             __hip_atomic_load(&filled[part], __ATOMIC_ACQUIRE, kWorkgroup) <= round)
        __builtin_amdgcn_s_sleep(1);
      sum += ring[round % 2][lane];
      __hip_atomic_store(&emptied[part], round + 1, __ATOMIC_RELEASE, kWorkgroup);
    }
  }
  out[item()] = sum;
}

// Through global memory, within a workgroup.
PROTOCOL(global_tile) {
  data[item()] = item();
  if (Missing == Part::fence) {
    keep_order();
    __builtin_amdgcn_s_barrier();
  }
  sync<Missing == Part::nothing>();
  out[item()] = data[block() * kThreads + mirror()];
}

// A flag in global memory, at the scope of a workgroup, guards LDS.
PROTOCOL(workgroup_flag) {
  SHARED int value;
  if (thread() == kThreads - 1) {
    value = block();
    __hip_atomic_store(&flags[block()], 1, __ATOMIC_RELEASE, kWorkgroup);
  } else if (thread() == 0) {
    while (Missing != Part::flag &&
           __hip_atomic_load(&flags[block()], __ATOMIC_ACQUIRE, kWorkgroup) == 0) {
    }
    out[block()] = value;
  }
}

// The last workgroup to finish adds up, and resets the counter.
PROTOCOL(ticket) {
  SHARED bool last;
  data[item()] = item();
  release<Missing>();
  sync<Missing != Part::barrier>();
  if (thread() == 0) last = add(flags, 1) == kWorkgroups - 1;
  sync();
  if (!last) return;
  acquire<Missing>();
  for (int i = 0; i < kWorkgroups; ++i) out[thread()] += data[i * kThreads + thread()];
  if (thread() == 0) *flags = 0;
}

// Each workgroup waits for the sum of those before it.
PROTOCOL(look_back) {
  if (thread() != 0) return;
  int sum = 0;
  if (block() > 0) {
    while (load(&flags[block() - 1]) == 0) __builtin_amdgcn_s_sleep(1);
    acquire<Missing>();
    sum = data[block() - 1] + data[0];
  }
  data[block()] = sum + 1;
  release<Missing>();
  store(&flags[block()], 1);
  out[block()] = sum;
}

// One thread fences for its whole workgroup, on both sides.
PROTOCOL(stream_k) {
  if (block() % 2 == 1) {
    data[item()] = item();
    sync<Missing != Part::barrier>();
    if (thread() != 0) return;
    release<Missing>();
    store(&flags[block()], 1);
    return;
  }
  if (thread() == 0) {
    while (load(&flags[block() + 1]) == 0) {
    }
    acquire<Missing>();
  }
  sync();
  out[item()] = data[item() + kThreads];
}

PROTOCOL(spin_lock) {
  if (thread() % kHalf != 0) return;
  for (int round = 0; round < 3; ++round) {
    for (int free = 0; !__hip_atomic_compare_exchange_strong(flags, &free, 1, __ATOMIC_RELAXED,
                                                             __ATOMIC_RELAXED, kDevice);
         free = 0) {
    }
    acquire<Missing>();
    ++*out;
    release<Missing>();
    store(flags, 0);
  }
}

// All read what one then overwrites, on the far side of a barrier of the whole grid. Earlier reads,
// which a barrier does order, must not hide the last one.
PROTOCOL(grid_barrier) {
  const auto meet = [&](int round) {
    sync();
    if (thread() == 0) {
      release<Missing>();
      add(flags, 1);
      while (load(flags) < round * kWorkgroups) __builtin_amdgcn_s_sleep(1);
      acquire<Missing>();
    }
    sync();
  };
  out[item()] = data[thread()];
  meet(1);
  if (block() == 2) out[item()] += data[thread()];
  if (Missing != Part::barrier) meet(2);
  if (block() == 3) data[thread()] = 1;
}

// None of this needs any order: equal stores, atomics, and the loops that compilers make of some.
PROTOCOL(harmless) {
  SHARED int copy[kHalf];
  copy[thread() % kHalf] = thread() % kHalf + 1;
  data[thread() % kHalf] = thread() % kHalf + 1;
  add(flags, 1);
  __hip_atomic_fetch_max(reinterpret_cast<float*>(flags + 1), float(item()), __ATOMIC_RELAXED,
                         kDevice);
  __hip_atomic_fetch_add(reinterpret_cast<short*>(flags + 2), short{1}, __ATOMIC_RELAXED, kDevice);
  sync();
  out[item()] = copy[thread() / 2] + load(flags);
}

// One workgroup zeroes what the others add to.
PROTOCOL(split_k) {
  if (Missing == Part::flag && block() == 0) out[thread()] = 0;
  add(&out[thread()], 1);
}

#if defined(__GFX12__)
// Work between the two halves of a barrier.
PROTOCOL(split_barrier) {
  SHARED int tile[kThreads];
  tile[thread()] = item();
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier_signal(-1);
  keep_order();
  const int early = tile[Missing == Part::wait ? mirror() : thread() ^ 1];
  keep_order();
  __builtin_amdgcn_s_barrier_wait(-1);
  keep_order();
  out[item()] = early + tile[mirror()];
}
#endif

#if defined(__gfx1250__)
// Each pair of waves has a barrier of its own, which does not order the other pair.
PROTOCOL(named_barrier) {
  SHARED int tile[kThreads];
  const int barrier = __builtin_amdgcn_readfirstlane(1 + thread() / kHalf) | 2 << 16;
  asm volatile("s_mov_b32 m0, %0\n s_barrier_join m0" : : "s"(barrier) : "memory");
  sync();
  tile[thread()] = item();
  asm volatile("s_wait_dscnt 0\n s_mov_b32 m0, %0\n s_barrier_signal m0\n s_barrier_wait 1"
               :
               : "s"(barrier)
               : "memory");
  out[item()] = tile[thread() ^ (Missing == Part::barrier ? kHalf : kHalf / 2)];
}

using Four = int __attribute__((ext_vector_type(4)));
using Eight = int __attribute__((ext_vector_type(8)));

// One row of dwords, which then arrives at a barrier in LDS if there is one.
DEVICE void load_row(const int* from, int* to, unsigned long* barrier) {
  const auto address = reinterpret_cast<unsigned long>(from);
  const auto in_lds = [](void* place) { return int(long((LDS char*)place)); };
  const Four where{1, in_lds(to), int(address), int(address >> 32) | 1 << 31};
  const Eight shape{2 << 16 | (barrier != nullptr ? 1 << 18 : 0),
                    kThreads << 16 | (barrier != nullptr ? in_lds(barrier) / 8 : 0),
                    1 << 16,
                    kThreads << 16,
                    1,
                    kThreads,
                    0,
                    0};
  asm volatile("tensor_load_to_lds %0, %1" : : "s"(where), "s"(shape) : "memory");
}

PROTOCOL(tensor_load) {
  SHARED int tile[kThreads];
  if (__builtin_amdgcn_readfirstlane(thread()) == 0) load_row(data, tile, nullptr);
  if (Missing != Part::wait) __builtin_amdgcn_s_wait_tensorcnt(0);
  sync<Missing != Part::barrier>();
  if (thread() >= kHalf) out[item()] = tile[mirror()];
}

PROTOCOL(tensor_arrival) {
  SHARED int tile[kThreads];
  SHARED unsigned long barrier;
  if (thread() == 0) barrier = 0;
  sync();
  if (__builtin_amdgcn_readfirstlane(thread()) == kHalf) load_row(data, tile, &barrier);
  if (thread() >= kHalf) return;
  while (Missing != Part::flag && __hip_atomic_load(&barrier, __ATOMIC_RELAXED, kWorkgroup) == 0)
    __builtin_amdgcn_s_sleep(1);
  keep_order();
  out[item()] = tile[mirror()];
}
#endif

#if defined(__GFX9__) || defined(__gfx1250__)
PROTOCOL(direct_load) {
  SHARED int tile[kThreads];
#if defined(__GFX9__)
  __builtin_amdgcn_global_load_lds((GLOBAL int*)(data + item()),
                                   (LDS int*)tile + __builtin_amdgcn_readfirstlane(thread()), 4, 0,
                                   0);
  if (Missing != Part::wait) asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
  if (Missing != Part::barrier) asm volatile("s_barrier" ::: "memory");
  int value;
  asm volatile("ds_read_b32 %0, %1\n s_waitcnt lgkmcnt(0)"
               : "=&v"(value)
               : "v"((LDS int*)tile + mirror())
               : "memory");
#else
  __builtin_amdgcn_global_load_async_to_lds_b32((GLOBAL int*)(data + item()),
                                                (LDS int*)tile + thread(), 0, 0);
  if (Missing != Part::wait) __builtin_amdgcn_s_wait_asynccnt(0);
  sync<Missing != Part::barrier>();
  const int value = tile[mirror()];
#endif
  out[item()] = value;
}
#endif

}  // namespace protocols

// clang-format off
RIGHT(lds_tile) WITHOUT(lds_tile, barrier) WITHOUT(lds_tile, wait)
RIGHT(lds_bytes) WITHOUT(lds_bytes, barrier)
RIGHT(lds_counter) WITHOUT(lds_counter, barrier)
RIGHT(lds_ring) WITHOUT(lds_ring, flag)
RIGHT(global_tile) WITHOUT(global_tile, barrier) WITHOUT(global_tile, fence)
RIGHT(workgroup_flag) WITHOUT(workgroup_flag, flag)
RIGHT(ticket) WITHOUT(ticket, release) WITHOUT(ticket, acquire) WITHOUT(ticket, barrier)
RIGHT(look_back) WITHOUT(look_back, release) WITHOUT(look_back, acquire)
RIGHT(stream_k) WITHOUT(stream_k, release) WITHOUT(stream_k, acquire) WITHOUT(stream_k, barrier)
RIGHT(spin_lock) WITHOUT(spin_lock, release) WITHOUT(spin_lock, acquire)
RIGHT(grid_barrier) WITHOUT(grid_barrier, barrier)
RIGHT(harmless)
RIGHT(split_k) WITHOUT(split_k, flag)
#if defined(__GFX12__)
RIGHT(split_barrier) WITHOUT(split_barrier, wait)
#endif
#if defined(__gfx1250__)
RIGHT(named_barrier) WITHOUT(named_barrier, barrier)
RIGHT(tensor_load) WITHOUT(tensor_load, barrier) WITHOUT(tensor_load, wait)
RIGHT(tensor_arrival) WITHOUT(tensor_arrival, flag)
#endif
#if defined(__GFX9__) || defined(__gfx1250__)
RIGHT(direct_load) WITHOUT(direct_load, barrier) WITHOUT(direct_load, wait)
#endif
    // clang-format on

    // Does what a table says: see race_test.cpp. A step of a thread is 4 times an offset, plus 1 to
    // read or 2 to write; the sizes take turns. No two waves write the same value.
    template <class Place>
    DEVICE
    void follow(const int* table, int steps, int steps_per_barrier, Place* memory, int* out) {
  using namespace protocols;
  int sum = 0;
  for (int step = 0; step < steps; ++step) {
    const int order = table[step * kWorkgroups * kThreads + item()];
    const auto act = [&]<class Value>(Value value) {
      using Loose __attribute__((aligned(1))) = Value;
      Loose* place = (Loose*)(memory + order / 4);
      if (order % 4 == 1) sum += int(*place + (*place >> (4 * sizeof value)));
      if (order % 4 == 2) *place = value;
    };
    const int wave = thread() / int(__builtin_amdgcn_wavefrontsize());
    const unsigned long value = (step * 16 + block() % 4 * 4 + wave + 1) * (~0UL / 255);
    if (step % 3 == 0) act(char(value));
    if (step % 3 == 1) act(int(value));
    if (step % 3 == 2) act(value);
    if (step % steps_per_barrier == steps_per_barrier - 1) sync();
  }
  out[protocols::item()] = sum;
}

extern "C" __attribute__((global)) void follow_table(const int* table, int steps,
                                                     int steps_per_barrier, char* global,
                                                     int* out) {
  SHARED char lds[16384];
  if (global == nullptr) {
    follow(table, steps, steps_per_barrier, lds, out);
    protocols::keep_order();
  } else {
    follow(table, steps, steps_per_barrier, global, out);
  }
}
