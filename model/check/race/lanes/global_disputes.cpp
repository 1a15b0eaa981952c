#include "model/check/race/lanes/global_disputes.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "model/check/common/access.hpp"

namespace wavecheck::check::race {

void GlobalDisputes::host_copy(const wave::HostAccess& source,
                               const wave::HostAccess& destination) {
  std::vector<Range> ranges = within(source.address, source.address + source.bytes);
  if (ranges.empty()) return;
  if (source.is_handed_back) return report_unseen(ranges);
  const memory::Allocation* to = setup_.memory.find(destination.address);
  if (to != nullptr && !to->is_on_host()) {
    for (Range& range : ranges) {
      range.begin += destination.address - source.address;
      range.end += destination.address - source.address;
    }
    arriving_ = std::move(ranges);
    return;
  }
  std::set<std::vector<u64>> reported;
  for (const auto& [begin, end, dispute] : ranges) {
    if (!reported.insert(dispute->path).second) continue;
    Sink::Description description = dispute->description();
    description.remarks.push_back(
        {.message = fmt::format("{} copies the value that won to the host", source.call),
         .access = access_at(source.kind, wave::Space::global, setup_.memory.find(begin), begin,
                             end - begin),
         .call = std::string(source.call)});
    setup_.sink.report_host(finding::Kind::global_race, source.call, description);
  }
}

void GlobalDisputes::host_access(const wave::HostAccess& access) {
  if (access.kind == wave::AccessKind::read) return;
  erase(access.address, access.address + access.bytes);
  for (const Range& range : std::exchange(arriving_, {})) add(range);
}

void GlobalDisputes::add_diverting_store(u64 address) {
  const std::scoped_lock lock(diverting_mutex_);
  diverting_stores_.insert(address);
}

void GlobalDisputes::launch_ends() {
  if (!has_some_on_host.exchange(false)) return;
  std::vector<Range> ranges = within(0, ~u64{0});
  std::erase_if(ranges, [](const Range& range) { return !range.dispute->is_on_host; });
  for (const Range& range : ranges) erase(range.begin, range.end);
  report_unseen(ranges);
}

void GlobalDisputes::report_unseen(std::span<const Range> ranges) const {
  std::set<std::vector<u64>> reported;
  for (const auto& [begin, end, dispute] : ranges) {
    if (diverting_stores_.contains(dispute->path[0]) || !reported.insert(dispute->path).second)
      continue;
    setup_.sink.report_host(
        finding::Kind::global_race, {},
        dispute->description_in_doubt("the host's reads of this memory cannot be seen"));
  }
}

}  // namespace wavecheck::check::race
