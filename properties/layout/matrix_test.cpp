#include "model/layout/matrix/matrix.hpp"

#include <algorithm>

#include "properties/support/catch.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::layout {
namespace {

const MatrixInstruction& named(std::string_view target, std::string_view mnemonic) {
  const MatrixInstruction* const instruction =
      find_matrix_instruction(target_named(target), mnemonic);
  REQUIRE(instruction != nullptr);
  return *instruction;
}

std::string assembly(const MatrixInstruction& instruction) {
  const auto registers = [&](int first, int count) {
    // gfx908 accumulates only in AGPRs.
    const bool accumulates = first == 0 || first == 96;
    const std::string file = instruction.generation == Generation::cdna1 && accumulates ? "a" : "v";
    return count == 1
               ? file + std::to_string(first)
               : file + "[" + std::to_string(first) + ":" + std::to_string(first + count - 1) + "]";
  };
  std::string line = instruction.mnemonic;
  for (int first = 0; const Operand operand : {Operand::d, Operand::a, Operand::b, Operand::c}) {
    line +=
        (first == 0 ? " " : ", ") + registers(first, fragment(instruction, operand).registers());
    first += 32;
  }
  if (instruction.scale_block != 0)
    for (const int first : {200, 202})
      line += ", " + registers(first, 32 / instruction.scale_block);
  return line;
}

TEST_CASE("LLVM agrees on every mnemonic and register count") {
  const toolchain::TemporaryDirectory folder;
  for (const Target& target : representative_targets()) {
    std::string source;
    for (const MatrixInstruction& instruction : matrix_instructions(target))
      source += assembly(instruction) + "\n";
    toolchain::write_file(folder.path() / "all.s", source);
    const toolchain::Captured result =
        toolchain::capture({{WAVECHECK_LLVM_MC, "-triple=amdgcn",
                             "-mcpu=" + std::string(target.name), folder.path() / "all.s"}});
    CAPTURE(target.name, result.errors);
    REQUIRE(result.status == 0);
    for (const MatrixInstruction& instruction : matrix_instructions(target))
      CHECK_THAT(result.output, test::contains(assembly(instruction)));
  }
}

// Without a table for these targets, the witness is the closed form of the layout.
void check_input(const MatrixInstruction& instruction, int run) {
  const int groups = instruction.wave_size / instruction.n;
  for (const Operand operand : {Operand::a, Operand::b}) {
    const Fragment input = fragment(instruction, operand);
    CAPTURE(instruction.mnemonic, input.format.name);
    CHECK(input.distribution.lengths() == Index{instruction.n, instruction.k});
    CHECK(std::ranges::all_of(input.placements(), [&](const Placement& at) {
      const auto [i, k] =
          operand == Operand::a ? std::pair(at.row, at.column) : std::pair(at.column, at.row);
      const int slot = k / (run * groups) * run + k % run;
      return at.lane == i + instruction.n * (k / run % groups) &&
             32 * at.reg + at.bit_offset == slot * input.format.bits;
    }));
  }
}

TEST_CASE("gfx950 and gfx1250 deal runs of k to the lane groups") {
  using namespace number;
  check_input(named("gfx950", "v_mfma_f32_32x32x16_bf16"), 8);
  check_input(named("gfx950", "v_mfma_i32_16x16x64_i8"), 16);
  check_input(named("gfx1250", "v_wmma_f32_16x16x4_f32"), 2);
  check_input(named("gfx1250", "v_wmma_f32_16x16x32_f16"), 8);
  check_input(named("gfx1250", "v_wmma_f16_16x16x128_fp8_bf8"), 16);
  for (const MatrixInstruction& instruction :
       {named("gfx950", "v_mfma_f32_32x32x64_f8f6f4"),
        named("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4"),
        named("gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4")}) {
    check_input(instruction, 16);
    check_input(with_formats(instruction, kFp4, kBf6), 32);
    CHECK_THROWS_WITH(with_formats(instruction, kFp16, kFp4), test::contains("not fp16"));
  }
}

TEST_CASE("an element is located in every copy") {
  using Placements = std::vector<Placement>;
  CHECK(fragment(named("gfx942", "v_mfma_f32_32x32x8_f16"), Operand::d).locate(0, 21, 5) ==
        Placements{{0, 21, 5, 9, 37, 0}});
  CHECK(fragment(named("gfx90a", "v_mfma_f32_4x4x4f16"), Operand::b).locate(9, 3, 1) ==
        Placements{{9, 3, 1, 1, 37, 16}});
  CHECK(fragment(named("gfx1100", "v_wmma_f32_16x16x16_f16"), Operand::a).locate(0, 2, 15) ==
        Placements{{0, 2, 15, 7, 2, 16}, {0, 2, 15, 7, 18, 16}});
  CHECK(fragment(named("gfx1250", "v_wmma_bf16f32_16x16x32_bf16"), Operand::d).locate(0, 11, 2) ==
        Placements{{0, 11, 2, 1, 18, 16}});
  CHECK(fragment(named("gfx1250", "v_wmma_f32_32x16x128_f4"), Operand::d).locate(0, 27, 2) ==
        Placements{{0, 27, 2, 11, 18, 0}});
  CHECK(named("gfx942", "v_mfma_f32_16x16x32_fp8_bf8").b == number::kBf8Fnuz);
  CHECK(named("gfx950", "v_mfma_f32_16x16x32_fp8_bf8").b == number::kBf8);
  CHECK(find_matrix_instruction(target_named("gfx950"), "v_mfma_f32_16x16x8_xf32") == nullptr);
}

}  // namespace
}  // namespace wavecheck::layout
