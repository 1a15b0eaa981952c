// scenarios NAME...: does each named thing in turn, good or bad.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <tuple>

#include "programs/library/fill.h"

__global__ void overrun(int* values) {
  values[threadIdx.x] = 1;  // overrun
}

__global__ void count_twice(int* values) {
  atomicAdd(values + 1, 1);  // first count
  atomicAdd(values + 2, 1);  // second count
}

__global__ void greet(int answer) {
  printf("lane %u says %s %d %.1f\n", threadIdx.x, "hello", answer, 2.5);
}

__global__ void insist(int answer) {
  assert(answer == 42);  // insist
}

__global__ void spin(const volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void diverge(int* values) {
  if (threadIdx.x >= 64) return;
  __syncthreads();
  values[threadIdx.x] = 1;
}

__global__ void exponential(float* values) { values[0] = __builtin_amdgcn_exp2f(values[0]); }

// Meets as ROCm's device library does where the hardware has no barrier for a grid.
__global__ void meet(unsigned barrier_word) {
  constexpr int kGridStateArgument = 11, kWorkgroupsWord = 10;
  auto* const state = ((unsigned* const*)__builtin_amdgcn_implicitarg_ptr())[kGridStateArgument];
  if (state == nullptr) return static_cast<void>(printf("alone\n"));
  const unsigned ticket = atomicAdd(state + barrier_word, 1U);
  while (atomicAdd(state + barrier_word, 0U) != state[kWorkgroupsWord]) {
  }
  if (ticket == 0) printf("%u met\n", state[kWorkgroupsWord]);
}

namespace {

void launch_meeting(unsigned barrier_word) {
  void* arguments[] = {&barrier_word};
  std::ignore = hipLaunchCooperativeKernel(meet, dim3(3, 2), dim3(1), arguments, 0, nullptr);
}

void free_twice(void* memory) {
  std::ignore = hipFree(memory);
  std::ignore = hipFree(memory);
}

template <class Value>
Value* zeroed(size_t count) {
  Value* values = nullptr;
  std::ignore = hipMalloc(&values, count * sizeof(Value));
  std::ignore = hipMemset(values, 0, count * sizeof(Value));
  return values;
}

void print_target() {
  hipDeviceProp_t device{};
  std::ignore = hipGetDeviceProperties(&device, 0);
  std::puts(device.gcnArchName);
}

void copy_too_much() {
  int values[5] = {};
  std::puts(
      hipGetErrorName(hipMemcpy(zeroed<int>(4), values, sizeof values, hipMemcpyHostToDevice)));
}

__device__ int table[4];

void copy_past_variable() {
  int values[4] = {};
  std::puts(hipGetErrorName(hipMemcpyFromSymbol(values, HIP_SYMBOL(table), sizeof values, 4)));
}

void share_memory() {
  hipExternalMemory_t memory{};
  const hipExternalMemoryHandleDesc handle{};
  std::ignore = hipImportExternalMemory(&memory, &handle);
}

// The child ends as a program does, with its exit handlers.
void fork_child(bool uses_hip) {
  if (fork() != 0) return static_cast<void>(wait(nullptr));
  if (uses_hip) zeroed<int>(1);
  std::exit(0);
}

void call_library() {
  int* const values = zeroed<int>(32);
  fill(values, 33);  // first call
  fill(values, 32);
  fill(values, 40);  // second call
}

// The launch waits behind a host function that never returns.
void queue_and_quit() {
  const hipStreamCallback_t stall = [](hipStream_t, hipError_t, void*) { pause(); };
  std::ignore = hipStreamAddCallback(nullptr, stall, nullptr, 0);
  greet<<<1, 1>>>(0);
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> scenarios{
      {"target", print_target},
      {"overrun", [] { overrun<<<1, 64>>>(zeroed<int>(60)); }},
      {"count", [] { count_twice<<<1, 1>>>(zeroed<int>(1)); }},
      {"copy", copy_too_much},
      {"greet", [] { greet<<<1, 2>>>(42); }},
      {"insist", [] { insist<<<1, 1>>>(41); }},
      {"spin", [] { spin<<<1, 1>>>(zeroed<int>(1)); }},
      {"exponential", [] { exponential<<<1, 1>>>(zeroed<float>(1)); }},
      {"wide", [] { greet<<<1, 2000>>>(0); }},  // wide
      {"ask", [] { std::puts(hipGetErrorName(hipGetLastError())); }},
      {"meet", [] { launch_meeting(8); }},
      {"meet-elsewhere", [] { launch_meeting(64); }},
      {"meet-alone", [] { meet<<<1, 1>>>(8); }},
      {"free-twice", [] { free_twice(zeroed<int>(1)); }},
      {"copy-variable", copy_past_variable},
      {"share", share_memory},
      {"fork", [] { fork_child(false); }},
      {"fork-and-use", [] { fork_child(true); }},
      {"diverge", [] { diverge<<<1, 128>>>(zeroed<int>(64)); }},
      {"library", call_library},
      {"queue", queue_and_quit},
      {"exec", [] { execlp("true", "true", nullptr); }},
      {"pause", pause},
      {"segfault", [] { raise(SIGSEGV); }},
      {"daemon", [] { std::ignore = daemon(1, 1); }},
      {"_exit", [] { _exit(0); }},
      {"kill", [] { raise(SIGKILL); }},
  };
  for (int i = 1; i < argc; ++i) {
    scenarios.at(argv[i])();
    // A process that has used the device cannot go on using it after a fork.
    if (argv[i] != std::string("daemon")) std::ignore = hipDeviceSynchronize();
  }
  return 0;
}
