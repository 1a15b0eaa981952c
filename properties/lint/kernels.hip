// Nothing launches these.
#define KERNEL extern "C" __attribute__((global)) void

namespace {

__attribute__((device)) unsigned thread() { return __builtin_amdgcn_workitem_id_x(); }

__attribute__((device)) int start_load(const int* from) {
  int value;
  asm volatile("global_load_dword %0, %1, off" : "=v"(value) : "v"(from));
  return value;
}

}  // namespace

KERNEL never_waits(const int* from, int* to) {
  const int value = start_load(from + thread());
  to[thread()] = value * 3;
}

KERNEL waits_if_asked(const int* from, int* to, int waits) {
  int value = start_load(from + thread());
  if (waits != 0) asm volatile("s_waitcnt vmcnt(0)" : "+v"(value));
  to[thread()] = value * 5;
}

KERNEL always_waits(const int* from, int* to) {
  int value = start_load(from + thread());
  asm volatile("s_waitcnt vmcnt(0)" : "+v"(value));
  to[thread()] = value * 7;
}
