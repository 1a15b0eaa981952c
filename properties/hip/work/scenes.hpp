// What the programs of this folder share. Each plays the scene that its first argument names.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#define EXPECT(condition) ((condition) ? void() : scene::fail(#condition, __LINE__))
#define OK(call) EXPECT((call) == hipSuccess)

namespace scene {

// The words of a buffer that different parties use lie in different lines.
constexpr int kFlag = 0, kAnswer = 16, kData = 32, kResult = 48, kWords = 64;

struct Scene {
  const char* name;
  void (*play)();
};

[[noreturn]] inline void fail(const char* condition, int line) {
  std::fprintf(stderr, "line %d: %s does not hold\n", line, condition);
  std::_Exit(1);
}

inline int play(const char* name, std::initializer_list<Scene> scenes) {
  for (const Scene& each : scenes) {
    if (std::strcmp(each.name, name) != 0) continue;
    each.play();
    return 0;
  }
  fail("there is such a scene", __LINE__);
}

inline hipStream_t new_stream() {
  hipStream_t stream = nullptr;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

inline int* device_zeros(int words = kWords) {
  int* zeros = nullptr;
  OK(hipMalloc(&zeros, words * sizeof(int)));
  OK(hipMemset(zeros, 0, words * sizeof(int)));
  OK(hipStreamSynchronize(nullptr));
  return zeros;
}

inline int* pinned_zeros() {
  int* zeros = nullptr;
  OK(hipHostMalloc(&zeros, kWords * sizeof(int)));
  std::memset(zeros, 0, kWords * sizeof(int));
  return zeros;
}

// Waits for the current device.
inline int value_at(const int* word) {
  int value = 0;
  OK(hipDeviceSynchronize());
  OK(hipMemcpy(&value, word, sizeof value, hipMemcpyDefault));
  return value;
}

template <int Scope = __HIP_MEMORY_SCOPE_SYSTEM>
__device__ int acquire(const int* flag) {
  return __hip_atomic_load(flag, __ATOMIC_ACQUIRE, Scope);
}

template <int Scope = __HIP_MEMORY_SCOPE_SYSTEM>
__device__ void release(int* flag, int value) {
  __hip_atomic_store(flag, value, __ATOMIC_RELEASE, Scope);
}

template <int Scope = __HIP_MEMORY_SCOPE_SYSTEM>
__global__ void produce(int* words) {
  words[kData] = 42;
  release<Scope>(words + kFlag, 1);
}

template <int Scope = __HIP_MEMORY_SCOPE_SYSTEM>
__global__ void consume(int* words) {
  while (acquire<Scope>(words + kFlag) == 0) {
  }
  words[kResult] = words[kData];
}

static __global__ void set(int* word, int value) { *word = value; }
static __global__ void copy(int* to, const int* from) { *to = *from; }

}  // namespace scene
