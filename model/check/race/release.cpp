#include "model/check/race/release.hpp"

#include <algorithm>

namespace wavecheck::check::race {
namespace {

constexpr std::size_t kMostSearches = 8;

bool covers(const Link& link, const Stamp& stamp, bool within, bool needs_write_back) {
  const Release& release = *link.release;
  const bool own = stamp.wave == release.wave;
  if (own && stamp.channel == link.channel && stamp.time == link.time) return true;
  const Row& known = release.others[stamp.wave];
  const Row& done = !own ? known : within ? release.for_workgroup : release.for_device;
  return done.times[stamp.channel] >= stamp.time &&
         (!needs_write_back || known.times[stamp.channel + Row::kWrittenBack] >= stamp.time);
}

}  // namespace

const Link kKnowsEverything;

LinkSearch::Search& LinkSearch::search_from(const Link* root) {
  const auto found = std::ranges::find(searches_, root, &Search::root);
  if (found != searches_.end()) return *found;
  Search fresh{.root = root, .pending = {root}};
  if (searches_.size() < kMostSearches) return searches_.emplace_back(std::move(fresh));
  return searches_[oldest_++ % kMostSearches] = std::move(fresh);
}

bool LinkSearch::knows(const Link* root, const Stamp& stamp, bool within, bool needs_write_back) {
  if (root == nullptr) return false;
  Search& search = search_from(root);
  for (auto [at, end] = search.by_workgroup.equal_range(stamp.workgroup); at != end; ++at)
    if (covers(*at->second, stamp, within, needs_write_back)) return true;
  while (!search.knows_everything && !search.pending.empty()) {
    const Link& link = *search.pending.front();
    search.pending.pop_front();
    search.knows_everything = &link == &kKnowsEverything;
    for (const Link* earlier : link.earlier)
      if (earlier != nullptr && search.seen.insert(earlier).second)
        search.pending.push_back(earlier);
    if (link.release == nullptr) continue;
    search.by_workgroup.emplace(link.release->workgroup, &link);
    if (link.release->workgroup == stamp.workgroup && covers(link, stamp, within, needs_write_back))
      return true;
  }
  return search.knows_everything;
}

void LinkSearch::forget() { searches_.clear(); }

}  // namespace wavecheck::check::race
