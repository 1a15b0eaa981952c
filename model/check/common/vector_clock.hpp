// A vector clock with an entry for each stream.
#pragma once

#include <memory>
#include <utility>

#include "model/number/integers.hpp"

namespace wavecheck::check {

// Streams are numbered from 0 in the order of their creation. Each branch of a graph is one too.
using StreamId = u32;

// A clock never changes, and shares its memory with those that it was made from. So a copy is one
// pointer, and a join costs only as much as the two clocks differ, even with thousands of streams.
class VectorClock {
 public:
  VectorClock() = default;

  [[nodiscard]] u64 at(StreamId stream) const;
  // With that entry raised to `time`, if it is lower.
  [[nodiscard]] VectorClock with(StreamId stream, u64 time) const;
  // The greater of each pair of entries.
  [[nodiscard]] VectorClock joined(const VectorClock& other) const;
  // False may be the answer for equal clocks too.
  [[nodiscard]] bool is_copy_of(const VectorClock& other) const { return root_ == other.root_; }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  explicit VectorClock(Tree root) : root_(std::move(root)) {}
  static Tree with(const Tree& tree, StreamId stream, u64 time);
  static Tree joined(const Tree& a, const Tree& b);

  Tree root_;
};

}  // namespace wavecheck::check
