// The registers of one matrix instruction, addressed by matrix element.
#pragma once

#include <array>
#include <functional>
#include <random>
#include <vector>

#include "model/layout/matrix/matrix.hpp"
#include "model/wave/matrix/matrix_unit.hpp"

namespace wavecheck::test {

using layout::Operand;
using layout::Placement;

struct alignas(64) Rows : std::array<u32, 32 * wave::kMaxLanes> {};

// Every CPU level that the host has.
std::vector<wave::CpuLevel> host_levels();

// An instruction of a target with its modifiers. The shape has the formats that these select.
struct MatrixCase {
  MatrixCase(std::string_view target_name, std::string_view mnemonic,
             const wave::MatrixModifiers& chosen = {});

  const Target* target;
  layout::MatrixInstruction shape;
  wave::MatrixModifiers modifiers;

  [[nodiscard]] std::shared_ptr<const wave::MatrixUnit> unit(
      wave::CpuLevel level = host_levels().back()) const;
  [[nodiscard]] std::string name() const;
};

// Every dense instruction, in each size of wave. The f8f6f4 ones come once for each format of A,
// with another for B, and the integer WMMA once for each pair of signs.
std::vector<MatrixCase> all_matrix_cases();

// All registers start as zero, and all scales as 1.
class Operands {
 public:
  explicit Operands(const MatrixCase& instruction);

  Rows a{}, b{}, c{}, d{}, scale_a{}, scale_b{};

  [[nodiscard]] wave::MatrixRegisters registers();
  void multiply();

  [[nodiscard]] const number::Format& format(Operand operand) const;
  [[nodiscard]] const std::vector<Placement>& placements(Operand operand) const;

  [[nodiscard]] u64 code(Operand operand, const Placement& at) const;
  [[nodiscard]] double value(Operand operand, const Placement& at) const;
  void fill_codes(Operand operand, const std::function<u64(const Placement&)>& code_at);
  void fill_values(Operand operand, const std::function<double(const Placement&)>& value_at);
  // Small integers, so that no arithmetic rounds their sums of products.
  void fill_exact_values(std::mt19937_64& random);

  // For each placement of D: C plus the products, and the sum of their magnitudes.
  struct Sum {
    long double value, magnitude;
  };
  [[nodiscard]] std::vector<Sum> textbook_product() const;
  // How many elements of D differ from the textbook's.
  [[nodiscard]] int wrong_elements() const;

 private:
  MatrixCase instruction_;
  std::array<std::vector<Placement>, 4> placements_;
};

}  // namespace wavecheck::test
