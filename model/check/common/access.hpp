// An access as findings hold it.
#pragma once

#include "model/finding/finding.hpp"
#include "model/memory/address_space.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

// `address` is an offset in LDS or scratch. In global memory, `allocation` may be null.
inline finding::Access access_at(wave::AccessKind kind, wave::Space space,
                                 const memory::Allocation* allocation, u64 address, u64 bytes) {
  using finding::AccessKind;
  using finding::Space;
  constexpr std::array kKinds{AccessKind::read, AccessKind::write, AccessKind::atomic};
  constexpr std::array kSpaces{Space::global, Space::lds, Space::scratch};
  finding::Access access{.kind = kKinds[static_cast<std::size_t>(kind)],
                         .space = kSpaces[static_cast<std::size_t>(space)],
                         .size = bytes};
  if (space != wave::Space::global) {
    // Offsets have 32 bits, so a small negative one arrives as a large number.
    access.offset = static_cast<i32>(address);
    return access;
  }
  access.address = address;
  if (allocation != nullptr) {
    access.buffer = allocation->name;
    access.offset = static_cast<i64>(address - allocation->address);
  }
  return access;
}

// For Sink::Fault::variety: mixes numbers into one.
inline u64 variety_of(std::initializer_list<u64> numbers, std::span<const u64> more = {}) {
  u64 key = 0;
  for (const u64 number : numbers) key = memory::Origins::key_of(key + 1, number);
  for (const u64 number : more) key = memory::Origins::key_of(key + 1, number);
  return key;
}

}  // namespace wavecheck::check
