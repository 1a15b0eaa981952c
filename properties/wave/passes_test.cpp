// Random programs made of idioms, with each of the translator's passes and without it.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "properties/wave/examples.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kRegisters = 8;  // so few that the parts of idioms often get in each other's way

// Within one form a letter names the same register: A, B and C a VGPR; P and Q a pair of them,
// whose registers are (P and )P; S a pair of SGPRs likewise; M and N a lane mask. X is EXEC, and #
// the width of a mask. Other code may come between its lines.
using Form = std::vector<std::string>;

std::vector<Form> forms_for(bool is_rdna) {
  const std::string add_with_carry = is_rdna ? "v_add_co_ci_u32 " : "v_addc_co_u32 ";
  const std::string add_high = add_with_carry + (is_rdna ? ")Q, N, )S, )P, M" : ")Q, N, )Q, )P, M");
  const std::string add_low = is_rdna ? "v_add_co_u32 (Q, M, (S, (P" : "v_add_co_u32 (Q, M, (Q, (P";
  const std::string add = is_rdna ? "v_add_nc_u32 " : "v_add_u32 ";
  const std::string sub = is_rdna ? "v_sub_nc_u32 " : "v_sub_u32 ";
  const std::string subtract_reversed = is_rdna ? "v_subrev_nc_u32 " : "v_subrev_u32 ";
  std::vector<Form> forms{
      {"v_ashrrev_i32 )P, 31, (P", "v_lshlrev_b64 P, 2, P", add_low, add_high},
      {"v_ashrrev_i32 )P, 31, (P", "v_lshlrev_b64 Q, 19, P"},
      {add_low, add_high},
      {"v_add_co_u32 (P, M, -4, (P", add_with_carry + ")P, M, -1, )P, M"},
      {"v_add_co_u32 (P, M, -4, (P", add_with_carry + ")P, N, 0, )P, M"},
      {"v_mad_u64_u32 P, M, A, B, Q", "v_ashrrev_i32 )P, 31, (P"},
      {"v_mad_i64_i32 P, M, A, B, S"},
      {"v_add_co_u32 (Q, M, A, B", "s_branch 0", "v_mad_u64_u32 P, N, A, C, S", "v_mov_b32 )P, 0"},
      {"v_mad_u64_u32 Q, M, A, B, P", "s_branch 0", "v_mad_u64_u32 P, M, A, C, Q"},
      {"v_max_f32 A, B, B", "v_max_f32 C, C, C", "v_max_f32 A, A, C"},
      {"v_max_f32 A, B, B", "v_min3_f32 C, A, B, C"},
      {"v_fma_f32 A, -A, B, C"},
      {"v_div_scale_f32 A, M, B, B, C", "v_cndmask_b32 B, A, C, M"},
      {"v_mov_b32 A, B row_shr:1 row_mask:0x5", "v_add_f32 A, A, C row_ror:4 bound_ctrl:1"},
      {"v_readlane_b32 (S, A, 7"},
      {"v_and_b32 A, 0xfc, A", "global_load_dword B, A, s[42:43]"},
      {"v_cmp_lt_u32 M, A, B", "s_and_b# N, M, N", "s_andn2_b# M, N, X", "s_cselect_b32 (S, 1, 2"},
      {"s_or_b# M, M, N", "s_mov_b# N, M", "s_and_b32 (S, )S, 0xff"},
      {"v_mov_b32 A, 0", "s_mov_b# M, 0"},
      {"v_mov_b32 )P, (P", "s_cmp_eq_u32 0, 0"},
      {"v_xor_b32 A, (S, B", "v_ashrrev_i32 C, 31, A", "v_mov_b32 A, C"},
      {"v_xor_b32 A, A, B", sub + "A, A, B"},
      {sub + "A, 0, B", "v_max_i32 A, A, B"},
      {"v_mul_lo_u32 A, B, (S", sub + "A, C, A"},
      {add + "A, B, C", "v_mad_u64_u32 P, M, A, (S, Q", "v_mov_b32 A, (P", "v_mov_b32 )P, 0",
       "s_mov_b# M, 0"},
      {add + "(Q, 1, A", "v_cmp_le_u32 M, (S, B", subtract_reversed + ")Q, (S, B",
       "v_cndmask_b32 A, A, (Q, M", "v_cndmask_b32 B, B, )Q, M", "v_mov_b32 (Q, 0",
       "v_mov_b32 )Q, 0", "s_mov_b# M, 0"},
      {sub + "C, A, B", "v_cmp_ge_u32 M, A, B", "v_cndmask_b32 C, A, C, M", "s_mov_b# M, N"},
      {add + "A, (S, B", "v_cmp_gt_i32 M, )S, A", "v_cndmask_b32 A, B, C, M"},
      {add + "A, 8, B", "v_cmp_lt_u32 M, 23, B", "v_mov_b32 B, A", "v_mov_b32 A, C"},
      {"v_cvt_f32_u32 A, (S", "v_rcp_iflag_f32 A, A", "v_mul_f32 A, 0x4f7ffffe, A",
       "v_cvt_u32_f32 A, A", "v_mul_lo_u32 B, )S, A", "v_mul_hi_u32 B, A, B", add + "A, A, B"},
      {"v_cndmask_b32 A, 1, 2, M", "v_mul_hi_u32 B, A, A"},
      {add + "A, B, C row_ror:1 bound_ctrl:1", "v_mul_f32 C, (S, B", "v_mov_b32 B, A",
       "v_mov_b32 A, 0"},
      {"v_mbcnt_lo_u32_b32 A, (S, B", "v_mbcnt_hi_u32_b32 A, C, A"}};
  // Accesses by an index, in a run or scattered. @ is the address's pair: the index's, or another.
  for (const char* index : {"v_add3_u32 (P, v40, -3, 0", "v_and_b32 (P, 63, A"})
    for (const char pair : {'P', 'Q'}) {
      Form form{index, "v_ashrrev_i32 )P, 31, (P", "v_lshlrev_b64 @, 2, P"};
      if (is_rdna)
        form.insert(form.end(), {"v_add_co_u32 (@, M, s42, (@", "v_add_co_ci_u32 )@, M, s43, )@, M",
                                 "s_mov_b# M, 0"});
      else
        form.emplace_back("v_lshl_add_u64 @, s[42:43], 0, @");
      form.insert(form.end(), {pair == 'Q' ? "v_mov_b32 )P, 1" : "v_mov_b32 C, 1",
                               "global_load_dword B, @, off offset:12", "v_fma_f32 B, B, C, A",
                               "global_store_dword @, B, off offset:2400", "v_mov_b32 (@, B",
                               "v_mov_b32 )@, 0"});
      for (std::string& line : form) std::ranges::replace(line, '@', pair);
      forms.push_back(form);
    }
  if (is_rdna) {
    forms.push_back(
        {"v_dual_max_f32 v0, v1, v1 :: v_dual_max_f32 v1, v2, v2", "v_max_f32 A, v0, v1"});
  } else {
    forms.push_back({"v_ashrrev_i32 )P, 31, (P", "v_lshl_add_u64 Q, P, 3, S"});
    forms.push_back({"v_mov_b32 (Q, (S", "v_mov_b32 )Q, )S", "v_ashrrev_i32 )P, 31, (P",
                     "v_lshl_add_u64 P, P, 2, Q", "v_mov_b32 (Q, A"});
    forms.push_back(
        {"v_lshlrev_b64 P, 2, P", "v_lshl_add_u64 Q, S, 0, P", "v_lshl_add_u64 P, Q, 0, P"});
  }
  return forms;
}

class Programs {
 public:
  explicit Programs(u32 lane_count)
      : is_wide_(lane_count == kMaxLanes), forms_(forms_for(!is_wide_)) {}

  u32 below(u64 count) { return static_cast<u32>(random_() % count); }

  // With `taints`, some registers start undefined.
  std::string next(bool taints) {
    std::string code;
    if (taints) code = spelled({"v_mov_b32 A, v50", "s_mov_b32 )S, s60"}).at(below(2));
    code += block(0);
    // What is overwritten here was dead, but for the lanes outside EXEC.
    for (u32 i = 0; i < kRegisters; ++i)
      if (below(2) == 0) code += fmt::format("v_mov_b32 v{0}, {0}\n s_mov_b32 s{0}, {0}\n", i);
    code += spelled({"s_mov_b# X, -1"})[0] + "s_cmp_eq_u32 0, 0\n v_lshlrev_b32 v41, 5, v40\n";
    return code +
           "global_store_dwordx4 v41, v[0:3], s[42:43] offset:256\n"
           "global_store_dwordx4 v41, v[4:7], s[42:43] offset:272\n";
  }

 private:
  std::string block(u32 depth) {
    std::string code;
    for (u32 left = 1 + below(4); left != 0; --left)
      code += depth < 2 && below(4) == 0 ? control(depth) : interleaved();
    return code;
  }

  // An `if` on a lane mask, or a loop of two rounds.
  std::string control(u32 depth) {
    const u32 label = labels_++, kept = 10 + 2 * depth;
    const std::string saved = mask(kept);
    if (below(3) == 0)
      return fmt::format(
          "s_mov_b32 s{1}, 2\n l{0}:\n{2} s_lshr_b32 s{1}, s{1}, 1\n s_cbranch_scc1 l{0}\n", label,
          kept, block(depth + 1));
    const Form lines = spelled({"s_and_saveexec_b# " + saved + ", M", "s_or_b# X, X, " + saved});
    return fmt::format("{1} s_cbranch_execz l{0}\n{2} l{0}: {3}", label, lines[0], block(depth + 1),
                       lines[1]);
  }

  std::string interleaved() {
    std::array both{spelled(forms_[below(forms_.size())]), spelled(forms_[below(forms_.size())])};
    std::string code;
    while (!both[0].empty() || !both[1].empty())
      if (Form& lines = both[below(4) == 0 ? 1 : 0]; !lines.empty()) {
        code += lines.front();
        lines.erase(lines.begin());
      }
    return code;
  }

  [[nodiscard]] std::string mask(u32 first) const {
    return is_wide_ ? fmt::format("s[{}:{}]", first, first + 1) : fmt::format("s{}", first);
  }

  Form spelled(Form form) {
    std::array<u32, 26> numbers;
    for (u32& number : numbers) number = below(kRegisters);
    for (std::string& line : form) {
      std::string text;
      for (std::size_t i = 0; i < line.size(); ++i) {
        const bool is_part = line[i] == '(' || line[i] == ')';
        const u32 part = line[i] == ')' ? 1 : 0;
        const char letter = line[is_part ? ++i : i];
        if (letter < 'A' || letter > 'Z') {
          text += letter != '#' ? std::string(1, letter) : is_wide_ ? "64" : "32";
          continue;
        }
        const u32 number = numbers.at(static_cast<u32>(letter - 'A')), even = number & ~1U;
        const char file = letter == 'S' ? 's' : 'v';
        if (letter == 'X')
          text += is_wide_ ? "exec" : "exec_lo";
        else if (letter == 'M' || letter == 'N')
          text += mask(is_wide_ ? even : number);
        else if (letter <= 'C' || is_part)
          text += fmt::format("{}{}", file, is_part ? even + part : number);
        else
          text += fmt::format("{}[{}:{}]", file, even, even + 1);
      }
      line = text + "\n";
    }
    return form;
  }

  std::mt19937_64 random_{1};
  bool is_wide_;
  std::vector<Form> forms_;
  u32 labels_ = 0;
};

// All that a pass must leave as it is.
struct Outcome {
  Registers registers;
  std::vector<u32> memory, undefined;
  std::vector<std::pair<u64, LaneMask>> strays;
  std::vector<bool> marked;
  std::vector<std::pair<std::string, LaneMask>> uses;

  bool operator==(const Outcome&) const = default;
};

Outcome outcome_of(std::string_view target, const Registers& in, const std::string& code,
                   bool tracks, Passes passes) {
  Rig rig(target);
  Recorder recorder({.definedness = true, .inactive_lanes = true, .invalid_floats = true});
  rig.observers.assign(tracks ? 1 : 0, &recorder);
  rig.in = in;
  rig.passes = passes;
  Outcome outcome{rig.run(code)};
  outcome.memory.assign(rig.buffer().begin(), rig.buffer().end());
  for (const StrayAccess& stray : recorder.strays)
    outcome.strays.emplace_back(stray.address, stray.lanes);
  for (u32 dword = 64; tracks && dword < 64 + kRegisters * rig.lane_count(); ++dword) {
    outcome.undefined.push_back(undefined_in(buffer_of(rig), dword));
    const auto& floats = buffer_of(rig).shadow->made_floats();
    outcome.marked.push_back(floats.any() && floats.at(4 * dword + 3));
  }
  for (const Recorder::Use& use : recorder.uses) outcome.uses.emplace_back(use.mnemonic, use.lanes);
  return outcome;
}

}  // namespace

TEST_CASE("no pass changes a result, an undefined bit or a mark") {
  constexpr std::array<Passes, 7> kWithoutOne{{{.fusing = false},
                                               {.dead_results = false},
                                               {.idioms = false},
                                               {.alike_lanes = false},
                                               {.sequences = false},
                                               {.indexing = false},
                                               {.direct_accesses = false}}};
  constexpr std::array<u32, 6> kAwkward{0, ~0U, 0x80000000, 0x7f800001, kInfinity, 0x7f000000};
  for (const char* target : {"gfx942", "gfx1100"}) {
    Programs programs(Rig(target).lane_count());
    for (u32 round = 0; round < 150; ++round) {
      const auto value = [&](u32) {
        return programs.below(round % 2 == 0 ? 1000 : 30) == 0
                   ? kAwkward[programs.below(kAwkward.size())]
                   : programs.below(u64{1} << 32) & 0xbfffffff;
      };
      Registers in{.exec = round % 5 == 0 ? 0x0f0f'ffff'00ff'fff0 : ~u64{0}};
      for (u32 i = 0; i < kRegisters; ++i) {
        in.v[i] = lanes_of(value);
        in.s[i] = value(0);
      }
      const bool tracks = round % 3 != 0;
      const std::string code = programs.next(round % 3 == 2);
      CAPTURE(target, round, code);
      const Outcome plain = outcome_of(target, in, code, tracks, kNoPasses);
      REQUIRE((outcome_of(target, in, code, tracks, {}) == plain));
      REQUIRE(
          (outcome_of(target, in, code, tracks, kWithoutOne[round % kWithoutOne.size()]) == plain));
    }
  }
}

TEST_CASE("a dead high word does not make an undefined one matter") {
  const std::string product = "v_mad_u64_u32 v[8:9], s[0:1], v0, v1, v[50:51]\n";
  const std::string overwrite = "v_mov_b32 v9, 0\n s_mov_b64 s[0:1], 0\n";
  CHECK(undefined_in_v8("gfx942", "v_mov_b32 v50, 1\n" + product + overwrite) == 0);
  CHECK(undefined_in_v8("gfx942", product + overwrite) == ~0U);
  CHECK(undefined_in_v8("gfx942", "v_mov_b32 v50, 1\n" + product + "v_mov_b32 v8, v9") == ~0U);
}

TEST_CASE("a temporary is not read after a step that may give up") {
  // The product meets a NaN, so its plain steps run. They put s0 where the part of v1 was.
  const auto [first, last, expected] = GENERATE(table<std::string, std::string, u32>(
      {{"v_or_b32_sdwa v50, v1, v2 src0_sel:BYTE_1", "v_mov_b32 v8, v50", 0x1056},
       {"v_xor_b32_sdwa v50, v1, v2 src0_sel:WORD_1", "v_sub_u32 v8, v50, v2", 0x234 - 0x1000U},
       {"v_sub_u32_dpp v50, v1, v2 row_ror:1 bound_ctrl:1", "v_mov_b32 v8, v50", 0x1234'4678}}));
  Rig rig;
  rig.in.v[1].fill(0x1234'5678);
  rig.in.v[2].fill(0x1000);
  rig.in.v[3].fill(0x7fc0'0000);
  rig.in.s[0] = 0x4000'0000;
  CAPTURE(first);
  CHECK(rig.run(first + "\n v_mul_f32 v4, s0, v3\n" + last).v[8][5] == expected);
}

TEST_CASE("a register stays live where M0 or a computed jump may lead to it") {
  Rig rig;
  rig.in.v[0].fill(0x10000);
  const std::string product = "v_mad_u64_u32 v[50:51], s[60:61], v0, v0, 0\n";
  CHECK(rig.run(product + "s_mov_b32 s0, 1\n s_set_gpr_idx_on s0, gpr_idx(SRC0)\n"
                          "v_mov_b32 v8, v50\n s_set_gpr_idx_off")
            .v[8][0] == 1);
  CHECK(rig.run(product + "s_getpc_b64 s[0:1]\n here: s_add_u32 s0, s0, there - here\n"
                          "s_setpc_b64 s[0:1]\n there: v_mov_b32 v8, v51")
            .v[8][0] == 1);
}

TEST_CASE("a computed jump to an access finds the address in its registers") {
  Rig rig;
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  const Registers out = rig.run(R"(
      s_mov_b32 s2, 1
      v_mov_b32 v0, v40
      v_ashrrev_i32 v1, 31, v0
      v_lshl_add_u64 v[0:1], v[0:1], 2, s[42:43]
    access:
      global_load_dword v8, v[0:1], off
      v_lshl_add_u32 v0, v8, 2, 4
      v_mov_b32 v1, 0
      v_lshl_add_u64 v[0:1], v[0:1], 0, s[42:43]
      s_sub_u32 s2, s2, 1
      s_cbranch_scc1 done
      s_getpc_b64 s[0:1]
    here:
      s_sub_u32 s0, s0, here - access
      s_setpc_b64 s[0:1]
    done:)");
  CHECK(out.v[8] == lanes_of([](u32 lane) { return lane + 1; }));
}

TEST_CASE("an index outlasts the tracked steps of its stretch") {
  // The sum of v50 is undefined, so the stretch runs tracked. Its shift overwrites the index.
  Rig rig;
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  const Registers out = rig.run(R"(
      v_add_u32 v51, v50, v50
      v_add_u32 v0, -8, v40
      v_ashrrev_i32 v1, 31, v0
      v_lshlrev_b64 v[0:1], 2, v[0:1]
      v_lshl_add_u64 v[2:3], s[42:43], 0, v[0:1]
      global_load_dword v8, v[2:3], off offset:32
      v_mov_b64 v[0:1], 0
      v_mov_b64 v[2:3], 0)");
  CHECK(out.v[8] == lanes_of([](u32 lane) { return lane; }));
  CHECK(recorder.uses.empty());
}

TEST_CASE("a barrier's signal may be put off until its wait") {
  const std::string code = R"(
      v_lshlrev_b32 v1, 2, v40
      v_xor_b32 v2, 0x100, v1
      s_mov_b32 s0, 2
    again:
      v_add_nc_u32 v8, v8, v40
      ds_store_b32 v1, v8
      s_barrier_signal -1
      v_mul_lo_u32 v9, v8, 3
      s_barrier_wait -1
      ds_load_b32 v8, v2
      s_barrier_signal -1
      s_sub_co_u32 s0, s0, 1
      v_add_nc_u32 v8, v8, v9
      s_barrier_wait -1
      s_cbranch_scc0 again)";
  for (const bool joins : {false, true}) {
    Rig rig("gfx1201");
    rig.launch.workgroup_size = rig.launch.work_items = {128};
    rig.passes.whole_barriers = joins;
    const Registers out = rig.run(code);
    for (u32 lane = 0; lane < 32; ++lane) {
      u32 own = 0, other = 0;
      for (u32 round = 0; round < 3; ++round) {
        const u32 mine = own + lane, theirs = other + lane + 64;
        own = 3 * mine + theirs;
        other = 3 * theirs + mine;
      }
      CHECK(out.v[8][lane] == own);
    }
  }
}

TEST_CASE("an undefined lane mask is reported where it is written to EXEC") {
  Rig rig;
  Recorder recorder({.definedness = true});
  rig.observers = {&recorder};
  rig.run("v_cmp_eq_u32 exec, 0, v50\n s_cbranch_execz 0");
  REQUIRE(recorder.uses.size() == 1);
  CHECK(recorder.uses[0].mnemonic == "v_cmp_eq_u32");
}

}  // namespace wavecheck::wave
