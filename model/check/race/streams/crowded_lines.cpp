#include "model/check/race/streams/crowded_lines.hpp"

#include <algorithm>
#include <tuple>

namespace wavecheck::check::race {
namespace {

std::size_t index_of(AccessKind kind) { return kind == AccessKind::read ? 0 : 1; }

}  // namespace

// An access stands for those like it by earlier launches of its stream.
void CrowdedLines::Crowd::thin_out() {
  std::ranges::sort(members, std::greater{}, [](const Member& member) {
    return std::tuple(member.work.stream, member.work.number);
  });
  for (auto latest = members.begin(); latest != members.end();) {
    auto earlier = std::next(latest);
    for (; earlier != members.end() && earlier->work.stream == latest->work.stream; ++earlier)
      for (auto later = latest; later != earlier && earlier->entry.bytes != 0; ++later)
        if (later->work.number != earlier->work.number &&
            later->entry.stamp.style.is_like(earlier->entry.stamp.style))
          earlier->entry.bytes &= ~later->entry.bytes;
    latest = earlier;
  }
  std::erase_if(members, [](const Member& member) { return member.entry.bytes == 0; });
  thinned_size = std::max<std::size_t>(members.size(), kMostInList);
}

void CrowdedLines::add(u64 line, const AccessEntry& entry, Work work) {
  const std::scoped_lock lock(mutex_);
  is_empty_ = false;
  Crowd& crowd = lines_[line][index_of(entry.stamp.style.kind)];
  crowd.members.push_back({{entry.bytes, nullptr, entry.stamp}, work});
  if (crowd.members.size() >= 2 * crowd.thinned_size) crowd.thin_out();
}

void CrowdedLines::meet(u64 line, u64 bytes, AccessKind kind,
                        const std::function<bool(const AccessEntry&)>& replaces) {
  const std::scoped_lock lock(mutex_);
  const auto found = lines_.find(line);
  if (found == lines_.end()) return;
  std::vector<Member>& members = found->second[index_of(kind)].members;
  for (Member& member : members)
    if ((member.entry.bytes & bytes) != 0 && replaces(member.entry)) member.entry.bytes &= ~bytes;
  std::erase_if(members, [](const Member& member) { return member.entry.bytes == 0; });
}

void CrowdedLines::for_each(const std::function<void(const Stamp&)>& visit) const {
  for (const auto& [line, crowds] : lines_)
    for (const Crowd& crowd : crowds)
      for (const Member& member : crowd.members) visit(member.entry.stamp);
}

void CrowdedLines::forget(u64 address, u64 bytes) {
  lines_.erase(lines_.lower_bound(address), lines_.lower_bound(address + bytes));
}

void CrowdedLines::clear() {
  lines_.clear();
  is_empty_ = true;
}

}  // namespace wavecheck::check::race
