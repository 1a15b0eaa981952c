// The matrix instructions, D = A * B + C, and where their operands' elements lie.
//
//   const MatrixInstruction* mfma = find_matrix_instruction(target, "v_mfma_f32_32x32x8_f16");
//   for (const Placement& at : fragment(*mfma, Operand::a).placements())
//     a[at.block][at.row][at.column] = bits(first_register + at.reg, at.lane, at.bit_offset);
//
// A sparse instruction (SMFMAC, SWMMAC) stores two of each four elements in a row of A. A 2-bit
// index gives the place of each within its four, and D is also the accumulator:
//
//   D[m][n] += sum over j of A[m][j] * B[4 * (j / 2) + index[m][j]][n]
//
// So the row (0 7 0 8  5 6 0 0) has A = (7 8 5 6) and index = (1 3 0 1).
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/layout/tile/distribution.hpp"
#include "model/number/format.hpp"
#include "model/target/target.hpp"

namespace wavecheck::layout {

struct MatrixInstruction {
  std::string mnemonic;  // as LLVM 22 prints it for the target
  Generation generation;
  int wave_size;
  int m, n, k;  // k counts the zeros that a sparse A leaves out
  int blocks;   // independent products in one instruction
  // "fp8" and "bf8" are resolved to the target's kind. iu8 and iu4 are listed as signed.
  number::Format a, b, c, d;
  bool selects_formats = false;  // f8f6f4: modifiers choose A's and B's; listed as fp8
  int scale_block = 0;           // how many k share a scale; 0 if there are no scales
  MatrixCores cores{};           // that run it
  bool has_both_wave_sizes = false;
  bool sparse = false;
  int index_key = 0;  // which set of indices in the index register counts

  // How many products an element of D sums, which is the number of columns that A stores.
  [[nodiscard]] int products() const { return sparse ? k / 2 : k; }
  // How many sets of indices the index register has room for.
  [[nodiscard]] int index_keys() const;

  // Each 16 lanes hold their own copy of A and B, and a 16-bit C or D has a register to itself.
  [[nodiscard]] bool has_copies() const {
    return cores.fragments == MatrixCores::Fragments::wmma_copied;
  }
};

std::span<const MatrixInstruction> matrix_instructions(const Target& target);  // the dense ones
std::span<const MatrixInstruction> sparse_matrix_instructions(const Target& target);

// Null if the target has no matrix instruction of that name, dense or sparse.
const MatrixInstruction* find_matrix_instruction(const Target& target, std::string_view mnemonic);

// An f8f6f4 instruction with the formats that its modifiers select.
MatrixInstruction with_formats(MatrixInstruction instruction, const number::Format& a,
                               const number::Format& b);

// The instruction in a wave of another size, which RDNA allows.
MatrixInstruction with_wave_size(MatrixInstruction instruction, int wave_size);

// A sparse instruction that reads another set of indices, as by `abid` or `index_key`.
MatrixInstruction with_index_key(MatrixInstruction instruction, int key);

// Only a sparse instruction has an index.
enum class Operand { a, b, c, d, index };

// Row and column are (m, k) for A, (k, n) for B and (m, n) for C and D; a sparse A and its index
// have (m, j). Registers count from the operand's first; a 64-bit element, and some 6-bit ones, go
// on into the next register.
struct Placement {
  int block, row, column;
  int reg, lane, bit_offset;
  auto operator<=>(const Placement&) const = default;
};

struct Fragment {
  Operand operand;
  // The axes are Composable Kernel's: (m, k), (n, k) and (m, n), after one for the block if there
  // are several. Threads are lanes.
  Distribution distribution;
  number::Format format;
  int slot_bits;  // from one slot to the next; RDNA 3 gives a 16-bit result a whole register
  std::string_view caveat;  // where no table from AMD covers this layout, or sources disagree
  int first_bit = 0;        // of slot 0; an index key moves it

  int registers() const;
  Placement placement(Holder holder) const;
  std::vector<Placement> placements() const;  // by lane, then by slot; copies included
  std::vector<Placement> locate(int block, int row, int column) const;
};

// Builds the fragment, in some microseconds: keep it rather than ask once per execution.
Fragment fragment(const MatrixInstruction& instruction, Operand operand);

}  // namespace wavecheck::layout
