// A graph's shape, and its executable form.
#include <algorithm>
#include <map>

#include "model/hip/api/nodes.hpp"
#include "model/hip/call.hpp"

namespace wavecheck::hip {

enum class UpdateResult : int {
  success = 0,
  error = 1,
  topology_changed = 2,
  type_changed = 3,
  parameters_changed = 5
};

struct InstantiateParameters {
  NodeHandle failed_node;
  u64 flags;
  int result;
  StreamHandle upload_stream;
};

namespace {

// Without an array this gives the count. Room that is left over is cleared.
void give_nodes(const Nodes& nodes, NodeHandle* array, size_t* count) {
  const size_t room = array != nullptr ? at(count) : nodes.size();
  at(count) = std::min(room, nodes.size());
  for (size_t i = 0; array != nullptr && i < room; ++i)
    array[i] = i < nodes.size() ? nodes[i] : NodeHandle{};
}

template <class Test>
Nodes nodes_where(const Graph& graph, const Test& test) {
  Nodes found;
  for (const auto& [handle, node] : graph.nodes)
    if (test(node)) found.push_back(handle);
  return found;
}

bool depends_on(const Node& node, NodeHandle dependency) {
  return std::ranges::find(node.dependencies, dependency) != node.dependencies.end();
}

Error change_edges(const char* name, GraphHandle handle, const NodeHandle* from,
                   const NodeHandle* to, size_t count, bool adds) {
  return call(name, [&](ProcessState& hip) {
    Graph& graph = hip.graphs.graph(handle);
    const Nodes sources = nodes_in(from, count), targets = nodes_in(to, count);
    for (size_t i = 0; i < count; ++i) {
      require(graph.nodes.contains(sources[i]) && graph.nodes.contains(targets[i]),
              "a node is not in the graph");
      require(sources[i] != targets[i], "a node cannot depend on itself");
    }
    for (size_t i = 0; i < count; ++i) {
      Node& target = graph.nodes.at(targets[i]);
      require(depends_on(target, sources[i]) != adds,
              adds ? "the dependency exists already" : "the dependency does not exist");
      if (adds) {
        target.dependencies.push_back(sources[i]);
      } else {
        std::erase(target.dependencies, sources[i]);
      }
    }
  });
}

// Nodes are paired in the order of their making.
UpdateResult compare(const Graph& old, const Graph& updated, NodeHandle& culprit) {
  if (old.nodes.size() != updated.nodes.size()) return UpdateResult::topology_changed;
  std::map<NodeHandle, NodeHandle> partners;
  auto partner = old.nodes.begin();
  for (const auto& [handle, node] : updated.nodes) partners[handle] = partner++->first;
  for (const auto& [handle, node] : updated.nodes) {
    culprit = handle;
    const Node& before = old.nodes.at(partners.at(handle));
    if (node.action.type != before.action.type) return UpdateResult::type_changed;
    if (copies_in_other_direction(before.action, node.action))
      return UpdateResult::parameters_changed;
    const auto is_kept = [&](NodeHandle own) { return depends_on(before, partners.at(own)); };
    if (node.dependencies.size() != before.dependencies.size() ||
        !std::ranges::all_of(node.dependencies, is_kept))
      return UpdateResult::topology_changed;
  }
  culprit = {};
  return UpdateResult::success;
}

Node& switchable(ProcessState& hip, ExecutableHandle executable, NodeHandle handle) {
  Node& node = hip.graphs.node(executable, handle);
  require(node.action.type <= NodeType::fill, "only kernels, copies and memsets can be disabled");
  return node;
}

}  // namespace

WAVECHECK_HIP_API Error hipGraphCreate(GraphHandle* graph, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(graph);
    require(flags == 0, "the flags must be 0");
    *graph = hip.graphs.create();
  });
}

WAVECHECK_HIP_API Error hipGraphDestroy(GraphHandle graph) {
  return release_call(__func__, graph, [&](ProcessState& hip) { hip.graphs.destroy(graph); });
}

WAVECHECK_HIP_API Error hipGraphClone(GraphHandle* clone, GraphHandle original) {
  return call(__func__, [&](ProcessState& hip) {
    const Graph& source = hip.graphs.graph(original);
    require_pointers(clone);
    require(!source.has_memory_nodes(), Error::not_supported,
            "a graph that allocates or frees cannot be cloned");
    *clone = hip.graphs.create();
    std::map<NodeHandle, NodeHandle> copies;
    for (const auto& [handle, node] : source.nodes)
      copies[handle] = hip.graphs.add(*clone, node.action, {});
    for (const auto& [handle, node] : source.nodes) {
      Node& copy = hip.graphs.node(copies.at(handle));
      copy.original = handle;
      for (const NodeHandle dependency : node.dependencies)
        copy.dependencies.push_back(copies.at(dependency));
    }
  });
}

WAVECHECK_HIP_API Error hipGraphNodeFindInClone(NodeHandle* result, NodeHandle original,
                                                GraphHandle clone) {
  return call(__func__, [&](ProcessState& hip) {
    const Nodes found = nodes_where(hip.graphs.graph(clone),
                                    [&](const Node& node) { return node.original == original; });
    require(original != NodeHandle{} && !found.empty(), "the graph has no clone of that node");
    at(result) = found.front();
  });
}

WAVECHECK_HIP_API Error hipGraphDestroyNode(NodeHandle node) {
  return call(__func__, [&](ProcessState& hip) { hip.graphs.remove(node); });
}

WAVECHECK_HIP_API Error hipGraphAddDependencies(GraphHandle graph, const NodeHandle* from,
                                                const NodeHandle* to, size_t count) {
  return change_edges(__func__, graph, from, to, count, true);
}

WAVECHECK_HIP_API Error hipGraphRemoveDependencies(GraphHandle graph, const NodeHandle* from,
                                                   const NodeHandle* to, size_t count) {
  return change_edges(__func__, graph, from, to, count, false);
}

WAVECHECK_HIP_API Error hipGraphGetNodes(GraphHandle graph, NodeHandle* nodes, size_t* count) {
  return call(__func__, [&](ProcessState& hip) {
    give_nodes(hip.graphs.graph(graph).sorted(), nodes, count);
  });
}

WAVECHECK_HIP_API Error hipGraphGetRootNodes(GraphHandle graph, NodeHandle* nodes, size_t* count) {
  return call(__func__, [&](ProcessState& hip) {
    const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
    give_nodes(nodes_where(hip.graphs.graph(graph), is_root), nodes, count);
  });
}

WAVECHECK_HIP_API Error hipGraphGetEdges(GraphHandle graph, NodeHandle* from, NodeHandle* to,
                                         size_t* count) {
  return call(__func__, [&](ProcessState& hip) {
    require((from == nullptr) == (to == nullptr), "one of the two arrays is null");
    Nodes sources, targets;
    for (const auto& [handle, node] : hip.graphs.graph(graph).nodes) {
      sources.insert(sources.end(), node.dependencies.begin(), node.dependencies.end());
      targets.resize(sources.size(), handle);
    }
    size_t room = at(count);
    give_nodes(sources, from, &room);
    give_nodes(targets, to, count);
  });
}

WAVECHECK_HIP_API Error hipGraphNodeGetDependencies(NodeHandle node, NodeHandle* nodes,
                                                    size_t* count) {
  return call(__func__, [&](ProcessState& hip) {
    give_nodes(hip.graphs.node(node).dependencies, nodes, count);
  });
}

WAVECHECK_HIP_API Error hipGraphNodeGetDependentNodes(NodeHandle node, NodeHandle* nodes,
                                                      size_t* count) {
  return call(__func__, [&](ProcessState& hip) {
    const auto follows = [&](const Node& other) { return depends_on(other, node); };
    give_nodes(nodes_where(hip.graphs.owner_of(node), follows), nodes, count);
  });
}

WAVECHECK_HIP_API Error hipGraphNodeGetType(NodeHandle node, NodeType* type) {
  return call(__func__, [&](ProcessState& hip) { at(type) = hip.graphs.node(node).action.type; });
}

// The flags other than the first ask for uploads and priorities, which change only speed.
WAVECHECK_HIP_API Error hipGraphInstantiateWithFlags(ExecutableHandle* result, GraphHandle graph,
                                                     u64 flags) {
  return call(__func__, [&](ProcessState& hip) {
    constexpr u64 kKnownFlags = 0b1011;
    require_pointers(result);
    require((flags & ~kKnownFlags) == 0, "the flags are not valid");
    *result = hip.graphs.instantiate(graph, flags);
  });
}

// A place for a failure's node and text follows, which ROCm leaves alone too.
WAVECHECK_HIP_API Error hipGraphInstantiate(ExecutableHandle* result, GraphHandle graph) {
  return call_as(__func__, hipGraphInstantiateWithFlags, result, graph, 0);
}

WAVECHECK_HIP_API Error hipGraphInstantiateWithParams(ExecutableHandle* result, GraphHandle graph,
                                                      InstantiateParameters* parameters) {
  if (parameters == nullptr) return refuse(__func__, "the parameters are null");
  const Error error =
      call_as(__func__, hipGraphInstantiateWithFlags, result, graph, parameters->flags);
  parameters->failed_node = {};
  parameters->result = int{error != Error::success};
  return error;
}

WAVECHECK_HIP_API Error hipGraphExecGetFlags(ExecutableHandle executable, u64* flags) {
  return call(__func__,
              [&](ProcessState& hip) { at(flags) = hip.graphs.executable(executable).flags; });
}

WAVECHECK_HIP_API Error hipGraphExecDestroy(ExecutableHandle executable) {
  return release_call(__func__, executable,
                      [&](ProcessState& hip) { hip.graphs.destroy(executable); });
}

WAVECHECK_HIP_API Error hipGraphExecUpdate(ExecutableHandle executable, GraphHandle graph,
                                           NodeHandle* culprit, UpdateResult* result) {
  return call(__func__, [&](ProcessState& hip) {
    Graph& old = hip.graphs.executable(executable).graph;
    const Graph& updated = hip.graphs.graph(graph);
    at(culprit) = {};
    at(result) = compare(old, updated, *culprit);
    probe(*result == UpdateResult::success, Answer::graph_differs);
    auto source = updated.nodes.begin();
    for (auto& [handle, node] : old.nodes) node.action = source++->second.action;
  });
}

WAVECHECK_HIP_API Error hipGraphNodeSetEnabled(ExecutableHandle executable, NodeHandle node,
                                               u32 enabled) {
  return call(__func__,
              [&](ProcessState& hip) { switchable(hip, executable, node).enabled = enabled != 0; });
}

WAVECHECK_HIP_API Error hipGraphNodeGetEnabled(ExecutableHandle executable, NodeHandle node,
                                               u32* enabled) {
  return call(__func__, [&](ProcessState& hip) {
    at(enabled) = u32{switchable(hip, executable, node).enabled};
  });
}

// Uploading only makes the first launch quicker.
WAVECHECK_HIP_API Error hipGraphUpload(ExecutableHandle executable, StreamHandle stream) {
  return call(__func__, [&](ProcessState& hip) {
    hip.graphs.executable(executable);
    hip.streams.uncaptured(stream);
  });
}

WAVECHECK_HIP_API Error hipGraphLaunch(ExecutableHandle executable, StreamHandle stream) {
  return call(__func__, [&](ProcessState& hip) {
    const Graph& graph = hip.graphs.executable(executable).graph;
    if (!hip.streams[stream].is_captured())
      return hip.graphs.launch(executable, hip.streams.uncaptured(stream));
    hip.streams.capture(stream, {.type = NodeType::graph, .child = std::make_shared<Graph>(graph)});
  });
}

}  // namespace wavecheck::hip
