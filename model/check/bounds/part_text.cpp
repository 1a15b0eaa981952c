#include "model/check/bounds/part_text.hpp"

#include <fmt/core.h>

#include "model/check/bounds/access_text.hpp"
#include "model/check/common/access.hpp"

namespace wavecheck::check {
namespace {

using finding::bytes_text;
using memory::Part;
using memory::Parts;

std::string problem_of(const PartStray& stray) {
  const Part& part = *stray.meant;
  const Parts& parts = *stray.allocation.parts;
  const bool is_mapping = parts.kind == Parts::Kind::mappings;
  const std::string size = bytes_text(part.size);
  if (part.is_released)
    return fmt::format("had {} and has been {}", size, is_mapping ? "unmapped" : "released");
  if (is_mapping && parts.admit(stray.address, stray.bytes))
    return fmt::format("hipMemSetAccess has not let this GPU {}",
                       stray.access == wave::AccessKind::read ? "read" : "write");
  const Part* reached = parts.find_live(stray.address);
  if (reached == &part) reached = parts.find_live(part.end());
  return reached != nullptr && !is_mapping
             ? fmt::format("has {}; it reaches into {}", size, reached->name)
             : "has " + size;
}

}  // namespace

finding::Kind PartStray::kind() const {
  return meant != nullptr && meant->is_released && meant->holds(address, 1)
             ? finding::Kind::use_after_free
             : finding::Kind::out_of_bounds;
}

Sink::Description PartStray::description() const {
  finding::Access typed = access_at(access, wave::Space::global, &allocation, address, bytes);
  if (meant != nullptr) {
    typed.buffer = meant->name;
    typed.offset = static_cast<i64>(address - meant->address);
  }
  return {.message = fmt::format("{} at offset {} of {}, which {}", access_text(access, bytes),
                                 offset_text(typed.offset), typed.buffer,
                                 meant != nullptr ? problem_of(*this) : "has nothing mapped"),
          .access = typed};
}

}  // namespace wavecheck::check
