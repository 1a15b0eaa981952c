// Loads and stores treat each vector of lanes by how it lies in memory. A loop over lanes is the
// witness.
#include <fmt/core.h>

#include <cstring>

#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kBytes = 4096;  // of LDS, and of the buffer that are used

// The byte offset of a lane that moves `size` bytes.
using Pattern = u32 (*)(u32 lane, u32 size);
constexpr std::array<Pattern, 9> kPatterns{
    [](u32 lane, u32 size) { return lane * size; },
    [](u32 lane, u32 size) { return kBytes - (64 - lane) * size; },
    [](u32 lane, u32 size) { return lane / 16 * 512 + lane % 16 * size; },
    [](u32 lane, u32 size) { return lane % 8 * size; },
    [](u32 lane, u32 size) { return lane / 16 * size; },
    [](u32 lane, u32 size) { return (63 - lane) * size; },
    [](u32 lane, u32 size) { return lane == 31 ? 2048 : lane * size; },
    [](u32 lane, u32 size) { return lane == 15 ? size : 0; },
    // The upper lanes stray.
    [](u32 lane, u32 size) {
      return lane < 20 ? kBytes - (20 - lane) * size : 0x40000000 + lane * size;
    }};

constexpr std::array<LaneMask, 5> kMasks{~u64{0}, 0xffff, 0xfffff, 0xffff0000ffff0000,
                                         0x80000001fffffffe};

// Loads into v[8:11], and then stores v[4:7], at the offsets in v0. LDS is a copy of the buffer.
std::string code_for(bool wave64, bool in_lds, u32 size) {
  const u32 last = (size - 1) / 4;
  const std::string load = fmt::format("{}{}", size < 4 ? 'u' : 'b', 8 * size);
  const std::string store = fmt::format("b{}", 8 * size);
  if (in_lds)
    return fmt::format("ds_{}_{} v[8:{}], v0\n ds_{}_{} v0, v[4:{}]\n", wave64 ? "read" : "load",
                       load, 8 + last, wave64 ? "write" : "store", store, 4 + last);
  constexpr std::array kDwords{"dword", "dwordx2", "dwordx3", "dwordx4"};
  const char* name = size == 1 ? "byte" : size == 2 ? "short" : kDwords.at(last);
  return fmt::format(
      "global_load_{}{} v[8:{}], v0, s[42:43]\n global_store_{} v0, v[4:{}], s[42:43]\n",
      size < 4 ? "u" : "", name, 8 + last, name, 4 + last);
}

std::string copy_lds(u32 lanes, bool fills) {
  std::string code = "s_mov_b64 s[60:61], exec\n s_mov_b64 exec, -1\n v_lshlrev_b32 v50, 4, v40\n";
  for (u32 done = 0; done < kBytes; done += 16 * lanes)
    code += fmt::format(
        fmt::runtime(fills ? "global_load_dwordx4 v[52:55], v50, s[42:43] offset:{0}\n"
                             "ds_write_b128 v50, v[52:55] offset:{0}\n"
                           : "ds_read_b128 v[52:55], v50 offset:{0}\n"
                             "global_store_dwordx4 v50, v[52:55], s[42:43] offset:{0}\n"),
        done);
  return code + "s_mov_b64 exec, s[60:61]\n";
}

void check_pattern(Rig& rig, const std::string& code, u32 size) {
  const std::span memory = std::as_writable_bytes(rig.buffer()).first(kBytes);
  for (u32 i = 0; i < kBytes; ++i) memory[i] = std::byte(i * 7 + i / 256);
  std::vector<std::byte> stored(memory.begin(), memory.end());
  auto loaded = rig.in.v;
  for (u32 lane = 0; lane < rig.lane_count(); ++lane) {
    if ((rig.in.exec >> lane & 1) == 0) continue;
    const u32 offset = rig.in.v[0][lane];
    for (u32 done = 0; done < size; done += 4) {
      u32& value = loaded[8 + done / 4][lane] = 0;
      if (offset >= kBytes) continue;
      std::memcpy(&value, &memory[offset + done], std::min(size, 4U));
      std::memcpy(&stored[offset + done], &rig.in.v[4 + done / 4][lane], std::min(size, 4U));
    }
  }
  const Registers out = rig.run(code);
  for (u32 row = 8; row < 12; ++row)
    CHECK(std::equal(loaded[row].begin(), loaded[row].begin() + rig.lane_count(),
                     out.v[row].begin()));
  CHECK(std::ranges::equal(memory, stored));
}

}  // namespace

TEST_CASE("each pattern of lanes loads and stores what single lanes would") {
  const bool in_lds = GENERATE(false, true);
  const char* const target = in_lds ? "gfx1100" : "gfx942";
  Rig rig(target);
  for (u32 row = 4; row < 12; ++row)
    rig.in.v[row] = lanes_of([row](u32 lane) { return (row * 64 + lane) * 0x9e3779b9; });
  std::size_t turn = 0;
  for (const u32 size : {1U, 2U, 4U, 8U, 12U, 16U}) {
    std::string code = code_for(rig.lane_count() == kMaxLanes, in_lds, size);
    if (in_lds)
      code =
          copy_lds(rig.lane_count(), true).append(code).append(copy_lds(rig.lane_count(), false));
    for (const Pattern pattern : kPatterns)
      for (const CpuLevel level : cpu_levels_of_host())
        for (const LaneMask exec : {kMasks[0], kMasks[1 + turn++ % 4]}) {
          rig.in.v[0] = lanes_of([&](u32 lane) { return pattern(lane, size); });
          rig.in.exec = exec;
          rig.options.cpu_level = level;
          CAPTURE(target, in_lds, size, level, exec, rig.in.v[0]);
          check_pattern(rig, code, size);
        }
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
