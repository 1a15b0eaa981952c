// SMFMAC and SWMMAC, without AMD's tables.
#include <algorithm>
#include <array>
#include <cmath>

#include "model/number/rounding.hpp"
#include "model/wave/matrix/matrix_unit.hpp"
#include "properties/matrix/execution.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::test {
namespace {

const layout::MatrixInstruction& named(const char* target, const char* mnemonic) {
  return *layout::find_matrix_instruction(target_named(target), mnemonic);
}

TEST_CASE("every sparse instruction multiplies by the elements that its indices choose") {
  std::mt19937_64 random(1);
  for (const Target& target : representative_targets())
    for (const layout::MatrixInstruction& usual : layout::sparse_matrix_instructions(target))
      for (const int lanes : {32, 64}) {
        if (lanes != usual.wave_size && !usual.has_both_wave_sizes) continue;
        const layout::MatrixInstruction sized = with_wave_size(usual, lanes);
        const layout::MatrixInstruction last = with_index_key(sized, sized.index_keys() - 1);
        CAPTURE(target.name, usual.mnemonic, lanes);
        CHECK(Execution(target, last, placements_of(last)).wrong_elements(random) == 0);
      }
}

// Each lane has the bytes 1, 2, 0, ... of A, and 1, 2, 3, 4, 0, ... of B. Four lanes share a row.
TEST_CASE("abid chooses an SMFMAC's set of indices, unless cbsz is set") {
  const auto product = [](const char* modifiers) {
    wave::Rig rig("gfx942");
    rig.in.v[0].fill(0x0201);
    rig.in.v[2].fill(0x04030201);
    rig.in.v[6].fill(0b1110 << 16 | 0b0100);
    rig.in.v[8].fill(100);
    return rig.run(std::string("v_smfmac_i32_16x16x64_i8 v[8:11], v[0:1], v[2:5], v6 ") + modifiers)
        .v[8][0];
  };
  CHECK(product("") == 100 + 4 * (1 * 1 + 2 * 2));
  CHECK(product("abid:1") == 100 + 4 * (1 * 3 + 2 * 4));
  CHECK(product("cbsz:1 abid:1") == product(""));
  CHECK_THROWS_WITH(product("abid:2"), contains("index_key:2"));
}

TEST_CASE("a sparse product skips what its indices pass over, and negates by the product") {
  const layout::MatrixInstruction& op = named("gfx1201", "v_swmmac_f32_16x16x32_f16");
  const auto product = [&](const char* modifiers) {
    Execution execution(target_named("gfx1201"), op, placements_of(op));
    execution.fill(Operand::a, [](const Placement&) { return number::encode(number::kFp16, 1); });
    execution.fill(Operand::index,
                   [](const Placement& at) { return at.column % 2 == 0 ? 1U : 2U; });
    execution.fill(Operand::b, [](const Placement& at) {
      return number::encode(number::kFp16, std::array{HUGE_VAL, 1.0, 4.0, std::nan("")}.at(
                                               static_cast<std::size_t>(at.row % 4)));
    });
    execution.fill(Operand::c, [](const Placement&) { return 0U; });
    execution.run(modifiers);
    return number::decode(number::kFp32, execution.results().at(0));
  };
  CHECK(product("") == 8 * (1 + 4));
  CHECK(product("neg_lo:[0,1,0]") == 8 * (-1 + 4));
  CHECK(product("neg_lo:[1,1,0] neg_hi:[1,0,0]") == 8 * (1 - 4));
}

TEST_CASE("an undefined index spoils its row, and an element of B only the rows that choose it") {
  struct alignas(64) Rows : std::array<u32, 4 * wave::kMaxLanes> {};
  const auto unit = wave::MatrixUnit::make(target_named("gfx942"), "v_smfmac_f32_16x16x32_f16", {},
                                           wave::best_cpu_level());
  Rows defined{}, b{}, d{}, indices{}, index_shadow{};
  const auto spoiled = [&] {
    unit->propagate_undefined({.a = defined.data(),
                               .b = b.data(),
                               .c = defined.data(),
                               .d = d.data(),
                               .index = indices.data(),
                               .index_shadow = index_shadow.data()});
    return std::ranges::count(d, ~0U);
  };
  indices.fill(0b0100'0100);
  index_shadow[5] = 0xffffff00;  // the other keys
  b[wave::kMaxLanes + 7] = 1;    // k = 2 of column 7
  CHECK(spoiled() == 0);
  indices[3] = 0b0100'1000;
  CHECK(spoiled() == 1);
  index_shadow[5] = 0x80;
  CHECK(spoiled() == 1 + 16);
}

TEST_CASE("a sparse instruction is exact only where a table and captures, or integers, say so") {
  const auto is_exact = [](const char* target, const char* mnemonic) {
    return wave::MatrixUnit::make(target_named(target), mnemonic, {}, wave::CpuLevel::baseline)
               ->fidelity()
               .level == wave::Fidelity::Level::exact;
  };
  CHECK(is_exact("gfx1200", "v_swmmac_f16_16x16x32_f16"));
  CHECK(is_exact("gfx942", "v_smfmac_i32_32x32x32_i8"));
  CHECK_FALSE(is_exact("gfx942", "v_smfmac_f32_32x32x16_f16"));
  CHECK_FALSE(is_exact("gfx950", "v_smfmac_i32_32x32x64_i8"));
  CHECK_FALSE(is_exact("gfx1250", "v_swmmac_i32_16x16x128_iu8"));
}

// No table covers these. The places are those of AMD's emulator.
TEST_CASE("the deep sparse instructions keep A, B and the indices in different runs") {
  const auto place = [](const layout::MatrixInstruction& op, Operand operand, int k) {
    const Placement at = operand == Operand::b ? fragment(op, operand).locate(0, k, 0).at(0)
                                               : fragment(op, operand).locate(0, 0, k).at(0);
    return std::pair(at.lane, 32 * at.reg + at.bit_offset);
  };
  const layout::MatrixInstruction& smfmac = named("gfx950", "v_smfmac_f32_16x16x64_f16");
  CHECK(place(smfmac, Operand::a, 20) == std::pair(32, 4 * 16));
  CHECK(place(smfmac, Operand::b, 41) == std::pair(16, 9 * 16));
  const layout::MatrixInstruction& swmmac = named("gfx1250", "v_swmmac_i32_16x16x128_iu8");
  CHECK(place(swmmac, Operand::a, 20) == std::pair(16, 4 * 8));
  CHECK(place(swmmac, Operand::index, 20) == std::pair(0, 20 * 2));
  CHECK(place(swmmac, Operand::b, 41) == std::pair(16, 9 * 8));
}

}  // namespace
}  // namespace wavecheck::test
