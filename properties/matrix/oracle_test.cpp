// Against AMD's layout tables.
#include <map>

#include "properties/matrix/operands.hpp"
#include "properties/support/catch.hpp"
#include "properties/support/oracles.hpp"

namespace wavecheck::test {
namespace {

void check_layout_table(const char* target, const char* file) {
  const auto path = oracle(file);
  if (!path) return;
  std::map<std::string, std::map<std::string, std::vector<Placement>>> tables;
  for (const CsvRow& row : read_csv(*path)) {
    const auto number = [&](const char* column) { return std::stoi(row.at(column)); };
    tables[row.at("instruction")][row.at("matrix")].push_back(
        {number("block"), number("row"), number("col"), number("register"), number("lane"),
         number("bit_offset")});
  }
  CHECK(tables.size() == wave::MatrixUnit::mnemonics(target_named(target)).size());

  std::mt19937_64 random(1);
  for (const auto& [mnemonic, matrices] : tables) {
    INFO(mnemonic);
    Operands operands(MatrixCase(target, mnemonic));
    operands.place(Operand::a, matrices.at("A"));
    operands.place(Operand::b, matrices.at("B"));
    operands.place(Operand::c, matrices.at("C"));
    operands.place(Operand::d, matrices.at("D"));
    operands.fill_exact_values(random);
    operands.multiply();
    CHECK(operands.wrong_elements() == 0);
  }
}

TEST_CASE("gfx90a's MFMA operands sit where AMD's table says") {
  check_layout_table("gfx90a", "matrix_layouts/cdna2_wave64.csv.xz");
}

TEST_CASE("gfx942's MFMA operands sit where AMD's table says") {
  check_layout_table("gfx942", "matrix_layouts/cdna3_wave64.csv.xz");
}

TEST_CASE("gfx1100's WMMA operands sit where AMD's table says") {
  check_layout_table("gfx1100", "matrix_layouts/rdna3_wave32.csv.xz");
}

TEST_CASE("gfx1201's WMMA operands sit where AMD's table says") {
  check_layout_table("gfx1201", "matrix_layouts/rdna4_wave32.csv.xz");
}

}  // namespace
}  // namespace wavecheck::test
