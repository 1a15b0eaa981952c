// Runs one matrix instruction from its assembly, on operands that are placed element by element.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "model/layout/matrix/matrix.hpp"
#include "properties/wave/rig.hpp"

namespace wavecheck::test {

using layout::Operand;
using layout::Placement;
// A sparse instruction needs no C: that lies as D does.
using Placements = std::map<Operand, std::vector<Placement>>;

// Where model/layout puts the operands.
Placements placements_of(const layout::MatrixInstruction& instruction);

class Execution {
 public:
  // Registers hold arbitrary bits wherever no element is put.
  Execution(const Target& target, layout::MatrixInstruction instruction, Placements placements);

  void fill(Operand operand, const std::function<u64(const Placement&)>& code_at);
  // The instruction's index key is added to the modifiers.
  void run(const std::string& modifiers = "");
  // Of each placement of D.
  [[nodiscard]] std::vector<u64> results();

  // Runs it on small whole numbers, which no arithmetic rounds, and on random indices. Returns how
  // many elements of D are not what the definition of the product gives.
  int wrong_elements(std::mt19937_64& random, const std::string& modifiers = "");

  wave::Rig rig;

 private:
  const Target& target_;
  layout::MatrixInstruction instruction_;
  Placements placements_;
};

}  // namespace wavecheck::test
