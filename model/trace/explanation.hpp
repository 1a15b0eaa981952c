// The answer of `wavecheck why`: a slice as a tree of source lines.
#pragma once

#include <span>
#include <string>

#include "model/saved/pointers.hpp"
#include "model/trace/inquiry.hpp"

namespace wavecheck::trace {

struct Detail {
  u32 depth = 12;  // in lines of the source
  u32 values = 4;  // of each kind on one line
  bool stacks = false;
};

// Offsets in the anchor's buffer count from the anchor.
std::string explain(const Inquiry& inquiry, const saved::Anchor& anchor, const Detail& detail);

}  // namespace wavecheck::trace
