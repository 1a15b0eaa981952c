// A small code object with a little of everything: variables, relocations, LDS, a call and a loop.
#define DEVICE __attribute__((device))

DEVICE int total = 1;
DEVICE int* total_pointer = &total;

DEVICE __attribute__((noinline)) static int square(int x) { return x * x; }

extern "C" __attribute__((global)) void sum_squares(int* values) {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): LDS has none
  __attribute__((shared)) int squares[128];
  const unsigned lane = __builtin_amdgcn_workitem_id_x();
  squares[lane] = square(values[lane]);
  __builtin_amdgcn_s_barrier();
  for (unsigned i = 0; i < lane % 4; ++i)
    __atomic_fetch_add(total_pointer, squares[lane - i], __ATOMIC_RELAXED);
}
