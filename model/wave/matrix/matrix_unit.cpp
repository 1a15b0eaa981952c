#include "model/wave/matrix/matrix_unit.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "model/wave/matrix/elementwise.hpp"
#include "model/wave/matrix/numerics.hpp"

namespace wavecheck::wave {
namespace {

// D is built aside and copied last, as it may overlap the sources.
class PlannedUnit final : public MatrixUnit {
 public:
  PlannedUnit(const layout::MatrixInstruction& instruction, const MatrixModifiers& modifiers,
              CpuLevel level)
      : arithmetic_(matrix::arithmetic_of(instruction)),
        kernel_(arithmetic_.kernel[level]),
        plan_(matrix::make_plan(instruction, modifiers)),
        fidelity_(matrix::matrix_fidelity(instruction, modifiers)) {}

  void multiply(const MatrixRegisters& registers) const override {
    alignas(64) u32 result[matrix::kMaxResultWords];
    if (!kernel_(plan_, registers, result))
      multiply_plainly(plan_, arithmetic_.model, registers, matrix::Elements::nan_in_result,
                       result);
    std::copy_n(result, plan_.result_words, registers.d);
  }

  void propagate_undefined(const MatrixRegisters& shadows) const override {
    u32 result[matrix::kMaxResultWords];
    find_undefined(plan_, shadows, result);
    std::copy_n(result, plan_.result_words, shadows.d);
  }

  [[nodiscard]] u32 accumulator_bits() const override {
    return static_cast<u32>(plan_.result.bits);
  }
  [[nodiscard]] bool integer() const override { return plan_.result.is_integer(); }
  [[nodiscard]] Fidelity fidelity() const override { return fidelity_; }

 private:
  const matrix::Arithmetic& arithmetic_;
  matrix::Kernel* kernel_;
  matrix::Plan plan_;
  Fidelity fidelity_;
};

}  // namespace

std::shared_ptr<const MatrixUnit> MatrixUnit::make(const Target& target, std::string_view mnemonic,
                                                   const MatrixModifiers& modifiers,
                                                   CpuLevel level) {
  const layout::MatrixInstruction* instruction = layout::find_matrix_instruction(target, mnemonic);
  if (instruction == nullptr) return nullptr;

  using Key = std::tuple<const layout::MatrixInstruction*, MatrixModifiers, CpuLevel>;
  static std::mutex mutex;
  static std::map<Key, std::shared_ptr<const MatrixUnit>> units;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const MatrixUnit>& unit = units[{instruction, modifiers, level}];
  if (!unit) unit = std::make_shared<PlannedUnit>(*instruction, modifiers, level);
  return unit;
}

std::vector<std::string> MatrixUnit::mnemonics(const Target& target) {
  std::vector<std::string> names;
  for (const layout::MatrixInstruction& instruction : layout::matrix_instructions(target))
    names.push_back(instruction.mnemonic);
  return names;
}

}  // namespace wavecheck::wave
