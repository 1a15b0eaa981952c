// What the tests of code objects look for. They know this file's lines by the words after "at:".
#define KERNEL __attribute__((global))
#define DEVICE __attribute__((device))

DEVICE int table[4] = {10, 20, 30, 40};
DEVICE int* third = &table[2];
DEVICE int zeros[1000];

struct Pair {
  char tag;
  double value;
};

DEVICE inline void put(int* where, int value) {
  *where = value;  // at: store
}

KERNEL void __attribute__((amdgpu_flat_work_group_size(1, 128))) scatter(int* out, Pair pair,
                                                                         short step) {
  __attribute__((shared)) int tile[32];
  const unsigned lane = __builtin_amdgcn_workitem_id_y();
  tile[lane] = pair.tag * step + *third + zeros[lane];
  __builtin_amdgcn_s_barrier();
  put(out + lane * __builtin_amdgcn_workgroup_size_x(), tile[31 - lane]);  // at: call
}

extern "C" KERNEL void empty() {}
