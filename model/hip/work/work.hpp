// What a stream can be asked to do, as plain data: it may be done at once, later, or many times
// from a graph.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "model/hip/abi.hpp"
#include "model/runtime/kernel.hpp"

namespace wavecheck::hip {

// Only its place in the order matters.
struct Marker {
  std::shared_ptr<const void> keeps;  // what the work before it must not outlive
};

struct LaunchRequest {
  const runtime::Kernel* kernel = nullptr;
  std::weak_ptr<const void> loaded;  // expires with the kernel
  runtime::LaunchShape shape;
  std::vector<std::byte> arguments;
  u32 device = 0;
};

struct Position {
  size_t x = 0, y = 0, z = 0;
};

// One side of a copy or a fill of several rows.
struct Rows {
  PitchedPointer memory;
  Position origin;

  [[nodiscard]] Address at(size_t y, size_t z) const {
    return memory.start + ((origin.z + z) * memory.height + origin.y + y) * memory.pitch + origin.x;
  }
};

struct Copy {
  Rows destination, source;
  Extent extent;
  Direction direction = Direction::inferred;
};

struct Fill {
  Rows destination;
  Extent extent;  // its width counts elements
  u64 value = 0;
  u32 element_bytes = 1;
};

// A stream-ordered allocation is there from this point on.
struct Acquire {
  Address address = 0;
};

struct Release {
  Address address = 0;
  bool stays = false;  // a graph's memory, which its next launch uses again
};

// One of the two functions is set.
struct HostCall {
  void (*function)(void*) = nullptr;
  void* data = nullptr;
  void (*callback)(StreamHandle, Error, void*) = nullptr;
  StreamHandle stream{};
};

struct AwaitValue {
  enum class Test : u32 { at_least, equal, any_bit_set, any_bit_clear };

  Address address = 0;
  u32 bytes = 0;
  u64 value = 0, mask = 0;
  Test test = Test::equal;
};

using Work =
    std::variant<Marker, LaunchRequest, Copy, Fill, Acquire, Release, HostCall, AwaitValue>;

}  // namespace wavecheck::hip
