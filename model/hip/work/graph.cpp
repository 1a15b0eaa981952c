#include "model/hip/work/graph.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "model/hip/call.hpp"
#include "model/hip/work/shared_event.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::hip {

Action action_of(Work work) {
  using enum NodeType;
  if (std::holds_alternative<AwaitValue>(work))
    throw Unsupported("waiting for a value in a graph is not modelled");
  const NodeType type = std::holds_alternative<LaunchRequest>(work) ? kernel
                        : std::holds_alternative<Copy>(work)        ? copy
                        : std::holds_alternative<Fill>(work)        ? fill
                        : std::holds_alternative<HostCall>(work)    ? host
                                                                    : empty;
  return {type, std::move(work)};
}

bool Graph::has_memory_nodes() const {
  return std::ranges::any_of(nodes,
                             [](const auto& node) { return node.second.action.is_of_memory(); });
}

Nodes Graph::sorted() const {
  std::unordered_map<NodeHandle, size_t> awaited;
  std::unordered_map<NodeHandle, Nodes> dependents;
  std::set<NodeHandle> ready;
  for (const auto& [handle, node] : nodes) {
    awaited[handle] = node.dependencies.size();
    if (node.dependencies.empty()) ready.insert(handle);
    for (const NodeHandle dependency : node.dependencies) dependents[dependency].push_back(handle);
  }
  Nodes order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const NodeHandle dependent : dependents[order.back()])
      if (--awaited[dependent] == 0) ready.insert(dependent);
  }
  if (order.size() != nodes.size())
    throw Failure{Error::invalid_value, "the graph's dependencies form a cycle"};
  return order;
}

GraphHandle Graphs::create() {
  return graphs_.try_emplace(GraphHandle{hip_.new_handle()}).first->first;
}

void Graphs::destroy(GraphHandle handle) {
  require(handle == GraphHandle{} || graphs_.contains(handle), Error::illegal_state,
          "the graph has been destroyed, or was never created");
  for (const auto& [node_handle, node] : graph(handle).nodes) owners_.erase(node_handle);
  graphs_.erase(handle);
}

Graph& Graphs::graph(GraphHandle handle) {
  return entry_of(graphs_, handle, Error::invalid_value,
                  "the graph has been destroyed, or was never created");
}

Graph& Graphs::owner_of(NodeHandle handle) {
  return graph(entry_of(owners_, handle, Error::invalid_value,
                        "the node has been destroyed, or was never created"));
}

NodeHandle Graphs::add(GraphHandle handle, Action action, Nodes dependencies) {
  Graph& owner = graph(handle);
  std::set<NodeHandle> seen;
  for (const NodeHandle dependency : dependencies)
    require(owner.nodes.contains(dependency) && seen.insert(dependency).second,
            "a dependency is no node of the graph, or is given twice");
  const NodeHandle added{hip_.new_handle()};
  owner.nodes[added] = {std::move(action), std::move(dependencies)};
  owners_[added] = handle;
  return added;
}

void Graphs::remove(NodeHandle handle) {
  Graph& owner = owner_of(handle);
  require(!owner.nodes.at(handle).action.is_of_memory(), Error::not_supported,
          "a node that allocates or frees cannot be destroyed");
  owner.nodes.erase(handle);
  owners_.erase(handle);
  for (auto& [other, node] : owner.nodes) std::erase(node.dependencies, handle);
}

ExecutableHandle Graphs::instantiate(GraphHandle handle, u64 flags) {
  Graph& source = graph(handle);
  require(!source.has_been_instantiated || !source.has_memory_nodes(), Error::not_supported,
          "a graph that allocates or frees can be instantiated only once");
  std::ignore = source.sorted();
  source.has_been_instantiated = true;
  const ExecutableHandle made{hip_.new_handle()};
  executables_[made] = {source, flags};
  return made;
}

void Graphs::destroy(ExecutableHandle handle) {
  executable(handle);
  executables_.erase(handle);
}

ExecutableGraph& Graphs::executable(ExecutableHandle handle) {
  return entry_of(executables_, handle, Error::invalid_value,
                  "the executable graph has been destroyed, or was never instantiated");
}

Node& Graphs::node(ExecutableHandle executable_handle, NodeHandle handle) {
  return entry_of(executable(executable_handle).graph.nodes, handle, Error::invalid_value,
                  "the node is not in the executable graph");
}

// Submits the nodes of one launch.
class Graphs::Launcher {
 public:
  Launcher(Graphs& graphs, std::vector<Timeline>& timelines)
      : graphs_(graphs), timelines_(timelines) {}

  // Returns `start`, and the ends of all branches.
  std::vector<Ticket> submit(const Graph& graph, const Ticket& start) {
    std::unordered_map<NodeHandle, Ticket> tickets;
    std::map<NodeHandle, Timeline> ends;
    for (const NodeHandle handle : graph.sorted()) {
      const Node& node = graph.nodes.at(handle);
      std::vector<Ticket> after;
      after.reserve(node.dependencies.size());
      for (const NodeHandle dependency : node.dependencies) after.push_back(tickets.at(dependency));
      if (after.empty()) after.push_back(start);
      // A node continues the timeline that one of its dependencies ends.
      const auto continued = std::ranges::find_if(
          node.dependencies, [&](NodeHandle dependency) { return ends.contains(dependency); });
      const Timeline timeline =
          continued != node.dependencies.end() ? ends.extract(*continued).mapped() : new_timeline();
      tickets[handle] = submit(node.enabled ? node.action : kNothing, timeline, std::move(after));
      ends[handle] = timeline;
    }
    std::vector<Ticket> last{start};
    for (const auto& [handle, timeline] : ends) last.push_back(tickets.at(handle));
    return last;
  }

  std::vector<GraphMemory> used_memory;

 private:
  inline static const Action& kNothing = *new Action;  // graphs are launched from destructors too

  Timeline new_timeline() {
    if (timelines_used_ == timelines_.size())
      timelines_.push_back({.kind = Timeline::Kind::branch, .key = graphs_.hip_.new_handle()});
    return timelines_[timelines_used_++];
  }

  Ticket submit(const Action& action, Timeline timeline, std::vector<Ticket> after) {
    ProcessState& hip = graphs_.hip_;
    if (action.type == NodeType::graph)
      return hip.queue.mark(timeline,
                            submit(*action.child, hip.queue.mark(timeline, std::move(after))));
    if (action.type == NodeType::allocate) {
      used_memory.push_back(graphs_.allocated_[*action.memory] = action.memory);
      return hip.queue.submit(timeline, Acquire{*action.memory}, std::move(after));
    }
    if (action.type == NodeType::free) {
      if (hip.buffers.contains(*action.memory)) {
        hip.forget_buffer(*action.memory);
        return hip.queue.submit(timeline, Release{*action.memory}, std::move(after));
      }
      used_memory.push_back(action.memory);
      graphs_.allocated_.erase(*action.memory);
      return hip.queue.submit(timeline, Release{*action.memory, true}, std::move(after));
    }
    const auto event = hip.events.find(action.event);
    if (event == hip.events.end()) return hip.queue.submit(timeline, action.work, std::move(after));
    if (action.type == NodeType::record_event) {
      event->second.frontier = {};
      const std::shared_ptr<SharedEvent>& shared = event->second.shared;
      return event->second.ticket = hip.queue.graph().submit(
                 timeline, shared ? shared->record() : nullptr, std::move(after));
    }
    after.push_back(hip.streams.latest_recording(event->second));
    return hip.queue.mark(timeline, std::move(after));
  }

  Graphs& graphs_;
  std::vector<Timeline>& timelines_;
  size_t timelines_used_ = 0;
};

void Graphs::launch(ExecutableHandle handle, Timeline timeline) {
  ExecutableGraph& launched = executable(handle);
  for (const auto& [node_handle, node] : launched.graph.nodes) {
    if (node.action.type == NodeType::allocate && allocated_.contains(*node.action.memory) &&
        (launched.flags & kAutoFreeOnLaunch) == 0)
      throw Failure{Error::invalid_value, "what the graph's last launch allocated is not freed"};
  }
  // The launches of one graph never overlap.
  const Ticket start = hip_.queue.mark(timeline, {launched.last_launch});
  Launcher launcher(*this, launched.timelines);
  std::vector<Ticket> ends = launcher.submit(launched.graph, start);
  Marker end;
  if (!launcher.used_memory.empty())
    end.keeps = std::make_shared<std::vector<GraphMemory>>(launcher.used_memory);
  launched.last_launch = hip_.queue.submit(timeline, std::move(end), std::move(ends));
}

GraphMemory Graphs::new_memory(u32 device, size_t bytes) {
  const Address address =
      hip_.device_at(device).allocate(runtime::MemoryKind::device, bytes, hip_.next_buffer_name());
  hip_.count_buffer();
  const GraphMemory memory(new Address(address), [this](const Address* freed) {
    // On a card the memory would be gone already, so this free races with nothing.
    hip_.device().discard(*freed);
    memories_.erase(*freed);
    with_free_node_.erase(*freed);
    delete freed;
  });
  memories_[address] = memory;
  return memory;
}

GraphMemory Graphs::memory_at(Address address) {
  return entry_of(memories_, address, Error::invalid_value, "no graph has allocated this memory")
      .lock();
}

GraphMemory Graphs::memory_to_free(Address address) {
  GraphMemory memory = memory_at(address);
  require(with_free_node_.insert(address).second, "the memory has a free node already");
  return memory;
}

GraphMemory Graphs::take_allocated(Address address) {
  const auto entry = allocated_.extract(address);
  return entry ? entry.mapped() : nullptr;
}

void Graphs::clear() {
  graphs_.clear();
  owners_.clear();
  executables_.clear();
  allocated_.clear();
}

}  // namespace wavecheck::hip
