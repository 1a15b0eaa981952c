// Loads, stores and their trackers have short paths for common shapes of access. Seeded shapes are
// compared with a model that goes lane by lane and byte by byte.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <compare>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

#include "model/memory/memory_shadow.hpp"
#include "model/wave/base/lanes.hpp"
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kBytes = 4096;        // of LDS, and of the allocation that is accessed
constexpr u32 kResourceBase = 256;  // in that allocation
constexpr u32 kIndexedBase = 1024;  // likewise, so that some indices are negative
constexpr u32 kLaneBytes = 16;  // of the registers that are loaded, and of those that are stored
constexpr u32 kWaveBytes = kMaxLanes * kLaneBytes;

enum class Way { scalar_base, vector_address, flat, buffer, indexed, lds };

struct Byte {
  u8 value = 0;
  u8 undefined = 0;

  bool operator==(const Byte&) const = default;
};
using Bytes = std::vector<Byte>;

// What an observer hears of one lane.
struct LaneAccess {
  AccessKind kind;
  u32 lane, offset, bytes;

  auto operator<=>(const LaneAccess&) const = default;
};

struct Shape {
  Way way;
  u32 size;
  bool sign_extends = false;
  Lanes offsets{};
  LaneMask exec = ~LaneMask{0};
  u32 immediate = 0;
  u32 records = 0, scalar_offset = 0;  // of a buffer
  u8 flip = 0;                         // the second store's data differs by this
  bool is_plain_run = false;           // dense, with nothing astray
};

struct Outcome {
  Bytes memory, loaded;
  LaneMask strays = 0;
  std::vector<LaneAccess> accesses;
  std::vector<bool> changes_nothing;  // for each store that no range check has cut
};

class Dice {
 public:
  explicit Dice(u32 seed) : random_(seed) {}

  u32 below(u32 limit) { return static_cast<u32>(random_() % limit); }
  bool one_in(u32 count) { return below(count) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return std::data(choices)[below(static_cast<u32>(choices.size()))];
  }
  LaneMask mask() { return random_(); }

  // All defined, or but for a few bytes, or but for a long stretch.
  Bytes bytes(u32 count, bool may_be_undefined) {
    Bytes made(count);
    for (Byte& byte : made) byte.value = static_cast<u8>(random_());
    for (u32 holes = may_be_undefined ? one_of({0U, 0U, 1U, 6U}) : 0; holes != 0; --holes)
      for (u32 at = below(count), left = one_of({1U, 4U, 700U}); at < count && left != 0; --left)
        made[at++].undefined = 0xff;
    return made;
  }

 private:
  std::mt19937_64 random_;
};

Shape shape_of(Dice& dice, Way way, u32 size, u32 lane_count) {
  Shape shape{way, size, size < 4 && dice.one_in(2)};
  const u32 piece = dice.one_of({64U, 64U, 64U, 64U, 32U, 16U, 8U, 4U, 1U});
  const u32 step = dice.one_of({1U, 1U, 1U, 1U, 1U, 1U, 0U, 2U, ~0U});
  const u32 end = way == Way::buffer ? kBytes - kResourceBase : kBytes, span = lane_count * size;
  // It ends with the memory, or a lane or a byte later; begins with it, or before; or lies within.
  const u32 start =
      dice.one_of({end - span, end - span + size, end - span + 1, 0U, 0 - size,
                   dice.below(end - span - 64), dice.below(32) * size, dice.below(32) * size});
  for (u32 lane = 0, first = start; lane < kMaxLanes; ++lane) {
    if (piece != kMaxLanes && lane % piece == 0)
      first = start % size + dice.below(end / size) * size;
    shape.offsets[lane] = first + lane % piece * step * size;
  }
  const bool repeats = piece <= 16 && dice.one_in(2);  // as in the rows of a tile
  for (u32 lane = 16; repeats && lane < kMaxLanes; ++lane)
    shape.offsets[lane] = shape.offsets[lane - 16];
  const bool is_disturbed = dice.one_in(4);
  if (is_disturbed)
    shape.offsets[dice.below(lane_count)] += dice.one_of({size, 0x4000'0000U, 0x8000'0000U});
  if (dice.one_in(2))
    shape.exec = dice.one_of<LaneMask>({0, lane_bit(dice.below(64)), lane_bit(dice.below(64)) - 1,
                                        ~LaneMask{0} << dice.below(64), dice.mask()});
  const bool inactive_lanes_stray = dice.one_in(2);
  for (u32 lane = 0; inactive_lanes_stray && lane < kMaxLanes; ++lane)
    if (!has_lane(shape.exec, lane)) shape.offsets[lane] = static_cast<u32>(dice.mask());
  if (way == Way::indexed)
    for (u32& offset : shape.offsets) offset &= ~0U << std::countr_zero(size);
  shape.immediate = dice.one_of({0U, 0U, 48U});
  shape.scalar_offset = dice.one_of({0U, 0U, 32U});
  const u32 exact = start + span + shape.scalar_offset;
  shape.records = dice.one_of({0x7fff'fffeU, 0x7fff'fffeU, exact, exact - 1, exact - 4, 600U});
  shape.flip = dice.one_of<u8>({0, 0x21});
  shape.is_plain_run = piece == kMaxLanes && step == 1 && !is_disturbed &&
                       start >= shape.immediate && start < end - span - 32;
  return shape;
}

// Where a lane goes, and how many of its bytes pass a buffer's range check.
std::pair<u64, u32> place_of(const Shape& shape, u32 lane) {
  const u32 offset = shape.offsets[lane];
  if (shape.way == Way::scalar_base)
    return {u64{offset - shape.immediate} + shape.immediate, shape.size};
  if (shape.way != Way::buffer) return {offset, shape.size};
  const u64 first = u64{offset} + shape.scalar_offset;
  const u64 room = shape.records - std::min<u64>(first, shape.records);
  return {kResourceBase + first, room >= shape.size ? shape.size : static_cast<u32>(room / 4 * 4)};
}

void load_lane(const Shape& shape, std::span<const Byte> from, std::span<Byte> lane) {
  std::ranges::copy(from, lane.begin());
  if (!shape.sign_extends) return;
  const auto spread = [](u8 bits) { return static_cast<u8>(bits >> 7 != 0 ? 0xff : 0); };
  for (u32 i = shape.size; i < 4; ++i)
    lane[i] = {spread(from.back().value), spread(from.back().undefined)};
}

void model_access(const Shape& shape, u32 lane_count, AccessKind kind, Bytes& registers,
                  Outcome& outcome) {
  const Bytes before = outcome.memory;
  bool any = false, is_cut = false, repeats = true;
  for (u32 lane = 0; lane < lane_count; ++lane) {
    if (!has_lane(shape.exec, lane)) continue;
    const std::span own = std::span(registers).subspan(lane * kLaneBytes, kLaneBytes);
    if (kind == AccessKind::read) std::fill_n(own.begin(), std::max(shape.size, 4U), Byte{});
    const auto [offset, bytes] = place_of(shape, lane);
    if (bytes == 0) continue;
    if (offset + bytes > kBytes) {
      outcome.strays |= lane_bit(lane);
      continue;
    }
    outcome.accesses.push_back({kind, lane, static_cast<u32>(offset), bytes});
    const std::span place = std::span(outcome.memory).subspan(offset, bytes);
    if (kind == AccessKind::read) {
      load_lane(shape, place, own);
      continue;
    }
    any = true;
    is_cut |= bytes != shape.size;
    for (u32 i = 0; i < bytes; ++i) repeats &= before[offset + i] == Byte{own[i].value};
    std::ranges::copy(own.first(bytes), place.begin());
  }
  if (any && !is_cut && shape.way != Way::lds) outcome.changes_nothing.push_back(repeats);
}

// The load and the store run twice, since a step learns its allocation the first time.
Outcome modelled(const Shape& shape, u32 lane_count, Outcome outcome, Bytes stored) {
  for (u32 round = 0; round < 2; ++round) {
    model_access(shape, lane_count, AccessKind::read, outcome.loaded, outcome);
    model_access(shape, lane_count, AccessKind::write, stored, outcome);
    for (u32 lane = 0; lane < lane_count; ++lane)
      if (has_lane(shape.exec, lane)) stored[lane * kLaneBytes].value ^= shape.flip;
  }
  std::ranges::sort(outcome.accesses);
  return outcome;
}

// Loads into v[8:11] and stores v[4:7], at the address in v56. No other access uses that.
std::string accesses_of(const Shape& shape, bool wave64) {
  const u32 last = (shape.size - 1) / 4;
  if (shape.way == Way::indexed) {
    Shape by_address = shape;
    by_address.way = Way::vector_address;
    return fmt::format(
               "v_mov_b32 v56, v0\n v_ashrrev_i32 v57, 31, v56\n"
               "v_lshlrev_b64 v[56:57], {}, v[56:57]\n",
               std::countr_zero(shape.size)) +
           (wave64
                ? "v_lshl_add_u64 v[56:57], s[12:13], 0, v[56:57]\n"
                : "v_add_co_u32 v56, s62, s12, v56\n v_add_co_ci_u32 v57, s62, s13, v57, s62\n") +
           accesses_of(by_address, wave64);
  }
  if (shape.way == Way::lds) {
    const char type = shape.sign_extends ? 'i' : shape.size < 4 ? 'u' : 'b';
    return fmt::format(
        "ds_{0}_{1}{2} v[8:{3}], v56 offset:{6}\n ds_{4}_b{2} v56, v[4:{5}] offset:{6}\n",
        wave64 ? "read" : "load", type, 8 * shape.size, 8 + last, wave64 ? "write" : "store",
        4 + last, shape.immediate);
  }
  constexpr std::array kDwords{"dword", "dwordx2", "dwordx3", "dwordx4"};
  constexpr std::array kForms{
      "global_load_{0}{1} v[8:{2}], v56, s[4:5] offset:{4}\n"
      "global_store_{1} v56, v[4:{3}], s[4:5] offset:{4}\n",
      "global_load_{0}{1} v[8:{2}], v[56:57], off offset:{4}\n"
      "global_store_{1} v[56:57], v[4:{3}], off offset:{4}\n",
      "flat_load_{0}{1} v[8:{2}], v[56:57] offset:{4}\n"
      "flat_store_{1} v[56:57], v[4:{3}] offset:{4}\n",
      "buffer_load_{0}{1} v[8:{2}], v56, s[8:11], s6 offen offset:{4}\n"
      "buffer_store_{1} v[4:{3}], v56, s[8:11], s6 offen offset:{4}\n"};
  const char* sign = shape.sign_extends ? "s" : shape.size < 4 ? "u" : "";
  const char* name = shape.size == 1 ? "byte" : shape.size == 2 ? "short" : kDwords.at(last);
  return fmt::format(fmt::runtime(kForms.at(static_cast<std::size_t>(shape.way))), sign, name,
                     8 + last, 4 + last, shape.immediate);
}

std::string copy_lds(u32 lanes, bool fills) {
  std::string code;
  for (u32 done = 0; done < kBytes; done += kLaneBytes * lanes)
    code +=
        fmt::format(fmt::runtime(fills ? "global_load_dwordx4 v[52:55], v50, s[4:5] offset:{0}\n"
                                         "ds_write_b128 v50, v[52:55] offset:{0}\n"
                                       : "ds_read_b128 v[52:55], v50 offset:{0}\n"
                                         "global_store_dwordx4 v50, v[52:55], s[4:5] offset:{0}\n"),
                    done);
  return code;
}

// The rig's buffer holds v[8:11] and then v[4:7]. LDS is a copy of the allocation at s[4:5].
std::string code_of(const Shape& shape, u32 lanes) {
  const bool in_lds = shape.way == Way::lds;
  return fmt::format(R"(
      v_lshlrev_b32 v50, 4, v40
      v_mov_b32 v56, v0
      v_mov_b32 v57, v1
      global_load_dwordx4 v[8:11], v50, s[42:43]
      global_load_dwordx4 v[4:7], v50, s[42:43] offset:{}
      {}
      s_mov_b64 s[60:61], exec
      s_and_b64 exec, exec, s[2:3]
      s_mov_b32 s0, 1
    again:
      {}
      v_xor_b32 v4, s7, v4
      s_sub_u32 s0, s0, 1
      s_cbranch_scc0 again
      s_mov_b64 exec, s[60:61]
      {}
      global_store_dwordx4 v50, v[8:11], s[42:43]
      )",
                     kWaveBytes, in_lds ? copy_lds(lanes, true) : "",
                     accesses_of(shape, lanes == kMaxLanes), in_lds ? copy_lds(lanes, false) : "");
}

// Hears the two instructions of accesses_of.
class Listener : public Recorder {
 public:
  Outcome heard;
  bool all_contiguous = true;

  explicit Listener(bool observes) : Recorder({.accesses = observes, .definedness = observes}) {}

  std::unique_ptr<const Note> study(const Operation& operation) override {
    const auto is_address = [](const RegisterRange& range) {
      return range.file == isa::Operand::Kind::vgpr && range.first == 56;
    };
    auto note = std::make_unique<Note>();
    note->accesses = std::ranges::any_of(operation.reads, is_address);
    return note;
  }
  std::unique_ptr<WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(*this);
  }

 private:
  struct Follower : WorkgroupObserver {
    Listener& owner;

    explicit Follower(Listener& of) : owner(of) {}
    void access(const Site&, const Note&, const Access& access) override { owner.hear(access); }
  };

  void hear(const Access& access) {
    const u32 first = first_lane(access.lanes);
    for_each_lane(access.lanes, [&](u32 lane) {
      heard.accesses.push_back({access.kind, lane, access.offsets[lane], access.bytes});
      if (access.contiguous &&
          access.offsets[lane] != access.offsets[first] + (lane - first) * access.bytes)
        FAIL("lane " << lane << " is not contiguous");
    });
    all_contiguous &= access.contiguous;
    if (access.kind == AccessKind::write && access.space == Space::global)
      heard.changes_nothing.push_back(access.changes_nothing);
  }
};

void write(const memory::Allocation& allocation, u32 offset, const Bytes& bytes) {
  allocation.shadow->define_for_host(offset, bytes.size());
  for (const Byte byte : bytes) {
    allocation.data[offset] = std::byte{byte.value};
    if (byte.undefined != 0) allocation.shadow->set(offset, 1, 0xff, memory::kOwnMemory);
    ++offset;
  }
}

Bytes read(const memory::Allocation& allocation, u32 count) {
  Bytes bytes(count);
  for (u32 i = 0; i < count; ++i)
    bytes[i] = {static_cast<u8>(allocation.data[i]),
                static_cast<u8>(allocation.shadow->undefined_bits(i, 1))};
  return bytes;
}

void set_registers(Rig& rig, const Shape& shape, u64 address) {
  const bool is_wide = shape.way == Way::vector_address || shape.way == Way::flat;
  for (u32 lane = 0; lane < kMaxLanes; ++lane) {
    const u64 value = (is_wide ? address : 0) + shape.offsets[lane] - shape.immediate;
    rig.in.v[0][lane] = static_cast<u32>(value);
    rig.in.v[1][lane] = static_cast<u32>(value >> 32);
    if (shape.way == Way::indexed)
      rig.in.v[0][lane] =
          static_cast<u32>(static_cast<i32>(value - kIndexedBase) >> std::countr_zero(shape.size));
  }
  rig.set_pair(2, shape.exec);
  rig.set_pair(4, address);
  rig.in.s[6] = shape.scalar_offset;
  rig.in.s[7] = shape.flip;
  rig.set_pair(8, address + kResourceBase);
  rig.set_pair(12, address + kIndexedBase);
  rig.in.s[10] = shape.records;
  rig.in.s[11] = rig.lane_count() == kMaxLanes ? 0x27000 : 0x31016000;  // a raw buffer
}

void check_shape(Rig& rig, Dice& dice, const Shape& shape, bool observes) {
  const Outcome before{dice.bytes(kBytes, observes), dice.bytes(kWaveBytes, false)};
  const Bytes stored = dice.bytes(kWaveBytes, observes && dice.one_in(2));
  const memory::Allocation& registers = *rig.memory().find(rig.buffer_address());
  const memory::Allocation& accessed =
      rig.memory().allocate(memory::MemoryKind::device, kBytes, "accessed");
  write(accessed, 0, before.memory);
  write(registers, 0, before.loaded);
  write(registers, kWaveBytes, stored);
  set_registers(rig, shape, accessed.address);
  Listener listener(observes);
  rig.observers = {&listener};
  rig.run(code_of(shape, rig.lane_count()));

  const Outcome expected = modelled(shape, rig.lane_count(), before, stored);
  CHECK((read(accessed, kBytes) == expected.memory));
  CHECK((read(registers, kWaveBytes) == expected.loaded));
  LaneMask strays = 0;
  for (const StrayAccess& stray : listener.strays) strays |= stray.lanes;
  CHECK(strays == expected.strays);
  rig.memory().free(accessed.address);
  if (!observes) return;
  std::ranges::sort(listener.heard.accesses);
  CHECK((listener.heard.accesses == expected.accesses));
  const bool is_cut = std::ranges::any_of(
      expected.accesses, [&](const LaneAccess& access) { return access.bytes != shape.size; });
  if (is_cut) return;
  CHECK(listener.heard.changes_nothing == expected.changes_nothing);
  if (shape.is_plain_run) CHECK(listener.all_contiguous);
}

}  // namespace

TEST_CASE("each shape of access loads, stores, tracks and reports what single lanes would") {
  constexpr u32 kShapes = 12;  // and more of dwords, which have the most paths
  const char* const target = GENERATE("gfx942", "gfx1100");
  const Way way = GENERATE(Way::scalar_base, Way::vector_address, Way::flat, Way::buffer,
                           Way::indexed, Way::lds);
  const std::vector<CpuLevel> levels = cpu_levels_of_host();
  Rig rig(target);
  Dice dice(rig.lane_count() + static_cast<u32>(way));
  for (const u32 size : {1U, 2U, 4U, 8U, 12U, 16U})
    for (u32 turn = 0; turn < (size == 4 ? 3 : 1) * kShapes; ++turn) {
      const Shape shape = shape_of(dice, way, size, rig.lane_count());
      const bool observes = !dice.one_in(3);
      rig.options.cpu_level = levels[turn % levels.size()];
      CAPTURE(target, way, size, turn, observes, shape.exec, shape.immediate, shape.records,
              shape.scalar_offset, shape.offsets);
      check_shape(rig, dice, shape, observes);
    }
}

TEST_CASE("lanes that almost follow one another are each checked") {
  // The second time round, the step knows its allocation. v[0:1] then gets v[2:3] added.
  const std::string code = R"(
      v_lshlrev_b32 v0, 2, v40
      v_mov_b32 v1, 0
      v_lshl_add_u64 v[0:1], s[42:43], 0, v[0:1]
      s_mov_b32 s0, 1
    again:
      global_load_dword v8, v[0:1], off
      v_lshl_add_u64 v[0:1], v[2:3], 0, v[0:1]
      s_sub_u32 s0, s0, 1
      s_cbranch_scc0 again)";
  for (const CpuLevel level : cpu_levels_of_host()) {
    const auto strays_after = [&](u32 dwords, u32 lane_with_high_word = kMaxLanes) {
      Rig rig;
      Recorder recorder;
      rig.observers = {&recorder};
      rig.options.cpu_level = level;
      rig.in.v[2].fill(4 * dwords);
      rig.in.v[3] = lanes_of([&](u32 lane) { return lane == lane_with_high_word ? 1 : 0; });
      CHECK(rig.run(code).v[8][1] == dwords + 1);
      return recorder.strays.empty() ? 0 : recorder.strays[0].lanes;
    };
    CHECK(strays_after(Rig::kBufferDwords - 64) == 0);
    CHECK(strays_after(Rig::kBufferDwords - 63) == LaneMask{1} << 63);
    CHECK(strays_after(5, 37) == LaneMask{1} << 37);
  }
}

}  // namespace wavecheck::wave
