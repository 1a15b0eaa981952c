#include "properties/hip/device_values.hpp"
#include "properties/hip/kernels.hpp"

namespace wavecheck::test {
namespace {

hipGraphExec_t instantiate(hipGraph_t graph) {
  hipGraphExec_t executable = nullptr;
  REQUIRE_OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  return executable;
}

template <class Body>
hipGraph_t capture(hipStream_t stream, const Body& body) {
  REQUIRE_OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  body();
  hipGraph_t graph = nullptr;
  REQUIRE_OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

void make_wait(hipStream_t later, hipStream_t earlier) {
  hipEvent_t event = new_event();
  REQUIRE_OK(hipEventRecord(event, earlier));
  REQUIRE_OK(hipStreamWaitEvent(later, event, 0));
}

TEST_CASE("captured work runs at each launch of its graph, and not before") {
  hipStream_t stream = new_stream(), side = new_stream();
  const DeviceValues values(Values(4));
  Values result(4);
  hipGraph_t graph = capture(stream, [&] {
    REQUIRE_OK(hipMemsetD32Async(values.data, 9, 4, stream));
    make_wait(side, stream);
    launch_iota(values.data, 1, 1, 2, stream);
    launch_iota(values.data + 2, 5, 1, 1, side);
    make_wait(stream, side);
    REQUIRE_OK(hipMemcpyAsync(result.data(), values.data, 16, hipMemcpyDefault, stream));
  });
  CHECK(values.read() == Values(4));
  size_t nodes = 0, edges = 0;
  REQUIRE_OK(hipGraphGetNodes(graph, nullptr, &nodes));
  REQUIRE_OK(hipGraphGetEdges(graph, nullptr, nullptr, &edges));
  CHECK(nodes == 4);
  CHECK(edges == 4);

  hipGraphExec_t executable = instantiate(graph);
  REQUIRE_OK(hipGraphDestroy(graph));
  for (hipStream_t launcher : {stream, side, hipStream_t{}}) {
    result.assign(4, 0);
    REQUIRE_OK(hipGraphLaunch(executable, launcher));
    REQUIRE_OK(hipStreamSynchronize(launcher));
    CHECK(result == Values{1, 2, 5, 9});
  }
  REQUIRE_OK(hipGraphExecDestroy(executable));
  CHECK(hipGraphLaunch(executable, stream) == hipErrorInvalidValue);
}

TEST_CASE("what cannot be captured fails, and spoils the capture") {
  hipStream_t stream = new_stream(), side = new_stream();
  int* values = pinned_zeros(1);
  void* memory = nullptr;
  hipError_t at_end = hipErrorStreamCaptureInvalidated;
  REQUIRE_OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  SECTION("waiting") { CHECK(hipStreamSynchronize(stream) == hipErrorStreamCaptureUnsupported); }
  SECTION("allocating") { CHECK(hipMalloc(&memory, 4) == hipErrorStreamCaptureUnsupported); }
  SECTION("the null stream") { CHECK(hipMemset(values, 1, 4) == hipErrorStreamCaptureImplicit); }
  SECTION("a branch without an end") {
    make_wait(side, stream);
    launch_iota(values, 1, 1, 1, side);
    at_end = hipErrorStreamCaptureUnjoined;
  }
  hipGraph_t graph = nullptr;
  CHECK(hipStreamEndCapture(stream, &graph) == at_end);
  CHECK(graph == nullptr);
  REQUIRE_OK(hipStreamSynchronize(side));
  CHECK(*values == 0);
}

TEST_CASE("nodes run after their dependencies, with the arguments that they were given last") {
  int* values = pinned_zeros(2);
  int first = 3;
  void* arguments[] = {static_cast<void*>(&values), &first};
  const hipHostNodeParams twice{[](void* data) { static_cast<int*>(data)[0] *= 2; }, values};
  hipKernelNodeParams iota{dim3(1), nullptr,   const_cast<void*>(iota_kernel()),
                           dim3(1), arguments, 0};
  hipGraph_t graph = nullptr;
  hipGraphNode_t copy = nullptr, host = nullptr, kernel = nullptr;
  REQUIRE_OK(hipGraphCreate(&graph, 0));
  REQUIRE_OK(hipGraphAddHostNode(&host, graph, nullptr, 0, &twice));
  REQUIRE_OK(
      hipGraphAddMemcpyNode1D(&copy, graph, &host, 1, values + 1, values, 4, hipMemcpyDefault));
  REQUIRE_OK(hipGraphAddKernelNode(&kernel, graph, nullptr, 0, &iota));
  REQUIRE_OK(hipGraphAddDependencies(graph, &kernel, &host, 1));
  hipGraphExec_t executable = instantiate(graph);
  const auto result_of = [&](hipGraphExec_t launched) {
    REQUIRE_OK(hipGraphLaunch(launched, nullptr));
    REQUIRE_OK(hipDeviceSynchronize());
    return values[1];
  };
  first = 4;
  CHECK(result_of(executable) == 6);
  REQUIRE_OK(hipGraphExecKernelNodeSetParams(executable, kernel, &iota));
  CHECK(result_of(executable) == 8);

  REQUIRE_OK(hipGraphKernelNodeGetParams(kernel, &iota));
  CHECK(iota.func == iota_kernel());
  CHECK(*static_cast<int*>(iota.kernelParams[1]) == 3);
  CHECK(hipGraphKernelNodeSetParams(host, &iota) == hipErrorInvalidValue);

  hipGraph_t clone = nullptr, outer = nullptr;
  hipGraphNode_t node = nullptr;
  hipGraphExecUpdateResult update{};
  REQUIRE_OK(hipGraphClone(&clone, graph));
  REQUIRE_OK(hipGraphExecUpdate(executable, clone, &node, &update));
  CHECK(result_of(executable) == 6);
  REQUIRE_OK(hipGraphNodeFindInClone(&node, kernel, clone));
  REQUIRE_OK(hipGraphDestroyNode(node));
  CHECK(hipGraphExecUpdate(executable, clone, &node, &update) == hipErrorGraphExecUpdateFailure);
  CHECK(update == hipGraphExecUpdateErrorTopologyChanged);

  hipGraphNode_t inner = nullptr;
  REQUIRE_OK(hipGraphCreate(&outer, 0));
  REQUIRE_OK(hipGraphAddChildGraphNode(&inner, outer, nullptr, 0, graph));
  REQUIRE_OK(hipGraphAddChildGraphNode(&node, outer, &inner, 1, clone));
  CHECK(result_of(instantiate(outer)) == 12);

  REQUIRE_OK(hipGraphAddDependencies(graph, &copy, &kernel, 1));
  CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0) == hipErrorInvalidValue);
}

TEST_CASE("an event that a graph records orders another stream") {
  hipStream_t stream = new_stream(), other = new_stream();
  hipEvent_t event = new_event();
  const DeviceValues values(Values(2));
  const hipMemsetParams fill{values.data, 4, 1, 0, 7, 1};
  hipGraph_t graph = nullptr;
  hipGraphNode_t filled = nullptr, recorded = nullptr;
  REQUIRE_OK(hipGraphCreate(&graph, 0));
  REQUIRE_OK(hipGraphAddMemsetNode(&filled, graph, nullptr, 0, &fill));
  REQUIRE_OK(hipGraphAddEventRecordNode(&recorded, graph, &filled, 1, event));
  REQUIRE_OK(hipGraphLaunch(instantiate(graph), stream));
  REQUIRE_OK(hipStreamWaitEvent(other, event, 0));
  REQUIRE_OK(hipMemcpyAsync(values.data + 1, values.data, 4, hipMemcpyDefault, other));
  CHECK(values.read() == Values{7, 7});
}

TEST_CASE("what a graph allocates is there at each launch, and goes with the graph") {
  hipStream_t stream = new_stream();
  int* result = pinned_zeros(1);
  int* scratch = nullptr;
  const bool frees = GENERATE(true, false);
  hipGraph_t graph = capture(stream, [&] {
    REQUIRE_OK(hipMallocAsync(reinterpret_cast<void**>(&scratch), 4, stream));
    launch_iota(scratch, 5, 1, 1, stream);
    REQUIRE_OK(hipMemcpyAsync(result, scratch, 4, hipMemcpyDefault, stream));
    if (frees) REQUIRE_OK(hipFreeAsync(scratch, stream));
  });
  hipGraphExec_t executable = instantiate(graph);
  for (int launch = 0; launch < 2; ++launch) {
    *result = 0;
    REQUIRE_OK(hipGraphLaunch(executable, stream));
    if (!frees) CHECK(hipGraphLaunch(executable, stream) == hipErrorInvalidValue);
    CHECK(hipFree(scratch) == (frees ? hipErrorInvalidValue : hipSuccess));
    CHECK(*result == 5);
  }
  size_t bytes = 0;
  REQUIRE_OK(hipGraphDestroy(graph));
  REQUIRE_OK(hipMemPtrGetInfo(scratch, &bytes));
  REQUIRE_OK(hipGraphExecDestroy(executable));
  CHECK(hipMemPtrGetInfo(scratch, &bytes) == hipErrorInvalidValue);
}

TEST_CASE("a graph that allocates cannot be copied, or lose its node") {
  hipStream_t stream = new_stream();
  void* scratch = nullptr;
  hipGraph_t graph = capture(stream, [&] { REQUIRE_OK(hipMallocAsync(&scratch, 4, stream)); });
  hipGraph_t clone = nullptr;
  hipGraphNode_t node = nullptr;
  size_t count = 1;
  REQUIRE_OK(hipGraphGetNodes(graph, &node, &count));
  CHECK(hipGraphClone(&clone, graph) == hipErrorNotSupported);
  CHECK(hipGraphDestroyNode(node) == hipErrorNotSupported);
  hipGraphExec_t executable = instantiate(graph);
  CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0) == hipErrorNotSupported);
  REQUIRE_OK(hipGraphDestroy(graph));
  CHECK(hipGraphDestroy(graph) == hipErrorIllegalState);
}

TEST_CASE("a capture may free a buffer from before it") {
  hipStream_t stream = new_stream();
  void* buffer = nullptr;
  size_t bytes = 0;
  REQUIRE_OK(hipMallocAsync(&buffer, 4, stream));
  hipGraph_t graph = capture(stream, [&] {
    hipStreamCaptureStatus status{};
    CHECK(hipStreamIsCapturing(nullptr, &status) == hipErrorStreamCaptureImplicit);
    REQUIRE_OK(hipFreeAsync(buffer, stream));
  });
  REQUIRE_OK(hipMemPtrGetInfo(buffer, &bytes));
  REQUIRE_OK(hipGraphLaunch(instantiate(graph), stream));
  CHECK(hipMemPtrGetInfo(buffer, &bytes) == hipErrorInvalidValue);
}

TEST_CASE("a copy node copies something, and keeps its kind once it is executable") {
  int* values = pinned_zeros(2);
  hipGraph_t graph = nullptr;
  hipGraphNode_t copy = nullptr, first = nullptr;
  REQUIRE_OK(hipGraphCreate(&graph, 0));
  const auto add = [&](size_t bytes) {
    return hipGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, values + 1, values, bytes,
                                   hipMemcpyDefault);
  };
  CHECK(add(0) == hipErrorInvalidValue);
  REQUIRE_OK(add(4));
  REQUIRE_OK(hipGraphAddEmptyNode(&first, graph, nullptr, 0));
  REQUIRE_OK(hipGraphAddDependencies(graph, &first, &copy, 1));
  hipGraphNode_t listed = nullptr;
  size_t count = 1;
  REQUIRE_OK(hipGraphGetNodes(graph, &listed, &count));
  CHECK(listed == first);

  hipGraphExec_t executable = instantiate(graph);
  CHECK(hipGraphExecMemcpyNodeSetParams1D(executable, copy, values + 1, values, 4,
                                          hipMemcpyHostToHost) == hipErrorInvalidValue);
  REQUIRE_OK(hipGraphMemcpyNodeSetParams1D(copy, values + 1, values, 4, hipMemcpyHostToHost));
  hipGraphExecUpdateResult update{};
  CHECK(hipGraphExecUpdate(executable, graph, &listed, &update) == hipErrorGraphExecUpdateFailure);
  CHECK(update == hipGraphExecUpdateErrorParametersChanged);
}

TEST_CASE("a cooperative node stays so when its parameters are set") {
  hipStream_t stream = new_stream();
  DeviceValues values(Values(4));
  void* arguments[] = {static_cast<void*>(&values.data)};
  hipGraph_t graph = capture(stream, [&] {
    REQUIRE_OK(hipLaunchCooperativeKernel(exchange_kernel(), 1, 1, arguments, 0, stream));
  });
  hipGraphNode_t node = nullptr;
  size_t count = 1;
  REQUIRE_OK(hipGraphGetNodes(graph, &node, &count));
  hipKernelNodeParams parameters{};
  REQUIRE_OK(hipGraphKernelNodeGetParams(node, &parameters));
  parameters.gridDim = 1'000'000;
  CHECK(hipGraphKernelNodeSetParams(node, &parameters) == hipErrorCooperativeLaunchTooLarge);
  parameters.gridDim = 2;
  REQUIRE_OK(hipGraphKernelNodeSetParams(node, &parameters));
  REQUIRE_OK(hipGraphLaunch(instantiate(graph), stream));
  CHECK(values.read() == Values{1, 2, 2, 1});
}

}  // namespace
}  // namespace wavecheck::test
