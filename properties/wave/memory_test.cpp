#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using Values = std::vector<u32>;

Values column(const Registers& out, u32 first, u32 count, u32 lane) {
  Values values;
  for (u32 n = first; n < first + count; ++n) values.push_back(out.v[n][lane]);
  return values;
}

// s[0:3]
void bind_buffer(Rig& rig, u32 records, u32 stride = 0) {
  rig.set_pair(0, rig.buffer_address() | u64{stride} << 48);
  rig.in.s[2] = records;
  rig.in.s[3] = 0x20000;
}

}  // namespace

TEST_CASE("loads and stores of each width agree with memory for each pattern of addresses") {
  const u32 dwords = GENERATE(1U, 2U, 3U, 4U);
  const u32 stride = GENERATE_COPY(0U, dwords, 7U);
  const LaneMask exec = GENERATE(~LaneMask{0}, 0x7fff'ffff'ffff'fff0ULL, 0x10'0002ULL);
  const std::string size = dwords == 1 ? "dword" : "dwordx" + std::to_string(dwords);
  const std::string data = "v[8:" + std::to_string(7 + dwords) + "]";
  const std::string code = "global_load_" + size + " " + data + ", v0, s[42:43] offset:20\n" +
                           "global_store_" + size + " v0, " + data + ", s[42:43] offset:4000";
  for (const CpuLevel level : cpu_levels_of_host()) {
    CAPTURE(dwords, stride, exec, level);
    Rig rig;
    rig.options.cpu_level = level;
    rig.in.exec = exec;
    rig.in.v[0] = lanes_of([&](u32 lane) { return 4 * stride * lane; });
    Values memory(rig.buffer().begin(), rig.buffer().end());
    const Registers out = rig.run(code);
    for (u32 n = 0; n < dwords; ++n) {
      const Lanes want =
          lanes_of([&](u32 lane) { return (exec >> lane & 1) != 0 ? 5 + stride * lane + n : 0; });
      CHECK(out.v[8 + n] == want);
      for (u32 lane = 0; lane < kMaxLanes; ++lane)
        if (want[lane] != 0) memory[1000 + stride * lane + n] = want[lane];
    }
    CHECK(std::ranges::equal(memory, rig.buffer()));
  }
}

TEST_CASE("narrow loads extend, and narrow stores leave their neighbours") {
  const std::string store = "v_mov_b32 v1, 0\n global_store_dword v1, v0, s[42:43]\n";
  check_examples({
      {store +
           "global_load_sbyte v8, v1, s[42:43] offset:1\n global_load_ubyte v9, v1, s[42:43] "
           "offset:1\n"
           "global_load_sshort v10, v1, s[42:43]\n global_load_ushort v11, v1, s[42:43] offset:1",
       {0x11228344},
       {0xffffff83, 0x83, 0xffff8344, 0x2283}},
      {store + "global_store_byte_d16_hi v1, v0, s[42:43] offset:1\n global_load_dword v8, v1, "
               "s[42:43]",
       {0x11228344},
       {0x11222244}},
      {"ds_write_b32 v1, v0\n ds_write_b16_d16_hi v1, v0\n ds_read_b32 v8, v1\n ds_read_i8 v9, v1 "
       "offset:3",
       {0x91228344, 0},
       {0x91229122, 0xffffff91}},
  });
}

TEST_CASE("a d16 load keeps the other half only without register ECC") {
  Rig rig;
  rig.in.v[1].fill(kBefore);
  const std::string code = "global_load_short_d16_hi v1, v0, s[42:43] offset:28";
  CHECK(rig.run(code).v[1][0] == 0x00070000);
  rig.launch.register_ecc = false;
  CHECK(rig.run(code).v[1][0] == 0x0007bbbb);
}

TEST_CASE("one flat instruction reaches global memory, LDS and scratch") {
  Rig rig;
  const std::array<u64, 3> bases{rig.buffer_address(), u64{kLdsAperture} << 32,
                                 u64{kScratchAperture} << 32};
  const auto address = [&](u32 lane) { return bases[lane % 3] + 4 * lane; };
  rig.in.v[0] = lanes_of([&](u32 lane) { return static_cast<u32>(address(lane)); });
  rig.in.v[1] = lanes_of([&](u32 lane) { return static_cast<u32>(address(lane) >> 32); });
  const Registers out = rig.run(R"(
    v_add_u32 v2, 500, v40
    flat_store_dword v[0:1], v2
    flat_load_dword v3, v[0:1]
    v_lshlrev_b32 v4, 2, v40
    ds_read_b32 v5, v4
    scratch_load_dword v6, v4, off)");
  CHECK(out.v[3] == out.v[2]);
  CHECK(Values{rig.buffer()[3], out.v[5][4], out.v[6][5], rig.buffer()[4]} ==
        Values{503, 504, 505, 4});
}

TEST_CASE("each lane has its own scratch, also through gfx90a's buffer resource") {
  Rig rig("gfx90a");
  rig.launch.descriptor.private_segment_buffer = true;
  rig.launch.descriptor.user_sgprs = 6;
  rig.run_bare(R"(
    s_movk_i32 s8, 8 * 64
    buffer_store_dword v0, off, s[0:3], s8 offset:4
    s_mov_b32 s8, 12
    scratch_load_dword v1, off, s8
    v_lshlrev_b32 v2, 2, v0
    v_add_u32 v1, 7, v1
    global_store_dword v2, v1, s[4:5]
    s_endpgm)");
  CHECK(Values{rig.buffer()[0], rig.buffer()[63]} == Values{7, 70});
}

TEST_CASE("a buffer's range check drops each dword by itself, and is no fault") {
  Rig rig;
  Recorder recorder;
  rig.observers = {&recorder};
  bind_buffer(rig, 46);
  rig.in.s[4] = 4;
  rig.in.v[0] = lanes_of([](u32 lane) { return lane == 63 ? 0x80000000 : 16 * lane; });
  for (u32 n = 8; n < 16; ++n) rig.in.v[n].fill(kBefore);
  const Registers out = rig.run(
      "buffer_load_dwordx4 v[8:11], v0, s[0:3], s4 offen\n"
      "buffer_store_dwordx4 v[12:15], v0, s[0:3], 0 offen");
  CHECK(column(out, 8, 4, 1) == Values{5, 6, 7, 8});
  CHECK(column(out, 8, 4, 2) == Values{9, 10, 0, 0});
  CHECK(column(out, 8, 4, 3) == Values{0, 0, 0, 0});
  CHECK(column(out, 8, 4, 63) == Values{0, 0, 0, 0});
  CHECK(Values{rig.buffer()[10], rig.buffer()[11]} == Values{kBefore, 11});
  CHECK(recorder.strays.empty());
}

TEST_CASE("an indexed buffer checks the index, and an unbound one passes nothing") {
  Rig rig;
  bind_buffer(rig, 3, 40);
  const std::string code = "buffer_load_dword v1, v40, s[0:3], 0 idxen offset:4";
  const Registers out = rig.run(code);
  CHECK(Values{out.v[1][0], out.v[1][2], out.v[1][3]} == Values{1, 21, 0});
  rig.in.s[3] = 0;
  CHECK(rig.run(code).v[1][2] == 0);
}

TEST_CASE("a direct-to-LDS load puts each lane's data after M0 and the offset") {
  const std::string read_back = "\n v_lshlrev_b32 v1, 2, v40\n ds_read_b32 v2, v1 offset:264";
  Rig rig("gfx950");
  bind_buffer(rig, 80);
  rig.in.v[0] = lanes_of([](u32 lane) { return 16 * lane; });
  const auto lanes = [&](const std::string& load) {
    const Registers out = rig.run("s_movk_i32 m0, 256\n" + load + read_back);
    return Values(out.v[2].begin(), out.v[2].begin() + 6);
  };
  CHECK(lanes("global_load_lds_dword v0, s[42:43] offset:8") == Values{2, 6, 10, 14, 18, 22});
  CHECK(lanes("buffer_load_dword v0, s[0:3], 0 offen offset:8 lds") == Values{2, 6, 10, 14, 18, 0});
  CHECK(lanes("global_load_lds_dwordx4 v0, s[42:43] offset:8") == Values{2, 3, 4, 5, 6, 7});
}

TEST_CASE("LDS addresses wrap before they are checked, and pairs count in elements") {
  check_examples({
      {"ds_write_b32 v0, v1 offset:24\n ds_read_b32 v8, v2", {i(-8), 5, 16}, {5}},
      {"ds_write2st64_b32 v0, v1, v2 offset0:1 offset1:2\n v_mov_b32 v8, v0\n ds_read2_b32 v[8:9], "
       "v8 offset0:128 offset1:64",
       {4, 5, 6},
       {6, 5}},
      {"ds_write2_b64 v0, v[2:3], v[4:5] offset1:1\n ds_read_b128 v[8:11], v0",
       {16, 0, 1, 2, 3, 4},
       {1, 2, 3, 4}},
  });
}

TEST_CASE("atomics apply lane after lane") {
  Rig rig;
  rig.in.v[1].fill(2);
  rig.in.v[2] = lanes_of([](u32 lane) { return lane + 11; });  // the new value,
  rig.in.v[3] = lanes_of([](u32 lane) { return lane + 10; });  // if memory holds this
  rig.in.v[4].fill(f(0.5F));
  rig.buffer()[3] = f(1);
  const Registers out = rig.run(R"(
    global_atomic_add v8, v0, v1, s[42:43] offset:4 sc0
    global_atomic_inc v9, v0, v1, s[42:43] sc0
    global_atomic_cmpswap v0, v[2:3], s[42:43] offset:40
    global_atomic_add_f32 v0, v4, s[42:43] offset:12
    global_atomic_smin_x2 v0, v[0:1], s[42:43] offset:16
    ds_write_b32 v0, v1
    ds_cmpst_rtn_b32 v10, v0, v1, v2
    ds_max_u32 v0, v2
    ds_read_b32 v11, v0)");
  CHECK(out.v[8] == lanes_of([](u32 lane) { return 1 + 2 * lane; }));
  CHECK(out.v[9] == lanes_of([](u32 lane) { return lane % 3; }));
  CHECK(Values{rig.buffer()[10], rig.buffer()[3], rig.buffer()[4], rig.buffer()[5]} ==
        Values{74, f(33), 0, 2});
  CHECK(Values{out.v[10][0], out.v[10][1], out.v[11][0]} == Values{2, 11, 74});
}

TEST_CASE("lanes that leave their memory are reported, read zero and write nothing") {
  Rig rig;
  Recorder recorder;
  rig.observers = {&recorder};
  const u32 end = 4 * Rig::kBufferDwords;
  rig.in.v[0] = lanes_of([&](u32 lane) { return end - 10 + 4 * lane; });
  rig.in.v[1] = lanes_of([](u32 lane) { return 128 * lane; });
  rig.in.v[8].fill(kBefore);
  const Registers out = rig.run(R"(
    global_load_dword v8, v0, s[42:43]
    ds_write_b32 v1, v0
    scratch_store_dword v1, v0, off
    global_atomic_add v[2:3], v0, off)");
  REQUIRE(recorder.strays.size() == 4);
  const StrayAccess& global = recorder.strays[0];
  CHECK(global.lanes == ~LaneMask{3});
  CHECK(global.address == rig.buffer_address() + end - 2);
  CHECK(Values{out.v[8][1], out.v[8][2]} == Values{0x0fff0000, 0});
  CHECK((recorder.strays[1].space == Space::lds && recorder.strays[1].lanes == ~LaneMask{0} << 32));
  CHECK((recorder.strays[2].space == Space::scratch && recorder.strays[2].address == 256));
  CHECK((recorder.strays[3].kind == AccessKind::atomic && recorder.strays[3].address == 0));
}

TEST_CASE("the dword around the last bytes may be loaded and swapped, as a 16-bit atomic does") {
  const auto run = [](const std::string& code) {
    Rig rig;
    Recorder recorder;
    rig.observers = {&recorder};
    const memory::Allocation& six = rig.memory().allocate(memory::MemoryKind::device, 6, "six");
    six.data[4] = std::byte{5};
    six.data[5] = std::byte{0};
    rig.set_pair(0, six.address + 4);
    rig.launch.lds_bytes = 2;
    rig.in.exec = 1;
    rig.run(code);
    return Values{static_cast<u32>(six.data[4]), static_cast<u32>(six.data[6]),
                  static_cast<u32>(recorder.strays.size())};
  };
  const std::string load = "global_load_dword v3, v0, s[0:1]\n";
  const std::string swap = "\n global_atomic_cmpswap v0, v[2:3], s[0:1]";
  CHECK(run(load + "v_add_u32 v2, 1, v3" + swap) == Values{6, 0, 0});
  CHECK(run("ds_read_b32 v3, v0\n ds_cmpst_b32 v0, v3, v0") == Values{5, 0, 0});
  CHECK(run(load) == Values{5, 0, 1});
  CHECK(run(load + "v_add_u32 v2, 0x10001, v3" + swap) == Values{5, 0, 2});
  CHECK(run("global_atomic_add v0, v0, s[0:1]") == Values{5, 0, 1});
}

TEST_CASE("an atomic float add flushes by MODE in LDS, and by the target in memory") {
  const std::string lds =
      "ds_write_b32 v0, v0\n ds_add_f32 v0, v1\n ds_read_b32 v8, v0\n v_min_u32 v8, 1, v8";
  const std::string global =
      "global_atomic_add_f32 v0, v1, s[42:43]\n global_load_dword v8, v0, s[42:43]\n v_min_u32 v8, "
      "1, v8";
  check_examples(
      {{lds, {0, 1}, {1}}, {lds, {0, 1}, {0}, Mode{0x3c0}}, {global, {0, 1}, {1}, Mode{0x3c0}}});
  check_examples({{global, {0, 1}, {0}}}, "gfx90a");
}

TEST_CASE("memory registered as read-only is read, and never written") {
  static constexpr u32 kConstant = 7;
  Rig rig;
  Recorder recorder;
  rig.observers = {&recorder};
  auto* bytes = reinterpret_cast<std::byte*>(const_cast<u32*>(&kConstant));
  rig.set_pair(0, rig.memory().register_host(bytes, sizeof kConstant, "constant", false)->address);
  CHECK(rig.run("global_store_dword v0, v0, s[0:1]\n global_load_dword v1, v0, s[0:1]").v[1][0] ==
        7);
  CHECK(recorder.strays.size() == 1);
}

TEST_CASE("lanes may be more than 4 GiB apart in one allocation") {
  Rig rig;
  Recorder recorder;
  rig.observers = {&recorder};
  const memory::Allocation& huge =
      rig.memory().allocate(memory::MemoryKind::device, u64{63} << 28 | 4, "huge");
  const auto address = [&](u32 lane) { return huge.address + (u64{63 - lane} << 28); };
  rig.in.v[0] = lanes_of([&](u32 lane) { return static_cast<u32>(address(lane)); });
  rig.in.v[1] = lanes_of([&](u32 lane) { return static_cast<u32>(address(lane) >> 32); });
  rig.run("global_store_byte v[0:1], v40, off");
  for (const u32 lane : {0U, 17U, 62U}) CHECK(huge.data[u64{63 - lane} << 28] == std::byte(lane));
  CHECK(recorder.strays.empty());
}

TEST_CASE("scalar stores and atomics happen once, whatever EXEC is") {
  Rig rig;
  rig.in.exec = GENERATE(LaneMask{0}, LaneMask{0xf0});
  rig.in.s = {100, 101, 102, 103, 8, 5, 50, 9};
  const Registers out = rig.run(R"(
    s_store_dwordx4 s[0:3], s[42:43], s4 offset:9
    s_atomic_add s5, s[42:43], 4 glc
    s_atomic_cmpswap s[6:7], s[42:43], 36)");
  CHECK(Values(rig.buffer().begin(), rig.buffer().begin() + 10) ==
        Values{0, 6, 2, 3, 100, 101, 102, 103, 8, 50});
  CHECK(Values{out.s[5], out.s[6]} == Values{1, 50});
  CHECK(out.exec == rig.in.exec);
}

TEST_CASE("a scalar load may overrun only as far as a compiler widens it") {
  const auto strays = [](u64 size, const std::string& load) {
    Rig rig;
    Recorder recorder;
    rig.observers = {&recorder};
    rig.set_pair(0, rig.memory().allocate(memory::MemoryKind::device, size, "small").address);
    rig.run(load);
    return !recorder.strays.empty();
  };
  CHECK_FALSE(strays(1, "s_load_dword s4, s[0:1], 0"));
  CHECK_FALSE(strays(12, "s_load_dwordx4 s[4:7], s[0:1], 0"));
  CHECK(strays(4, "s_load_dword s4, s[0:1], 4"));
  CHECK(strays(4, "s_load_dwordx2 s[4:5], s[0:1], 0"));
  CHECK(strays(8, "s_load_dwordx4 s[4:7], s[0:1], 0"));
  check_examples({{"s_load_dwordx2 s[8:9], s[42:43], s0 offset:-4", {24}, {5, 6}}});
}

}  // namespace wavecheck::wave
