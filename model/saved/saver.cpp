#include "model/saved/saver.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "model/memory/heap.hpp"
#include "model/memory/host_writes.hpp"
#include "model/memory/memory_shadow.hpp"
#include "model/memory/parts.hpp"
#include "model/runtime/system.hpp"
#include "model/saved/pointers.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/interface/launch.hpp"
#include "model/wave/schedule/seed.hpp"

namespace wavecheck::saved {
namespace {

using memory::Allocation;
using memory::MemoryKind;
using memory::Part;
using memory::Parts;

// `buffer` lies in `allocation`.
Block block_of(const Allocation& allocation, const Buffer& buffer, u64 index) {
  return Block::of({allocation.data + (buffer.address - allocation.address) + index * kBlockBytes,
                    size_of_block(index, buffer.size)});
}

std::optional<Block> undefined_bits_of(const Allocation& allocation, const Buffer& buffer,
                                       u64 index) {
  const u64 first = buffer.address - allocation.address + index * kBlockBytes;
  const u64 size = size_of_block(index, buffer.size);
  notice_host_writes(allocation, first, size);
  const memory::MemoryShadow* shadow = allocation.shadow;
  if (shadow == nullptr || shadow->find_undefined(first, first + size) == first + size) return {};
  Bytes bits(size);
  for (u64 offset = 0; offset < size; offset += sizeof(u64)) {
    const u64 bytes = std::min<u64>(sizeof(u64), size - offset);
    const u64 word = shadow->undefined_bits(first + offset, bytes);
    std::memcpy(&bits[offset], &word, bytes);
  }
  return Block::of(bits);
}

bool is_reservation(const Allocation& allocation) {
  return allocation.parts != nullptr && allocation.parts->kind == Parts::Kind::mappings;
}

// Mappings that touch and give the GPU the same access are one buffer, without contents here. So a
// replay has nothing at the addresses that are only reserved, or that the GPU may not read.
std::optional<Buffer> mappings_around(const Parts& parts, const Part& mapping, u32 gpu) {
  const auto access_to = [&](const Part& part) {
    return std::tuple(part.is_released, part.readers >> gpu & 1, part.writers >> gpu & 1);
  };
  const auto [is_released, is_readable, is_writable] = access_to(mapping);
  if (is_readable == 0) return std::nullopt;
  const auto joins = [&](const Part* part) {
    return part != nullptr && access_to(*part) == access_to(mapping);
  };
  const Part *first = &mapping, *last = &mapping;
  while (joins(parts.find(first->address - 1))) first = parts.find(first->address - 1);
  while (joins(parts.find(last->end()))) last = parts.find(last->end());
  return Buffer{.name = first->name,
                .address = first->address,
                .size = last->end() - first->address,
                .writable = is_writable != 0,
                .freed = is_released};
}

}  // namespace

// One launch, while it runs. Any thread may use it.
class Saver::Capture {
 public:
  Capture(const Request& start, u32 threads, u64 seed, u64 most_bytes)
      : memory_(start.device.system().memory),
        gpu_(start.device.ordinal()),
        bytes_left_(most_bytes) {
    const isa::CodeObject& code = start.kernel.module->code_object_of(start.kernel);
    launch_ = {
        .target = std::string(start.device.target().name),
        .code_object = {code.file().begin(), code.file().end()},
        .code_address = start.kernel.descriptor_address - start.kernel.info.descriptor_offset,
        .kernel = start.kernel.info.name,
        .shape = start.shape,
        .arguments = {start.arguments.begin(), start.arguments.end()},
        .stack_limit = start.stack_limit,
        .threads = threads,
        .seed = seed};
    code_end_ = launch_.code_address + code.loaded_size();
    had_heap_blocks_ = start.device.system().memory.heap().live_bytes() != 0;
    for_each_word(start.arguments, [&](u64, u64 word) { note_pointer(word); });
    for (const Allocation* part : memory_.starting_in(launch_.code_address, code_end_))
      if (part->writable) keep(*part, part->address);
  }

  // Before the data moves.
  void touch(const wave::Access& access) {
    const std::scoped_lock lock(mutex_);
    const Allocation& allocation = *access.allocation;
    if (had_heap_blocks_ && memory::Heap::spans(allocation.address))
      obstacle = "it uses blocks that an earlier kernel allocated";
    Kept* kept = nullptr;
    wave::for_each_lane(access.lanes, [&](u32 lane) {
      const u64 first = access.base + access.offsets[lane];
      for (const u64 address : {first, first + access.bytes - 1}) {
        if (is_reservation(allocation)) note_alias(allocation.parts->find(address));
        if (kept == nullptr || !kept->buffer.holds(address)) kept = keep(allocation, address);
        if (kept == nullptr || kept->buffer.freed || !kept->buffer.holds(address)) continue;
        const u64 index = (address - kept->buffer.address) / kBlockBytes;
        if (kept->buffer.size > kLargestWhole) keep_block(kept->buffer, allocation, index);
        if (access.kind != wave::AccessKind::read) kept->written.insert(index);
      }
    });
  }

  // So that a replay names the same buffer in its finding.
  void note_stray(const wave::StrayAccess& access) {
    const std::scoped_lock lock(mutex_);
    note_pointer(access.address);
    const Allocation* allocation = memory_.find(access.address);
    if (allocation != nullptr && allocation->device != Allocation::kOfHost &&
        allocation->device != gpu_ && allocation->holds(access.address, access.bytes))
      obstacle = "it touches another GPU's memory without peer access";
  }

  saved::Launch finish(bool completed) && {
    launch_.completed = completed;
    for (auto& [address, kept] : kept_) {
      Buffer& buffer = launch_.buffers.emplace_back(std::move(kept.buffer));
      const Allocation* allocation = memory_.find(address);
      if (allocation == nullptr || !allocation->holds(address, buffer.size)) continue;
      for (const u64 index : kept.written)
        if (Block now = block_of(*allocation, buffer, index); now != buffer.before[index])
          buffer.after.emplace(index, std::move(now));
    }
    return std::move(launch_);
  }

  [[nodiscard]] const std::string& kernel() const { return launch_.kernel; }

  bool is_too_large = false;
  std::string obstacle;  // why a replay would not do as this launch did

 private:
  struct Kept {
    Buffer buffer;
    std::set<u64> written;  // blocks
  };

  void note_pointer(u64 address) {
    const auto [allocation, freed] = memory_.nearest(address);
    if (allocation != nullptr) keep(*allocation, address, freed);
  }

  void note_alias(const Part* mapping) {
    if (mapping != nullptr && mapping->backing != nullptr)
      obstacle = "it uses memory that is mapped at several addresses";
  }

  // The buffer that an access at this address meant. Null for memory that a replay makes anew: the
  // runtime's own, and blocks from malloc.
  Kept* keep(const Allocation& allocation, u64 address, bool freed = false) {
    if (allocation.kind != MemoryKind::code && !is_programs(allocation)) return nullptr;
    if (const auto next = kept_.upper_bound(address);
        next != kept_.begin() && std::prev(next)->second.buffer.holds(address))
      return &std::prev(next)->second;
    std::optional<Buffer> described = describe(allocation, address, freed);
    if (!described) return nullptr;
    const auto [entry, is_new] = kept_.try_emplace(described->address, Kept{std::move(*described)});
    Buffer& buffer = entry->second.buffer;
    if (is_new && !buffer.freed && buffer.size <= kLargestWhole)
      for (u64 index = 0; index < blocks_in(buffer.size); ++index)
        keep_block(buffer, allocation, index);
    return &entry->second;
  }

  [[nodiscard]] std::optional<Buffer> describe(const Allocation& allocation, u64 address,
                                               bool freed) const {
    if (is_reservation(allocation)) {
      const Part* mapping = allocation.parts->nearest(address);
      return mapping != nullptr ? mappings_around(*allocation.parts, *mapping, gpu_) : std::nullopt;
    }
    const bool is_others_code =
        allocation.kind == MemoryKind::code &&
        (allocation.address < launch_.code_address || allocation.address >= code_end_);
    Buffer buffer{.name = allocation.name,
                  .kind = is_others_code ? MemoryKind::device : allocation.kind,
                  .address = allocation.address,
                  .size = allocation.size,
                  .writable = allocation.writable,
                  .freed = freed};
    if (allocation.parts != nullptr && allocation.parts->kind == Parts::Kind::blocks)
      for (const auto& [start, part] : allocation.parts->all())
        buffer.pool.push_back({part.name, start - allocation.address, part.size, part.is_released});
    return buffer;
  }

  static bool is_programs(const Allocation& allocation) {
    const MemoryKind kind = allocation.kind;
    return !memory::Heap::spans(allocation.address) &&
           (kind == MemoryKind::device || kind == MemoryKind::pinned ||
            kind == MemoryKind::managed || kind == MemoryKind::registered);
  }

  void keep_block(Buffer& buffer, const Allocation& allocation, u64 index) {
    if (is_too_large || buffer.before.contains(index)) return;
    const u64 bytes = (buffer.before[index] = block_of(allocation, buffer, index)).bytes.size();
    if (auto bits = undefined_bits_of(allocation, buffer, index))
      buffer.undefined[index] = std::move(*bits);
    is_too_large = bytes > bytes_left_;
    bytes_left_ -= bytes;
  }

  const memory::AddressSpace& memory_;
  u32 gpu_;
  std::mutex mutex_;
  saved::Launch launch_;
  u64 code_end_ = 0;
  u64 bytes_left_;
  bool had_heap_blocks_ = false;
  std::map<u64, Kept> kept_;  // by address
};

class Saver::Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(Saver& saver) : saver_(saver) {}

  void begins(const wave::PreparedLaunch& launch, wave::Dim3, u32) override {
    const std::scoped_lock lock(saver_.mutex_);
    const auto found = saver_.captures_.find(launch.dispatch_id);
    capture_ = found != saver_.captures_.end() ? found->second.get() : nullptr;
  }

  void access(const wave::Site&, const wave::Note&, const wave::Access& access) override {
    if (capture_ != nullptr && access.space == wave::Space::global) capture_->touch(access);
  }

 private:
  Saver& saver_;
  Capture* capture_ = nullptr;
};

Saver::Saver(Client client) : client_(std::move(client)) {}

Saver::~Saver() = default;

void Saver::attach(runtime::Device::Options& options) {
  options.listener = this;
  options.observers.push_back(this);
  threads_ = options.threads;
  seed_ = options.seed;
}

void Saver::begins(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (client_.wants(request.kernel))
    captures_[request.id] = std::make_shared<Capture>(
        request, threads_, wave::seed_of_launch(seed_, request.id), client_.most_bytes);
}

void Saver::ends(const Request& request, bool completed) {
  const std::scoped_lock lock(mutex_);
  const auto entry = captures_.extract(request.id);
  if (entry.empty()) return;
  Capture& capture = *entry.mapped();
  if (!capture.obstacle.empty()) {
    if (client_.cannot_replay) client_.cannot_replay(capture.kernel(), capture.obstacle);
  } else if (capture.is_too_large) {
    if (client_.is_too_large) client_.is_too_large(capture.kernel());
  } else {
    client_.takes(std::move(capture).finish(completed));
  }
}

std::unique_ptr<const wave::Note> Saver::study(const wave::Operation& operation) {
  if (!operation.effects.memory.is_access()) return nullptr;
  auto note = std::make_unique<wave::Note>();
  // Only the second gives the kernel's own addresses where memory has several mappings.
  note->accesses = note->accesses_to_parts = true;
  return note;
}

std::unique_ptr<wave::WorkgroupObserver> Saver::follow_workgroups() {
  return std::make_unique<Follower>(*this);
}

void Saver::stray_access(const wave::Site&, const wave::StrayAccess& access) {
  if (access.space != wave::Space::global) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, capture] : captures_) capture->note_stray(access);
}

}  // namespace wavecheck::saved
