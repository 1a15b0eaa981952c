#include "model/wave/translate/accesses.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "model/wave/access/short_paths/locating_step.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/wave_values.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kWindow = 48;  // instructions from the end of a stretch to the last use of an address

StepOperand operand_of(const RegisterRange& range) {
  return range.file == isa::Operand::Kind::scalar
             ? StepOperand::in_slots(range.first, range.count)
             : StepOperand::in_rows(row_of(range.file, range.first), range.count);
}

bool any_overlaps(std::span<const RegisterRange> ranges, StepOperand operand) {
  return std::ranges::any_of(ranges, [&](const RegisterRange& range) {
    return range.count != 0 && operand_of(range).overlaps(operand);
  });
}

bool reads(const Reached& reached, StepOperand operand) {
  if (!reached.shortcut) return any_overlaps(reached.decoded->operation.reads, operand);
  return std::ranges::any_of(*reached.shortcut,
                             [&](const TypedStep& step) { return step.reads(operand); });
}

bool writes(const Reached& reached, StepOperand operand) {
  if (!reached.shortcut) return any_overlaps(reached.decoded->operation.writes, operand);
  return std::ranges::any_of(*reached.shortcut,
                             [&](const TypedStep& step) { return step.writes(operand); });
}

// Whether it is a load or a store that reads these rows as its address, and for nothing else.
bool is_addressed_by(const Reached& reached, StepOperand address) {
  using enum MemoryEffect::Role;
  const Operation& operation = reached.decoded->operation;
  const MemoryEffect::Role role = operation.effects.memory.role;
  return (role == load || role == store) && !reached.roles.empty() &&
         reached.roles[0].op == Op::locate_global &&
         has_address_in(reached.steps[0], address.first) &&
         !any_overlaps(operation.effects.stored, address) &&
         std::ranges::all_of(operation.reads, [&](const RegisterRange& range) {
           return operand_of(range) == address || !operand_of(range).overlaps(address);
         });
}

// What a step of Op::index_pair computes: rows = base + (index << scale).
struct Address {
  StepOperand rows, index, base;
  u16 scale;
};

struct Uses {
  std::vector<Reached*> accesses;
  bool index_lasts = true;  // until the last of them
};

// The accesses from `reached` on that use the address. There is no result if anything else reads
// it, or if it, its base or EXEC changes before the last of them.
std::optional<Uses> uses_of(const Address& address, Reached* reached) {
  Uses uses;
  for (u32 count = 0; reached != nullptr && count < kWindow;
       ++count, reached = reached->following) {
    if (reached->target || writes(*reached, StepOperand::in_slots(kExec, 2)) ||
        !(reached->shortcut || is_plain_access(reached->decoded->operation.effects)))
      break;
    if (reads(*reached, address.rows)) {
      if (!is_addressed_by(*reached, address.rows)) break;
      uses.accesses.push_back(reached);
      const LiveRegisters kept = reached->use.outliving(reached->live_after);
      if (!kept.has(address.rows.dword(0)) && !kept.has(address.rows.dword(1))) return uses;
    }
    if (writes(*reached, address.rows) || writes(*reached, address.base)) break;
    uses.index_lasts &= !writes(*reached, address.index);
  }
  return std::nullopt;
}

// Whether the rest of the stretch can do without the address, and leaves its base and EXEC alone.
bool may_leave_out(const Address& address, std::span<const TypedStep> rest) {
  return std::ranges::none_of(rest, [&](const TypedStep& step) {
    return step.reads(address.rows) || step.writes(address.rows) || step.writes(address.base) ||
           step.changes_exec() || step.is_watched();
  });
}

// Its sources are the address and the base, and its constant is the scale.
const Step* recover_index(Wave& wave, const Step* step) {
  const u32* const address = wave.row(step->src[0]);
  const auto base = wave.scalar<u64>(step->src[1]);
  for_each_lane(wave.exec(), [&](u32 lane) {
    const u64 offset = (address[lane] | u64{address[kMaxLanes + lane]} << 32) - base;
    wave.row(step->dst)[lane] = static_cast<u32>(offset >> step->constant[0]);
  });
  return step + 1;
}

}  // namespace

std::bitset<kSlots> flags_written_by(const Stretch& stretch) {
  std::bitset<kSlots> slots;
  for (const TypedStep& step : stretch.steps)
    for (u32 i = 0; step.flags.is_uniform() && i < step.flags.dwords; ++i)
      slots.set(step.flags.first + i);
  return slots;
}

std::vector<Step> access_by_index(Stretch& stretch, const std::bitset<kSlots>& flags,
                                  Reached& following, Variant variant) {
  std::vector<Step> recoveries;
  std::vector<StepOperand> taken;  // by steps that are gone
  // From the last, since an index may last only because a later address no longer overwrites it.
  for (std::size_t i = stretch.steps.size(); i-- > 0;) {
    TypedStep& step = stretch.steps[i];
    if (step.op != Op::index_pair || step.is_observed) continue;
    const auto [index, scale, base, none] = step.sources;
    const Address address{step.result, index, base, static_cast<u16>(scale.constant)};
    const std::span rest = std::span(stretch.steps).subspan(i + 1);
    if (!base.is_uniform() || !base.is_register() || flags[base.first] || flags[base.first + 1U] ||
        !index.is_register() || !may_leave_out(address, rest) ||
        std::ranges::any_of(taken, [&](StepOperand each) { return each.overlaps(address.rows); }))
      continue;
    const std::optional<Uses> uses = uses_of(address, &following);
    if (!uses) continue;

    // An index that would not last is copied to where the address would be.
    const bool lasts =
        uses->index_lasts && !index.overlaps(address.rows.dword(1)) &&
        std::ranges::none_of(rest, [&](const TypedStep& later) { return later.writes(index); });
    const StepOperand kept = lasts ? index : address.rows.dword(0);
    for (Reached* access : uses->accesses)
      locate_by_index(access->steps[0], {base.first, kept.first, address.scale}, variant);
    for (Reached* each = &following; each != uses->accesses.back()->following;
         each = each->following)
      each->is_sealed = true;
    recoveries.push_back({.run = recover_index,
                          .dst = kept.first,
                          .src = {address.rows.first, base.first},
                          .constant = {address.scale},
                          .operation = step.plain.operation});
    taken.insert(taken.end(), {address.rows, kept});
    if (kept == index)
      stretch.steps.erase(stretch.steps.begin() + static_cast<std::ptrdiff_t>(i));
    else
      step = {.plain = step.plain, .op = Op::copy, .sources = {index}, .result = kept};
  }
  return recoveries;
}

void access_directly(Reached& reached, Variant variant) {
  if (variant.needs.definedness) return;  // a load's tracker comes after it
  for (std::size_t i = 0; i + 1 < reached.roles.size(); ++i) {
    const Op first = reached.roles[i].op, second = reached.roles[i + 1].op;
    if ((first == Op::locate_global || first == Op::locate_lds) &&
        (second == Op::load_dwords || second == Op::store_dwords))
      move_while_locating(reached.steps[i], first, reached.steps[i + 1], variant);
  }
}

}  // namespace wavecheck::wave
