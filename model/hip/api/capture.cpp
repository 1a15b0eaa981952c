// Capturing a stream's work into a graph.
#include <algorithm>
#include <utility>

#include "model/hip/api/nodes.hpp"
#include "model/hip/call.hpp"

namespace wavecheck::hip {

enum class CaptureStatus : int { none, active, invalidated };

namespace {

Nodes nodes_of(ProcessState& hip, GraphHandle graph, const NodeHandle* first, size_t count) {
  Nodes nodes = nodes_in(first, count);
  const Graph& owner = hip.graphs.graph(graph);
  for (const NodeHandle node : nodes)
    require(owner.nodes.contains(node), "a dependency is no node of the graph");
  return nodes;
}

}  // namespace

WAVECHECK_HIP_API Error hipStreamBeginCapture(StreamHandle stream, CaptureMode mode) {
  return call(__func__,
              [&](ProcessState& hip) { hip.streams.begin_capture(stream, mode, {}, {}); });
}

WAVECHECK_HIP_API Error hipStreamBeginCaptureToGraph(StreamHandle stream, GraphHandle graph,
                                                     const NodeHandle* dependencies,
                                                     const void* edge_data, size_t count,
                                                     CaptureMode mode) {
  return call(__func__, [&](ProcessState& hip) {
    probe(edge_data == nullptr, Answer::not_supported);
    require(dependencies == nullptr || count != 0, "the list of dependencies is empty");
    hip.streams.begin_capture(stream, mode, graph, nodes_of(hip, graph, dependencies, count));
  });
}

WAVECHECK_HIP_API Error hipStreamEndCapture(StreamHandle stream, GraphHandle* graph) {
  return call(__func__, [&](ProcessState& hip) {
    at(graph) = {};
    *graph = hip.streams.end_capture(stream);
  });
}

WAVECHECK_HIP_API Error hipStreamGetCaptureInfo_v2(StreamHandle stream, CaptureStatus* status,
                                                   u64* id, GraphHandle* graph,
                                                   const NodeHandle** dependencies, size_t* count) {
  return call(__func__, [&](ProcessState& hip) {
    const Stream& asked = hip.streams[stream];
    const auto& [capture, nodes] = asked.frontier;
    at(status) = CaptureStatus::none;
    probe(!asked.is_null() || hip.streams.blocking_capture() == nullptr, Answer::capture_under_way);
    if (capture == nullptr) return;
    *status = capture->invalidated ? CaptureStatus::invalidated : CaptureStatus::active;
    store_if_wanted(id, capture->id);
    store_if_wanted(graph, capture->graph);
    store_if_wanted(dependencies, nodes.data());
    store_if_wanted(count, nodes.size());
  });
}

WAVECHECK_HIP_API Error hipStreamGetCaptureInfo(StreamHandle stream, CaptureStatus* status,
                                                u64* id) {
  return call_as(__func__, hipStreamGetCaptureInfo_v2, stream, status, id, nullptr, nullptr,
                 nullptr);
}

WAVECHECK_HIP_API Error hipStreamIsCapturing(StreamHandle stream, CaptureStatus* status) {
  return call_as(__func__, hipStreamGetCaptureInfo, stream, status, nullptr);
}

WAVECHECK_HIP_API Error hipStreamUpdateCaptureDependencies(StreamHandle stream,
                                                           const NodeHandle* dependencies,
                                                           size_t count, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr u32 kReplace = 1;
    auto& [capture, nodes] = hip.streams[stream].frontier;
    require(capture != nullptr, Error::illegal_state, "the stream is not being captured");
    require(flags <= kReplace, "the flags are not valid");
    const Nodes given = nodes_of(hip, capture->graph, dependencies, count);
    if (flags == kReplace) nodes.clear();
    for (const NodeHandle node : given)
      if (std::ranges::find(nodes, node) == nodes.end()) nodes.push_back(node);
  });
}

WAVECHECK_HIP_API Error hipThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  return call(__func__, [&](ProcessState&) {
    require(at(mode) <= CaptureMode::relaxed, "the mode of capture is unknown");
    std::swap(*mode, Streams::thread_capture_mode());
  });
}

}  // namespace wavecheck::hip
