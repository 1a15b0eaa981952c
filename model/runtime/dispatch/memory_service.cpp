#include "model/runtime/dispatch/memory_service.hpp"

#include <fmt/core.h>

#include <new>
#include <stdexcept>
#include <utility>

#include "model/memory/heap.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::runtime {
namespace {

using memory::Heap;
using memory::MemoryKind;
using memory::Slab;

constexpr u64 kLibraryStateBytes = 128 << 10;

}  // namespace

u64 MemoryService::library_state() {
  if (library_state_ == 0)
    library_state_ =
        memory_.allocate(MemoryKind::runtime, kLibraryStateBytes, "malloc's own state").address;
  return library_state_;
}

u64 MemoryService::serve(const Request& request) {
  if (request.address == 0) return allocate(request);
  free(request);
  return 0;
}

u64 MemoryService::allocate(const Request& request) {
  Heap& heap = memory_.heap();
  if (request.bytes == 0 || request.bytes > capacity_ - heap.live_bytes()) return 0;
  try {
    // It is the library's own until its blocks are told apart: see Heap::slab_at.
    if (!request.is_from_cc && request.bytes == Slab::kBytes)
      return heap.allocate(MemoryKind::runtime, Slab::kBytes,
                           fmt::format("device malloc's slab #{}", ++slabs_));
    return heap.allocate(MemoryKind::device, request.bytes,
                         fmt::format("device malloc #{}", ++blocks_));
  } catch (const std::bad_alloc&) {
    return 0;
  } catch (const std::length_error&) {
    throw Unsupported("kernels have allocated over 8 million blocks, or 16 TiB, in all");
  }
}

const memory::Allocation* MemoryService::before_atomic_in_slab(u64 address, u64 operand) {
  Heap& heap = memory_.heap();
  const u64 offset = address % Slab::kBytes;
  if (offset >= Slab::kLargestHeader) return nullptr;
  const std::optional<Slab> slab = heap.slab_at(address);
  const std::optional<u64> start = slab ? slab->block_freed_by(offset, operand) : std::nullopt;
  if (!start) return nullptr;
  const u64 freed = address - offset + *start;
  const memory::Allocation* block = heap.find(freed);
  free({.address = freed});
  return block;
}

void MemoryService::free(const Request& request) {
  if (memory_.heap().free(request.address) || bad_free_) return;
  const auto [nearest, is_freed] = memory_.nearest(request.address);
  const bool is_inside = nearest != nullptr && nearest->holds(request.address, 1);
  // cc's free reads the block first, so this is an out-of-bounds or use-after-free at its line.
  if (request.is_from_cc && (!is_inside || is_freed)) return;
  if (!is_inside)
    bad_free_ = fmt::format("{:#x}, where no block starts", request.address);
  else if (is_freed)
    bad_free_ = nearest->name + ", which has been freed already";
  else if (Heap::spans(request.address))
    bad_free_ = fmt::format("a pointer into {}, not to its start", nearest->name);
  else
    bad_free_ = nearest->name + ", which no kernel allocated";
}

std::optional<std::string> MemoryService::end_launch() {
  memory_.heap().release_freed();
  return std::exchange(bad_free_, std::nullopt);
}

}  // namespace wavecheck::runtime
