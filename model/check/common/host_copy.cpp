#include "model/check/common/host_copy.hpp"

#include <fmt/core.h>

#include "model/check/common/access.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::check {

std::string place_text(const memory::Allocation& allocation, u64 offset) {
  return fmt::format("offset {} of {}", finding::with_commas(offset), allocation.name);
}

std::optional<CopyToHost> CopyToHost::of(const CheckerSetup& setup, const wave::HostAccess& source,
                                         const wave::HostAccess& destination) {
  const memory::Allocation* from = setup.memory.find(source.address);
  const memory::Allocation* to = setup.memory.find(destination.address);
  const bool stays_on_device = to != nullptr && to->shadow != nullptr && !to->is_on_host();
  if (from == nullptr || from->shadow == nullptr || from->is_on_host() || stays_on_device)
    return std::nullopt;
  const u64 begin = source.address - from->address;
  return CopyToHost{*from, *from->shadow, begin, begin + source.bytes, source.call};
}

finding::Access CopyToHost::access(u64 offset, u64 bytes) const {
  return access_at(wave::AccessKind::read, wave::Space::global, &from, from.address + offset,
                   bytes);
}

Sink::Remark CopyToHost::remark(const std::string& message, u64 offset, u64 bytes) const {
  return {.message = fmt::format("{} {}", call, message),
          .access = access(offset, bytes),
          .call = std::string(call)};
}

Sink::Remark shared_store(const wave::Site& site, const memory::Allocation& allocation,
                          u64 offset) {
  return {site.path(), "it is stored here, at " + place_text(allocation, offset),
          access_at(wave::AccessKind::write, wave::Space::global, &allocation,
                    allocation.address + offset, 0)};
}

}  // namespace wavecheck::check
