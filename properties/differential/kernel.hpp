// A generated kernel as a tree of text, which can be printed and made smaller.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "properties/differential/values.hpp"

namespace wavecheck::differential {

// Every kernel has the same launch. It reads a pool of values for each scalar type, and writes to
// slots, each of which holds one value for every thread of the grid.
constexpr unsigned kThreads = 128;
constexpr unsigned kWorkgroups = 3;
constexpr unsigned kItems = kThreads * kWorkgroups;
constexpr unsigned kWidestType = 16;
constexpr unsigned kPoolBytes = 2 * kItems * kWidestType;
constexpr unsigned kSlotBytes = kItems * kWidestType;

// Lies `offset` places after the thread's own in the pool, or after the workgroup's.
struct Input {
  unsigned offset = 0;
  bool uniform = false;
};

struct Node {
  // `fixed` is what only its parent can hold, such as a function's body.
  enum class Kind { expression, condition, statements, steps, fixed };

  Kind kind = Kind::fixed;
  Type type;         // of an expression
  std::string text;  // each @ stands for the next child; a list has no text
  std::vector<Node> children;
  std::optional<Input> input;  // if the text reads one
};

struct Kernel {
  struct Declaration {
    std::string name, text;
  };

  std::vector<Declaration> declarations;
  std::vector<Type> slots;
  Node body;
};

// In the language of prelude/common.hpp.
std::string source_of(const Kernel& kernel, const std::string& name);

Node input_of(Type type, Input input);

// A line for each input of the kernel, with the bits that this thread of the grid reads.
std::string inputs_text(const Kernel& kernel, std::string_view pools, unsigned item);

// The well-defined kernels that lack one part of this one, ranked with the smallest first.
// Gives those from rank `first` on, and at most `count`.
std::vector<Kernel> reductions_of(const Kernel& kernel, std::size_t first, std::size_t count);

}  // namespace wavecheck::differential
