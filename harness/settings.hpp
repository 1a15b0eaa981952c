// Configs and problems are lists of named values, so that any tool can print, store and vary them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wavecheck::harness {

using Value = std::variant<std::int64_t, bool, std::string>;

std::string to_text(const Value& value);

class Settings {
 public:
  struct Entry {
    std::string name;
    Value value;

    bool operator==(const Entry&) const = default;
  };

  Settings() = default;
  Settings(std::initializer_list<Entry> entries) : entries_(entries) {}

  // Replaces the value, or appends it.
  void set(std::string_view name, Value value);
  [[nodiscard]] const Value* find(std::string_view name) const;
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  // These throw std::invalid_argument if the name is missing or its value is of another type.
  [[nodiscard]] std::int64_t integer(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] const std::string& word(std::string_view name) const;

  [[nodiscard]] std::int64_t integer_or(std::string_view name, std::int64_t fallback) const;
  [[nodiscard]] bool flag_or(std::string_view name, bool fallback) const;
  [[nodiscard]] std::string_view word_or(std::string_view name, std::string_view fallback) const;

  [[nodiscard]] Settings with(const Settings& changes) const;

  bool operator==(const Settings&) const = default;

 private:
  std::vector<Entry> entries_;
};

// "dtype=fp16 warp_m=2"
std::string to_text(const Settings& settings);
// The reverse; throws std::invalid_argument.
Settings parse_settings(std::string_view text);
std::ostream& operator<<(std::ostream& stream, const Settings& settings);

using Config = Settings;   // what is fixed when a kernel is compiled
using Problem = Settings;  // what is chosen when it is launched: shapes, strides and data

struct Parameter {
  std::string name;
  std::vector<Value> values;  // the simplest first, which is the way to shrink
};

// Every combination of its parameters' values.
using ConfigSpace = std::vector<Parameter>;

}  // namespace wavecheck::harness
