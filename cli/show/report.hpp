// An answer as facts and tables, printed as text or as one JSON object.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "cli/show/requests.hpp"
#include "model/layout/base/arithmetic.hpp"

namespace wavecheck::cli::show {

using layout::Index;
using Value =
    std::variant<std::monostate, bool, std::int64_t, std::string, Index, std::vector<Index>>;

constexpr std::int64_t kMostTableRows = 1 << 18;

struct Table {
  std::string key;
  std::vector<std::string> columns;
  std::vector<std::vector<Value>> rows;

  // Throws std::invalid_argument beyond kMostTableRows.
  void add(std::vector<Value> row);
};

// A tile in text, one cell for each coordinate. The last axis runs across, and the others down.
struct TextMap {
  std::string caption;
  Index lengths;
  std::function<std::string(const Index&)> cell;
  std::int64_t column_step = 1;  // where a cell stands for several columns
};

class Report {
 public:
  explicit Report(const Output& output) : output_(output) {}

  // In text, a key's underscores become blanks.
  void fact(std::string key, Value value);
  void json_fact(std::string key, Value value);
  void table(Table table) { tables_.push_back(std::move(table)); }
  // Text only. Without --all, shows the top left corner of a large tile.
  void map(const TextMap& map);
  void print() const;

 private:
  std::string text() const;
  std::string json() const;

  const Output& output_;
  std::vector<std::pair<std::string, Value>> facts_;
  std::vector<Table> tables_;
  std::string maps_;
};

}  // namespace wavecheck::cli::show
