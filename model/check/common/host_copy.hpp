#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/check/common/setup.hpp"
#include "model/memory/memory_shadow.hpp"

namespace wavecheck::check {

// "offset 4,096 of hipMalloc #2"
std::string place_text(const memory::Allocation& allocation, u64 offset);

// A copy that hands bytes with a shadow to the host.
struct CopyToHost {
  const memory::Allocation& from;
  const memory::MemoryShadow& shadow;
  u64 begin, end;  // offsets in both
  std::string_view call;

  // Takes the arguments of Observer::host_copy. Empty for any other copy.
  static std::optional<CopyToHost> of(const CheckerSetup& setup, const wave::HostAccess& source,
                                      const wave::HostAccess& destination);

  [[nodiscard]] finding::Access access(u64 offset, u64 bytes) const;
  // A note at the call. The message follows the call's name.
  [[nodiscard]] Sink::Remark remark(const std::string& message, u64 offset, u64 bytes) const;
};

// A note at a store to memory that the host shares.
Sink::Remark shared_store(const wave::Site& site, const memory::Allocation& allocation, u64 offset);

}  // namespace wavecheck::check
