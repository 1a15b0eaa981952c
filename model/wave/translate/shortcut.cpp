#include "model/wave/translate/shortcut.hpp"

#include <algorithm>
#include <bit>

#include "model/wave/lowering/fused_forms.hpp"
#include "model/wave/state/chain.hpp"

namespace wavecheck::wave {
namespace {

using Kind = Role::Kind;

constexpr i32 kLargestFloat = 0x7f7f'ffff;  // as bits; the next is infinity

// One of an instruction's steps.
struct Part {
  Step step;
  Role role;
  std::size_t position;  // among the tracked steps
  u32 uniform = 0;       // the sources that fusing has turned from rows into slots
  bool fused = false;
  bool dropped = false;

  [[nodiscard]] bool reads(Row first, u32 count) const {
    for (u32 i = 0; !dropped && role.reads_rows() && i < role.sources.size(); ++i)
      if ((uniform >> i & 1) == 0 && overlaps(step.src[i], role.sources[i], first, count))
        return true;
    return false;
  }
  [[nodiscard]] bool writes(Row first, u32 count) const {
    return !role.writes_slots() &&
           (overlaps(step.dst, role.result, first, count) ||
            (role.carries && step.carry >= first && step.carry < first + count));
  }

  static bool overlaps(Row row, Type type, Row first, u32 count) {
    return type != Type::none && row < first + count && first < row + dwords_of(type);
  }
};

bool any_reads(std::span<const Part> parts, Row first, u32 count) {
  return std::ranges::any_of(parts, [&](const Part& part) { return part.reads(first, count); });
}

bool is_temporary(Row row) { return row < kVgprRows; }

// The step among `earlier` that has filled these rows from slots which still hold the value.
const Part* filler_of(std::span<const Part> earlier, Row row, Type type) {
  for (auto part = earlier.rbegin(); part != earlier.rend() && is_temporary(row); ++part) {
    if (part->role.writes_slots()) break;
    if (!part->writes(row, dwords_of(type))) continue;
    const bool fills = part->role.kind == (type == Type::flag ? Kind::expand : Kind::broadcast) &&
                       part->step.dst == row && dwords_of(part->role.result) == dwords_of(type);
    return fills ? &*part : nullptr;
  }
  return nullptr;
}

bool fits_constant(const Part& filler) {
  const u64 constant = filler.step.constant[0];
  return dwords_of(filler.role.sources[0]) == 1 ||
         constant == static_cast<u64>(static_cast<i32>(constant));
}

class Fuser {
 public:
  Fuser(Lowered& lowered, CpuLevel level, u32 lane_count)
      : lowered_(lowered), level_(level), lane_count_(lane_count) {
    parts_.reserve(lowered.steps.size());
    for (std::size_t i = 0; i < lowered.steps.size(); ++i)
      if (lowered.roles[i].kind != Kind::tracks)
        parts_.push_back({lowered.steps[i], lowered.roles[i], i});
  }

  std::vector<Step> fuse() && {
    // From the last, so that a step's fillers are as they were, and its readers as they will be.
    for (std::size_t i = parts_.size(); level_ != CpuLevel::baseline && i-- > 0;) {
      Part& part = parts_[i];
      if (part.role.kind == Kind::lanes)
        fuse_function(i);
      else if (!part.role.writes_slots())
        drop_or_fuse_filler(i);
    }
    std::vector<Step> steps;
    steps.reserve(parts_.size());
    for (Part& part : parts_) {
      if (part.role.watched != nullptr && !part.fused) {
        part.step.data = keep_unfused(part);
        part.step.run = kChained<run_watched>;
      }
      if (!part.dropped) steps.push_back(part.step);
    }
    return steps;
  }

 private:
  [[nodiscard]] Step::Run* form_of(const Role& role, u32 uniform) const {
    if (role.fused == nullptr) return nullptr;
    const auto& sizes = level_ == CpuLevel::avx2 ? role.fused->avx2 : role.fused->avx512;
    return sizes[lane_count_ / kMaxLanes][uniform];
  }

  [[nodiscard]] std::span<const Part> after(std::size_t index) const {
    return std::span(parts_).subspan(index + 1);
  }

  void drop_or_fuse_filler(std::size_t index) {
    Part& part = parts_[index];
    part.dropped = is_temporary(part.step.dst) &&
                   !any_reads(after(index), part.step.dst, dwords_of(part.role.result));
    Step::Run* const run = form_of(part.role, 1);
    if (run == nullptr || !fits_constant(part)) return;
    part.step.run = run;
    part.step.constant = std::bit_cast<decltype(Step::constant)>(
        FusedConstants{static_cast<i32>(part.step.constant[0])});
  }

  // The step that turns the flag or carry of this one into a lane mask, if nothing else needs it.
  Part* packer_of(std::size_t index) {
    const Part& part = parts_[index];
    const Row flags = part.role.carries ? part.step.carry : part.step.dst;
    if (index + 1 == parts_.size()) return nullptr;
    Part& next = parts_[index + 1];
    const bool packs = next.role.kind == Kind::pack && next.step.src[0] == flags;
    return packs && !any_reads(after(index + 1), flags, 1) ? &next : nullptr;
  }

  void fuse_function(std::size_t index) {
    Part& part = parts_[index];
    const Role& role = part.role;
    if (role.fused == nullptr) return;
    const bool gives_mask = role.carries || role.result == Type::flag;
    Part* const packer = gives_mask ? packer_of(index) : nullptr;
    if (gives_mask && packer == nullptr) return;

    std::array<const Part*, FusedForms::kMostSources> fillers{};
    u32 uniform = 0;
    for (u32 i = 0; i < fillers.size() && role.sources[i] != Type::none; ++i) {
      const Part* filler =
          filler_of(std::span(parts_).first(index), part.step.src[i], role.sources[i]);
      if (filler != nullptr && fits_constant(*filler)) fillers[i] = filler;
      if (fillers[i] != nullptr || part.step.src[i] == kZeroRow) uniform |= 1U << i;
    }
    if (form_of(role, uniform) == nullptr) uniform &= uniform - 1;
    if (form_of(role, uniform) == nullptr) return;

    Step fused = part.step;
    FusedConstants constants{};
    for (u32 i = 0; i < fillers.size(); ++i) {
      if ((uniform >> i & 1) == 0) continue;
      fused.src[i] = fillers[i] != nullptr ? fillers[i]->step.src[0] : kZeroSlots;
      if (fillers[i] != nullptr) constants[i] = static_cast<i32>(fillers[i]->step.constant[0]);
    }
    constants.back() = role.watched != nullptr ? kLargestFloat : kLargestFloat + 1;
    fused.run = form_of(role, uniform);
    fused.constant = std::bit_cast<decltype(fused.constant)>(constants);
    if (role.fused->doubts) fused.data = keep_unfused(part);
    if (packer != nullptr) {
      fused.carry = packer->step.dst;
      fused.inverted = packer->step.inverted;
      packer->dropped = true;
    }
    part.step = fused;
    part.uniform = uniform;
    part.fused = true;
  }

  const Unfused* keep_unfused(const Part& part) {
    auto unfused =
        std::make_shared<Unfused>(Unfused{.step = part.step, .watched = part.role.watched});
    for (std::size_t i = 0; i < part.position; ++i) {
      const Kind kind = lowered_.roles[i].kind;
      if ((kind == Kind::broadcast || kind == Kind::expand) && is_temporary(lowered_.steps[i].dst))
        unfused->fillers.push_back(lowered_.steps[i]);
    }
    if (part.role.watched != nullptr) {
      unfused->position = part.position - 1;
      lowered_.watched.push_back(unfused.get());
      if (part.reads(part.step.dst, dwords_of(part.role.result))) {
        unfused->step.dst = kStagingRows;
        unfused->step.masked = false;
      }
    }
    lowered_.payloads.push_back(unfused);
    return unfused.get();
  }

  Lowered& lowered_;
  CpuLevel level_;
  u32 lane_count_;
  std::vector<Part> parts_;
};

}  // namespace

bool only_computes(const Lowered& lowered) {
  bool exec_changed = false;
  for (std::size_t i = 0; i < lowered.steps.size(); ++i) {
    const Role& role = lowered.roles[i];
    if (role.kind == Kind::tracks) continue;
    if (role.kind == Kind::other || (exec_changed && role.kind != Kind::scalar)) return false;
    exec_changed |= role.writes_exec(lowered.steps[i]);
  }
  return lowered.falls_through && !lowered.next_mode;
}

std::vector<Step> shortcut_of(Lowered& lowered, CpuLevel level, u32 lane_count) {
  if (lowered.single_step) return {*lowered.single_step};
  return Fuser(lowered, level, lane_count).fuse();
}

}  // namespace wavecheck::wave
