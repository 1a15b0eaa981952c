#include "model/wave/translate/shortcut.hpp"

#include <algorithm>

#include "model/wave/state/chain.hpp"
#include "model/wave/translate/simplify.hpp"

namespace wavecheck::wave {
namespace {

using Kind = Role::Kind;

// One of an instruction's steps.
struct Part {
  enum class Fate : u8 {
    runs,
    absorbed,  // the steps that read its result compute it themselves
    appended,  // to the step before it
  };

  TypedStep step;
  const Role* role;
  std::size_t position;  // among the tracked steps
  Fate fate = Fate::runs;
};

bool fits_constant(u64 constant, Type type) {
  return dwords_of(type) == 1 || constant == static_cast<u64>(static_cast<i32>(constant));
}

bool is_filler(const Role& role) {
  return role.kind == Kind::broadcast || role.kind == Kind::expand;
}

bool compares_floats_or_selects(const Role& role) {
  if (role.result == Type::flag) return is_float(role.sources[0]);
  return role.sources[2] == Type::flag && !role.carries;
}

TypedStep typed(const Step& step, const Role& role) {
  const auto operand = [](bool in_rows, u32 first, Type type) {
    if (type == Type::none) return StepOperand{};
    return in_rows ? StepOperand::in_rows(first, dwords_of(type))
                   : StepOperand::in_slots(first, dwords_of(type));
  };
  TypedStep result{.plain = step,
                   .op = role.op,
                   .crosses_lanes = role.kind == Kind::permute,
                   .uses_nan_tests = compares_floats_or_selects(role)};
  for (std::size_t i = 0; i < role.sources.size(); ++i)
    result.sources[i] = operand(role.reads_rows(), step.src[i], role.sources[i]);
  if (is_filler(role)) result.sources[0].constant = static_cast<i32>(step.constant[0]);
  result.result = operand(!role.writes_slots(), step.dst, role.result);
  if (role.carries) result.flags = operand(!role.writes_slots(), step.carry, Type::flag);
  if (role.kind == Kind::narrow) result.exec = StepOperand::in_slots(kExec, 2);
  return result;
}

TypedStep typed_single_step(const Lowered& lowered) {
  TypedStep step{.plain = *lowered.single_step, .op = lowered.single_op};
  for (std::size_t i = 0; i < lowered.reads.size(); ++i)
    step.sources.at(i) = StepOperand::in_slots(lowered.reads[i].first, lowered.reads[i].count);
  for (const RegisterRange& range : lowered.writes) {
    StepOperand& place = range.first == kScc    ? step.flags
                         : range.first == kExec ? step.exec
                                                : step.result;
    place = StepOperand::in_slots(range.first, range.count);
  }
  return step;
}

// A step, and then the packing of its carry.
using StepAndPacker = std::array<Step, 3>;

const Step* run_step_and_packer(Wave& wave, const Step* step) {
  run_steps(wave, step->payload<StepAndPacker>().data());
  return step + 1;
}

class Fuser {
 public:
  Fuser(Lowered& lowered, const FusedTable* table) : lowered_(lowered), table_(table) {
    parts_.reserve(lowered.steps.size());
    for (std::size_t i = 0; i < lowered.steps.size(); ++i)
      if (const Role& role = lowered.roles[i]; role.kind != Kind::tracks)
        parts_.push_back({typed(lowered.steps[i], role), &role, i});
  }

  std::vector<TypedStep> fuse() && {
    // From the last, so that a step's makers are as they were, and its readers as they will be.
    for (std::size_t i = parts_.size(); i-- > 0;)
      if (parts_[i].step.is_fused() || is_filler(*parts_[i].role))
        if (table_ == nullptr || !(drop_if_absorbed(i) || append_copy(i) || fuse_part(i)))
          parts_[i].step.op = Op::other;
    hide_narrowing();

    std::vector<TypedStep> steps;
    steps.reserve(parts_.size());
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (parts_[i].fate != Part::Fate::runs) continue;
      TypedStep& step = steps.emplace_back(parts_[i].step);
      if (parts_[i].role->watched != nullptr || (step.is_fused() && (*table_)[step.op].gives_up))
        step.unfused = keep_unfused(i);
    }
    return steps;
  }

 private:
  [[nodiscard]] bool is_read_from(std::size_t index, StepOperand operand) const {
    return std::ranges::any_of(std::span(parts_).subspan(index), [&](const Part& part) {
      return part.fate == Part::Fate::runs && part.step.reads(operand);
    });
  }

  // The step that has made this temporary source, if its own sources still hold their values.
  [[nodiscard]] const Part* maker_of(std::size_t reader, StepOperand source) const {
    if (!source.is_rows() || source.is_register()) return nullptr;
    for (std::size_t i = reader; i-- > 0;) {
      const TypedStep& maker = parts_[i].step;
      if (!maker.writes(source)) continue;
      const bool is_stale = std::any_of(&parts_[i + 1], &parts_[reader], [&](const Part& between) {
        return between.step.writes_source_of(maker);
      });
      return maker.result == source && !is_stale ? &parts_[i] : nullptr;
    }
    return nullptr;
  }

  bool drop_if_absorbed(std::size_t index) {
    Part& part = parts_[index];
    const bool may_be =
        is_filler(*part.role) || part.step.op == Op::change_sign || part.step.op == Op::extract;
    if (!may_be || part.step.result.is_register() || is_read_from(index + 1, part.step.result))
      return false;
    part.fate = Part::Fate::absorbed;
    return true;
  }

  // A move from another lane goes straight to its register.
  bool append_copy(std::size_t index) {
    Part& part = parts_[index];
    if (part.step.op != Op::copy || index == 0) return false;
    TypedStep& before = parts_[index - 1].step;
    if (!before.crosses_lanes || before.result != part.step.sources[0] ||
        before.result.is_register() || is_read_from(index + 1, before.result))
      return false;
    before.result = part.step.result;
    before.plain.dst = part.step.result.first;
    part.fate = Part::Fate::appended;
    return true;
  }

  // Reads past the steps that only negate a source, or that take its half.
  Modifiers absorb_modifiers(std::size_t index, TypedStep& step) const {
    Modifiers modifiers;
    const u64 sign = absorbed_sign(step.op);
    for (std::size_t i = 0; sign != 0 && i < step.sources.size(); ++i) {
      const Part* maker = maker_of(index, step.sources[i]);
      if (maker != nullptr && maker->step.op == Op::change_sign &&
          maker->step.plain.constant == std::array<u64, 2>{0, sign}) {
        modifiers.negated |= 1U << i;
        step.sources[i] = maker->step.sources[0];
        maker = maker_of(index, step.sources[i]);
      }
      if (step.op == Op::float_from_half && maker != nullptr && maker->step.op == Op::extract &&
          maker->step.plain.constant[1] == 16) {
        modifiers.high_half = maker->step.plain.constant[0] == 0;
        step.sources[i] = maker->step.sources[0];
      }
    }
    return modifiers;
  }

  // Reads slots in place of the rows that were filled from them. False if a flag is not one such.
  bool absorb_fillers(std::size_t index, TypedStep& step) const {
    const Role& role = *parts_[index].role;
    for (std::size_t i = 0; i < step.sources.size(); ++i) {
      const bool is_flag = role.sources[i] == Type::flag;
      const Part* maker = maker_of(index, step.sources[i]);
      if (maker != nullptr && maker->role->kind == (is_flag ? Kind::expand : Kind::broadcast) &&
          fits_constant(maker->step.plain.constant[0], maker->role->sources[0]))
        step.sources[i] = maker->step.sources[0];
      else if (is_flag)
        return false;
      else if (step.sources[i] == StepOperand::in_rows(kZeroRow))
        step.sources[i] = StepOperand::of_constant(0);
    }
    return true;
  }

  // The step that turns the flag or carry of this one into a lane mask, if nothing else needs it.
  Part* packer_of(std::size_t index) {
    if (index + 1 == parts_.size()) return nullptr;
    const Part& part = parts_[index];
    const StepOperand flags = part.role->carries ? part.step.flags : part.step.result;
    Part& next = parts_[index + 1];
    const bool packs = next.role->kind == Kind::pack && next.step.sources[0] == flags;
    return packs && !is_read_from(index + 2, flags) ? &next : nullptr;
  }

  bool fuse_part(std::size_t index) {
    const Role& role = *parts_[index].role;
    TypedStep step = parts_[index].step;
    if (role.kind != Kind::lanes)
      return role.kind == Kind::broadcast && fits_constant(step.plain.constant[0], role.result);

    Part* packer = nullptr;
    if (role.carries || role.result == Type::flag) {
      packer = packer_of(index);
      if (packer == nullptr || role.watched != nullptr) return false;
      if (!role.carries) step.result = {};
      step.flags = packer->step.result;
      step.inverted = packer->step.plain.inverted;
    }
    const Modifiers modifiers = absorb_modifiers(index, step);
    if (!absorb_fillers(index, step) || !simplify(step, modifiers)) return false;
    if (role.watched != nullptr && !(*table_)[step.op].gives_up) return false;
    if (packer != nullptr) packer->fate = Part::Fate::appended;
    parts_[index].step = step;
    return true;
  }

  // DPP restores the EXEC that it has narrowed, so the passes see only writes to fewer lanes.
  void hide_narrowing() {
    const auto narrows = [](const Part& part) { return part.role->kind == Kind::narrow; };
    for (auto part = std::ranges::find_if(parts_, narrows); part != parts_.end(); ++part) {
      TypedStep& step = part->step;
      step.is_observed = true;
      step.keeps_lanes = step.result.is_rows() && step.result.is_register();
      step.exec = {};
      if (!step.changes_exec()) continue;
      step.result = {};
      step.op = Op::other;
    }
  }

  Unfused* keep_unfused(std::size_t index) {
    const Part& part = parts_[index];
    auto unfused =
        std::make_shared<Unfused>(Unfused{.step = part.step.plain, .watched = part.role->watched});
    bool overwrites_source = part.step.reads(part.step.result);
    for (const Part& earlier : std::span(parts_).first(index)) {
      if (earlier.fate != Part::Fate::absorbed) continue;
      unfused->fillers.push_back(earlier.step.plain);
      overwrites_source |= earlier.step.reads(part.step.result);
    }
    if (part.role->watched != nullptr) {
      unfused->position = part.position - 1;
      if (overwrites_source) {
        unfused->step.dst = kStagingRows;
        unfused->step.masked = false;
      }
    } else if (part.step.flags.is_uniform()) {
      const auto both = std::make_shared<const StepAndPacker>(
          StepAndPacker{part.step.plain, parts_[index + 1].step.plain, kLastStep});
      unfused->step = {.run = run_step_and_packer, .data = both.get()};
      lowered_.payloads.push_back(both);
    }
    lowered_.payloads.push_back(unfused);
    return unfused.get();
  }

  Lowered& lowered_;
  const FusedTable* table_;
  std::vector<Part> parts_;
};

}  // namespace

bool only_computes(const Lowered& lowered) {
  bool exec_changed = false, narrowed = false;
  for (std::size_t i = 0; i < lowered.steps.size(); ++i) {
    const Role& role = lowered.roles[i];
    if (role.kind == Kind::tracks) continue;
    if (role.kind == Kind::other || (exec_changed && role.kind != Kind::scalar)) return false;
    if (role.kind == Kind::narrow) narrowed = true;
    if (!role.writes_exec(lowered.steps[i])) continue;
    if (narrowed && role.kind != Kind::scalar) return false;
    exec_changed = true;
    narrowed = false;
  }
  return (lowered.falls_through || lowered.branch_target) && !lowered.next_mode && !narrowed;
}

std::vector<TypedStep> shortcut_of(Lowered& lowered, const FusedTable* table) {
  if (lowered.single_step) return {typed_single_step(lowered)};
  return Fuser(lowered, table).fuse();
}

}  // namespace wavecheck::wave
