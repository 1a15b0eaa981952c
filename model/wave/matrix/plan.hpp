// What one instruction with one set of modifiers reads and writes, worked out once.
//
// A "line" is a row of A or a column of B, counted through all blocks or copies. Every layout keeps
// 16 consecutive lines in 16 consecutive lanes, and so operands are read in runs of 16 lanes.
#pragma once

#include <array>
#include <vector>

#include "model/layout/matrix/matrix.hpp"
#include "model/number/format.hpp"
#include "model/wave/matrix/matrix_unit.hpp"

namespace wavecheck::wave::matrix {

constexpr u32 kRunLanes = 16;
constexpr u32 kNarrowStrip = 4;
constexpr u32 kMaxOperandRuns = 256;  // of A or of B
constexpr u32 kMaxResultWords = 32 * kMaxLanes;
constexpr u32 kMaxStrips = kMaxResultWords / kRunLanes;
constexpr std::size_t kQuadRows = 4;
constexpr std::size_t kMostLines = 32;  // of A or of B, in a plan with quads

// By ScaleModifiers::format.
inline constexpr std::array kScaleFormats{number::kE8m0, number::kE5m3, number::kFp8};

// The same element of 16 lines: its lowest bit is bit `shift` of words [word, word + 16).
struct Run {
  u32 word, shift;
};

// What the sign modifiers do to the bits of each pair of registers.
struct SignChange {
  u64 cleared = 0, flipped = 0;

  explicit operator bool() const { return (cleared | flipped) != 0; }
};

struct Operand {
  number::Format format;
  u32 bits;            // of an element, less those that the format ignores
  u32 largest_finite;  // of those bits
  u32 depth;           // K, or half of it in a sparse A
  u32 registers = 0;
  SignChange signs;
  std::vector<Run> runs;             // at run_of(line, k)
  std::vector<Run> scale_runs;       // alike; empty without block scales
  std::vector<double> scale_values;  // of each byte

  [[nodiscard]] u32 run_of(u32 line, u32 k) const { return line / kRunLanes * depth + k; }
};

// The elements of D in one run that share a row of A. Lane l of the run is word `word + l` of C and
// D, and takes line `b_line + l` of B. It has all lanes, or kNarrowStrip of them in a 4x4 shape.
struct Strip {
  u32 word;
  u32 a_line, b_line;
  u32 first_lane, lanes;
  u32 a_element;  // of k = 0, counting the lanes of all runs of A
};

// How the registers of C or D hold the accumulators, which have 32 or 64 bits each.
struct Packing {
  enum class Place { whole, low_half, high_half, both_halves };

  number::Format format;
  Place place;
  u32 registers;
};

struct Plan {
  Operand a, b;
  Packing c, d;
  SignChange c_signs;
  number::Format result;      // of an accumulator; the high half of 64 bits is in the next register
  u32 result_rows, lanes;     // of all accumulators
  std::vector<Strip> strips;  // by b_line; equally many share each

  bool is_simple;  // one dense, square product into f32, with no sign modifier
  // The first word of each "quad" of a simple MFMA: four rows of C and D in consecutive registers,
  // with their columns in consecutive lanes.
  std::vector<u32> quad_words;

  [[nodiscard]] std::size_t lines() const { return kQuadRows * quad_words.size(); }
};

// Where in the rows of its operand an element lies.
inline u32 word_of(const layout::Placement& at) {
  return static_cast<u32>(at.reg) * kMaxLanes + static_cast<u32>(at.lane);
}

// An operand without its runs.
Operand operand_of(const number::Format& format, u32 depth);

// Throws Unsupported for modifiers that AMD does not define for the instruction.
Plan make_plan(const layout::MatrixInstruction& instruction, const MatrixModifiers& modifiers);

}  // namespace wavecheck::wave::matrix
