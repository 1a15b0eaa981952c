#include <algorithm>
#include <cstring>

#include "properties/wave/examples.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {
namespace {

// Each lane reads from 16 * lane. `sources` lists whose elements lanes 0, count, 2 * count, ...
// get.
struct Load {
  std::string target, mnemonic;
  u32 bits, dwords;
  std::vector<std::vector<u32>> sources;

  [[nodiscard]] u32 count() const { return 32 * dwords / bits; }
  [[nodiscard]] u32 lanes() const { return target_named(target).wave_size; }

  // The pattern repeats for the lanes beyond the listed ones.
  [[nodiscard]] u32 source(u32 lane, u32 index) const {
    const auto period = static_cast<u32>(sources.size()) * count();
    return sources[lane % period / count()][index] + lane / period * period;
  }

  // Into v8 and up, from the buffer or a copy of it in LDS.
  [[nodiscard]] std::string code(const std::string& before = "") const {
    const std::string load = before + "\n" + mnemonic + " v[8:" + std::to_string(7 + dwords) + "]";
    if (mnemonic.starts_with("global")) return load + ", v0, s[42:43] offset:16\n";
    return "global_load_dwordx4 v[4:7], v0, s[42:43] offset:16\n"
           "ds_write_b128 v0, v[4:7] offset:32\n" +
           load + ", v0 offset:32\n";
  }
};

std::vector<Load> all_loads() {
  const std::vector<u32> sixteen{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const std::vector<std::vector<u32>> halves{{0, 1, 2, 3, 4, 5, 6, 7}};
  const std::vector<std::vector<u32>> bytes{{0, 1, 2, 3, 8, 9, 10, 11},
                                            {4, 5, 6, 7, 12, 13, 14, 15}};
  std::vector<Load> loads{{"gfx950",
                           "ds_read_b64_tr_b16",
                           16,
                           2,
                           {{0, 4, 8, 12}, {1, 5, 9, 13}, {2, 6, 10, 14}, {3, 7, 11, 15}}},
                          {"gfx950",
                           "ds_read_b64_tr_b8",
                           8,
                           2,
                           {{0, 2, 4, 6, 8, 10, 12, 14}, {1, 3, 5, 7, 9, 11, 13, 15}}},
                          {"gfx950", "ds_read_b96_tr_b6", 6, 3, {sixteen}},
                          {"gfx950", "ds_read_b64_tr_b4", 4, 2, {sixteen}},
                          {"gfx1201", "global_load_tr_b128", 16, 4, halves},
                          {"gfx1201", "global_load_tr_b64", 8, 2, bytes}};
  for (const std::string prefix : {"ds_load_", "global_load_"}) {
    loads.push_back({"gfx1250", prefix + "tr16_b128", 16, 4, halves});
    loads.push_back({"gfx1250", prefix + "tr8_b64", 8, 2, bytes});
    loads.push_back({"gfx1250",
                     prefix + "tr6_b96",
                     6,
                     3,
                     {{0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27},
                      {4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31}}});
    loads.push_back({"gfx1250",
                     prefix + "tr4_b64",
                     4,
                     2,
                     {{0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23},
                      {8, 9, 10, 11, 12, 13, 14, 15, 24, 25, 26, 27, 28, 29, 30, 31}}});
  }
  return loads;
}

void scramble(std::span<u32> words, u32 seed) {
  for (u32& word : words) word = seed = seed * 747796405 + 2891336453;
}

void prepare(Rig& rig) {
  scramble(rig.buffer(), 1);
  rig.in.v[0] = lanes_of([](u32 lane) { return 16 * lane; });
}

// Bit by bit, from `memory`, which starts at the buffer.
Lanes expected_row(const Load& load, std::span<const u32> memory, u32 row) {
  return lanes_of([&](u32 lane) {
    u32 word = 0;
    for (u32 bit = 0; bit < 32 && lane < load.lanes(); ++bit) {
      const u32 place = 32 * row + bit;
      const u32 from = 128 * (1 + load.source(lane, place / load.bits)) +
                       lane % load.count() * load.bits + place % load.bits;
      word |= (memory[from / 32] >> from % 32 & 1) << bit;
    }
    return word;
  });
}

}  // namespace

TEST_CASE("a transposing load gives each lane one element from each of its source lanes") {
  for (const Load& load : all_loads()) {
    for (const CpuLevel level : cpu_levels_of_host()) {
      CAPTURE(load.mnemonic, level);
      Rig rig(load.target);
      rig.options.cpu_level = level;
      prepare(rig);
      const Registers out = rig.run(load.code());
      for (u32 row = 0; row < load.dwords; ++row)
        CHECK(out.v[8 + row] == expected_row(load, rig.buffer(), row));
    }
  }
}

TEST_CASE("undefined bits are transposed with their elements") {
  for (const Load& load : all_loads()) {
    CAPTURE(load.mnemonic);
    Rig rig(load.target);
    Recorder recorder({.definedness = true});
    rig.observers = {&recorder};
    prepare(rig);
    std::vector<u32> undefined(Rig::kBufferDwords);
    scramble(std::span(undefined).first(512), 2);
    for (u32 i = 0; i < 512; ++i) set_undefined(buffer_of(rig), i, undefined[i]);
    rig.run(load.code() + "global_store_dwordx4 v0, v[8:11], s[42:43] offset:2048");
    for (u32 row = 0; row < load.dwords; ++row)
      CHECK(lanes_of([&](u32 lane) {
              return lane < load.lanes() ? undefined_in(buffer_of(rig), 512 + 4 * lane + row) : 0;
            }) == expected_row(load, undefined, row));
  }
}

TEST_CASE("a transposing load needs all lanes or none, but on gfx1250 one stands for all") {
  for (const Load& load : all_loads()) {
    CAPTURE(load.mnemonic);
    Rig rig(load.target);
    prepare(rig);
    rig.in.v[8].fill(kBefore);
    const std::string set_exec = load.lanes() == 64 ? "s_mov_b64 exec, " : "s_mov_b32 exec_lo, ";
    const Registers idle = rig.run(load.code(set_exec + "0"));
    CHECK(std::ranges::count(idle.v[8], kBefore) == load.lanes());
    if (load.target != "gfx1250") {
      CHECK_THROWS_WITH(rig.run(load.code(set_exec + "4")),
                        test::contains("undefined unless all lanes are active"));
      continue;
    }
    const Registers out = rig.run(load.code(set_exec + "4"));
    CHECK(out.v[8] == expected_row(load, rig.buffer(), 0));
    CHECK(static_cast<u32>(out.exec) == 4);
  }
}

}  // namespace wavecheck::wave
