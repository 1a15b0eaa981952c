// The objects of hipMemCreate, hipMemAddressReserve and hipMemMap.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "model/hip/abi.hpp"

namespace wavecheck::memory {
class Backing;
}

namespace wavecheck::hip {

enum class BackingHandle : u64 {};

// hipMemAllocationProp, whose members have changed places.
struct BackingProperties {
  std::array<int, 8> words;
};

struct VirtualMemory {
  struct Physical {
    std::shared_ptr<memory::Backing> backing;
    BackingProperties properties;
    u64 references = 1;  // to the handle; the memory stays until it is unmapped too
    std::vector<u64> allocated_at;
  };

  std::map<BackingHandle, Physical> physical;
  std::set<Address> reservations;
  std::map<Address, BackingHandle> mappings;
};

}  // namespace wavecheck::hip
