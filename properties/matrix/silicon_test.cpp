// AMD's tables of layouts, and sparse products that were captured on a card, by execution.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "properties/matrix/execution.hpp"
#include "properties/support/catch.hpp"
#include "properties/support/oracles.hpp"

namespace wavecheck::test {
namespace {

layout::MatrixInstruction instruction_of(const Target& target, const std::string& mnemonic,
                                         int wave_size, int key) {
  const layout::MatrixInstruction* found = layout::find_matrix_instruction(target, mnemonic);
  INFO(mnemonic << " on " << target.name);
  REQUIRE(found != nullptr);
  const layout::MatrixInstruction instruction = with_wave_size(*found, wave_size);
  return instruction.sparse ? with_index_key(instruction, key) : instruction;
}

// The file is named like rdna4_wave64.csv.xz.
void check_table(const std::filesystem::path& file) {
  const std::map<std::string, const char*> targets{{"cdna1", "gfx908"},  {"cdna2", "gfx90a"},
                                                   {"cdna3", "gfx942"},  {"cdna4", "gfx950"},
                                                   {"rdna3", "gfx1100"}, {"rdna4", "gfx1201"}};
  const std::string name = file.filename();
  const Target& target = target_named(targets.at(name.substr(0, name.find('_'))));
  const int wave_size = std::stoi(name.substr(name.find("wave") + 4));

  // By mnemonic. A dense instruction has no keys.
  std::map<std::string, Placements> tables;
  std::map<std::string, std::map<int, std::vector<Placement>>> indices;
  for (const CsvRow& row : read_csv(file)) {
    const auto cell = [&](const char* column) {
      return row.contains(column) ? std::stoi(row.at(column)) : 0;
    };
    const std::string &mnemonic = row.at("instruction"), &matrix = row.at("matrix");
    (matrix == "K" ? indices[mnemonic][cell("key")]
                   : tables[mnemonic][static_cast<Operand>(matrix.at(0) - 'A')])
        .push_back({cell("block"), cell("row"), cell("col"), cell("register"), cell("lane"),
                    cell("bit_offset")});
  }
  CHECK_FALSE(tables.empty());

  std::mt19937_64 random(1);
  const auto check = [&](const std::string& mnemonic, int key, const Placements& table) {
    CAPTURE(name, mnemonic, key);
    const layout::MatrixInstruction instruction = instruction_of(target, mnemonic, wave_size, key);
    for (const auto& [operand, theirs] : table) {
      const std::vector<Placement> ours = fragment(instruction, operand).placements();
      CHECK(std::ranges::includes(std::multiset(ours.begin(), ours.end()),
                                  std::multiset(theirs.begin(), theirs.end())));
    }
    // The table may hold only some rows, and those are among ours.
    CHECK(Execution(target, instruction, placements_of(instruction)).wrong_elements(random) == 0);
  };
  for (auto& [mnemonic, table] : tables) {
    if (!indices.contains(mnemonic)) check(mnemonic, 0, table);
    for (const auto& [key, places] : indices[mnemonic]) {
      table[Operand::index] = places;
      check(mnemonic, key, table);
    }
  }
}

void check_tables(const char* folder) {
  const auto path = oracle(folder);
  if (!path) return;
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(*path)) {
    if (entry.path().filename().string().find("_wave") == std::string::npos) continue;
    check_table(entry.path());
    ++files;
  }
  CHECK(files > 0);
}

TEST_CASE("dense products take each element from where AMD's tables of its silicon put it") {
  check_tables("matrix_layouts");
}

TEST_CASE("sparse products take each element from where AMD's tables of its silicon put it") {
  check_tables("sparse_layouts");
}

std::vector<u64> hex_codes(const std::string& text) {
  std::istringstream stream(text);
  std::vector<u64> codes;
  for (u64 code = 0; stream >> std::hex >> code;) codes.push_back(code);
  return codes;
}

std::string modifiers_of(const CsvRow& row) {
  std::string modifiers;
  for (const char* name : {"neg_lo", "neg_hi"})
    if (const int bits = std::stoi(row.at(name)); bits != 0)
      modifiers += fmt::format(" {}:[{},{},{}]", name, bits & 1, bits >> 1 & 1, bits >> 2);
  return modifiers + (row.at("clamp") != "0" ? " clamp" : "");
}

// Every element of D computes the captured one.
TEST_CASE("sparse products give the bits that were captured on silicon") {
  const auto path = oracle("silicon_sparse/matrix.csv");
  if (!path) return;
  const std::vector<CsvRow> rows = read_csv(*path);
  CHECK_FALSE(rows.empty());
  for (const CsvRow& row : rows) {
    const Target& target = target_named(row.at("target"));
    const layout::MatrixInstruction instruction = instruction_of(
        target, row.at("operation"), std::stoi(row.at("wave")), std::stoi(row.at("key")));
    Execution execution(target, instruction, placements_of(instruction));
    const auto fill = [&](Operand operand, const char* column, int Placement::* axis) {
      const std::vector<u64> codes = hex_codes(row.at(column));
      execution.fill(operand, [&](const Placement& at) {
        return codes.at(static_cast<std::size_t>(at.*axis));
      });
    };
    fill(Operand::a, "a", &Placement::column);
    fill(Operand::index, "index", &Placement::column);
    fill(Operand::b, "b", &Placement::row);
    for (const wave::CpuLevel level : wave::cpu_levels_of_host()) {
      CAPTURE(instruction.mnemonic, instruction.wave_size, row.at("a"), row.at("c"), level);
      fill(Operand::c, "c", &Placement::block);
      execution.rig.options.cpu_level = level;
      execution.run(modifiers_of(row));
      const std::vector<u64> results = execution.results();
      CHECK(std::set(results.begin(), results.end()) == std::set{hex_codes(row.at("d")).at(0)});
    }
  }
}

}  // namespace
}  // namespace wavecheck::test
