#include "model/saved/saver.hpp"

#include <algorithm>
#include <set>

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

Block block_of(const Allocation& allocation, u64 index) {
  return Block::of({allocation.data + index * kBlockBytes, size_of_block(index, allocation.size)});
}

std::optional<Block> undefined_bits_of(const Allocation& allocation, u64 index) {
  const u64 first = index * kBlockBytes, size = size_of_block(index, allocation.size);
  memory::notice_host_writes(allocation, first, size);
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

}  // namespace

// One launch, while it runs. Any thread may use it.
class Saver::Capture {
 public:
  Capture(const Request& start, u32 threads, u64 seed, u64 most_bytes)
      : memory_(start.device.system().memory), bytes_left_(most_bytes) {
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
      if (part->writable) keep(*part);
  }

  // Before the data moves.
  void touch(const wave::Access& access) {
    const std::scoped_lock lock(mutex_);
    const Allocation& allocation = *access.allocation;
    uses_old_heap |= had_heap_blocks_ && memory::Heap::spans(allocation.address);
    Kept* kept = keep(allocation);
    if (kept == nullptr) return;
    wave::for_each_lane(access.lanes, [&](u32 lane) {
      const u64 offset = access.base + access.offsets[lane] - allocation.address;
      for (const u64 index : {offset / kBlockBytes, (offset + access.bytes - 1) / kBlockBytes}) {
        if (allocation.size > kLargestWhole) keep_block(kept->buffer, allocation, index);
        if (access.kind != wave::AccessKind::read) kept->written.insert(index);
      }
    });
  }

  // So that a replay names the same buffer in its finding.
  void note_pointer(u64 address) {
    const std::scoped_lock lock(mutex_);
    const auto [allocation, freed] = memory_.nearest(address);
    if (allocation != nullptr) keep(*allocation, freed);
  }

  saved::Launch finish(bool completed) && {
    launch_.completed = completed;
    for (auto& [address, kept] : kept_) {
      Buffer& buffer = launch_.buffers.emplace_back(std::move(kept.buffer));
      const Allocation* allocation = memory_.starting_at(address);
      if (allocation == nullptr || allocation->size != buffer.size) continue;
      for (const u64 index : kept.written)
        if (Block now = block_of(*allocation, index); now != buffer.before[index])
          buffer.after.emplace(index, std::move(now));
    }
    return std::move(launch_);
  }

  [[nodiscard]] const std::string& kernel() const { return launch_.kernel; }

  bool is_too_large = false;
  bool uses_old_heap = false;

 private:
  struct Kept {
    Buffer buffer;
    std::set<u64> written;  // blocks
  };

  // Null for memory that a replay makes anew: the runtime's own, and blocks from malloc.
  Kept* keep(const Allocation& allocation, bool freed = false) {
    const bool is_code = allocation.kind == MemoryKind::code;
    const bool is_own_code =
        is_code && allocation.address >= launch_.code_address && allocation.address < code_end_;
    if (!is_code && !is_programs(allocation)) return nullptr;
    const auto [entry, is_new] = kept_.try_emplace(allocation.address);
    Buffer& buffer = entry->second.buffer;
    if (!is_new) return &entry->second;
    buffer = {.name = allocation.name,
              .kind = is_code && !is_own_code ? MemoryKind::device : allocation.kind,
              .address = allocation.address,
              .size = allocation.size,
              .writable = allocation.writable,
              .freed = freed};
    if (allocation.parts != nullptr && allocation.parts->kind == memory::Parts::Kind::blocks)
      for (const auto& [address, part] : allocation.parts->all())
        buffer.pool.push_back(
            {part.name, address - allocation.address, part.size, part.is_released});
    if (!freed && allocation.size <= kLargestWhole)
      for (u64 index = 0; index < blocks_in(allocation.size); ++index)
        keep_block(buffer, allocation, index);
    return &entry->second;
  }

  static bool is_programs(const Allocation& allocation) {
    const MemoryKind kind = allocation.kind;
    return !memory::Heap::spans(allocation.address) &&
           (kind == MemoryKind::device || kind == MemoryKind::pinned ||
            kind == MemoryKind::managed || kind == MemoryKind::registered);
  }

  void keep_block(Buffer& buffer, const Allocation& allocation, u64 index) {
    if (is_too_large || buffer.before.contains(index)) return;
    const u64 bytes = (buffer.before[index] = block_of(allocation, index)).bytes.size();
    if (auto bits = undefined_bits_of(allocation, index))
      buffer.undefined[index] = std::move(*bits);
    is_too_large = bytes > bytes_left_;
    bytes_left_ -= bytes;
  }

  const memory::AddressSpace& memory_;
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
  if (capture.is_too_large)
    client_.is_too_large(capture.kernel());
  else if (capture.uses_old_heap)
    client_.uses_old_heap(capture.kernel());
  else
    client_.takes(std::move(capture).finish(completed));
}

std::unique_ptr<const wave::Note> Saver::study(const wave::Operation& operation) {
  if (!operation.effects.memory.is_access()) return nullptr;
  auto note = std::make_unique<wave::Note>();
  note->accesses = true;
  return note;
}

std::unique_ptr<wave::WorkgroupObserver> Saver::follow_workgroups() {
  return std::make_unique<Follower>(*this);
}

void Saver::stray_access(const wave::Site&, const wave::StrayAccess& access) {
  if (access.space != wave::Space::global) return;
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, capture] : captures_) capture->note_pointer(access.address);
}

}  // namespace wavecheck::saved
