#include "model/memory/heap.hpp"

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "model/memory/memory_shadow.hpp"

namespace wavecheck::memory {
namespace {

constexpr u64 kHalfGap = Heap::kAlignment / 4;
constexpr u64 kQuarantineBytes = u64{16} << 20;
constexpr u64 kBlockOverhead = 512;  // of the host's memory, for its storage and shadow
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
  const Allocation& allocation = node.mapped().allocation;
  freed_.emplace(address, Allocation{address, allocation.size, allocation.kind, allocation.name});
  if (address % kAlignment == 0)
    live_bytes_ -= slabs_.erase(address) != 0 ? Slab::kBytes : allocation.size;
  retire(std::move(node));
  return true;
}

void Heap::retire(Table::node_type node) {
  Block& block = node.mapped();
  std::atomic_ref(block.allocation.freed).store(true, std::memory_order_relaxed);
  quarantine_->storage.push_back(std::move(block.data));
  quarantine_->storage.push_back(std::move(block.shadow));
  quarantine_->bytes += block.allocation.size + kBlockOverhead;
  retired_.push_back(std::move(node));
  if (quarantine_->bytes >= kQuarantineBytes) begin_quarantine();
}

void Heap::begin_quarantine() {
  earlier_quarantines_.push_back(quarantine_);
  const auto next = std::make_shared<Quarantine>();
  std::exchange(quarantine_, next)->next = next;
}

std::shared_ptr<const void> Heap::pin() const {
  const std::shared_lock lock(mutex_);
  return quarantine_;
}

std::optional<Slab> Heap::slab_at(u64 address) {
  const u64 start = address / kAlignment * kAlignment;
  const std::scoped_lock lock(mutex_);
  if (const auto known = slabs_.find(start); known != slabs_.end()) return known->second.slab;
  const auto whole = live_.find(start);
  if (whole == live_.end() || whole->second.allocation.size != Slab::kBytes) return std::nullopt;
  const std::optional<Slab> slab = Slab::recognise(whole->second.allocation.data);
  if (!slab) return std::nullopt;
  Block header = whole->second;
  header.allocation.size = slab->header_bytes();
  slabs_.emplace(start, DividedSlab{*slab, header.data, header.allocation.name});
  retire(live_.extract(whole));
  live_.emplace(start, std::move(header));
  return slab;
}

void Heap::release_freed() {
  retired_.clear();
  // An idle worker may still hold a pin.
  for (const std::weak_ptr<Quarantine>& earlier : std::exchange(earlier_quarantines_, {}))
    if (const std::shared_ptr<Quarantine> pinned = earlier.lock()) *pinned = {};
  if (quarantine_->bytes != 0 || quarantine_.use_count() > 1)
    *std::exchange(quarantine_, std::make_shared<Quarantine>()) = {};
  while (freed_.size() > kFreedRecords) freed_.erase(freed_.begin());
}

u64 Heap::live_bytes() const {
  const std::shared_lock lock(mutex_);
  return live_bytes_;
}

const Allocation* Heap::find_live(u64 address) const {
  const Block* block = at_or_before(live_, address);
  return block != nullptr && block->allocation.holds(address, 1) ? &block->allocation : nullptr;
}

const Allocation* Heap::find(u64 address) const {
  {
    const std::shared_lock lock(mutex_);
    if (const Allocation* found = find_live(address); found != nullptr || slabs_.empty())
      return found;
  }
  const std::scoped_lock lock(mutex_);
  const Allocation* found = find_live(address);
  return found != nullptr ? found : add_small_block(address);
}

const Allocation* Heap::add_small_block(u64 address) const {
  const auto found = slabs_.find(address / kAlignment * kAlignment);
  if (found == slabs_.end()) return nullptr;
  const auto& [slab, data, name] = found->second;
  const std::optional<u64> offset = slab.used_block_at(address % kAlignment);
  if (!offset) return nullptr;
  Block block{.data = data};
  if (track_definedness_) block.shadow = std::make_shared<MemoryShadow>(slab.block_bytes());
  const u64 start = found->first + *offset;
  block.allocation = {.address = start,
                      .size = slab.block_bytes(),
                      .name = "the block at offset " + std::to_string(*offset) + " of " + name,
                      .data = data->data() + *offset,
                      .shadow = block.shadow.get()};
  freed_.erase(start);
  return &live_.emplace(start, std::move(block)).first->second.allocation;
}

AddressSpace::Neighbour Heap::nearest(u64 address) const {
  const std::shared_lock lock(mutex_);
  // The end of a gap is nearer to the block after it. A slab has no gaps.
  const u64 reach = slabs_.contains(address / kAlignment * kAlignment) ? 0 : kHalfGap;
  const Block* live = at_or_before(live_, address + reach);
  const Allocation* freed = at_or_before(freed_, address + reach);
  if (freed != nullptr && (live == nullptr || freed->address > live->allocation.address))
    return {freed, true};
  return {live != nullptr ? &live->allocation : nullptr};
}

}  // namespace wavecheck::memory
