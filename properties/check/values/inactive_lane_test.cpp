#include "properties/check/values/bench.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

// Lanes 0 to 3 are on, and hold 1 to 4 in v2. v3 is 7 in every lane.
std::string in_four_lanes(const std::string& code, std::string_view target = "gfx942") {
  const std::string narrow = target == "gfx942" ? "s_mov_b64 exec, 15;" : "s_mov_b32 exec_lo, 15;";
  return messages_of(target, "inactive-lane,uninitialized",
                     "v_mov_b32 v2, 0; v_mov_b32 v3, 7;" + narrow + "v_add_u32 v2, 1, v0;" + code);
}

std::string from_lane(
    int lane, const std::string& effect = "affects a result that reaches the host in buffer") {
  return "a value taken from lane " + std::to_string(lane) + ", which is off, " + effect;
}

const std::string kShuffleDown = "ds_bpermute_b32 v4, v1, v2 offset:4;";

TEST_CASE("a value from an inactive lane is reported where it matters") {
  CHECK(in_four_lanes(kShuffleDown + "v_add_u32 v8, v4, v2") == from_lane(4));
  CHECK(in_four_lanes(kShuffleDown + "ds_write_b32 v1, v4; ds_read_b32 v8, v1") == from_lane(4));
  CHECK(in_four_lanes(kShuffleDown + "ds_write_b8 v4, v2; v_mov_b32 v8, 0") ==
        from_lane(4, "is part of an address"));
  CHECK(in_four_lanes("ds_swizzle_b32 v8, v2 offset:swizzle(SWAP,8)") == from_lane(8));
  CHECK(in_four_lanes("v_mov_b32_dpp v8, v2 row_shl:1") == from_lane(4));
  CHECK(in_four_lanes("v_mov_b32_dpp v3, v2 row_shl:2; v_add_u32 v8, v3, v2") == from_lane(4));
  CHECK(in_four_lanes("v_min_u32_dpp v8, v2, v2 row_shl:1 bound_ctrl:1") == from_lane(4));
  CHECK(in_four_lanes("v_readlane_b32 s4, v2, 9; v_mov_b32 v8, s4") == from_lane(9));
  CHECK(in_four_lanes("v_permlanex16_b32 v3, v2, 0, 0; v_add_u32 v8, v3, v2", "gfx1100") ==
        from_lane(16));
  CHECK(in_four_lanes("v_mov_b32_dpp v8, v2 row_shl:1 fi:1", "gfx1100") == from_lane(4));
}

TEST_CASE("such a value may decide a branch only in some lanes") {
  const std::string branch = "v_mov_b32 v8, 0; v_cmpx_lt_u32 vcc, v4, v3";
  CHECK(in_four_lanes(kShuffleDown + branch).empty());
  CHECK(in_four_lanes("ds_bpermute_b32 v4, v1, v2 offset:16;" + branch) ==
        from_lane(4, "decides a branch"));
}

TEST_CASE("a value from an inactive lane that is dropped, or is an identity, is no finding") {
  for (const std::string& code : std::vector<std::string>{
           kShuffleDown + "v_add_u32 v8, v4, v2; s_mov_b64 exec, 1",
           kShuffleDown + "v_cmp_gt_u32 vcc, 3, v0; v_cndmask_b32 v8, v2, v4, vcc",
           "v_add_u32_dpp v8, v2, v2 row_shr:1 bound_ctrl:1",
           "v_add_u32_dpp v8, v2, v2 row_shl:1 bound_ctrl:1",
           "v_mov_b32 v8, v2; v_min_u32_dpp v8, v2, v2 row_shl:1",
           "v_mov_b32 v4, -1; v_mov_b32_dpp v4, v2 row_shl:1; v_min_u32 v8, v4, v2",
       }) {
    CAPTURE(code);
    CHECK(in_four_lanes(code).empty());
  }
  CHECK(in_four_lanes("v_mov_b32 v4, -1; v_permlanex16_b32 v4, v2, 0, 0; v_min_u32 v8, v4, v2",
                      "gfx1100")
            .empty());
}

TEST_CASE("readlane may read an inactive lane that was written for it") {
  const std::string read = "v_readlane_b32 s4, v2, 9; v_mov_b32 v8, s4";
  CHECK(in_four_lanes("v_writelane_b32 v2, s0, 9;" + read).empty());
  CHECK(in_four_lanes("s_or_saveexec_b64 s[6:7], -1; v_mov_b32 v2, v0; s_mov_b64 exec, s[6:7];" +
                      read)
            .empty());
  CHECK(in_four_lanes("s_mov_b64 exec, -1; v_add_u32_dpp v2, v2, v2 row_bcast:31 row_mask:0xc;"
                      "s_mov_b64 exec, 1;" +
                      read)
            .empty());
  CHECK(in_four_lanes("v_readlane_b32 s4, v3, 9; v_mov_b32 v8, s4").empty());
}

TEST_CASE("a lane of a preserved register outlasts a call") {
  const auto spilled_to = [](const std::string& name) {
    return in_four_lanes("v_writelane_b32 " + name + ", s0, 9; s_call_b64 s[30:31], 1f;" +
                         "s_branch 2f; 1: v_mov_b32 " + name + ", v2; s_setpc_b64 s[30:31];" +
                         "2: v_readlane_b32 s4, " + name + ", 9; v_mov_b32 v8, s4");
  };
  CHECK(spilled_to("v42").empty());
  CHECK(spilled_to("v39") == from_lane(9));
}

TEST_CASE("an undefined value stays an error when it meets one from an inactive lane") {
  CHECK(in_four_lanes(kShuffleDown + "v_add_u32 v8, v4, v50") ==
        "a value computed from a register that was never set reaches the host in buffer");
}

TEST_CASE("a matrix instruction needs all lanes, or none") {
  const std::string product = "v_mfma_f32_4x4x1_16b_f32 v[8:11], v3, v3, 0";
  CHECK(in_four_lanes(product) ==
        "v_mfma_f32_4x4x1_16b_f32 runs with 4 of 64 lanes on, but takes its operands from all of "
        "them");
  CHECK(in_four_lanes("s_mov_b64 exec, -1;" + product).empty());
  CHECK(in_four_lanes("s_mov_b64 exec, 0;" + product).empty());
}

}  // namespace
}  // namespace wavecheck::check
