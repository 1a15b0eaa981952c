#include "properties/support/oracles.hpp"

#include <lzma.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace wavecheck::test {
namespace {

bool skipped = false;

std::string decompress_xz(const std::string& packed) {
  constexpr std::size_t kLargestTable = std::size_t{32} << 20;
  std::string text(kLargestTable, '\0');
  std::uint64_t memory_limit = UINT64_MAX;
  std::size_t read = 0;
  std::size_t written = 0;
  if (lzma_stream_buffer_decode(&memory_limit, 0, nullptr,
                                reinterpret_cast<const std::uint8_t*>(packed.data()), &read,
                                packed.size(), reinterpret_cast<std::uint8_t*>(text.data()),
                                &written, text.size()) != LZMA_OK)
    throw std::runtime_error("not an xz file of at most 32 MiB");
  text.resize(written);
  return text;
}

std::vector<std::string> cells_of(std::string line) {
  if (line.ends_with('\r')) line.pop_back();
  std::vector<std::string> cells;
  std::istringstream stream(line + ',');
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

}  // namespace

void skip(std::string_view reason) {
  std::cout << "skipped: " << reason << '\n';
  skipped = true;
}

bool any_skipped() { return skipped; }

std::optional<std::filesystem::path> oracle(std::string_view relative_path) {
  const char* root = std::getenv("WAVECHECK_ORACLES");
  if (root != nullptr && *root != '\0') return std::filesystem::path(root) / relative_path;
  skip("WAVECHECK_ORACLES is not set");
  return std::nullopt;
}

std::vector<CsvRow> read_csv(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path.string());
  std::stringstream text;
  text << file.rdbuf();
  if (path.extension() == ".xz") text.str(decompress_xz(text.str()));

  std::string line;
  std::getline(text, line);
  const std::vector<std::string> columns = cells_of(line);
  std::vector<CsvRow> rows;
  while (std::getline(text, line)) {
    const std::vector<std::string> cells = cells_of(line);
    CsvRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < columns.size(); ++i) row[columns[i]] = cells.at(i);
  }
  return rows;
}

}  // namespace wavecheck::test
