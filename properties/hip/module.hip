// A code object for hipModuleLoad.

__attribute__((device)) int offset = 100;

extern "C" __attribute__((global)) void add_offset(char extra, int* values) {
  values[__builtin_amdgcn_workitem_id_x()] += offset + extra;
}

__attribute__((managed)) int counts[3] = {40, 41, 42};

extern "C" __attribute__((global)) void count() { counts[2] += counts[0]; }
