#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/memory/memory_shadow.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {

// The definedness of a workgroup's registers, LDS and scratch. It is used again for the next one.
class WorkgroupShadow {
 public:
  // Gives each wave its shadow. Call it once for each launch, after the waves have LDS and scratch.
  void attach(std::span<Wave* const> waves);
  // Makes LDS and scratch undefined, for a new workgroup.
  void forget_memory(std::span<Wave* const> waves);

 private:
  struct OfWave {
    OfWave() {}  // NOLINT(modernize-use-equals-default): that would touch all of `registers`
    Shadow registers;
    std::unique_ptr<memory::MemoryShadow> scratch;
  };

  std::unique_ptr<memory::MemoryShadow> lds_;
  std::vector<std::unique_ptr<OfWave>> waves_;
};

}  // namespace wavecheck::wave
