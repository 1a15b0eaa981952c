// What waves make known to each other through global memory.
//
// A launch can have 400,000 waves, so there are no vector clocks across workgroups. A write that
// may be a flag leaves a Link to what its wave had released; a wave that reads the flag keeps a
// pointer to that Link. The links are searched only when two accesses meet.
#pragma once

#include <array>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "model/check/race/access_note.hpp"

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

// How far the accesses of one wave are known, in each channel; then how far the channels that
// hold stores are known to have been written back to where other workgroups see them.
struct Row {
  static constexpr u8 kWrittenBack = channel::kCount - channel::kLoad;  // add it to a channel
  static constexpr u8 kBarriers = 15;  // how many barriers the wave had signalled

  std::array<u32, 16> times{};

  void join(const Row& other) {
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = std::max(times[i], other.times[i]);
  }
};

// What a wave knew of its own workgroup when it wrote a flag.
struct Release {
  u32 workgroup;
  u32 wave;
  Row for_workgroup;  // its own accesses
  Row for_device;
  const Row* others;  // one for each wave
};

struct Link {
  std::array<const Link*, 2> earlier{};  // it knows all that these know; they may be null
  const Release* release = nullptr;
  u32 time = 0;  // of the write of the flag itself
  u8 channel = 0;
};

// Stands in when a launch has made too many links. It hides races, but causes no false alarm.
extern const Link kKnowsEverything;

// Answers questions about the newest few links that one workgroup has asked about.
class LinkSearch {
 public:
  // `within` says that the asking wave is of the stamp's workgroup.
  bool knows(const Link* root, const Stamp& stamp, bool within, bool needs_write_back);
  void forget();

 private:
  // A breadth-first search, which goes only as far as it has to: the newest links most often know.
  struct Search {
    const Link* root = nullptr;
    bool knows_everything = false;
    std::deque<const Link*> pending;
    std::unordered_set<const Link*> seen;
    std::unordered_multimap<u32, const Link*> by_workgroup;
  };

  Search& search_from(const Link* root);

  std::vector<Search> searches_;
  std::size_t oldest_ = 0;
};

}  // namespace wavecheck::check::race
