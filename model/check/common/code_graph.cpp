#include "model/check/common/code_graph.hpp"

namespace wavecheck::check {

CodeGraph::CodeGraph(std::span<const wave::Operation* const> operations) {
  std::unordered_map<const wave::Operation*, Index> indices(operations.size());
  for (const wave::Operation* operation : operations) {
    indices.emplace(operation, size());
    nodes_.push_back({operation});
  }
  for (Node& node : nodes_) {
    const std::array successors{node.operation->target, node.operation->next};
    node.is_exit = successors[0] == nullptr && successors[1] == nullptr;
    for (std::size_t i = 0; i < successors.size(); ++i) {
      if (successors[i] == nullptr) continue;
      if (const auto found = indices.find(successors[i]); found != indices.end())
        node.successors[i] = found->second;
      else
        node.is_exit = true;
    }
    if (node.is_exit) node.successors.fill(kNone);
  }
}

}  // namespace wavecheck::check
