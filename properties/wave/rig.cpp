#include "properties/wave/rig.hpp"

#include <fmt/core.h>

#include <cstring>
#include <numeric>

#include "model/wave/schedule/execution.hpp"
#include "model/wave/translate/translator.hpp"
#include "properties/wave/assembler.hpp"

namespace wavecheck::wave {
namespace {

// The kernel's argument is a Frame, and the results go to the one after it.
struct Frame {
  std::array<Lanes, 32> v;
  std::array<u32, 32> s;
  u64 vcc, exec, buffer;
  u32 scc, padding;
};
static_assert(offsetof(Frame, s) == 0x2000 && sizeof(Frame) == 0x20a0);

constexpr const char* kPrologue = R"(
  v_mov_b32 v40, v0
  s_mov_b32 s40, {workgroup}

  s_mov_b64 s[44:45], s[0:1]
  s_mov_b64 s[46:47], exec
  v_and_b32 v41, {last_lane}, v0
  v_lshlrev_b32 v41, 2, v41
  .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    global_load_dword v\n, v41, s[44:45]
    v_add_u32 v41, 256, v41
  .endr
  s_load_dwordx16 s[0:15], s[44:45], 0x2000
  s_load_dwordx16 s[16:31], s[44:45], 0x2040
  s_load_dwordx8 s[48:55], s[44:45], 0x2080
  s_mov_b64 vcc, s[48:49]
  s_and_b64 exec, exec, s[50:51]
  s_mov_b64 s[42:43], s[52:53]
  s_cmp_lg_u32 s54, 0
)";

constexpr const char* kEpilogue = R"(
  s_cselect_b32 s54, 1, 0
  s_mov_b64 s[48:49], vcc
  s_mov_b64 s[50:51], exec
  s_mov_b64 exec, s[46:47]
  v_readfirstlane_b32 s56, v40
  s_or_b32 s56, s56, s40
  s_cbranch_scc1 rig_end
  v_lshlrev_b32 v41, 2, v40
  v_add_u32 v41, 0x20a0, v41
  .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    global_store_dword v41, v\n, s[44:45]
    v_add_u32 v41, 256, v41
  .endr
  s_mov_b64 exec, 1
  .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,48,49,50,51,52,53,54
    v_mov_b32 v42, s\n
    global_store_dword v41, v42, s[44:45]
    v_add_u32 v41, 4, v41
  .endr
rig_end:
  s_endpgm
)";

u64 address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

Lanes lanes_of(const std::function<u32(u32)>& value) {
  Lanes lanes;
  for (u32 lane = 0; lane < kMaxLanes; ++lane) lanes[lane] = value(lane);
  return lanes;
}

std::vector<CpuLevel> cpu_levels_of_host() {
  std::vector<CpuLevel> levels;
  for (const CpuLevel level : {CpuLevel::baseline, CpuLevel::avx2, CpuLevel::avx512})
    if (level <= best_cpu_level()) levels.push_back(level);
  return levels;
}

Rig::Rig(const Target& target, u32 wave_size)
    : target_(target),
      buffer_(memory_.allocate(memory::MemoryKind::device, kBufferDwords * sizeof(u32), "buffer")) {
  std::vector<u32> counting(kBufferDwords);
  std::iota(counting.begin(), counting.end(), 0);
  memory_.copy(buffer_.address, address_of(counting.data()), buffer_.size);
  launch.descriptor.kernarg_pointer = launch.descriptor.workgroup_id_x = true;
  launch.descriptor.user_sgprs = 2;
  launch.work_items = launch.workgroup_size = {wave_size};
  launch.descriptor.wave32 = wave_size == 32;
  launch.lds_bytes = 4096;
  launch.scratch_bytes = 256;
  launch.kernarg_address = buffer_.address;
}

void Rig::set_pair(u32 first_sgpr, u64 value) {
  std::memcpy(&in.s.at(first_sgpr), &value, sizeof value);
}

Registers Rig::run(const std::string& code) {
  const memory::Allocation& frames =
      memory_.allocate(memory::MemoryKind::device, 2 * sizeof(Frame), "frames");
  Frame frame{in.v, in.s, in.vcc, in.exec, buffer_.address, in.scc ? 1U : 0U, 0};
  std::memset(frames.data, 0, frames.size);  // for the lanes that the wave does not have
  memory_.copy(frames.address, address_of(&frame), sizeof frame);
  launch.kernarg_address = frames.address;
  run_bare(fmt::format(kPrologue,
                       fmt::arg("workgroup", target_.ids_in_trap_temporaries() ? "ttmp9" : "s2"),
                       fmt::arg("last_lane", lane_count() - 1)) +
           code + kEpilogue);
  launch.kernarg_address = buffer_.address;
  std::memcpy(&frame, frames.data + sizeof frame, sizeof frame);
  memory_.free(frames.address);
  return {frame.v, frame.s, frame.vcc, frame.exec, frame.scc != 0};
}

void Rig::run_bare(const std::string& code) {
  constexpr u64 kCodeAddress = 0x7000'0000'1000;
  // The assembler takes gfx9's name of this instruction on all other targets.
  const std::string aliases =
      target_.generation == Generation::rdna2
          ? ".macro v_add_u32 operands:vararg\n v_add_nc_u32 \\operands\n .endm\n"
          : "";
  const std::vector<std::byte> bytes = test::assemble(target_, aliases + code, lane_count());
  Translator program(target_, kCodeAddress, bytes, 0, passes);
  launch.program = &program;
  launch.entry = kCodeAddress;
  launch.descriptor.mode = mode.bits;
  launch.observers = observers;
  Engine engine(target_, memory_, options);
  Execution execution(engine, launch);
  execution.run(pace::kToTheEnd);
  execution.finish();
  approximate_ = engine.approximate_instructions();
}

}  // namespace wavecheck::wave
