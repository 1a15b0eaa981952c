#include "cli/show/report.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <system_error>

#include "model/finding/json_text.hpp"
#include "model/layout/base/reject.hpp"

namespace wavecheck::cli::show {
namespace {

using Json = nlohmann::ordered_json;
using Lines = std::vector<std::vector<std::string>>;

constexpr int kJsonVersion = 1;
constexpr std::int64_t kCornerRows = 32, kCornerColumns = 16;

struct AsText {
  std::string operator()(std::monostate) const { return "-"; }
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const Index& value) const { return "(" + layout::joined(value) + ")"; }
  std::string operator()(const std::vector<Index>& values) const {
    std::string text;
    for (const Index& value : values) text.append(text.empty() ? "" : " ").append((*this)(value));
    return text;
  }
};

struct AsJson {
  Json operator()(std::monostate) const { return nullptr; }
  Json operator()(const auto& value) const { return Json(value); }
};

std::string spaced(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return key;
}

std::string aligned(const Lines& lines, bool to_the_right) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string fill(widths[i] - line[i].size(), ' ');
      text += to_the_right ? fill + line[i] + " " : line[i] + fill + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

}  // namespace

void Table::add(std::vector<Value> row) {
  if (std::ssize(rows) == kMostTableRows)
    layout::reject("the table of {} has more than {} rows; ask for a part of it", key,
                   kMostTableRows);
  rows.push_back(std::move(row));
}

void Report::fact(std::string key, Value value) {
  facts_.emplace_back(std::move(key), std::move(value));
}

void Report::json_fact(std::string key, Value value) {
  if (output_.json) fact(std::move(key), std::move(value));
}

void Report::map(const TextMap& map) {
  if (output_.json) return;
  // A vector is shown as a column.
  const bool has_columns = map.lengths.size() > 1;
  const Index down(map.lengths.begin(), map.lengths.end() - (has_columns ? 1 : 0));
  const std::int64_t all_rows = layout::product(down);
  const std::int64_t all_columns = has_columns ? map.lengths.back() / map.column_step : 1;
  const std::int64_t rows = output_.all ? all_rows : std::min(all_rows, kCornerRows);
  const std::int64_t columns = output_.all ? all_columns : std::min(all_columns, kCornerColumns);
  layout::require_within(layout::checked_multiply(rows, columns), 1, kMostTableRows,
                         "the number of cells to print");

  Lines lines;
  if (has_columns) lines.push_back({""});
  for (std::int64_t column = 0; has_columns && column < columns; ++column)
    lines.back().push_back(std::to_string(column * map.column_step));
  for (std::int64_t row = 0; row < rows; ++row) {
    Index coordinate = layout::digits_of(row, down);
    lines.push_back({layout::joined(coordinate, ",") + " |"});
    coordinate.resize(map.lengths.size());
    for (std::int64_t column = 0; column < columns; ++column) {
      if (has_columns) coordinate.back() = column * map.column_step;
      lines.back().push_back(map.cell(coordinate));
    }
  }
  maps_ += "\n" + map.caption + "\n" + aligned(lines, true);
  if (rows < all_rows || columns < all_columns)
    maps_ += fmt::format("({} of {} rows, {} of {} columns; --all prints the rest)\n", rows,
                         all_rows, columns, all_columns);
}

std::string Report::text() const {
  Lines facts;
  for (const auto& [key, value] : facts_)
    facts.push_back({spaced(key), std::visit(AsText(), value)});
  std::string text = aligned(facts, false);
  for (const Table& table : tables_) {
    Lines lines(1);
    for (const std::string& column : table.columns) lines.back().push_back(spaced(column));
    for (const std::vector<Value>& row : table.rows) {
      lines.emplace_back();
      for (const Value& value : row) lines.back().push_back(std::visit(AsText(), value));
    }
    text += "\n" + aligned(lines, false);
  }
  return text + maps_;
}

// One fact or table row on each line, so that the output also suits grep and diff.
std::string Report::json() const {
  std::string text = fmt::format("{{\n  \"version\": {}", kJsonVersion);
  for (const auto& [key, value] : facts_)
    text += fmt::format(",\n  {}: {}", finding::dump(Json(key)),
                        finding::dump(std::visit(AsJson(), value)));
  for (const Table& table : tables_) {
    text += fmt::format(",\n  {}: [", finding::dump(Json(table.key)));
    for (const char* separator = "\n    "; const std::vector<Value>& row : table.rows) {
      Json object;
      for (std::size_t i = 0; i < row.size(); ++i)
        object[table.columns[i]] = std::visit(AsJson(), row[i]);
      text.append(std::exchange(separator, ",\n    ")).append(finding::dump(object));
    }
    text += "\n  ]";
  }
  return text + "\n}\n";
}

void Report::print() const {
  if (std::fputs((output_.json ? json() : text()).c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the answer");
}

}  // namespace wavecheck::cli::show
