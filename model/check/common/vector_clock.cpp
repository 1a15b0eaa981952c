#include "model/check/common/vector_clock.hpp"

#include <algorithm>
#include <array>

namespace wavecheck::check {

// The root of a tree holds its entry 0. Entry n is entry (n - 1) / 2 of the child (n - 1) % 2.
struct VectorClock::Node {
  u64 time = 0;
  std::array<Tree, 2> children;

  bool operator==(const Node&) const = default;
};

u64 VectorClock::at(StreamId stream) const {
  const Node* node = root_.get();
  for (; node != nullptr && stream != 0; stream = (stream - 1) / 2)
    node = node->children[(stream - 1) % 2].get();
  return node != nullptr ? node->time : 0;
}

VectorClock VectorClock::with(StreamId stream, u64 time) const {
  return at(stream) >= time ? *this : VectorClock(with(root_, stream, time));
}

VectorClock VectorClock::joined(const VectorClock& other) const {
  return VectorClock(joined(root_, other.root_));
}

VectorClock::Tree VectorClock::with(const Tree& tree, StreamId stream, u64 time) {
  auto node = tree ? std::make_shared<Node>(*tree) : std::make_shared<Node>();
  if (stream == 0) {
    node->time = time;
  } else {
    Tree& child = node->children[(stream - 1) % 2];
    child = with(child, (stream - 1) / 2, time);
  }
  return node;
}

VectorClock::Tree VectorClock::joined(const Tree& a, const Tree& b) {
  if (!a || a == b) return b;
  if (!b) return a;
  Node both{std::max(a->time, b->time),
            {joined(a->children[0], b->children[0]), joined(a->children[1], b->children[1])}};
  if (both == *b) return b;
  return both == *a ? a : std::make_shared<Node>(std::move(both));
}

}  // namespace wavecheck::check
