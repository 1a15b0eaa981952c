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

bool is_wmma(const MatrixInstruction& op) { return !op.cores.is_mfma(); }

// The sources whose bits of neg (or neg_lo) and of neg_hi have a meaning.
std::pair<u32, u32> negatable_sources(const MatrixInstruction& op) {
  if (!is_wmma(op)) return {op.a == number::kFp64 && op.cores.negates_f64 ? 7 : 0, 0};
  if (op.d.is_integer()) return {3, 0};
  const u32 c = op.sparse ? 0 : 4;  // a sparse instruction has its index in C's place
  return {op.a.bits >= 16 ? 3 | c : c, op.a.bits == 16 ? 3 | c : c};
}

void check_modifiers(const MatrixInstruction& op, const MatrixModifiers& modifiers) {
  const auto at_most = [&](const char* name, u32 value, u32 limit) {
    if (value > limit)
      throw Unsupported(op.mnemonic + " with " + name + ":" + std::to_string(value) +
                        "; the most that is defined here is " + std::to_string(limit));
  };
  const bool f64 = op.a == number::kFp64;
  const bool wmma = is_wmma(op);
  if (op.selects_formats) {
    at_most("cbsz", modifiers.cbsz, kSelectableFormats.size() - 1);
    at_most("abid", modifiers.abid, 0);
    at_most("blgp", modifiers.blgp, kSelectableFormats.size() - 1);
  } else {
    const bool has_patterns =
        !f64 && !wmma && (op.cores.blgp_on_any_shape || op.blocks > 1 || op.a == number::kFp32);
    at_most("cbsz", modifiers.cbsz, f64 ? 0 : to_u32(std::countr_zero(to_u32(op.blocks))));
    at_most("abid", modifiers.abid, (1U << modifiers.cbsz) - 1);
    at_most("blgp", modifiers.blgp, has_patterns ? 7 : 0);
  }
  const auto [negatable, negatable_high] = negatable_sources(op);
  if (((modifiers.neg & ~negatable) | (modifiers.neg_hi & ~negatable_high)) != 0)
    throw Unsupported(op.mnemonic + " with a negation that is not defined for that source");
  at_most("index_key", modifiers.index_key, op.sparse ? to_u32(op.index_keys() - 1) : 0);
  at_most("clamp", modifiers.clamp, wmma && op.d.is_integer());
  at_most("op_sel", modifiers.high_half, op.has_copies() && op.d.bits == 16);

  const bool scaled = op.scale_block != 0;
  for (const auto& [scale, side] :
       {std::pair(modifiers.scale_a, op.m), {modifiers.scale_b, op.n}}) {
    at_most("a scale's place", scale.select, !scaled ? 0 : wmma ? to_u32(32 / side - 1) : 3);
    at_most("a scale's format", scale.format, scaled && wmma ? kScaleFormats.size() - 1 : 0);
  }
}

// The formats that the modifiers choose.
MatrixInstruction with_chosen_formats(MatrixInstruction op, const MatrixModifiers& modifiers) {
  if (op.selects_formats)
    return with_formats(op, kSelectableFormats[modifiers.cbsz], kSelectableFormats[modifiers.blgp]);
  if (is_wmma(op) && op.d.is_integer()) {
    const number::Format& unsigned_format = op.a.bits == 8 ? number::kUint8 : number::kUint4;
    if ((modifiers.neg & 1) == 0) op.a = unsigned_format;
    if ((modifiers.neg & 2) == 0) op.b = unsigned_format;
  }
  return op;
}

// The sign bits of a pair of registers.
u64 sign_bits(const number::Format& format) {
  if (format.bits == 16) return 0x8000'8000'8000'8000;
  return format.bits == 32 ? 0x8000'0000'8000'0000 : u64{1} << 63;
}

// Of 16-bit inputs, neg_lo negates the even k and neg_hi the odd.
SignChange input_signs(const number::Format& format, bool neg, bool neg_hi) {
  if (format.is_integer()) return {};
  const u64 odd = format.bits == 16 ? 0x8000'0000'8000'0000 : 0;
  return {.flipped = (neg ? sign_bits(format) & ~odd : 0) | (neg_hi ? odd : 0)};
}

// On RDNA 3 each 16 lanes have their own A and B, and make their own part of D from them.
u32 first_line_of_copy(const MatrixInstruction& op, const Placement& at) {
  return op.has_copies() ? to_u32(at.lane) / kRunLanes * kRunLanes : 0;
}

Run scale_run(const MatrixInstruction& op, const ScaleModifiers& scale, u32 line, u32 k) {
  const u32 block = scale.uniform ? 0 : k / to_u32(op.scale_block);
  if (!is_wmma(op)) return {line + to_u32(op.m) * block, 8 * scale.select};
  return {block / 4 * kMaxLanes + line + kRunLanes * scale.select, block % 4 * 8};
}

Operand plan_operand(const MatrixInstruction& op, layout::Operand which,
                     const MatrixModifiers& modifiers) {
  const bool is_a = which == layout::Operand::a;
  const ScaleModifiers& scale = is_a ? modifiers.scale_a : modifiers.scale_b;
  const u32 side = to_u32(is_a ? op.m : op.n);
  const layout::Fragment fragment = layout::fragment(op, which);
  const std::vector<Placement> placements = fragment.placements();
  const u32 source_bit = is_a ? 1 : 2;

  Operand operand = operand_of(fragment.format, to_u32(is_a ? op.products() : op.k));
  operand.registers = to_u32(fragment.registers());
  // SparseRows negates the elements of B as it chooses them.
  if (is_a || !op.sparse)
    operand.signs = input_signs(fragment.format, (modifiers.neg & source_bit) != 0,
                                (modifiers.neg_hi & source_bit) != 0);
  operand.runs.resize(placements.size() / kRunLanes);
  if (op.scale_block != 0) {
    operand.scale_runs.resize(operand.runs.size());
    for (u32 code = 0; code < 256; ++code)
      operand.scale_values.push_back(number::decode(kScaleFormats[scale.format], code));
  }

  for (const Placement& at : placements) {
    const u32 line =
        first_line_of_copy(op, at) + to_u32(at.block) * side + to_u32(is_a ? at.row : at.column);
    const u32 k = to_u32(is_a ? at.column : at.row);
    if (line % kRunLanes != 0) continue;
    const u32 run = operand.run_of(line, k);
    operand.runs[run] = {word_of(at), to_u32(at.bit_offset + fragment.format.ignored_bits)};
    if (op.scale_block != 0) operand.scale_runs[run] = scale_run(op, scale, line, k);
  }
  return operand;
}

Packing packing_of(const MatrixInstruction& op, layout::Operand which, bool high) {
  using enum Packing::Place;
  const layout::Fragment fragment = layout::fragment(op, which);
  Packing packing{fragment.format, whole, to_u32(fragment.registers())};
  if (fragment.format.bits == 16)
    packing.place = fragment.slot_bits == 16 ? both_halves : high ? high_half : low_half;
  return packing;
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
    const u32 copy = first_line_of_copy(op, at);
    const u32 a_line = copy + a_block * to_u32(op.m) + to_u32(at.row);
    strips.push_back({.word = word_of(at) - first_lane,
                      .a_line = a_line,
                      .b_line = copy + to_u32(at.block * op.n + at.column) - first_lane,
                      .first_lane = first_lane,
                      .lanes = lanes,
                      .a_element = a.run_of(a_line, 0) * kRunLanes + a_line % kRunLanes});
  }
  std::ranges::sort(strips, {},
                    [](const Strip& strip) { return std::pair(strip.b_line, strip.word); });
  return strips;
}

bool is_simple(const MatrixInstruction& op, const Plan& plan) {
  return op.blocks == 1 && op.m == op.n && !op.sparse && plan.c.format == number::kFp32 &&
         plan.d.format == number::kFp32 && !plan.a.signs && !plan.b.signs && !plan.c_signs;
}

std::vector<u32> plan_quads(const MatrixInstruction& op, const Plan& plan) {
  std::vector<u32> words(to_u32(op.m) / kQuadRows);
  for (const Strip& strip : plan.strips)
    if (strip.b_line == 0 && strip.a_line % kQuadRows == 0)
      words[strip.a_line / kQuadRows] = strip.word;
  return words;
}

}  // namespace

Operand operand_of(const number::Format& format, u32 depth) {
  return {.format = format,
          .bits = to_u32(format.bits - format.ignored_bits),
          .largest_finite = static_cast<u32>(number::largest_code(format) >> format.ignored_bits),
          .depth = depth};
}

Plan make_plan(const MatrixInstruction& instruction, const MatrixModifiers& modifiers) {
  check_modifiers(instruction, modifiers);
  MatrixInstruction op = with_chosen_formats(instruction, modifiers);
  Plan plan{.a = plan_operand(op, layout::Operand::a, modifiers),
            .b = plan_operand(op, layout::Operand::b, modifiers),
            .c = packing_of(op, layout::Operand::c, modifiers.high_half),
            .d = packing_of(op, layout::Operand::d, modifiers.high_half),
            .c_signs = {.cleared = (modifiers.neg_hi & 4) != 0 ? sign_bits(op.c) : 0,
                        .flipped = (modifiers.neg & 4) != 0 ? sign_bits(op.c) : 0},
            .lanes = to_u32(op.wave_size)};

  if (op.d.bits == 16) op.d = number::kFp32;
  const layout::Fragment accumulators = layout::fragment(op, layout::Operand::d);
  plan.result = op.d;
  plan.result_rows = to_u32(accumulators.registers());
  plan.strips = plan_strips(op, accumulators, plan.a, op.selects_formats ? 0 : modifiers.cbsz,
                            modifiers.abid);
  if (!op.selects_formats) apply_lane_group_pattern(plan.b, modifiers.blgp);
  plan.is_simple = is_simple(op, plan);
  if (plan.is_simple && !is_wmma(op)) plan.quad_words = plan_quads(op, plan);
  return plan;
}

}  // namespace wavecheck::wave::matrix
