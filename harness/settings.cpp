#include "harness/settings.hpp"

#include <fmt/core.h>

#include <charconv>
#include <ostream>
#include <sstream>
#include <stdexcept>

namespace wavecheck::harness {
namespace {

// Validation looks up millions of names a second, and most of one length differ at an end.
bool is_named(const Settings::Entry& entry, std::string_view name) {
  return entry.name.size() == name.size() &&
         (name.empty() || (entry.name.back() == name.back() && entry.name.front() == name.front() &&
                           entry.name == name));
}

template <class T>
const T& get(const Value* value, std::string_view name, std::string_view type) {
  if (value == nullptr) throw std::invalid_argument(fmt::format("'{}' is not set", name));
  if (const T* held = std::get_if<T>(value)) return *held;
  throw std::invalid_argument(
      fmt::format("'{}' must be {}, not '{}'", name, type, to_text(*value)));
}

Value parse_value(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  std::int64_t integer = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), integer);
  if (error == std::errc() && end == text.data() + text.size()) return integer;
  return text;
}

}  // namespace

std::string to_text(const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  return std::get<std::string>(value);
}

void Settings::set(std::string_view name, Value value) {
  for (Entry& entry : entries_) {
    if (!is_named(entry, name)) continue;
    entry.value = std::move(value);
    return;
  }
  entries_.push_back({std::string(name), std::move(value)});
}

const Value* Settings::find(std::string_view name) const {
  for (const Entry& entry : entries_)
    if (is_named(entry, name)) return &entry.value;
  return nullptr;
}

std::int64_t Settings::integer(std::string_view name) const {
  return get<std::int64_t>(find(name), name, "an integer");
}

bool Settings::flag(std::string_view name) const {
  return get<bool>(find(name), name, "true or false");
}

const std::string& Settings::word(std::string_view name) const {
  return get<std::string>(find(name), name, "a word");
}

std::int64_t Settings::integer_or(std::string_view name, std::int64_t fallback) const {
  return find(name) != nullptr ? integer(name) : fallback;
}

bool Settings::flag_or(std::string_view name, bool fallback) const {
  return find(name) != nullptr ? flag(name) : fallback;
}

std::string_view Settings::word_or(std::string_view name, std::string_view fallback) const {
  return find(name) != nullptr ? word(name) : fallback;
}

Settings Settings::with(const Settings& changes) const {
  Settings changed = *this;
  for (const auto& [name, value] : changes.entries()) changed.set(name, value);
  return changed;
}

Settings parse_settings(std::string_view text) {
  Settings settings;
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals >= word.size() - 1)
      throw std::invalid_argument(fmt::format("'{}' is not of the form name=value", word));
    const std::string name = word.substr(0, equals);
    if (settings.find(name) != nullptr)
      throw std::invalid_argument(fmt::format("'{}' is set twice", name));
    settings.set(name, parse_value(word.substr(equals + 1)));
  }
  return settings;
}

std::string to_text(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings.entries())
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_text(value));
  return text;
}

std::ostream& operator<<(std::ostream& stream, const Settings& settings) {
  return stream << to_text(settings);
}

}  // namespace wavecheck::harness
