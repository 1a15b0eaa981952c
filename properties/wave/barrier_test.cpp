// Split barriers, and gfx1250's named ones.
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using Values = std::vector<u32>;

// Runs four waves, with their number in s4, and gives what each leaves in v8.
Values four_waves(const std::string& code, u64 seed = 0) {
  Rig rig("gfx1250");
  rig.options.seed = seed;
  rig.launch.work_items = rig.launch.workgroup_size = {128};
  rig.run_bare("s_bfe_u32 s4, ttmp8, 0x50019\n v_mov_b32 v1, s4\n v_lshlrev_b32 v2, 2, s4\n" +
               code + "\n global_store_b32 v2, v8, s[0:1]\n s_endpgm");
  return {rig.buffer().begin(), rig.buffer().begin() + 4};
}

}  // namespace

TEST_CASE("a wave goes on after its signal, and waits for those of all others") {
  const u64 seed = GENERATE(0U, 1U, 2U, 3U);
  CHECK(four_waves(R"(
    ds_store_b32 v2, v1
    s_barrier_signal -1
    v_xor_b32 v3, 12, v2
    s_barrier_wait -1
    ds_load_b32 v8, v3)",
                   seed) == Values{3, 2, 1, 0});
}

TEST_CASE("a wave can ask whether it was first, and how many have signalled") {
  CHECK(four_waves(R"(
    s_barrier_signal_isfirst -1
    s_cselect_b32 s5, 2, 0
    s_get_barrier_state s6, -1
    s_barrier_wait -1
    v_or_b32_e64 v8, s5, s6)") == Values{0x10043, 0x20041, 0x30041, 0x41});
}

TEST_CASE("a named barrier holds only the waves that joined it") {
  // Waves 0 and 3 meet, and the others take no part.
  CHECK(four_waves(R"(
    v_mov_b32 v8, 9
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc0 ready
    s_mov_b32 m0, 0x20005
    s_barrier_init m0
  ready:
    s_barrier_signal -1
    s_barrier_wait -1
    s_bitcmp1_b32 6, s4
    s_cbranch_scc1 done
    s_barrier_join 5
    ds_store_b32 v2, v1
    s_barrier_signal 5
    s_barrier_wait 1
    v_xor_b32 v3, 12, v2
    ds_load_b32 v8, v3
    s_barrier_leave
    s_cselect_b32 s5, 100, 0
    v_add_nc_u32 v8, s5, v8
  done:)") == Values{3, 9, 9, 100});
}

TEST_CASE("a cluster's barrier holds nobody in a launch without clusters") {
  CHECK(four_waves("s_barrier_signal -3\n s_barrier_wait -3\n v_mov_b32 v8, 7") == Values(4, 7));
}

}  // namespace wavecheck::wave
