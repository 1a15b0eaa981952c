#include "harness/machine.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "model/layout/matrix/matrix.hpp"

namespace wavecheck::harness {
namespace {

bool flushes_inputs(const layout::MatrixInstruction& op) {
  using enum MatrixCores::Summation;
  return (op.cores.summation == flushing && op.a.bits == 16) ||
         (op.cores.summation == complement && op.a == number::kBf16);
}

// Whether each lane holds the elements of B that its own indices choose from. In the deepest forms
// of gfx950, and in gfx1250's, other lanes do.
bool keeps_factors_together(const layout::MatrixInstruction& op) {
  if (op.cores.is_mfma()) return layout::fragment(op, layout::Operand::b).registers() <= 4;
  return op.cores.fragments == MatrixCores::Fragments::wmma_split;
}

Machine describe(const Target& target, std::int64_t wave_size) {
  Machine machine{.name = target.name,
                  .target = &target,
                  .wave_size = wave_size,
                  .lds_bytes = target.lds_bytes,
                  .fnuz = target.fp8 == Fp8Kind::fnuz,
                  .has_tdm = target.tensor_data_mover};
  for (const layout::MatrixInstruction& op : layout::matrix_instructions(target)) {
    if (op.blocks == 1 && op.m == op.n && op.a == op.b && op.d.bits == 32 && !op.selects_formats)
      machine.matrix_shapes.push_back({op.a, op.m, op.k, op.mnemonic, flushes_inputs(op)});
  }
  for (const layout::MatrixInstruction& op : layout::sparse_matrix_instructions(target))
    if (op.a == op.b && op.d.bits == 32 && keeps_factors_together(op))
      machine.sparse_shapes.push_back({op.a, op.m, op.k, op.mnemonic, flushes_inputs(op), true});
  return machine;
}

}  // namespace

const Machine& machine_for(const Target& target, std::int64_t wave_size) {
  static const std::vector<Machine> machines = [] {
    std::vector<Machine> all;
    for (const Target& each : all_targets()) {
      all.push_back(describe(each, each.wave_size));
      if (each.has_both_wave_sizes) all.push_back(describe(each, 64));
    }
    return all;
  }();
  const auto found = std::ranges::find_if(machines, [&](const Machine& machine) {
    return machine.name == target.name && (wave_size == 0 || machine.wave_size == wave_size);
  });
  if (found == machines.end())
    throw std::invalid_argument(std::string(target.name) + " has no waves of " +
                                std::to_string(wave_size) + " lanes");
  return *found;
}

const Machine& nvidia_machine() {
  static const Machine machine{.name = "nvidia",
                               .wave_size = 32,
                               .lds_bytes = 48 << 10,
                               .matrix_shapes = {{number::kFp16, 16, 16, "mma.sync"},
                                                 {number::kBf16, 16, 16, "mma.sync"},
                                                 {number::kInt8, 16, 32, "mma.sync"}}};
  return machine;
}

const Dtype* find_dtype(std::string_view name, const Machine& machine) {
  static constexpr std::array<Dtype, 10> kDtypes{{{"fp16", &number::kFp16},
                                                  {"fp32", &number::kFp32},
                                                  {"bf16", &number::kBf16},
                                                  {"fp64", &number::kFp64},
                                                  {"int8", &number::kInt8},
                                                  {"int32", &number::kInt32},
                                                  {"fp8_ocp", &number::kFp8},
                                                  {"bf8_ocp", &number::kBf8},
                                                  {"fp8_fnuz", &number::kFp8Fnuz},
                                                  {"bf8_fnuz", &number::kBf8Fnuz}}};
  if (name == "fp8") name = machine.fnuz ? "fp8_fnuz" : "fp8_ocp";
  if (name == "bf8") name = machine.fnuz ? "bf8_fnuz" : "bf8_ocp";
  const auto* found = std::ranges::find(kDtypes, name, &Dtype::name);
  return found != kDtypes.end() ? found : nullptr;
}

Config with_formats_pinned(const Config& config, const Machine& machine) {
  Config pinned = config;
  for (const auto& [name, value] : config.entries())
    if (value == Value("fp8") || value == Value("bf8"))
      pinned.set(name, std::string(find_dtype(std::get<std::string>(value), machine)->name));
  return pinned;
}

}  // namespace wavecheck::harness
