// Release and acquire between workgroups, through flags in global memory.
//
// A launch can have 400,000 waves, so there are no vector clocks across workgroups. A write that
// may be a flag leaves a Link to what its wave had released; a wave that reads the flag keeps a
// pointer to that Link. The links are searched only when two accesses meet.
#pragma once

#include <array>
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
  u8 wave = 0;
  u8 channel = 0;
  Style style;
};

static_assert(sizeof(Stamp) == 16);

// One wave's entry in a vector clock: for each channel, the time of its latest access that the
// clock's owner comes after. Then, for the channels with stores, the latest that has been written
// back to where other workgroups see it.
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
};

// Stands in when a launch has made too many links. It hides races, but causes no false alarm.
extern const Link kKnowsEverything;

// The links of one launch.
class LinkStore {
 public:
  void clear(u32 first_workgroup, u64 workgroups);
  // Before any link is made. Any thread may call it, and more than once.
  void prepare();

  [[nodiscard]] bool is_full() const;
  // The head of the workgroup's list of releases and chain links: see Link::previous.
  std::atomic<const Link*>& newest_of(u32 workgroup) {
    return reinterpret_cast<std::atomic<const Link*>*>(
        newest_->data())[workgroup - first_workgroup_];
  }

  Arena arena;

 private:
  std::mutex mutex_;
  u32 first_workgroup_ = 0;
  u64 workgroups_ = 0;
  std::unique_ptr<memory::Storage> newest_;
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

    const Link& visit_next();
  };

  Search& search_from(const Link* root);
  Link* add_to_own(const Link& link);
  bool find_witnesses(const Question& question);

  LinkStore& store_;
  Arena::Cursor memory_;
  u32 workgroup_ = 0;
  std::vector<Search> searches_;  // from the last few roots
  std::size_t oldest_ = 0;
  std::vector<const Link*> witnesses_;  // links of chains that would answer the question with yes
};

}  // namespace wavecheck::check::race
