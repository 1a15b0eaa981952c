#include "model/wave/matrix/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "model/target/unsupported.hpp"

namespace wavecheck::wave::matrix {
namespace {

using layout::MatrixInstruction;
using layout::Placement;

constexpr std::array kSelectableFormats{number::kFp8, number::kBf8, number::kFp6, number::kBf6,
                                        number::kFp4};

// For each value of blgp: the group of 16 lanes that is read in place of each group of B.
constexpr u32 kLaneGroupPatterns[8][4] = {{0, 1, 2, 3}, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0},
                                          {0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3}};

u32 to_u32(int value) { return static_cast<u32>(value); }

u32 word_of(const Placement& at) { return to_u32(at.reg) * kMaxLanes + to_u32(at.lane); }

void check_modifiers(const MatrixInstruction& op, const MatrixModifiers& modifiers) {
  const auto at_most = [&](const char* name, u32 value, u32 limit) {
    if (value > limit)
      throw Unsupported(op.mnemonic + " with " + name + ":" + std::to_string(value) +
                        "; the most that is defined here is " + std::to_string(limit));
  };
  const bool f64 = op.a == number::kFp64;
  const bool cdna2 = op.generation == Generation::cdna2;
  if (op.selects_formats) {
    at_most("cbsz", modifiers.cbsz, kSelectableFormats.size() - 1);
    at_most("abid", modifiers.abid, 0);
    at_most("blgp", modifiers.blgp, kSelectableFormats.size() - 1);
  } else {
    const bool has_patterns = !f64 && (cdna2 || op.blocks > 1 || op.a == number::kFp32);
    at_most("cbsz", modifiers.cbsz, f64 ? 0 : to_u32(std::countr_zero(to_u32(op.blocks))));
    at_most("abid", modifiers.abid, (1U << modifiers.cbsz) - 1);
    at_most("blgp", modifiers.blgp, has_patterns ? 7 : 0);
  }
  at_most("neg", modifiers.neg, f64 && !cdna2 ? 7 : 0);
  at_most("A's scale byte", modifiers.scale_byte_a, op.scale_block != 0 ? 3 : 0);
  at_most("B's scale byte", modifiers.scale_byte_b, op.scale_block != 0 ? 3 : 0);
}

Operand plan_operand(const MatrixInstruction& op, layout::Operand which, u32 scale_byte) {
  const bool is_a = which == layout::Operand::a;
  const number::Format& format = is_a ? op.a : op.b;
  const u32 side = to_u32(is_a ? op.m : op.n);
  Operand operand{
      .format = format,
      .bits = to_u32(format.bits - format.ignored_bits),
      .largest_finite = static_cast<u32>(number::largest_code(format) >> format.ignored_bits),
      .depth = to_u32(op.k)};
  operand.runs.resize(operand.run_of(side * to_u32(op.blocks), 0));
  if (op.scale_block != 0) operand.scale_runs.resize(operand.runs.size());

  for (const Placement& at : layout::fragment(op, which).placements()) {
    const u32 line = to_u32(at.block) * side + to_u32(is_a ? at.row : at.column);
    const u32 k = to_u32(is_a ? at.column : at.row);
    if (line % kRunLanes != 0) continue;
    const u32 run = operand.run_of(line, k);
    operand.runs[run] = {word_of(at), to_u32(at.bit_offset + format.ignored_bits)};
    if (op.scale_block != 0)
      operand.scale_runs[run] = {line + side * (k / to_u32(op.scale_block)), 8 * scale_byte};
  }
  return operand;
}

void apply_lane_group_pattern(Operand& b, u32 blgp) {
  for (Run& run : b.runs) {
    const u32 lane = run.word % kMaxLanes;
    run.word += kLaneGroupPatterns[blgp][lane / kRunLanes] * kRunLanes - lane;
  }
}

// Each group of 2^cbsz blocks takes A from its block number abid.
std::vector<Strip> plan_strips(const MatrixInstruction& op, const layout::Fragment& d,
                               const Operand& a, u32 cbsz, u32 abid) {
  const u32 lanes = std::min(to_u32(op.n), kRunLanes);
  std::vector<Strip> strips;
  for (const Placement& at : d.placements()) {
    if (to_u32(at.column) % lanes != 0) continue;
    const u32 first_lane = to_u32(at.lane) % kRunLanes;
    const u32 a_block = (to_u32(at.block) >> cbsz << cbsz) + abid;
    const u32 a_line = a_block * to_u32(op.m) + to_u32(at.row);
    strips.push_back({.word = word_of(at) - first_lane,
                      .a_line = a_line,
                      .b_line = to_u32(at.block * op.n + at.column) - first_lane,
                      .first_lane = first_lane,
                      .lanes = lanes,
                      .a_element = a.run_of(a_line, 0) * kRunLanes + a_line % kRunLanes});
  }
  std::ranges::sort(strips, {},
                    [](const Strip& strip) { return std::pair(strip.b_line, strip.word); });
  return strips;
}

}  // namespace

Plan make_plan(const MatrixInstruction& instruction, const MatrixModifiers& modifiers) {
  check_modifiers(instruction, modifiers);
  const bool selects = instruction.selects_formats;
  const MatrixInstruction op = selects
                                   ? with_formats(instruction, kSelectableFormats[modifiers.cbsz],
                                                  kSelectableFormats[modifiers.blgp])
                                   : instruction;
  const layout::Fragment d = layout::fragment(op, layout::Operand::d);
  Plan plan{.a = plan_operand(op, layout::Operand::a, modifiers.scale_byte_a),
            .b = plan_operand(op, layout::Operand::b, modifiers.scale_byte_b),
            .c_negated = (modifiers.neg & 4) != 0,
            .result = op.d,
            .result_words = to_u32(d.registers()) * kMaxLanes};
  plan.strips = plan_strips(op, d, plan.a, selects ? 0 : modifiers.cbsz, modifiers.abid);
  plan.a.negated = (modifiers.neg & 1) != 0;
  plan.b.negated = (modifiers.neg & 2) != 0;
  if (!selects) apply_lane_group_pattern(plan.b, modifiers.blgp);
  return plan;
}

}  // namespace wavecheck::wave::matrix
