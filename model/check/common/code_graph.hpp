// The control flow among instructions that were translated together.
//
// Checkers of a wave's own timing walk it forward from each instruction that starts something.
// Where no path leads to a fault they ask for no events, so code that a compiler has made safe
// runs at full speed. Where one does, they follow the waves to see whether any takes it.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

class CodeGraph {
 public:
  using Index = u32;
  // A distance may be in one of three phases, which it counts in multiples of this.
  static constexpr u32 kPhase = 1U << 24;

  explicit CodeGraph(std::span<const wave::Operation* const> operations);

  [[nodiscard]] Index size() const { return static_cast<Index>(nodes_.size()); }
  [[nodiscard]] const wave::Operation& operator[](Index at) const { return *nodes_[at].operation; }
  // It may go on where walks cannot follow: to a computed address, or to code translated earlier.
  [[nodiscard]] bool is_exit(Index at) const { return nodes_[at].is_exit; }

  template <class Visit>
  void for_each_successor(Index at, Visit visit) const {
    for (const Index successor : nodes_[at].successors)
      if (successor != kNone) visit(successor);
  }

  // Calls `visit(index, distance)` for what follows `start`, at first with distance 0. It gives the
  // distance for that instruction's successors, or nothing to end the path. An instruction is
  // visited again only at a smaller distance, or in another phase. Returns those visited, until the
  // next walk.
  template <class Visit>
  const std::vector<Index>& walk(Index start, Visit visit) {
    for (const Index at : visited_) nodes_[at].nearest = kUnvisited;
    visited_.clear();
    push_successors(start, 0);
    while (!open_.empty()) {
      const auto [at, distance] = open_.back();
      open_.pop_back();
      Distances& nearest = nodes_[at].nearest;
      if (distance >= nearest[distance / kPhase]) continue;
      if (nearest == kUnvisited) visited_.push_back(at);
      nearest[distance / kPhase] = distance;
      if (const std::optional<u32> further = visit(at, distance)) push_successors(at, *further);
    }
    return visited_;
  }

 private:
  using Distances = std::array<u32, 3>;  // one for each phase
  static constexpr u32 kNone = ~0U;
  static constexpr Distances kUnvisited{kNone, kNone, kNone};

  struct Node {
    const wave::Operation* operation;
    std::array<Index, 2> successors{kNone, kNone};
    Distances nearest = kUnvisited;
    bool is_exit = false;
  };

  void push_successors(Index at, u32 distance) {
    for_each_successor(at, [&](Index successor) { open_.emplace_back(successor, distance); });
  }

  std::vector<Node> nodes_;
  std::vector<Index> visited_;
  std::vector<std::pair<Index, u32>> open_;
};

// An observer that makes its notes while it surveys, for the few instructions that need one.
template <class Note>
class Surveyor : public wave::Observer {
 public:
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    auto entry = notes_.extract(&operation);
    return entry ? std::move(entry.mapped()) : nullptr;
  }

 protected:
  // Made at the first call.
  Note& note_for(const CodeGraph& code, CodeGraph::Index at) {
    std::unique_ptr<Note>& note = notes_[&code[at]];
    if (!note) {
      note = std::make_unique<Note>();
      note->before = true;
      note->is_exit = code.is_exit(at);
    }
    return *note;
  }

 private:
  std::unordered_map<const wave::Operation*, std::unique_ptr<Note>> notes_;
};

}  // namespace wavecheck::check
