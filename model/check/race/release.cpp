#include "model/check/race/release.hpp"

#include <algorithm>

namespace wavecheck::check::race {
namespace {

constexpr std::size_t kMostLinkBytes = std::size_t{256} << 20;
constexpr std::size_t kMostSearches = 8;
constexpr std::size_t kMostWitnesses = 8;
constexpr std::size_t kLinksBeforeGivingUp = 32;
constexpr std::size_t kLinksBeforeShortcut = 16;

bool covers(const Link& link, const Links::Question& question) {
  const Stamp& stamp = question.stamp;
  if (link.release == nullptr || link.release->workgroup != stamp.workgroup) return false;
  const Release& release = *link.release;
  const bool own = stamp.wave == release.wave;
  if (own && stamp.channel == link.channel && stamp.time == link.time) return true;
  const Row& known = release.others[stamp.wave];
  const Row& done = !own ? known : question.within ? release.for_workgroup : release.for_device;
  if (!own && !question.within && release.others_need_wait &&
      (stamp.channel == channel::kLoad || stamp.channel == channel::kStore))
    return known.times[stamp.channel + Row::kWrittenBack] >= stamp.time;
  return done.times[stamp.channel] >= stamp.time &&
         (!question.needs_write_back ||
          known.times[stamp.channel + Row::kWrittenBack] >= stamp.time);
}

bool in_one_chain(const Link& a, const Link* b) {
  return b != nullptr && a.chain != nullptr && a.chain == b->chain;
}

}  // namespace

const Link kKnowsEverything;

void LinkStore::clear() {
  arena.clear();
  launches_.clear();
}

void LinkStore::add_launch(u32 first_workgroup, u64 workgroups) {
  launches_.push_back({first_workgroup, workgroups});
}

LinkStore::Launch* LinkStore::launch_of(u32 workgroup) {
  const auto after = std::ranges::upper_bound(launches_, workgroup, {}, &Launch::first_workgroup);
  return after == launches_.begin() ? nullptr : &*std::prev(after);
}

void LinkStore::prepare(u32 workgroup) {
  const std::scoped_lock lock(mutex_);
  Launch& launch = *launch_of(workgroup);
  if (!launch.newest)
    launch.newest = std::make_unique<memory::Storage>(
        launch.workgroups * sizeof(std::atomic<const Link*>), 0, memory::Storage::Use::sparse);
}

std::atomic<const Link*>* LinkStore::newest_of(u32 workgroup) {
  const Launch* launch = launch_of(workgroup);
  if (launch == nullptr || !launch->newest) return nullptr;
  return reinterpret_cast<std::atomic<const Link*>*>(launch->newest->data()) +
         (workgroup - launch->first_workgroup);
}

bool LinkStore::is_full() const { return arena.bytes_taken() > kMostLinkBytes; }

bool Links::begin(u32 workgroup) {
  workgroup_ = workgroup;
  searches_.clear();
  return memory_.catch_up();
}

const Row* Links::keep(std::span<const Row> rows) {
  auto* kept = static_cast<Row*>(memory_.take(rows.size_bytes()));
  std::uninitialized_copy(rows.begin(), rows.end(), kept);
  return kept;
}

Link* Links::make(const Link& link) {
  Link* made = memory_.make<Link>(link);
  made->trail = made;
  std::array earlier = link.earlier;
  if (earlier[1] != nullptr && earlier[1]->depth > earlier[0]->depth)
    std::swap(earlier[0], earlier[1]);
  for (const Link* one : earlier) {
    if (one == nullptr || one == &kKnowsEverything ||
        std::atomic_ref(one->is_continued).exchange(true, std::memory_order_relaxed))
      continue;
    made->trail = one->trail;
    made->depth = one->depth + 1;
    break;
  }
  return made;
}

void Links::add_shortcut(const Link& from, const Link& to) {
  if (is_full()) return;
  const std::atomic_ref shortcut(from.shortcut);
  shortcut = memory_.make<Link>(std::array{&to, shortcut.load()});
}

Link* Links::add_to_own(const Link& link) {
  std::atomic<const Link*>& newest = *store_.newest_of(workgroup_);
  Link* added = make(link);
  added->previous = newest.load(std::memory_order_relaxed);
  if (added->release == nullptr && added->chain == nullptr) added->chain = added;
  newest.store(added, std::memory_order_release);
  return added;
}

const Link* Links::release(const Release& release, const Link* known, u32 time, u8 channel) {
  return add_to_own({{known}, memory_.make<Release>(release), time, channel});
}

const Link* Links::append(const Link* release, const Link* flag, bool continues) {
  if (is_full()) return &kKnowsEverything;
  if (flag == nullptr) return release;
  return add_to_own({.earlier = {release, flag},
                     .chain = continues ? flag->chain : nullptr,
                     .place = flag->place + 1});
}

const Link* Links::join(const Link* a, const Link* b) {
  if (a == nullptr) return b;
  if (b == nullptr || a == b || a->earlier[0] == b || a->earlier[1] == b) return a;
  if (in_one_chain(*a, b)) return a->place > b->place ? a : b;
  // A wave that polls a counter keeps only the latest link of its chain.
  if (b->chain == nullptr && b->release == nullptr && in_one_chain(*a, b->earlier[0])) {
    if (a->place <= b->earlier[0]->place) return b;
    b = b->earlier[1];
  }
  return is_full() ? &kKnowsEverything : make({{a, b}});
}

Links::Search& Links::search_from(const Link* root) {
  const auto found = std::ranges::find(searches_, root, &Search::root);
  if (found != searches_.end()) return *found;
  Search fresh{.root = root, .found = {root}};
  if (searches_.size() < kMostSearches) return searches_.emplace_back(std::move(fresh));
  return searches_[oldest_++ % kMostSearches] = std::move(fresh);
}

const Link& Links::Search::visit_next() {
  const Link& link = *found[visited++];
  knows_everything |= &link == &kKnowsEverything;
  for (const Link* earlier :
       {std::atomic_ref(link.shortcut).load(), link.earlier[0], link.earlier[1]})
    if (earlier != nullptr && seen.insert(earlier).second) found.push_back(earlier);
  if (link.release != nullptr) releases.emplace(link.release->workgroup, &link);
  if (link.chain != nullptr) places[link.chain] = std::max(places[link.chain], link.place);
  if (link.depth != 0) depths[link.trail] = std::max(depths[link.trail], link.depth);
  return link;
}

// Looks among the latest releases of the access's own workgroup for those that cover it. Returns
// false if it has certainly not been released, which saves the search.
bool Links::find_witnesses(const Question& question) {
  witnesses_.clear();
  bool released = is_full();
  const std::atomic<const Link*>* newest = store_.newest_of(question.stamp.workgroup);
  if (newest == nullptr) return false;
  const Link* link = newest->load(std::memory_order_acquire);
  for (std::size_t i = 0; link != nullptr; ++i, link = link->previous) {
    if (i == 2 * kLinksBeforeGivingUp || witnesses_.size() == kMostWitnesses) return true;
    if (!covers(link->release != nullptr ? *link : *link->earlier[0], question)) continue;
    released = true;
    witnesses_.push_back(link);
  }
  return released;
}

bool Links::knows(const Link* root, const Question& question) {
  if (root == nullptr) return false;
  store_.fill_blanks();
  if (!find_witnesses(question)) return false;
  Search& search = search_from(root);
  const auto has_passed_witness = [&] {
    return std::ranges::any_of(witnesses_, [&](const Link* witness) {
      const auto place = search.places.find(witness->chain);
      const auto depth = search.depths.find(witness->trail);
      return (place != search.places.end() && place->second >= witness->place) ||
             (depth != search.depths.end() && depth->second >= witness->depth);
    });
  };
  if (has_passed_witness()) return true;
  for (auto [at, end] = search.releases.equal_range(question.stamp.workgroup); at != end; ++at)
    if (covers(*at->second, question)) return true;
  const std::size_t visited_before = search.visited;
  while (!search.knows_everything && search.visited < search.found.size()) {
    if (question.may_give_up && search.visited >= kLinksBeforeGivingUp) return false;
    const Link& link = search.visit_next();
    if (!covers(link, question) && !has_passed_witness()) continue;
    if (search.visited - visited_before > kLinksBeforeShortcut) add_shortcut(*root, link);
    return true;
  }
  return search.knows_everything;
}

}  // namespace wavecheck::check::race
