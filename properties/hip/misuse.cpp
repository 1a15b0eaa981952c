// Makes the mistake that its first argument names.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>
#include <thread>
#include <tuple>

#include "properties/hip/kernels.hpp"

namespace {

void run(hipGraph_t graph) {
  hipGraphExec_t executable = nullptr;
  std::ignore = hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0);
  std::ignore = hipGraphLaunch(executable, nullptr);
}

void omit_dependency(int* values, bool with_host_nodes) {
  hipGraph_t graph = nullptr;
  std::ignore = hipGraphCreate(&graph, 0);
  for (int first : {1, 2}) {
    void* arguments[] = {static_cast<void*>(&values), &first};
    const hipKernelNodeParams iota{
        dim3(1), nullptr, const_cast<void*>(wavecheck::test::iota_kernel()), dim3(1), arguments, 0};
    hipGraphNode_t node = nullptr;
    std::ignore = hipGraphAddKernelNode(&node, graph, nullptr, 0, &iota);
    const hipHostNodeParams nothing{[](void* /*data*/) {}, nullptr};
    hipGraphNode_t follower = nullptr;
    if (with_host_nodes) std::ignore = hipGraphAddHostNode(&follower, graph, &node, 1, &nothing);
  }
  run(graph);
}

void unload_captured_kernel(int* values, const char* path) {
  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  std::ignore = hipModuleLoad(&module, path);
  std::ignore = hipModuleGetFunction(&function, module, "add_offset");
  char extra = 0;
  void* arguments[] = {&extra, static_cast<void*>(&values)};
  hipGraph_t graph = nullptr;
  std::ignore = hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal);
  std::ignore =
      hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, hipStreamPerThread, arguments, nullptr);
  std::ignore = hipStreamEndCapture(hipStreamPerThread, &graph);
  std::ignore = hipModuleUnload(module);
  run(graph);
}

void free_beside_use() {
  hipStream_t origin = hipStreamPerThread, side = nullptr;
  hipEvent_t event = nullptr;
  std::ignore = hipStreamCreate(&side);
  std::ignore = hipEventCreate(&event);
  void* memory = nullptr;
  std::ignore = hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal);
  std::ignore = hipMallocAsync(&memory, 4, origin);
  std::ignore = hipEventRecord(event, origin);
  std::ignore = hipStreamWaitEvent(side, event, 0);
  wavecheck::test::launch_iota(static_cast<int*>(memory), 0, 1, 1, side);
  std::ignore = hipFreeAsync(memory, origin);
  std::ignore = hipEventRecord(event, side);
  std::ignore = hipStreamWaitEvent(origin, event, 0);
  hipGraph_t graph = nullptr;
  std::ignore = hipStreamEndCapture(origin, &graph);
  run(graph);
}

void launch_in_destroyed_stream(int* values) {
  hipStream_t stream = nullptr;
  std::ignore = hipStreamCreate(&stream);
  std::ignore = hipStreamDestroy(stream);
  wavecheck::test::launch_iota(values, 0, 1, 1, stream);
}

void launch_beside_capture(int* values) {
  hipGraph_t graph = nullptr;
  std::ignore = hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal);
  wavecheck::test::launch_iota(values, 0, 1, 1);
  std::ignore = hipStreamEndCapture(hipStreamPerThread, &graph);
}

void overrun_during_dlopen(int* values, const char* path) {
  const std::jthread opener([path] { dlopen(path, RTLD_NOW); });
  usleep(100'000);
  std::ignore = hipMemset(values, 0, 17);
}

// The other thread stays in its call, as it cannot print why that failed. There is no device yet.
int fork_during_call() {
  flockfile(stderr);
  const std::jthread loader([] {
    hipModule_t module = nullptr;
    std::ignore = hipModuleLoad(&module, "no such file");
  });
  usleep(200'000);
  if (fork() == 0) _exit(hipSetDevice(0));
  wait(nullptr);
  funlockfile(stderr);
  return 0;
}

void wait_in_callback(hipStream_t stream, hipError_t /*error*/, void* /*data*/) {
  std::ignore = hipStreamSynchronize(stream);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string_view mistake = arguments[1];
  if (mistake == "fork") return fork_during_call();
  int* values = nullptr;
  std::ignore = hipMalloc(&values, 16);
  if (mistake == "dependency") omit_dependency(values, false);
  if (mistake == "dependency beside host") omit_dependency(values, true);
  if (mistake == "dependency of free") free_beside_use();
  if (mistake == "unload") unload_captured_kernel(values, arguments[2]);
  if (mistake == "destroyed") launch_in_destroyed_stream(values);
  if (mistake == "capture") launch_beside_capture(values);
  if (mistake == "dlopen") overrun_during_dlopen(values, arguments[2]);
  if (mistake == "callback")
    std::ignore = hipStreamAddCallback(nullptr, wait_in_callback, nullptr, 0);
  if (mistake == "rows") std::puts(hipGetErrorName(hipMemset2D(values, 4, 0, 4, SIZE_MAX / 2)));
  return hipDeviceSynchronize();
}
