// What a family needs to know of the GPU that its kernels are built for: one of the model's
// targets, or an NVIDIA card.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/settings.hpp"
#include "model/number/format.hpp"
#include "model/target/target.hpp"

namespace wavecheck::harness {

// An instruction for side x side x depth, with A and B in one format.
struct MatrixShape {
  number::Format input;
  std::int64_t side, depth;
  std::string_view mnemonic;
  bool flushes_inputs = false;  // it takes a subnormal for zero
  bool sparse = false;
};

struct Machine {
  std::string_view name;
  const Target* target = nullptr;  // null for NVIDIA
  std::int64_t wave_size = 0, lds_bytes = 0;
  bool fnuz = false;  // what a plain fp8 and bf8 mean; otherwise OCP
  bool has_tdm = false;
  std::vector<MatrixShape> matrix_shapes;
  std::vector<MatrixShape> sparse_shapes;  // those that device/ uses
};

// With the target's usual waves, unless another size is asked for. Throws std::invalid_argument
// if the target lacks that.
const Machine& machine_for(const Target& target, std::int64_t wave_size = 0);
const Machine& nvidia_machine();  // sm_89 or later

// An element type of the kernels.
struct Dtype {
  std::string_view name;  // as device/ and reference/ spell it; never a plain fp8 or bf8
  const number::Format* format;

  [[nodiscard]] std::int64_t bytes() const { return format->bits / 8; }
};

// Null if the kernels have no such type.
const Dtype* find_dtype(std::string_view name, const Machine& machine);

// Spells out each plain fp8 and bf8, so that a saved config means the same on every machine.
Config with_formats_pinned(const Config& config, const Machine& machine);

}  // namespace wavecheck::harness
