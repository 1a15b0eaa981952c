#include "model/wave/translate/idioms.hpp"

#include <algorithm>
#include <bitset>
#include <optional>
#include <utility>

#include "model/wave/translate/integer_idioms.hpp"

namespace wavecheck::wave {
namespace {

// How far the instruction scheduler of a compiler is taken to move the parts of an idiom apart.
constexpr std::size_t kWindow = 32;

// Gives what stands for `reader` once `maker` is gone, if there is such a step.
using Merge = std::optional<TypedStep>(const TypedStep& maker, const TypedStep& reader);

// Its result, or the lane mask of a comparison.
StepOperand made_by(const TypedStep& step) {
  return step.result.dwords != 0 ? step.result : step.flags;
}

// For example, the last step of an instruction with SDWA or DPP does.
bool reads_temporary(const TypedStep& step) {
  return std::ranges::any_of(step.sources, [](StepOperand source) {
    return source.dwords != 0 && !source.is_register() && !source.is_constant();
  });
}

// A step that gives up writes temporaries that it does not name, so none lasts past another step.
bool may_move_past(const TypedStep& moved, const TypedStep& other) {
  return !other.is_watched() && !other.changes_exec() && !other.writes_source_of(moved) &&
         !other.writes(made_by(moved)) && !reads_temporary(moved);
}

// Whether the operand, as it was before that step, is read after it.
bool outlives(const Stretch& stretch, std::size_t index, StepOperand operand) {
  for (u32 i = 0; i < operand.dwords; ++i)
    if (!stretch.steps[index].writes(operand.dword(i)) &&
        stretch.is_read_after(index, operand.dword(i)))
      return true;
  return false;
}

// If the reader gives up, it needs the maker's result after all. That goes to a spare row, since
// later steps may now count on the register's old value.
void keep_for_unfused(const TypedStep& maker, const TypedStep& reader) {
  for (u32 i = 0; reader.unfused != nullptr && i < reader.sources.size(); ++i) {
    if (reader.sources[i] != maker.result) continue;
    Step& filler = reader.unfused->fillers.emplace_back(maker.plain);
    filler.dst = reader.unfused->step.src[i] = static_cast<Row>(kProbeRows + i);
    filler.masked = false;
  }
}

// Removes a step, if each reader of its result can do its work.
void fold_into_readers(Stretch& stretch, std::size_t index, Merge merge) {
  std::vector<TypedStep>& steps = stretch.steps;
  const TypedStep& maker = steps[index];
  const StepOperand made = made_by(maker);
  std::vector<std::pair<std::size_t, TypedStep>> merged;
  for (std::size_t i = index + 1; i < std::min(steps.size(), index + kWindow); ++i) {
    if (steps[i].reads(made)) {
      const std::optional<TypedStep> both = merge(maker, steps[i]);
      if (!both || steps[i].is_observed || steps[i].is_watched()) return;
      merged.emplace_back(i, *both);
      if (!outlives(stretch, i, made)) {
        for (const auto& [reader, step] : merged)
          keep_for_unfused(maker, std::exchange(steps[reader], step));
        steps[index] = {};
        return;
      }
    }
    if (!may_move_past(maker, steps[i])) return;
  }
}

// The operand whose dwords these are, if there is one.
std::optional<StepOperand> pair_of(StepOperand low, StepOperand high) {
  const bool follows = low.is_constant() ? high == StepOperand::of_constant(low.constant >> 31)
                                         : high == low.dword(1) && !high.is_constant();
  if (!follows) return std::nullopt;
  low.dwords = 2;
  return low;
}

std::optional<TypedStep> as_wide_sum(const TypedStep& low, const TypedStep& high) {
  if (high.op != Op::add_carry_in || high.sources[2] != low.flags || high.is_observed ||
      high.result != low.result.dword(1) || low.writes(high.sources[0]) ||
      low.writes(high.sources[1]))
    return std::nullopt;
  for (const std::size_t first : {0U, 1U}) {
    const auto a = pair_of(low.sources[0], high.sources[first]);
    const auto b = pair_of(low.sources[1], high.sources[1 - first]);
    if (!a || !b) continue;
    TypedStep sum = high.rewritten(Op::add_pair, {*a, *b});
    sum.result = StepOperand::in_rows(low.result.first, 2);
    sum.flags = {};
    return sum;
  }
  return std::nullopt;
}

// Before gfx940 and on RDNA, a 64-bit sum is two instructions and a carry.
void join_carry_chain(Stretch& stretch, std::size_t index) {
  std::vector<TypedStep>& steps = stretch.steps;
  const TypedStep& low = steps[index];
  for (std::size_t i = index + 1; i < std::min(steps.size(), index + kWindow); ++i) {
    if (steps[i].reads(low.flags)) {
      const std::optional<TypedStep> sum = as_wide_sum(low, steps[i]);
      if (!sum || outlives(stretch, i, low.flags) || stretch.is_read_after(i, steps[i].flags))
        return;
      steps[i] = *sum;
      steps[index] = {};
      return;
    }
    if (!may_move_past(low, steps[i]) || steps[i].reads(low.result) || steps[i].writes(low.flags))
      return;
  }
}

// A 64-bit shift, a sum, or both: (value << scale) + base.
struct Address {
  StepOperand scale, base;
};

// The step as such an address, if it is one of this value, and its base does not overlap `apart`.
std::optional<Address> address_from(const TypedStep& step, StepOperand value, StepOperand apart) {
  const auto [a, b, c, none] = step.sources;
  std::optional<Address> address;
  if (step.op == Op::scale_pair && a == value) address = {b, StepOperand::of_constant(0, 2)};
  if (step.op == Op::scale_add_pair && a == value) address = {b, c};
  if (step.op == Op::add_pair && (a == value || b == value))
    address = {StepOperand::of_constant(0), a == value ? b : a};
  return address && !address->base.overlaps(apart) ? address : std::nullopt;
}

std::optional<TypedStep> with_scale(const TypedStep& shift, const TypedStep& reader) {
  const std::optional<Address> sum = address_from(reader, shift.result, shift.result);
  if (!sum || reader.op != Op::add_pair) return std::nullopt;
  return reader.rewritten(Op::scale_add_pair, {shift.sources[0], shift.sources[1], sum->base});
}

bool extends_sign(const TypedStep& step) {
  return step.op == Op::shift_right_signed && step.sources[0] == StepOperand::of_constant(31) &&
         step.sources[1].is_rows() && step.result == step.sources[1].dword(1);
}

std::optional<TypedStep> with_signed_index(const TypedStep& extension, const TypedStep& reader) {
  const StepOperand index = extension.sources[1];
  const std::optional<Address> address =
      address_from(reader, StepOperand::in_rows(index.first, 2), extension.result);
  if (!address) return std::nullopt;
  return reader.rewritten(Op::index_pair, {index, address->scale, address->base});
}

// These give up on any NaN, so it makes no difference to them whether it was quiet.
std::optional<TypedStep> without_quietening(const TypedStep& quietening, const TypedStep& reader) {
  if (reader.op != Op::min_float && reader.op != Op::max_float && reader.op != Op::min3_float &&
      reader.op != Op::max3_float)
    return std::nullopt;
  TypedStep merged = reader;
  std::ranges::replace(merged.sources, quietening.result, quietening.sources[0]);
  return merged;
}

std::optional<TypedStep> in_place_of_copy(const TypedStep& maker, const TypedStep& copy) {
  if (copy.op != Op::copy || !maker.is_fused() || maker.is_observed || maker.unfused != nullptr ||
      maker.result != copy.sources[0] || maker.flags != StepOperand{})
    return std::nullopt;
  TypedStep moved = maker;
  moved.result = copy.result;
  return moved;
}

// The last step before `index` that writes the operand, if it is near.
std::optional<std::size_t> maker_of(const Stretch& stretch, std::size_t index,
                                    StepOperand operand) {
  for (std::size_t i = index; i-- > index - std::min(index, kWindow);)
    if (stretch.steps[i].writes(operand)) return i;
  return std::nullopt;
}

// Before RDNA an instruction may read few SGPRs, so compilers copy some bases into VGPRs.
void take_base_from_slots(Stretch& stretch, std::size_t index) {
  std::vector<TypedStep>& steps = stretch.steps;
  const auto copy_into = [&](StepOperand row) -> std::optional<std::size_t> {
    const std::optional<std::size_t> at = maker_of(stretch, index, row);
    const bool is_usable =
        at && steps[*at].op == Op::copy && !steps[*at].is_observed &&
        steps[*at].sources[0].is_uniform() &&
        std::all_of(&steps[*at + 1], &steps[index],
                    [&](const TypedStep& between) { return may_move_past(steps[*at], between); });
    return is_usable ? at : std::nullopt;
  };
  StepOperand& base = steps[index].sources[2];
  if (!base.is_rows() || !base.is_register()) return;
  const auto low = copy_into(base.dword(0)), high = copy_into(base.dword(1));
  if (!low || !high) return;
  const std::optional<StepOperand> slots = pair_of(steps[*low].sources[0], steps[*high].sources[0]);
  if (!slots) return;
  base = *slots;
  for (const std::size_t copy : {*low, *high})
    if (!stretch.is_read_after(copy, steps[copy].result)) steps[copy] = {};
}

}  // namespace

void drop_dead_results(Stretch& stretch) {
  // From the last, since a step that loses a result may lose a source too.
  for (std::size_t i = stretch.steps.size(); i-- > 0;) {
    TypedStep& step = stretch.steps[i];
    if (step.is_observed) continue;
    const bool can_lose_flags =
        step.is_wide_product() || step.op == Op::add_carry_out || step.op >= Op::scalar_move;
    if (!can_lose_flags || stretch.is_read_after(i, step.flags)) continue;

    if (step.is_wide_product() && !stretch.is_read_after(i, step.result.dword(1))) {
      step.op = Op::multiply_add;
      step.result = step.result.dword(0);
      step.sources[2] = step.sources[2].dword(0);
    } else if (step.op == Op::multiply_add_pair_carry_out) {
      step.op = Op::multiply_add_pair;
    } else if (step.op == Op::add_carry_out) {
      step.op = Op::add;
    }
    if (step.op != Op::multiply_add_signed_pair_carry_out) step.flags = {};
  }
}

void combine_idioms(Stretch& stretch) {
  // From the last, so that each step finds its readers as they will be.
  for (std::size_t i = stretch.steps.size(); i-- > 0;) {
    const TypedStep& step = stretch.steps[i];
    if (step.is_observed || !step.result.is_register()) continue;
    if (step.op == Op::add_carry_out)
      join_carry_chain(stretch, i);
    else if (step.op == Op::scale_pair)
      fold_into_readers(stretch, i, with_scale);
    else if (extends_sign(step))
      fold_into_readers(stretch, i, with_signed_index);
    else if (step.op == Op::quieten && step.sources[0].is_rows() && step.sources[0].is_register())
      fold_into_readers(stretch, i, without_quietening);
    else if (may_begin_integer_idiom(step.op))
      fold_into_readers(stretch, i, with_integer_work);
  }
  // These look at what the first round has made.
  for (std::size_t i = stretch.steps.size(); i-- > 0;) {
    const TypedStep& step = stretch.steps[i];
    if (step.is_observed) continue;
    if (step.op == Op::at_least_unsigned) {
      fold_into_readers(stretch, i, with_comparison);
    } else if (step.op == Op::index_pair) {
      take_base_from_slots(stretch, i);
    } else if (step.op == Op::copy && step.sources[0].is_rows()) {
      if (const auto maker = maker_of(stretch, i, step.sources[0]))
        fold_into_readers(stretch, *maker, in_place_of_copy);
    }
  }
  std::erase_if(stretch.steps, [](const TypedStep& step) { return step.plain.run == nullptr; });
}

void find_alike_lanes(Stretch& stretch) {
  std::bitset<kRows> alike;
  for (TypedStep& step : stretch.steps) {
    // A lane mask lies in slots too, but differs from lane to lane.
    const bool takes_mask = step.op == Op::select || step.op == Op::subtract_if ||
                            step.op == Op::add_carry_in || step.op == Op::division_fma;
    step.has_alike_lanes =
        step.is_fused() && !step.is_observed && !takes_mask &&
        std::ranges::all_of(step.sources, [&](StepOperand source) {
          return !source.is_rows() || (source.dwords == 1 && alike[source.first]);
        });
    for (const StepOperand result : step.results())
      for (u32 i = 0; result.is_rows() && i < result.dwords; ++i)
        alike[result.first + i] = step.has_alike_lanes;
  }
}

}  // namespace wavecheck::wave
