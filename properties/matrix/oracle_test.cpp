// Against values captured on silicon, and against AMD's layout tables.
#include <map>
#include <sstream>

#include "properties/matrix/operands.hpp"
#include "properties/support/catch.hpp"
#include "properties/support/oracles.hpp"

namespace wavecheck::test {
namespace {

std::vector<u64> hex_codes(const std::string& text) {
  std::istringstream stream(text);
  std::vector<u64> codes;
  for (u64 code = 0; stream >> std::hex >> code;) codes.push_back(code);
  return codes;
}

TEST_CASE("MFMA gives the bits that were captured on gfx942 silicon") {
  const auto path = oracle("silicon/matrix.csv");
  if (!path) return;
  int rows = 0;
  for (const CsvRow& row : read_csv(*path)) {
    if (row.at("target") != "gfx942" || !row.at("operation").starts_with("v_mfma")) continue;
    ++rows;
    INFO(row.at("operation") << " a " << row.at("a") << " b " << row.at("b") << " c "
                             << row.at("c"));
    const MatrixCase instruction("gfx942", row.at("operation"));
    const std::vector<u64> a = hex_codes(row.at("a"));
    const std::vector<u64> b = hex_codes(row.at("b"));
    const u64 c = hex_codes(row.at("c")).at(0);
    const u64 expected = hex_codes(row.at("d")).at(0);

    // Every element of D computes the captured one.
    Operands operands(instruction);
    operands.fill_codes(Operand::a, [&](const Placement& at) { return a.at(u64(at.column)); });
    operands.fill_codes(Operand::b, [&](const Placement& at) { return b.at(u64(at.row)); });
    operands.fill_codes(Operand::c, [&](const Placement&) { return c; });
    for (const wave::CpuLevel level : host_levels()) {
      operands.d.fill(0x12345678);
      instruction.unit(level)->multiply(operands.registers());
      u64 got = expected;
      for (const Placement& at : operands.placements(Operand::d))
        if (operands.code(Operand::d, at) != expected) got = operands.code(Operand::d, at);
      CHECK(got == expected);
    }
  }
  CHECK(rows > 0);
}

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

}  // namespace
}  // namespace wavecheck::test
