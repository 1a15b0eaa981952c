#pragma once

#include <cstddef>

#include "model/number/integers.hpp"

namespace wavecheck::memory {

// Fills fresh memory with set bits, which are a NaN in fp64, fp32, fp16, bf16 and the OCP formats
// of 8 bits. So a program's own check of a result that nobody wrote fails, as it may on a card.
//
// Small blocks are simply written. Large ones become private mappings of one file of set bits, and
// cost only the pages that are touched. The process has a budget for each way, which a Poison uses
// until it is destroyed. Memory that fits neither budget stays zero.
class Poison {
 public:
  // With `has_own_pages`, `data` starts a page, and the rest of its last page is unused.
  Poison(std::byte* data, u64 size, bool has_own_pages);
  ~Poison();
  Poison(const Poison&) = delete;
  Poison& operator=(const Poison&) = delete;

  // If so, a page that is given back to the system reads as set bits again, and not as zeros.
  [[nodiscard]] bool is_mapped() const { return mappings_ != 0; }

 private:
  u64 written_bytes_ = 0;
  u64 mappings_ = 0;
};

}  // namespace wavecheck::memory
