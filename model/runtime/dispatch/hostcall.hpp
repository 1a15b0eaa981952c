#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/memory/address_space.hpp"
#include "model/runtime/dispatch/memory_service.hpp"
#include "model/wave/interface/heap_requests.hpp"

namespace wavecheck::runtime {

// The host's side of the protocol by which the ROCm device libraries print and allocate. A wave
// takes a packet from a free stack, fills in eight words for each lane, pushes it on a ready stack,
// and sleeps until the packet's flag is cleared.
class Hostcall : public wave::HeapRequests {
 public:
  using Print = std::function<void(bool to_stderr, std::string_view text)>;

  Hostcall(memory::AddressSpace& memory, MemoryService& memory_service, Print print);

  // Of the buffer, which the first call allocates.
  u64 address();
  // Answers the packets that are ready. Any thread may call it. Throws Unsupported for a service
  // other than those two.
  void serve();
  // Takes back the packets of waves that were stopped.
  void reset();

  std::vector<Freed> before_atomic(u64 address, u64 operand, u32 lane) override;

 private:
  struct Buffer;

  [[nodiscard]] Buffer& buffer() const;
  void receive_printf(std::span<u64, 8> slot);
  void receive_memory_request(std::span<u64, 8> slot);

  memory::AddressSpace& memory_;
  MemoryService& memory_service_;
  Print print_;
  const memory::Allocation* allocation_ = nullptr;
  std::mutex mutex_;
  std::unordered_map<u64, std::vector<u64>> unfinished_messages_;
  u64 next_message_ = 0;
};

}  // namespace wavecheck::runtime
