#include "model/hip/host/page_guard.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "model/hip/host/machine.hpp"

namespace wavecheck::hip {
namespace {

constexpr int kOpen = PROT_READ | PROT_WRITE;
constexpr std::array kTiers{Tier::whole, Tier::partial, Tier::shared};

// If it fails, as on a part of a huge page, the host's accesses just go unseen.
void protect(u64 begin, u64 end, int protection) {
  system_call(SYS_mprotect, {begin, end - begin, static_cast<u64>(protection)});
}

}  // namespace

PageGuard::Runs& PageGuard::runs_of(Tier tier) const {
  return (*runs_)[static_cast<std::size_t>(tier) - 1];
}

void PageGuard::add(PageRange range, Tier tier, bool may_read) {
  // Each run splits a mapping, of which Linux allows a process 65,530.
  const std::size_t most = tier == Tier::whole ? 4096 : tier == Tier::partial ? 512 : kMostShared;
  if (runs_ == nullptr) runs_ = new std::array<Runs, 3>;
  if (!has(Tier::whole) && !has(Tier::partial) && !has(Tier::shared)) has_overflowed_ = false;
  Runs& runs = runs_of(tier);
  const int protection = may_read ? PROT_READ : PROT_NONE;
  const auto after = runs.lower_bound(range.begin);
  if (Run* before = after != runs.begin() ? &std::prev(after)->second : nullptr;
      before != nullptr && before->end == range.begin && before->protection == protection &&
      tier != Tier::shared) {
    before->end = range.end;
  } else if (runs.size() < most) {
    runs.emplace_hint(after, range.begin, Run{range.end, protection});
  } else {
    has_overflowed_ = true;
    return;
  }
  if (tier <= level_) protect(range.begin, range.end, protection);
}

void PageGuard::remove(PageRange range, std::vector<PageRange>& removed) {
  if (runs_ == nullptr) return;
  for (const Tier tier : kTiers) {
    Runs& runs = runs_of(tier);
    auto at = runs.upper_bound(range.begin);
    if (at != runs.begin() && std::prev(at)->second.end > range.begin) --at;
    while (at != runs.end() && at->first < range.end) {
      const auto [begin, run] = *at;
      const PageRange common{std::max(begin, range.begin), std::min(run.end, range.end)};
      at = runs.erase(at);
      if (begin < common.begin) runs.emplace(begin, Run{common.begin, run.protection});
      if (common.end < run.end) runs.emplace(common.end, run);
      if (tier <= level_) protect(common.begin, common.end, kOpen);
      if (tier == Tier::shared) chosen_count_ = 0;
      removed.push_back(common);
      ++openings_;
    }
  }
}

void PageGuard::lower_to(Tier level) {
  for (; level_ > level; level_ = static_cast<Tier>(static_cast<int>(level_) - 1)) {
    ++openings_;
    if (level_ == Tier::shared)
      for (std::size_t i = 0; i < chosen_count_; ++i)
        protect(chosen_[i].first, chosen_[i].second.end, kOpen);
    else if (runs_ != nullptr)
      for (const auto& [begin, run] : runs_of(level_)) protect(begin, run.end, kOpen);
  }
}

void PageGuard::raise_to(Tier level) {
  while (level_ < level) {
    level_ = static_cast<Tier>(static_cast<int>(level_) + 1);
    if (level_ == Tier::shared)
      for (std::size_t i = 0; i < chosen_count_; ++i)
        protect(chosen_[i].first, chosen_[i].second.end, chosen_[i].second.protection);
    else if (runs_ != nullptr)
      for (const auto& [begin, run] : runs_of(level_)) protect(begin, run.end, run.protection);
  }
}

void PageGuard::choose_shared_pages(const std::function<bool(PageRange)>& may_close) {
  chosen_count_ = 0;
  if (runs_ == nullptr) return;
  for (const auto& [begin, run] : runs_of(Tier::shared))
    if (chosen_count_ < kMostShared && may_close({begin, run.end}))
      chosen_[chosen_count_++] = {begin, run};
}

bool PageGuard::has(Tier tier) const { return runs_ != nullptr && !runs_of(tier).empty(); }

bool PageGuard::has_left_out_pages() const {
  return has_overflowed_ || (runs_ != nullptr && runs_of(Tier::shared).size() != chosen_count_);
}

const PageGuard::Run* PageGuard::run_at(Tier tier, u64 address) const {
  if (runs_ == nullptr) return nullptr;
  const Runs& runs = runs_of(tier);
  const auto after = runs.upper_bound(address);
  return after != runs.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second
                                                                         : nullptr;
}

Tier PageGuard::tier_of(u64 address) const {
  for (const Tier tier : kTiers)
    if (run_at(tier, address) != nullptr) return tier;
  return Tier::none;
}

bool PageGuard::refuses(u64 address, u64 bytes, bool writes) const {
  if (runs_ == nullptr || level_ == Tier::none || bytes == 0) return false;
  const Runs& runs = runs_of(Tier::whole);
  auto at = runs.upper_bound(address);
  if (run_at(Tier::whole, address) != nullptr) --at;
  for (; at != runs.end() && (at->first <= address || at->first - address < bytes); ++at)
    if (writes || at->second.protection == PROT_NONE) return true;
  return false;
}

u64 PageGuard::weight() const {
  constexpr u64 kBytesOfOneCall = u64{4} << 20;
  u64 weight = 0;
  if (runs_ != nullptr)
    for (const Runs& runs : *runs_)
      for (const auto& [begin, run] : runs) weight += 1 + (run.end - begin) / kBytesOfOneCall;
  return weight;
}

void PageGuard::open_page(u64 page) { protect(page, page + kPageSize, kOpen); }

void PageGuard::restore_page(u64 page) const {
  if (const Tier tier = tier_of(page); tier != Tier::none && tier <= level_)
    protect(page, page + kPageSize, run_at(tier, page)->protection);
}

}  // namespace wavecheck::hip
