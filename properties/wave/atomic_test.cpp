// What each atomic leaves in memory. LDS has nearly all of them, and memory shares their functions.
#include "model/wave/access/atomic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "model/wave/base/lanes.hpp"
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

struct Update {
  std::string name;
  u64 old;
  std::vector<u64> operands;
  u64 updated;
};

// Each lane has a cell of its own.
void check_updates(const std::vector<Update>& updates, std::string_view target) {
  for (const auto& [name, old, operands, updated] : updates) {
    std::string code = "v_lshlrev_b32 v20, 3, v40\n ds_write_b64 v20, v[0:1]\n ds_" + name + " v20";
    std::vector<u32> in{static_cast<u32>(old), static_cast<u32>(old >> 32)};
    for (const u64 operand : operands) {
      code += name.ends_with("64") ? fmt::format(", v[{}:{}]", in.size(), in.size() + 1)
                                   : fmt::format(", v{}", in.size());
      in.insert(in.end(), {static_cast<u32>(operand), static_cast<u32>(operand >> 32)});
    }
    check_examples({{code + "\n ds_read_b64 v[8:9], v20",
                     in,
                     {static_cast<u32>(updated), static_cast<u32>(updated >> 32)}}},
                   target);
  }
}

constexpr u64 d(double value) { return std::bit_cast<u64>(value); }

TEST_CASE("integer atomics of both widths") {
  for (const u32 bits : {32U, 64U}) {
    const u64 all = ~u64{0} >> (64 - bits);
    std::vector<Update> updates{{"add_u", all, {3}, 2},        {"sub_u", 2, {3}, all},
                                {"rsub_u", 2, {3}, 1},         {"min_u", all, {3}, 3},
                                {"min_i", 3, {all}, all},      {"max_u", 3, {all}, all},
                                {"max_i", all, {3}, 3},        {"and_b", 12, {10}, 8},
                                {"or_b", 12, {10}, 14},        {"xor_b", 12, {10}, 6},
                                {"inc_u", 4, {5}, 5},          {"inc_u", 5, {5}, 0},
                                {"dec_u", 5, {5}, 4},          {"dec_u", 0, {5}, 5},
                                {"dec_u", 7, {5}, 5},          {"mskor_b", 0xff, {0x3c, 4}, 0xc7},
                                {"cmpst_b", 1, {1, all}, all}, {"cmpst_b", 1, {all, 1}, 1}};
    for (Update& update : updates) update.name += std::to_string(bits);
    check_updates(updates, "gfx942");
  }
  check_updates({{"cmpstore_b32", 1, {7, 1}, 7}, {"cmpstore_b64", 1, {7, 1}, 7}}, "gfx1100");
  check_examples(
      {{"v_lshlrev_b32 v20, 2, v40\n ds_write_b32 v20, v0\n"
        "ds_wrap_rtn_b32 v8, v20, v1, v2\n ds_wrap_rtn_b32 v9, v20, v1, v2\n"
        "ds_read_b32 v10, v20",
        {5, 3, 10},
        {5, 2, 12}}});
}

TEST_CASE("float atomics of each type") {
  check_updates({{"add_f32", f(1), {f(2)}, f(3)},
                 {"add_f64", d(1), {d(2)}, d(3)},
                 {"min_f32", f(-1), {f(-2)}, f(-2)},
                 {"min_f64", d(-1), {d(-2)}, d(-2)},
                 {"max_f32", f(-2), {f(-1)}, f(-1)},
                 {"max_f64", d(-2), {d(-1)}, d(-1)},
                 {"cmpst_f32", f(-0.0F), {0, f(2)}, f(2)},
                 {"cmpst_f64", d(-0.0), {0, d(2)}, d(2)},
                 {"pk_add_f16", 0x40003c00, {0x40004000}, 0x44004200},
                 {"pk_add_bf16", 0x40003f80, {0x40004000}, 0x40804040}},
                "gfx942");
  check_updates(
      {{"cmpstore_f32", f(-0.0F), {f(2), 0}, f(2)}, {"cmpstore_f64", d(-0.0), {d(2), 0}, d(2)}},
      "gfx1100");
  check_updates({{"min_num_f32", kQuietNan, {f(2)}, f(2)},
                 {"min_num_f64", d(-1), {d(-2)}, d(-2)},
                 {"max_num_f32", kQuietNan, {f(2)}, f(2)},
                 {"max_num_f64", d(-2), {d(-1)}, d(-1)}},
                "gfx1201");
}

TEST_CASE("a sum of floats flushes denormals where the target does, whatever its size") {
  constexpr u32 kLargestDenormal = 0x007f'ffff, kMinus = 0x8000'0000;
  const std::vector<std::array<u32, 3>> sums{
      {f(0x1p-103F), kLargestDenormal, f(0x1p-103F)},
      {f(0x1p-102F), kMinus | kLargestDenormal, f(0x1p-102F)},
      {kMinus | kLargestDenormal, f(0x1p-100F), f(0x1p-100F)},
      {f(0x1.8p-126F), f(-0x1p-126F), 0},
      {kLargestDenormal, kLargestDenormal, 0},
      {f(1), f(2), f(3)}};
  Rig rig("gfx90a");
  for (std::size_t lane = 0; lane < sums.size(); ++lane) {
    rig.buffer()[lane] = sums[lane][0];
    rig.in.v[1][lane] = sums[lane][1];
  }
  rig.run("v_lshlrev_b32 v0, 2, v40\n global_atomic_add_f32 v0, v1, s[42:43]");
  for (std::size_t lane = 0; lane < sums.size(); ++lane) CHECK(rig.buffer()[lane] == sums[lane][2]);
}

TEST_CASE("each atomic's loop over lanes does what single lanes would") {
  std::mt19937_64 random(23);
  // Small values make comparisons succeed.
  const auto word = [&] { return static_cast<u32>(random() % 2 != 0 ? random() : random() % 2); };
  for (const Atomic& atomic : all_atomics())
    for (const bool is_shared : {false, true}) {
      const u32 dwords = atomic.bytes / 4;
      alignas(8) std::array<u32, 32> memory;
      std::array<u32, 2 * kMaxLanes> first, second, old{}, expected_old{};
      std::ranges::generate(memory, word);
      std::ranges::generate(first, word);
      std::ranges::generate(second, word);
      const Lanes offsets = lanes_of([&](u32) { return random() % 16 * atomic.bytes; });
      const LaneMask lanes = random();

      auto expected = memory;
      for_each_lane(lanes, [&](u32 lane) {
        const auto operand = [&](const auto& rows) {
          return rows[lane] | (dwords == 2 ? u64{rows[kMaxLanes + lane]} << 32 : 0);
        };
        u32* const cell = &expected[offsets[lane] / 4];
        u64 value = 0;
        std::memcpy(&value, cell, atomic.bytes);
        for (u32 i = 0; i < dwords; ++i) expected_old[i * kMaxLanes + lane] = cell[i];
        value = atomic.update(value, operand(first), operand(second));
        std::memcpy(cell, &value, atomic.bytes);
      });
      atomic.update_all({lanes, reinterpret_cast<std::byte*>(memory.data()), offsets.data(),
                         first.data(), second.data(), old.data(), is_shared});
      CAPTURE(atomic.lds_names, is_shared);
      CHECK(memory == expected);
      CHECK(old == expected_old);
    }
}

TEST_CASE("an exchange of two elements returns both") {
  check_examples(
      {{"v_lshlrev_b32 v20, 3, v40\n ds_write_b64 v20, v[0:1]\n"
        "ds_wrxchg2_rtn_b32 v[8:9], v20, v2, v3 offset0:1 offset1:0\n"
        "ds_read_b64 v[10:11], v20",
        {1, 2, 3, 4},
        {2, 1, 4, 3}}});
}

TEST_CASE("a buffer atomic updates the element that its resource and offset name") {
  Rig rig;
  const Registers out = rig.run(
      "s_mov_b64 s[4:5], s[42:43]\n s_mov_b32 s6, 256\n s_mov_b32 s7, 0x20000\n"
      "v_lshlrev_b32 v0, 2, v40\n v_mov_b32 v8, 100\n"
      "buffer_atomic_add v8, v0, s[4:7], 0 offen offset:4 sc0");
  CHECK(out.v[8][2] == 3);
  CHECK(rig.buffer()[3] == 103);
  CHECK(rig.buffer()[64] == 64);
}

}  // namespace
}  // namespace wavecheck::wave
