// The parts of the race detector's shortcuts, each against the plain way to do its job.
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "model/check/race/deferred/strand.hpp"
#include "model/check/race/deferred/touch_map.hpp"
#include "model/check/race/lanes/overlaps.hpp"
#include "model/check/race/lds/offset_bits.hpp"
#include "model/check/race/line_table.hpp"
#include "model/check/race/uses/activity.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check::race {
namespace {

constexpr u64 kBase = memory::kDeviceBegin;

class Dice {
 public:
  u32 below(u32 limit) { return static_cast<u32>(random_() % limit); }
  LaneMask lanes() {
    const LaneMask any = (u64{random_()} << 32 | random_()) >> below(64) | 1U << below(32);
    return std::array{~LaneMask{0}, LaneMask{~0U}, any}[below(3)];
  }

 private:
  std::mt19937 random_{1};
};

LoggedAccess access_of(u32 workgroup, u32 wave, u64 offset, u32 bytes) {
  const Style read;
  return {make_stamp(workgroup, wave, channel::kLoad, 1, 0, read),
          (kBase + offset) & LoggedAccess::kAddressBits, static_cast<u16>(bytes), 0, 1};
}

using Words = std::array<u64, 4>;

std::vector<Words> contents_of(const Strand& strand) {
  std::vector<Words> all;
  strand.for_each([](u32) { return true; },
                  [&](const LoggedAccess& access) { all.push_back(std::bit_cast<Words>(access)); });
  return all;
}

void add_to(Strand& strand, StrandStore& store, const LoggedAccess& access) {
  const u32 workgroup = access.stamp.workgroup;
  if (!strand.has_room_for(workgroup)) strand.make_room_for(workgroup, store);
  strand.add(access);
}

struct Lanes {
  std::array<u32, wave::kMaxLanes> offsets{};
  LaneMask lanes = 0;
  u32 bytes = 0;

  [[nodiscard]] std::multiset<u32> all_bytes() const {
    std::multiset<u32> all;
    wave::for_each_lane(lanes, [&](u32 lane) {
      for (u32 i = 0; i < bytes; ++i) all.insert(offsets[lane] + i);
    });
    return all;
  }
};

// Each lane has a column of its own, in one of four waves. Then some stray.
Lanes random_columns(Dice& dice, u32 bytes) {
  Lanes made{.lanes = dice.lanes(), .bytes = bytes};
  const u32 width = std::bit_ceil(bytes), first = 64 * dice.below(4);
  for (u32 lane = 0; lane < wave::kMaxLanes; ++lane)
    made.offsets[lane] = (256 * dice.below(2) + first + lane) * width;
  for (u32 strays = dice.below(3); strays > 0; --strays)
    made.offsets[dice.below(64)] = made.offsets[dice.below(64)] + dice.below(2) * dice.below(300);
  return made;
}

}  // namespace

TEST_CASE("a strand gives back the accesses that it was given") {
  Dice dice;
  Arena arena;
  StrandStore store(arena);
  for (int trial = 0; trial < 200; ++trial) {
    if (trial % 4 == 0) arena.clear();
    store.catch_up();
    Strand strand;
    std::vector<Words> expected;
    const std::array lengths{1 + dice.below(6), 1 + dice.below(200)};
    u32 workgroup = 1000;
    u64 offset = 1 << 20;
    for (u32 left = dice.below(40); left > 0; --left) {
      workgroup += dice.below(8) != 0 ? 1 : dice.below(9) - 4;
      offset += dice.below(8) != 0 ? 1024 : u64{dice.below(9000)} - 4500;
      for (u32 i = 0, length = lengths[dice.below(8) / 7]; i < length; ++i) {
        auto words = std::bit_cast<Words>(access_of(workgroup, i % 4, offset + 256 * i, 256));
        if (dice.below(12 * length) == 0) words[dice.below(4)] ^= u64{1} << dice.below(64);
        add_to(strand, store, std::bit_cast<LoggedAccess>(words));
        expected.push_back(words);
      }
    }
    INFO("trial " << trial);
    REQUIRE(strand.size() == expected.size());
    REQUIRE((contents_of(strand) == expected));
  }
}

TEST_CASE("workgroups that repeat one another take no memory in a strand") {
  Arena arena;
  StrandStore store(arena);
  Strand strand;
  for (u32 i = 0; i < 40000; ++i) add_to(strand, store, access_of(i / 4, i % 4, u64{i} * 256, 256));
  CHECK(strand.size() == 40000);
  CHECK(arena.bytes_taken() == Arena::kBlockBytes);
}

TEST_CASE("a touch map agrees with a state for each grain, as its pages fill and are reused") {
  enum class Grain { untouched, read_by_one, read_by_several, written };
  constexpr u32 kBytes = 6 * 4096, kGrain = LoggedAccess::kGrain;
  Dice dice;
  Arena arena;
  TouchMap::Memory memory(arena);
  for (int trial = 0; trial < 40; ++trial) {
    TouchMap map(kBase, kBytes);
    std::vector<Grain> grains(kBytes / kGrain);
    for (u32 step = 0, front = 0; step < 150; ++step) {
      // Writes advance through the memory, and the rest is anywhere.
      const bool advances = dice.below(4) != 0 && front < kBytes;
      const u32 begin = advances ? front : dice.below(kBytes);
      const u32 bytes = std::min(1 + dice.below(advances ? 500 : 300), kBytes - begin);
      front += advances ? bytes : 0;
      const LoggedAccess access = access_of(step, 0, begin, bytes);
      const std::span own(&grains[begin / kGrain], &grains[(begin + bytes - 1) / kGrain] + 1);
      const auto has = [&](Grain state) { return std::ranges::count(own, state) != 0; };
      const bool by_one = has(Grain::read_by_one), written = has(Grain::written);
      const u32 action = advances ? 0 : dice.below(6);
      INFO("trial " << trial << ", step " << step);
      if (action == 5 && (trial % 2 == 0 || written)) {
        OwnAccesses none;
        REQUIRE(map.read(access, none, memory) == !written);
        std::ranges::replace(own, Grain::untouched, Grain::read_by_one);
        if (by_one && !written) std::ranges::fill(own, Grain::read_by_several);
        continue;
      }
      const TouchMap::Found found =
          action < 2 ? map.write(access, memory) : map.overwrite(access, memory);
      REQUIRE(found.read_by_one == by_one);
      REQUIRE(found.read_by_several == has(Grain::read_by_several));
      REQUIRE(found.written == written);
      std::ranges::replace(own, action < 2 ? Grain::untouched : Grain::read_by_one, Grain::written);
    }
  }
}

TEST_CASE("of several threads that write the same grains, just one finds them untouched") {
  constexpr u32 kPieces = 20000, kBytes = 1024;
  Arena arena;
  TouchMap map(kBase, u64{kPieces} * kBytes);
  std::array<std::vector<u32>, 3> won;
  std::vector<std::jthread> threads;
  threads.reserve(won.size());
  for (std::vector<u32>& own : won) {
    threads.emplace_back([&map, &arena, &own] {
      TouchMap::Memory memory(arena);
      for (u32 piece = 0; piece < kPieces; ++piece)
        if (!map.write(access_of(0, 0, u64{piece} * kBytes, kBytes), memory).anything())
          own.push_back(piece);
    });
  }
  threads.clear();
  std::vector<u32> all, each_once(kPieces);
  for (const std::vector<u32>& own : won) all.insert(all.end(), own.begin(), own.end());
  std::ranges::sort(all);
  std::iota(each_once.begin(), each_once.end(), 0);
  CHECK((all == each_once));
  CHECK(arena.bytes_taken() <= won.size() * Arena::kBlockBytes);
}

TEST_CASE("a table of lines keeps its lists, and their shared entries, when it is compacted") {
  struct Entry {
    u64 value;
    Entry* next;
  };
  constexpr u64 kPages = 20, kShared = 1 << 20;
  const auto is_shared = [](const Entry& entry) { return entry.value >= kShared; };
  Dice dice;
  LineTable<Entry> table;
  LineTable<Entry>::Cursor cursor(table);
  std::vector<memory::Allocation> allocations(8);
  for (std::size_t i = 0; i < allocations.size(); ++i) {
    allocations[i].address = kBase + (i << 20);
    allocations[i].size = kPages * kPageLines * kLineBytes;
    const std::array<Entry*, 3> ends{nullptr, cursor.make({kShared, nullptr}),
                                     cursor.make({kShared + 1, nullptr})};
    for (u64 line = 0; line < kPages * kPageLines; line += 1 + dice.below(3)) {
      auto& slot = cursor.slots_of(allocations[i])[line / kPageLines];
      Entry*& head = cursor.page_in(slot).lines[line % kPageLines] = ends[dice.below(3)];
      for (u32 left = dice.below(4); left > 0; --left)
        cursor.insert(head, {dice.below(999), nullptr});
    }
  }
  const auto contents = [&] {
    std::vector<u64> values;
    std::set<const Entry*> shared;
    for (u64 line = 0; line < kPages * kPageLines; ++line) {
      const Entry* entry =
          table.find(allocations[3])[line / kPageLines].load()->lines[line % kPageLines];
      for (; entry != nullptr; entry = entry->next) {
        values.push_back(line * 2 * kShared + entry->value);
        if (is_shared(*entry)) shared.insert(entry);
      }
    }
    return std::pair(values, shared.size());
  };
  const auto before = contents();
  const std::size_t bytes_before = table.bytes_taken();
  for (std::size_t i = 0; i < allocations.size(); ++i)
    if (i != 3) table.forget(allocations[i].address);
  table.compact(is_shared);
  CHECK((contents() == before));
  CHECK(table.bytes_taken() < bytes_before / 4);
}

TEST_CASE("a wave's own accesses cover another if, and only if, they have all its grains") {
  Dice dice;
  OwnAccesses own;
  int covered = 0;
  for (u32 workgroup = 1; workgroup < 100; ++workgroup) {
    own.turn_to(workgroup);
    std::array<std::array<bool, 512>, 2> touched{};
    for (int step = 0; step < 30; ++step) {
      const u32 wave = dice.below(2), first = dice.below(400), count = 1 + dice.below(60);
      const LoggedAccess access = access_of(workgroup, wave, 2 * first, 2 * count);
      const std::span grains = std::span(touched[wave]).subspan(first, count);
      const bool expected = std::ranges::count(grains, false) == 0;
      covered += expected ? 1 : 0;
      REQUIRE(own.cover(access) == expected);
      REQUIRE((own.guess(access) == nullptr || own.guess(access) == own.find(access)));
      own.add(access);
      std::ranges::fill(grains, true);
    }
  }
  CHECK(covered > 100);
}

TEST_CASE("accesses whose offsets differ in a constant bit share no byte") {
  Dice dice;
  int apart = 0, meeting = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const u32 bytes = std::array{1U, 2U, 4U, 12U}[dice.below(4)];
    const std::array<Lanes, 3> accesses{random_columns(dice, bytes), random_columns(dice, bytes),
                                        random_columns(dice, dice.below(4) != 0 ? bytes : 8)};
    const auto bits_of = [](const Lanes& one) {
      return OffsetBits::of(one.offsets, one.lanes, one.bytes);
    };
    OffsetBits both = bits_of(accesses[0]);
    both.add(bits_of(accesses[1]));
    std::multiset<u32> earlier = accesses[0].all_bytes();
    earlier.merge(accesses[1].all_bytes());
    const bool meets = std::ranges::any_of(accesses[2].all_bytes(),
                                           [&](u32 byte) { return earlier.contains(byte); });
    const bool may_meet = bits_of(accesses[2]).may_meet(both);
    REQUIRE((may_meet || !meets));
    apart += may_meet ? 0 : 1;
    meeting += meets ? 1 : 0;
  }
  CHECK((apart > 30 && meeting > 30));
}

TEST_CASE("the lanes of a store overlap if, and only if, a byte is stored twice") {
  Dice dice;
  OverlapFinder finder;
  const std::array<u32, 4 * wave::kMaxLanes> values{};
  for (int trial = 0; trial < 600; ++trial) {
    const Lanes store = random_columns(dice, std::array{1U, 2U, 4U, 12U}[dice.below(4)]);
    const std::multiset<u32> bytes = store.all_bytes();
    const wave::Access access{wave::Space::lds, AccessKind::write,
                              store.bytes,      store.lanes,
                              nullptr,          0,
                              store.offsets,    false,
                              nullptr,          values.data()};
    REQUIRE(finder.find(access).empty() == (std::ranges::adjacent_find(bytes) == bytes.end()));
  }
}

TEST_CASE("an activity that is used again is like a new one") {
  Dice dice;
  std::vector<wave::Operation> operations(40);
  for (std::size_t i = 0; i < operations.size(); ++i) operations[i].address = 8 * i;
  const wave::WaveId id{};
  Activity reused;
  for (int trial = 0; trial < 300; ++trial) {
    reused.clear();
    Activity fresh;
    std::map<u64, LaneMask> expected;
    for (u32 i = 0, count = dice.below(30); i < count; ++i) {
      const wave::Site site{id, operations[dice.below(4) != 0 ? i : dice.below(40)]};
      const LaneMask lanes = dice.lanes();
      for (Activity* activity : {&reused, &fresh}) activity->add_store(site, lanes);
      expected[site.operation.address] |= lanes;
    }
    if (trial % 50 == 0) reused.drop_spare_entries();
    REQUIRE((reused == fresh && reused.digest() == fresh.digest()));
    for (const wave::Operation& operation : operations) {
      const Activity::Entry* entry =
          reused.find(Activity::key_of(operation.address, {}, Activity::Facet::store));
      REQUIRE((entry != nullptr ? entry->ever : 0) == expected[operation.address]);
    }
  }
}

}  // namespace wavecheck::check::race
