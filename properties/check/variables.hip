#define KERNEL extern "C" __attribute__((global)) void

__attribute__((device)) int histogram[64];

KERNEL put(int index) { histogram[index] = index; }
