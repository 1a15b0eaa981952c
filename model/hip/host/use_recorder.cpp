#include "model/hip/host/use_recorder.hpp"

#include <bit>
#include <cstring>
#include <unordered_map>

#include "model/wave/base/lanes.hpp"
#include "model/wave/interface/launch.hpp"
#include "model/wave/interface/polling.hpp"

namespace wavecheck::hip {
namespace {

using wave::AccessKind;
using wave::MemoryEffect;
using wave::Operation;
using wave::Scope;
using Role = MemoryEffect::Role;

constexpr u64 kWidestFlag = 8;

struct AccessNote : wave::Note {
  bool is_flag = false;

  // Looking for a loop takes a while, and most code never touches the host's memory.
  [[nodiscard]] bool polls(const Operation& operation) const {
    std::call_once(asked_, [&] {
      const MemoryEffect& memory = operation.effects.memory;
      polls_ = memory.role == Role::load ? wave::may_poll(memory) || wave::is_poll(operation)
                                         : memory.returns && wave::is_poll(operation);
    });
    return polls_;
  }

 private:
  mutable std::once_flag asked_;
  mutable bool polls_ = false;
};

bool hides_scopes(const Target& target) {
  return target.cache_control == CacheControl::bypass_bits;
}

// Whether the instruction itself is an atomic or a volatile write that is meant to leave the GPU.
bool shows_flag(const Target& target, const MemoryEffect& memory) {
  if (memory.role == Role::atomic) return memory.scope == Scope::system;
  if (memory.role != Role::store) return false;
  return hides_scopes(target) ? memory.has_cache_bits && !memory.non_temporal
                              : memory.scope >= Scope::device;
}

// Adds the first writes that follow a fence closely. A barrier's own fence is not for the host.
void add_writes_after(const Operation* operation, int reach, bool passes_barriers,
                      std::unordered_set<const Operation*>& found) {
  for (; operation != nullptr && reach-- > 0; operation = operation->next) {
    const wave::Effects& effects = operation->effects;
    if (effects.barrier != wave::BarrierUse::none && !passes_barriers) return;
    if ((effects.memory.role == Role::store || effects.memory.role == Role::atomic) &&
        effects.memory.addressing != wave::Addressing::lds) {
      found.insert(operation);
      return;
    }
    add_writes_after(operation->target, reach / 2, passes_barriers, found);
  }
}

bool is_one_word(const wave::Access& access) {
  const u32 first = access.offsets[wave::first_lane(access.lanes)];
  bool is_one = access.bytes <= kWidestFlag;
  if (is_one && access.contiguous) return std::has_single_bit(access.lanes);
  if (is_one)
    wave::for_each_lane(access.lanes, [&](u32 lane) { is_one &= access.offsets[lane] == first; });
  return is_one;
}

void keep_contents(Touch::Contents& before, u64 page, u64 begin, u64 end) {
  std::memcpy(before.data() + begin, std::bit_cast<const std::byte*>(page + begin), end - begin);
}

}  // namespace

// What one follower has seen. It needs no lock until it is emptied.
struct UseRecorder::Log {
  struct Key {
    u64 page, instruction, call;
    Flag flag;

    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return memory::Origins::key_of(key.page + key.call, key.instruction);
    }
  };

  std::unordered_map<Key, Touch, Hash> touches;
  bool is_listed = false;
};

class UseRecorder::Follower : public wave::InstructionObserver {
 public:
  explicit Follower(UseRecorder& owner) : owner_(owner) {}

  void access(const wave::Site& site, const wave::Note& note, const wave::Access& access) override {
    if (!access.allocation->writable || access.lanes == 0) return;  // then nobody writes it
    const auto& own_note = static_cast<const AccessNote&>(note);
    const bool polls = own_note.polls(site.operation);
    const Flag flag = access.kind == AccessKind::read                            ? Flag::no
                      : own_note.is_flag                                         ? Flag::yes
                      : access.kind == AccessKind::atomic || is_one_word(access) ? Flag::maybe
                                                                                 : Flag::no;
    Touch* touch = nullptr;
    u64 touched_page = 0;
    const auto add = [&](u64 page, u64 begin, u64 end) {
      if (std::exchange(touched_page, page) != page)
        touch = &touch_of(site, access.kind, flag, polls, page);
      if (touch->before && !touch->some->has(begin))
        keep_contents(*touch->before, page, begin, end);
      // The host may well write what a kernel polls.
      if (!polls || access.kind != AccessKind::read) touch->some->add(begin, end);
    };
    if (access.contiguous && flag == Flag::no && (access.lanes & (access.lanes + 1)) == 0) {
      const auto lanes = static_cast<u64>(std::popcount(access.lanes));
      return for_each_page(access.base + access.offsets[0], lanes * access.bytes, add);
    }
    wave::for_each_lane(access.lanes, [&](u32 lane) {
      for_each_page(access.base + access.offsets[lane], access.bytes, add);
    });
  }

 private:
  Touch& touch_of(const wave::Site& site, AccessKind kind, Flag flag, bool polls, u64 page) {
    constexpr std::size_t kMostTouches = 1024;
    const Log::Key key{page, site.operation.address, site.calls.empty() ? 0 : site.calls[0], flag};
    if (const auto known = log_->touches.find(key); known != log_->touches.end())
      return known->second;

    owner_.listener_.will_touch(page, kPageSize);
    const std::scoped_lock lock(owner_.mutex_);
    if (log_->touches.size() == kMostTouches) owner_.empty(*log_);
    if (!std::exchange(log_->is_listed, true)) owner_.logs_.push_back(log_);
    Touch& touch = log_->touches[key];
    touch.use = owner_.use_of(site, kind, flag, polls);
    touch.some = std::make_unique<PageBytes>();
    if (flag == Flag::maybe) touch.before = std::make_unique<Touch::Contents>();
    return touch;
  }

  UseRecorder& owner_;
  std::shared_ptr<Log> log_ = std::make_shared<Log>();
};

void UseRecorder::survey(std::span<const Operation* const> operations) {
  constexpr int kReach = 32;
  fenced_writes_.clear();
  for (const Operation* operation : operations) {
    const MemoryEffect& memory = operation->effects.memory;
    const bool writes_back = memory.writes_back && memory.scope == Scope::system;
    // RDNA 2 and 3 have no cache to write back, and nothing but a fence waits for their stores.
    const bool drains_stores = hides_scopes(setup_.target) && memory.role == Role::wait &&
                               setup_.target.wait_counters != WaitCounters::shared &&
                               memory.leaves[wave::index_of(wave::WaitQueue::store)] == 0;
    if (writes_back || drains_stores)
      add_writes_after(operation, kReach, writes_back, fenced_writes_);
  }
}

std::unique_ptr<const wave::Note> UseRecorder::study(const Operation& operation) {
  const MemoryEffect& memory = operation.effects.memory;
  if (!memory.is_access() || memory.addressing == wave::Addressing::lds) return nullptr;
  auto note = std::make_unique<AccessNote>();
  note->accesses_on_host = true;
  note->is_flag = shows_flag(setup_.target, memory) || fenced_writes_.contains(&operation);
  return note;
}

std::unique_ptr<wave::WorkgroupObserver> UseRecorder::follow_workgroups() {
  return std::make_unique<Follower>(*this);
}

std::shared_ptr<Use> UseRecorder::use_of(const wave::Site& site, AccessKind kind, Flag flag,
                                         bool polls) {
  std::shared_ptr<Use>& use = uses_of_launch_[{site.path(), flag}];
  if (use) return use;
  use = std::make_shared<Use>(Use{running_, kind, flag, polls, site.path(), running_entry_});
  if (flag != Flag::no) listener_.will_write_flag(*use);
  return use;
}

void UseRecorder::empty(Log& log) {
  for (auto& [key, touch] : log.touches)
    if (!touch.some->is_empty() && !setup_.order->host_has_waited_for(touch.use->mark->work))
      uses_.add(key.page, std::move(touch));
  log.touches.clear();
}

void UseRecorder::flush() {
  for (const std::shared_ptr<Log>& log : std::exchange(logs_, {})) {
    empty(*log);
    log->is_listed = false;
  }
  for (Transfer& transfer : std::exchange(transfers_, {})) {
    if (setup_.order->host_has_waited_for(transfer.use->mark->work)) continue;
    for_each_page(transfer.address, transfer.bytes, [&](u64 page, u64 begin, u64 end) {
      auto some = end - begin == kPageSize ? nullptr : std::make_unique<PageBytes>(begin, end);
      uses_.add(page, {transfer.use, std::move(some), std::move(transfer.before)});
    });
  }
}

void UseRecorder::launch_begins(const wave::PreparedLaunch& launch) {
  launch_resumes(launch);
  under_way_.insert(running_->work.number);
}

void UseRecorder::launch_resumes(const wave::PreparedLaunch& launch) {
  flush();
  uses_of_launch_.clear();
  running_ = setup_.order->current();
  running_entry_ = launch.entry;
}

void UseRecorder::launch_ends(const wave::PreparedLaunch&) {
  flush();
  uses_of_launch_.clear();
  under_way_.erase(running_->work.number);
}

void UseRecorder::host_copy(const wave::HostAccess& source, const wave::HostAccess& destination) {
  latest_copy_ = setup_.order->current()->work.number;
  for (const wave::HostAccess& side : {source, destination})
    if (!memory::is_device_address(side.address)) listener_.will_touch(side.address, side.bytes);
}

void UseRecorder::host_access(const wave::HostAccess& access) {
  if (memory::is_device_address(access.address) || access.bytes == 0) return;
  const memory::Allocation* allocation = setup_.memory.find(access.address);
  if (allocation == nullptr || !allocation->is_on_host() || !allocation->writable) return;
  listener_.will_touch(access.address, access.bytes);

  const std::shared_ptr<const check::Mark> mark = setup_.order->current();
  const u64 page = page_of(access.address), offset = access.address - page;
  const bool is_word = access.kind != AccessKind::read && access.bytes <= kWidestFlag &&
                       offset + access.bytes <= kPageSize;
  // hipStreamWriteValue is such a fill.
  const Flag flag = !is_word                            ? Flag::no
                    : latest_copy_ == mark->work.number ? Flag::maybe
                                                        : Flag::yes;
  Transfer transfer{nullptr, access.address, access.bytes};
  // The rows of a 2D copy's source and destination come alternately.
  for (std::size_t back = 1; back <= std::min<std::size_t>(transfers_.size(), 2); ++back)
    if (const auto& use = transfers_[transfers_.size() - back].use;
        use->mark == mark && use->kind == access.kind && use->flag == flag)
      transfer.use = use;
  if (!transfer.use)
    transfer.use = std::make_shared<Use>(Use{.mark = mark,
                                             .kind = access.kind,
                                             .flag = flag,
                                             .path = setup_.sink.host_path(),
                                             .call = std::string(access.call)});
  if (flag != Flag::no) listener_.will_write_flag(*transfer.use);
  if (flag == Flag::maybe) {
    transfer.before = std::make_unique<Touch::Contents>();
    keep_contents(*transfer.before, page, offset, offset + access.bytes);
  }
  transfers_.push_back(std::move(transfer));
}

void UseRecorder::allocation_ends(const memory::Allocation& allocation) {
  if (allocation.is_on_host()) listener_.memory_ends(allocation);
}

}  // namespace wavecheck::hip
