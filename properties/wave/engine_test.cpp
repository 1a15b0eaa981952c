#include <xmmintrin.h>

#include <algorithm>

#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using Values = std::vector<u32>;

void set_grid(Rig& rig, u32 workgroups, u32 threads) {
  rig.launch.workgroup_size = {threads};
  rig.launch.work_items = {workgroups * threads};
}

WaveStopped stop_of(const std::string& code) {
  Rig rig;
  set_grid(rig, 8, 128);
  rig.options.threads = 2;
  try {
    rig.run_bare(code);
  } catch (const WaveStopped& stopped) {
    return stopped;
  }
  throw std::logic_error("the launch was not stopped");
}

Hung hang_of(Rig& rig, const std::string& code) {
  try {
    rig.run_bare(code);
  } catch (const Hung& hung) {
    return hung;
  }
  throw std::logic_error("the launch did not hang");
}

struct Log : Observer {
  std::vector<std::string> events;
  std::vector<Operation> operations;

  struct Follower : WorkgroupObserver {
    Log& log;

    explicit Follower(Log& to) : log(to) {}
    void add(const Site& site, const std::string& what) {
      log.events.push_back(std::to_string(site.wave.wave) + " " + what);
    }
    void begins(const PreparedLaunch&, Dim3, u32) override { log.events.emplace_back("begin"); }
    void ends() override { log.events.emplace_back("end"); }
    void barrier_signalled(const Site& site, u32) override { add(site, "signals"); }
    void barrier_completed(u32, u32 waves) override {
      log.events.push_back("release " + std::to_string(waves));
    }
    void barrier_passed(const Site& site, u32) override { add(site, "passes"); }
    void instruction(const Site& site, const Note&, LaneMask) override {
      add(site, site.operation.instruction.mnemonic);
      log.operations.push_back(site.operation);
    }
    void access(const Site& site, const Note&, const Access& access) override {
      add(site, std::to_string(access.bytes) + " bytes at " +
                    std::to_string(access.base + access.offsets[1]));
    }
    void instruction_done(const Site& site, const Note&) override { add(site, "done"); }
  };

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  std::unique_ptr<const Note> study(const Operation& operation) override {
    if (operation.instruction.mnemonic == "s_nop") return nullptr;
    auto note = std::make_unique<Note>();
    note->before = note->accesses = true;
    note->after = operation.instruction.mnemonic.starts_with("ds_");
    return note;
  }
  std::unique_ptr<WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(*this);
  }
};

}  // namespace

TEST_CASE("without packed ids, x, y and z arrive in three registers") {
  Target target = target_named("gfx90a");
  target.packed_ids = false;
  Rig rig(target);
  rig.launch.descriptor.work_item_dimensions = 3;
  rig.launch.work_items = rig.launch.workgroup_size = {2, 4, 8};
  rig.run_bare(R"(
    v_lshl_add_u32 v0, v1, 1, v0
    v_lshl_add_u32 v0, v2, 3, v0
    v_lshlrev_b32 v1, 2, v0
    global_atomic_sub v1, v0, s[0:1]
    s_endpgm)");
  CHECK(std::ranges::count(rig.buffer().first(64), 0U) == 64);
}

TEST_CASE("the size of a wave is the descriptor's, not the target's") {
  Rig rig("gfx1100");
  rig.launch.descriptor.wave32 = false;
  rig.launch.work_items = rig.launch.workgroup_size = {64};
  rig.run_bare(R"(
    v_cmpx_lt_u32 40, v0
    s_bcnt1_i32_b64 s2, exec
    v_mov_b32 v1, s2
    v_lshlrev_b32 v0, 2, v0
    global_store_b32 v0, v1, s[0:1]
    s_endpgm)");
  CHECK(rig.buffer()[40] == 40);
  CHECK(rig.buffer()[63] == 23);
}

TEST_CASE("every work-item runs once, with its ids, in short workgroups too") {
  Rig rig;
  rig.options.threads = GENERATE(1U, 3U);
  rig.options.seed = GENERATE(0U, 7U);
  rig.launch.descriptor.workgroup_id_y = rig.launch.descriptor.workgroup_id_z = true;
  rig.launch.descriptor.work_item_dimensions = 3;
  rig.launch.workgroup_size = {5, 7, 3};
  rig.launch.work_items = {16, 16, 16};
  rig.run_bare(R"(
    v_bfe_u32 v1, v0, 0, 10
    v_bfe_u32 v2, v0, 10, 10
    v_bfe_u32 v3, v0, 20, 10
    v_mad_u32_u24 v1, s2, 5, v1
    v_mad_u32_u24 v2, s3, 7, v2
    v_mad_u32_u24 v3, s4, 3, v3
    v_lshl_add_u32 v1, v2, 4, v1
    v_lshl_add_u32 v1, v3, 8, v1
    v_lshlrev_b32 v2, 2, v1
    global_atomic_sub v2, v1, s[0:1]
    s_endpgm)");
  CHECK(std::ranges::count(rig.buffer(), 0U) == Rig::kBufferDwords);
}

TEST_CASE("preloaded arguments arrive in SGPRs, and their header is skipped") {
  Rig rig;
  rig.launch.descriptor.preload_dwords = 2;
  rig.launch.descriptor.preload_offset = 5;
  rig.launch.descriptor.user_sgprs = 4;
  rig.run_bare(
      "s_trap 2\n .p2align 8\n v_mov_b32 v0, 0\n v_mov_b64 v[2:3], s[2:3]\n"
      "global_store_dwordx2 v0, v[2:3], s[0:1]\n s_endpgm");
  CHECK(Values{rig.buffer()[0], rig.buffer()[1]} == Values{5, 6});
}

TEST_CASE("a barrier waits for every wave that has not ended") {
  Rig rig;
  rig.options.seed = GENERATE(0U, 1U, 2U);
  set_grid(rig, 1, 192);
  rig.run_bare(R"(
    v_cmp_gt_u32 vcc, 128, v0
    s_cbranch_vccz end
    v_lshlrev_b32 v1, 2, v0
    ds_write_b32 v1, v0
    s_barrier
    v_xor_b32 v2, 256, v1
    ds_read_b32 v2, v2
    global_store_dword v1, v2, s[0:1]
    end: s_endpgm)");
  CHECK(Values{rig.buffer()[1], rig.buffer()[65]} == Values{65, 1});
}

TEST_CASE("a wave that polls LDS lets a later wave run") {
  Rig rig;
  set_grid(rig, 1, 128);
  rig.run_bare(R"(
    v_mov_b32 v1, 0
    ds_write_b32 v1, v1
    s_barrier
    v_cmp_gt_u32 vcc, 64, v0
    s_cbranch_vccnz wait
    ds_write_b32 v1, v0
    s_endpgm
    wait: ds_read_b32 v2, v1
    v_cmp_eq_u32 vcc, 0, v2
    s_cbranch_vccnz wait
    global_store_dword v1, v2, s[0:1]
    s_endpgm)");
  CHECK(rig.buffer()[0] == 127);
}

TEST_CASE("resident workgroups can all wait for one another, however they poll") {
  const std::string poll = GENERATE("global_load_dword v3, v1, s[0:1] sc1",
                                    "global_load_dword v3, v1, s[0:1]\n s_sleep 1",
                                    "global_load_dword v3, v1, s[0:1] sc1\n s_barrier");
  Rig rig;
  rig.options.threads = GENERATE(1U, 2U);
  rig.options.seed = GENERATE(0U, 5U);
  constexpr u32 kWorkgroups = 200;
  set_grid(rig, kWorkgroups, 64);
  rig.launch.resident_workgroups = kWorkgroups;
  rig.run_bare(R"(
    s_mov_b64 exec, 1
    v_mov_b32 v1, 0
    v_mov_b32 v2, 1
    global_atomic_add v1, v2, s[0:1]
    wait: )" + poll +
               R"(
    v_cmp_gt_u32 vcc, 200, v3
    s_cbranch_vccnz wait
    global_atomic_add v1, v2, s[0:1] offset:4
    s_endpgm)");
  CHECK(rig.buffer()[1] == 1 + kWorkgroups);
}

TEST_CASE("a workgroup is not kept out by later ones that wait for it") {
  Rig rig;
  rig.options.threads = GENERATE(2U, 5U);
  set_grid(rig, 1024, 1);
  rig.launch.resident_workgroups = 8;
  std::ranges::fill(rig.buffer(), 0);
  // Each waits for its neighbour to start, and for the one two before it to end. The first is slow.
  rig.run_bare(R"(
    s_cmp_eq_u32 s2, 0
    s_cselect_b32 s3, 2000000, 0
    delay: s_sub_u32 s3, s3, 1
    s_cbranch_scc0 delay
    v_lshlrev_b32 v0, 2, s2
    v_xor_b32 v1, 4, v0
    v_mov_b32 v2, 1
    global_store_dword v0, v2, s[0:1] offset:8
    wait: global_load_dword v2, v1, s[0:1] offset:8 sc1
    global_load_dword v3, v0, s[0:1] sc1
    v_cmp_eq_u32 vcc, 0, v2
    s_cbranch_vccnz wait
    s_cmp_lt_u32 s2, 2
    s_cbranch_scc1 end
    v_cmp_ne_u32 vcc, 2, v3
    s_cbranch_vccnz wait
    end: v_mov_b32 v2, 2
    global_store_dword v0, v2, s[0:1] offset:8
    s_endpgm)");
  CHECK(std::ranges::count(rig.buffer(), 2U) == 1024);
}

TEST_CASE("a loop of atomics that get somewhere is not taken for waiting") {
  Rig rig;
  Log log;
  rig.observers = {&log};
  set_grid(rig, 2, 1);
  rig.launch.resident_workgroups = 2;
  rig.run_bare(
      "v_mov_b32 v1, 1\n s_movk_i32 s3, 300\n again: global_atomic_add v2, v0, v1, s[0:1] sc0\n"
      "s_sub_u32 s3, s3, 1\n s_cbranch_scc0 again\n s_endpgm");
  CHECK(*std::next(std::ranges::find(log.events, "end")) == "begin");
}

TEST_CASE("a grid barrier holds every workgroup until all have come, twice over") {
  Rig rig;
  rig.options.threads = GENERATE(1U, 3U);
  set_grid(rig, 50, 1);
  rig.launch.resident_workgroups = 50;
  rig.run_bare(R"(
    s_mov_b32 m0, 0
    v_mov_b32 v2, 49
    v_mov_b32 v1, 1
    .rept 2
      global_atomic_add v0, v1, s[0:1]
      ds_gws_barrier v2 gds
      global_load_dword v3, v0, s[0:1]
      global_atomic_add v0, v3, s[0:1] offset:4
      ds_gws_barrier v2 gds
    .endr
    s_endpgm)");
  CHECK(rig.buffer()[1] == 1 + 50 * 50 + 50 * 100);
}

TEST_CASE("the clock rises from one launch to the next") {
  Rig rig;
  const std::string code = "s_memtime s[0:1]\n s_memtime s[2:3]";
  const auto pair = [](const Registers& out, u32 first) {
    return out.s[first] | u64{out.s[first + 1]} << 32;
  };
  const Registers earlier = rig.run(code);
  ++rig.launch.dispatch_id;
  CHECK(pair(earlier, 0) < pair(earlier, 2));
  CHECK(pair(earlier, 2) < pair(rig.run(code), 0));
}

TEST_CASE("a seed varies the order of workgroups, and replays it") {
  const auto tickets = [](u64 seed) {
    Rig rig;
    rig.options.seed = seed;
    set_grid(rig, 32, 1);
    rig.launch.resident_workgroups = 32;
    rig.run_bare(
        "v_mov_b32 v1, 1\n global_atomic_add v1, v0, v1, s[0:1] sc0\n v_lshlrev_b32 v0, 2, s2\n"
        "global_store_dword v0, v1, s[0:1] offset:4\n s_endpgm");
    return Values(rig.buffer().begin() + 1, rig.buffer().begin() + 33);
  };
  CHECK(std::ranges::is_sorted(tickets(0)));
  CHECK(tickets(1) == tickets(1));
  CHECK(tickets(1) != tickets(2));
}

TEST_CASE("a wave stops by name at what is not modelled, but only if it gets there") {
  using enum WaveStopped::Cause;
  const WaveStopped format =
      stop_of("s_nop 0\n buffer_load_format_x v0, off, s[0:3], 0\n s_endpgm");
  CHECK(format.cause == unsupported);
  CHECK(format.path[0] % 256 == 4);
  CHECK_THAT(format.what(), test::contains("buffer_load_format_x"));
  CHECK_THAT(stop_of("v_cvt_pkrtz_f16_f32 v0, v0, v0 clamp\n s_endpgm").what(),
             test::contains("modifier clamp"));
  CHECK(stop_of("s_trap 2").cause == trap);
  CHECK(stop_of(".long 0xffffffff").cause == bad_code);
  CHECK(stop_of(".long 0x7e0002f9, 0x00060701").cause == bad_code);  // a reserved SDWA selector
  CHECK(stop_of(".long 0xc0021f41, 0\n s_endpgm").cause == unsupported);  // a load into no register
  CHECK(stop_of("s_nop 0").cause == bad_code);
  CHECK(stop_of("s_branch 100").cause == bad_code);
  CHECK(stop_of("s_setpc_b64 s[0:1]").cause == bad_code);
  CHECK_NOTHROW(Rig().run_bare("s_cbranch_execnz end\n .long 0xffffffff\n end: s_endpgm"));
}

TEST_CASE("a stopped wave names the calls that it is inside of, and none that have returned") {
  const WaveStopped stopped = stop_of(R"(
    s_call_b64 s[4:5], returns
    s_call_b64 s[4:5], outer
    returns: s_setpc_b64 s[4:5]
    outer: s_call_b64 s[6:7], inner
    inner: s_trap 2)");
  std::vector<u64> offsets = stopped.path;
  for (u64& address : offsets) address %= 256;
  CHECK(offsets == std::vector<u64>{16, 12, 4});
}

TEST_CASE("a trap in one workgroup ends another's endless loop") {
  Rig rig;
  set_grid(rig, 2, 64);
  rig.launch.resident_workgroups = 2;
  rig.options.threads = 2;
  CHECK_THROWS_AS(rig.run_bare("s_cmp_eq_u32 s2, 0\n loop: s_cbranch_scc1 loop\n s_trap 2"),
                  WaveStopped);
}

TEST_CASE("waves that wait for what nobody will do hang at once, and say where they are") {
  const std::string read = GENERATE("global_load_dword v3, v1, s[0:1] sc1", "ds_read_b32 v3, v1");
  Rig rig;
  rig.options.threads = GENERATE(1U, 3U);
  rig.options.seed = GENERATE(0U, 4U);
  set_grid(rig, 20, 128);
  rig.launch.resident_workgroups = 4;
  const Hung hung = hang_of(rig, R"(
    v_cmp_gt_u32 vcc, 64, v0
    s_cbranch_vccz meet
    v_mov_b32 v1, 0
    wait: )" + read + R"(
    s_sleep 1
    v_cmp_ne_u32 vcc, 7, v3
    s_cbranch_vccnz wait
    meet: s_barrier
    s_endpgm)");
  CHECK(hung.cause == Hung::Cause::spin);
  if (read.starts_with("global")) CHECK(hung.waves.size() / 2 + hung.workgroups_not_started == 20);
  for (const Hung::Place& place : hung.waves) CHECK(place.at_barrier == (place.wave.wave == 1));
}

TEST_CASE("a wave that counts, or that waits for the host, hangs only when the time is up") {
  const bool counts = GENERATE(true, false);
  Rig rig;
  std::atomic<bool> time_is_up = false;
  int turns = 0;
  rig.launch.time_is_up = &time_is_up;
  rig.launch.serve_host = [&] { time_is_up = ++turns == 1000; };
  if (!counts)
    rig.launch.kernarg_address =
        rig.memory().allocate(memory::MemoryKind::pinned, 4, "a flag").address;
  const Hung hung =
      hang_of(rig, std::string("v_mov_b32 v1, 0\n wait: global_load_dword v3, v1, s[0:1] sc1\n") +
                       (counts ? "v_add_u32 v2, 1, v2" : "") + "\n s_sleep 1\n s_branch wait");
  CHECK(hung.cause == Hung::Cause::timeout);
  CHECK(hung.waves.size() == 1);
}

TEST_CASE("a wave that waits for the clock does not hang, although its registers repeat") {
  CHECK_NOTHROW(Rig().run_bare(R"(
    wait: s_memtime s[2:3]
    s_lshr_b32 s2, s2, 20
    s_sleep 1
    s_cmp_eq_u32 s2, 0
    s_cbranch_scc1 wait
    s_endpgm)"));
}

TEST_CASE("the program's own float environment neither affects a kernel nor is changed") {
  constexpr unsigned kFlushingAndRoundingUp = 0xdfc0;
  Rig rig;
  rig.in.v[0].fill(1);
  const unsigned before = _mm_getcsr();
  _mm_setcsr(kFlushingAndRoundingUp);
  const Registers out = rig.run("v_add_f32 v1, v0, v0\n v_add_f32 v2, 1.0, v0");
  const unsigned after = _mm_getcsr();
  _mm_setcsr(before);
  CHECK(Values{out.v[1][0], out.v[2][0]} == Values{2, f(1)});
  CHECK(after >> 6 == kFlushingAndRoundingUp >> 6);
}

TEST_CASE("an observer sees instructions, their registers, accesses and barriers in order") {
  Rig rig;
  Log log;
  rig.observers = {&log};
  set_grid(rig, 1, 128);
  rig.run_bare("s_barrier\n s_nop 0\n ds_read_b64 v[2:3], v0 offset:8\n s_endpgm");
  CHECK(log.events == std::vector<std::string>{"begin", "0 s_barrier", "0 signals", "1 s_barrier",
                                               "1 signals", "release 3", "1 passes",
                                               "1 ds_read_b64", "1 8 bytes at 73", "1 done",
                                               "1 s_endpgm", "0 passes", "0 ds_read_b64",
                                               "0 8 bytes at 9", "0 done", "0 s_endpgm", "end"});

  using enum isa::Operand::Kind;
  log.operations.clear();
  rig.run_bare("v_div_fmas_f32 v1, v2, v3, 1.0\n s_endpgm");
  CHECK(log.operations[0].reads ==
        std::vector<RegisterRange>{{vgpr, 2, 1}, {vgpr, 3, 1}, {scalar, isa::scalar::kVcc, 2}});
  CHECK(log.operations[0].writes == std::vector<RegisterRange>{{vgpr, 1, 1}});
}

}  // namespace wavecheck::wave
