// The register layout of each matrix operand, as a tile distribution.
#include <algorithm>
#include <array>

#include "model/layout/base/reject.hpp"
#include "model/layout/matrix/matrix.hpp"

namespace wavecheck::layout {
namespace {

using Fragments = MatrixCores::Fragments;

constexpr int kRegisterBits = 32;
constexpr number::Format kIndexFormat{"uint2", number::Kind::unsigned_integer, 2};

// Encodings below have the axes (block, i, j). For A and B, i is m or n, and j is k.
constexpr Digit kCopy{0, 0};
constexpr Digit block(std::int64_t minor) { return {1, minor}; }
constexpr Digit i(std::int64_t minor) { return {2, minor}; }
constexpr Digit j(std::int64_t minor) { return {3, minor}; }

// A, B or the index, as `rows` lines of `depth` elements. The index lies as A does, so it has the
// `bits` of A's elements.
struct Input {
  Operand operand;
  int rows, depth, bits;
};

Input input_of(const MatrixInstruction& op, Operand operand) {
  if (operand == Operand::b) return {operand, op.n, op.k, op.b.bits};
  return {operand, op.m, op.products(), op.a.bits};
}

// How many consecutive k a lane holds before the next group of lanes takes its turn.
int run_of_k(const MatrixInstruction& op, const Input& input, int groups) {
  const int whole_share = input.depth / groups;
  const int in_128_bits = input.bits < 8 ? 32 : 128 / input.bits;
  const bool is_sparse_b = op.sparse && input.operand == Operand::b;
  switch (op.cores.fragments) {
    case Fragments::wmma_split: return input.bits == 16 ? input.depth / 4 : whole_share;
    case Fragments::wmma_wide:
      // A lane's indices are consecutive, although its elements of A are not.
      if (input.operand == Operand::index) break;
      return std::min(whole_share, is_sparse_b ? 2 * in_128_bits : in_128_bits);
    case Fragments::mfma:
      if (op.selects_formats || is_sparse_b) return std::min(whole_share, in_128_bits);
      break;
    case Fragments::none:
    case Fragments::wmma_copied: break;
  }
  return whole_share;
}

Encoding input_encoding(const MatrixInstruction& op, const Input& input) {
  const int rows = input.rows, depth = input.depth;
  if (op.has_copies())
    return {{op.wave_size / rows}, {{}, {rows}, {depth}}, {{kCopy, i(0)}}, {j(0)}};
  if (op.cores.fragments == Fragments::wmma_split && op.wave_size == 64 && input.bits < 16) {
    // The upper 32 lanes take the second half of what the lower ones hold in wave32, unless that
    // is a single register of 4-bit values: then they hold nothing.
    if (depth * input.bits == 2 * kRegisterBits)
      return {{}, {{}, {rows}, {2, depth / 2}}, {{j(0), i(0)}}, {j(1)}};
    return {{}, {{}, {rows}, {2, 2, depth / 4}}, {{j(1), j(0), i(0)}}, {j(2)}};
  }
  const int side = std::min(rows, op.n);  // a 32x16 instruction is two of 16x16
  const int groups = op.wave_size / (side * op.blocks);
  const int run = run_of_k(op, input, groups);
  return {{},
          {{op.blocks}, {rows / side, side}, {depth / (groups * run), groups, run}},
          {{j(1), block(0), i(1)}},
          {i(0), j(0), j(2)}};
}

Encoding result_encoding(const MatrixInstruction& op) {
  const int groups = op.wave_size / op.n;
  switch (op.cores.fragments) {
    case Fragments::wmma_copied:
      return {{}, {{}, {op.m / groups, groups}, {op.n}}, {{i(1), j(0)}}, {i(0)}};
    case Fragments::wmma_split:
    case Fragments::wmma_wide:
      return {{},
              {{}, {op.m / 16, 2, groups / 2, 16 / groups}, {op.n}},
              {{i(2), i(1), j(0)}},
              {i(0), i(3)}};
    case Fragments::none:
    case Fragments::mfma: break;
  }
  if (op.d.bits == 64)
    return {{}, {{op.blocks}, {op.m / 4, 4}, {op.n}}, {{i(1), block(0), j(0)}}, {i(0)}};
  if (op.m == 4) return {{}, {{op.blocks}, {op.m}, {op.n}}, {{block(0), j(0)}}, {i(0)}};
  return {{},
          {{op.blocks}, {op.m / (4 * groups), groups, 4}, {op.n}},
          {{i(1), j(0)}},
          {block(0), i(0), i(2)}};
}

// Drops the digits of radix 1, and the block axis when there is one block.
Encoding simplified(const Encoding& full, bool keep_block_axis) {
  const auto radices = [&](std::int64_t major) -> const Index& {
    return major == 0 ? full.r : full.h[static_cast<std::size_t>(major - 1)];
  };
  const auto renumbered = [&](const std::vector<Digit>& digits) {
    std::vector<Digit> kept;
    for (const auto [major, minor] : digits) {
      const auto first = radices(major).begin();
      if (first[minor] > 1)
        kept.push_back(
            {major - (major > 0 && !keep_block_axis), minor - std::count(first, first + minor, 1)});
    }
    return kept;
  };
  Encoding result{full.r, full.h, {renumbered(full.p.front())}, renumbered(full.y)};
  if (!keep_block_axis) result.h.erase(result.h.begin());
  for (Index& axis : result.h) std::erase(axis, 1);
  return result;
}

std::string_view caveat(const MatrixInstruction& op, bool is_input, int bits) {
  constexpr std::string_view kOrderOfK =
      "sources disagree on the order of k; D is the same whenever A and B use the same order";
  if (op.sparse) return op.cores.fragments_doubt;
  switch (op.cores.fragments) {
    case Fragments::wmma_split:
      if (is_input && (bits == 16 || op.k == 32)) return kOrderOfK;
      break;
    case Fragments::wmma_wide:
      if (is_input &&
          (op.selects_formats ? op.scale_block == 0 && op.a.bits < 8 && op.b.bits < 8 : bits == 8))
        return kOrderOfK;
      break;
    case Fragments::none:
    case Fragments::mfma:
    case Fragments::wmma_copied: break;
  }
  return op.cores.fragments_doubt;
}

int index_bits_per_lane(const MatrixInstruction& op) {
  const Distribution indices(input_encoding(op, input_of(op, Operand::index)));
  return static_cast<int>(indices.slots()) * kIndexFormat.bits;
}

}  // namespace

int MatrixInstruction::index_keys() const {
  return sparse ? std::max(kRegisterBits / index_bits_per_lane(*this), 1) : 0;
}

Fragment fragment(const MatrixInstruction& instruction, Operand operand) {
  const bool is_index = operand == Operand::index;
  if (is_index && !instruction.sparse)
    reject("{} is dense, and so has no index", instruction.mnemonic);
  const std::array formats{instruction.a, instruction.b, instruction.c, instruction.d,
                           kIndexFormat};
  const number::Format& format = formats.at(static_cast<std::size_t>(operand));
  const bool is_input = operand != Operand::c && operand != Operand::d;
  const Encoding encoding = is_input ? input_encoding(instruction, input_of(instruction, operand))
                                     : result_encoding(instruction);
  const bool unpacked = !is_input && instruction.has_copies();
  return {operand,
          Distribution(simplified(encoding, instruction.blocks > 1)),
          format,
          unpacked ? kRegisterBits : format.bits,
          caveat(instruction, is_input, format.bits),
          is_index ? instruction.index_key * index_bits_per_lane(instruction) : 0};
}

int Fragment::registers() const {
  return (static_cast<int>(distribution.slots()) * slot_bits + kRegisterBits - 1) / kRegisterBits;
}

Placement Fragment::placement(Holder holder) const {
  Index element = distribution.element(holder);
  if (element.size() == 2) element.insert(element.begin(), 0);
  if (operand == Operand::b) std::swap(element[1], element[2]);
  const int bit = first_bit + static_cast<int>(holder.slot) * slot_bits;
  return {static_cast<int>(element[0]),    static_cast<int>(element[1]),
          static_cast<int>(element[2]),    bit / kRegisterBits,
          static_cast<int>(holder.thread), bit % kRegisterBits};
}

std::vector<Placement> Fragment::placements() const {
  std::vector<Placement> all;
  for (std::int64_t lane = 0; lane < distribution.threads(); ++lane)
    for (std::int64_t slot = 0; slot < distribution.slots(); ++slot)
      all.push_back(placement({lane, slot}));
  return all;
}

std::vector<Placement> Fragment::locate(int block, int row, int column) const {
  const bool transposed = operand == Operand::b;
  Index lengths = distribution.lengths();
  const bool has_blocks = lengths.size() == 3;
  if (!has_blocks) lengths.insert(lengths.begin(), 1);
  require_within(block, 0, lengths[0] - 1, "the block");
  require_within(row, 0, lengths[transposed ? 2 : 1] - 1, "the row");
  require_within(column, 0, lengths[transposed ? 1 : 2] - 1, "the column");

  Index element = transposed ? Index{column, row} : Index{row, column};
  if (has_blocks) element.insert(element.begin(), block);
  std::vector<Placement> copies;
  for (const Holder holder : distribution.holders(element)) copies.push_back(placement(holder));
  return copies;
}

}  // namespace wavecheck::layout
