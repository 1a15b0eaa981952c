// The part of the HostWatch that judges the host's accesses, and reports them.
#include <dlfcn.h>
#include <fmt/core.h>
#include <gnu/libc-version.h>

#include <bit>

#include "model/check/common/access.hpp"
#include "model/finding/text.hpp"
#include "model/hip/call.hpp"
#include "model/hip/host/host_watch.hpp"

namespace wavecheck::hip {
namespace {

using finding::with_commas;
using traps::HostAccess;
using traps::OldBytes;
using wave::AccessKind;

bool is_in_c_library(u64 instruction) {
  dl_find_object own{}, library{};
  return _dl_find_object(std::bit_cast<void*>(instruction), &own) == 0 &&
         _dl_find_object(const_cast<char*>(gnu_get_libc_version()), &library) == 0 &&
         own.dlfo_link_map == library.dlfo_link_map;
}

// strlen and its kin load whole vectors. Near the end of a page or of a cache line, those may begin
// before the bytes that they are after.
bool may_begin_early(const HostAccess& access) {
  constexpr u64 kWidestStep = 256, kLine = 64, kNarrowestVector = 16;
  const u64 offset = access.address % kPageSize;
  return (offset >= kPageSize - kWidestStep || offset % kLine == kLine - kNarrowestVector) &&
         is_in_c_library(access.instruction);
}

// The mask has those that differ from what is there now.
OldBytes old_bytes_of(const Touch& touch, u64 address) {
  const u64 offset = address % kPageSize;
  OldBytes old;
  for (u64 i = 0; i < old.bytes.size() && offset + i < kPageSize; ++i) {
    if (!touch.bytes().has(offset + i)) break;
    old.bytes[i] = (*touch.before)[offset + i];
    if (old.bytes[i] != *std::bit_cast<const std::byte*>(address + i))
      old.mask |= static_cast<u8>(1U << i);
  }
  return old;
}

std::string advice_on(const Target& target, const Use& use) {
  std::string advice =
      "hipStreamSynchronize on its stream, or hipDeviceSynchronize, would order them";
  if (use.flag == Flag::maybe && use.call.empty() &&
      target.cache_control == CacheControl::bypass_bits)
    advice += fmt::format(
        " (on {} an atomic of system scope is the same instruction: if both accesses are such "
        "atomics, this is no fault)",
        target.name);
  return advice;
}

}  // namespace

bool HostWatch::conflicts(const HostAccess& access) const {
  constexpr u64 kWidestLoad = 64;
  const auto conflict = uses_.find(access.address, access.bytes, access.writes);
  if (!conflict || access.writes || access.is_system_call ||
      conflict->touch->use->flag != Flag::no || !may_begin_early(access))
    return conflict.has_value();
  const memory::Allocation& allocation = *setup_->memory.find(access.address);
  const u64 end = std::min({access.address + kWidestLoad, page_of(access.address) + kPageSize,
                            allocation.address + allocation.size});
  return uses_.find(end - 1, 1, false).has_value();
}

OldBytes HostWatch::settle(const HostAccess& access, std::vector<u64> path) {
  OldBytes old;
  run_hook([&](ProcessState&) {
    const bool is_explained = uses_.find(access.address, access.bytes, access.writes).has_value();
    // An instruction comes back if it conflicts with more, but a system call has been made.
    do {
      old = judge(access, path);
    } while (access.is_system_call && uses_.find(access.address, access.bytes, access.writes));
    // It lies past the end of the allocation, and would trap for ever.
    if (!is_explained && !access.is_system_call) uses_.forget(access.address, 1);
  });
  return old;
}

OldBytes HostWatch::judge(const HostAccess& access, const std::vector<u64>& path) {
  const auto conflict = uses_.find(access.address, access.bytes, access.writes);
  if (!conflict) return {};
  const std::shared_ptr<Use> use = conflict->touch->use;
  HostAccess first = access;
  first.address = conflict->address;
  const bool is_poll =
      access.is_atomic || (!access.writes && polled_words_.contains(first.address));
  if (use->flag == Flag::yes || (use->flag == Flag::maybe && is_poll)) {
    host_has_read_flag(*use);
  } else if (use->polls && access.writes) {
    uses_.forget(use);
  } else if (use->flag == Flag::maybe && !access.writes && !access.is_system_call) {
    return test_for_polling(*conflict->touch, first, path);
  } else {
    report(use, first, path);
  }
  return {};
}

void HostWatch::host_has_read_flag(const Use& use) {
  suspicion_.reset();
  setup_->order->host_waits_for(*use.mark);
}

OldBytes HostWatch::test_for_polling(const Touch& touch, const HostAccess& access,
                                     const std::vector<u64>& path) {
  constexpr int kReadsOfPoll = 3, kMostRewrites = 64;
  constexpr std::size_t kMostFlags = 1024;
  const std::shared_ptr<Use> use = touch.use;
  OldBytes old = old_bytes_of(touch, access.address);
  // Of several instructions that write the same value, only the first has changed the word.
  for (const Touch& other : uses_.touches_in(page_of(access.address)))
    if (old.mask == 0 && other.before) old = old_bytes_of(other, access.address);
  if (!suspicion_) suspicion_ = {use, access, path};
  Suspicion& suspicion = *suspicion_;
  if (old.mask != 0 && !std::exchange(suspicion.has_missed_change, true)) {
    suspicion.use = use;
    suspicion.access = access;
    suspicion.path = path;
  }
  // A loop that submits the word's writer anew before each read is not waiting for it.
  Suspicion::Reads& reads = suspicion.reads[{access.instruction, access.address}];
  if (const u64 work = use->mark->work.number; reads.work != work) {
    if (reads.count != 0) ++suspicion.rewrites;
    reads = {work, 0};
  }
  if (++reads.count == kReadsOfPoll) {
    polled_words_.insert(access.address);
    host_has_read_flag(*use);
    return {};
  }
  if (suspicion.reads.size() > kMostFlags || suspicion.rewrites > kMostRewrites) {
    conclude_suspicion();
    uses_.forget(use);
    return {};
  }
  if ((old.mask & 1) == 0) old.bytes[0] = *std::bit_cast<const std::byte*>(access.address);
  old.mask |= 1;  // so that the instruction is stepped over, even if it sees no difference
  return old;
}

void HostWatch::report_suspicion() {
  run_hook([&](ProcessState&) { conclude_suspicion(); });
}

void HostWatch::conclude_suspicion() {
  // A word that the work has left as it was, such as an error flag, is the same in either order.
  if (const std::optional<Suspicion> suspicion = std::exchange(suspicion_, std::nullopt);
      suspicion && suspicion->has_missed_change)
    report(suspicion->use, suspicion->access, suspicion->path);
}

// An empty path says that the access was not seen, but has changed the bytes.
void HostWatch::report(const std::shared_ptr<Use>& use, const HostAccess& access,
                       const std::vector<u64>& path) {
  uses_.forget(use);
  const memory::Allocation* allocation = setup_->memory.find(access.address);
  if (allocation == nullptr) return;
  const auto typed = [&](AccessKind kind) {
    return check::access_at(kind, wave::Space::global, allocation, access.address, 0);
  };
  const std::string work = use->call.empty() ? "a kernel" : use->call;
  const std::string message = fmt::format(
      "the host's {} at offset {} of {}{} races with {} by {} that it has not waited for",
      access.writes ? "write" : "read", with_commas(access.address - allocation->address),
      allocation->name, path.empty() ? ", some time before this call," : "",
      use->writes() ? "a write" : "a read", work);
  const check::Sink::Remark other{
      .path = use->path,
      .message = fmt::format("{} here by {}; {}", use->writes() ? "written" : "read", work,
                             advice_on(setup_->target, *use)),
      .access = typed(use->kind),
      .kernel_entry = use->kernel_entry,
      .call = use->call};
  setup_->sink.report_host(finding::Kind::host_race, "",
                           {.message = message,
                            .remarks = {other},
                            .access = typed(access.writes ? AccessKind::write : AccessKind::read),
                            .earlier_path = path});
}

void HostWatch::crashes_on_device_address(u64 address, std::vector<u64> path) {
  run_hook([&](ProcessState& hip) {
    const auto [allocation, is_freed] = setup_->memory.nearest(address);
    if (allocation == nullptr) return;
    const auto offset = static_cast<i64>(address - allocation->address);
    setup_->sink.report_host(
        finding::Kind::out_of_bounds, "",
        {.message =
             fmt::format("the host accesses offset {}{} of {}, which {} device memory; it "
                         "can reach that only by a copy",
                         offset < 0 ? "-" : "", with_commas(static_cast<u64>(std::abs(offset))),
                         allocation->name, is_freed ? "was" : "is"),
         .earlier_path = path});
    hip.finish();
  });
}

}  // namespace wavecheck::hip
