// Which pages are guarded, and when.
#include "model/hip/host/host_watch.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "model/hip/host/machine.hpp"
#include "model/hip/state/process_state.hpp"

namespace wavecheck::hip {
namespace {

using finding::Kind;

struct Guarding {
  Tier tier = Tier::none;
  bool may_read = true;

  bool operator==(const Guarding&) const = default;
};

Guarding guarding_of(u64 page, std::span<const Touch> touches, const memory::AddressSpace& memory,
                     const Registry& registry) {
  if (touches.empty()) return {};
  const Use& first = *touches[0].use;
  if (touches.size() == 1 && !touches[0].some && first.flag == Flag::no)
    return {Tier::whole, !first.writes()};

  PageBytes used, written;
  bool has_flag = false;
  for (const Touch& touch : touches) {
    used.add(touch.bytes());
    if (touch.use->writes()) written.add(touch.bytes());
    has_flag |= touch.use->flag != Flag::no;
  }
  const memory::Allocation* allocation = memory.find(page + used.first_in(0, kPageSize));
  if (allocation == nullptr) return {};
  const bool may_read = written.is_empty();
  if (allocation->kind == memory::MemoryKind::registered && !allocation->holds(page, kPageSize) &&
      !registry.is_managed_variable(allocation->address))
    return {Tier::shared, may_read};
  const PageBytes inside(std::max(allocation->address, page) - page,
                         std::min(allocation->address + allocation->size - page, kPageSize));
  const bool is_whole = !has_flag && (may_read ? used : written).includes(inside);
  return {is_whole ? Tier::whole : Tier::partial, may_read};
}

// The program may have unmapped registered memory, and a sanitizer would mind a plain read.
bool read_page(u64 page, Touch::Contents& contents) {
  const iovec to{contents.data(), kPageSize}, from{std::bit_cast<void*>(page), kPageSize};
  return system_call(SYS_process_vm_readv, {static_cast<u64>(getpid()), std::bit_cast<u64>(&to), 1,
                                            std::bit_cast<u64>(&from), 1}) == i64{kPageSize};
}

std::vector<PageRange> merged(std::vector<PageRange> ranges) {
  std::ranges::sort(ranges, {}, &PageRange::begin);
  std::vector<PageRange> result;
  for (const PageRange range : ranges)
    if (!result.empty() && range.begin <= result.back().end)
      result.back().end = std::max(result.back().end, range.end);
    else
      result.push_back(range);
  return result;
}

}  // namespace

std::unique_ptr<wave::Observer> HostWatch::make_checker(const check::CheckerSetup& setup) {
  setup_.emplace(setup);
  // A flag that the host has read orders streams too.
  if (!setup.selection.contains(Kind::host_race) && !setup.selection.contains(Kind::global_race))
    return std::make_unique<wave::Observer>();
  auto recorder =
      std::make_unique<UseRecorder>(setup, uses_, static_cast<UseRecorder::Listener&>(*this));
  recorder_ = recorder.get();
  return recorder;
}

bool HostWatch::is_idle() const {
  return uses_.is_empty() && !uses_.has_changed() && announcements_.empty() && opened_.empty() &&
         !recorder_->has_news();
}

void HostWatch::begin_call() {
  thread_local const pid_t own = gettid();
  caller_ = own;
  if (++calls_ > 1) may_miss_flags_ = true;
  if (recorder_ == nullptr || hip_.queue.are_waves_running() || is_idle()) return;
  if (traps::has_seen_everything()) return;
  suspicion_.reset();
  assume_flags_were_read();
  compare_copies_of_pages();
}

void HostWatch::end_call() {
  if (--calls_ != 0 || recorder_ == nullptr) return;
  const bool may_have_missed_flags = may_miss_flags_.exchange(false);
  if (is_idle()) return traps::stop_watching();
  recorder_->flush();
  if (may_have_missed_flags) assume_flags_were_read();
  const bool is_checked = setup_->selection.contains(Kind::host_race);
  if (!is_checked) uses_.retire([](check::Work) { return true; });
  open_changed_pages();
  if (!uses_.is_empty() && traps::watch_closely(!announcements_.empty())) {
    guard_opened_pages();
    return traps::choose_shared_pages();
  }
  assume_flags_were_read();
  if (uses_.is_empty())
    traps::stop_watching();
  else
    traps::watch_from_afar();
  guard_opened_pages();
}

// Kernels go through large buffers page by page, so more than was asked for is opened.
void HostWatch::will_touch(u64 address, u64 bytes) {
  constexpr u64 kChunk = u64{256} << 10;
  const PageRange exact{page_of(address), page_of(address + bytes + kPageSize - 1)};
  const std::scoped_lock lock(mutex_);
  const std::size_t known = opened_.size();
  traps::open(exact, opened_);
  if (opened_.size() != known && bytes == kPageSize)
    traps::open({address / kChunk * kChunk, (address / kChunk + 1) * kChunk}, opened_);
  copies_.erase(copies_.lower_bound(exact.begin), copies_.lower_bound(exact.end));
}

void HostWatch::will_write_flag(const Use& use) {
  const std::scoped_lock lock(mutex_);
  Announcement& announcement = announcements_[use.mark->work.stream];
  (use.flag == Flag::yes ? announcement.sure : announcement.possible) = use.mark;
  if (may_miss_flags_ || !traps::can_wait_for_flag(caller_)) let_program_run();
}

void HostWatch::let_program_run() {
  may_miss_flags_ = true;
  traps::open_until_next_watch();
}

void HostWatch::host_has_waited() {
  if (is_idle()) return;
  const check::WorkOrder& order = *setup_->order;
  const auto is_awaited = [&](const std::shared_ptr<const check::Mark>& mark) {
    return !mark || order.host_has_waited_for(mark->work);
  };
  if (suspicion_ && is_awaited(suspicion_->use->mark)) conclude_suspicion();
  std::erase_if(announcements_, [&](const auto& entry) {
    return is_awaited(entry.second.sure) && is_awaited(entry.second.possible);
  });
  uses_.retire([&](check::Work work) { return order.host_has_waited_for(work); });
  open_changed_pages();
}

void HostWatch::memory_ends(const memory::Allocation& allocation) {
  polled_words_.erase(polled_words_.lower_bound(allocation.address),
                      polled_words_.lower_bound(allocation.address + allocation.size));
  if (is_idle()) return;
  recorder_->flush();
  uses_.forget(allocation.address, allocation.size);
  open_changed_pages();
}

// For a time in which the host was not seen. A word that only may be a flag excuses the host's own
// accesses, but does not hide races between streams.
void HostWatch::assume_flags_were_read() {
  if (announcements_.empty()) return;
  recorder_->flush();
  for (auto& [stream, announcement] : std::exchange(announcements_, {})) {
    const auto& [sure, possible] = announcement;
    if (sure) setup_->order->host_waits_for(*sure);
    if (!possible) continue;
    const check::Mark& mark = *possible;
    uses_.retire([&](check::Work work) { return mark.order_of(work) == check::Order::before; });
    if (recorder_->is_under_way(mark.work)) announcements_[stream].possible = possible;
  }
  open_changed_pages();
}

void HostWatch::open_changed_pages() {
  std::vector<PageRange> changed;
  for (const u64 page : uses_.take_changed_pages()) {
    if (!changed.empty() && changed.back().end == page)
      changed.back().end += kPageSize;
    else
      changed.push_back({page, page + kPageSize});
  }
  for (const PageRange range : merged(std::move(changed))) {
    traps::open(range, opened_);
    opened_.push_back(range);
  }
}

void HostWatch::guard_opened_pages() {
  constexpr std::size_t kMostCopies = 64;
  if (uses_.is_empty()) {
    opened_.clear();
    copies_.clear();
  }
  for (const PageRange range : merged(std::exchange(opened_, {}))) {
    copies_.erase(copies_.lower_bound(range.begin), copies_.lower_bound(range.end));
    PageRange run{range.begin, range.begin};
    Guarding of_run;
    const auto end_run = [&] {
      if (of_run.tier != Tier::none) traps::guard(run, of_run.tier, of_run.may_read);
      run.begin = run.end;
    };
    for (; run.end < range.end; run.end += kPageSize) {
      const u64 page = run.end;
      const Guarding own = guarding_of(page, uses_.touches_in(page), setup_->memory, hip_.registry);
      if (own != of_run || own.tier == Tier::shared) end_run();
      of_run = own;
      if (own.tier > Tier::whole && copies_.size() < kMostCopies && !read_page(page, copies_[page]))
        copies_.erase(page);
    }
    end_run();
  }
}

void HostWatch::compare_copies_of_pages() {
  Touch::Contents now;
  for (auto& [page, before] : copies_) {
    if (!read_page(page, now) || now == before) continue;
    for (u64 offset = 0; offset < kPageSize; ++offset) {
      if (now[offset] == before[offset]) continue;
      const auto conflict = uses_.find(page + offset, 1, true);
      if (conflict && conflict->touch->use->flag == Flag::no)
        report(std::shared_ptr(conflict->touch->use), {.address = page + offset, .writes = true},
               {});
    }
    before = now;
  }
}

}  // namespace wavecheck::hip
