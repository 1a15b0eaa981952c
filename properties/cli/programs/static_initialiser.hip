// A global's initialiser asks for the wave size before the kernels are registered.
// It is built as a program, and as a library for ask.cpp.
#include <hip/hip_runtime.h>

#include <cstdio>

namespace {

int wave_size() noexcept {
  int lanes = 0;
  return hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0) == hipSuccess ? lanes : 0;
}

const int kLanes = wave_size();

}  // namespace

__global__ void nothing() {}

extern "C" [[gnu::visibility("default")]] int lanes() {
  nothing<<<1, static_cast<unsigned>(kLanes)>>>();
  return hipDeviceSynchronize() == hipSuccess ? kLanes : 0;
}

int main() { std::printf("%d\n", lanes()); }
