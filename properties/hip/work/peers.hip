// Two GPUs, and two processes.
#include <sys/wait.h>
#include <unistd.h>

#include "properties/hip/work/scenes.hpp"

namespace scene {
namespace {

__device__ int variable = 1;

__global__ void double_variable(int* result) { *result = variable *= 2; }

int* zeros_on(int device) {
  OK(hipSetDevice(device));
  return device_zeros();
}

void own_objects() {
  int count = 0, can = 0, device = -1;
  OK(hipGetDeviceCount(&count));
  OK(hipDeviceCanAccessPeer(&can, 0, 1));
  EXPECT(count == 2 && can == 1 && hipSetDevice(2) == hipErrorInvalidDevice);
  size_t free_before = 0, free_after = 0;
  OK(hipMemGetInfo(&free_before, nullptr));
  int* second = zeros_on(1);
  hipStream_t stream = new_stream();
  OK(hipSetDevice(0));
  OK(hipMemGetInfo(&free_after, nullptr));
  EXPECT(free_after == free_before);
  hipPointerAttribute_t attributes{};
  OK(hipPointerGetAttributes(&attributes, second));
  OK(hipGetDevice(&device));
  EXPECT(attributes.device == 1 && device == 0);

  // A launch runs on its stream's device, which has its own variables.
  int* first = device_zeros();
  for (int i = 0; i < 2; ++i) double_variable<<<1, 1, 0, stream>>>(second);
  double_variable<<<1, 1>>>(first);
  OK(hipStreamSynchronize(stream));
  EXPECT(value_at(first) == 2 && value_at(second) == 4);

  OK(hipDeviceReset());
  double_variable<<<1, 1, 0, stream>>>(second);
  OK(hipStreamSynchronize(stream));
  EXPECT(value_at(second) == 8);
}

void peer_access(int calls) {
  int *second = zeros_on(1), *first = zeros_on(0);
  if (calls >= 1) OK(hipDeviceEnablePeerAccess(1, 0));
  if (calls >= 1) EXPECT(hipDeviceEnablePeerAccess(1, 0) == hipErrorPeerAccessAlreadyEnabled);
  if (calls == 2) OK(hipDeviceDisablePeerAccess(1));
  copy<<<1, 1>>>(first, second);
  OK(hipDeviceSynchronize());
}

void shared_pool() {
  hipMemPool_t pool = nullptr;
  int* second = nullptr;
  const hipMemAccessDesc access{{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};
  OK(hipDeviceGetDefaultMemPool(&pool, 1));
  OK(hipMemPoolSetAccess(pool, &access, 1));
  OK(hipMallocFromPoolAsync(reinterpret_cast<void**>(&second), sizeof(int), pool, nullptr));
  set<<<1, 1>>>(second, 3);
  EXPECT(value_at(second) == 3);
}

void peer_copy(bool waits_for_source) {
  int *first = zeros_on(0), *second = zeros_on(1);
  set<<<1, 1>>>(second, 42);
  if (waits_for_source) OK(hipDeviceSynchronize());
  OK(hipSetDevice(0));
  OK(hipDeviceSynchronize());
  OK(hipMemcpyPeer(first, 0, second, 1, sizeof(int)));
  EXPECT(value_at(first) == 42);

  // These two wait for the null stream of the memory's device, or make that wait.
  set<<<1, 1>>>(first, 43);
  OK(hipMemcpyPeer(second, 1, first, 0, sizeof(int)));
  OK(hipSetDevice(1));
  copy<<<1, 1>>>(second + kResult, second);
  OK(hipSetDevice(0));
  EXPECT(value_at(second + kResult) == 43);
}

// The consumer's GPU holds the memory, so only the producer needs the system's scope.
template <int ProducersScope>
void hand_over() {
  int* words = zeros_on(1);
  consume<__HIP_MEMORY_SCOPE_AGENT><<<1, 1>>>(words);
  OK(hipSetDevice(0));
  OK(hipDeviceEnablePeerAccess(1, 0));
  produce<ProducersScope><<<1, 1>>>(words);
  OK(hipSetDevice(1));
  EXPECT(value_at(words + kResult) == 42);
}

void free_while_peer_reads() {
  int *second = zeros_on(1), *first = zeros_on(0);
  OK(hipDeviceEnablePeerAccess(1, 0));
  copy<<<1, 1>>>(first, second);
  OK(hipFree(second));
}

struct Handles {
  hipIpcMemHandle_t memory;
  hipIpcEventHandle_t event;
};

// It waits in a kernel for the other process's flag, and then records the event.
[[noreturn]] void use_handles(int from_parent, int to_parent) {
  Handles handles{};
  EXPECT(read(from_parent, &handles, sizeof handles) == sizeof handles);
  int* words = nullptr;
  hipEvent_t event = nullptr;
  OK(hipSetDevice(1));
  OK(hipIpcOpenMemHandle(reinterpret_cast<void**>(&words), handles.memory,
                         hipIpcMemLazyEnablePeerAccess));
  OK(hipIpcOpenEventHandle(&event, handles.event));
  EXPECT(value_at(words + kAnswer) == 7);
  consume<<<1, 1>>>(words);
  OK(hipEventRecord(event, nullptr));
  EXPECT(write(to_parent, "", 1) == 1);
  OK(hipIpcCloseMemHandle(words));
  std::exit(0);
}

void two_processes() {
  int down[2], up[2];
  EXPECT(pipe(down) == 0 && pipe(up) == 0);
  if (fork() == 0) use_handles(down[0], up[1]);
  close(up[1]);

  int* words = device_zeros();
  set<<<1, 1>>>(words + kAnswer, 7);
  OK(hipDeviceSynchronize());
  Handles handles{};
  hipEvent_t event = nullptr;
  OK(hipEventCreateWithFlags(&event, hipEventInterprocess | hipEventDisableTiming));
  OK(hipIpcGetMemHandle(&handles.memory, words));
  OK(hipIpcGetEventHandle(&handles.event, event));
  char is_recorded = 0;
  EXPECT(write(down[1], &handles, sizeof handles) == sizeof handles);
  EXPECT(read(up[0], &is_recorded, 1) == 1);

  hipStream_t stream = new_stream();
  OK(hipStreamWaitEvent(stream, event, 0));
  copy<<<1, 1, 0, stream>>>(words + kAnswer, words + kResult);
  EXPECT(hipEventQuery(event) == hipErrorNotReady);
  produce<<<1, 1>>>(words);
  EXPECT(value_at(words + kAnswer) == 42);
  int status = -1;
  EXPECT(wait(&status) > 0 && status == 0);
}

void own_handle() {
  Handles handles{};
  void* memory = nullptr;
  EXPECT(hipIpcOpenMemHandle(&memory, handles.memory, 1) == hipErrorInvalidValue);
  OK(hipIpcGetMemHandle(&handles.memory, device_zeros()));
  EXPECT(hipIpcOpenMemHandle(&memory, handles.memory, 1) == hipErrorInvalidContext);
}

}  // namespace
}  // namespace scene

int main(int /*count*/, char** arguments) {
  using namespace scene;
  return play(arguments[1], {{"own objects", own_objects},
                             {"peer not enabled", [] { peer_access(0); }},
                             {"peer enabled", [] { peer_access(1); }},
                             {"peer disabled", [] { peer_access(2); }},
                             {"shared pool", shared_pool},
                             {"peer copy", [] { peer_copy(true); }},
                             {"peer copy of work under way", [] { peer_copy(false); }},
                             {"system scope", hand_over<__HIP_MEMORY_SCOPE_SYSTEM>},
                             {"agent scope", hand_over<__HIP_MEMORY_SCOPE_AGENT>},
                             {"free while a peer reads", free_while_peer_reads},
                             {"two processes", two_processes},
                             {"own handle", own_handle}});
}
