#include "model/memory/address_space.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <stdexcept>

#include "model/memory/heap.hpp"
#include "model/memory/host_writes.hpp"
#include "model/memory/memory_shadow.hpp"
#include "model/memory/parts.hpp"

namespace wavecheck::memory {
namespace {

constexpr u64 kAlignment = 4096;
constexpr u64 kWidestGap = u64{16} << 30;  // an unsigned 32-bit index of floats stays within it
constexpr u64 kHostGuard = u64{16} << 20;
constexpr std::size_t kFreedRecords = 16384;
constexpr u64 kFreedHostBytes = u64{1} << 40;

// Each doubling of the count quarters the gap, so that all the gaps add up to less than the range.
u64 gap_for(std::size_t allocations) {
  u64 gap = kWidestGap;
  for (std::size_t limit = 4096; allocations >= limit && gap > kAlignment; limit *= 2) gap /= 4;
  return gap;
}

u64 end_of(const Allocation& allocation) { return allocation.address + allocation.size; }

bool at_host_address(MemoryKind kind) {
  return kind == MemoryKind::pinned || kind == MemoryKind::managed;
}

u64 distance(const Allocation& allocation, u64 address) {
  if (address < allocation.address) return allocation.address - address;
  return address < end_of(allocation) ? 0 : address - end_of(allocation) + 1;
}

// The entry with the last key that is not above `address`, or the end.
template <class Table>
auto at_or_before(Table& table, u64 address) {
  const auto after = table.upper_bound(address);
  return after == table.begin() ? table.end() : std::prev(after);
}

// Where the bytes at an address are in this process.
struct Place {
  std::byte* data = nullptr;
  const Storage* storage = nullptr;
  const Allocation* allocation = nullptr;
  MemoryShadow* shadow = nullptr;
  u64 offset = 0;

  void will_write(u64 bytes) const {
    if (storage != nullptr) storage->will_write(data, bytes);
  }

  void define(u64 bytes) const {
    if (shadow != nullptr) shadow->define_for_host(offset, bytes);
  }

  [[nodiscard]] bool is_plain(u64 bytes) const {
    return shadow == nullptr || shadow->is_plain(offset, offset + bytes);
  }
};

template <class Table>
Place place_of(const Table& table, const Heap& heap, u64 address) {
  if (const Allocation* block = Heap::spans(address) ? heap.find(address) : nullptr) {
    const u64 offset = address - block->address;
    return {block->data + offset, nullptr, block, block->shadow, offset};
  }
  const auto entry = at_or_before(table, address);
  if (entry == table.end() || !entry->second.allocation.holds(address, 1))
    return {.data = reinterpret_cast<std::byte*>(address)};  // NOLINT(performance-no-int-to-ptr)
  const Allocation& allocation = entry->second.allocation;
  const u64 offset = address - allocation.address;
  // The pages of a mapping are not the storage's own.
  const bool is_mapped =
      allocation.parts != nullptr && allocation.parts->kind == Parts::Kind::mappings;
  return {allocation.data + offset, is_mapped ? nullptr : entry->second.data.get(), &allocation,
          allocation.shadow, offset};
}

// An entry of the table with new storage, and a shadow if its kind has one, but no address yet.
template <class Entry>
Entry new_entry(MemoryKind kind, u64 size, std::string name, bool writable, bool tracks) {
  Entry entry;
  entry.data = std::make_shared<Storage>(size, at_host_address(kind) ? kHostGuard : 0);
  if (tracks &&
      (kind == MemoryKind::device || (kind == MemoryKind::managed && size <= kLargestPatterned)))
    entry.shadow = std::make_shared<MemoryShadow>(size);
  entry.allocation =
      Allocation{.size = size, .kind = kind, .name = std::move(name), .writable = writable};
  entry.allocation.data = entry.data->data();
  entry.allocation.shadow = entry.shadow.get();
  return entry;
}

}  // namespace

AddressSpace::AddressSpace(bool track_definedness)
    : track_definedness_(track_definedness), heap_(std::make_shared<Heap>(track_definedness)) {
  data_.end = Heap::kBegin;
}

// The first hole after the cursor with a gap on both sides; failing that, with narrower gaps.
u64 AddressSpace::place(Range& range, u64 size, u64 alignment) {
  alignment = std::max(alignment, kAlignment);
  for (u64 gap = gap_for(live_.size()); gap >= kAlignment; gap /= 4) {
    for (const u64 start : {range.cursor, range.begin}) {
      u64 hole = start;
      if (const auto before = at_or_before(live_, hole); before != live_.end())
        hole = std::max(hole, end_of(before->second.allocation));
      for (auto next = live_.upper_bound(start);; ++next) {
        const u64 address = (hole + gap + alignment - 1) & ~(alignment - 1);
        const bool last = next == live_.end() || next->first >= range.end;
        if (address + size + gap <= (last ? range.end : next->first)) {
          range.cursor = address + size;
          return address;
        }
        if (last) break;
        hole = end_of(next->second.allocation);
      }
    }
  }
  throw std::bad_alloc();
}

const Allocation& AddressSpace::allocate(MemoryKind kind, u64 size, std::string name,
                                         bool writable) {
  if (size >= kDeviceEnd - kDeviceBegin) throw std::bad_alloc();
  auto entry = new_entry<Entry>(kind, size, std::move(name), writable, track_definedness_);
  if (kind == MemoryKind::device) entry.data->poison(size);
  if (kind == MemoryKind::managed && entry.shadow) fill_with_pattern(entry.allocation);
  entry.allocation.address = at_host_address(kind)
                                 ? reinterpret_cast<u64>(entry.data->data())
                                 : place(kind == MemoryKind::code ? code_ : data_, size);
  return insert(std::move(entry));
}

const Allocation& AddressSpace::allocate_pages(u64 size, u64 alignment, std::string name) {
  if (std::max(size, alignment) >= kDeviceEnd - kDeviceBegin) throw std::bad_alloc();
  Entry entry;
  entry.data = std::make_shared<Storage>(size, kAlignment, Storage::Use::sparse);
  if (track_definedness_) entry.shadow = std::make_shared<MemoryShadow>(size, Storage::Use::sparse);
  entry.allocation = {.address = place(data_, size, alignment),
                      .size = size,
                      .name = std::move(name),
                      .data = entry.data->data(),
                      .shadow = entry.shadow.get()};
  return insert(std::move(entry));
}

const Allocation* AddressSpace::allocate_at(u64 address, MemoryKind kind, u64 size,
                                            std::string name, bool writable) {
  if (address >= Heap::kBegin || size > Heap::kBegin - address) return nullptr;
  const auto last = at_or_before(live_, address + std::max<u64>(size, 1) - 1);
  if (last != live_.end() && (last->first == address || end_of(last->second.allocation) > address))
    return nullptr;
  auto entry = new_entry<Entry>(kind, size, std::move(name), writable, track_definedness_);
  entry.allocation.address = address;
  // So that nothing comes to lie where a saved launch had a freed buffer, or a gap.
  if (address >= data_.begin) data_.cursor = std::max(data_.cursor, address + size);
  return &insert(std::move(entry));
}

const Allocation& AddressSpace::adopt(std::span<std::byte> data, std::string name,
                                      bool keeps_address) {
  constexpr u64 kKeptAlignment = 16;
  u64 address = reinterpret_cast<u64>(data.data());
  if (!keeps_address)
    address = place(data_, data.size() + kKeptAlignment) + address % kKeptAlignment;
  Entry entry;
  if (track_definedness_) entry.shadow = std::make_shared<MemoryShadow>(data.size());
  entry.allocation = {.address = address,
                      .size = data.size(),
                      .name = std::move(name),
                      .data = data.data(),
                      .shadow = entry.shadow.get()};
  return insert(std::move(entry));
}

void AddressSpace::rename(u64 address, std::string name) {
  live_.at(address).allocation.name = std::move(name);
}

Parts& AddressSpace::divide(u64 address, std::shared_ptr<Parts> parts) {
  Entry& entry = live_.at(address);
  entry.parts = std::move(parts);
  entry.allocation.parts = entry.parts.get();
  return *entry.parts;
}

void AddressSpace::set_access(u64 address, u32 device, u64 shared_with) {
  Allocation& allocation = live_.at(address).allocation;
  allocation.device = device;
  allocation.shared_with = shared_with;
}

void AddressSpace::export_to(u64 address, std::shared_ptr<std::byte> mapping) {
  Entry& entry = live_.at(address);
  entry.allocation.data = mapping.get();
  entry.allocation.shadow = nullptr;
  entry.allocation.is_exported = true;
  entry.exported = std::move(mapping);
  entry.data.reset();
  entry.shadow.reset();
}

const Allocation& AddressSpace::insert(Entry entry) {
  const u64 address = entry.allocation.address, size = entry.allocation.size;
  // Addresses are being used again if this overlaps what was freed.
  for (auto record = at_or_before(freed_, address + size);
       record != freed_.end() && end_of(record->second.allocation) >= address;
       record = at_or_before(freed_, address + size))
    forget_freed(record);
  return live_.emplace(address, std::move(entry)).first->second.allocation;
}

const Allocation* AddressSpace::register_host(std::byte* data, u64 size, std::string name,
                                              bool writable) {
  const auto address = reinterpret_cast<u64>(data);
  if (size == 0 || !is_program_memory(address) || size > kDeviceBegin - address) return nullptr;
  const auto last = at_or_before(live_, address + size - 1);
  if (last != live_.end() && end_of(last->second.allocation) > address) return nullptr;
  Entry entry{.allocation = {address, size, MemoryKind::registered, std::move(name), data, nullptr,
                             writable}};
  return &live_.emplace(address, std::move(entry)).first->second.allocation;
}

const Allocation& AddressSpace::split(u64 address, u64 offset, std::string name, bool writable) {
  Entry& head = live_.at(address);
  Entry tail = head;
  head.allocation.size = offset;
  tail.allocation.address += offset;
  tail.allocation.size -= offset;
  tail.allocation.name = std::move(name);
  tail.allocation.data += offset;
  if (track_definedness_ && writable) {
    tail.shadow = std::make_shared<MemoryShadow>(tail.allocation.size);
    tail.shadow->define_for_host(0, tail.allocation.size);
  } else {
    tail.shadow.reset();
  }
  tail.allocation.shadow = tail.shadow.get();
  tail.allocation.writable = writable;
  return live_.emplace(address + offset, std::move(tail)).first->second.allocation;
}

void AddressSpace::free(u64 address) {
  auto node = live_.extract(address);
  if (node.empty()) throw std::invalid_argument("no allocation starts at the address to free");
  Entry& entry = node.mapped();
  // Registered memory goes on living as the program's own.
  if (entry.allocation.kind == MemoryKind::registered) return;

  // A host address stays reserved as long as its record, or malloc might hand it out.
  if (at_host_address(entry.allocation.kind)) {
    entry.data->discard();
    freed_host_bytes_ += entry.allocation.size;
  } else {
    entry.data.reset();
  }
  entry.shadow.reset();
  entry.exported.reset();
  entry.parts.reset();
  entry.allocation.parts = nullptr;
  entry.allocation.data = nullptr;
  entry.allocation.shadow = nullptr;
  freed_.insert(std::move(node));
  freed_order_.push_back(address);

  while (freed_order_.size() > kFreedRecords || freed_host_bytes_ > kFreedHostBytes) {
    if (const auto oldest = freed_.find(freed_order_.front()); oldest != freed_.end())
      forget_freed(oldest);
    freed_order_.pop_front();
  }
}

void AddressSpace::forget_freed(Table::iterator record) {
  const Allocation& allocation = record->second.allocation;
  if (at_host_address(allocation.kind)) freed_host_bytes_ -= allocation.size;
  freed_.erase(record);
}

const Allocation* AddressSpace::find(u64 address) const {
  if (Heap::spans(address)) return heap_->find(address);
  const auto entry = at_or_before(live_, address);
  if (entry == live_.end()) return nullptr;
  const Allocation& allocation = entry->second.allocation;
  return address - allocation.address < allocation.size ? &allocation : nullptr;
}

const Allocation* AddressSpace::starting_at(u64 address) const {
  const auto entry = live_.find(address);
  return entry == live_.end() ? nullptr : &entry->second.allocation;
}

std::vector<const Allocation*> AddressSpace::starting_in(u64 begin, u64 end) const {
  std::vector<const Allocation*> found;
  for (auto entry = live_.lower_bound(begin); entry != live_.end() && entry->first < end; ++entry)
    found.push_back(&entry->second.allocation);
  return found;
}

AddressSpace::Neighbour AddressSpace::nearest(u64 address) const {
  if (Heap::spans(address)) return heap_->nearest(address);
  Neighbour best;
  u64 best_distance = ~u64{0};
  const auto consider = [&](const Table& table, Table::const_iterator entry) {
    if (entry == table.end()) return;
    const Allocation& allocation = entry->second.allocation;
    const u64 apart = distance(allocation, address);
    const bool on_host = !is_device_address(allocation.address);
    // The host's stack ends just below the device's range.
    if (on_host == is_device_address(address)) return;
    if (apart > (on_host ? kHostGuard : 2 * kWidestGap) || apart >= best_distance) return;
    best = {&allocation, &table == &freed_};
    best_distance = apart;
  };
  for (const Table* table : {&live_, &freed_}) {
    consider(*table, at_or_before(*table, address));
    consider(*table, table->upper_bound(address));
  }
  return best;
}

bool AddressSpace::is_program_memory(u64 address) const {
  if (address < kAlignment || is_device_address(address)) return false;
  const Allocation* neighbour = nearest(address).allocation;
  return neighbour == nullptr || !at_host_address(neighbour->kind);
}

bool AddressSpace::host_may_access(u64 address, u64 bytes, bool writes) const {
  if (bytes == 0) return true;
  const Allocation* allocation = find(address);
  if (allocation == nullptr) return is_program_memory(address) && bytes <= kDeviceBegin - address;
  // The host does write the device's constants, but cannot write its own.
  return allocation->holds(address, bytes) &&
         !(writes && allocation->kind == MemoryKind::registered && !allocation->writable);
}

void AddressSpace::copy(u64 destination, u64 source, u64 bytes) {
  if (bytes == 0) return;
  const Place to = place_of(live_, *heap_, destination);
  const Place from = place_of(live_, *heap_, source);
  const bool keeps_shadow = to.shadow != nullptr && !to.allocation->is_on_host();
  if (keeps_shadow && from.shadow != nullptr)
    notice_host_writes(*from.allocation, from.offset, bytes);
  if (to.storage != from.storage) to.will_write(bytes);
  std::memmove(to.data, from.data, bytes);
  if (!keeps_shadow || from.is_plain(bytes)) return to.define(bytes);
  // A copy of an output is an output too.
  to.shadow->note_store(from.shadow->writer());
  to.shadow->copy(to.offset, *from.shadow, from.offset, bytes, [&](u64 offset) {
    return origins_.intern(Origins::key_of(0, from.allocation->address), [&] {
      return History{History::Source::allocation, from.allocation->name, offset};
    });
  });
}

void AddressSpace::fill(u64 destination, std::span<const std::byte> pattern, u64 count) {
  const u64 bytes = pattern.size() * count;
  if (bytes == 0) return;
  const Place to = place_of(live_, *heap_, destination);
  const bool zeros = std::ranges::all_of(pattern, [](std::byte b) { return b == std::byte{0}; });
  if (zeros && to.storage != nullptr) {
    to.storage->zero(to.data, bytes);
  } else {
    to.will_write(bytes);
    std::memcpy(to.data, pattern.data(), pattern.size());
    // Doubles what is there, up to a piece that stays in the cache.
    const u64 longest = pattern.size() << 14;
    for (u64 done = pattern.size(); done < bytes;) {
      const u64 piece = std::min({done, longest, bytes - done});
      std::memcpy(to.data + done, to.data, piece);
      done += piece;
    }
  }
  to.define(bytes);
}

}  // namespace wavecheck::memory
