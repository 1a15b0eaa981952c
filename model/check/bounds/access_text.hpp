// Pieces of the messages about bounds.
#pragma once

#include <fmt/core.h>

#include <string>

#include "model/finding/text.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

inline std::string access_text(wave::AccessKind kind, u64 bytes) {
  const char* verb = kind == wave::AccessKind::read    ? "read"
                     : kind == wave::AccessKind::write ? "write"
                                                       : "atomic update";
  return fmt::format("{} of {}", verb, finding::bytes_text(bytes));
}

inline std::string offset_text(i64 offset) {
  const auto bits = static_cast<u64>(offset);
  return offset < 0 ? "-" + finding::with_commas(-bits) : finding::with_commas(bits);
}

}  // namespace wavecheck::check
