#include <fmt/core.h>

#include "properties/check/timing_bench.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

std::string verdict(std::string_view target, const std::string& code) {
  return verdict_of(target, "missing-wait", code);
}

std::string times(int count, const std::string& instruction) {
  return fmt::format(".rept {}; {}; .endr;", count, instruction);
}

// `wait` is what the report must name. With it the code is clean, and with `too_weak` it is not.
struct Example {
  std::string target, before, use, wait, too_weak;
};

void check_examples(std::initializer_list<Example> examples) {
  for (const auto& [target, before, use, wait, too_weak] : examples) {
    CAPTURE(target, before, use);
    const std::string found = verdict(target, fmt::format("{};{};{}", before, too_weak, use));
    CHECK_THAT(found, test::contains("`" + wait + "` would do"));
    CHECK(found.find('\n') == std::string::npos);
    CHECK(verdict(target, fmt::format("{};{};{}", before, wait, use)).empty());
  }
}

const std::string kLoad = "global_load_dword v1, v0, s[0:1];";
const std::string kOtherLoad = "global_load_dword v2, v0, s[0:1];";
const std::string kStore = "global_store_dword v0, v0, s[0:1];";
const std::string kRead = "ds_read_b32 v1, v0;";
const std::string kOtherRead = "ds_read_b32 v2, v0;";
const std::string kScalarLoad = "s_load_dword s4, s[0:1], 0;";
const std::string kUse = "v_mov_b32 v9, v1";
const std::string kFlatToGlobal = "v_mov_b32 v4, s0; v_mov_b32 v5, s1;";
const std::string kFlatToLds =
    "s_mov_b64 s[8:9], src_shared_base; v_mov_b32 v4, 0; v_mov_b32 v5, s9;";
const std::string kFlatLoad = "flat_load_dword v1, v[4:5];";

TEST_CASE("a missing wait names the register and the wait that would do") {
  CHECK(verdict("gfx942", kLoad + kOtherLoad + kUse) ==
        "missing-wait: v1 is read before the operation that fills it is waited for; "
        "`s_waitcnt vmcnt(1)` would do");
  CHECK(verdict("gfx1201", "s_load_b128 s[4:7], s[0:1], 0; s_mov_b64 s[6:7], 0") ==
        "missing-wait: s[6:7] is overwritten before the operation that fills it is waited for; "
        "`s_wait_kmcnt 0` would do");
}

TEST_CASE("each target counts loads, stores and LDS on its own counters") {
  const std::string three = kLoad + kStore + kOtherLoad;
  const std::string atomic = "global_atomic_add_u32 v1, v0, v0, s[0:1] ";
  check_examples({
      {"gfx90a", three, kUse, "s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(3) lgkmcnt(0)"},
      {"gfx942", three, kUse, "s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(3)"},
      {"gfx950", three, kUse, "s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(3)"},
      {"gfx1100", three, kUse, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2); s_waitcnt_vscnt null, 0"},
      {"gfx1201", three, kUse, "s_wait_loadcnt 1", "s_wait_loadcnt 2; s_wait_storecnt 0"},
      {"gfx1250", three, kUse, "s_wait_loadcnt 1", "s_wait_storecnt_dscnt 0; s_wait_xcnt 0"},
      {"gfx1100", atomic + "glc", kUse, "s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0"},
      {"gfx1201", atomic + "th:TH_ATOMIC_RETURN", kUse, "s_wait_loadcnt 0", "s_wait_storecnt 0"},
      {"gfx942", kRead + "ds_write_b32 v0, v0", kUse, "s_waitcnt lgkmcnt(1)", "s_waitcnt vmcnt(0)"},
      {"gfx942", "ds_bpermute_b32 v1, v0, v0", kUse, "s_waitcnt lgkmcnt(0)", "s_nop 15"},
      {"gfx1201", kRead + kOtherRead, kUse, "s_wait_dscnt 1", "s_wait_loadcnt_dscnt 2"},
      {"gfx1201", kLoad + kOtherLoad, kUse, "s_wait_loadcnt 1", "s_wait_loadcnt_dscnt 0x200"},
      {"gfx942", kLoad, "global_store_dword v0, v1, s[0:1]", "s_waitcnt vmcnt(0)", ""},
      {"gfx942", kLoad, "s_barrier;" + kUse, "s_waitcnt vmcnt(0)", ""},
  });
  CHECK(verdict("gfx1201", kLoad + kOtherLoad + "s_wait_loadcnt_dscnt 0x13f;" + kUse).empty());
  CHECK(verdict("gfx1250", kLoad + "s_wait_idle;" + kUse).empty());
}

TEST_CASE("scalar loads return in any order") {
  check_examples({
      {"gfx942", kScalarLoad + "s_load_dword s5, s[0:1], 4", "s_mov_b32 s9, s4",
       "s_waitcnt lgkmcnt(0)", "s_waitcnt lgkmcnt(1)"},
      {"gfx942", kScalarLoad + times(20, kRead), "s_mov_b32 s9, s4", "s_waitcnt lgkmcnt(0)",
       "s_waitcnt lgkmcnt(1)"},
      // The scalar load may be the one that is done, so it cannot stand for a younger operation.
      {"gfx1100", kRead + kScalarLoad, kUse, "s_waitcnt lgkmcnt(0)", "s_waitcnt lgkmcnt(1)"},
      {"gfx942", kScalarLoad + kRead + kOtherRead, kUse, "s_waitcnt lgkmcnt(1)",
       "s_waitcnt lgkmcnt(2)"},
      {"gfx1250", kScalarLoad, "v_mov_b32 v9, s4", "s_wait_kmcnt 0", "s_wait_dscnt 0"},
  });
}

TEST_CASE("a full counter retires its oldest operation") {
  const auto [target, first, other, capacity] =
      GENERATE(table<std::string, std::string, std::string, int>({
          {"gfx942", kRead, kOtherRead, 15},
          {"gfx942", kLoad, kStore, 63},
          {"gfx1100", kRead, kOtherRead, 63},
          {"gfx1201", kRead, kOtherRead, 63},
      }));
  CAPTURE(target, first);
  CHECK(verdict(target, first + times(capacity, other) + kUse).empty());
  CHECK_FALSE(verdict(target, first + times(capacity - 1, other) + kUse).empty());
}

TEST_CASE("a flat load is waited for where its address leads") {
  check_examples({
      {"gfx942", kFlatToGlobal + kFlatLoad + kOtherLoad, kUse, "s_waitcnt vmcnt(0)",
       "s_waitcnt vmcnt(1) lgkmcnt(0)"},
      {"gfx942", kFlatToLds + kFlatLoad, kUse, "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)"},
      {"gfx942", kFlatToLds + kLoad + "flat_load_dword v2, v[4:5]", kUse, "s_waitcnt vmcnt(0)",
       "s_waitcnt vmcnt(1)"},
      {"gfx1100", kFlatToGlobal + kFlatLoad + kOtherLoad, kUse, "s_waitcnt vmcnt(1)",
       "s_waitcnt lgkmcnt(0)"},
      {"gfx1201", kFlatToLds + kFlatLoad, kUse, "s_wait_dscnt 0", "s_wait_loadcnt 0"},
  });
}

TEST_CASE("a result may be overwritten only by one that arrives after it") {
  CHECK(verdict("gfx942", kLoad + kLoad).empty());
  CHECK(verdict("gfx1201", kRead + kRead).empty());
  CHECK(verdict("gfx942", kFlatToGlobal + kFlatLoad + kLoad).empty());
  check_examples({
      {"gfx942", kFlatToLds + kFlatLoad, kLoad, "s_waitcnt lgkmcnt(0)", ""},
      {"gfx942", kLoad, "v_mov_b32 v1, 0", "s_waitcnt vmcnt(0)", ""},
      {"gfx942", kLoad, kRead, "s_waitcnt vmcnt(0)", ""},
      {"gfx1201", kLoad, kLoad, "s_wait_loadcnt 0", ""},
  });
}

TEST_CASE("other lanes and the other half of a register are free") {
  const std::string low_lanes = "s_mov_b64 exec, 1;" + kLoad + "s_mov_b64 exec, 2;";
  CHECK(verdict("gfx942", low_lanes + "v_mov_b32 v1, 0").empty());
  CHECK_FALSE(verdict("gfx942", low_lanes + "v_readlane_b32 s4, v1, 0").empty());
  CHECK_FALSE(verdict("gfx942", low_lanes + "s_mov_b64 exec, 3;" + kUse).empty());

  const std::string high_half = "global_load_d16_hi_b16 v1, v0, s[0:1];";
  CHECK(verdict("gfx1201", high_half + "v_mov_b16 v1.l, 0; ds_store_b16 v0, v1").empty());
  CHECK_FALSE(verdict("gfx1201", high_half + "v_mov_b16 v2.l, v1.h").empty());
  CHECK_FALSE(verdict("gfx1201", high_half + "ds_store_b16 v1, v0").empty());
}

TEST_CASE("only the path that a wave takes counts") {
  const auto skipping = [](const char* branch) {
    return kLoad + "s_cmp_eq_u32 0, 0;" + branch + " past; s_waitcnt vmcnt(0); past:" + kUse;
  };
  CHECK(verdict("gfx942", skipping("s_cbranch_scc0")).empty());
  CHECK_FALSE(verdict("gfx942", skipping("s_cbranch_scc1")).empty());

  const auto looping = [](int trips) {
    return fmt::format("s_mov_b32 s4, {}; top: {}; {} s_sub_u32 s4, s4, 1; s_cbranch_scc0 top",
                       trips - 1, kUse, kLoad);
  };
  CHECK(verdict("gfx942", looping(1)).empty());
  CHECK_THAT(verdict("gfx942", looping(9)), test::contains("v1 is read"));
}

TEST_CASE("a split barrier is waited for before it is signalled again") {
  const std::string signal = "s_barrier_signal -1;";
  const std::string whole = signal + "s_barrier_wait -1;";
  CHECK(verdict_of("gfx1201", "missing-wait", whole + whole, 4).empty());
  CHECK_THAT(verdict_of("gfx1201", "missing-wait", signal + whole, 4),
             test::contains("`s_barrier_wait -1` would do"));
}

TEST_CASE("code that is safe on every path runs unwatched") {
  CHECK_FALSE(is_watched("gfx942", "missing-wait", kLoad + "s_waitcnt vmcnt(0);" + kUse));
  CHECK(is_watched("gfx942", "missing-wait", kLoad + kUse));
}

TEST_CASE("LDS is not used before the wave's own transfer is waited for") {
  const std::string direct = "global_load_lds_dword v0, s[0:1];";
  const std::string second = "s_mov_b32 m0, 256; s_nop 0;" + direct;
  const std::string async = "global_load_async_to_lds_b32 v0, v0, s[0:1];";
  const std::string store = "global_store_async_from_lds_b32 v0, v0, s[0:1];";
  check_examples({
      {"gfx942", direct + second, kRead, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2) lgkmcnt(0)"},
      {"gfx950", direct + second, "ds_write_b8 v0, v0 offset:256", "s_waitcnt vmcnt(0)",
       "s_waitcnt vmcnt(1)"},
      {"gfx1250", async, kRead, "s_wait_asynccnt 0", "s_wait_loadcnt_dscnt 0"},
      {"gfx1250", async, store, "s_wait_asynccnt 0", "s_wait_tensorcnt 0"},
      {"gfx1250", store, "ds_store_b32 v0, v0", "s_wait_asynccnt 0", "s_wait_storecnt 0"},
  });
  CHECK(verdict("gfx942", direct + "ds_read_b32 v1, v0 offset:252") ==
        "missing-wait: LDS at offset 252 is read before the transfer that fills it is waited for; "
        "`s_waitcnt vmcnt(0)` would do");
  CHECK(verdict("gfx942", direct + "ds_read_b32 v1, v0 offset:256").empty());
  CHECK(verdict("gfx1250", store + kRead).empty());
  CHECK(verdict("gfx1250",
                async + "v_mov_b32 v3, 1024; ds_atomic_async_barrier_arrive_b64 v3;" + kRead)
            .empty());
}

}  // namespace
}  // namespace wavecheck::check
