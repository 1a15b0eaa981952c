#include "model/runtime/dispatch/hostcall.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "model/memory/heap.hpp"
#include "model/runtime/dispatch/printf.hpp"
#include "model/runtime/error.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::runtime {
namespace {

// A wave never expects the free stack to be empty, so this is more than any target holds waves.
constexpr u64 kPackets = 16384;
constexpr u32 kPrintfService = 2;
constexpr u32 kMemoryService = 3;

// A message is cut into pieces of up to seven words, each led by a word of these fields.
constexpr u64 kFirstPiece = 1;
constexpr u64 kLastPiece = 2;
constexpr unsigned kLengthShift = 5;
constexpr unsigned kMessageShift = 8;

struct Header {
  u64 next;  // a stack's links are an index with a tag above it, and never 0
  wave::LaneMask lanes;
  u32 service;
  u32 awaits_answer;
};

}  // namespace

struct Hostcall::Buffer {
  u64 headers_address;
  u64 payloads_address;
  u64 doorbell_address;
  u64 free_stack;
  u64 ready_stack;
  u64 index_mask;
  // An HSA signal without a mailbox, so that ringing it raises no interrupt: the wave's sleep
  // brings the host instead.
  alignas(64) std::array<u64, 8> doorbell;
  std::array<Header, kPackets> headers;
  std::array<std::array<std::array<u64, 8>, wave::kMaxLanes>, kPackets> payloads;
};

Hostcall::Hostcall(memory::AddressSpace& memory, MemoryService& memory_service, Print print)
    : memory_(memory), memory_service_(memory_service), print_(std::move(print)) {}

Hostcall::Buffer& Hostcall::buffer() const { return *reinterpret_cast<Buffer*>(allocation_->data); }

u64 Hostcall::address() {
  if (allocation_ == nullptr) {
    allocation_ =
        &memory_.allocate(memory::MemoryKind::runtime, sizeof(Buffer), "the hostcall buffer");
    reset();
  }
  return allocation_->address;
}

void Hostcall::reset() {
  if (allocation_ == nullptr) return;
  Buffer& shared = buffer();
  shared.headers_address = allocation_->address + offsetof(Buffer, headers);
  shared.payloads_address = allocation_->address + offsetof(Buffer, payloads);
  shared.doorbell_address = allocation_->address + offsetof(Buffer, doorbell);
  shared.index_mask = kPackets - 1;
  shared.ready_stack = 0;
  shared.free_stack = kPackets;
  for (u64 i = 0; i < kPackets; ++i) shared.headers[i] = {.next = (i + 1) % kPackets};
  unfinished_messages_.clear();
}

void Hostcall::serve() {
  if (allocation_ == nullptr) return;
  Buffer& shared = buffer();
  const std::atomic_ref ready_stack(shared.ready_stack);
  if (ready_stack.load() == 0) return;

  const std::scoped_lock lock(mutex_);
  std::vector<u64> ready;
  for (u64 link = ready_stack.exchange(0); link != 0 && ready.size() < kPackets;
       link = shared.headers[link % kPackets].next)
    ready.push_back(link % kPackets);
  std::ranges::reverse(ready);

  for (const u64 packet : ready) {
    Header& header = shared.headers[packet];
    if (header.service != kPrintfService && header.service != kMemoryService)
      throw Unsupported(fmt::format("the hostcall service {}", header.service));
    for (wave::LaneMask lanes = header.lanes; lanes != 0; lanes &= lanes - 1) {
      auto& slot = shared.payloads[packet][static_cast<u32>(std::countr_zero(lanes))];
      if (header.service == kPrintfService)
        receive_printf(slot);
      else
        receive_memory_request(slot);
    }
    std::atomic_ref(header.awaits_answer).store(0);
  }
}

void Hostcall::receive_memory_request(std::span<u64, 8> slot) {
  slot[0] = memory_service_.serve({slot[0], slot[1], slot[2] != 0});
}

std::vector<Hostcall::Freed> Hostcall::before_atomic(u64 address, u64 operand, u32 lane) {
  if (memory::Heap::spans(address)) {
    const std::scoped_lock lock(mutex_);
    const memory::Allocation* block = memory_service_.before_atomic_in_slab(address, operand);
    return block != nullptr ? std::vector<Freed>{{block, lane}} : std::vector<Freed>();
  }
  // A wave pushes its packet on the ready stack with a compare-and-swap.
  if (allocation_ == nullptr || address != allocation_->address + offsetof(Buffer, ready_stack))
    return {};
  const Header& header = buffer().headers[operand % kPackets];
  std::vector<Freed> freed;
  if (header.service != kMemoryService) return freed;
  for (wave::LaneMask lanes = header.lanes; lanes != 0; lanes &= lanes - 1) {
    const auto caller = static_cast<u32>(std::countr_zero(lanes));
    const u64 start = buffer().payloads[operand % kPackets][caller][0];
    const memory::Allocation* block = memory_.heap().find(start);
    if (block != nullptr && block->address == start) freed.push_back({block, caller});
  }
  return freed;
}

void Hostcall::receive_printf(std::span<u64, 8> slot) {
  u64& lead = slot[0];
  if ((lead & kFirstPiece) != 0) {
    lead = (lead & 0xff & ~kFirstPiece) | next_message_ << kMessageShift;
    unfinished_messages_[next_message_++];
  }
  const auto message = unfinished_messages_.find(lead >> kMessageShift);
  if (message == unfinished_messages_.end())
    throw KernelAborted("a kernel went on with a printf message that it never began");
  std::vector<u64>& words = message->second;
  const auto piece = slot.subspan(1, lead >> kLengthShift & 7);
  words.insert(words.end(), piece.begin(), piece.end());
  if ((lead & kLastPiece) == 0) return;

  // The first word chooses the stream. The answer is what printf returns.
  const std::string text = words.empty() ? "" : format_printf(std::span(words).subspan(1));
  if (!text.empty()) print_((words[0] & 1) != 0, text);
  lead = text.size();
  unfinished_messages_.erase(message);
}

}  // namespace wavecheck::runtime
