// How a finding describes an access that leaves a variable, a block or a mapping.
#pragma once

#include "model/check/common/sink.hpp"
#include "model/memory/parts.hpp"

namespace wavecheck::check {

// An access to an allocation with parts, and the part that it was meant for, if there is any.
struct PartStray {
  const memory::Allocation& allocation;
  const memory::Part* meant;
  wave::AccessKind access;
  u64 address;
  u64 bytes;

  [[nodiscard]] finding::Kind kind() const;
  [[nodiscard]] Sink::Description description() const;
};

}  // namespace wavecheck::check
