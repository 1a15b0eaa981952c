#include "properties/wave/examples.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kLanes = 32;

// v0 runs up the buffer and v1 down LDS, by 16 bytes a lane; 1 KiB of LDS holds kBefore.
struct CopyRig : Rig {
  Recorder recorder{{.definedness = true}};

  CopyRig() : Rig("gfx1250") {
    observers = {&recorder};
    in.v[0] = lanes_of([](u32 lane) { return 16 * lane; });
    in.v[1] = lanes_of([](u32 lane) { return 16 * (kLanes - 1 - lane); });
    for (u32 n = 4; n < 8; ++n) in.v[n].fill(kBefore);
  }

  // Leaves the LDS from byte 32 on in v[8:11].
  Registers copy(const std::string& code) {
    return run("ds_store_b128 v0, v[4:7]\n ds_store_b128 v0, v[4:7] offset:512\n" + code +
               "\n ds_load_b128 v[8:11], v0 offset:32");
  }
};

}  // namespace

TEST_CASE("an asynchronous load scatters to LDS, and its offset moves both addresses") {
  const std::string family = GENERATE("global", "cluster");
  const u32 bits = GENERATE(8U, 32U, 64U, 128U);
  CAPTURE(family, bits);
  CopyRig rig;
  const Registers out = rig.copy("s_mov_b32 m0, 1\n" + family + "_load_async_to_lds_b" +
                                 std::to_string(bits) + " v1, v0, s[42:43] offset:32");
  for (u32 lane = 0; lane < kLanes; ++lane)
    for (u32 n = 0; n < 4; ++n) {
      const u32 loaded = 8 + 4 * (kLanes - 1 - lane) + n;
      const u32 one_byte = (kBefore & ~0xffU) | loaded;
      CHECK(out.v[8 + n][lane] == (32 * n >= bits ? kBefore : bits == 8 ? one_byte : loaded));
    }
}

TEST_CASE("scale_offset scales the global address of an asynchronous load alone") {
  CopyRig rig;
  const Registers out =
      rig.copy("global_load_async_to_lds_b32 v0, v1, s[42:43] offset:32 scale_offset");
  CHECK(out.v[8][30] == 8 + 16);
}

TEST_CASE("an asynchronous store gathers from LDS, and carries definedness") {
  CopyRig rig;
  rig.copy(
      "ds_store_b32 v0, v0 offset:32\n ds_store_b8 v0, v50 offset:37\n"
      "global_store_async_from_lds_b64 v0, v1, s[42:43] offset:32");
  CHECK(rig.buffer()[8] == 16 * 31);
  CHECK(rig.buffer()[8 + 4 * 31] == 0);
  CHECK(rig.buffer()[10] == 10);
  CHECK(undefined_in(buffer_of(rig), 9) == 0xff00);
}

TEST_CASE("a masking LDS address cancels a lane's load, and any other outside LDS strays") {
  CopyRig rig;
  rig.in.v[1][0] = 0x7fffffff;
  rig.in.v[1][1] = 0xffffffff - 32;
  rig.in.v[1][2] = 4096;
  rig.in.v[2] = rig.in.v[0];
  rig.in.v[2][0] = rig.in.v[2][1] = 1 << 20;
  const Registers out = rig.copy("global_load_async_to_lds_b32 v1, v2, s[42:43] offset:32");
  CHECK(out.v[8][31] == kBefore);
  CHECK(out.v[8][28] == 8 + 4 * 3);
  CHECK(static_cast<u32>(out.exec) == ~0U);
  REQUIRE(rig.recorder.strays.size() == 1);
  CHECK(rig.recorder.strays[0].space == Space::lds);
  CHECK(rig.recorder.strays[0].lanes == 0b100);
}

TEST_CASE("a store to the masking LDS address is dropped, and observers hear of it") {
  CopyRig rig;
  rig.in.v[1][0] = 0x7fffffff;
  const Registers out = rig.copy("ds_store_b32 v1, v0 offset:32\n ds_load_b32 v2, v1 offset:32");
  CHECK(out.v[8][31] == kBefore);
  CHECK(out.v[8][30] == 16);
  REQUIRE(rig.recorder.strays.size() == 2);
  CHECK(rig.recorder.strays[0].kind == AccessKind::write);
  CHECK(rig.recorder.strays[1].kind == AccessKind::read);
  for (const StrayAccess& stray : rig.recorder.strays) CHECK(stray.lanes == 1);
}

TEST_CASE("an LDS address that the offset brings back into range masks nothing") {
  CopyRig rig;
  rig.in.v[1][0] = 0xffffffff;
  const Registers out = rig.copy("global_load_async_to_lds_b8 v1, v0, s[42:43] offset:36");
  CHECK(out.v[8][0] >> 24 == 9);
}

TEST_CASE("outside a cluster, a cluster load is a global load whatever its mask") {
  CopyRig rig;
  const std::string load = "\n cluster_load_b64 v[12:13], v0, s[42:43] offset:4";
  CHECK(rig.run("s_mov_b32 m0, 0x10006" + load).v[13][2] == 10);
}

TEST_CASE("each lane arrives on an LDS barrier, whose phase steps down when all have come") {
  CopyRig rig;
  rig.in.v[2].fill(39);  // with v3, a barrier for 40 arrivals
  rig.in.v[3].fill(39);
  rig.in.v[4].fill(2);
  const Registers out = rig.run(R"(
    v_mov_b32 v1, 0
    ds_store_b64 v1, v[2:3] offset:8
    ds_atomic_async_barrier_arrive_b64 v1 offset:8
    ds_atomic_barrier_arrive_rtn_b64 v[8:9], v1, v[4:5] offset:8)");
  CHECK(out.v[8][0] == 7);
  CHECK(out.v[8][3] == 1);
  CHECK(out.v[8][4] == (7U << 29 | 39));
  CHECK(out.v[8][24] == (6U << 29 | 39));
  CHECK(out.v[9][24] == 39);
}

}  // namespace wavecheck::wave
