#include "model/wave/matrix/matrix_unit.hpp"

#include <map>
#include <mutex>
#include <tuple>

#include "model/wave/matrix/elementwise.hpp"
#include "model/wave/matrix/numerics.hpp"
#include "model/wave/matrix/sparse.hpp"
#include "model/wave/matrix/staging.hpp"

namespace wavecheck::wave {
namespace {

MatrixPipeline pipeline_of(const layout::MatrixInstruction& op) {
  if (op.a == number::kFp64) return MatrixPipeline::dgemm;
  return op.a == number::kFp32 && op.cores.f32_pipeline ? MatrixPipeline::sgemm
                                                        : MatrixPipeline::xdl;
}

// The plan has the formats that the modifiers choose.
u8 passes_of(const layout::MatrixInstruction& op, const matrix::Plan& plan) {
  if (!op.cores.is_mfma()) return 0;
  const MatrixPipeline pipeline = pipeline_of(op);
  if (pipeline == MatrixPipeline::dgemm) return op.m == 4 ? 4 : op.cores.f64_passes;
  const bool chose_8_bits = op.selects_formats && (plan.a.bits == 8 || plan.b.bits == 8);
  const bool fast =
      op.cores.double_rate && pipeline == MatrixPipeline::xdl && op.blocks == 1 && !chose_8_bits;
  return static_cast<u8>(op.m / (fast ? 4 : 2));
}

class PlannedUnit final : public MatrixUnit {
 public:
  PlannedUnit(const layout::MatrixInstruction& instruction, const MatrixModifiers& modifiers,
              CpuLevel level)
      : plan_(matrix::make_plan(instruction, modifiers)),
        arithmetic_(matrix::arithmetic_of(instruction, modifiers)),
        level_(level),
        facts_{.a = plan_.a.format,
               .b = plan_.b.format,
               .c = instruction.c,
               .d = instruction.d,
               .scale_a = matrix::kScaleFormats.at(modifiers.scale_a.format),
               .scale_b = matrix::kScaleFormats.at(modifiers.scale_b.format),
               .a_registers = plan_.a.registers,
               .b_registers = plan_.b.registers,
               .c_registers = plan_.c.registers,
               .keeps_half = instruction.has_copies() && instruction.d.bits == 16,
               .has_copies = instruction.has_copies(),
               .sparse = instruction.sparse,
               .pipeline = pipeline_of(instruction),
               .passes = passes_of(instruction, plan_)},
        fidelity_(matrix::matrix_fidelity(instruction, modifiers)) {
    if (instruction.sparse) sparse_.emplace(instruction, modifiers, plan_);
    if (arithmetic_.moderate != nullptr && plan_.is_simple)
      moderate_ = (*arithmetic_.moderate)[level];
  }

  [[nodiscard]] bool multiply_if_moderate(const MatrixRegisters& registers) const override {
    return moderate_ != nullptr && moderate_(plan_, registers);
  }

  void multiply(const MatrixRegisters& registers) const override {
    if (multiply_if_moderate(registers)) return;
    matrix::Staging staging(plan_, level_);
    u32* const result = staging.result();
    for_each_dense_part(staging.widen_c(staging.change_signs(registers)), Contents::values,
                        [&](const matrix::Plan& plan, const MatrixRegisters& sources) {
                          if (!arithmetic_.kernel[level_](plan, sources, result))
                            multiply_plainly(plan, arithmetic_.model, sources,
                                             matrix::Elements::nan_in_result, result);
                        });
    staging.write_result(registers.d);
  }

  // Widening keeps a shadow from being zero, and narrowing keeps a NaN's bits all set.
  void propagate_undefined(const MatrixRegisters& shadows) const override {
    matrix::Staging staging(plan_, level_);
    for_each_dense_part(staging.widen_c(shadows), Contents::shadows,
                        [&](const matrix::Plan& plan, const MatrixRegisters& sources) {
                          find_undefined(plan, sources, staging.result());
                        });
    staging.write_result(shadows.d);
  }

  [[nodiscard]] const Facts& facts() const override { return facts_; }
  [[nodiscard]] Fidelity fidelity() const override { return fidelity_; }

 private:
  using Contents = matrix::SparseRows::Contents;

  template <class Visit>
  void for_each_dense_part(const MatrixRegisters& sources, Contents contents, Visit visit) const {
    if (sparse_)
      sparse_->for_each_row(sources, contents, visit);
    else
      visit(plan_, sources);
  }

  matrix::Plan plan_;
  std::optional<matrix::SparseRows> sparse_;
  const matrix::Arithmetic& arithmetic_;
  matrix::ModerateKernel* moderate_ = nullptr;
  CpuLevel level_;
  Facts facts_;
  Fidelity fidelity_;
};

}  // namespace

std::shared_ptr<const MatrixUnit> MatrixUnit::make(const Target& target, std::string_view mnemonic,
                                                   const MatrixModifiers& modifiers, CpuLevel level,
                                                   std::optional<u32> wave_size) {
  const layout::MatrixInstruction* instruction = layout::find_matrix_instruction(target, mnemonic);
  if (instruction == nullptr) return nullptr;
  const int lanes = static_cast<int>(wave_size.value_or(target.wave_size));

  using Key = std::tuple<const layout::MatrixInstruction*, MatrixModifiers, CpuLevel, int>;
  static std::mutex mutex;
  static std::map<Key, std::shared_ptr<const MatrixUnit>> units;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const MatrixUnit>& unit = units[{instruction, modifiers, level, lanes}];
  if (!unit)
    unit = std::make_shared<PlannedUnit>(with_wave_size(*instruction, lanes), modifiers, level);
  return unit;
}

}  // namespace wavecheck::wave
