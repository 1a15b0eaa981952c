// Release and acquire between workgroups, through flags in global memory.
//
// A launch can have 400,000 waves, so there are no vector clocks across workgroups. A write that
// may be a flag leaves a Link to what its wave had released; a wave that reads the flag keeps a
// pointer to that Link. The links are searched only when two accesses meet.
#pragma once

#include <array>
#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/check/race/access_note.hpp"
#include "model/check/race/arena.hpp"

namespace wavecheck::check::race {

// Who made an access, and when.
struct Stamp {
  u32 workgroup = 0;  // counted across launches
  u32 time = 0;       // its number in its channel, from 1
  i32 code = 0;       // from the kernel's entry to the instruction
  u16 wave : 5 = 0;
  u16 channel : 4 = 0;
  // Of a read of global memory by consecutive lanes: element i of the allocation went to lane
  // (i - first_element) % 64.
  u16 has_lanes : 1 = 0;
  u16 first_element : 6 = 0;
  Style style;
};

static_assert(sizeof(Stamp) == 16);

// Whether it stays in an L2 cache that other workgroups may not share.
inline bool needs_write_back(const Target& target, const Stamp& stamp) {
  return target.several_l2_caches && stamp.style.kind != AccessKind::read &&
         stamp.style.reach < Scope::device && stamp.channel != channel::kScalar;
}

inline Stamp make_stamp(u32 workgroup, u32 wave, u8 channel, u32 time, i32 code, Style style) {
  Stamp stamp{.workgroup = workgroup, .time = time, .code = code, .style = style};
  stamp.wave = wave % 32;
  stamp.channel = channel % 16U;
  return stamp;
}

// One wave's entry in a vector clock: for each channel, the time of its latest access that the
// clock's owner comes after. Then, for the channels with stores, the latest that has been written
// back to where other workgroups see it; or, with Release::others_need_wait, that was waited for.
struct Row {
  static constexpr u8 kWrittenBack = channel::kCount - channel::kLoad;  // add it to a channel
  static constexpr u8 kBarriers = 15;  // how many barriers the wave had signalled

  std::array<u32, 16> times{};

  void join(const Row& other) {
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = std::max(times[i], other.times[i]);
  }
};

// A wave's vector clock when it wrote a flag.
struct Release {
  u32 workgroup;
  u32 wave;
  Row for_workgroup;  // its own accesses that are complete for its workgroup
  Row for_device;
  const Row* others;  // its clock: a row for each wave of the workgroup
  // It covers a load or store of another wave only if that wave had waited for it, although the
  // workgroup sees those in order: see MemoryModel::order_reaches_device.
  bool others_need_wait;
};

// A node of the happens-before graph: either a release, or the union of two links. A link "knows"
// an access if a release that it leads to covers that access.
struct Link {
  std::array<const Link*, 2> earlier{};  // it knows all that these know; they may be null
  const Release* release = nullptr;
  u32 time = 0;  // of the write of the flag itself
  u8 channel = 0;
  // The writes of one flag make a chain, in which each link joins a new release, earlier[0], to the
  // link before it. A reader that has place N of a chain has acquired all places up to N, so a
  // counter with many writers needs no search.
  const Link* chain = nullptr;  // the chain's first link
  u64 place = 0;
  const Link* previous = nullptr;  // in the list of the releases and chain links of its workgroup

  // The graph is also cut into trails: a new link continues the trail of an earlier one, unless
  // another has done so. A link knows all that lie less deep in its trail, so where each workgroup
  // waits for the one before it, no question needs a search.
  const Link* trail = nullptr;  // its first link
  u32 depth = 0;
  mutable bool is_continued = false;
  // Leads to what long searches from this link have found, for later searches that pass here.
  mutable const Link* shortcut = nullptr;
};

// Stands in when a launch has made too many links. It hides races, but causes no false alarm.
extern const Link kKnowsEverything;

// The links of all launches since it was last cleared.
class LinkStore {
 public:
  // These two come while no wave runs.
  void clear();
  void add_launch(u32 first_workgroup, u64 workgroups);
  // Before the launch with this workgroup makes a link. Any thread may call it, and more than once.
  void prepare(u32 workgroup);

  [[nodiscard]] bool is_full() const;
  // The head of the workgroup's list of releases and chain links: see Link::previous. Null if its
  // launch has made no links.
  std::atomic<const Link*>* newest_of(u32 workgroup);

  Arena arena;
  // Comes before each search: see FlagLog.
  std::function<void()> fill_blanks;

 private:
  struct Launch {
    u32 first_workgroup;
    u64 workgroups;
    std::unique_ptr<memory::Storage> newest;
  };

  Launch* launch_of(u32 workgroup);

  std::mutex mutex_;
  std::vector<Launch> launches_;  // by rising workgroups
};

// Makes and searches links for one workgroup.
class Links {
 public:
  struct Question {
    const Stamp& stamp;
    bool within;  // the asking wave is of the stamp's workgroup
    bool needs_write_back;
    bool may_give_up;  // and answer no
  };

  explicit Links(LinkStore& store) : store_(store), memory_(store.arena) {}

  // Returns whether this workgroup is of a new launch.
  bool begin(u32 workgroup);

  [[nodiscard]] bool is_full() const { return store_.is_full(); }
  const Row* keep(std::span<const Row> rows);
  const Link* release(const Release& release, const Link* known, u32 time, u8 channel);
  // Joins a release to a flag's link, which may be null. If the flag's bytes are split, only one
  // part may continue its chain.
  const Link* append(const Link* release, const Link* flag, bool continues);
  // A link that knows nothing, until it is given a shortcut.
  const Link* blank() { return is_full() ? &kKnowsEverything : make({}); }
  const Link* join(const Link* a, const Link* b);

  bool knows(const Link* root, const Question& question);

 private:
  // A breadth-first search that stops at the first answer, and can be resumed for the next
  // question. The newest links most often hold the answer.
  struct Search {
    const Link* root = nullptr;
    bool knows_everything = false;
    std::vector<const Link*> found;
    std::size_t visited = 0;  // of those
    std::unordered_set<const Link*> seen;
    std::unordered_multimap<u32, const Link*> releases;  // by workgroup
    std::unordered_map<const Link*, u64> places;         // the furthest in each chain
    std::unordered_map<const Link*, u32> depths;         // and in each trail

    const Link& visit_next();
  };

  Search& search_from(const Link* root);
  Link* make(const Link& link);
  void add_shortcut(const Link& from, const Link& to);
  Link* add_to_own(const Link& link);
  bool find_witnesses(const Question& question);

  LinkStore& store_;
  Arena::Cursor memory_;
  u32 workgroup_ = 0;
  std::vector<Search> searches_;  // from the last few roots
  std::size_t oldest_ = 0;
  std::vector<const Link*> witnesses_;  // links that would answer the question with yes
};

}  // namespace wavecheck::check::race
