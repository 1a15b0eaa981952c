// Adding nodes to a graph, and reading and changing what they do.
#include <functional>

#include "model/hip/api/nodes.hpp"
#include "model/hip/call.hpp"
#include "model/hip/work/requests.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::hip {

struct KernelNode {
  Dim3 workgroup;
  void** extra;
  const void* function;
  Dim3 grid;
  void** arguments;
  u32 lds_bytes;
};

struct FillNode {
  Address start;
  u32 element_bytes;
  size_t height, pitch;
  u32 value;
  size_t width;
};

struct HostNode {
  void (*function)(void*);
  void* data;
};

struct AllocationNode {
  PoolProperties pool;
  const void* accesses;
  size_t access_count, bytes;
  Address address;
};

namespace {

// Checks a call's parameters, under the lock.
using Recipe = std::function<Action(ProcessState&)>;

Recipe kernel(const KernelNode* parameters) {
  return [=](ProcessState& hip) {
    const KernelNode& node = at(parameters);
    require(node.function != nullptr, "the node's kernel is null");
    return action_of(checked_launch(hip, hip.kernel(node.function),
                                    {node.grid, node.workgroup, node.lds_bytes},
                                    {node.arguments, node.extra}));
  };
}

Recipe copy(const Memcpy3D* parameters) {
  return [=](ProcessState& hip) { return action_of(checked(hip, at(parameters))); };
}

Recipe copy(Address to, Address from, size_t bytes, Direction direction) {
  return [=](ProcessState& hip) {
    require(bytes != 0, "the node copies nothing");
    return action_of(checked(hip, linear_copy(to, from, bytes, direction)));
  };
}

Recipe copy(decltype(checked_to_symbol)* check, Address to, Address from, size_t bytes,
            size_t offset, Direction direction) {
  return [=](ProcessState& hip) {
    require(bytes != 0, "the node copies nothing");
    return action_of(check(hip, to, from, bytes, offset, direction));
  };
}

Recipe fill(const FillNode* parameters) {
  return [=](ProcessState& hip) {
    const auto& [start, element_bytes, height, pitch, value, width] = at(parameters);
    require(element_bytes == 1 || element_bytes == 2 || element_bytes == 4,
            "an element must have 1, 2 or 4 bytes");
    require(height != 0 && width != 0, "the node fills nothing");
    // One row needs no pitch.
    Fill work = checked(
        hip,
        Fill{{{start, height == 1 ? SIZE_MAX : pitch}}, {width, height, 1}, value, element_bytes});
    work.destination.memory.pitch = pitch;
    return action_of(work);
  };
}

Recipe host(const HostNode* parameters) {
  return [=](ProcessState&) {
    require(at(parameters).function != nullptr, "the node's function is null");
    return action_of(HostCall{parameters->function, parameters->data});
  };
}

Recipe child(GraphHandle handle) {
  return [=](ProcessState& hip) {
    const Graph& graph = hip.graphs.graph(handle);
    std::ignore = graph.sorted();
    return Action{.type = NodeType::graph, .child = std::make_shared<Graph>(graph)};
  };
}

Recipe use_event(NodeType type, EventHandle event) {
  return [=](ProcessState& hip) {
    require(hip.events.contains(event), "the event has been destroyed, or was never created");
    return Action{.type = type, .event = event};
  };
}

// Where a new node goes.
struct Place {
  NodeHandle* result;
  GraphHandle graph;
  const NodeHandle* dependencies;
  size_t count;
};

Error add(const char* name, const Place& place, const Recipe& recipe) {
  return call(name, [&](ProcessState& hip) {
    require_pointers(place.result);
    hip.graphs.graph(place.graph);
    *place.result =
        hip.graphs.add(place.graph, recipe(hip), nodes_in(place.dependencies, place.count));
  });
}

void change(ProcessState& hip, Node& node, Action action) {
  require(node.action.type == action.type, "the node is of another type");
  // These are attributes of the node, and none of its parameters.
  if (const auto* old = std::get_if<LaunchRequest>(&node.action.work)) {
    auto& launch = std::get<LaunchRequest>(action.work);
    launch.shape.cooperative = old->shape.cooperative;
    launch.shape.cluster = old->shape.cluster;
    check_launch(hip, *launch.kernel, launch.shape);
  }
  node.action = std::move(action);
}

Error set(const char* name, NodeHandle handle, const Recipe& recipe) {
  return call(name, [&](ProcessState& hip) {
    Node& node = hip.graphs.node(handle);
    change(hip, node, recipe(hip));
  });
}

Error set(const char* name, ExecutableHandle executable, NodeHandle handle, const Recipe& recipe) {
  return call(name, [&](ProcessState& hip) {
    Node& node = hip.graphs.node(executable, handle);
    Action action = recipe(hip);
    require(!copies_in_other_direction(node.action, action),
            "the kind of a copy cannot change in an executable graph");
    change(hip, node, std::move(action));
  });
}

template <class Result, class Read>
Error get(const char* name, NodeHandle handle, NodeType type, Result* result, const Read& read) {
  return call(name, [&](ProcessState& hip) {
    Node& node = hip.graphs.node(handle);
    require(node.action.type == type, "the node is of another type");
    require_pointers(result);
    *result = read(hip, node);
  });
}

Error get_event(const char* name, NodeHandle handle, NodeType type, EventHandle* event) {
  return get(name, handle, type, event,
             [](ProcessState&, const Node& node) { return node.action.event; });
}

KernelNode kernel_of(ProcessState& hip, Node& node) {
  auto& launch = std::get<LaunchRequest>(node.action.work);
  require(!launch.loaded.expired(), "the module of the node's kernel has been unloaded");
  node.argument_pointers.clear();
  for (const isa::Argument& argument : launch.kernel->info.arguments)
    node.argument_pointers.push_back(launch.arguments.data() + argument.offset);
  // A module's function stands for itself.
  const void* function = hip.registry.host_function_of(*launch.kernel);
  return {launch.shape.workgroup,
          nullptr,
          function != nullptr ? function : launch.kernel,
          launch.shape.grid,
          node.argument_pointers.data(),
          launch.shape.dynamic_lds_bytes};
}

}  // namespace

WAVECHECK_HIP_API Error hipGraphAddEmptyNode(NodeHandle* result, GraphHandle graph,
                                             const NodeHandle* after, size_t count) {
  return add(__func__, {result, graph, after, count}, [](ProcessState&) { return Action{}; });
}

WAVECHECK_HIP_API Error hipGraphAddKernelNode(NodeHandle* result, GraphHandle graph,
                                              const NodeHandle* after, size_t count,
                                              const KernelNode* parameters) {
  return add(__func__, {result, graph, after, count}, kernel(parameters));
}

WAVECHECK_HIP_API Error hipGraphKernelNodeSetParams(NodeHandle node, const KernelNode* parameters) {
  return set(__func__, node, kernel(parameters));
}

WAVECHECK_HIP_API Error hipGraphExecKernelNodeSetParams(ExecutableHandle executable,
                                                        NodeHandle node,
                                                        const KernelNode* parameters) {
  return set(__func__, executable, node, kernel(parameters));
}

WAVECHECK_HIP_API Error hipGraphKernelNodeGetParams(NodeHandle handle, KernelNode* result) {
  return get(__func__, handle, NodeType::kernel, result, kernel_of);
}

WAVECHECK_HIP_API Error hipGraphAddMemcpyNode(NodeHandle* result, GraphHandle graph,
                                              const NodeHandle* after, size_t count,
                                              const Memcpy3D* parameters) {
  return add(__func__, {result, graph, after, count}, copy(parameters));
}

WAVECHECK_HIP_API Error hipGraphMemcpyNodeSetParams(NodeHandle node, const Memcpy3D* parameters) {
  return set(__func__, node, copy(parameters));
}

WAVECHECK_HIP_API Error hipGraphExecMemcpyNodeSetParams(ExecutableHandle executable,
                                                        NodeHandle node,
                                                        const Memcpy3D* parameters) {
  return set(__func__, executable, node, copy(parameters));
}

WAVECHECK_HIP_API Error hipGraphMemcpyNodeGetParams(NodeHandle handle, Memcpy3D* result) {
  return get(__func__, handle, NodeType::copy, result, [](ProcessState&, const Node& node) {
    const auto& [to, from, extent, direction] = std::get<Copy>(node.action.work);
    return Memcpy3D{
        {nullptr, from.origin, from.memory}, {nullptr, to.origin, to.memory}, extent, direction};
  });
}

WAVECHECK_HIP_API Error hipGraphAddMemcpyNode1D(NodeHandle* result, GraphHandle graph,
                                                const NodeHandle* after, size_t count, Address to,
                                                Address from, size_t bytes, Direction direction) {
  return add(__func__, {result, graph, after, count}, copy(to, from, bytes, direction));
}

WAVECHECK_HIP_API Error hipGraphMemcpyNodeSetParams1D(NodeHandle node, Address to, Address from,
                                                      size_t bytes, Direction direction) {
  return set(__func__, node, copy(to, from, bytes, direction));
}

WAVECHECK_HIP_API Error hipGraphExecMemcpyNodeSetParams1D(ExecutableHandle executable,
                                                          NodeHandle node, Address to, Address from,
                                                          size_t bytes, Direction direction) {
  return set(__func__, executable, node, copy(to, from, bytes, direction));
}

WAVECHECK_HIP_API Error hipGraphAddMemcpyNodeToSymbol(NodeHandle* result, GraphHandle graph,
                                                      const NodeHandle* after, size_t count,
                                                      Address to, Address from, size_t bytes,
                                                      size_t offset, Direction direction) {
  return add(__func__, {result, graph, after, count},
             copy(checked_to_symbol, to, from, bytes, offset, direction));
}

WAVECHECK_HIP_API Error hipGraphMemcpyNodeSetParamsToSymbol(NodeHandle node, Address to,
                                                            Address from, size_t bytes,
                                                            size_t offset, Direction direction) {
  return set(__func__, node, copy(checked_to_symbol, to, from, bytes, offset, direction));
}

WAVECHECK_HIP_API Error hipGraphExecMemcpyNodeSetParamsToSymbol(ExecutableHandle executable,
                                                                NodeHandle node, Address to,
                                                                Address from, size_t bytes,
                                                                size_t offset,
                                                                Direction direction) {
  return set(__func__, executable, node,
             copy(checked_to_symbol, to, from, bytes, offset, direction));
}

WAVECHECK_HIP_API Error hipGraphAddMemcpyNodeFromSymbol(NodeHandle* result, GraphHandle graph,
                                                        const NodeHandle* after, size_t count,
                                                        Address to, Address from, size_t bytes,
                                                        size_t offset, Direction direction) {
  return add(__func__, {result, graph, after, count},
             copy(checked_from_symbol, to, from, bytes, offset, direction));
}

WAVECHECK_HIP_API Error hipGraphMemcpyNodeSetParamsFromSymbol(NodeHandle node, Address to,
                                                              Address from, size_t bytes,
                                                              size_t offset, Direction direction) {
  return set(__func__, node, copy(checked_from_symbol, to, from, bytes, offset, direction));
}

WAVECHECK_HIP_API Error hipGraphExecMemcpyNodeSetParamsFromSymbol(ExecutableHandle executable,
                                                                  NodeHandle node, Address to,
                                                                  Address from, size_t bytes,
                                                                  size_t offset,
                                                                  Direction direction) {
  return set(__func__, executable, node,
             copy(checked_from_symbol, to, from, bytes, offset, direction));
}

WAVECHECK_HIP_API Error hipGraphAddMemsetNode(NodeHandle* result, GraphHandle graph,
                                              const NodeHandle* after, size_t count,
                                              const FillNode* parameters) {
  return add(__func__, {result, graph, after, count}, fill(parameters));
}

WAVECHECK_HIP_API Error hipGraphMemsetNodeSetParams(NodeHandle node, const FillNode* parameters) {
  return set(__func__, node, fill(parameters));
}

WAVECHECK_HIP_API Error hipGraphExecMemsetNodeSetParams(ExecutableHandle executable,
                                                        NodeHandle node,
                                                        const FillNode* parameters) {
  return set(__func__, executable, node, fill(parameters));
}

WAVECHECK_HIP_API Error hipGraphMemsetNodeGetParams(NodeHandle handle, FillNode* result) {
  return get(__func__, handle, NodeType::fill, result, [](ProcessState&, const Node& node) {
    const auto& [rows, extent, value, element_bytes] = std::get<Fill>(node.action.work);
    return FillNode{rows.memory.start, element_bytes,           extent.height,
                    rows.memory.pitch, static_cast<u32>(value), extent.width};
  });
}

WAVECHECK_HIP_API Error hipGraphAddHostNode(NodeHandle* result, GraphHandle graph,
                                            const NodeHandle* after, size_t count,
                                            const HostNode* parameters) {
  return add(__func__, {result, graph, after, count}, host(parameters));
}

WAVECHECK_HIP_API Error hipGraphHostNodeSetParams(NodeHandle node, const HostNode* parameters) {
  return set(__func__, node, host(parameters));
}

WAVECHECK_HIP_API Error hipGraphExecHostNodeSetParams(ExecutableHandle executable, NodeHandle node,
                                                      const HostNode* parameters) {
  return set(__func__, executable, node, host(parameters));
}

WAVECHECK_HIP_API Error hipGraphHostNodeGetParams(NodeHandle handle, HostNode* result) {
  return get(__func__, handle, NodeType::host, result, [](ProcessState&, const Node& node) {
    const auto& work = std::get<HostCall>(node.action.work);
    return HostNode{work.function, work.data};
  });
}

WAVECHECK_HIP_API Error hipGraphAddChildGraphNode(NodeHandle* result, GraphHandle graph,
                                                  const NodeHandle* after, size_t count,
                                                  GraphHandle inner) {
  return add(__func__, {result, graph, after, count}, child(inner));
}

WAVECHECK_HIP_API Error hipGraphExecChildGraphNodeSetParams(ExecutableHandle executable,
                                                            NodeHandle node, GraphHandle inner) {
  return set(__func__, executable, node, child(inner));
}

WAVECHECK_HIP_API Error hipGraphAddEventRecordNode(NodeHandle* result, GraphHandle graph,
                                                   const NodeHandle* after, size_t count,
                                                   EventHandle event) {
  return add(__func__, {result, graph, after, count}, use_event(NodeType::record_event, event));
}

WAVECHECK_HIP_API Error hipGraphEventRecordNodeSetEvent(NodeHandle node, EventHandle event) {
  return set(__func__, node, use_event(NodeType::record_event, event));
}

WAVECHECK_HIP_API Error hipGraphExecEventRecordNodeSetEvent(ExecutableHandle executable,
                                                            NodeHandle node, EventHandle event) {
  return set(__func__, executable, node, use_event(NodeType::record_event, event));
}

WAVECHECK_HIP_API Error hipGraphEventRecordNodeGetEvent(NodeHandle node, EventHandle* event) {
  return get_event(__func__, node, NodeType::record_event, event);
}

WAVECHECK_HIP_API Error hipGraphAddEventWaitNode(NodeHandle* result, GraphHandle graph,
                                                 const NodeHandle* after, size_t count,
                                                 EventHandle event) {
  return add(__func__, {result, graph, after, count}, use_event(NodeType::wait_event, event));
}

WAVECHECK_HIP_API Error hipGraphEventWaitNodeSetEvent(NodeHandle node, EventHandle event) {
  return set(__func__, node, use_event(NodeType::wait_event, event));
}

WAVECHECK_HIP_API Error hipGraphExecEventWaitNodeSetEvent(ExecutableHandle executable,
                                                          NodeHandle node, EventHandle event) {
  return set(__func__, executable, node, use_event(NodeType::wait_event, event));
}

WAVECHECK_HIP_API Error hipGraphEventWaitNodeGetEvent(NodeHandle node, EventHandle* event) {
  return get_event(__func__, node, NodeType::wait_event, event);
}

WAVECHECK_HIP_API Error hipGraphAddMemAllocNode(NodeHandle* result, GraphHandle graph,
                                                const NodeHandle* after, size_t count,
                                                AllocationNode* parameters) {
  return add(__func__, {result, graph, after, count}, [=](ProcessState& hip) {
    require(at(parameters).bytes != 0 && parameters->pool.is_valid(),
            "the node's size or pool is not valid");
    const GraphMemory memory =
        hip.graphs.new_memory(static_cast<u32>(parameters->pool.location.id), parameters->bytes);
    // If it names any device that may access it, all may.
    hip.device().system().memory.set_access(*memory, hip.device().find(*memory)->device,
                                            parameters->access_count != 0 ? ~u64{0} : 0);
    parameters->address = *memory;
    return Action{.type = NodeType::allocate, .memory = memory};
  });
}

WAVECHECK_HIP_API Error hipGraphAddMemFreeNode(NodeHandle* result, GraphHandle graph,
                                               const NodeHandle* after, size_t count,
                                               Address address) {
  return add(__func__, {result, graph, after, count}, [=](ProcessState& hip) {
    return Action{.type = NodeType::free, .memory = hip.graphs.memory_to_free(address)};
  });
}

WAVECHECK_HIP_API Error hipGraphMemFreeNodeGetParams(NodeHandle handle, Address* result) {
  return get(__func__, handle, NodeType::free, result,
             [](ProcessState&, const Node& node) { return *node.action.memory; });
}

}  // namespace wavecheck::hip
