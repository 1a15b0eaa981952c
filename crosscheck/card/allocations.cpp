#include "crosscheck/card/allocations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "model/saved/launch_file.hpp"
#include "model/saved/pointers.hpp"

namespace wavecheck::card {

using saved::Buffer;

void Allocations::add(const char* call, memory::MemoryKind kind, u64 address, u64 size) {
  if (size != 0) entries_[address] = {{fmt::format("{} #{}", call, ++count_), kind, address, size}};
}

void Allocations::add_mapping(u64 address, u64 size) {
  add("hipMemMap", memory::MemoryKind::device, address, size);
  if (size != 0) entries_[address].is_mapping = true;
}

void Allocations::remove(u64 address, u64 size) {
  entries_.erase(entries_.lower_bound(address), entries_.lower_bound(address + size));
}

std::optional<Buffer> Allocations::buffer_at(u64 address) const {
  auto entry = entries_.upper_bound(address);
  if (entry == entries_.begin()) return std::nullopt;
  --entry;
  if (!entry->second.buffer.holds(address)) return std::nullopt;
  const auto joins_next = [&](auto first) {
    const auto next = std::next(first);
    return next != entries_.end() && first->second.is_mapping && next->second.is_mapping &&
           first->first + first->second.buffer.size == next->first;
  };
  while (entry != entries_.begin() && joins_next(std::prev(entry))) --entry;
  Buffer buffer = entry->second.buffer;
  while (joins_next(entry)) buffer.size += (++entry)->second.buffer.size;
  return buffer;
}

bool Allocations::read_reachable(const Runtime& runtime, saved::Launch& launch,
                                 u64 most_bytes) const {
  std::map<u64, Buffer> reached;
  std::deque<Buffer*> unread;
  const auto add = [&](const Buffer& buffer) {
    if (const auto [entry, is_new] = reached.try_emplace(buffer.address, buffer); is_new)
      unread.push_back(&entry->second);
  };
  const u64 lowest = entries_.empty() ? 0 : entries_.begin()->first;
  const auto follow = [&](u64, u64 word) {
    if (word < lowest || word >= memory::kDeviceEnd) return;
    if (const std::optional<Buffer> buffer = buffer_at(word)) add(*buffer);
  };
  for (const Buffer& variable : launch.buffers) add(variable);
  saved::for_each_word(launch.arguments, follow);

  u64 bytes = 0, blocks = 0;
  for (; !unread.empty(); unread.pop_front()) {
    Buffer& buffer = *unread.front();
    blocks += saved::blocks_in(buffer.size);
    // A file holds each block twice at the most.
    if (blocks > saved::kMostBlocks / 2) return false;
    runtime.read_blocks(buffer.address, buffer.size,
                        [&](u64 index, std::span<const std::byte> data) {
                          const saved::Block& block = buffer.before[index] = saved::Block::of(data);
                          saved::for_each_word(block.bytes, follow);
                          follow(0, block.word);
                          return (bytes += block.bytes.size()) <= most_bytes;
                        });
    if (bytes > most_bytes) return false;
  }
  launch.buffers.clear();
  for (auto& [address, buffer] : reached) launch.buffers.push_back(std::move(buffer));
  return true;
}

void read_changes(const Runtime& runtime, saved::Launch& launch) {
  for (Buffer& buffer : launch.buffers)
    runtime.read_blocks(
        buffer.address, buffer.size, [&](u64 index, std::span<const std::byte> data) {
          if (saved::Block now = saved::Block::of(data); now != buffer.before[index])
            buffer.after.emplace(index, std::move(now));
          return true;
        });
}

}  // namespace wavecheck::card
