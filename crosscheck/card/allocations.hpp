// A recorded program's memory, and the part of it that one launch can reach.
#pragma once

#include <map>
#include <optional>

#include "crosscheck/card/runtime.hpp"
#include "model/saved/launch.hpp"

namespace wavecheck::card {

class Allocations {
 public:
  // It is named as the model would name it: "hipMalloc #3".
  void add(const char* call, memory::MemoryKind kind, u64 address, u64 size);
  // Mappings that touch are one buffer, since a tensor may span them.
  void add_mapping(u64 address, u64 size);
  void remove(u64 address, u64 size = 1);

  // Adds to the launch's buffers all that its arguments and those buffers point to, however
  // indirectly, and reads them. False if that would take more than so many bytes.
  bool read_reachable(const Runtime& runtime, saved::Launch& launch, u64 most_bytes) const;

 private:
  struct Entry {
    saved::Buffer buffer;  // without contents
    bool is_mapping = false;
  };

  [[nodiscard]] std::optional<saved::Buffer> buffer_at(u64 address) const;

  std::map<u64, Entry> entries_;
  u64 count_ = 0;
};

// Reads the launch's buffers again, for the blocks that it has changed.
void read_changes(const Runtime& runtime, saved::Launch& launch);

}  // namespace wavecheck::card
