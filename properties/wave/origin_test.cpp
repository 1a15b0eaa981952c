#include <random>

#include "model/wave/state/shadow.hpp"
#include "properties/support/catch.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {
namespace {

// v50 is never written. v1 holds a dword from LDS that was not, and v2 a sum with that.
constexpr const char* kSources =
    "v_lshlrev_b32 v0, 2, v40\n ds_read_b32 v1, v0 offset:64\n v_add_f32 v2, 1.0, v1\n";

struct Traced {
  memory::Origin origin;
  memory::History history;
};

// What a lane of v8 leaves in memory.
Traced trace(const std::string& code, u32 lane = 0) {
  Rig rig;
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  rig.run(kSources + code + "\n s_mov_b64 exec, -1\n global_store_dword v0, v8, s[42:43]");
  const memory::Allocation& buffer = buffer_of(rig);
  REQUIRE(undefined_in(buffer, lane) != 0);
  const memory::Origin origin = buffer.shadow->origin(4 * u64{lane}, undefined_in(buffer, lane));
  return {origin, rig.memory().origins().history(origin)};
}

bool computes(const std::string& code, u32 lane = 0) {
  return memory::is_computed(trace(code, lane).origin);
}

TEST_CASE("moving, masking and packing an undefined value is no computation") {
  CHECK_FALSE(computes(GENERATE(
      "v_mov_b32 v8, v1", "v_and_b32 v8, 0xff, v1", "v_lshl_or_b32 v8, v1, 16, 7",
      "v_bfe_i32 v8, v1, 8, 8", "v_mov_b32_dpp v8, v1 row_mirror", "ds_bpermute_b32 v8, v0, v1",
      "v_readlane_b32 s0, v1, 5\n s_lshr_b32 s0, s0, 8\n v_mov_b32 v8, s0",
      "scratch_store_dword off, v1, off\n scratch_load_ubyte v8, off, off",
      "v_mov_b32_sdwa v8, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3")));
}

TEST_CASE("what inactive lanes hold does not make the bits that a conversion keeps computed") {
  const std::string convert =
      "\n v_mov_b32 v8, v1\n v_mov_b32 v50, 1.0\n v_cvt_pk_fp8_f32 v8, v50, v50";
  CHECK_FALSE(computes("s_mov_b64 exec, -1" + convert));
  CHECK_FALSE(computes("s_mov_b64 exec, 1" + convert));
  CHECK(computes("s_mov_b64 exec, 1\n v_cvt_pk_fp8_f32 v8, v1, v1"));
}

TEST_CASE("arithmetic, negation and choosing by an undefined value are computations") {
  CHECK(computes(GENERATE(
      "v_mov_b32 v8, v2", "v_add_u32 v8, 1, v1", "v_not_b32 v8, v1", "v_xor_b32 v8, 0x80000000, v1",
      "v_lshlrev_b32 v8, v1, 1", "v_cmp_gt_u32 vcc, 5, v1\n v_cndmask_b32 v8, 0, 1, vcc",
      "v_readlane_b32 s0, v1, 5\n s_mul_i32 s0, s0, 3\n v_mov_b32 v8, s0",
      "ds_add_u32 v0, v0\n v_mov_b32 v3, 4\n ds_read_b32 v8, v3",
      "v_mfma_f32_16x16x4_f32 v[8:11], v1, v0, 0", "ds_write_b32 v0, v2\n ds_read_u8 v8, v0")));
}

TEST_CASE("each lane keeps the origin of what it chose") {
  const std::string select = GENERATE("s_mov_b64 vcc, 2\n v_cndmask_b32 v8, v1, v2, vcc",
                                      "v_mov_b32 v8, v1\n s_mov_b64 exec, 2\n v_mov_b32 v8, v2");
  CHECK_FALSE(computes(select, 0));
  CHECK(computes(select, 1));
}

TEST_CASE("a history names the memory, the read and the first computation") {
  const memory::History history = trace("v_mul_f32 v8, v2, v50").history;
  CHECK(history.source == memory::History::Source::lds);
  CHECK(history.offset == 64);
  REQUIRE((history.read.size() == 1 && history.computation.size() == 1));
  CHECK(history.computation[0] == history.read[0] + 8);
  CHECK(trace("scratch_load_dword v8, off, off offset:12", 9).history.offset == 12);
  CHECK(trace("v_mov_b32 v8, v50").origin == memory::kUnwrittenRegister);
}

TEST_CASE("each workgroup finds its registers, LDS and scratch undefined again") {
  Rig rig;
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  rig.launch.work_items.x *= 3;
  rig.run_bare(R"(
    v_lshlrev_b32 v1, 2, v0
    ds_read_b32 v2, v1
    scratch_load_dword v3, off, off offset:200
    ds_write_b32 v1, v1
    scratch_store_dword off, v1, off offset:200
    v_cmpx_ne_u32 vcc, 1, v2
    s_mov_b64 exec, -1
    v_cmpx_ne_u32 vcc, 1, v3
    s_mov_b64 exec, -1
    v_cmpx_ne_u32 vcc, 1, v200
    s_mov_b64 exec, -1
    v_mov_b32 v200, 0
    s_endpgm)");
  CHECK(recorder.uses.size() == 9);
}

TEST_CASE("a full table of origins loses histories and nothing else") {
  memory::Origins origins;
  const auto intern = [&](u64 i) {
    return origins.intern(memory::Origins::key_of(1, i),
                          [&] { return memory::History{.offset = i}; });
  };
  const memory::Origin first = intern(7);
  for (u64 i = 0; i < memory::kEchoed; ++i) intern(i);
  CHECK(intern(memory::kEchoed) == memory::kForgotten);
  CHECK(intern(7) == first);
  CHECK(origins.history(first | memory::kComputed).offset == 7);
}

TEST_CASE("a row's shadow behaves as one taint for each lane") {
  std::mt19937_64 random(1);
  const auto shadow = std::make_unique<Shadow>();
  shadow->reset();
  std::vector<Taint> expected(kMaxLanes, Shadow::kUnwritten);
  for (int round = 0; round < 2000; ++round) {
    const LaneMask lanes = round % 3 == 0 ? lane_bit(random() % 64) : random() >> random() % 64;
    const auto bits = static_cast<u32>(random() % 3);
    const Taint taint{bits, static_cast<memory::Origin>(bits != 0 ? 1 + random() % 2 : 0)};
    shadow->set(kVgprRows, lanes, taint);
    for_each_lane(lanes, [&](u32 lane) { expected[lane] = taint; });

    const LaneMask asked = random() | 1U << 20;
    LaneMask alike = asked, same = 0;
    const Taint first = shadow->take_alike(kVgprRows, alike);
    for_each_lane(asked, [&](u32 lane) { same |= LaneMask{expected[lane] == first} << lane; });
    REQUIRE((first == expected[first_lane(asked)] && alike == same));
  }
}

TEST_CASE("a memory's shadow behaves as undefined bits for each byte, however it is written") {
  std::mt19937_64 random(GENERATE(range(0U, 40U)));
  constexpr u64 kSize = 150;
  memory::MemoryShadow shadow(kSize);
  std::vector<u64> expected(kSize, 0xff);
  for (int round = 0; round < 40; ++round) {
    const u64 bytes = 1 + random() % kSize;
    const u64 offset = random() % (kSize - bytes + 1), source = random() % (kSize - bytes + 1);
    const std::vector before = expected;
    const u64 action = random() % 4;
    if (action == 0) shadow.define_for_host(offset, bytes);
    if (action == 1) shadow.define(offset, bytes);
    if (action == 2)
      shadow.copy(offset, shadow, source, bytes, [](u64) { return memory::kForgotten; });
    for (u64 i = 0; i < bytes; ++i) {
      expected[offset + i] = action == 2 ? before[source + i] : action == 3 ? random() % 3 : 0;
      if (action == 3) shadow.set(offset + i, 1, expected[offset + i], memory::kForgotten);
    }
    shadow.look_ahead();

    std::vector<u64> found(kSize);
    for (u64 i = 0; i < kSize; ++i) found[i] = shadow.undefined_bits(i, 1);
    REQUIRE(found == expected);
    const auto first = std::ranges::find_if(expected, [](u64 bits) { return bits != 0; });
    REQUIRE(shadow.find_undefined(0, kSize) == static_cast<u64>(first - expected.begin()));
  }
}

}  // namespace
}  // namespace wavecheck::wave
