#pragma once

#include <cstdint>
#include <string_view>

#include "model/finding/kind.hpp"

namespace wavecheck::check {

// Which kinds of fault to look for.
class Selection {
 public:
  static Selection none() { return {}; }
  static Selection all();
  // All but the kinds that are checked on request.
  static Selection by_default();
  // "default", "all", "none" or "KIND,KIND", where "default" may stand for a KIND. An unknown kind
  // throws std::invalid_argument.
  static Selection parse(std::string_view text);

  [[nodiscard]] bool contains(finding::Kind kind) const { return (kinds_ & bit(kind)) != 0; }
  // Whether any of the kinds needs device memory to have a shadow.
  [[nodiscard]] bool needs_shadow() const;
  bool operator==(const Selection&) const = default;

 private:
  static std::uint32_t bit(finding::Kind kind) { return 1U << static_cast<unsigned>(kind); }

  std::uint32_t kinds_ = 0;
};

}  // namespace wavecheck::check
