// Kernels for the tests of the device, which know this file's lines by the words after "at:".
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))

DEVICE static unsigned lane() { return __builtin_amdgcn_workitem_id_x(); }

KERNEL empty() {}

struct Mixed {
  char small;
  double wide;
};

KERNEL add_up(char a, Mixed b, short c, double* out) { *out = a + b.small + b.wide + c; }

struct Large {
  int values[4000];
};

KERNEL last_of(int* out, Large large) { *out = large.values[3999]; }

KERNEL describe_launch(unsigned* out) {
  const auto* packet = (const unsigned*)__builtin_amdgcn_dispatch_ptr();
  out[0] = __builtin_amdgcn_workgroup_size_x();
  out[1] = __builtin_amdgcn_workgroup_size_y();
  out[2] = __builtin_amdgcn_workgroup_size_z();
  out[3] = __builtin_amdgcn_grid_size_x();
  out[4] = __builtin_amdgcn_grid_size_y();
  out[5] = __builtin_amdgcn_grid_size_z();
  out[6] = packet[7];  // the size of LDS
}

DEVICE int counter = 40;
DEVICE int* counter_pointer = &counter;
__attribute__((constant)) int step = 1;

KERNEL count() { *counter_pointer += step; }

KERNEL number_lanes(unsigned* out) {
  out[lane()] = lane();  // at: store
}

KERNEL __attribute__((amdgpu_flat_work_group_size(1, 256))) read_lds(int* out, int index) {
  __attribute__((shared)) int tile[4096];
  tile[lane()] = 1;
  __builtin_amdgcn_s_barrier();
  *out = tile[index];  // at: lds
}

DEVICE __attribute__((noinline)) static int descend(int depth) {
  volatile int frame[64];
  frame[depth % 64] = depth;
  return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 64];
}

KERNEL recurse(int* out, int depth) { *out = descend(depth); }

KERNEL trap_in(unsigned workgroup) {
  if (__builtin_amdgcn_workgroup_id_x() == workgroup) __builtin_trap();  // at: trap
}

KERNEL unmodelled() {
  asm volatile("s_rfe_b64 s[0:1]");  // at: unmodelled
}
