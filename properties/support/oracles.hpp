// Public data that tests compare with. It lies outside the project, at $WAVECHECK_ORACLES.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavecheck::test {

// Prints the reason and makes CTest count the running test as skipped. The test then returns.
void skip(std::string_view reason);
bool any_skipped();

// The path of a data file, or nothing (and a skip) when the variable is not set.
std::optional<std::filesystem::path> oracle(std::string_view relative_path);

// The rows of a plain or xz-compressed CSV file without quoting, by column name.
using CsvRow = std::map<std::string, std::string>;
std::vector<CsvRow> read_csv(const std::filesystem::path& path);

}  // namespace wavecheck::test
