#include "model/hip/host/unawaited_uses.hpp"

#include <algorithm>

namespace wavecheck::hip {
namespace {

// The oldest contents are kept, so that a poll for any of the later values would go on.
void inherit_contents(Touch& later, const Touch& earlier, bool only_where_both_are) {
  if (!later.before || !earlier.before) return;
  if (only_where_both_are && !later.bytes().may_overlap(earlier.bytes())) return;
  const PageBytes& bytes = earlier.bytes();
  for (u64 at = 0; (at = bytes.first_in(at, kPageSize)) != kPageSize; ++at)
    if (!only_where_both_are || later.bytes().has(at)) (*later.before)[at] = (*earlier.before)[at];
}

// Returns whether that leaves nothing of the earlier touch.
bool supersede(Touch& earlier, Touch& later) {
  const bool is_same_use = earlier.use == later.use;
  if (!is_same_use &&
      (earlier.use->mark->work.stream != later.use->mark->work.stream ||
       earlier.use->mark == later.use->mark || earlier.use->writes() != later.use->writes()))
    return false;
  inherit_contents(later, earlier, !is_same_use);
  if (!later.some) return true;
  if (is_same_use) {
    later.some->add(earlier.bytes());
    return true;
  }
  if (!earlier.some) earlier.some = std::make_unique<PageBytes>(0, kPageSize);
  earlier.some->remove(*later.some);
  return earlier.some->is_empty();
}

}  // namespace

const PageBytes& Touch::bytes() const {
  static constinit const PageBytes kAll(0, kPageSize);
  return some ? *some : kAll;
}

void UnawaitedUses::enlist(const std::shared_ptr<Use>& use) {
  Stream& stream = streams_[use->mark->work.stream];
  if (stream.uses.size() >= stream.size_to_prune) {
    std::erase_if(stream.uses, [](const std::weak_ptr<Use>& one) { return one.expired(); });
    stream.size_to_prune = 2 * stream.uses.size() + Stream().size_to_prune;
  }
  stream.uses.push_back(use);
}

void UnawaitedUses::add(u64 page, Touch touch) {
  std::vector<Touch>& touches = pages_[page];
  Use& use = *touch.use;
  if (use.pages.empty()) enlist(touch.use);
  if (std::ranges::find(touches, touch.use, &Touch::use) == touches.end())
    use.pages.push_back(page);
  for (Touch& earlier : touches)
    if (supersede(earlier, touch)) earlier.use = nullptr;
  std::erase_if(touches, [](const Touch& earlier) { return !earlier.use; });
  if (touch.some && touch.some->is_full()) touch.some = nullptr;
  touches.push_back(std::move(touch));
  changed_.push_back(page);
}

void UnawaitedUses::retire(const std::function<bool(check::Work)>& is_awaited) {
  for (auto stream = streams_.begin(); stream != streams_.end();) {
    auto& uses = stream->second.uses;
    for (; !uses.empty(); uses.pop_front()) {
      const std::shared_ptr<Use> oldest = uses.front().lock();
      if (oldest && !is_awaited(oldest->mark->work)) break;
      if (oldest) forget(oldest);
    }
    stream = uses.empty() ? streams_.erase(stream) : std::next(stream);
  }
}

void UnawaitedUses::forget(const std::shared_ptr<Use>& use) {
  for (const u64 page : std::exchange(use->pages, {})) {
    const auto touches = pages_.find(page);
    if (touches == pages_.end()) continue;
    std::erase_if(touches->second, [&](const Touch& touch) { return touch.use == use; });
    if (touches->second.empty()) pages_.erase(touches);
    changed_.push_back(page);
  }
}

void UnawaitedUses::forget(u64 address, u64 bytes) {
  if (pages_.empty()) return;
  for_each_page(address, bytes, [&](u64 page, u64, u64) {
    if (pages_.erase(page) != 0) changed_.push_back(page);
  });
}

std::span<const Touch> UnawaitedUses::touches_in(u64 page) const {
  const auto touches = pages_.find(page);
  return touches != pages_.end() ? touches->second : std::span<const Touch>();
}

std::optional<UnawaitedUses::Conflict> UnawaitedUses::find(u64 address, u64 bytes,
                                                           bool writes) const {
  std::optional<Conflict> found;
  for_each_page(address, bytes, [&](u64 page, u64 begin, u64 end) {
    if (found) return;
    for (const Touch& touch : touches_in(page)) {
      if (!writes && !touch.use->writes()) continue;
      const u64 first = touch.bytes().first_in(begin, end);
      if (first != end && (!found || touch.use->flag > found->touch->use->flag))
        found = {&touch, page + first};
    }
  });
  return found;
}

}  // namespace wavecheck::hip
