// errors (misuse | probes) MODULE_STEM: makes calls that fail, and exits with 1 if one succeeds.
// Each call on a line that ends with its name and a cause is misuse, and no other is.
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <tuple>

#include "properties/hip/kernels.hpp"

#define FAILS(...) expect((__VA_ARGS__) != hipSuccess, __LINE__)
#define WORKS(...) expect((__VA_ARGS__) == hipSuccess, __LINE__)

namespace {

using wavecheck::test::iota_kernel;

void expect(bool as_expected, int line) {
  if (as_expected) return;
  std::printf("line %d\n", line);
  std::fflush(stdout);
  std::_Exit(1);
}

// Its destructor runs after main.
struct Objects {
  void create(const std::string& module_path) {
    WORKS(hipMalloc(&memory, 16));
    WORKS(hipStreamCreate(&stream));
    WORKS(hipEventCreate(&event));
    WORKS(hipGraphCreate(&graph, 0));
    WORKS(hipModuleLoad(&module, module_path.c_str()));
  }
  void destroy() const {
    std::ignore = hipFree(memory);           // hipFree: hipMalloc #1 has been freed already
    std::ignore = hipStreamDestroy(stream);  // hipStreamDestroy: has been destroyed
    std::ignore = hipEventDestroy(event);    // hipEventDestroy: destroyed already
    std::ignore = hipGraphDestroy(graph);    // hipGraphDestroy: has been destroyed
    std::ignore = hipModuleUnload(module);   // hipModuleUnload: has been unloaded
  }
  ~Objects() { destroy(); }

  char* memory = nullptr;
  hipStream_t stream = nullptr;
  hipEvent_t event = nullptr;
  hipGraph_t graph = nullptr;
  hipModule_t module = nullptr;
} objects, never_created;

void misuse() {
  int host = 0;
  float time = 0;
  char* const memory = objects.memory;
  hipStream_t stream = objects.stream;
  hipEvent_t event = objects.event;
  FAILS(hipFree(memory + 4));                     // hipFree: is into hipMalloc #1
  FAILS(hipHostFree(&host));                      // hipHostFree: no allocation starts there
  FAILS(hipHostUnregister(&host));                // hipHostUnregister: no registered range
  FAILS(hipMemset(&host, 0, 4));                  // hipMemset: neither device memory nor pinned
  FAILS(hipMemcpyHtoD(nullptr, &host, 4));        // hipMemcpyHtoD: is null
  FAILS(hipMemcpyToSymbol("name", &host, 4));     // hipMemcpyToSymbol: no __device__
  FAILS(hipMemcpyPeer(memory, 1, memory, 0, 4));  // hipMemcpyPeer: no device
  FAILS(hipMemcpyDtoH(&host, &time, 4));  // hipMemcpyDtoH: both pointers are to plain host memory
  FAILS(hipSetDevice(-1));                // hipSetDevice: no device
  FAILS(hipStreamCreate(nullptr));        // hipStreamCreate: null pointer
  FAILS(hipEventElapsedTime(&time, event, event));  // hipEventElapsedTime: not been recorded

  // What follows from the call that spoils a capture is not reported again.
  hipGraph_t graph = nullptr;
  WORKS(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  FAILS(hipDeviceSynchronize());  // hipDeviceSynchronize: while a stream is captured
  FAILS(hipMemsetAsync(memory, 0, 4, stream));
  FAILS(hipStreamEndCapture(stream, &graph));

  objects.destroy();
  FAILS(hipStreamQuery(stream));  // hipStreamQuery: has been destroyed
  FAILS(hipEventRecord(event));   // hipEventRecord: has been destroyed
}

void probes(const std::string& stem) {
  void* pointer = nullptr;
  size_t bytes = 0;
  int number = 0;
  hipDeviceProp_t device{};
  FAILS(hipMalloc(&pointer, size_t{1} << 50));
  FAILS(hipMallocManaged(&pointer, 0));
  FAILS(hipSetDevice(1));
  FAILS(hipGetDeviceProperties(&device, 1));
  FAILS(hipDeviceEnablePeerAccess(0, 0));
  FAILS(hipDeviceGetAttribute(&number, std::bit_cast<hipDeviceAttribute_t>(30000), 0));
  FAILS(hipDeviceGetLimit(&bytes, std::bit_cast<hipLimit_t>(3)));
  FAILS(hipFuncSetAttribute(iota_kernel(), hipFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));

  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  FAILS(hipModuleLoad(&module, (stem + ".gfx942-xnack-.hsaco").c_str()));
  FAILS(hipModuleLoad(&module, (stem + ".gfx90a.hsaco").c_str()));
  FAILS(hipModuleGetFunction(&function, objects.module, "missing"));
  FAILS(hipModuleGetGlobal(&pointer, &bytes, objects.module, "missing"));
  FAILS(hipGetSymbolAddress(&pointer, static_cast<const void*>(&bytes)));

  std::array<int, 2> host{};
  hipPointerAttribute_t attributes{};
  FAILS(hipPointerGetAttributes(&attributes, host.data()));
  FAILS(hipPointerGetAttributes(&attributes, nullptr));
  FAILS(hipHostGetDevicePointer(&pointer, host.data(), 0));
  FAILS(hipMemGetAddressRange(&pointer, &bytes, host.data()));
  FAILS(hipMemAdvise(objects.memory, 16, hipMemAdviseSetCoarseGrain, 0));
  WORKS(hipHostRegister(host.data(), sizeof host, 0));
  FAILS(hipHostRegister(&host[1], 4, 0));
  FAILS(hipHostUnregister(&host[1]));
  WORKS(hipHostUnregister(host.data()));

  hipGraphExec_t executable = nullptr;
  hipGraphNode_t node = nullptr;
  hipGraphExecUpdateResult update{};
  WORKS(hipGraphInstantiate(&executable, objects.graph, nullptr, nullptr, 0));
  WORKS(hipGraphAddEmptyNode(&node, objects.graph, nullptr, 0));
  FAILS(hipGraphExecUpdate(executable, objects.graph, &node, &update));

  WORKS(hipDeviceReset());
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string stem = arguments[2];
  objects.create(stem + ".gfx942.hsaco");
  wavecheck::test::launch_iota(reinterpret_cast<int*>(objects.memory), 0, 1, 1);
  if (arguments[1] == std::string("misuse")) {
    misuse();
  } else {
    probes(stem);
  }
}
