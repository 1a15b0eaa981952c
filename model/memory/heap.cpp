#include "model/memory/heap.hpp"

#include <atomic>
#include <mutex>
#include <stdexcept>

#include "model/memory/memory_shadow.hpp"

namespace wavecheck::memory {
namespace {

constexpr u64 kHalfGap = Heap::kAlignment / 4;
constexpr u64 kMostRetiredBytes = u64{64} << 20;
constexpr std::size_t kFreedRecords = 1 << 18;

template <class Table>
auto* at_or_before(const Table& table, u64 address) {
  const auto after = table.upper_bound(address);
  return after == table.begin() ? nullptr : &std::prev(after)->second;
}

}  // namespace

u64 Heap::allocate(MemoryKind kind, u64 size, std::string name) {
  Block block{.data = std::make_shared<Storage>(size, 0)};
  if (track_definedness_ && kind == MemoryKind::device)
    block.shadow = std::make_shared<MemoryShadow>(size);
  const u64 stride = (size + 2 * kHalfGap + kAlignment - 1) / kAlignment * kAlignment;

  const std::scoped_lock lock(mutex_);
  if (stride > kDeviceEnd - cursor_) throw std::length_error("the heap's addresses have run out");
  const u64 address = cursor_;
  cursor_ += stride;
  live_bytes_ += size;
  block.allocation = {.address = address,
                      .size = size,
                      .kind = kind,
                      .name = std::move(name),
                      .data = block.data->data(),
                      .shadow = block.shadow.get()};
  live_.emplace(address, std::move(block));
  return address;
}

bool Heap::free(u64 address) {
  const std::scoped_lock lock(mutex_);
  Table::node_type node = live_.extract(address);
  if (node.empty()) return false;
  Allocation& allocation = node.mapped().allocation;
  const u64 size = allocation.size;
  freed_.emplace(address, Allocation{address, size, allocation.kind, std::move(allocation.name)});
  std::atomic_ref(allocation.size).store(0, std::memory_order_relaxed);
  live_bytes_ -= size;

  while (retired_bytes_ > kMostRetiredBytes) {
    Block& oldest = retired_[first_with_storage_++].mapped();
    oldest.data.reset();
    oldest.shadow.reset();
    retired_bytes_ -= retired_sizes_.front();
    retired_sizes_.pop_front();
  }
  retired_.push_back(std::move(node));
  retired_sizes_.push_back(size);
  retired_bytes_ += size;
  return true;
}

void Heap::release_freed() {
  retired_.clear();
  retired_sizes_.clear();
  first_with_storage_ = 0;
  retired_bytes_ = 0;
  while (freed_.size() > kFreedRecords) freed_.erase(freed_.begin());
}

u64 Heap::live_bytes() const {
  const std::shared_lock lock(mutex_);
  return live_bytes_;
}

const Allocation* Heap::find(u64 address) const {
  const std::shared_lock lock(mutex_);
  const Block* block = at_or_before(live_, address);
  return block != nullptr && block->allocation.holds(address, 1) ? &block->allocation : nullptr;
}

AddressSpace::Neighbour Heap::nearest(u64 address) const {
  const std::shared_lock lock(mutex_);
  // The end of a gap is nearer to the block after it.
  const Block* live = at_or_before(live_, address + kHalfGap);
  const Allocation* freed = at_or_before(freed_, address + kHalfGap);
  if (freed != nullptr && (live == nullptr || freed->address > live->allocation.address))
    return {freed, true};
  return {live != nullptr ? &live->allocation : nullptr};
}

}  // namespace wavecheck::memory
