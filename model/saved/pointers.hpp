// The pointers among a launch's arguments, and the names by which users ask for a buffer.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/saved/launch.hpp"

namespace wavecheck::saved {

// Nothing says which words are pointers, so any aligned one that lies in a buffer counts as one.
template <class Visit>
void for_each_word(std::span<const std::byte> bytes, Visit visit) {
  for (std::size_t offset = 0; offset + sizeof(u64) <= bytes.size(); offset += sizeof(u64)) {
    u64 word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    visit(offset, word);
  }
}

// Where a user's offsets count from.
struct Anchor {
  std::string name;  // "arg1", "arg0+16" for a member of a struct, or the buffer's own
  const Buffer* buffer = nullptr;
  u64 address = 0;

  // "arg1 (hipMalloc #2)"
  [[nodiscard]] std::string text() const;
  // Throws std::invalid_argument unless these bytes lie in the buffer.
  [[nodiscard]] u64 address_of(i64 offset, u64 bytes) const;
};

// Those of the arguments, in order, and then one for each buffer.
std::vector<Anchor> anchors_of(const Launch& launch);
// Throws std::invalid_argument with the names that there are.
Anchor anchor_named(std::span<const Anchor> anchors, std::string_view name);
// The argument that points nearest below this address in its buffer, or else that buffer. Null if
// no buffer holds it.
const Anchor* anchor_for(std::span<const Anchor> anchors, u64 address);

}  // namespace wavecheck::saved
