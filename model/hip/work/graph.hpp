// Graphs of work, and how one is launched.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/hip/work/queue.hpp"
#include "model/hip/work/work.hpp"

namespace wavecheck::hip {

// hipGraphNodeType
enum class NodeType : int {
  kernel = 0,
  copy = 1,
  fill = 2,
  host = 3,
  graph = 4,
  empty = 5,
  wait_event = 6,
  record_event = 7,
  allocate = 10,
  free = 11,
};

struct Graph;
using Nodes = std::vector<NodeHandle>;

// What a node allocates keeps its address over all launches, so it is freed with its last user.
using GraphMemory = std::shared_ptr<const Address>;

// What a node does. Its type says which of the other members counts.
struct Action {
  NodeType type = NodeType::empty;
  Work work;
  std::shared_ptr<const Graph> child;
  EventHandle event{};
  GraphMemory memory;

  [[nodiscard]] bool is_of_memory() const { return memory != nullptr; }
};

// For work that has a type of node.
Action action_of(Work work);

struct Node {
  Action action;
  Nodes dependencies;
  NodeHandle original{};  // of a node in a clone
  bool enabled = true;
  std::vector<void*> argument_pointers;  // lent to the program
};

struct Graph {
  std::map<NodeHandle, Node> nodes;  // in the order of their making
  bool has_been_instantiated = false;

  // Whether it allocates or frees. Its memory then has one address, so it cannot be copied.
  [[nodiscard]] bool has_memory_nodes() const;
  // Each node after its dependencies. Fails if they form a cycle.
  [[nodiscard]] Nodes sorted() const;
};

struct ExecutableGraph {
  Graph graph;  // a copy, with the same handles
  u64 flags = 0;
  std::vector<Timeline> timelines;
  Ticket last_launch;
};

constexpr u64 kAutoFreeOnLaunch = 1;

// A handle that is none of these fails with hipErrorInvalidValue.
class Graphs {
 public:
  explicit Graphs(ProcessState& hip) : hip_(hip) {}

  GraphHandle create();
  void destroy(GraphHandle handle);
  Graph& graph(GraphHandle handle);
  Graph& owner_of(NodeHandle handle);
  Node& node(NodeHandle handle) { return owner_of(handle).nodes.at(handle); }
  NodeHandle add(GraphHandle handle, Action action, Nodes dependencies);
  void remove(NodeHandle handle);

  ExecutableHandle instantiate(GraphHandle handle, u64 flags);
  void destroy(ExecutableHandle handle);
  ExecutableGraph& executable(ExecutableHandle handle);
  Node& node(ExecutableHandle executable_handle, NodeHandle handle);
  // Branches get timelines of their own, so the race checker sees a missing dependency.
  void launch(ExecutableHandle handle, Timeline timeline);

  GraphMemory new_memory(u32 device, size_t bytes);
  GraphMemory memory_at(Address address);
  // The same for a new free node, of which an allocation can have only one.
  GraphMemory memory_to_free(Address address);
  // Ends an allocation that a launch has made and not freed; null if there is none.
  GraphMemory take_allocated(Address address);

  void clear();

 private:
  class Launcher;

  ProcessState& hip_;
  std::unordered_map<GraphHandle, Graph> graphs_;
  std::unordered_map<NodeHandle, GraphHandle> owners_;
  std::unordered_map<ExecutableHandle, ExecutableGraph> executables_;
  std::unordered_map<Address, std::weak_ptr<const Address>> memories_;
  std::unordered_map<Address, GraphMemory> allocated_;
  std::unordered_set<Address> with_free_node_;
};

}  // namespace wavecheck::hip
