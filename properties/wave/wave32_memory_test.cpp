// How the targets with 32 lanes address memory.
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using Values = std::vector<u32>;

// The four dwords that each lane loads from 16 times its number, for lanes 0 and 1. Index 1 too.
Values two_lanes(Rig& rig, const std::string& addressing) {
  rig.in.v[0].fill(1);
  rig.in.v[1] = lanes_of([](u32 lane) { return 16 * lane; });
  const Registers out = rig.run("buffer_load_b128 v[8:11], " + addressing);
  Values values;
  for (u32 n = 0; n < 8; ++n) values.push_back(out.v[8 + n % 4][n / 4]);
  return values;
}

}  // namespace

TEST_CASE("RDNA's buffer resource chooses among four range checks") {
  Rig rig(GENERATE("gfx1100", "gfx1201"));
  const auto bind = [&](u32 check, u32 records, u32 format = 4) {
    rig.set_pair(0, (rig.buffer_address() + 400) | u64{20} << 48);
    rig.in.s[2] = records;
    rig.in.s[3] = check << 28 | format << 12;
  };
  const std::string indexed = "v[0:1], s[0:3], null idxen offen";
  bind(0, 2);
  CHECK(two_lanes(rig, indexed) == Values{105, 106, 107, 108, 109, 0, 0, 0});
  bind(1, 2);
  CHECK(two_lanes(rig, indexed) == Values{105, 106, 107, 108, 109, 110, 111, 112});
  bind(1, 1);
  CHECK(two_lanes(rig, indexed) == Values(8));
  bind(2, 1);
  CHECK(two_lanes(rig, indexed).back() == 112);
  bind(3, 28);
  rig.in.s[4] = 4;
  CHECK(two_lanes(rig, "v1, s[0:3], s4 offen") == Values{101, 102, 103, 104, 105, 106, 0, 0});
  bind(3, 28, 0);
  CHECK(two_lanes(rig, "v1, s[0:3], s4 offen") == Values(8));
}

TEST_CASE("gfx1250's buffer resource counts bytes, in 45 bits") {
  Rig rig("gfx1250");
  const auto bind = [&](u64 bytes, u32 flags = 0) {
    rig.set_pair(0, (rig.buffer_address() + 400) | bytes << 57);
    rig.set_pair(2, bytes >> 7 | u64{flags} << 32);
  };
  bind(28);
  CHECK(two_lanes(rig, "v1, s[0:3], null offen offset:4") ==
        Values{101, 102, 103, 104, 105, 106, 0, 0});
  CHECK(rig.run("s_buffer_load_b64 s[8:9], s[0:3], 24").s[8] == 106);
  CHECK(rig.run("s_buffer_load_b64 s[8:9], s[0:3], 24").s[9] == 0);
  bind(u64{1} << 40);
  CHECK(two_lanes(rig, "v1, s[0:3], null offen").back() == 107);
  constexpr u32 kStrideOf5Times4 = 5 << 12 | 1 << 26;
  bind(44, kStrideOf5Times4);
  CHECK(two_lanes(rig, "v[0:1], s[0:3], null idxen offen") ==
        Values{105, 106, 107, 108, 109, 110, 0, 0});
  bind(44, kStrideOf5Times4 | 1 << 29);
  CHECK(two_lanes(rig, "v[0:1], s[0:3], null idxen offen") ==
        Values{105, 106, 107, 108, 109, 0, 0, 0});
}

TEST_CASE("gfx1250's lane offsets have a sign, and may be scaled by the size of the access") {
  const std::string base = "v_nop\n s_add_nc_u64 s[0:1], s[42:43], 400\n";
  check_examples(
      {
          {base + "global_load_b32 v8, v0, s[0:1]", {i(-8)}, {98}},
          {base + "global_load_b64 v[8:9], v0, s[0:1] offset:4 scale_offset", {i(-3)}, {95, 96}},
          {base + "flat_load_b96 v[8:10], v0, s[0:1] scale_offset", {2}, {106, 107, 108}},
          {base + "global_load_monitor_b32 v8, v0, s[0:1] scope:SCOPE_DEV", {4}, {101}},
          {"scratch_store_b32 v0, v1, off scale_offset\n scratch_load_b32 v8, off, off offset:12",
           {3, 77},
           {77}},
          {"s_load_b64 s[8:9], s[42:43], s0 offset:4 scale_offset", {3}, {7, 8}},
      },
      "gfx1250");
}

TEST_CASE("a flat address of scratch holds the lane's number on gfx1250") {
  Rig rig("gfx1250");
  Recorder recorder;
  rig.observers = {&recorder};
  const Registers out = rig.run(R"(
    v_lshlrev_b32 v1, 20, v40
    v_mov_b32 v0, 8
    v_add_nc_u64 v[0:1], src_flat_scratch_base_lo, v[0:1]
    flat_store_b32 v[0:1], v40
    scratch_load_b32 v8, off, off offset:8
    v_xor_b32 v9, src_flat_scratch_base_hi, v1)");
  CHECK(out.v[8][31] == 31);
  CHECK(out.v[9][31] == 31 << 20);
  CHECK(recorder.strays.empty());
}

TEST_CASE("scalar loads of a byte, a half and three dwords") {
  Rig rig("gfx1201");
  rig.buffer()[0] = 0x8899aabb;
  const Registers out = rig.run(R"(
    s_load_u8 s0, s[42:43], 1
    s_load_i8 s1, s[42:43], 3
    s_load_u16 s2, s[42:43], 2
    s_load_i16 s3, s[42:43], 0
    s_load_b96 s[4:6], s[42:43], 4)");
  CHECK(Values(out.s.begin(), out.s.begin() + 8) ==
        Values{0xaa, 0xffffff88, 0x8899, 0xffffaabb, 1, 2, 3, 0});
}

TEST_CASE("a 16-bit load keeps the other half where registers have no ECC") {
  const std::string load = "global_load_d16_hi_b16 v8, v0, s[42:43] offset:28";
  check_examples({{load, {0}, {0x0007bbbb}}}, "gfx1100");
  check_examples({{load, {0}, {0x00070000}}}, "gfx1250");
}

TEST_CASE("the atomics that later generations add or respell") {
  // Lane 0 updates a cell that holds `old`, in LDS.
  const auto updated = [](const std::string& atomic, u32 old, u32 first, u32 second = 0) {
    Rig rig("gfx1201");
    rig.in.exec = 1;
    rig.in.v[1].fill(old);
    rig.in.v[2].fill(first);
    rig.in.v[3].fill(second);
    const Registers out = rig.run("ds_store_b32 v0, v1\n" + atomic + "\n ds_load_b32 v9, v0");
    CHECK(out.v[8][0] == old);
    return out.v[9][0];
  };
  CHECK(updated("ds_cmpstore_rtn_b32 v8, v0, v2, v3", 5, 9, 5) == 9);
  CHECK(updated("ds_cmpstore_rtn_b32 v8, v0, v2, v3", 5, 5, 9) == 5);
  CHECK(updated("ds_cond_sub_rtn_u32 v8, v0, v2", 5, 6) == 5);
  CHECK(updated("ds_cond_sub_rtn_u32 v8, v0, v2", 5, 3) == 2);
  CHECK(updated("ds_sub_clamp_rtn_u32 v8, v0, v2", 5, 6) == 0);
  CHECK(updated("ds_min_num_rtn_f32 v8, v0, v2", f(1), kInfinity + 1) == f(1));
  CHECK(updated("ds_max_num_rtn_f32 v8, v0, v2", f(-0.0F), 0) == 0);

  Rig rig("gfx1201");
  rig.in.v[1].fill(1);
  const Registers out = rig.run(R"(
    global_atomic_add_u32 v0, v1, s[42:43] offset:40 scope:SCOPE_DEV
    global_atomic_add_u32 v8, v0, v1, s[42:43] offset:40 th:TH_ATOMIC_NT_RETURN)");
  CHECK(out.v[8][3] == 10 + 32 + 3);
}

TEST_CASE("addresses by the number of the lane, and counters in LDS") {
  Rig rig("gfx1201");
  rig.in.exec = 0xf0;
  const Registers out = rig.run(R"(
    global_load_addtid_b32 v8, s[42:43] offset:8
    global_store_addtid_b32 v8, s[42:43] offset:400
    s_mov_b32 m0, 16
    v_mov_b32 v1, 50
    ds_store_b32 v0, v1 offset:20
    ds_append v9 offset:4
    ds_consume v10 offset:4
    ds_load_b32 v11, v0 offset:20)");
  CHECK(Values{out.v[8][5], rig.buffer()[105], rig.buffer()[103]} == Values{7, 7, 103});
  CHECK(Values{out.v[9][7], out.v[10][7], out.v[11][7], out.v[9][0]} == Values{50, 54, 50, 0});
}

}  // namespace wavecheck::wave
