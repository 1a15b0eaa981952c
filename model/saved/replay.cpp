#include "model/saved/replay.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "model/finding/text.hpp"
#include "model/memory/memory_shadow.hpp"
#include "model/memory/parts.hpp"
#include "model/runtime/system.hpp"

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
  for (const Buffer& buffer : launch_.buffers) {
    if (buffer.kind != memory::MemoryKind::device || buffer.after.empty()) continue;
    const auto copy = [&](u64 offset, u64 size) {
      Bytes bytes(size);
      static_cast<void>(device_->copy(reinterpret_cast<u64>(bytes.data()), buffer.address + offset,
                                      size, "the end of the replay"));
    };
    if (buffer.size <= kLargestCopy)
      copy(0, buffer.size);
    else
      for (const auto& [index, block] : buffer.after)
        copy(index * kBlockBytes, size_of_block(index, buffer.size));
  }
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
