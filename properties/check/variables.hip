#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))
#define KERNEL extern "C" __attribute__((global)) void
#define LANE static_cast<int>(__builtin_amdgcn_workitem_id_x())

// Each lies directly after the one before it.
DEVICE int low[64];
DEVICE int high[64];
DEVICE char letters[3];
DEVICE char digits[5];
DEVICE int histogram[64];
__attribute__((constant)) int taps[8] = {1};
__attribute__((constant)) int weights[8] = {2};

// Every kernel takes two pointers and a number.
#define PARAMETERS [[maybe_unused]] int *a, [[maybe_unused]] int *b, [[maybe_unused]] int n

KERNEL put(PARAMETERS) { histogram[n] = n; }
KERNEL fill_low(PARAMETERS) { low[LANE + n] = 1; }
KERNEL fill_high(PARAMETERS) { high[LANE + n] = 1; }
KERNEL filter(PARAMETERS) { a[LANE] = taps[LANE % 8 + n] + weights[LANE % 8]; }
KERNEL look_up(PARAMETERS) { b[LANE] = low[a[LANE] + LANE * n]; }
KERNEL wide_store(PARAMETERS) { __builtin_memcpy(reinterpret_cast<char*>(low) + n, a, 16); }

// The compiler folds the subtraction into the address of `high`, which makes it that of `low`.
KERNEL concatenate(PARAMETERS) {
  const int i = LANE + n;
  if (i < 64)
    low[i] = 1;
  else
    high[i - 64] = 2;
}
KERNEL second_half_alone(PARAMETERS) { high[LANE + n - 64] = 2; }
KERNEL choose_variable(PARAMETERS) { (LANE < n ? low : high)[LANE] = 1; }
KERNEL backwards_from_the_end(PARAMETERS) { (low + 64)[-LANE - n] = 1; }
KERNEL narrow_atomics(PARAMETERS) {
  __atomic_fetch_add(&digits[LANE % n], 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&letters[LANE % 3], 1, __ATOMIC_RELAXED);
}

KERNEL fill(PARAMETERS) { a[LANE + n] = 1; }
KERNEL copy(PARAMETERS) { b[LANE] = a[LANE + n]; }
KERNEL two_rows(PARAMETERS) { b[LANE] = a[LANE] + a[LANE + 64]; }
KERNEL choose_argument(PARAMETERS) { (LANE < n ? a : b)[LANE] = 1; }
KERNEL through_table(PARAMETERS) { (LANE < n ? a : reinterpret_cast<int**>(b)[0])[LANE] = 1; }
KERNEL by_offsets(PARAMETERS) { a[LANE + n] = a[LANE]; }

template <int kSize>
DEVICE int swap_halves(int value) {
  SHARED int exchange[kSize];
  exchange[LANE] = value;
  return exchange[(LANE + 64) % kSize];
}

KERNEL racing_tiles(PARAMETERS) {
  SHARED int right[2][64];
  SHARED int left[2][64];
  SHARED short flags[200];
  left[LANE / 64][LANE % 64] = n;
  right[LANE / 64][LANE % 64] = n;
  flags[LANE] = static_cast<short>(n);
  a[LANE] = n == 0   ? left[1 - LANE / 64][LANE % 64]
            : n == 1 ? right[1 - LANE / 64][LANE % 64]
            : n == 2 ? flags[LANE ^ 64]
            : n == 3 ? swap_halves<128>(LANE)
                     : flags[LANE + n];
}

KERNEL racing_variable(PARAMETERS) { high[LANE % 64] = LANE; }
