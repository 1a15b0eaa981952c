#include "model/saved/replay.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "model/finding/text.hpp"
#include "model/memory/memory_shadow.hpp"
#include "model/memory/parts.hpp"
#include "model/runtime/system.hpp"
#include "model/saved/pointers.hpp"

namespace wavecheck::saved {
namespace {

using memory::Allocation;

// Visits each allocation that holds some of the range, with that part of it.
template <class Visit>
void for_each_part(const memory::AddressSpace& memory, u64 address, u64 size, Visit visit) {
  for (u64 done = 0; done < size;) {
    const Allocation* allocation = memory.find(address + done);
    if (allocation == nullptr) {
      ++done;
      continue;
    }
    const u64 offset = address + done - allocation->address;
    const u64 bytes = std::min(size - done, allocation->size - offset);
    visit(*allocation, offset, done, bytes);
    done += bytes;
  }
}

// `bits` is empty if all of the bytes are defined.
void restore_shadow(memory::MemoryShadow& shadow, u64 offset, u64 bytes,
                    std::span<const std::byte> bits) {
  if (bits.empty()) return shadow.define_for_host(offset, bytes);
  for (u64 done = 0; done < bytes; done += sizeof(u64)) {
    const u64 piece = std::min<u64>(sizeof(u64), bytes - done);
    u64 word = 0;
    std::memcpy(&word, &bits[done], piece);
    if (word != shadow.undefined_bits(offset + done, piece))
      shadow.set(offset + done, piece, word, memory::kOwnMemory);
  }
}

std::shared_ptr<memory::Parts> pool_of(const Buffer& buffer) {
  auto parts = std::make_shared<memory::Parts>(memory::Parts::Kind::blocks);
  for (const PoolBlock& block : buffer.pool) {
    parts->add({buffer.address + block.offset, block.size, block.name});
    if (block.released) parts->release(buffer.address + block.offset);
  }
  return parts;
}

// A program may keep many arrays in one buffer, with gaps between them that nothing writes.
bool is_one_array(const Launch& launch, const Buffer& buffer) {
  bool is_one = buffer.pool.empty();
  for_each_word(launch.arguments,
                [&](u64, u64 word) { is_one &= word == buffer.address || !buffer.holds(word); });
  return is_one;
}

// Visits the offset and size of each run of bytes in the range that something has written.
template <class Visit>
void for_each_written_run(const memory::MemoryShadow& shadow, u64 offset, u64 end, Visit visit) {
  const auto is_unwritten = [&](u64 at) {
    const u64 bits = shadow.undefined_bits(at, 1);
    return bits != 0 && shadow.origin(at, bits) == memory::kOwnMemory;
  };
  if (!shadow.may_be_reported(offset, end)) return;
  while (offset < end) {
    const u64 first = offset;
    while ((offset = shadow.find_undefined(offset, end)) < end && !is_unwritten(offset)) ++offset;
    if (offset != first) visit(first, offset - first);
    while (offset < end && is_unwritten(offset)) ++offset;
  }
}

}  // namespace

runtime::Device::Options Replay::watched_by(wave::Observer& observer,
                                            const finding::Filter& filter) {
  return {.checks = check::Selection::none(),
          .filter = filter,
          .on_print = [](runtime::Device::Stream, std::string_view) {},
          .observers = {&observer}};
}

Replay::Replay(const Launch& launch, runtime::Device::Options options)
    : launch_(launch), libraries_(options.filter.libraries()) {
  options.threads = 1;
  options.seed = launch.seed;
  options.prepare_memory = std::bind_front(&Replay::allocate_buffers, this);
  device_ = std::make_unique<runtime::Device>(target_named(launch.target), std::move(options));
  // Not by load_module, which would run the constructors of the variables again.
  runtime::Module& module =
      device_->system().modules.emplace_back(device_->target(), std::nullopt, *memory_,
                                             launch.code_object, "module #1", launch.code_address);
  kernel_ = device_->find_kernel(module, launch.kernel);
  if (kernel_ == nullptr)
    throw std::invalid_argument("the launch's code object has no kernel " +
                                finding::printable(launch.kernel));
  device_->set_stack_limit(launch.stack_limit);
  for (const Buffer& buffer : launch.buffers) restore(buffer);
}

void Replay::allocate_buffers(memory::AddressSpace& memory) {
  memory_ = &memory;
  for (const Buffer& buffer : launch_.buffers) {
    if (buffer.kind == memory::MemoryKind::code) continue;
    try {
      if (memory.allocate_at(buffer.address, buffer.kind, buffer.size, buffer.name,
                             buffer.writable) == nullptr)
        throw std::invalid_argument(buffer.name + " cannot have the address that it had");
    } catch (const std::bad_alloc&) {
      throw std::invalid_argument("this machine has no room for " + buffer.name);
    }
    if (!buffer.pool.empty()) memory.divide(buffer.address, pool_of(buffer));
    if (buffer.freed) memory.free(buffer.address);
  }
}

void Replay::restore(const Buffer& buffer) const {
  for (const auto& [index, block] : buffer.before) {
    Bytes contents(size_of_block(index, buffer.size)), bits;
    block.copy_to(contents);
    if (const auto found = buffer.undefined.find(index); found != buffer.undefined.end()) {
      bits.resize(contents.size());
      found->second.copy_to(bits);
    }
    const auto restore_part = [&](const Allocation& allocation, u64 offset, u64 done, u64 bytes) {
      // Pages that hold the right bytes already stay untouched, and so cost no memory.
      if (std::memcmp(allocation.data + offset, &contents[done], bytes) != 0)
        std::memcpy(allocation.data + offset, &contents[done], bytes);
      if (allocation.shadow != nullptr)
        restore_shadow(*allocation.shadow, offset, bytes,
                       std::span(bits).subspan(bits.empty() ? 0 : done));
    };
    for_each_part(*memory_, buffer.address + index * kBlockBytes, contents.size(), restore_part);
  }
}

std::optional<std::string> Replay::run() {
  try {
    device_->launch(*kernel_, launch_.shape, launch_.arguments);
  } catch (const runtime::KernelAborted& aborted) {
    return aborted.what();
  }
  return std::nullopt;
}

void Replay::hand_results_to_host() const {
  constexpr u64 kLargestCopy = u64{64} << 20;
  // Not plain memory of this process, whose address may lie in a buffer that another process saved.
  const Allocation* host = nullptr;
  for (u64 address = u64{1} << 32; host == nullptr; address += u64{1} << 32)
    host = memory_->allocate_at(address, memory::MemoryKind::registered, kLargestCopy, "the host");
  for (const Buffer& buffer : launch_.buffers) {
    const Allocation* allocation = memory_->starting_at(buffer.address);
    if (buffer.kind != memory::MemoryKind::device || allocation == nullptr) continue;
    // A value that comes from unwritten memory often has the bits that were there before.
    const memory::MemoryShadow* shadow = allocation->shadow;
    if (shadow == nullptr || (buffer.after.empty() && shadow->widest_store() == 0)) continue;
    const auto copy = [&](u64 address, u64 size) {
      device_->hand_back(host->address, address, size, "the end of the replay");
    };
    // One copy may not leave a block of a pool.
    const auto copy_run = [&](u64 offset, u64 size) {
      const memory::Parts* pool = allocation->parts;
      if (pool == nullptr || !pool->has_live_parts()) return copy(buffer.address + offset, size);
      pool->for_each_in(buffer.address + offset, size,
                        [&](const memory::Part&, u64 first, u64 bytes) { copy(first, bytes); });
    };
    if (buffer.size > kLargestCopy) {
      for (const auto& [index, block] : buffer.before) {
        const u64 first = index * kBlockBytes;
        for_each_written_run(*shadow, first, first + size_of_block(index, buffer.size), copy_run);
      }
    } else if (is_one_array(launch_, buffer)) {
      copy(buffer.address, buffer.size);
    } else {
      for_each_written_run(*shadow, 0, buffer.size, copy_run);
    }
  }
  memory_->free(host->address);
}

u64 Replay::code_address() const {
  return kernel_->descriptor_address - kernel_->info.descriptor_offset;
}

void Replay::read(u64 address, std::span<std::byte> destination) const {
  for_each_part(*memory_, address, destination.size(),
                [&](const Allocation& allocation, u64 offset, u64 done, u64 bytes) {
                  std::memcpy(&destination[done], allocation.data + offset, bytes);
                });
}

const finding::Location& Replay::locate(const std::vector<u64>& path) {
  const auto [entry, is_new] = locations_.try_emplace(path);
  if (is_new)
    entry->second =
        libraries_.applied_to(kernel_->module->locate(path).value_or(finding::Location{}));
  return entry->second;
}

}  // namespace wavecheck::saved
